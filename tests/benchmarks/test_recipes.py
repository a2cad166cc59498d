"""The default core beside the paper's recipe, on the same 24 people: agreement, errors and CPU time."""

import json

import numpy as np
import pandas as pd

import igtsim
from igtsim.models.catalogue import PAPERS_MODELS
from igtsim.reporting.blocks import Figure, Section, Table, Text
from igtsim.reporting.style import GREY, colour, panels
from igtsim.tables import write_table

PEOPLE, LIMIT, REPEATS = 24, 4, 8
MOST_MILLIONS, ENOUGH_ESS = 400, 1000  # of brute-force draws, and of their effective number
KEYS = ["participant", "model"]


def side_by_side(results, table, keys, value, error):
    both = results["default"][table].merge(results["paper"][table], on=keys, suffixes=("", "_paper"))
    return both.assign(z=(both[f"{value}_paper"] - both[value]) / np.hypot(both[error], both[f"{error}_paper"]))


def arbitrate(pool, disputed):
    """Plain Monte Carlo from the prior shares neither recipe's sampler nor its density."""
    rows = []
    for (participant, model), _ in disputed.groupby(KEYS):
        trials, rng = pool[pool["participant"] == participant], np.random.default_rng(0)
        ranges, sums, shift = igtsim.list_models(model), 0, None
        for millions in range(1, MOST_MILLIONS + 1):
            draws = {row.parameter: rng.uniform(row.low, row.high, 1_000_000) for row in ranges.itertuples()}
            values = igtsim.log_likelihood(model, trials, draws, deck_size="none")
            shift = values.max() if shift is None else shift
            weights, terms = np.exp(values - shift), np.array([np.ones(len(values)), *draws.values()])
            sums = sums + np.array([terms @ weights, terms @ weights**2, terms**2 @ weights**2])
            if millions >= 50 and sums[0, 0] ** 2 / sums[1, 0] > ENOUGH_ESS:
                break
        total, ess = sums[0, 0], sums[0, 0] ** 2 / sums[1, 0]
        means = sums[0] / total
        errors = np.sqrt(np.abs(sums[2] - 2 * means * sums[1] + means**2 * sums[1, 0])) / total
        means[0], errors[0] = shift + np.log(total / (millions * 1e6)), ess**-0.5
        for quantity, mean, error in zip(["log evidence", *ranges["parameter"]], means, errors, strict=True):
            rows.append((participant, model, quantity, mean, error, ess))
    columns = [*KEYS, "quantity", "brute force", "its error", "its ESS"]
    table = disputed.merge(pd.DataFrame(rows, columns=columns), on=[*KEYS, "quantity"])
    off = {
        recipe: (table[recipe] - table["brute force"]).abs()
        > LIMIT * np.hypot(table[f"{recipe} error"], table["its error"])
        for recipe in ("default", "paper")
    }
    names = np.select(
        [off["default"] & off["paper"], off["default"], off["paper"]], ["both", "default", "paper"], "undecided"
    )
    return table.assign(wrong=np.where(table["its ESS"] > ENOUGH_ESS, names, "ESS too low"))


def disagreements(evidence, means):
    names = [*KEYS, "quantity", "default", "default error", "paper", "paper error"]
    first = evidence.assign(q="log evidence")[[*KEYS, "q", "log_evidence", "se", "log_evidence_paper", "se_paper"]]
    second = means[[*KEYS, "parameter", "mean", "mcse", "mean_paper", "mcse_paper"]]
    parts = [first[evidence["z"].abs() > LIMIT], second[means["z"].abs() > LIMIT]]
    return pd.concat([part.set_axis(names, axis=1) for part in parts], ignore_index=True)


def z_figure(evidence, means):
    def draw(figure):
        for axes, table, title in zip(
            panels(figure, 2), (evidence, means), ("Log evidence", "Posterior means"), strict=True
        ):
            for i, (_, rows) in enumerate(table.groupby("model", sort=False)):
                axes.plot(i + np.linspace(-0.3, 0.3, len(rows)), rows["z"], ".", color=colour(i))
            axes.set_xticks(range(i + 1), table["model"].unique())
            axes.set_yscale("symlog", linthresh=LIMIT, linscale=2)
            axes.set(title=title, ylabel="paper − default, in standard errors")
            for level in (-LIMIT, 0, LIMIT):
                axes.axhline(level, color=GREY, linestyle=":" if level else "-", linewidth=0.8)

    return Figure(
        "agreement", "Each dot is one estimate. Between the dotted lines, the recipes agree within their errors.", draw
    )


