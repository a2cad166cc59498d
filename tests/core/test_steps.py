"""Each compiled step of the search beside a slow, plain twin."""

import numpy as np
import pytest
from scipy import special, stats

from igtsim.core import history_kernels as kernels
from igtsim.core import search_steps, weight_kernels
from igtsim.core.even_draws import RUN
from igtsim.core.history_kernels import LOG_BLEND, LOG_COPIES, LOG_LATEST, LOG_LIKELIHOOD, NEED, TILT, WEIGHT, Z
from igtsim.core.student import StudentMixture

UNLIKELY = 1e-4


@pytest.fixture
def table():
    values = np.random.default_rng(0).normal(size=(Z + 3, 256)) * [[3], [1], [1], [0.2], [1], [0.2], [0.6]]
    return values.astype(np.float32)


def plain_weights(table, power):
    return special.softmax(table[LOG_LIKELIHOOD].astype(float) * power + table[LOG_COPIES] - table[LOG_BLEND])


def notes_on(table, power=0.4):
    return np.array([plain_weights(table, power), np.ones(256), np.ones(256)], np.float32)


def mixture_in(dimension):
    roots = np.random.default_rng(1).normal(size=(2, dimension, dimension + 2))
    means = np.array([[-1.0] * dimension, [0.5] * dimension])
    return StudentMixture(np.array([0.25, 0.75]), means, roots @ roots.transpose(0, 2, 1) / 8)


def test_the_weights_and_the_highest_power(table):
    def ess(power):
        return 1 / (plain_weights(table, power) ** 2).sum()

    weights = np.empty(256, np.float32)
    assert kernels.weigh(table, 0.4, weights) == pytest.approx(ess(0.4), rel=1e-4)
    np.testing.assert_allclose(weights, plain_weights(table, 0.4), rtol=1e-4)
    power = kernels.highest_power(table, 1e-9, 30.0)
    assert ess(power) >= 30 > ess(1.1 * power)
    assert kernels.highest_power(table, 0.5, 1.0) == 1 and kernels.highest_power(table, 0.5, 256.0) == 0.5


def test_lifting_and_leaning(table):
    notes, weights = notes_on(table), plain_weights(table, 0.4)
    squares = (table[Z:] - (table[Z:] @ weights)[:, None]) ** 2
    variances = (squares @ weights)[:, None]
    lift = 1 + np.minimum((np.minimum(1, 0.2 / variances) ** 3 * squares / variances).max(axis=0) ** 2 / 4, 9)
    kernels.lift_tails(table, notes, 0.2, 4.0, 9.0)
    np.testing.assert_allclose(notes[:2], [weights := weights * lift / (weights @ lift), lift], rtol=1e-4)

    excess = lift * np.exp(0.4 * table[LOG_LIKELIHOOD] - table[LOG_LATEST])
    factor = np.maximum(excess := excess / (excess @ weights), 1) ** 0.75
    kernels.lean(table, notes, 0.4)
    np.testing.assert_allclose(notes[WEIGHT], weights * factor / (weights @ factor), rtol=1e-4)
    np.testing.assert_allclose(notes[[TILT, NEED]], [lift * factor, excess / factor], rtol=1e-4)


def test_thinning_keeps_each_draws_weight_over_all_starts(table):
    table[Z], table[LOG_COPIES], notes, copies = np.arange(256), 0, notes_on(table, 0.1), np.zeros(256)
    for start in (np.arange(2000) + 0.5) / 2000:
        kept, kept_notes = kernels.thinned(table, notes, 100, start)
        numbers = kept[Z].astype(int)
        np.add.at(copies, numbers, np.exp(kept[LOG_COPIES]) / 2000)
    np.testing.assert_allclose(copies, 1, rtol=0.05)
    np.testing.assert_allclose(kept_notes[WEIGHT], notes[WEIGHT, numbers] * np.exp(kept[LOG_COPIES]), rtol=1e-4)
    assert np.isfinite(kept[LOG_COPIES]).sum() <= 100


def test_joining_adds_the_new_proposal_to_each_blend(table):
    rng = np.random.default_rng(1)
    z, at_old, at_new = (rng.normal(size=shape).astype(np.float32) for shape in ((3, 128), 256, 128))
    joined = kernels.joined(table, z, values := rng.normal(size=128), 2.0, at_old, at_new)
    table[LOG_BLEND], table[LOG_LATEST] = np.logaddexp(table[LOG_BLEND], at_old + np.log(128)), at_old
    new = np.vstack([values - 2, at_new + np.log(128), at_new, np.zeros(128), z])
    np.testing.assert_allclose(joined, np.hstack([table, new]), atol=1e-5)


def test_a_step_of_expectation_maximisation():
    mixture, rng = mixture_in(4), np.random.default_rng(2)
    z, weights = rng.normal(size=(4, 300)), rng.dirichlet(np.ones(300))
    parts = list(zip(mixture.shares, mixture.means, mixture.scales, strict=True))
    densities = np.array([share * stats.multivariate_t(mean, scale, 6).pdf(z.T) for share, mean, scale in parts])
    owned, found = weights * densities / densities.sum(axis=0), mixture.fitted(z, weights, 1)
    np.testing.assert_allclose(found.shares, owned.sum(axis=1), rtol=1e-4)
    for k, (_, mean, scale) in enumerate(parts):
        offsets = z - mean[:, None]
        pulls, size = (
            owned[k] / (6 + (offsets * np.linalg.solve(scale, offsets)).sum(axis=0)),
            owned[k].sum() ** 2 / (owned[k] ** 2).sum(),
        )
        np.testing.assert_allclose(found.means[k], np.average(z, axis=1, weights=pulls), atol=1e-5)
        shrunk = (size * np.cov(z, aweights=pulls, ddof=0) + 4 * scale) / (size + 4)
        np.testing.assert_allclose(found.scales[k], shrunk, atol=1e-5)


