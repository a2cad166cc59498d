"""Draws from a row's sites times a normal prior, compiled. Each lane has a prior of its own.

A site is exp(h + b·z − z·Λz / 2), stored as h, b, and Λ's lower triangle row after row. Times a normal prior it is
again normal: `_condition` gives its integral, and its *factors*, in the same places. Those are the root L and the
pivots D of the precision L·D·Lᵀ, with 1 / D on the diagonal, and Lᵀ·(mean − the prior's mean) in the place of b.
"""

import numpy as np

from igtsim.arrays import Floats, Reals
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, Vector, exp, full, if_less, lined_up, load, log, sqrt, store


@inlined
def _corner(dimension: int, i: int) -> int:
    """Where row i of the triangle starts."""
    return 1 + dimension + i * (i + 1) // 2


@inlined
def _condition(table: Floats, s: int, means: Floats, precision: Floats) -> Vector:
    """Turns the site `table[s]` into its factors. Returns its log integral, less half the precision's log det."""
    d = len(means)
    level, volume = load(table, s, 0), full(1.0)
    for i in range(d):
        mean, row = load(means, i), _corner(d, i)
        slope = load(table, s, 1 + i)
        level += 0.5 * mean * slope
        for j in range(i):
            entry = load(table, s, row + j)
            slope -= entry * load(means, j)
            store(load(table, s, 1 + j) - entry * mean, table, s, 1 + j)
        store(slope - load(table, s, row + i) * mean, table, s, 1 + i)
    for i in range(d):
        row, slope = _corner(d, i), load(table, s, 1 + i)
        level += 0.5 * load(means, i) * slope
        pivot = load(table, s, row + i) + load(precision, i, i)
        for j in range(i):
            entry = load(table, s, row + j) + load(precision, i, j)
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
        volume *= inverse
    return level + 0.5 * log(volume)


@inlined
def _place(factors: Floats, s: int, means: Floats, point: Floats) -> None:
    """Turns standard normals into a draw."""
    d = len(point)
    for i in range(d - 1, -1, -1):
        value = load(factors, s, 1 + i) + load(point, i) * sqrt(load(factors, s, _corner(d, i) + i))
        for j in range(i + 1, d):
            value -= load(factors, s, _corner(d, j) + i) * load(point, j)
        store(value, point, i)
    for i in range(d):
        store(load(point, i) + load(means, i), point, i)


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
def _log_sum(table: Floats, features: Floats, d: int, levels: Floats) -> Vector:
    """Of a row's sites at the point that `features` starts with. `levels` has room for three more than the sites."""
    last = len(table) - 1
    for i in range(d):
        for j in range(i + 1):
            store((-0.5 if i == j else -1.0) * load(features, i) * load(features, j), features, _corner(d, i) + j - 1)
    for a in range(0, len(table), 4):  # four sums at a time do not wait for each other
        b, c, e = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        one, two, three, four = full(table[a, 0]), full(table[b, 0]), full(table[c, 0]), full(table[e, 0])
        for n in range(1, table.shape[1]):
            feature = load(features, n - 1)
            one, two = one + table[a, n] * feature, two + table[b, n] * feature
            three, four = three + table[c, n] * feature, four + table[e, n] * feature
        store(one, levels, a)
        store(two, levels, a + 1)
        store(three, levels, a + 2)
        store(four, levels, a + 3)
    return _accumulate(levels, len(table))


@inlined
def _pick(shares: Floats, count: int, luck: Vector) -> Vector:
    chosen, threshold = full(0.0), luck * load(shares, count - 1)
    for s in range(count - 1):
        chosen = if_less(load(shares, s), threshold, s + 1.0, chosen)
    return chosen


@compiled
def draw(table: Floats, means: Floats, precisions: Floats, normals: Reals, luck: Floats) -> tuple[Floats, ...]:
    """Draws z from a row's sites × each prior. Returns z, the sites' log sum there, and the prior's `_condition`.

    `normals` and z are by parameter, draw and prior, and so are `means`, which may have one draw for all. `precisions`
    is by two parameters and prior. `luck` is uniform, by draw and prior.
    """
    (d, draws, priors), (count, entries) = normals.shape, table.shape
    z, sums, integrals = np.empty(normals.shape), np.empty(luck.shape), np.empty((means.shape[1], priors))
    factors = lined_up((count + 1) * entries * LANES).reshape(count + 1, entries, LANES)
    features, levels = lined_up(entries * LANES).reshape(-1, LANES), lined_up((count + 3) * LANES).reshape(-1, LANES)
    point, mean, chosen = features[:d], np.empty((d, LANES)), np.empty(LANES)
    shares, precision = np.empty((count, LANES)), np.empty((d, d, LANES))
    for first in range(0, priors, LANES):
        for i in range(d):
            for j in range(i + 1):
                store(load(precisions, i, j, first), precision, i, j)
        for n in range(draws):
            if n < len(integrals):
                for i in range(d):
                    store(load(means, i, n, first), mean, i)
                for s in range(count):
                    for entry in range(entries):
                        store(full(table[s, entry]), factors, s, entry)
                    store(_condition(factors, s, mean, precision), shares, s)
                store(_accumulate(shares, count), integrals, n, first)
            store(_pick(shares, count, load(luck, n, first)), chosen)
            for lane in range(LANES):
                site = np.uint64(chosen[lane])
                for entry in range(1, entries):
                    factors[np.uint64(count), np.uint64(entry), lane] = factors[site, np.uint64(entry), lane]
            for i in range(d):
                store(load(normals, i, n, first), point, i)
            _place(factors, count, mean, point)
            for i in range(d):
                store(load(point, i), z, i, n, first)
            store(_log_sum(table, features, d, levels), sums, n, first)
    return z, sums, integrals


@compiled
def log_volumes(pulls: Floats, precisions: Floats) -> Floats:
    """The log of each integral of exp(pull·z − z·precision·z / 2), less a constant. It has no lanes."""
    found, d = np.zeros(len(pulls)), pulls.shape[1]
    for s in range(len(pulls)):
        pull, precision = pulls[s].copy(), precisions[s].copy()
        for k in range(d):
            found[s] += (pull[k] ** 2 / precision[k, k] - np.log(precision[k, k])) / 2
            for i in range(k + 1, d):
                factor = precision[i, k] / precision[k, k]
                pull[i] -= factor * pull[k]
                for j in range(k + 1, i + 1):
                    precision[i, j] -= factor * precision[j, k]
    return found
