"""From a population's coordinates to each row's normal prior, and the gradient back, compiled. Each lane is a chain."""

import math
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, Vector, exp, full, if_less, larger, load, log, sqrt, store

MU, EFFECTS, SIGMA, CORRELATIONS, RHO, SPREAD_EFFECTS = range(6)  # the order of the coordinates
# A half-normal σ is linear in its coordinate down to the knee. Its log would have a long tail, where chains get lost.
_KNEE, _START = 0.15, 0.7


class Layout(NamedTuple):
    firsts: Ints  # where each kind of coordinate starts, and where the last ends
    design: Floats  # by parameter, row and column
    starts: Ints  # of the people's rows
    groups: Ints  # each person's, for the spreads
    offsets: Floats  # by group and column
    spreads: Floats  # a `SpreadPrior` for each parameter
    normals: Floats  # by coordinate: the mean and precision of its prior if that is normal, else 0


@inlined
def _logistic(x: Vector) -> tuple[Vector, Vector, Vector]:
    """p, 1 − p and log(1 + exp(x)), each precise in both tails."""
    small = exp(if_less(x, 0.0, x, 0.0 - x))
    low, high = small / (1 + small), 1 / (1 + small)
    rest = if_less(small, 1e-8, small, log(1 + small))
    return if_less(x, 0.0, low, high), if_less(x, 0.0, high, low), larger(x, 0.0) + rest