def test_both_recipes(data_folder, publish, tmp_path):
    pool, results, times = igtsim.read(data_folder / "steingroever2015", deck_size="none"), {}, {}
    igtsim.compare(pool, PAPERS_MODELS, participants=1, jobs=1)  # loads the compiled code
    # The default takes a second, in which a shared machine can be much slower or faster than usual. So it is repeated.
    for run, recipe in enumerate(["default"] * REPEATS + ["paper"] + ["default"] * REPEATS):
        results[recipe] = igtsim.compare(
            pool, PAPERS_MODELS, participants=PEOPLE, recipe=recipe, deck_size="none", out=tmp_path / str(run), jobs=1
        )
        spent = json.loads((tmp_path / str(run) / "run.json").read_text())["cpu_seconds"]
        times.setdefault(recipe, []).append(sum(spent.values()) / PEOPLE)
    seconds = {recipe: np.mean(own) for recipe, own in times.items()}
    evidence = side_by_side(results, "evidence", KEYS, "log_evidence", "se")
    means = side_by_side(results, "parameters", [*KEYS, "parameter"], "mean", "mcse")
    disputes = arbitrate(pool, disagreements(evidence, means))

    errors = pd.concat(
        {
            recipe: (
                100 * result["bayes_factors"].groupby(["model", "against"], sort=False)["se"].quantile([0.5, 0.975])
            ).unstack(sort=False)
            for recipe, result in results.items()
        },
        axis=1,
    )
    errors.columns = [f"{recipe}, {'median' if level == 0.5 else '97.5%'}" for recipe, level in errors.columns]
    health = evidence.groupby("model", sort=False).agg(
        **{
            "fits with divergences": ("divergences_paper", lambda counts: (counts > 0).sum()),
            "largest R-hat": ("r_hat_paper", "max"),
            "flagged, paper": ("reliable_paper", lambda flags: (~flags).sum()),
            "flagged, default": ("reliable", lambda flags: (~flags).sum()),
        }
    )
    agreement = [
        f"{(table['z'].abs() <= LIMIT).sum()} of {len(table)} {what} agree within {LIMIT} standard errors."
        for table, what in ((evidence, "log evidences"), (means, "posterior means"))
    ]
    timing = (
        "CPU time of the cases, Stan's processes included; start-up, compilation and the report are left out of both. "
        f"The default's is a mean of {2 * REPEATS} runs, half before the paper's and half after, which range from "
        f"{1000 * min(times['default']):.0f} to {1000 * max(times['default']):.0f}."
    )
    sections = [
        Section("Agreement", agreement, [z_figure(evidence, means), Table(health, "The samplers' diagnostics.")]),
        Section(
            "Disagreements",
            [],
            [
                Table(disputes, f"Decided by 50 to {MOST_MILLIONS} million prior draws.")
                if len(disputes)
                else Text("None.")
            ],
        ),
        Section("Errors", [], [Table(errors.reset_index(), "Standard error of the Bayes factor, in percent.")]),
        Section(
            "CPU time",
            [],
            [Table((1000 * pd.Series(seconds)).rename_axis("recipe").to_frame("ms a participant"), timing)],
        ),
    ]
    ratio = seconds["paper"] / seconds["default"]
    folder = publish(
        "The two recipes",
        f"On {PEOPLE} people, the default is {ratio:.0f} times as fast as the paper's recipe.",
        sections,
    )
    kept = ["log_evidence", "se", "ess", "pareto_k", "reliable"]
    write_table(
        evidence[[*KEYS, *kept, *(f"{name}_paper" for name in [*kept, "r_hat", "divergences"]), "z"]],
        folder / "evidence.csv",
    )
    assert not disputes["wrong"].isin(["default", "both"]).any()
