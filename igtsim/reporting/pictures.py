"""A figure as PNG, PDF and SVG, with its data. It is drawn and laid out once."""

from __future__ import annotations

import gc
import io
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from igtsim.reporting import style
from igtsim.reporting.blocks import Canvas, Figure
from igtsim.reporting.figure_folder import COMPANIONS, MARK
from igtsim.reporting.formats import relabelled
from igtsim.reporting.plotted import plotted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axis import Axis

DPI = 150
VECTOR_FORMATS = ("pdf", "svg")
# Used where installed, for the scripts that matplotlib's own font lacks.
_WIDER_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}

logging.getLogger("matplotlib").addHandler(logging.NullHandler())  # keeps notes on its font cache off the terminal
logging.getLogger("fontTools").addHandler(logging.NullHandler())


class Job(NamedTuple):
    """All that drawing one figure needs, so that another process can do it."""

    figure: Figure
    stem: str
    labels: Mapping[str, str] = {}
    vector_formats: tuple[str, ...] = VECTOR_FORMATS


class Drawn(NamedTuple):
    files: dict[str, bytes]  # by extension
    data: pd.DataFrame


def warm_up() -> None:
    """What the first figure of a process would wait for."""
    render(Job(Figure("", "", lambda sheet: sheet.add_subplot().set_axis_off(), (style.SINGLE, 1)), ""))


def render(job: Job) -> Drawn:
    """The same bytes for the same figure, whatever the user's own matplotlib settings."""
    with _drawing():
        import matplotlib.figure

        sheet = matplotlib.figure.Figure(figsize=style.printed_size(job.figure.size), dpi=DPI, layout="constrained")
        job.figure.draw(sheet)
        axes: list[Axis] = [axis for panel in sheet.axes for axis in (panel.xaxis, panel.yaxis)]
        _relabel(sheet, axes, job.labels)
        files = printed(sheet, axes, job)
        return Drawn(files, plotted(sheet) if job.figure.data is None else job.figure.data)


def printed(sheet: Canvas, axes: list[Axis], job: Job) -> dict[str, bytes]:
    """Laying a figure out and writing its files, which is most of its cost."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    canvas = FigureCanvasAgg(sheet)
    for axis in axes:
        style.plain_log_ticks(axis)
        if not axis.get_label_text():
            axis.set_label_coords(0.5, 0.5)  # or every tick is measured again and again, to place no text
    ConstrainedLayoutEngine().execute(sheet)
    sheet.set_layout_engine(None)
    for axis in axes:  # the ticks are now final, and each format would work them out again
        vars(axis)["_update_ticks"] = cache(axis._update_ticks)  # type: ignore[attr-defined]
    canvas.draw()
    return {"png": png(np.asarray(canvas.buffer_rgba()), job)} | {k: _vector(sheet, k) for k in job.vector_formats}


@contextmanager
def _drawing() -> Iterator[None]:
    """A figure is very many small objects, which set off the garbage collector in vain."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        import matplotlib

        with matplotlib.rc_context(_settings()), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support|constrained_lay")
            warnings.filterwarnings("ignore", "There are no gridspecs")
            yield
    finally:
        if collecting:
            gc.enable()


def _relabel(sheet: Canvas, axes: list[Axis], labels: Mapping[str, str]) -> None:
    from matplotlib.ticker import FixedLocator

    legends = [*sheet.legends, *filter(None, (panel.get_legend() for panel in sheet.axes))]
    texts = [*sheet.texts, *(axis.label for axis in axes), *(text for legend in legends for text in legend.get_texts())]
    for text in texts + [text for panel in sheet.axes for text in (panel.title, *panel.texts)]:
        text.set_text(relabelled(text.get_text(), labels))
    for axis in axes:
        if isinstance(locator := axis.get_major_locator(), FixedLocator):
            names = axis.get_major_formatter().format_ticks(list(locator()))
            if (readable := [relabelled(name, labels) for name in names]) != names:
                axis.set_ticklabels(readable)


def png(pixels: np.ndarray, job: Job) -> bytes:
    """With 256 colours, which take a third of the space."""
    small = Image.fromarray(pixels).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    # The background is averaged with its faintest neighbours, and would show as a grey box on the page.
    small.putpalette([255 if level >= 253 else level for level in small.getpalette() or []])
    mark, file = PngInfo(), io.BytesIO()
    mark.add_text(MARK, f"{job.stem}.png")
    mark.add_text(COMPANIONS, " ".join([*job.vector_formats, "csv"]))
    small.save(file, "PNG", pnginfo=mark, dpi=(DPI, DPI))
    return file.getvalue()


def _vector(sheet: Canvas, kind: str) -> bytes:
    import matplotlib

    file = io.BytesIO()
    # The fonts of other scripts are often not TrueType, and embedded as such they would make the PDF invalid.
    with (
        matplotlib.rc_context({"pdf.fonttype": 3} if kind == "pdf" and _needs_other_fonts(sheet) else {}),
        _glyphs_alone(),
    ):
        sheet.savefig(file, format=kind, metadata=_UNDATED[kind])
    if kind == "pdf":
        return file.getvalue()
    ours = ", ".join(f"'{name}'" for name in _settings()["font.family"])  # an SVG's reader may lack them
    return file.getvalue().replace(ours.encode(), b"'DejaVu Sans', Arial, sans-serif")


@contextmanager
def _glyphs_alone() -> Iterator[None]:
    """A PDF file has its letters placed already. Trimming the font's tables for that took a quarter of a report."""
    from fontTools import subset

    options = subset.Options
    subset.Options = partial(options, drop_tables=[*options().drop_tables, "GDEF", "GPOS", "GSUB", "MATH", "kern"])
    try:
        yield
    finally:
        subset.Options = options


def _needs_other_fonts(sheet: Canvas) -> bool:
    from matplotlib.font_manager import findfont, get_font
    from matplotlib.text import Text

    signs = {sign for text in sheet.findobj(Text) for sign in text.get_text() if not sign.isascii()}
    return not all(map(get_font(findfont("DejaVu Sans")).get_char_index, map(ord, signs)))


@cache
def _settings() -> dict[Any, Any]:
    from matplotlib import font_manager, rcParamsDefault

    defaults = {key: rcParamsDefault[key] for key in rcParamsDefault if not key.startswith(("backend", "interactive"))}
    wider = [name for name in _WIDER_FONTS if name in font_manager.get_font_names()]
    return defaults | style.RC | {"font.family": ["DejaVu Sans", *wider]}  # a letter comes from the first that has it
