"""Weighted draws: normalising, resampling and thinning them."""

import math

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.target import FitFailure
from igtsim.jit import compiled


def normalised(log_weights: Floats) -> Floats:
    largest = log_weights.max()
    if not math.isfinite(largest):
        raise FitFailure("no draw has a finite log-likelihood")
    weights = np.exp(_above_floor(log_weights, largest))
    weights *= 1 / weights.sum()
    return weights


@compiled
def _above_floor(log_weights: Floats, largest: float) -> Floats:
    """Products of weights must not become subnormal, which is slow."""
    relative = np.empty(len(log_weights))
    for n in range(len(relative)):
        relative[n] = max(log_weights[n] - largest, -100.0)
    return relative


def systematic(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Indices drawn in proportion to the weights, evenly spread."""
    cumulative = weights.cumsum()
    return cumulative[:-1].searchsorted((rng.random() + np.arange(count)) * (cumulative[-1] / count))


def thin(weights: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most about `count` indices, and how many draws each stands for. Heavy draws all stay; nothing is biased."""
    return _thin(weights, count, rng.random())


@compiled
def _thin(weights: Floats, count: int, start: float) -> tuple[Ints, Floats]:
    """Lays the chances end to end, and keeps each draw whose stretch holds a whole number."""
    kept, size, position = np.empty(len(weights), np.int64), np.uint64(0), start
    for n in range(len(weights)):
        kept[size] = n
        position += min(weights[n] * count, 1.0)
        size = min(np.uint64(np.int64(position)), size + np.uint64(1))
    copies = np.empty(size)
    for n in range(size):
        copies[n] = max(1 / (weights[kept[n]] * count), 1.0)
    return kept[:size], copies


@compiled
def tail_lift(z: Floats, weights: Floats, narrowed_below: float, damping: float, most: float) -> Floats:
    """Extra weight for draws far out along an axis that the data have narrowed.

    That is where ridges and funnels end. A fit to the posterior alone gives their tips no component, and the
    evidence then comes out a little low with an error that does not show it.
    """
    lift = np.zeros(len(weights))
    for i in range(len(z)):
        row, mean, variance = z[i], 0.0, 1e-24
        for n in range(len(row)):
            mean += weights[n] * row[n]
        for n in range(len(row)):
            variance += weights[n] * (row[n] - mean) ** 2
        narrowed = min(1.0, narrowed_below / variance) ** 3 / variance
        for n in range(len(row)):
            lift[n] = max(lift[n], narrowed * (row[n] - mean) ** 2)
    for n in range(len(lift)):
        lift[n] = 1 + min(lift[n] ** 2 / damping, most)
    return lift
