"""The one function that joins a sampler, a density and importance sampling."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.densities import Density
from igtsim.core.draws import Draws
from igtsim.core.importance import Evidence, weigh
from igtsim.core.target import Target
from igtsim.core.tuning import TUNING

Sampler = Callable[[Target, np.random.Generator], Draws]
DensityFitter = Callable[[Draws, Target, np.random.Generator], Density]


@dataclass(frozen=True)
class Estimate:
    draws: Draws
    evidence: Evidence
    density: Density | None = None

    @property
    def warning(self) -> str:
        return self.draws.warning or self.evidence.warning


def default_target_se(dimension: int) -> float:
    """0.6% up to four parameters, then wider, as precision costs more: 1.8% for eight."""
    return 0.006 * min(max(1.0, dimension / 4) ** 1.6, 4)


@cache
def _keep_freed_memory() -> None:
    """Freeing one large block teaches glibc to keep such memory, where it would fetch fresh pages for every batch."""
    np.empty(3_500_000)  # never written to, so it takes addresses and no memory


def estimate(
    target: Target,
    sampler: Sampler,
    fit_density: DensityFitter,
    rng: np.random.Generator,
    w_is: float,
    is_draws: int | None = None,
    target_se: float | None = None,
) -> Estimate:
    if target.dimension == 0:
        return Estimate(Draws(np.empty((0, 1)), math.inf), Evidence(float(target(np.empty((0, 1)))[0]), 0.0))
    _keep_freed_memory()
    draws = sampler(target, rng)
    density = fit_density(draws, target, rng).mixed(w_is)

    # The pilot improves the density and sets N, and is then set aside: stopping as soon as the error looks small
    # would bias the estimate. An attempt that misses the goal by far becomes the pilot of the next.
    goal, scale = target_se or default_target_se(target.dimension), max(target.dimension, 4)
    batches: list[Floats] = []
    evidence = weigh(target.rough, density, TUNING.pilot * scale, rng, batches)
    for attempt in range(TUNING.attempts):
        assert evidence.log_weights is not None
        density, batches = density.improved(np.hstack(batches), evidence.log_weights, rng), []
        if is_draws:
            return Estimate(draws, weigh(target, density, is_draws, rng), density)
        # One outlier can inflate a pilot's variance, which the refit has just cured. So it is believed only so far.
        variance = min(evidence.draws * evidence.se**2, (scale / 4) ** 2.5 * TUNING.growth**attempt)
        count = int(min(max(variance / goal**2, TUNING.least_draws), TUNING.most_draws))
        evidence = weigh(target.cheapest(draws.points, TUNING.rounding * goal), density, count, rng, batches)
        if count == TUNING.most_draws or (evidence.se < TUNING.near_enough * goal and not evidence.warning):
            break
    return Estimate(draws, evidence, density)
