"""Threads, stops and the sample's size change what a fit costs, and not what it finds."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from igtsim.core.population import fitting, warm_up
from igtsim.core.population.hierarchy import Hierarchy, Member, SpreadPrior
from igtsim.core.population.steps import Resources
from igtsim.core.population.tilt import Tilt
from tests.core.population.observations import observing

SESSIONS = np.array([1, 2, 3] * 4)
HIERARCHY = Hierarchy(SESSIONS, np.linspace(-1, 1, SESSIONS.sum())[:, None], (SpreadPrior.half_normal(1),) * 2)
SEEN = observing(np.random.default_rng(1).standard_normal((SESSIONS.sum(), 2)), np.full((SESSIONS.sum(), 2), 0.5))


def found(resources, stop_after=math.inf):
    """All that the fit gives, and the likelihoods that were worked out for it."""
    calls = []

    def likelihood(rows, z):
        calls.append(z[:, 0].size)
        if sum(calls) > stop_after:
            raise KeyboardInterrupt
        return SEEN(rows, z)

    member, rng = Member(HIERARCHY, SEEN, likelihood), np.random.default_rng(2)
    fit = fitting.fit([member], rng, 0.2, care=fitting.LIGHT, resources=resources)
    part = fit.parts[0]
    return [*fit.evidence, part.people.z.tobytes(), part.populations.mu.tobytes(), rng.random()], sum(calls)


@pytest.fixture(scope="module")
def unbroken():
    return found(Resources())


def test_threads_change_no_digit(unbroken, monkeypatch):
    monkeypatch.setattr("igtsim.core.population.surrogate._WORTH_A_THREAD", 1)  # the chains' steps are split too
    assert found(Resources(threads=3)) == unbroken


def test_a_lack_of_memory_cuts_no_round_and_changes_no_digit(monkeypatch):
    def fit():
        care = fitting.LIGHT._replace(least_ess=1000)
        return fitting.fit([Member(HIERARCHY, SEEN, SEEN)], np.random.default_rng(2), 0.2, care=care)

    roomy = fit()
    monkeypatch.setattr(fitting, "TUNING", replace(fitting.TUNING, most_values=0))
    cramped = fit()
    assert roomy.evidence.draws > 16 * fitting.LIGHT.block and cramped.evidence == roomy.evidence
    assert all(map(np.array_equal, cramped.parts[0].people, roomy.parts[0].people))


def test_a_stopped_fit_resumes_where_it_was_and_a_damaged_step_is_taken_again(unbroken, tmp_path):
    (result, whole), kept = unbroken, Resources(2, tmp_path, worth_keeping=0)
    with pytest.raises(KeyboardInterrupt):
        found(kept, stop_after=0.9 * whole)
    first = next(tmp_path.glob("*-0"))
    first.write_bytes(first.read_bytes()[:-1] + b"?")
    resumed, rest = found(kept._replace(threads=1))
    assert resumed == result and rest < 0.8 * whole
    again, rest = found(kept)
    assert again == result and rest < 0.01 * whole  # only the checks of rounding


def exactly_fitted(people):
    """A fit of one parameter, whose evidence is held to the exact one."""
    rng, noise = np.random.default_rng(people), np.full((people, 1), 0.7)
    y, sigmas = rng.standard_normal((people, 1)), np.linspace(0, 3, 3001)[1:]
    hierarchy = replace(HIERARCHY, sessions=np.ones(people, int), design=y[:, :0], spreads=HIERARCHY.spreads[:1])
    seen, target_se = observing(y, noise), fitting.default_target_se(1, people)
    fit = fitting.fit([Member(hierarchy, seen, seen)], rng, target_se)
    # Given σ, the sample's mean is normal, and its spread is independent of that.
    variances = sigmas**2 + 0.7**2
    logs = stats.norm(0, np.sqrt(1 + variances / people)).logpdf(y.mean()) + stats.halfnorm.logpdf(sigmas)
    logs -= (people * y.var() / variances + (people - 1) * np.log(2 * math.pi * variances) + math.log(people)) / 2
    assert target_se == pytest.approx(0.1 * math.sqrt(people / 50)) and not (fit.warning or fit.evidence.warning)
    assert fit.evidence.log_evidence == pytest.approx(logsumexp(logs) + math.log(0.001), abs=4 * fit.evidence.se)
    return fit


def test_a_large_sample_gets_its_exact_evidence_at_no_more_cost_a_person():
    assert exactly_fitted(800).likelihoods / 800 <= 1.1 * exactly_fitted(50).likelihoods / 50


def test_a_large_sample_s_surrogate_follows_the_weights_to_the_real_posterior(monkeypatch):
    right = Tilt.fitted

    def misplaced(*arguments):
        """Along μ, so far that the weights are worth a tenth of their number."""
        tilt, left = right(*arguments)
        return tilt._replace(slopes=tilt.slopes + np.array([10.0, 0])), left

    monkeypatch.setattr(Tilt, "fitted", misplaced)
    # One parameter counts as many, and the warm-up may not take the tilt back.
    monkeypatch.setattr(warm_up, "TUNING", replace(warm_up.TUNING, easy_dimension=0, collapse=0))
    found = exactly_fitted(450).evidence
    assert found.ess > 0.25 * found.draws
