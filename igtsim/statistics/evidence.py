"""From log evidences to what people report: probabilities, Jeffreys' categories and a bootstrap error."""

import math

import numpy as np

from igtsim.arrays import Floats

JEFFREYS_CUTS = (3, 10, 30, 100)
JEFFREYS_NAMES = ("anecdotal", "moderate", "strong", "very strong", "extreme")
_GROUPS = 256  # a random byte picks one
_RESAMPLES = 200


def model_probabilities(log_evidence: Floats, prior: Floats) -> Floats:
    """A row for each person and a column for each model. One missing evidence leaves its whole row NaN."""
    from scipy.special import softmax

    return softmax(log_evidence + np.log(prior), axis=1)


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


def _random_groups(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
