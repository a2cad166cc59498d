"""Writes reports/README.md from the published reports. Every number is a report's own, or comes from its tables.

The words here only ask the questions, so that a new run cannot leave a stale conclusion behind.
"""

import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from igtsim.reporting.formats import relabelled, share_text, with_interval
from igtsim.reporting.labels import MODELS
from igtsim.studies.effects.findings import factor_text

HERE = Path(__file__).parent
OPENING = """\
# What the bench has found

Each entry quotes the verdict of one run, and links to its report with the figures and tables. `reports/make.sh NAME`
makes a run again from the study file of that name in [`recovery/`](../recovery) or [`studies/`](../studies).
[Performance](../docs/performance.md) says how to run the benchmarks. This page is written by
`python reports/summarise.py`, which `make.sh` calls, so do not edit it.

Brackets are 95% intervals, and ± is a standard error. A *gate* is a check that correct code passes. "The pool" is the
617 healthy participants of Steingroever et al. (2015). A simulated person "like the pool" has parameters drawn from the
fit of a real one. "The paper" is Steingroever, Wetzels and Wagenmakers (2016). A hierarchical run that is marked † used
[the published model](../docs/hierarchical.md#priors), without correlations, and not the default."""


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def confusions(folder: Path) -> str:
    matrices = pd.read_csv(folder / "matrices.csv")

    def share(row: pd.Series) -> str:
        return share_text(row["confusion"], row["confusion_lower"], row["confusion_upper"])

    rows = []
    for model, own in matrices.groupby("true_model", sort=False):
        cells = [model]
        for _, chosen in own.groupby("criterion", sort=False):
            right = chosen["chosen_model"] == model
            mistake = chosen.loc[chosen.loc[~right, "confusion"].idxmax()]
            cells += [share(chosen[right].iloc[0]), f"{mistake['chosen_model']}, {share(mistake)}"]
        rows.append(cells)
    header = [cell for name in matrices["criterion"].unique() for cell in (f"found by {name}", "most often taken for")]
    return markdown_table(["true model", *header], rows)


def supported_effects(folder: Path) -> str:
    effects = pd.read_csv(folder / "effects.csv")
    supported = effects[effects["log_bf"] > math.log(3)]
    rows = [
        [
            row.model,
            f"`{row.parameter}`",
            f"{row.level} less {row.against}",
            with_interval(row.mean, row.lower, row.upper),
            factor_text(row.log_bf, row.se, row.at_least) + ("" if row.reliable else " (flagged)"),
        ]
        for row in supported.itertuples()
    ]
    lead = (
        f"Over all the models, {len(supported)} of {len(effects)} effects have a Bayes factor over 3. They are views "
        "of the same choices, and not independent findings."
    )
    header = ["model", "parameter", "groups", "effect δ", "Bayes factor"]
    return f"{lead}\n\n{markdown_table(header, rows)}" if rows else lead


def reliabilities(folder: Path) -> str:
    found = pd.read_csv(folder / "population.csv").query("quantity == 'reliability' and model.str.startswith('orl')")
    rows = [
        [
            row.model,
            f"`{row.parameter}`",
            with_interval(row.mean, row.lower, row.upper),
            "yes" if row.mostly_prior else "no",
        ]
        for row in found.itertuples()
    ]
    return markdown_table(["model", "parameter", "test–retest reliability", "mostly the prior"], rows)


@dataclass(frozen=True)
class Entry:
    folder: str
    label: str
    findings: tuple[str, ...] = ()  # those that match any of these patterns are quoted under the verdict
    table: Callable[[Path], str] | None = None


