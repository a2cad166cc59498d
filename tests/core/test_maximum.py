import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from igtsim.core.maximum import maximise
from igtsim.core.target import Target


def search(function, dimension, draws=None, seed=0, **options):
    draws = np.empty((dimension, 0)) if draws is None else draws
    return maximise(Target(function, dimension), draws, np.random.default_rng(seed), **options)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.floats(-0.5, 1.5), min_size=1, max_size=8))
def test_a_peak_inside_or_beyond_a_face_or_corner(centre):
    centre = np.array(centre)[:, None]
    found = search(lambda x: -100 * ((x - centre) ** 2).sum(axis=0), len(centre))
    assert found.value == pytest.approx(-100 * ((centre.clip(0, 1) - centre) ** 2).sum(), abs=2e-3)
    assert ((found.point >= 0) & (found.point <= 1)).all()


def test_a_thin_curved_ridge_is_followed_to_the_face():
    # A learning rate times a consistency is pinned down, and the ridge rises gently towards a rate of 0.002.
    found = search(lambda x: x[1] - 200 * (x[0] * (3 ** (5 * x[1]) - 1) - 0.5) ** 2, 2, effort=3)
    assert found.value == pytest.approx(1, abs=1e-3)
    assert found.point[0] == pytest.approx(0.5 / 242, rel=0.01)


def test_a_spike_among_the_draws_is_not_lost():
    def spiked(x):
        return np.logaddexp(-((x - 0.2) ** 2).sum(axis=0), 5 - 1e6 * ((x - 0.8) ** 2).sum(axis=0))

    draws = np.random.default_rng(1).random((3, 1000))
    draws[:, 501] = 0.8005
    assert search(spiked, 3, draws).value == pytest.approx(5.002, abs=2e-3)


def test_a_log_prior_moves_the_peak_and_may_be_minus_infinity():
    def log_prior(x):
        return np.where(x[0] > 0.9, -np.inf, -50 * (x[0] - 0.6) ** 2)

    found = search(lambda x: -50 * (x[0] - 0.2) ** 2, 1, log_prior=log_prior)
    assert (found.point[0], found.value) == pytest.approx((0.4, -4), abs=1e-3)


def test_flat_targets_and_those_without_parameters():
    assert search(lambda x: np.full(x.shape[1], -3.0), 4).value == -3
    assert search(lambda x: np.full(x.shape[1], -3.0), 0).value == -3


def test_a_start_on_a_face_finds_a_peak_that_clings_to_it():
    def hidden(x):
        clinging = 3 - 1e9 * (1 - x[0]) - 300 * ((x[1:] - 0.4) ** 2).sum(axis=0)
        return np.logaddexp(-50 * ((x - 0.3) ** 2).sum(axis=0), clinging)

    assert search(hidden, 3).value == pytest.approx(0, abs=0.01)
    assert search(hidden, 3, starts=np.array([[1, 0.5, np.nan]]).T).value == pytest.approx(3, abs=0.01)
