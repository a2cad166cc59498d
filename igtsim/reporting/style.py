"""How figures look, and the pieces that many of them share. Importing this does not import matplotlib."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from igtsim.reporting.formats import number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import FigureBase
    from matplotlib.image import AxesImage

# Okabe and Ito's colours (grey for their pale yellow), which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999")
INK = "#1f2933"
GREY = "#7b8794"  # for reference lines
BAND = "#dde3ea"  # for what chance allows

# Inches: a journal's one, one and a half, and two columns.
SINGLE, MIDDLE, DOUBLE = WIDTHS = 85 / 25.4, 140 / 25.4, 180 / 25.4

RC: dict[Any, Any] = {
    "text.parse_math": False,  # a participant called $x_1$ is not a formula
    "font.size": 8,
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # saves measuring every tick label again to place the title
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler('color', {list(COLOURS)})",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "grid.color": BAND,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "figure.titlesize": 9,
    "figure.labelsize": 8,
    "pdf.fonttype": 42,  # embedded TrueType, which journals ask for
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "igtsim",  # the same file every time
}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    """Goes with `colour`, so that series stay apart in black and white, and beyond the eighth."""
    return "os^Dv<>PX"[index % 9]


def printed_size(size: tuple[float, float]) -> tuple[float, float]:
    width = min(WIDTHS, key=lambda column: abs(column - size[0]))
    return width, size[1] * min(width / size[0], 1.0)


def short(label: object, width: int = 28) -> str:
    """A label on one line, without its middle if it is so long that it would squeeze the plot away."""
    text = " ".join(str(label).split())
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"


def wrapped(label: str, width: int, lines: int = 2) -> str:
    """On that many lines at most."""
    return "\n".join(textwrap.wrap(short(label, lines * width - 8), width, max_lines=lines, placeholder="…"))


def panels(
    figure: FigureBase, count: int, columns: int = 4, *, share_x: bool = False, share_y: bool = False
) -> list[Axes]:
    """`count` axes in reading order, at most `columns` to a row."""
    if count == 0:
        return []
    columns = min(columns, count)
    grid = figure.add_gridspec(math.ceil(count / columns), columns)
    first = figure.add_subplot(grid[0])
    shared = {"sharex": first if share_x else None, "sharey": first if share_y else None}
    return [first, *(figure.add_subplot(grid[index], **shared) for index in range(1, count))]


def log_axis(axes: Axes, which: Literal["x", "y"]) -> None:
    """Make an axis logarithmic, with plain numbers on its ticks."""
    axes.set(**{f"{which}scale": "log"})
    plain_log_ticks(axes.xaxis if which == "x" else axes.yaxis)


def plain_log_ticks(axis: Axis) -> None:
    """Replace matplotlib's powers of ten, which are formulas and would show as their source. Other labels stay."""
    from matplotlib.ticker import LogFormatterMathtext, NullFormatter

    def plain(value: float, _: object) -> str:
        return (f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:g}").replace("-", "−")

    def between_powers(value: float, _: object) -> str:
        low, high = sorted(axis.get_view_interval())
        digits = "23456789" if high < 4 * low else "25" if high < 40 * low else ""
        return plain(value, None) if high < 2 * low or f"{value:e}"[0] in digits else ""

    if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
        axis.set_major_formatter(plain)
        axis.set_minor_formatter(between_powers)
    elif isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
        axis.set_minor_formatter(NullFormatter())


def heatmap(
    axes: Axes,
    frame: pd.DataFrame,
    labels: Any = None,
    *,
    limits: tuple[float, float] | None = None,
    diverging: bool = False,
) -> AxesImage:
    """Shade each cell of `frame` by its value, and write on it that value or its entry in `labels` (same shape).

    `limits` are the values at the ends of the colour scale. A diverging scale is white at their middle, by default 0.
    The names of the index and of the columns label the axes.
    """
    values = frame.to_numpy(dtype=float, na_value=np.nan)
    if limits is None:
        finite = values[np.isfinite(values)]
        low, high = float(finite.min(initial=0)), float(finite.max(initial=0))
        reach = max(-low, high) or 1.0
        limits = (-reach, reach) if diverging else (low, high if high > low else 1.0)
    scale = "RdBu_r" if diverging else "Blues"
    image = axes.imshow(values, cmap=scale, vmin=limits[0], vmax=limits[1], aspect="auto", interpolation="nearest")

    texts = np.vectorize(number, otypes=[object])(values) if labels is None else np.asarray(labels, dtype=object)
    dark = np.asarray(image.to_rgba(values))[..., :3] @ (0.299, 0.587, 0.114) < 0.5
    for (row, column), text in np.ndenumerate(texts):
        ink = "white" if dark[row, column] and np.isfinite(values[row, column]) else INK
        axes.text(column, row, str(text), ha="center", va="center", color=ink, fontsize=7, in_layout=False)

    across = [short(name) for name in frame.columns]
    room = axes.bbox.width / axes.figure.dpi * 17 / len(across)  # about 17 characters to the inch
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(across)), across, **(slant if max(map(len, across)) > room else {}))
    axes.set_yticks(range(len(frame)), [short(name) for name in frame.index])
    axes.set(xlabel=frame.columns.name or "", ylabel=frame.index.name or "")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return image
