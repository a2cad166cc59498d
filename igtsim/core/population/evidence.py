"""The evidence: the surrogate's integral, times the mean of the weights that correct it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from igtsim.core.importance import pareto_limit, summarise
from igtsim.core.population.bridge import bridge
from igtsim.core.population.sampler import Round
from igtsim.core.population.steps import Steps
from igtsim.core.population.surrogate import Surrogate
from igtsim.core.population.tuning import TUNING

MIN_ESS = 50
MAX_SHARE = 0.1
MAX_SHARE_WITH_HEAVY_TAIL = 0.02


class PopulationEvidence(NamedTuple):
    log_evidence: float
    se: float
    ess: float  # of the weights
    pareto_k: float
    draws: int
    doubt: str  # why the error cannot be believed
    target_se: float

    @property
    def warning(self) -> str:
        return self.doubt or ("" if self.se <= self.target_se else f"the evidence's error is over {self.target_se:g}")


def weigh(surrogate: Surrogate, rounds: Sequence[Round], target_se: float, steps: Steps) -> PopulationEvidence:
    from arviz_stats.base import array_stats

    points, densities, log_weights = (np.concatenate([each[n] for each in rounds], axis=-1) for n in range(3))
    count, density = TUNING.bridge_draws * densities.shape[1], lambda x: surrogate(x, slopes=False)[0]
    log_integral, bridge_se, errors, bridge_ess = steps.take(lambda rng: bridge(density, points, densities, count, rng))
    weighed = summarise(log_weights.ravel())
    # Each person's level is averaged over all the chains and rounds before people are multiplied. The other way round,
    # the particles would have to grow with the sample. The log of such a mean is too low by half its variance.
    levels = np.hstack([each.levels for each in rounds])
    ratios = np.exp(levels - (top := levels.max(axis=1, keepdims=True)))
    ratios /= (means := ratios.mean(axis=1, keepdims=True))
    variance = ratios.var(axis=1, ddof=1).sum() / ratios.shape[1]
    level = float((top + np.log(means)).sum() + variance / 2)
    # The bridge and the weights have the same draws, so their errors are added draw by draw.
    errors = errors + np.exp(log_weights - weighed.log_evidence)
    se = math.hypot(bridge_se, variance**0.5, array_stats.mcse(errors, method="mean"))
    blocks = np.exp(np.vstack([each.log_weights for each in rounds]) - weighed.log_evidence).mean(axis=1)
    largest = max(blocks.max(), ratios.max() / TUNING.leeway(len(levels))) / len(blocks)
    doubt = ""
    if min(weighed.ess, float(bridge_ess)) < MIN_ESS:
        doubt = f"the evidence's effective sample size is under {MIN_ESS}"
    elif weighed.largest_share > MAX_SHARE or largest > 3 * MAX_SHARE:
        doubt = "a few draws have too much of the evidence's weight"
    elif weighed.largest_share > MAX_SHARE_WITH_HEAVY_TAIL and weighed.pareto_k > pareto_limit(weighed.draws):
        doubt = "the evidence's weights are heavy-tailed"
    found = float(log_integral) + level + weighed.log_evidence, se, weighed.ess, weighed.pareto_k, weighed.draws
    return PopulationEvidence(*found, doubt, target_se)
