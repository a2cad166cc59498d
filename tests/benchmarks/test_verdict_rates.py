"""How often the verdicts name a finding in samples of realistic people, with no effect and with one."""

import numpy as np
import pandas as pd

import igtsim
from igtsim.api import sample_plan
from igtsim.bench.bench import Bench
from igtsim.core.population.fitting import SHORT
from igtsim.population.analysis import Mixture
from igtsim.population.overall import tested_effects as rows_of
from igtsim.population.realistic import realistic
from igtsim.reporting.blocks import Section, Table
from igtsim.reporting.formats import share
from igtsim.studies.people.compare.sections.group_verdict import LEVEL
from igtsim.studies.sample.hierarchical.findings import NOTABLE, notable, supported
from igtsim.tables import write_table

MOVED = {"pvl_delta": "w", "orl": "a_pun"}
PEOPLE, SIZE = 40, 0.8
# The seeds of the samples. ORL has fewer, as its fits take three times as long.
SEEDS = {
    ("pvl_delta", 0.0): range(1, 321, 2),
    ("orl", 0.0): range(2, 81, 2),
    ("pvl_delta", SIZE): range(1001, 1081),
    ("orl", SIZE): range(2001, 2021),
}


def outcomes(name, size, seed):
    """By rule: whether it claims anything, and whether it names the parameter that may be moved."""
    known, moved = realistic(igtsim.get_model(name))[name], MOVED[name]
    people = {key: known[key] for key in ("mu", "sigma", "correlation")} | {
        "groups": "a,b",
        "effects": {f"b.{moved}": size},
    }
    trials, _ = igtsim.simulate(name, PEOPLE, 100, population=people, seed=seed)
    study = sample_plan("hierarchical", trials, name, seed, {}).variants[0].study
    games, rng = [game.trials for game in study._games], np.random.default_rng(seed)
    analysis = study.analysis(study.models[0])
    fit = analysis.fit_simulated(Bench(), games, rng)
    # As in a real analysis. Without the fit that knows no groups, most overall tests would only be lower bounds.
    (blind,) = Mixture([analysis.blind()]).fit(Bench(), games, rng, care=SHORT, start=fit.fit)
    overall, effects = map(pd.DataFrame, rows_of(fit, blind).values())
    alone = igtsim.compare(trials, name, seed=seed, target_se=0.05, jobs=1)["group_differences"]
    named = {
        "hierarchical: a finding": supported(effects),
        "hierarchical: a finding or a hint": notable(effects),
        "compare: a finding": alone[alone["p_corrected"] <= LEVEL],
        "compare: a finding or a hint": alone[alone["lower"] * alone["upper"] > 0],
    }
    for rule, rows in named.items():
        claims = len(rows) > 0 or (rule == "hierarchical: a finding" and overall["log_bf"].item() > NOTABLE)
        keys = {"model": name, "size": size, "seed": seed, "flagged": bool(fit.warning), "rule": rule}
        keys["bound"] = bool(overall["at_least"].item())
        yield keys | {"claims": claims, "right": moved in set(rows["parameter"]), "log_bf": overall["log_bf"].item()}


def test_a_finding_is_rare_without_an_effect(publish):
    rows = pd.DataFrame([row for case, seeds in SEEDS.items() for seed in seeds for row in outcomes(*case, seed)])
    null, real = rows[rows["size"] == 0], rows[rows["size"] > 0]
    columns = {
        "no effect: any claim": (null, "claims"),
        "effect: any claim": (real, "claims"),
        "effect: the right parameter": (real, "right"),
    }
    table = pd.DataFrame(
        {
            title: own.groupby("rule", sort=False)[key].agg(lambda hits: share(hits.sum(), len(hits)))
            for title, (own, key) in columns.items()
        }
    )
    caption = (
        f"How often each rule speaks. Two groups of {PEOPLE // 2} realistic people play 100 trials, in "
        f"{null['seed'].nunique()} samples without an effect and {real['seed'].nunique()} with δ = {SIZE}. The people "
        f"follow ORL in {rows.loc[rows['model'] == 'orl', 'seed'].nunique()} samples, with the effect on a_pun, and "
        "PVL-Delta in the rest, with it on w. Each is fitted by its own model, the hierarchy with "
        f"short chains, of which {rows.loc[rows['flagged'], 'seed'].nunique()} were flagged and are counted. An "
        f"overall Bayes factor over 3 counts as a claim, and {rows.loc[rows['bound'], 'seed'].nunique()} were only "
        "lower bounds. Brackets hold 95% intervals."
    )
    first, second = table.iloc[0], table.iloc[1]
    verdict = (
        f"Without an effect, the hierarchical verdict claims one in {first.iloc[0]} of samples, where some single "
        f"Bayes factor is over 3 in {second.iloc[0]}. With δ = {SIZE}, they name the right parameter in "
        f"{first.iloc[2]} and {second.iloc[2]}."
    )
    folder = publish("How often is a finding false?", verdict, [Section("By rule", [], [Table(table, caption)])])
    write_table(rows, folder / "samples.csv")
    assert null.loc[null["rule"] == "hierarchical: a finding", "claims"].mean() <= 0.05
