"""The maximum likelihood that BIC uses, against a much longer search."""

import numpy as np
import pandas as pd

import igtsim
from igtsim.bench.bench import Bench
from igtsim.bench.maximum import flat_starts, maximum_row
from igtsim.bench.method import Method
from igtsim.core.maximum import maximise
from igtsim.models.catalogue import LEARNING_MODELS, find_models
from igtsim.reporting.blocks import Section, Table
from tests.plain import games_of

NEAR, EFFORT, ON_EACH_FACE, SIMULATED = 0.1, 5, 3, 200
POOL = "the pool"


def shortfall(model, game, rng):
    """The longer search begins where ours ended, and also from random points on every face of the priors' box."""
    fitted, dimension = Bench().fit(model, game, Method.check({}), rng), len(model.free)
    ours = maximum_row(Bench(), fitted, rng)["max_log_likelihood"]
    starts, each = rng.random((dimension, 2 * dimension * ON_EACH_FACE)), np.arange(2 * dimension * ON_EACH_FACE)
    starts[each % dimension, each] = each // dimension % 2
    # More begin on the faces that the model's own starts lie on, but anywhere on them.
    on_faces = np.tile(flat_starts(model), 2 * ON_EACH_FACE)
    on_faces = np.where((on_faces == 0) | (on_faces == 1), on_faces, rng.random(on_faces.shape))
    starts = np.hstack([starts, on_faces, flat_starts(model)])
    return maximise(fitted.target, fitted.estimate.draws.points, rng, effort=EFFORT, starts=starts).value - ours


def test_a_much_longer_search_finds_little_more(data_folder, publish):
    rng, rows = np.random.default_rng(0), []
    real = {
        POOL: games_of(igtsim.read(data_folder / "steingroever2015")),
        "Ahn et al. (2014)": games_of(igtsim.read(data_folder / "ahn2014")),
    }
    for model in find_models(LEARNING_MODELS):
        simulated = games_of(igtsim.simulate(model.name, SIMULATED)[0])
        for sample, games in (real | {"simulated from the prior": simulated}).items():
            gaps = np.array([shortfall(model, game, rng) for game in games.values()])
            rows.append((model.name, sample, len(gaps), (gaps <= NEAR).sum(), gaps.max()))
    table = pd.DataFrame(rows, columns=["model", "sample", "people", "within", "largest gap"])
    vpp = table.set_index(["model", "sample"]).loc[("vpp", POOL)]
    how = (
        f"People whose maximum log-likelihood is within {NEAR} of a search with {EFFORT} times the climbers and steps, "
        "and with more starts on every face. The models' own starts were chosen on the pool, so the other samples are "
        "the fairer test. No search proves that there is no higher peak."
    )
    verdict = (
        f"{table['within'].sum():,} of {table['people'].sum():,} maxima are within {NEAR} of a much longer search. "
        f"Under VPP, {vpp['within']:.0f} of the pool's {vpp['people']:.0f} are."
    )
    publish("Maximum likelihoods", verdict, [Section("By model", [], [Table(table, how)])])
    assert vpp["within"] >= 613 and (table["within"] >= 0.97 * table["people"]).all()
