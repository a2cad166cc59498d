"""Hierarchical fits of ahn2014 against independent ones: other samplers, hBayesDM's, and stored particles."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

import igtsim
from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.population.analysis import Mixture
from igtsim.population.design import Design
from igtsim.population.effects import summary
from igtsim.population.priors import PopulationPriors
from igtsim.reading import read_trials
from igtsim.reporting.blocks import Section, Table
from igtsim.tables import write_table
from tests.benchmarks import second_route

REFERENCE = Path(__file__).parents[1] / "reference"
PUBLISHED = {"correlations": "none", "population_priors": {"sigma": "0:1.5"}}
ROUGH = "a prototype, whose ORL is rough"
KEYS = ["model", "quantity", "parameter"]


def estimates(results):
    """In the references' form."""
    means, effects = {"mean": "ours", "mcse": "our_se"}, results["effects"]
    parts = [
        results["population"].rename(columns=means),
        effects.rename(columns=means).assign(quantity="effect"),
        effects.rename(columns={"log_bf": "ours", "se": "our_se"}).assign(quantity="log_bf"),
        results["population_evidence"]
        .rename(columns={"log_evidence": "ours", "se": "our_se"})
        .assign(quantity="log_evidence", parameter=""),
    ]
    assert results["population_evidence"]["reliable"].all()
    return pd.concat(part[[*KEYS, "ours", "our_se"]] for part in parts)


def beside(reference, results, check):
    return with_gaps(
        reference.fillna({"parameter": ""})[[*KEYS, "value", "se"]].merge(estimates(results), how="left"), check
    )


def with_gaps(table, check):
    table = table.assign(gap=(table["ours"] - table["value"]) / np.hypot(table["se"], table["our_se"]), check=check)
    print(table.to_string())
    return table


def by_stored_particles(names, controls, priors):
    models, rng = [igtsim.get_model(name) for name in names], np.random.default_rng(1)
    people = [own for _, own in controls.groupby("participant", sort=False)]
    analyses = [priors.analysis(Link(model), np.ones(len(people), int), Design(len(people))) for model in models]
    fit = Mixture(analyses).fit(Bench(), [game.trials for game in read_trials(controls).games], rng, 0.1)[0].fit
    value, se = second_route.estimates(models, people, fit, rng)
    draws, free = fit.parts[0].populations, [parameter.name for parameter in models[0].free]
    named = [
        (quantity, name, own)
        for quantity in ("mu", "sigma")
        for name, own in zip(free, getattr(draws, quantity), strict=True)
    ]
    named += [
        ("correlation", f"{free[j]}:{free[k]}", draws.correlations[k, j])
        for k in range(len(free))
        for j in range(k)
        if analyses[0].hierarchy.correlated
    ]
    rows = [("log_evidence", "", fit.evidence.log_evidence, fit.evidence.se)]
    rows += [(quantity, name, summary(own)["mean"], summary(own)["mcse"]) for quantity, name, own in named]
    table = pd.DataFrame(rows, columns=[*KEYS[1:], "ours", "our_se"]).assign(model="+".join(names), value=value, se=se)
    return with_gaps(table, "stored particles")


def test_the_published_pvl_delta_by_stored_particles(controls):
    """The other sampler's means of `a` and `c` lie to one side of ours under every seed, so a third decides."""
    priors = PopulationPriors.of(PUBLISHED["population_priors"], PUBLISHED["correlations"])
    assert (by_stored_particles(["pvl_delta"], controls, priors)["gap"].abs() < 4).all()


def test_against_independent_fits(data_folder, controls, publish):
    reference, parts = pd.read_csv(REFERENCE / "population.csv"), []
    for sample, own in reference.groupby("sample"):
        files = [data_folder / "ahn2014" / f"IGTdata_{group}.txt" for group in sample.split("+")]
        results = igtsim.hierarchical(files, list(own["model"].unique()), group_by="file", **PUBLISHED)
        assert (results["population_evidence"]["se"] <= 0.1).all()
        parts.append(beside(own, results, f"another sampler: {sample}"))
    preset = igtsim.hierarchical(controls, "orl", preset="hbayesdm")
    parts.append(beside(pd.read_csv(REFERENCE / "hbayesdm.csv"), preset, "hBayesDM, with the preset"))
    joint = pd.read_csv(REFERENCE / "joint.csv")
    joint["model"] = joint["model"].fillna(joint["models"])
    default = igtsim.hierarchical(controls, ["pvl_delta", "orl"])
    parts.append(beside(joint, default, ROUGH))
    parts += [by_stored_particles(names, controls, PopulationPriors()) for names in (["orl"], ["ev", "wsls"])]
    # The three parameters of perseveration are then idle, so their population integrates to 1.
    nested = reference.query("sample == 'healthy_control' and model == 'pvl_delta'").assign(model="vpp")
    parts.append(
        beside(
            nested,
            igtsim.hierarchical(controls, "vpp", priors={"w_ev": 1}, **PUBLISHED),
            "VPP at w_ev = 1, against PVL-Delta",
        )
    )

    table = pd.concat(parts)
    gaps = table.groupby("check", sort=False)["gap"]
    agreement = gaps.agg(
        values="size", largest=lambda own: own.abs().max(skipna=False), rms=lambda own: math.sqrt((own**2).mean())
    )
    within = int((table["gap"].abs() < 4).sum())
    evidences = table[table["quantity"] == "log_evidence"].drop(columns=["quantity", "parameter"])
    blocks = [
        Table(
            agreement,
            "Gaps in combined standard errors, of posterior means, log evidences and effects' log Bayes factors.",
        ),
        Table(
            evidences.assign(**{key: evidences[key].map("{:.3f}".format) for key in ("value", "ours")}),
            "The log evidences.",
        ),
    ]
    verdict = f"Of {len(table)} values, {within} are within four combined standard errors of an independent fit."
    write_table(
        table, publish("Hierarchical fits beside others", verdict, [Section("Agreement", [], blocks)]) / "gaps.csv"
    )
    # The prototype's ORL rests on 334 effective draws. Stored particles give each of its values again, and judge them.
    rough = (table["check"] == ROUGH) & (table["model"] == "orl")
    assert (table.loc[~rough, "gap"].abs() < 4).all()
