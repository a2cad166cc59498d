"""The figures of a population calibration."""

import math

import numpy as np
import pandas as pd

from igtsim.reporting.blocks import Canvas, Figure
from igtsim.reporting.formats import joined
from igtsim.reporting.style import BAND, GREY, colour, panels, short, wrapped
from igtsim.statistics.intervals import wilson
from igtsim.statistics.ranks import GRID, band, ecdf_counts
from igtsim.studies.checks.population_calibration.quantities import IN_WORDS
from igtsim.studies.frame.sweeps import at

_LEVEL = 0.99
_EDGES = (0.1, 0.3, 0.45, 0.55, 0.7, 0.9)  # most small samples leave the probability near a half
_TITLES = {"effect": "an effect against none"}


def ranks_figure(ranks: pd.DataFrame, models: list[str], label: str) -> Figure:
    quantities = [quantity for quantity in IN_WORDS if quantity in set(ranks["quantity"])]
    columns = len(quantities) if len(models) > 1 else 3

    def draw(figure: Canvas) -> None:
        cells = [(model, quantity) for model in models for quantity in quantities]
        for n, axes in enumerate(panels(figure, len(cells), columns, share_x=True, share_y=True)):
            model, quantity = cells[n]
            own = ranks[(ranks["model"] == model) & (ranks["quantity"] == quantity)]
            lines = [rows.to_numpy(float) for _, rows in own.groupby("parameter", dropna=False)["rank"]]
            lower, upper = band(min(map(len, lines), default=1), _LEVEL)
            axes.fill_between(GRID, lower - GRID, upper - GRID, color=BAND, lw=0)
            axes.axhline(0, color=GREY, lw=0.6)
            for values in lines:
                axes.plot(GRID, ecdf_counts(values) / len(values) - GRID, lw=0.8, color=colour(0))
            axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"])
            axes.set(ylabel=short(model, 14) if n % columns == 0 and len(models) > 1 else "")
            axes.set_title(wrapped(IN_WORDS[quantity], 15) if n < len(quantities) else "", fontsize=7.5)
            axes.label_outer()
        figure.supxlabel("rank of the truth among the draws")
        figure.supylabel("excess share of samples")

    caption = (
        f"Ranks of the true values under {joined(models)}. Each line is one parameter: the share of samples whose "
        "truth ranks below a point among the posterior draws, less the share expected. A right line stays in the grey "
        f"band in {_LEVEL:.0%} of runs. A hump or a dip is a bias, and up then down a posterior too narrow."
    )
    rows = math.ceil(len(models) * len(quantities) / columns)
    return Figure(f"population ranks {label}", at(label, caption), draw, (8.0, 0.8 + rows * (1.1 if rows > 2 else 1.6)))


def factors_figure(factors: pd.DataFrame, label: str) -> Figure:
    titles = factors["question"].map(_TITLES).fillna(factors["model"])
    groups = list(factors.groupby(titles, sort=False))

    def draw(figure: Canvas) -> None:
        for axes, (title, own) in zip(panels(figure, len(groups), share_y=True), groups, strict=True):
            axes.plot([0, 1], [0, 1], color=GREY, lw=0.8)
            for _, part in own.groupby(np.digitize(own["probability"], _EDGES)):
                given, true = part["probability"].mean(), part["true"].astype(bool)
                axes.vlines(given, *wilson(true.sum(), len(true)), color=colour(0), lw=1)
                axes.plot(given, true.mean(), "o", color=colour(0))
            axes.set(title=short(title), xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        figure.supxlabel("probability that the Bayes factor gives to the first")
        figure.supylabel("share where it is true")

    caption = (
        "Calibration of the Bayes factors. Samples are grouped by the probability given, at even prior odds. Dots show "
        "how often it came true, with 95% intervals. Bayes factors that can be taken at face value follow the diagonal."
    )
    size = (8.0 if len(groups) > 1 else 3.5, 0.5 + 2.1 * math.ceil(len(groups) / 4))
    return Figure(f"population bayes factors {label}", at(label, caption), draw, size)
