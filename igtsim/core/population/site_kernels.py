"""Draws from a row's sites times a normal prior, compiled. Each lane has a prior of its own.

A site is exp(h + b·z − z·Λz / 2), stored as h, b, and Λ's lower triangle row after row. Times a normal prior it is
again normal: `_condition` gives its integral, and its *factors*, in the same places. Those are the root L and the
pivots D of the precision L·D·Lᵀ, with 1 / D on the diagonal, and Lᵀ·(mean − the prior's mean) in the place of b.
"""

from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, Vector, exp, full, if_less, load, log, sqrt, store


class Sites(NamedTuple):
    table: Floats  # by row, site and entry
    counts: Ints  # of each row's sites


@inlined
def _corner(dimension: int, i: int) -> int:
    """Where row i of the triangle starts."""
    return 1 + dimension + i * (i + 1) // 2


@inlined
def _condition(table: Floats, s: int, prior: Floats) -> Vector:
    """Turns the site `table[s]` into its factors, and returns its log integral. `prior` has means, then precisions."""
    d = prior.shape[1]
    level, volume = load(table, s, 0), full(1.0)
    for i in range(d):
        mean, row = load(prior, 0, i), _corner(d, i)
        slope = load(table, s, 1 + i)
        level += 0.5 * mean * slope
        for j in range(i):
            entry = load(table, s, row + j)
            slope -= entry * load(prior, 0, j)
            store(load(table, s, 1 + j) - entry * mean, table, s, 1 + j)
        store(slope - load(table, s, row + i) * mean, table, s, 1 + i)
    for i in range(d):
        row, slope = _corner(d, i), load(table, s, 1 + i)
        level += 0.5 * load(prior, 0, i) * slope
        pivot = load(table, s, row + i) + load(prior, 1, i)
        for j in range(1, i):
            entry = load(table, s, row + j)
            for m in range(j):
                entry -= load(table, s, row + m) * load(table, s, _corner(d, j) + m)
            store(entry, table, s, row + j)
        for j in range(i):
            entry = load(table, s, row + j)
            root = entry * load(table, s, _corner(d, j) + j)
            pivot -= root * entry
            slope -= entry * load(table, s, 1 + j)
            store(root, table, s, row + j)
        inverse = 1.0 / pivot
        store(inverse, table, s, row + i)
        store(slope * inverse, table, s, 1 + i)
        level += 0.5 * slope * slope * inverse
        volume *= inverse * load(prior, 1, i)
    return level + 0.5 * log(volume)


@inlined
def _place(factors: Floats, s: int, prior: Floats, point: Floats) -> None:
    """Turns standard normals into a draw."""
    d = len(point)
    for i in range(d - 1, -1, -1):
        value = load(factors, s, 1 + i) + load(point, i) * sqrt(load(factors, s, _corner(d, i) + i))
        for j in range(i + 1, d):
            value -= load(factors, s, _corner(d, j) + i) * load(point, j)
        store(value, point, i)
    for i in range(d):
        store(load(point, i) + load(prior, 0, i), point, i)


@inlined
def _whiten(factors: Floats, s: int, prior: Floats, point: Floats) -> None:
    """The inverse of `_place`."""
    d = len(point)
    for i in range(d):
        value = load(point, i) - load(prior, 0, i) - load(factors, s, 1 + i)
        for j in range(i + 1, d):
            value += load(factors, s, _corner(d, j) + i) * (load(point, j) - load(prior, 0, j))
        store(value / sqrt(load(factors, s, _corner(d, i) + i)), point, i)


@inlined
def _accumulate(levels: Floats, count: int) -> Vector:
    """Turns logs into cumulative shares, less a common factor, and returns the log of their sum."""
    highest, total = load(levels, 0), full(0.0)
    for s in range(1, count):
        highest = if_less(highest, load(levels, s), load(levels, s), highest)
    for s in range(count):
        total += exp(load(levels, s) - highest)
        store(total, levels, s)
    return highest + log(total)


@inlined
def _log_sum(table: Floats, row: int, count: int, point: Floats, levels: Floats) -> Vector:
    """Of a row's sites at the point. `levels` is left with their cumulative shares."""
    d = len(point)
    for s in range(count):
        level = full(table[row, s, 0])
        for i in range(d):
            first = _corner(d, i)
            slope = table[row, s, 1 + i] - 0.5 * table[row, s, first + i] * load(point, i)
            for j in range(i):
                slope -= table[row, s, first + j] * load(point, j)
            level += slope * load(point, i)
        store(level, levels, s)
    return _accumulate(levels, count)


@inlined
def _pick(shares: Floats, count: int, luck: Vector) -> Vector:
    chosen, threshold = full(0.0), luck * load(shares, count - 1)
    for s in range(count - 1):
        chosen = if_less(load(shares, s), threshold, s + 1.0, chosen)
    return chosen