ALL = (".",)
OUTLINE = {
    "Which parameters can be recovered?": [
        Entry("parameters_pool", "People like the pool", ("counts as recovered", "Recovered:", "^Trials needed")),
        Entry("parameters_prior", "People from the priors"),
        Entry("specific_influence", "When one parameter differs between groups, which take the blame? †"),
        Entry("specific_influence_vpp", "The same for VPP †"),
        Entry("consistency", "Can a parameter's test–retest reliability be recovered? †"),
    ],
    "How many people does a study need?": [
        Entry("planning", "To tell loss aversion 1 from 2"),
        Entry("planning_hierarchical", "With a hierarchy, and with each person fitted alone †"),
    ],
    "How often is a model mistaken for another?": [
        Entry("models_pool", "People like the pool", table=confusions),
        Entry("six_models", "With ORL and VSE added"),
        Entry("models_prior", "People from the priors"),
    ],
    "Which model explains real people?": [
        Entry(
            "pool", "The pool, with the paper's four models", ("[Tt]he best model is", "^By how often", "^In the paper")
        ),
        Entry("pool_six_models", "With ORL and VSE added", ("[Tt]he best model is", "^One step ahead")),
        Entry("generalisation", "Predicting the second half of each game from the first"),
        Entry("prior_sensitivity", "Under other priors", ("whose winner led",)),
        Entry("partitioning", "Which choice patterns can each model produce?", ("^Under 1%",)),
    ],
    "Do drug users differ from controls? The data of Ahn et al. (2014)": [
        Entry("ahn2014", "Each person alone, six models", ("mix of models", "healthy_control from the others")),
        Entry("ahn2014_hierarchical", "A hierarchy, six models", ("left-out participant",), supported_effects),
        Entry("ahn2014_published", "The same without correlations †", table=supported_effects),
        Entry("ahn2014_replicates", "Would the effects be found in simulated samples like this one? †"),
        Entry("ahn2014_replicates_pvl", "The same for loss aversion, under PVL †"),
    ],
    "Which model explains play or pass? The data of Haynes et al. (2024)": [
        Entry("haynes2024", "A hierarchy with two sessions", ("eliabilit",), reliabilities),
        Entry("haynes2024_people", "Each person alone, with VPP too", ("the best model is",)),
        Entry("haynes2024_correlations", "Beside the published analysis", ALL),
    ],
    "How well do the methods for an evidence work?": [
        Entry("robustness", "The paper's settings, w_IS = 0.2 and N = 20,000", ALL),
        Entry("savage_dickey", "Where the Savage–Dickey ratio stops being usable", ALL),
        Entry("recipes", "Beside the paper's recipe in Stan", ("agree within",)),
    ],
    "Does minimum description length agree with Bayes?": [
        Entry("nml", "The task's models", ("At 100 trials", r"trials = 100\)")),
        Entry("binomial", "Coin tosses"),
        Entry("overlap", "Is this person loss averse?", ("mean gap",)),
    ],
    "Can the bench be trusted?": [
        Entry("validate", "The built-in checks"),
        Entry("faults", "With faults planted on purpose †"),
        Entry("fault_sizes", "How small a fault is caught?"),
        Entry("laplace", "With Laplace's approximation, which should fail"),
        Entry("versions", "In other versions of the task"),
        Entry("exact", "Problems with a known answer", ALL),
        Entry("posterior_calibration", "Are one person's posteriors calibrated?", ALL),
        Entry("bayes_factor_calibration", "Are one person's Bayes factors calibrated?", ALL),
        Entry("population_calibration", "Is a hierarchy calibrated? †", ALL),
        Entry("effect_calibration", "Are the Bayes factors of its effects calibrated? †", ALL),
        Entry("assumptions", "Do its tests hold up on people who break its assumptions?", ("^The published",)),
        Entry(
            "assumptions_estimates", "Does it estimate a difference rightly in realistic people?", ("^The published",)
        ),
        Entry("verdict_rates", "How often does a verdict name an effect that is not there?"),
        Entry("hierarchical_mixture", "Does it find who follows which model?"),
        Entry("hierarchical_errors", "Does a hierarchical evidence have the error that it reports?"),
        Entry("model_files", "Are models in users' files as fast as the built-in ones?"),
    ],
}
PUBLISHED = "Beside the published analysis\n"  # this section keeps its findings to itself
OTHERS = "Speed and accuracy"


def bullets(text: str) -> list[str]:
    return re.findall(r"^- (.+)$", text, re.MULTILINE)


def quoted(entry: Entry, folder: Path) -> str:
    opening, *sections = (folder / "report.md").read_text(encoding="utf-8").split("\n## ")
    verdict = re.findall(r"^\*\*(.+)\*\*$", opening, re.MULTILINE)[0]
    # The verdict counts the gates that failed or are undecided, so their list is left to the report.
    cautions = [line for line in bullets(opening) if not line.startswith(("Failed:", "Undecided:"))]
    findings = [line for section in sections if section.startswith("Findings\n") for line in bullets(section)]
    findings += [line for section in sections if section.startswith(PUBLISHED) for line in section.splitlines()]
    for pattern in entry.findings:
        if not any(re.search(pattern, line) for line in findings):
            warnings.warn(f"No finding of {entry.folder} matches {pattern!r}.", stacklevel=1)
    chosen = [line for line in findings if any(re.search(pattern, line) for pattern in entry.findings)]
    lines = "".join(f"\n- {line}" for line in cautions + chosen)
    parts = [verdict, lines.strip(), entry.table(folder) if entry.table else ""]
    body = relabelled("\n\n".join(filter(None, parts)), MODELS)
    return f"**[{entry.label}]({entry.folder}/report.md)**<br>\n{body}"


def title_of(report: Path) -> str:
    return report.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def summary(reports: Path = HERE) -> str:
    published = {report.parent.name: report for report in sorted(reports.glob("*/report.md"))}
    listed = {entry.folder for entries in OUTLINE.values() for entry in entries}
    others = [Entry(name, title_of(report)) for name, report in published.items() if name not in listed]
    parts = [OPENING]
    for question, entries in (OUTLINE | {OTHERS: others}).items():
        if there := [quoted(entry, reports / entry.folder) for entry in entries if entry.folder in published]:
            parts += [f"## {question}", *there]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    (HERE / "README.md").write_text(summary(), encoding="utf-8", newline="\n")
