"""The population's side of the Markov moves, compiled. Each lane is a chain, and every array's last axis.

Given the people, the population is a regression. Its residuals fall into independent *strata*: the deviations of a
person's sessions from their mean, with variance σ²(1 − ρ), and the means of the people with J sessions, which have
variance σ²(1 + (J − 1)ρ) once scaled by √J. Stratum J is the latter, and stratum 0 the former.
"""

import math
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, Vector, exp, full, if_less, load, log, sqrt, store

TRIES = 4  # Metropolis steps of σ and ρ in one update


class Regression(NamedTuple):
    first: Ints  # by row: the person's first row
    last: Ints  # and one past their last
    design: Floats  # by row: 1, then the effects
    person_design: Floats  # by row: the mean of that over the person's rows
    products: Floats  # of the design's columns, by stratum
    counts: Floats  # of independent residuals, by stratum
    coefficient_prior: Floats
    spread_priors: Floats  # a `SpreadPrior` for each parameter


@inlined
def _log_spread_prior(priors: Floats, k: int, sigma: Vector) -> Vector:
    low, high, scale, dof = priors[k, 0], priors[k, 1], priors[k, 2], priors[k, 3]
    square = sigma * sigma * (1 / scale**2)
    level = -0.5 * square if dof == math.inf else -0.5 * (dof + 1) * log(1 + square / dof)
    return if_less(low, sigma, if_less(sigma, high, level, -math.inf), -math.inf)


@inlined
def _centre(design: Floats, state: Floats, row: int, k: int) -> Vector:
    shift = full(0.0)
    for e in range(1, design.shape[1]):
        shift += design[row, e] * load(state, k, e)
    return load(state, k, 0) + shift * load(state, k, design.shape[1])


@inlined
def _sums(r: Regression, z: Floats, k: int, sums: Floats) -> None:
    """By stratum: the products of one parameter's z with the design's columns, then with itself."""
    columns, first = r.design.shape[1], 0
    for stratum in range(len(sums)):
        for e in range(columns + 1):
            store(full(0.0), sums, stratum, e)
    while first < len(z):
        last, total = r.last[first], full(0.0)
        size = last - first
        for row in range(first, last):
            total += load(z, row, k)
        mean = total * (1 / size)
        store(load(sums, size, columns) + total * mean, sums, size, columns)
        for e in range(columns):
            store(load(sums, size, e) + r.person_design[first, e] * total, sums, size, e)
        for row in range(first, last if size > 1 else first):
            gap = load(z, row, k) - mean
            store(load(sums, 0, columns) + gap * gap, sums, 0, columns)
            for e in range(columns):
                store(load(sums, 0, e) + r.design[row, e] * gap, sums, 0, e)
        first = last


@inlined
def _conditional(r: Regression, state: Floats, k: int, sums: Floats, root: Floats, pull: Floats) -> None:
    """The normal distribution of (μ, δ): its precision's Cholesky root, and root⁻¹ · precision · mean."""
    sigma, rho = load(state, k, len(pull)), load(state, k, len(pull) + 1)
    for i in range(len(pull)):
        prior = 1 / r.coefficient_prior[1, i] ** 2
        value = full(prior * r.coefficient_prior[0, i])
        for j in range(i + 1):
            store(full(prior if i == j else 0.0), root, i, j)
        for stratum in range(len(r.counts)):
            weight = (sigma if i else full(1.0)) / (sigma * sigma * (1 + (stratum - 1) * rho))
            value += weight * load(sums, stratum, i)
            for j in range(i + 1):
                store(load(root, i, j) + (weight * sigma if j else weight) * r.products[stratum, i, j], root, i, j)
        for j in range(i + 1):
            entry = load(root, i, j)
            for m in range(j):
                entry -= load(root, i, m) * load(root, j, m)
            store(entry / load(root, j, j) if j < i else sqrt(entry), root, i, j)
        for j in range(i):
            value -= load(root, i, j) * load(pull, j)
        store(value / load(root, i, i), pull, i)


@inlined
def _log_spread(r: Regression, k: int, sigma: Vector, rho: Vector, terms: Floats) -> Vector:
    """The conditional log density of log σ and logit ρ. A stratum's sum of squares is a quadratic in σ, by `terms`."""
    total = _log_spread_prior(r.spread_priors, k, sigma) - (len(r.design) - 1) * log(sigma)
    for stratum in range(len(r.counts)):
        factor = 1 + (stratum - 1) * rho
        squares = load(terms, stratum, 0) + sigma * (load(terms, stratum, 1) + sigma * load(terms, stratum, 2))
        total -= squares / (2 * sigma * sigma * factor) + 0.5 * r.counts[stratum] * log(factor)
    return total + log(rho * (1 - rho)) if len(r.counts) > 2 else total


