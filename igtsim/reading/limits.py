"""How much input is read. The limits on trials and participants are the task's."""

from igtsim.errors import InputError

MAX_FILE_BYTES = 512 * 2**20  # of a text file, or of a workbook, R or MATLAB data once unpacked
MAX_NESTED_BYTES = 128 * 2**20  # of JSON and E-Prime logs, which take many times their size in memory
MAX_ROWS = 10_000_000  # of one table, and trials of all files together
MAX_SHEET_CELLS = 50_000_000
MAX_LINE_BYTES = 2**19
MAX_AMOUNT = 1e9


def check_limit(count: float, limit: int, what: str, source: str, remedy: str = "Split the data into parts.") -> None:
    if count > limit:
        raise InputError(f"{source}: more than {limit:,} {what}, which is the limit. {remedy}")


def check_size(size: int, source: str, limit: int = MAX_FILE_BYTES) -> None:
    check_limit(size / 2**20, limit // 2**20, "MiB of data", source)