@inlined
def _spread(priors: Floats, k: int, x: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """σ and its slope, then the log prior of its coordinate and the slope of that."""
    low, high, scale, dof = priors[k, 0], priors[k, 1], priors[k, 2], priors[k, 3]
    if scale == math.inf:
        p, q, soft = _logistic(x)
        return low + (high - low) * p, (high - low) * p * q, x - 2 * soft, q - p
    if dof == math.inf:
        sharp = (x + _START) / _KNEE
        p, q, soft = _logistic(sharp)
        size = _KNEE * soft
        return scale * size, scale * p, sharp - soft - 0.5 * size * size, q / _KNEE - size * p
    return scale * exp(x), scale * exp(x), x - _logistic(2 * x)[2], 1 - 2 * _logistic(2 * x)[0]


@compiled
def forward(layout: Layout, x: Floats) -> tuple[Floats, ...]:
    """The log prior less a constant, and its gradient; σ, its slope and ρ; R's root, then R; each group's lasting and
    passing SDs; the rows' means; and the groups' lasting and passing covariances.
    """
    firsts, design, _, _, offsets, spreads, normals = layout
    d, columns = len(spreads), design.shape[2]
    prior, gradient, total = np.empty((1, LANES)), np.empty(x.shape), full(0.0)
    own, matrices = np.zeros((3, d, LANES)), np.zeros((2, d, d, LANES))
    scales, means = np.empty((len(offsets), 2, d, LANES)), np.empty((design.shape[1], d, LANES))
    covariances = np.empty((len(offsets), 2, d, d, LANES))
    for n in range(len(x)):
        gap = normals[n, 0] - load(x, n)
        total -= 0.5 * normals[n, 1] * gap * gap
        store(normals[n, 1] * gap, gradient, n)
    for k in range(d):
        sigma, slope, level, pull = _spread(spreads, k, load(x, firsts[SIGMA] + k))
        total += level
        store(pull, gradient, firsts[SIGMA] + k)
        store(sigma, own, 0, k)
        store(slope, own, 1, k)
        rho, rest = full(0.0), full(1.0)
        if firsts[RHO] < firsts[RHO + 1]:
            rho, rest, soft = _logistic(load(x, firsts[RHO] + k))
            total += load(x, firsts[RHO] + k) - 2 * soft
            store(rest - rho, gradient, firsts[RHO] + k)
        store(rho, own, 2, k)
        for group in range(len(offsets)):
            shift = full(0.0)
            for c in range(offsets.shape[1]):
                shift += offsets[group, c] * load(x, firsts[SPREAD_EFFECTS] + k * offsets.shape[1] + c)
            store(sigma * exp(shift) * sqrt(rho), scales, group, 0, k)
            store(sigma * exp(shift) * sqrt(rest), scales, group, 1, k)
        for row in range(design.shape[1]):
            shift = full(0.0)
            for e in range(columns):
                shift += design[k, row, e] * load(x, firsts[EFFECTS] + k * columns + e)
            store(load(x, k) + sigma * shift, means, row, k)
        # Under LKJ(1) the partial correlations are independent, each a Beta on [−1, 1].
        left = full(1.0)
        for j in range(k if firsts[CORRELATIONS] < firsts[RHO] else 0):
            n, shape = firsts[CORRELATIONS] + k * (k - 1) // 2 + j, (d - j) / 2
            p, q, soft = _logistic(load(x, n))
            total += shape * (load(x, n) - 2 * soft)
            store(shape * (q - p), gradient, n)
            store((p - q) * left, matrices, 0, k, j)
            left *= 2 * sqrt(p * q)
        store(left, matrices, 0, k, k)
    for i in range(d):
        for j in range(d):
            correlation = full(0.0)
            for m in range(min(i, j) + 1):
                correlation += load(matrices, 0, i, m) * load(matrices, 0, j, m)
            store(correlation, matrices, 1, i, j)
            for group in range(len(offsets)):
                for part in range(2):
                    product = load(scales, group, part, i) * load(scales, group, part, j)
                    store(product * correlation, covariances, group, part, i, j)
    store(total, prior, 0)
    return prior[0], gradient, own, matrices, scales, means, covariances


@inlined
def _add(value: Vector, array: Floats, *index: int) -> None:
    store(load(array, *index) + value, array, *index)


@compiled
def backward(
    layout: Layout,
    x: Floats,
    own: Floats,
    matrices: Floats,
    scales: Floats,
    by_mean: Floats,
    by_covariance: Floats,
    weights: Floats,
    gradient: Floats,
) -> None:
    """Adds the people's gradients, by their rows' means and by their two covariances, each times their weight."""
    firsts, design, starts, groups, offsets, spreads, _ = layout
    d, columns = len(spreads), design.shape[2]
    summed, by_effect = np.zeros((len(offsets), 2, d, d, LANES)), np.zeros((d, columns, LANES))
    by_correlation, first_part = np.zeros((d, d, LANES)), 0 if firsts[RHO] < firsts[RHO + 1] else 1
    for person in range(len(groups)):
        weight = load(weights, person)
        for k in range(d):
            for row in range(starts[person], starts[person + 1]):
                pull = weight * load(by_mean, row, k)
                _add(pull, gradient, k)
                for e in range(columns):
                    _add(design[k, row, e] * pull, by_effect, k, e)
            for part in range(first_part, 2):
                for j in range(k + 1):
                    _add(weight * load(by_covariance, person, part, k, j), summed, groups[person], part, k, j)
    for k in range(d):
        sigma, rho, by_sigma = load(own, 0, k), load(own, 2, k), full(0.0)
        for e in range(columns):
            _add(sigma * load(by_effect, k, e), gradient, firsts[EFFECTS] + k * columns + e)
            by_sigma += load(x, firsts[EFFECTS] + k * columns + e) * load(by_effect, k, e)
        for group in range(len(offsets)):
            for part in range(first_part, 2):
                by_log_scale = full(0.0)
                for j in range(d):
                    term = 2 * load(summed, group, part, max(k, j), min(k, j))
                    term *= load(scales, group, part, k) * load(scales, group, part, j)
                    _add(term, by_correlation, k, j)
                    by_log_scale += term * load(matrices, 1, k, j)
                by_sigma += by_log_scale / sigma
                if not first_part:
                    _add(0.5 * (1 - part - rho) * by_log_scale, gradient, firsts[RHO] + k)
                for c in range(offsets.shape[1]):
                    _add(offsets[group, c] * by_log_scale, gradient, firsts[SPREAD_EFFECTS] + k * offsets.shape[1] + c)
        _add(by_sigma * load(own, 1, k), gradient, firsts[SIGMA] + k)
        later, left = full(0.0), full(0.0)
        for j in range(k if firsts[CORRELATIONS] < firsts[RHO] else -1, -1, -1):
            by_root, root = full(0.0), load(matrices, 0, k, j)
            for m in range(j, d):
                by_root += load(by_correlation, k, m) * load(matrices, 0, m, j)
            left += root * root
            if j < k:
                n = firsts[CORRELATIONS] + k * (k - 1) // 2 + j
                p, q, _ = _logistic(load(x, n))
                _add(2 * p * q * sqrt(left) * by_root - 0.5 * (p - q) * later, gradient, n)
            later += by_root * root