@compiled
def update_population(r: Regression, z: Floats, state: Floats, normals: Floats, luck: Floats) -> None:
    """μ and δ from their conditional normal, then σ and ρ by Metropolis. `luck` is standard exponential."""
    strata, size, reach = len(r.counts), r.design.shape[1], 1.5 / math.sqrt(len(z))
    sums, terms = np.empty((strata, size + 1, LANES)), np.empty((strata, 3, LANES))
    root, pull = np.empty((size, size, LANES)), np.empty((size, LANES))
    for k in range(len(state)):
        _sums(r, z, k, sums)
        _conditional(r, state, k, sums, root, pull)
        for i in range(size - 1, -1, -1):
            value = load(pull, i) + load(normals, k, i)
            for j in range(i + 1, size):
                value -= load(root, j, i) * load(state, k, j)
            store(value / load(root, i, i), state, k, i)
        mu, sigma, rho = load(state, k, 0), load(state, k, size), load(state, k, size + 1)
        for s in range(strata):
            linear, square = full(0.0), full(0.0)
            for i in range(1, size):
                linear += 2 * load(state, k, i) * (mu * r.products[s, i, 0] - load(sums, s, i))
                for j in range(1, size):
                    square += load(state, k, i) * load(state, k, j) * r.products[s, i, j]
            store(load(sums, s, size) + mu * (mu * r.products[s, 0, 0] - 2 * load(sums, s, 0)), terms, s, 0)
            store(linear, terms, s, 1)
            store(square, terms, s, 2)
        here = _log_spread(r, k, sigma, rho, terms)
        for attempt in range(TRIES):
            new_sigma = sigma * exp(reach * load(normals, k, size + 2 * attempt))
            lifted = rho * exp(4 * reach * load(normals, k, size + 2 * attempt + 1))
            new_rho = lifted / (lifted + 1 - rho)
            there, bar = _log_spread(r, k, new_sigma, new_rho, terms), here - load(luck, k, attempt)
            sigma, rho = if_less(bar, there, new_sigma, sigma), if_less(bar, there, new_rho, rho)
            here = if_less(bar, there, there, here)
        store(sigma, state, k, size)
        store(rho, state, k, size + 1)


@compiled
def contrast_moments(r: Regression, z: Floats, state: Floats, contrasts: Floats) -> Floats:
    """The mean, then the variance, of each contrast of δ given z, σ and ρ: by parameter, contrast and chain."""
    size = r.design.shape[1]
    sums, moments = np.empty((len(r.counts), size + 1, LANES)), np.empty((2, len(state), len(contrasts), LANES))
    root, pull, solved = np.empty((size, size, LANES)), np.empty((size, LANES)), np.empty((size, LANES))
    for k in range(len(state) if len(contrasts) else 0):
        _sums(r, z, k, sums)
        _conditional(r, state, k, sums, root, pull)
        for n in range(len(contrasts)):
            mean, variance = full(0.0), full(0.0)
            for i in range(1, size):
                value = full(contrasts[n, i - 1])
                for j in range(1, i):
                    value -= load(root, i, j) * load(solved, j)
                value /= load(root, i, i)
                store(value, solved, i)
                mean += value * load(pull, i)
                variance += value * value
            store(mean, moments, 0, k, n)
            store(variance, moments, 1, k, n)
    return moments


@compiled
def row_priors(r: Regression, rows: Ints, z: Floats, state: Floats, earlier_only: bool) -> Floats:
    """The normal prior of each of `rows`, given the person's earlier rows or all their others, as the sites take it."""
    priors, size = np.empty((len(rows), 1, 2, len(state), LANES)), r.design.shape[1]
    for n, row in enumerate(rows):
        first, last = r.first[row], row + 1 if earlier_only else r.last[row]
        others = last - first - 1
        for k in range(len(state)):
            centre, variance = _centre(r.design, state, row, k), load(state, k, size) * load(state, k, size)
            if others:
                rho = load(state, k, size + 1)
                shrink = rho / (1 + (others - 1) * rho)
                variance *= 1 - others * rho * shrink
                for other in range(first, last):
                    if other != row:
                        centre += shrink * (load(z, other, k) - _centre(r.design, state, other, k))
            store(centre, priors, n, 0, 0, k)
            store(1 / variance, priors, n, 0, 1, k)
    return priors


@compiled
def log_prior(r: Regression, state: Floats) -> Floats:
    """Of each chain's population, less a constant."""
    total, size, result = full(0.0), r.design.shape[1], np.empty((1, LANES))
    for k in range(len(state)):
        total += _log_spread_prior(r.spread_priors, k, load(state, k, size))
        if len(r.counts) > 2:
            total += if_less(0, load(state, k, size + 1) * (1 - load(state, k, size + 1)), 0, -math.inf)
        for i in range(size):
            gap = (load(state, k, i) - r.coefficient_prior[0, i]) / r.coefficient_prior[1, i]
            total -= 0.5 * gap * gap
    store(total, result, 0)
    return result[0]


@compiled
def accept_offers(
    rows: Ints, z: Floats, values: Floats, sums: Floats, new: Floats, new_values: Floats, new_sums: Floats, luck: Floats
) -> None:
    """Independence steps, one for each draw. A point's weight is its likelihood, `values`, over its sites, `sums`."""
    for n, row in enumerate(rows):
        for draw in range(new.shape[2]):
            value, total = load(new_values, n, draw), load(new_sums, n, draw)
            bar = load(values, row) - load(sums, row) - load(luck, n, draw) + total
            store(if_less(bar, value, value, load(values, row)), values, row)
            store(if_less(bar, value, total, load(sums, row)), sums, row)
            for k in range(z.shape[1]):
                store(if_less(bar, value, load(new, n, k, draw), load(z, row, k)), z, row, k)
