"""The whole pool at default settings, against evidences from an independent implementation."""

from pathlib import Path

import numpy as np
import pandas as pd

import igtsim
from igtsim.bench.bench import Bench
from igtsim.bench.method import Method
from igtsim.models.catalogue import PAPERS_MODELS, find_models
from igtsim.reporting.blocks import Section, Table
from tests.plain import games_of

REFERENCE = Path(__file__).parents[1] / "reference/evidence.csv"
LIMIT, SEEDS = 4, (1, 2, 3)


def likelihoods_a_fit(pool):
    counts, rng = [], np.random.default_rng(0)

    class Counting(Bench):
        def likelihood(self, model, trials):
            right = super().likelihood(model, trials)
            return lambda parameters: counts.append((model.name, parameters.shape[1])) or right(parameters)

    games = list(games_of(pool).values())[::5]
    for model in find_models(PAPERS_MODELS):
        for game in games:
            Counting().fit(model, game, Method.check({}), rng)
    return pd.DataFrame(counts).groupby(0)[1].sum() // len(games)


def test_the_pool_agrees_with_the_reference(data_folder, publish, tmp_path):
    pool = igtsim.read(data_folder / "steingroever2015", deck_size="none")
    ours = pd.concat(
        igtsim.compare(pool, PAPERS_MODELS, deck_size="none", seed=seed, out=tmp_path / str(seed))["evidence"]
        for seed in SEEDS
    )
    fits = pd.read_csv(REFERENCE).merge(ours, "left", ["participant", "model"], suffixes=("_reference", ""))
    fits["gap"] = fits["log_evidence"] - fits["log_evidence_reference"]
    fits["z"] = fits["gap"] / np.hypot(fits["se"], fits["se_reference"])
    fits["within"] = fits["z"].abs() <= LIMIT
    table = fits.groupby("model", sort=False).agg(
        **{
            "median reported error": ("se", "median"),
            "mean gap": ("gap", "mean"),
            "its error": ("gap", "sem"),
            "largest gap": ("gap", lambda gaps: gaps.abs().max()),
            "observed / reported error": ("z", "std"),
            "flagged": ("reliable", lambda flags: (~flags).sum()),
        }
    )
    table["likelihoods a fit"] = likelihoods_a_fit(pool)
    how = (
        f"The pool under {len(SEEDS)} seeds. A gap is our log evidence less the reference, each of whose values pools "
        "two or more long runs. The likelihoods are a mean over a fifth of the people."
    )
    verdict = (
        f"{fits['within'].sum():,} of {len(fits):,} evidences are within {LIMIT} standard errors of the reference. "
        f"A person takes {table['likelihoods a fit'].sum():,} likelihoods."
    )
    publish("Accuracy on the pool", verdict, [Section("By model", [], [Table(table, how)])])
    assert fits["within"].mean() >= 0.998 and fits["reliable"].mean() >= 0.998
    assert table["observed / reported error"].between(0.9, 1.1).all() and table["mean gap"].abs().max() <= 0.002
