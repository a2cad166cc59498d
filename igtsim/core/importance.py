"""The evidence as the mean of importance weights, with its error and whether that can be believed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.core import weight_kernels as kernels
from igtsim.core.densities import Density
from igtsim.core.even_draws import RUN
from igtsim.core.target import FitFailure

_BATCH = 8192  # draws at a time: they stay in cache, and memory does not grow with N beyond the weights
MIN_ESS = 400
MAX_SHARE = 0.02
MAX_SHARE_WITH_HEAVY_TAIL = 0.005


@dataclass(frozen=True)
class Evidence:
    log_evidence: float
    se: float  # of the log evidence
    ess: float = math.nan
    pareto_k: float = math.nan
    largest_share: float = math.nan
    log_weights: Floats | None = None
    run_errors: Floats | None = None  # each run's part in the error, where the draws are not independent

    @property
    def draws(self) -> int:
        return 0 if self.log_weights is None else len(self.log_weights)

    @property
    def warning(self) -> str:
        """Why the standard error cannot be believed; empty if it can."""
        if self.ess < MIN_ESS:
            return f"effective sample size under {MIN_ESS}"
        if self.largest_share > MAX_SHARE:
            return f"one draw has over {MAX_SHARE:.0%} of the weight"
        if self.largest_share > MAX_SHARE_WITH_HEAVY_TAIL and self.pareto_k > pareto_limit(self.draws):
            return "heavy-tailed weights"
        return ""


class Normalised(NamedTuple):
    largest: float  # of the log weights
    weights: Floats  # they sum to 1
    total: float  # their sum before that, in units of the largest
    squares: float  # the sum of their squares


def normalise(log_weights: Floats) -> Normalised:
    if not math.isfinite(largest := float(log_weights.max())):
        raise FitFailure("no importance weight is finite")
    return Normalised(largest, *kernels.normalise(np.ascontiguousarray(log_weights, float), largest))


@dataclass(frozen=True)
class Batch:
    """Draws from a density, in its own coordinates."""

    density: Density
    draws: Reals
    points: Floats  # the same on the unit cube
    log_likelihood: Floats
    log_density: Reals
    runs: Ints | None  # of each part of the density in turn, where the draws are not independent

    @cached_property
    def log_weights(self) -> Floats:
        return self.log_likelihood - self.log_density

    @cached_property
    def normalised(self) -> "Normalised":
        return normalise(self.log_weights)

    @property
    def weights(self) -> Floats:
        """They sum to 1."""
        return self.normalised.weights

    def improved_density(self, rng: np.random.Generator) -> Density:
        return self.density.improved(self.draws, self.log_likelihood, self.log_density, rng)


def draw_batch(target: Callable[[Floats], Floats], density: Density, count: int, rng: np.random.Generator) -> Batch:
    """About `count` fresh draws, spread evenly if the density can."""
    pieces = -(-count // (2 * _BATCH))
    size = -(-count // (pieces * RUN)) * RUN
    density, runs = density.in_runs(size)
    parts = []
    for _ in range(pieces):
        if runs is None:
            draws = density.draw(size, rng)
            points, log_density = density.to_cube(draws), density.log_density(draws)
        else:
            draws, points, log_density = density.draw_runs(runs, rng)
        parts.append((draws, points, target(points), log_density))
    if pieces == 1:
        return Batch(density, *parts[0], runs)
    draws, points, log_likelihood, log_density = map(np.hstack, zip(*parts, strict=True))
    return Batch(density, draws, points, log_likelihood, log_density, None if runs is None else np.tile(runs, pieces))


def weigh(target: Callable[[Floats], Floats], density: Density, count: int, rng: np.random.Generator) -> Evidence:
    """From `count` fresh, independent draws."""
    log_weights = np.empty(count)
    for first in range(0, count, _BATCH):
        draws = density.draw(min(_BATCH, count - first), rng)
        log_weights[first : first + _BATCH] = target(density.to_cube(draws)) - density.log_density(draws)
    return summarise(log_weights)


def relative_variance(batch: Batch) -> float:
    """Of the weights' mean, times their number."""
    return len(batch.weights) * _error(batch.weights, batch.runs)[0] ** 2


def pooled(batches: Sequence[Batch]) -> Evidence:
    """Each weight's expectation is the evidence, whichever density it came from."""
    if len(batches) == 1:
        return _evidence(batches[0].log_weights, batches[0].normalised, batches[0].runs)
    runs = [batch.runs for batch in batches if batch.runs is not None]
    return summarise(np.concatenate([batch.log_weights for batch in batches]), np.concatenate(runs) if runs else None)


def summarise(log_weights: Floats, runs: Ints | None = None) -> Evidence:
    """The log of the weights' mean, with its diagnostics."""
    return _evidence(log_weights, normalise(log_weights), runs)


def _evidence(log_weights: Floats, normalised: Normalised, runs: Ints | None) -> Evidence:
    largest, weights, total, squares = normalised
    se, errors = _error(weights, runs)
    ess, log_mean = 1 / squares, largest + math.log(total / len(weights))
    return Evidence(log_mean, se, ess, pareto_k(weights), 1 / total, log_weights, errors)


def _error(weights: Floats, runs: Ints | None) -> tuple[float, Floats | None]:
    """The relative error of the mean of weights that sum to 1, and each run's part in it."""
    if runs is None:
        return math.sqrt(max(len(weights) * float(weights @ weights) - 1, 0) / max(len(weights) - 1, 1)), None
    return kernels.run_errors(weights, runs)


def pareto_limit(count: int) -> float:
    return min(1 - 1 / math.log10(max(count, 11)), 0.7)


def pareto_k(weights: Floats) -> float:
    """The shape of the weights' right tail (Zhang and Stephens, 2009; Vehtari et al., 2024). NaN if it has none.

    Tested equal to ArviZ's, which takes longer to import than a participant takes to fit.
    """
    size = int(3 * math.sqrt(len(weights))) if len(weights) > 225 else len(weights) // 5
    if size < 5:
        return math.nan
    return kernels.tail_shape(np.sort(np.partition(weights, -size - 1)[-size - 1 :]).astype(float, copy=False))
