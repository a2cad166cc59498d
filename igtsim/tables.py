"""The CSV files that igtsim writes: safe to open in a spreadsheet, and read back unchanged."""

import codecs
import hashlib
import io
import os
import re
import uuid
from contextlib import suppress
from pathlib import Path

import pandas as pd

from igtsim.errors import InputError

# Labels stay text even where they look like numbers, as the participant 007 does.
LABEL_COLUMNS = frozenset(
    {"participant", "session", "group", "other_group", "model", "against", "parameter", "study", "gate"}
    | {"effect", "level", "warning"}
)

# A spreadsheet runs a cell that starts with one of these characters, unless an apostrophe comes first. Text that
# already has apostrophes before one gets another, so that removing one always gives the original back.
_FORMULA = r"'*(?: *[=+\-@]|[\t\r])"
_NEEDS_APOSTROPHE = re.compile(_FORMULA)
_HAS_APOSTROPHE = re.compile("'" + _FORMULA)

_ROWS_AT_ONCE = 10_000

# From 3.1, pandas always reads floats exactly and warns about the option.
_EXACT_FLOATS = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}

# The first that fits counts: UTF-32's mark starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}


def decoded(content: bytes) -> str:
    """A file's text. Encodings are tried in turn, since libraries that guess them change the accents in short IDs."""
    mark = next(filter(content.startswith, _BYTE_ORDER_MARKS))
    content = content.removeprefix(mark)
    for encoding in (_BYTE_ORDER_MARKS[mark], "windows-1252"):
        with suppress(UnicodeDecodeError):
            return content.decode(encoding)
    return content.decode("latin-1")


def _inert(text: str) -> str:
    return "'" + text if _NEEDS_APOSTROPHE.match(text) else text


def original_text(cell: str) -> str:
    """A cell of a written table, without the apostrophe that `write_table` puts before a formula."""
    return cell[1:] if _HAS_APOSTROPHE.match(cell) else cell


def _cell(value: object) -> object:
    if pd.api.types.is_bool(value):
        return "true" if value else "false"
    return value


def _cells(values: list[object]) -> list[object]:
    """Labels repeat, so each is looked at once."""
    labels = {text: _inert(text) for text in {value for value in values if isinstance(value, str)}}
    return [labels[value] if isinstance(value, str) else _cell(value) for value in values]


def _with_plain_floats(rows: pd.DataFrame) -> pd.DataFrame:
    """Python writes the same digits as numpy, in half the time."""
    rows = rows.copy(deep=False)
    if floats := [position for position, dtype in enumerate(rows.dtypes) if dtype == "float64"]:
        rows.isetitem(floats, rows.iloc[:, floats].astype(object))
    return rows


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a UTF-8 CSV file, all at once or not at all. Its folder is made if need be."""
    path = Path(path)
    safe, has_cr = frame.copy(deep=False), False
    for position, dtype in enumerate(frame.dtypes):
        if pd.api.types.is_bool_dtype(dtype) or not pd.api.types.is_numeric_dtype(dtype):
            cells = _cells(frame.iloc[:, position].tolist())
            has_cr |= any("\r" in text for text in set(map(str, cells)))
            safe.isetitem(position, pd.Series(cells, frame.index, dtype=object))
    safe.columns = [_inert(str(name)) for name in frame.columns]
    partial = path.parent / f".{uuid.uuid4().hex}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # With CRLF as the line end, as in RFC 4180, cells that hold a bare CR are quoted too.
            with partial.open("w", encoding="utf-8", newline="") as file:
                for first in range(0, max(len(safe), 1), _ROWS_AT_ONCE):
                    rows = _with_plain_floats(safe.iloc[first : first + _ROWS_AT_ONCE])
                    rows.to_csv(file, index=False, header=not first, lineterminator="\r\n" if has_cr else "\n")
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        remedy = "Close it if another program has it open, or choose another place."
        raise InputError(f"{path}: cannot be written ({error.strerror or error}). {remedy}") from error


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A table that `write_table` wrote. Only an empty cell is missing: `NA` is somebody's ID."""
    try:
        content = decoded(Path(path).read_bytes()).encode()
        if content == b"\n":  # a table without columns
            return pd.DataFrame()
        of_effects = "effect" in pd.read_csv(io.BytesIO(content), nrows=0)  # elsewhere `level` is that of an interval
        frame = pd.read_csv(
            io.BytesIO(content),
            dtype=dict.fromkeys(LABEL_COLUMNS if of_effects else LABEL_COLUMNS - {"level"}, str),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            **_EXACT_FLOATS,
        )
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except ValueError as error:
        reason = str(error).strip()
        raise InputError(f"{path}: not a table as igtsim writes it ({reason}). Make it again.") from error
    for name in frame.columns:
        if not pd.api.types.is_numeric_dtype(frame[name]) and frame[name].notna().any():
            frame[name] = frame[name].map(lambda cell: original_text(cell) if isinstance(cell, str) else cell)
    return frame.rename(columns=original_text)


def safe_file_name(text: str) -> str:
    """A short file name, without extension, that no other text gets, even where letter case is ignored."""
    reserved_on_windows = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", text)
    if re.fullmatch(r"[a-z0-9][a-z0-9_]{0,39}", text) and not reserved_on_windows:
        return text
    readable = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40] or "id"
    return f"{readable}-{hashlib.sha256(text.encode('utf-8', 'surrogatepass')).hexdigest()[:16]}"