@compiled
def draw(sites: Sites, rows: Ints, priors: Floats, normals: Reals, luck: Floats) -> tuple[Floats, Floats, Floats]:
    """For each of `rows`, draws z from sites × prior. Returns z, the sites' log sum there, and their log integral.

    `priors` is by row, block, mean or precision, parameter and lane. `normals` and z are by row, parameter, draw,
    block and lane; `luck` is uniform, without the parameter's axis.
    """
    table, counts = sites
    _, d, draws, blocks, _ = normals.shape
    most, entries = table.shape[1:]
    z, sums, integrals = np.empty(normals.shape), np.empty(luck.shape), np.empty((len(rows), blocks, LANES))
    factors, point = np.empty((most + 1, entries, LANES)), np.empty((d, LANES))
    shares, levels, prior = np.empty((most, LANES)), np.empty((most, LANES)), np.empty((2, d, LANES))
    for r in range(len(rows)):
        row, count = rows[r], counts[rows[r]]
        for block in range(blocks):
            for i in range(d):
                store(load(priors, r, block, 0, i), prior, 0, i)
                store(load(priors, r, block, 1, i), prior, 1, i)
            for s in range(count):
                for entry in range(entries):
                    store(full(table[row, s, entry]), factors, s, entry)
                store(_condition(factors, s, prior), shares, s)
            store(_accumulate(shares, count), integrals, r, block)
            for n in range(draws):
                chosen = _pick(shares, count, load(luck, r, n, block))
                for entry in range(1, entries):
                    value = load(factors, 0, entry)
                    for s in range(1, count):
                        value = if_less(chosen, s, value, load(factors, s, entry))
                    store(value, factors, most, entry)
                for i in range(d):
                    store(load(normals, r, i, n, block), point, i)
                _place(factors, most, prior, point)
                for i in range(d):
                    store(load(point, i), z, r, i, n, block)
                store(_log_sum(table, row, count, point, levels), sums, r, n, block)
    return z, sums, integrals


@compiled
def log_sums(sites: Sites, rows: Ints, z: Floats) -> Floats:
    """Of these rows' sites, at z by row, parameter and lane."""
    table, counts = sites
    sums, levels = np.empty((len(z), LANES)), np.empty((table.shape[1], LANES))
    for r in range(len(rows)):
        store(_log_sum(table, rows[r], counts[rows[r]], z[r], levels), sums, r)
    return sums


@inlined
def _own_site(table: Floats, row: int, count: int, chosen: Vector, factors: Floats) -> None:
    """Each lane's chosen site, twice over."""
    for entry in range(table.shape[2]):
        value = full(table[row, 0, entry])
        for s in range(1, count):
            value = if_less(chosen, s, value, table[row, s, entry])
        store(value, factors, 0, entry)
        store(value, factors, 1, entry)


@compiled
def transport(sites: Sites, rows: Ints, z: Floats, old: Floats, new: Floats, luck: Floats) -> tuple[Floats, Floats]:
    """Takes each z from the `old` prior to the `new`, keeping its place in a site that is drawn in proportion to its
    value there. Returns the new z and, for each row, the log of the acceptance ratio but for the likelihoods.
    """
    table, counts = sites
    moved, gains = z.copy(), np.empty((len(rows), LANES))
    factors, levels = np.empty((2, table.shape[2], LANES)), np.empty((table.shape[1], LANES))
    for r in range(len(rows)):
        row, count, point, before, after = rows[r], counts[rows[r]], moved[r], old[r, 0], new[r, 0]
        gain = _log_sum(table, row, count, point, levels)
        _own_site(table, row, count, _pick(levels, count, load(luck, r)), factors)
        gain += _condition(factors, 1, after) - _condition(factors, 0, before)
        _whiten(factors, 0, before, point)
        _place(factors, 1, after, point)
        store(gain - _log_sum(table, row, count, point, levels), gains, r)
    return moved, gains


@compiled
def nudge(sites: Sites, rows: Ints, z: Floats, priors: Floats, normals: Reals, luck: Floats) -> tuple[Floats, Floats]:
    """A random step within such a site, from z or from its mirror image. Returns the same as `transport`.

    `luck` has two uniforms for each row: one chooses the site, and one the side and the step's length.
    """
    table, counts = sites
    moved, gains, d = z.copy(), np.empty((len(rows), LANES)), z.shape[1]
    factors, levels = np.empty((2, table.shape[2], LANES)), np.empty((table.shape[1], LANES))
    for r in range(len(rows)):
        row, count, point, prior = rows[r], counts[rows[r]], moved[r], priors[r, 0]
        gain = _log_sum(table, row, count, point, levels)
        _own_site(table, row, count, _pick(levels, count, load(luck, r, 0)), factors)
        _condition(factors, 0, prior)
        _whiten(factors, 0, prior, point)
        turn = 2 * load(luck, r, 1) - 1
        length = 0.1 + 0.8 * if_less(turn, 0, 0 - turn, turn)
        kept = if_less(turn, 0, -1, 1) * sqrt(1 - length * length)
        for i in range(d):
            store(kept * load(point, i) + length * load(normals, r, i), point, i)
        _place(factors, 0, prior, point)
        store(gain - _log_sum(table, row, count, point, levels), gains, r)
    return moved, gains
