"""The report of a test of assumptions."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from igtsim.reporting import style
from igtsim.reporting.blocks import Canvas, Figure, Section, Table, Text
from igtsim.reporting.formats import MISSING, count, joined, number, percent, with_error
from igtsim.studies.effects.findings import flagged_fits, rate_text
from igtsim.studies.frame.result import StudyResult, Tables, flagged
from igtsim.studies.frame.sweeps import first_headline, swept_sections
from igtsim.studies.sample.assumptions.worlds import IN_WORDS, PLAIN

_RATES = {
    "false_effect": "a false effect is named",
    "power": "the true effect is named",
    "leak": "another is named too",
}


def headline(result: StudyResult) -> str:
    return first_headline(result, _headline)


def sections(result: StudyResult) -> list[Section]:
    return swept_sections(result, _sections)


def _headline(tables: Tables) -> str:
    if "worlds" not in tables:
        return "No fit gave a result. fits.csv says why."
    (model, analysis), own = next(iter(tables["worlds"].groupby(["model", "analysis"], sort=False)))
    doubted, findings = flagged(tables["fits"]).sum(), " ".join(_findings(own))
    flags = f" Flagged: {doubted:,} of {count(len(tables['fits']), 'fit')}." if doubted else ""
    return f"For {model}, under the {analysis} model: {findings[0].lower()}{findings[1:]}{flags}"


def _findings(worlds: pd.DataFrame) -> list[str]:
    """Of one model and analysis."""
    found, tried = [], worlds.dropna(subset="false_effect")
    if len(tried):
        worst = next(tried.nlargest(1, "false_effect").itertuples())
        found.append(
            f"Samples without a difference are given one most often in the world with {IN_WORDS[worst.world]}: in "
            f"{rate_text(worst, 'false_effect')}."
        )
    for plain in tried[tried["world"] == PLAIN].itertuples() if len(tried) > 1 else ():
        over = [IN_WORDS[world] for world in tried.loc[tried["false_effect"] > 2 * plain.false_effect, "world"]]
        found.append(
            f"With {IN_WORDS[PLAIN]} the rate is {rate_text(plain, 'false_effect')}, and the observed rate is over "
            f"twice that {'with ' + joined(over) if over else 'in no world'}."
        )
    if len(moved := worlds.dropna(subset="estimate")):
        furthest = next(moved.loc[[(moved["estimate"] - moved["true_value"]).abs().idxmax()]].itertuples())
        found.append(
            f"A true difference of {number(furthest.true_value, 1)} in {furthest.parameter} is estimated "
            f"{'worst ' * (len(moved) > 1)}with {IN_WORDS[furthest.world]}{',' * (len(moved) > 1)} at "
            f"{with_error(furthest.estimate, furthest.estimate_se)} on average, and the 95% interval holds it in "
            f"{rate_text(furthest, 'coverage')}."
        )
    return found


def _sections(tables: Tables) -> list[Section]:
    words, reasons = flagged_fits(tables["fits"])
    by_model = tables["worlds"].groupby("model", sort=False) if "worlds" in tables else ()
    return [*(_section(str(model), own) for model, own in by_model), Section("The fits", [words], reasons, folded=True)]


def _section(model: str, worlds: pd.DataFrame) -> Section:
    def cell(row: Any, name: str) -> str:
        return MISSING if math.isnan(getattr(row, name)) else rate_text(row, name)

    rows = [
        {"world": IN_WORDS[row.world], "analysis": row.analysis}
        | {words: cell(row, name) for name, words in _RATES.items()}
        | {"its mean estimate": with_error(row.estimate, row.estimate_se), "its interval holds": cell(row, "coverage")}
        for row in worlds.itertuples()
    ]
    first = next(worlds.itertuples())
    about = Text(
        f"Each sample has two groups of {first.participants // 2}. Each world has {first.false_effect_samples:,} "
        f"samples without a difference, and {first.power_samples:,} with one in a single parameter. An effect is named "
        "if its Bayes factor is over 3, which makes it at least a hint. The published model takes the parameters to be "
        "independent, and caps their spreads at 1.5. The default does neither, and gives each group its own spread "
        "where they seem to differ. The last four worlds have correlated parameters too."
    )
    figure = Figure(
        f"assumptions_{model}",
        "Left: the share of samples without a difference in which one is named. Right: the mean estimate of a true "
        "difference, which the line marks. Bars are 95% intervals.",
        partial(_draw, worlds),
        (style.DOUBLE, 1.0 + 0.35 * worlds["world"].nunique()),
        main=True,
        data=worlds,
    )
    table = Table(pd.DataFrame(rows), "Shares of samples, with 95% intervals. ± is the standard error.", main=True)
    findings = [
        f"The {analysis} model. {' '.join(_findings(own))}" for analysis, own in worlds.groupby("analysis", sort=False)
    ]
    return Section(f"Broken assumptions: {model}", findings, [about, figure, table])


def _draw(worlds: pd.DataFrame, figure: Canvas) -> None:
    left, right = style.panels(figure, 2, share_y=True)
    order = list(worlds["world"].unique())
    for n, (analysis, own) in enumerate(worlds.groupby("analysis", sort=False)):
        places, ink = own["world"].map(order.index) + 0.25 * n - 0.125, style.colour(n)
        left.hlines(places, own["false_effect_low"], own["false_effect_high"], color=ink)
        left.plot(own["false_effect"], places, style.marker(n), label=f"{analysis} model", color=ink)
        right.errorbar(own["estimate"], places, xerr=1.96 * own["estimate_se"], fmt=style.marker(n), color=ink)
    right.axvline(np.nan_to_num(worlds["true_value"].mean()), color=style.GREY, linewidth=0.8)
    left.set_yticks(range(len(order)), [IN_WORDS[world] for world in order])
    left.set(xlabel="samples with a false effect", xlim=(0, None), ylim=(len(order) - 0.5, -0.5))
    left.xaxis.set_major_formatter(lambda share, _: percent(share))
    right.set(xlabel="mean estimate of δ")
    figure.legend(loc="outside upper center", ncols=2)
