import itertools
import math

import numpy as np
import pytest

from igtsim.bench.bench import Bench
from igtsim.core.importance import summarise
from igtsim.core.maximum import Maximum
from igtsim.models.behaviour import deal_out
from igtsim.models.catalogue import find_model
from igtsim.studies.mdl.nml_star import divisors
from igtsim.studies.mdl.nml_star.normaliser import normaliser, simulate_ratios
from igtsim.studies.mdl.nml_star.tilted_prior import LEVELS, TiltedPrior
from igtsim.task import SCHEDULES


def cards(trials):
    """Shuffled, so that losses come within the first few cards."""
    return SCHEDULES["shuffled"].deal(1, trials, np.random.default_rng(0))


def enumerated(model, trials, log_prior=lambda values: 0.0):
    """The log of the sum of every sequence's maximum, by a search that shares nothing with the package's.

    Several climbers search at random around their best points, in steps of many sizes. They move in log odds, since
    VPP has thin ridges along the faces: one climber on the parameters' own scale leaves its sum 0.07 too low.
    """
    rng, d = np.random.default_rng(0), len(model.parameters)
    lows, highs = np.array([(p.low, p.high) for p in model.parameters], float).T[..., None]
    climbers = np.arange(d * d // 2)
    first, shape = rng.normal(size=(d, len(climbers), 64)), (d * d // 2 + 2 * d + 2, d, len(climbers), 16)
    steps = 6 * rng.normal(size=shape) * 0.03 ** rng.random((shape[0], 1, *shape[2:])) * (rng.random(shape) < 0.5)
    steps[..., 0] = 0
    games = deal_out(np.array(list(itertools.product(range(4), repeat=trials))), cards(trials))
    maxima = []
    for sequence in range(4**trials):
        function, odds = Bench().likelihood(model, games.trials(sequence)), first
        for step in steps:
            values = lows + (highs - lows) / (1 + np.exp(-odds.reshape(d, -1)))
            heights = (function(values) + log_prior(values)).reshape(len(climbers), -1)
            odds = odds[:, climbers, heights.argmax(axis=1), None].clip(-9, 9) + step
        maxima.append(heights.max())
    return np.logaddexp.reduce(maxima)


def estimated(model, trials, sequences, seed=1):
    return simulate_ratios(Bench(), model, cards(trials), sequences, np.random.default_rng(seed))[0]


@pytest.mark.parametrize("name", ["ev", "pvl", "pvl_delta", "vpp"])
def test_six_trials_agree_with_enumeration(name):
    model = find_model(name)
    exact = enumerated(model, 6) - sum(math.log(p.high - p.low) for p in model.parameters)
    # The first card loses 250, and PVL-Delta repeats it only in a corner, with w under 0.002.
    for seed in range(1, 6 if name == "pvl_delta" else 2):
        found = normaliser(estimated(model, 6, 6000 if name == "vpp" else 3000, seed))
        assert found.warning == ""
        assert found.se < 0.06
        assert abs(found.log_value - exact) < 3 * found.se


def test_a_long_game_s_probabilities_add_up_to_one(monkeypatch):
    # In place of its maximum, a sequence counts with its probability under some fixed players.
    model, bench, rng = find_model("pvl_delta"), Bench(), np.random.default_rng(0)
    players = model.from_unit(rng.random((4, 2000)))

    def probability(bench, model, trials, near, rng):
        heights = bench.likelihood(model, trials)(near)
        total = np.logaddexp.reduce(bench.likelihood(model, trials)(players))
        return Maximum(near[:, heights.argmax()], total - math.log(players.shape[1]))

    monkeypatch.setattr("igtsim.studies.mdl.nml_star.normaliser.highest_joint", probability)
    found = normaliser(simulate_ratios(bench, model, cards(60), 2000, rng)[0])
    assert abs(found.log_value) < 3 * found.se < 0.1


def test_a_shaped_prior_enters_on_its_own_scale():
    def log_prior(values):
        w = values[0].clip(1e-9, 1 - 1e-9)
        return np.log(90 * w**8 * (1 - w)) - math.log(4)

    model = find_model("ev")
    found = normaliser(estimated(model.with_priors({"w": "beta(9, 2)"}), 3, 1000))
    assert abs(found.log_value - enumerated(model, 3, log_prior)) < 3 * found.se < 0.1


@pytest.mark.parametrize(
    "settings", [{"_PILOT_ESS": math.inf}, {"_ESS": 0, "_IS_DRAWS": 1}], ids=["fitted", "brute force from one draw"]
)
def test_noisy_evidences_do_not_bias_the_mean_of_ratios(monkeypatch, settings):
    # The mean of 1 / evidence counts the sequences: 16 of two trials. The ranges keep every sequence within reach
    # of every agent, without which a single draw leaves a tail too rare to sample.
    for key, value in ({"_PILOT": 64} | settings).items():
        monkeypatch.setattr(divisors, key, value)
    rng, model, bench = (
        np.random.default_rng(2),
        find_model("pvl_delta").with_priors({"c": (0, 1.5), "w": (0, 0.05)}),
        Bench(),
    )
    prior = TiltedPrior.independent(np.tile(LEVELS, (4, 1)))
    tilted = TiltedPrior.fit(rng.beta(2, 1, (4, 200, 2)), np.ones(200), prior, rng)
    origins, divide = tilted.draw(8000, rng), divisors.Divisors(bench, model, tilted, rng)
    games = bench.play(model, model.from_unit(tilted.to_cube(origins)), cards(2), rng)
    codes = games.decks @ [4, 1]
    # Agents who share a fit share its noise, which the mean's error leaves out. With 16 fits a sequence, that is 2%.
    groups = [part for code in range(16) for part in np.array_split(np.flatnonzero(codes == code), 16)]
    groups = groups if "_PILOT_ESS" in settings else np.arange(len(codes))[:, None]
    mean = summarise(-np.hstack([divide(games.trials(agents[0]), origins[:, agents])[0] for agents in groups]))
    assert abs(mean.log_evidence - math.log(16)) < 3 * mean.se < 0.15


def test_the_tilted_prior_draws_from_its_own_density():
    rng = np.random.default_rng(3)
    points = rng.random((1, 500, 2)) ** 3 * np.ones((2, 1, 1))
    tilted = TiltedPrior.fit(points, np.ones(500), TiltedPrior.independent(np.tile(LEVELS, (2, 1))), rng)
    draws = tilted.draw(100_000, rng)
    assert np.corrcoef(draws)[0, 1] > 0.5
    assert np.median(tilted.to_cube(draws)) < 0.25
    for inside, area in [(draws[0] >= 0, 1), ((draws[0] < 0.1) & (draws[1] > 0.5), 0.05)]:
        terms = inside * np.exp(-tilted.log_density(draws))
        assert terms.mean() == pytest.approx(area, abs=4 * terms.std() / math.sqrt(len(terms)))


@pytest.mark.parametrize(
    ("log_ratios", "warning"),
    [
        (np.random.default_rng(0).exponential(1.2, 4000), "heavy-tailed"),
        (np.random.default_rng(0).normal(0, 6, 4000), "orders of magnitude"),
        (np.random.default_rng(0).random(60), "effective sample size"),
        (np.r_[np.zeros(500), np.nan], "could not be fitted"),
    ],
)
def test_a_normaliser_that_cannot_be_trusted_has_no_value(log_ratios, warning):
    found = normaliser(log_ratios)
    assert warning in found.warning
    assert np.isnan([found.log_value, found.se]).all()
