"""What a report is made of. Every string is plain text, never markup: the page escapes it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

Canvas: TypeAlias = "matplotlib.figure.Figure"  # by name, as matplotlib is slow to import

Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, eq=False)
class Table:
    """The columns of `frame`, after its index where that has a name or holds text. A long one is cut short."""

    frame: pd.DataFrame
    caption: str = ""


@dataclass(frozen=True)
class Figure:
    """`draw` fills an empty matplotlib figure of `size` inches. `caption` says how to read it."""

    name: str
    caption: str
    draw: Callable[[Canvas], None]
    size: tuple[float, float] = (8.0, 3.6)


Block = Text | Bullets | Table | Figure


@dataclass(frozen=True)
class Section:
    """`findings` are sentences in plain words, which open the report. `blocks` are the evidence for them."""

    title: str
    findings: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """`details` stand under the verdict. `about` holds the settings, seed and versions."""

    title: str
    verdict: str
    tone: Tone = "neutral"
    details: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    about: dict[str, str] = field(default_factory=dict)
