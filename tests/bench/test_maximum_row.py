import math
from dataclasses import replace

import numpy as np
import pytest

import igtsim
from igtsim.bench.bench import Bench
from igtsim.bench.faults import Constant
from igtsim.bench.maximum import flat_starts, maximum_row
from igtsim.bench.method import Method
from igtsim.core.draws import Draws
from igtsim.core.fitting import Estimate
from igtsim.core.importance import Evidence
from igtsim.errors import InputError
from igtsim.models.catalogue import find_model
from igtsim.studies.mdl.nml_star.joint import highest_joint, require_bounded_priors
from igtsim.task import SCHEDULES
from tests.plain import games_of, plain_log_likelihood

BENCH, EV = Bench(), find_model("ev")


@pytest.fixture(scope="module")
def trials():
    rng = np.random.default_rng(0)
    return BENCH.play(EV, np.array([[0.3], [0.2], [0.8]]), SCHEDULES["traditional"].deal(1, 100, rng), rng).trials(0)


def fit(model, trials):
    return BENCH.fit(model, trials, Method.check({"is_draws": 1000}), np.random.default_rng(1))


def row(fitted):
    return maximum_row(Bench(), fitted, np.random.default_rng(2))


def along_w(trials):
    w = np.linspace(0, 1, 20_001)
    return w, BENCH.likelihood(EV, trials)(np.array([w, np.full_like(w, 0.2), np.full_like(w, 0.8)]))


@pytest.mark.parametrize("prior", [(0, 1), "norm(0.95, 0.01)"])
def test_bic_counts_free_parameters_and_ignores_the_shape_of_the_prior(trials, prior):
    highest = along_w(trials)[1].max()
    found = row(fit(EV.with_priors({"w": prior, "a": 0.2, "c": 0.8}), trials))
    assert found == pytest.approx({"max_log_likelihood": highest, "bic": -2 * highest + math.log(100)}, abs=2e-3)


def test_the_joint_takes_the_prior_density_on_the_parameters_own_scale(trials):
    w, log_likelihood = along_w(trials)
    inside = (w > 0) & (w < 1)
    expected = {
        "beta(9, 2)": (log_likelihood[inside] + np.log(90 * w[inside] ** 8 * (1 - w[inside]))).max(),
        (0.5, 0.75): log_likelihood[(w >= 0.5) & (w <= 0.75)].max() + math.log(4),
    }
    for prior, value in expected.items():
        model = EV.with_priors({"w": prior, "a": 0.2, "c": 0.8})
        found = highest_joint(BENCH, model, trials, np.empty((1, 0)), np.random.default_rng(0))
        assert found.value == pytest.approx(value, abs=1e-3)


def test_fits_without_draws_without_parameters_and_without_a_result(trials):
    fitted, nothing = fit(EV, trials), Draws(np.empty((3, 0)), 0.0)
    bare = replace(fitted, target=BENCH.target(EV, trials), estimate=Estimate(nothing, fitted.estimate.evidence))
    assert row(bare) == pytest.approx(row(fitted), abs=0.01)
    assert np.isnan(list(row(replace(fitted, estimate=Estimate(nothing, Evidence(math.nan, math.nan)))).values())).all()
    fixed = fit(EV.with_priors({"w": 0.3, "a": 0.2, "c": 0.8}), trials)
    assert row(fixed)["bic"] == pytest.approx(-2 * fixed.estimate.evidence.log_evidence)


@pytest.mark.parametrize("prior", ["beta(0.5, 0.5)", "beta(2, 0.9)", "gamma(0.5, loc=0.2)", "dgamma(0.5, 0.31, 0.1)"])
def test_an_unbounded_prior_is_refused(prior):
    with pytest.raises(InputError, match="bounded"):
        require_bounded_priors(EV.with_priors({"w": prior}))


@pytest.mark.parametrize(
    "prior", ["beta(1, 3)", "beta(2, 2)", "norm(0.3, 0.001)", "lognorm(1)", "uniform(0.2, scale=0.3)"]
)
def test_a_bounded_prior_is_accepted(prior):
    assert require_bounded_priors(EV.with_priors({"w": prior})) is None


def test_a_planted_fault_reaches_the_maximum_under_a_shaped_prior(trials):
    faulty, model = Constant("ev"), EV.with_priors({"w": "beta(2, 2)", "a": 0.2, "c": 0.8})
    fitted = faulty.fit(model, trials, Method.check({"is_draws": 1000}), np.random.default_rng(1))
    found = maximum_row(faulty, fitted, np.random.default_rng(2))["max_log_likelihood"]
    assert found == pytest.approx(along_w(trials)[1].max() + math.log(4), abs=2e-3)


@pytest.mark.parametrize(
    ("seed", "peak"),
    [
        (6, [1, 0, 0.0414, 2.1264, 1, -0.2454, -0.9976, 0.8849]),
        (10, [1, 0, 0.0292, 2.4045, 1, -0.8658, -0.9888, 0.9835]),
        (49, [1, 0.6771, 0.0019, 5, 0.9932, -0.2904, -0.998, 0.9953]),
    ],
)
def test_vpps_thin_peak_where_perseveration_never_fades(seed, peak):
    """A much longer search found these. The peak that holds the posterior is lower by 1.4 to 2.9."""
    model, table = find_model("vpp"), igtsim.simulate("vpp", 1, parameters={"c": 1.2}, seed=seed)[0]
    [game] = games_of(table).values()
    known = plain_log_likelihood("vpp", table, {p.name: np.array([x]) for p, x in zip(model.free, peak, strict=True)})
    assert row(fit(model, game))["max_log_likelihood"] == pytest.approx(known[0], abs=0.1)
    near = np.empty((8, 0))
    joint = highest_joint(BENCH, model, game, near, np.random.default_rng(0)).value
    assert joint == pytest.approx(known[0] - math.log(5 * 5 * 2 * 2), abs=0.1)


def test_starts_keep_to_the_ranges_and_pass_over_fixed_parameters():
    starts = flat_starts(find_model("orl").with_priors({"a_rew": 0.3, "K": (1, 3), "beta_f": (0, 2)}))
    assert (
        pytest.approx(np.array([[np.nan, 0, np.nan, 0.5], [0.01, np.nan, 1, np.nan], [0.5, 0, 0.5, 0.5]]), nan_ok=True)
        == starts.T
    )


@pytest.mark.parametrize("starts", [{"a": 0.1}, [{"b": 0.1}], [{"a": "low"}], [{"a": math.nan}], [0.1], None])
def test_bad_starts_are_refused(starts):
    with pytest.raises(InputError, match=r"starts|'b'"):
        igtsim.Model("mine", EV.parameters, EV.start, EV.learn, EV.choose, starts=starts)
