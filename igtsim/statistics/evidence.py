"""From log evidences to what people report: probabilities, Jeffreys' categories and a bootstrap error."""

import math

import numpy as np

from igtsim.arrays import Floats

JEFFREYS_CUTS = (3, 10, 30, 100)
JEFFREYS_NAMES = ("anecdotal", "moderate", "strong", "very strong", "extreme")
_TIE_ERRORS = 2  # a gap within this many of its Monte Carlo errors is a tie
_ROUNDING = 1e-6  # several models fit a one-deck player perfectly, and rounding must not choose among them
_GROUPS = 256  # a random byte picks one
_RESAMPLES = 200


def model_probabilities(log_evidence: Floats, prior: Floats) -> Floats:
    """A row for each person and a column for each model. A missing evidence, or all at −∞, leaves the row NaN."""
    joint = log_evidence + np.log(prior)
    with np.errstate(invalid="ignore"):
        relative = np.exp(joint - joint.max(axis=1, keepdims=True))
    return relative / relative.sum(axis=1, keepdims=True)


def lead(gap: Floats, se: Floats | float = 0.0) -> Floats:
    """1 or −1 by the sign of each gap; 0 for a tie, and for NaN. An unknown error counts as none."""
    return np.where(np.abs(gap) > np.fmax(_TIE_ERRORS * se, _ROUNDING), np.sign(gap), 0.0)


def leading(scores: Floats, errors: Floats | float = 0.0) -> np.ndarray:
    """In each row, the highest score and those tied with it. None, if a score is missing or all are −∞."""
    errors, best = np.broadcast_to(errors, scores.shape), scores.argmax(axis=1)[:, None]
    top, top_error = (np.take_along_axis(values, best, axis=1) for values in (scores, errors))
    with np.errstate(invalid="ignore"):
        return (lead(top - scores, np.hypot(errors, top_error)) == 0) & np.isfinite(top)


def jeffreys(log_bf: Floats) -> np.ndarray:
    """The strength of each Bayes factor, whichever model it favours; None for NaN."""
    names = np.array([*JEFFREYS_NAMES, None], dtype=object)
    return names[np.where(np.isnan(log_bf), -1, np.searchsorted(np.log(JEFFREYS_CUTS), np.abs(log_bf), side="right"))]


def bootstrap_se(log_weights: Floats, rng: np.random.Generator) -> float:
    """Of the weights' mean, as a share of it. While small, that is the error of its logarithm.

    Sums of independent weights are independent too, so resampling a few hundred random groups serves as well as
    resampling every weight, at a small part of the cost.
    """
    weights, count = np.exp(np.maximum(log_weights - log_weights.max(), -300)), len(log_weights)
    sums = np.bincount(_random_groups(count, rng), weights / weights.mean() - 1, _GROUPS)
    totals = sums.take(_random_groups(_RESAMPLES * _GROUPS, rng)).reshape(_RESAMPLES, _GROUPS).sum(axis=1)
    return math.sqrt(totals @ totals / _RESAMPLES / (count * (count - 1)))


def bootstrap_se_of_runs(run_errors: Floats, rng: np.random.Generator) -> float:
    """The same where only whole runs of draws are independent. It resamples each run's part in the error."""
    count = len(run_errors)  # raw bits are several times as quick as `integers`, and even to a few parts in a million
    picks = rng.bit_generator.random_raw(_RESAMPLES * count // 2).view(np.uint32) * np.int64(count)
    picks >>= 32
    totals = run_errors.take(picks).reshape(_RESAMPLES, count) @ np.ones(count)
    return math.sqrt(totals @ totals / _RESAMPLES)


def _random_groups(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
