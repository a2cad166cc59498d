"""Numbers as people write them: with decimal points or commas, thousands marks and currency signs."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from igtsim.arrays import Floats

_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,250 and 1.250
_ACCOUNTING_ZERO = re.compile(r"\s*([$€£¥]\s*-|-\s*[$€£¥])\s*")  # as Excel shows it
_WHOLE = re.compile(r"[+-]?\d+")
_WITH_DECIMAL_MARK = {
    mark: re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?", re.A)
    for mark, other in (".,", ",.")
}
_PLAIN_SIGNS = str.maketrans("−–’", "--'", "$€£¥")


def number_text(value: float) -> str:
    """A stored number as text that can be read in only one way."""
    text = str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    return text + "0" if _EITHER_WAY.fullmatch(text) else text


def _plain(text: str) -> str:
    if len(text) > 60:
        return ""
    if _ACCOUNTING_ZERO.fullmatch(text):
        return "0"
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_SIGNS).strip().lower()
    text = re.sub(r"^([+-]) +", r"\1", text)
    return "-" + text[1:-1].strip() if text.startswith("(") and text.endswith(")") else text  # accountants' minus


def _value(text: str, mark: str) -> float:
    if not _WITH_DECIMAL_MARK[mark].fullmatch(text):
        return math.nan
    value = float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", "."))
    return value if math.isfinite(value) else math.nan


def parse_numbers(texts: Sequence[str]) -> Floats:
    """The cells of one column as numbers: NaN for what is none, and infinity where the column leaves two readings.

    Whether 1,250 is more than a thousand or less than two is told by the column's other cells, where they can.
    """
    if all(text.isascii() and text.isdigit() and len(text) < 16 for text in texts):
        return np.array(texts, dtype=float)
    plain = [_plain(text) for text in texts]
    point, comma = (np.array([_value(text, mark) for text in plain]) for mark in ".,")
    values = np.where(np.isnan(point), comma, point)
    doubtful = np.flatnonzero(np.abs(point - comma) > 0)
    uses_point, uses_comma = (np.any(~np.isnan(a) & np.isnan(b)) for a, b in ((point, comma), (comma, point)))
    if uses_point != uses_comma:
        return values if uses_point else np.where(np.isnan(comma), point, comma)
    whole = [abs(float(text)) for text in plain if _WHOLE.fullmatch(text)]
    largest = max(whole, default=-1.0)
    for k in doubtful:
        # A point is decimal, unless bare whole numbers stand beside it and no program would have written it so.
        if "," in plain[k] or uses_comma or largest >= 100 or (whole and plain[k].endswith("0")):
            values[k] = math.inf
    return values


def with_thousands(texts: Sequence[str]) -> Floats:
    """The cells as numbers, where the mark in each 1,250 or 1.250 is taken for a thousands mark."""
    plain = map(_plain, texts)
    return parse_numbers([re.sub("[.,]", "", text) if _EITHER_WAY.fullmatch(text) else text for text in plain])


def with_decimals(texts: Sequence[str]) -> Floats:
    """The same, with a decimal mark."""
    return parse_numbers([text + "0" if _EITHER_WAY.fullmatch(text) else text for text in map(_plain, texts)])


def may_have_thousands(texts: Sequence[str]) -> bool:
    return any(_EITHER_WAY.fullmatch(_plain(text)) for text in texts if "," in text or "." in text)


def tidied(amounts: Floats) -> Floats:
    """Without the noise of arithmetic: 1.1 × 100, as in the pool's R data, is not quite 110."""
    cents = np.round(amounts, 2)
    return np.where(np.abs(amounts - cents) <= 1e-14 * np.abs(cents), cents, amounts)
