"""Compiled steps on a batch's importance weights. In numpy, each is a dozen calls on short arrays."""

import math

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, TILE, exp, full, larger, load, log, store


@compiled
def normalise(log_weights: Floats, largest: float) -> tuple[Floats, float, float]:
    """Weights that sum to 1, their sum in units of the largest, and the sum of their squares."""
    count = len(log_weights)
    weights, whole = np.empty(count), count - count % LANES
    for n in range(0, whole, LANES):  # products of less would be subnormal, which is slow
        store(exp(larger(load(log_weights, n) - largest, -100.0)), weights, n)
    for n in range(whole, count):
        weights[n] = math.exp(max(log_weights[n] - largest, -100.0))
    total = squares = 0.0
    for n in range(count):
        total += weights[n]
    for n in range(count):
        weights[n] *= 1 / total
        squares += weights[n] * weights[n]
    return weights, total, squares


@inlined
def _into_errors(sums: Floats, runs: Ints) -> float:
    """Turns the runs' sums into terms whose squares add up to the variance of the sum of all, and returns that."""
    first, variance = 0, 0.0
    for count in runs:
        mean = 0.0
        for run in range(first, first + count):
            mean += sums[run] / count
        for run in range(first, first + count):
            sums[run] = (sums[run] - mean) * math.sqrt(count / (count - 1))
            variance += sums[run] * sums[run]
        first += count
    return variance


@inlined
def _sum_by_run(values: Floats, sums: Floats) -> None:
    for run in range(len(sums)):
        own, total = values[run * TILE :], 0.0
        for n in range(TILE):
            total += own[n]
        sums[run] = total


@compiled
def run_errors(values: Floats, runs: Ints) -> tuple[float, Floats]:
    """The error of the sum of values that come in runs, so many from each part of a density, and each run's part."""
    errors = np.empty(len(values) // TILE)
    _sum_by_run(values, errors)
    return math.sqrt(_into_errors(errors, runs)), errors


@compiled
def resampled(cube: Floats, weights: Floats, runs: Ints, ordered: Floats, places: Ints) -> tuple[Floats, Floats]:
    """The points that these ordered uniform numbers pick, put in those places.

    And for each axis, the variance of the weighted mean, in units of the posterior's.
    """
    picks, n, passed = np.empty(len(ordered), np.uint64), 0, weights[0]
    for k in range(len(ordered)):
        while passed < ordered[k] and n < len(weights) - 1:
            n += 1
            passed += weights[n]
        picks[k] = n
    points, variances = np.empty((len(cube), len(picks))), np.empty(len(cube))
    sums, masses = np.empty(len(weights) // TILE), np.empty(len(weights) // TILE)
    _sum_by_run(weights, masses)
    for i in range(len(cube)):
        row, mean, centre, spread = cube[i], 0.0, 0.0, 0.0
        for run in range(len(sums)):
            own, own_weights, total = row[run * TILE :], weights[run * TILE :], 0.0
            for n in range(TILE):
                total += own[n] * own_weights[n]
            sums[run], mean = total, mean + total
        for run in range(len(sums)):
            sums[run] -= mean * masses[run]
        for k in range(len(picks)):
            points[i, k] = row[picks[np.uint64(places[k])]]
            centre += points[i, k] / len(picks)
        for k in range(len(picks)):
            spread += (points[i, k] - centre) ** 2 / len(picks)
        variances[i] = _into_errors(sums, runs) / (spread + 1e-300)
    return points, variances


@compiled
def tail_shape(top: Floats) -> float:
    """Zhang and Stephens's estimate from the largest weights in order, of which the first is the threshold."""
    size = len(top) - 1
    quartile, tail = top[int(size / 4 + 0.5)] - top[0], np.zeros(size + -size % LANES)
    if quartile <= 1e-12 * top[0]:
        return math.nan
    for n in range(size):
        tail[n] = top[n + 1] - top[0]
    grid, lanes = 30 + int(math.sqrt(size)), np.empty(LANES)
    highest, belief, believed_rate, shape = -math.inf, 0.0, 0.0, 0.0
    for place in range(grid + 1):  # the last round is for the rate that the others settle on
        rate = (1 - math.sqrt(grid / (place + 0.5))) / (3 * quartile) + 1 / tail[size - 1]
        rate, logs, shape = rate if place < grid else believed_rate / belief, full(0.0), 0.0
        for n in range(0, len(tail), LANES):
            logs += log(1.0 - rate * load(tail, n))
        store(logs, lanes, 0)
        for n in range(LANES):
            shape += lanes[n] / size
        profile = size * (math.log(-rate / shape) - shape - 1)
        earlier, own = math.exp(min(highest - profile, 0.0)), math.exp(min(profile - highest, 0.0))
        highest, belief, believed_rate = (
            max(highest, profile),
            belief * earlier + own,
            believed_rate * earlier + own * rate,
        )
    return (size * shape + 5) / (size + 10)
