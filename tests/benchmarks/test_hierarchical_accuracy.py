"""Hierarchical fits of ahn2014 against independent ones: a long run of another sampler, hBayesDM's, and Stan's."""

import math
import os
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

import igtsim
from igtsim.reading import read_trials
from igtsim.reporting.blocks import Section, Table
from igtsim.stan import hierarchical as witness
from igtsim.tables import write_table

REFERENCE = Path(__file__).parents[1] / "reference"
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
    table = reference.fillna({"parameter": ""})[[*KEYS, "value", "se"]].merge(estimates(results), how="left")
    table = table.assign(gap=(table["ours"] - table["value"]) / np.hypot(table["se"], table["our_se"]), check=check)
    print(table.to_string())
    return table


def stans_vpp(controls):
    """It takes about 35 CPU minutes. IGTSIM_STAN_CHAIN may name the output of such a chain that was run before."""
    if path := os.environ.get("IGTSIM_STAN_CHAIN"):
        chain = witness.read_hierarchy(path)
    else:
        games = [game.trials for game in read_trials(controls).games]
        chain = witness.sample_hierarchy("vpp", games, None, np.random.default_rng(1), 300, 4000)
    rows = [
        ("vpp", quantity, name, draws.mean(), float(array_stats.mcse(draws[None])))
        for quantity in ("mu", "sigma")
        for name, draws in zip(witness.PROGRAMS["vpp"], getattr(chain, quantity), strict=True)
    ]
    return pd.DataFrame(rows, columns=[*KEYS, "value", "se"])


def test_against_independent_fits(data_folder, controls, publish):
    reference, parts = pd.read_csv(REFERENCE / "population.csv"), []
    for sample, own in reference.groupby("sample"):
        files = [data_folder / "ahn2014" / f"IGTdata_{group}.txt" for group in sample.split("+")]
        results = igtsim.hierarchical(files, list(own["model"].unique()), group_by="file")
        assert (results["population_evidence"]["se"] <= 0.1).all()
        parts.append(beside(own, results, f"another sampler: {sample}"))
    preset = igtsim.hierarchical(controls, "orl", preset="hbayesdm")
    parts.append(beside(pd.read_csv(REFERENCE / "hbayesdm.csv"), preset, "hBayesDM, with the preset"))
    parts.append(beside(stans_vpp(controls), igtsim.hierarchical(controls, "vpp"), "Stan, VPP"))
    # The three parameters of perseveration are then idle, so their population integrates to 1.
    nested = reference.query("sample == 'healthy_control' and model == 'pvl_delta'").assign(model="vpp")
    parts.append(
        beside(nested, igtsim.hierarchical(controls, "vpp", priors={"w_ev": 1}), "VPP at w_ev = 1, against PVL-Delta")
    )

    table = pd.concat(parts)
    gaps = table.groupby("check", sort=False)["gap"]
    summary = gaps.agg(
        values="size", largest=lambda own: own.abs().max(skipna=False), rms=lambda own: math.sqrt((own**2).mean())
    )
    within = int((table["gap"].abs() < 4).sum())
    evidences = table[table["quantity"] == "log_evidence"].drop(columns=["quantity", "parameter"])
    blocks = [
        Table(
            summary,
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
    assert within == len(table)