@pytest.mark.parametrize("dimension", [1, 3, 8])
def test_each_draw_of_a_run_has_its_components_distribution(dimension):
    mixture, rng, count, dof = mixture_in(dimension), np.random.default_rng(3), 3000, 6 + dimension % 2
    runs = mixture.draw_runs(np.full(3, count), 0.0, rng)[0].reshape(dimension, 3, count, RUN)
    one_a_run = runs[:, :, np.arange(count), rng.integers(RUN, size=count)].astype(float)
    chances = [stats.kstest(row, "norm").pvalue for row in one_a_run[:, 2]]
    for k in range(2):
        white = np.linalg.solve(np.linalg.cholesky(mixture.scales[k]), one_a_run[:, k] - mixture.means[k, :, None])
        chances += [stats.kstest(row, stats.t(dof).cdf).pvalue for row in white]
        chances.append(stats.kstest((white**2).mean(axis=0), stats.f(dimension, dof).cdf).pvalue)
    assert min(chances) > UNLIKELY / len(chances)


def test_runs_are_more_even_than_independent_draws_and_their_spread_gives_the_error():
    mixture, rng, runs = mixture_in(4), np.random.default_rng(4), np.array([2, 6])
    values = np.array([special.expit(mixture.draw_runs(runs, 0.0, rng)[0].sum(axis=0)) for _ in range(2000)], float)
    sums = values.reshape(2000, 8, RUN).sum(axis=2)
    errors = np.array([weight_kernels.run_errors(each, runs)[0] for each in values])
    assert (errors**2).mean() == pytest.approx(sums.sum(axis=1).var(), rel=0.15)
    assert sums.sum(axis=1).var() < values.var() * 8 * RUN / 10


def test_new_components_are_small_copies_of_their_nearest_where_the_need_is():
    mixture, z = mixture_in(3), np.array([[-1.1] * 3, [9.0] * 3, [0.6] * 3]).T
    grown = mixture.grown(z, np.array([1.0, 0.0, 1.0]), 2, np.random.default_rng(0))
    np.testing.assert_allclose(grown.shares, np.array([0.25, 0.75, 0.25, 0.25]) / 1.5)
    np.testing.assert_allclose(grown.means, [*mixture.means, z[:, 0], z[:, 2]], rtol=1e-6)
    np.testing.assert_allclose(grown.scales, [*mixture.scales, *mixture.scales / 2])


def test_runs_come_with_their_points_and_their_density():
    mixture = mixture_in(3)
    z, points, log_density = mixture.draw_runs(np.array([1, 2, 1]), 0.25, np.random.default_rng(0))
    np.testing.assert_allclose(points, stats.norm.cdf(z), atol=1e-6)
    np.testing.assert_allclose(log_density, mixture.log_density_on_cube(z, 0.25), atol=1e-5)


@pytest.mark.parametrize("most", [2, 4])
def test_a_refit_in_one_call_is_its_steps_in_turn(table, most):
    mixture, luck = mixture_in(3), np.array([0.3, np.random.default_rng(0).random()])
    tuning = 0.2, 4.0, 9.0, 100, 2, 3, 1e-4
    kept, notes, *found = search_steps.refitted(table, mixture.parts, 0.1, most, luck, tuning, mixture.work(3))
    own = notes_on(table, 0.1)
    kernels.lift_tails(table, own, 0.2, 4.0, 9.0)
    kernels.lean(table, own, 0.1)
    table, own = kernels.thinned(table, own, 100, 0.3)
    grown = mixture.grown(table[Z:], own[WEIGHT] * own[NEED], most - 2, np.random.default_rng(0))
    for actual, expected in zip(
        [kept, *found], [table, *grown.fitted(table[Z:], own[WEIGHT], 1).parts[:3]], strict=True
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    untilted = mixture.fitted(table[Z:], own[WEIGHT] / own[TILT], 1).shares
    np.testing.assert_allclose(search_steps.owned(kept, notes, mixture.parts, mixture.work()), untilted, rtol=1e-4)


def test_a_component_that_owns_nothing_is_dropped():
    mixture = StudentMixture(np.full(3, 1 / 3), np.array([[-1.0], [500.0], [1.0]]), np.ones((3, 1, 1)))
    found = mixture.fitted(np.array([[-2.0, -1.0, 1.0, 2.0]]), np.ones(4), 1)
    assert found.shares == pytest.approx([0.5, 0.5]) and found.means[0] == pytest.approx(-found.means[1], rel=1e-4)


def test_resampling_and_the_error_of_a_weighted_mean():
    rng, runs = np.random.default_rng(5), np.array([2, 3])
    cube, weights, ordered = rng.random((2, 5 * RUN)), rng.dirichlet(np.ones(5 * RUN)), np.sort(rng.random(50))
    points, variances = weight_kernels.resampled(cube, weights, runs, ordered, places := rng.permutation(50))
    np.testing.assert_array_equal(points, cube[:, weights.cumsum().searchsorted(ordered)[places]])
    sums = ((cube - (cube @ weights)[:, None]) * weights).reshape(2, 5, RUN).sum(axis=2)
    by_part = [part.var(axis=1, ddof=1) * part.shape[1] for part in np.split(sums, [2], axis=1)]
    np.testing.assert_allclose(variances, sum(by_part) / points.var(axis=1))
