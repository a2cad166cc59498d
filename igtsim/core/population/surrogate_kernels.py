"""Each person's likelihood under their sites, with z integrated out, and its gradient. Each lane is a chain.

A site is exp(h + b·z − z·Λz / 2), stored as h, b, and Λ's lower triangle row after row. A person's sessions are taken
in turn, each under the normal that the earlier ones predict. For that, an earlier row counts as its one *summary* site.
"""

import math

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, Vector, exp, full, if_less, larger, lined_up, load, log, smaller, store


@inlined
def _factorise(matrix: Floats, size: int, d: int) -> Vector:
    """Turns the lower triangle into L of L·D·Lᵀ, with 1 / D on the diagonal. A row beyond the first d is left with what
    remains of its corner. Returns the log determinant, which is infinite if the matrix is not positive.
    """
    volume, least = full(1.0), full(1.0)
    for i in range(size):
        pivot = load(matrix, i, i)
        for j in range(i):
            entry = load(matrix, i, j)
            for m in range(j):
                entry -= load(matrix, m, i) * load(matrix, j, m)
            root = entry * load(matrix, j, j)
            pivot -= root * entry
            store(entry, matrix, j, i)
            store(root, matrix, i, j)
        if i < d:
            volume, least, pivot = volume * pivot, smaller(least, pivot), 1.0 / pivot
        store(pivot, matrix, i, i)
    return if_less(0.0, least, log(volume), math.inf)


@inlined
def _invert(factors: Floats, out: Floats) -> None:
    """From what `_factorise` leaves (Takahashi, Fagan and Chin, 1973)."""
    for i in range(len(out) - 1, -1, -1):
        corner = load(factors, i, i)
        for j in range(i + 1, len(out)):
            entry = full(0.0)
            for k in range(i + 1, len(out)):
                entry -= load(factors, k, i) * load(out, j, k)
            corner -= load(factors, j, i) * entry
            store(entry, out, i, j)
            store(entry, out, j, i)
        store(corner, out, i, i)


@inlined
def _multiply(left: Floats, right: Floats, out: Floats, lower_only: bool) -> None:
    """left · rightᵀ. With `lower_only` it is known to be symmetric."""
    for i in range(len(out)):
        for j in range(i + 1 if lower_only else len(out)):
            value = full(0.0)
            for m in range(len(out)):
                value += load(left, i, m) * load(right, j, m)
            store(value, out, i, j)
            if lower_only:
                store(value, out, j, i)


@inlined
def _dot(matrix: Floats, i: int, vector: Floats) -> Vector:
    value = full(0.0)
    for j in range(len(matrix)):
        value += load(matrix, i, j) * load(vector, j)
    return value


@compiled
def _row(
    sites: Floats, mean: Floats, precision: Floats, stack: Floats, work: Floats, by_mean: Floats, by_covariance: Floats
) -> Vector:
    """The log integral of the sites times a normal, less half the precision's log determinant, and its gradients."""
    d, highest, total = len(mean), full(-1e300), full(0.0)
    moments, half, column = work[0], work[1], by_covariance[0]
    moments[:], column[:] = 0.0, 0.0
    for s in range(len(sites)):
        level, place = full(sites[s, 0]), 1 + d
        for i in range(d):
            slope, centre = full(sites[s, 1 + i]), load(mean, i)
            for j in range(i):
                bend = full(sites[s, place + j])
                slope -= bend * load(mean, j)
                store(load(stack, d, j) - bend * centre, stack, d, j)
                store(load(precision, i, j) + bend, stack, i, j)
            store(load(precision, i, i) + sites[s, place + i], stack, i, i)
            store(slope - sites[s, place + i] * centre, stack, d, i)
            place += i + 1
        for i in range(d):
            level += 0.5 * load(mean, i) * (sites[s, 1 + i] + load(stack, d, i))
        store(-2 * level, stack, d, d)
        level = -0.5 * _factorise(stack, d + 1, d)
        level -= 0.5 * load(stack, d, d)
        _invert(stack, half)
        # The sums are kept in units of the highest site so far.
        ratio = exp(smaller(level - highest, highest - level))
        kept, weight = if_less(highest, level, ratio, 1.0), if_less(highest, level, 1.0, ratio)
        highest, total = larger(level, highest), total * kept + weight
        for i in range(d - 1, -1, -1):
            shift = load(stack, d, i)
            for j in range(i + 1, d):
                shift -= load(stack, j, i) * load(stack, d, j)
            store(shift, stack, d, i)
            store(load(column, i) * kept + weight * shift, column, i)
            for j in range(i, d):
                moment = load(half, i, j) + shift * load(stack, d, j)
                store(load(moments, i, j) * kept + weight * moment, moments, i, j)
    inverse = 1 / total
    for i in range(d):
        store(_dot(precision, i, column) * inverse, by_mean, i)
        for j in range(i, d):
            store(load(moments, i, j) * inverse, moments, i, j)
            store(load(moments, i, j), moments, j, i)
    _multiply(precision, moments, half, False)
    _multiply(half, precision, by_covariance, True)
    for i in range(d):
        for j in range(d):
            store(0.5 * (load(by_covariance, i, j) - load(precision, i, j)), by_covariance, i, j)
    return highest + log(total)


@compiled
def _precision(lasting: Floats, passing: Floats, jitter: float, stack: Floats, out: Floats) -> Vector:
    """Of their sum. Returns half its log determinant."""
    for i in range(len(out)):
        for j in range(i + 1):
            store(load(lasting, i, j) + load(passing, i, j) + (jitter if i == j else 0.0), stack, i, j)
    volume = _factorise(stack, len(out), len(out))
    _invert(stack, out)
    return -0.5 * volume


@compiled
def people(
    sites: Floats, firsts: Ints, starts: Ints, groups: Ints, means: Floats, covariances: Floats, jitter: float
) -> tuple[Floats, Floats, Floats]:
    """Their log-likelihoods, and the gradients by each row's mean and by the lower triangles of their lasting and
    passing covariances. A row's sites begin at `firsts`, with its summary.
    """
    d, most_rows = means.shape[1], 1
    for person in range(len(groups)):
        most_rows = max(most_rows, starts[person + 1] - starts[person])
    logs, by_mean = np.empty((len(groups), LANES)), np.empty(means.shape)
    by_covariance, vectors = np.empty((len(groups), 2, d, d, LANES)), lined_up(3 * d * LANES).reshape(3, d, LANES)
    stack = lined_up((d + 1) ** 2 * LANES).reshape(d + 1, d + 1, LANES)
    work = lined_up((5 + len(covariances)) * d * d * LANES).reshape(-1, d, d, LANES)
    unknown, precision, by_lasting, mean, known, moved = work[2], work[3], work[4], vectors[0], vectors[1], vectors[2]
    own, gains = np.empty((most_rows, d, d, LANES)), np.empty((most_rows, d, d, LANES))
    pulls, volumes = np.empty((most_rows, d, LANES)), np.empty((len(covariances), LANES))
    precisions = work[5:]
    for group in range(len(covariances)):
        store(
            _precision(covariances[group, 0], covariances[group, 1], jitter, stack, precisions[group]), volumes, group
        )

    for person in range(len(groups)):
        first, count, group, total = starts[person], starts[person + 1] - starts[person], groups[person], full(0.0)
        for turn in range(count):
            row = first + turn
            prior, before = (precision, unknown) if turn else (precisions[group], covariances[group, 0])
            total += _precision(unknown, covariances[group, 1], jitter, stack, prior) if turn else load(volumes, group)
            for i in range(d):
                store(load(known, i) if turn else full(0.0), known, i)
                store(load(means, row, i) + load(known, i), mean, i)
            total += _row(sites[firsts[row] + 1 : firsts[row + 1]], mean, prior, stack, work, by_mean[row], own[turn])
            if turn < count - 1:
                pull, curvature = pulls[turn], by_lasting
                _row(sites[firsts[row] : firsts[row] + 1], mean, prior, stack, work, pull, curvature)
                for i in range(d):
                    store(load(known, i) + _dot(before, i, pull), known, i)
                    for j in range(d):
                        store(load(pull, i) * load(pull, j) - 2 * load(curvature, i, j), curvature, i, j)
                _multiply(before, curvature, work[0], False)
                _multiply(work[0], before, work[1], True)
                for i in range(d):
                    for j in range(d):
                        store(load(work, 0, j, i), gains, turn, i, j)
                        store(load(before, i, j) - load(work, 1, i, j), unknown, i, j)
        store(total, logs, person)

        # Back through the sessions. `known` now holds the gradient by what was known.
        for i in range(d):
            store(load(by_mean, first + count - 1, i), known, i)
            for j in range(d):
                store(load(own, count - 1, i, j), by_lasting, i, j)
            for j in range(i + 1):
                store(load(own, count - 1, i, j), by_covariance, person, 1, i, j)
        for turn in range(count - 2, -1, -1):
            _multiply(gains[turn], by_lasting, work[0], False)
            _multiply(work[0], gains[turn], work[1], True)
            for i in range(d):
                store(_dot(gains[turn], i, known), moved, i)
            for i in range(d):
                for j in range(i + 1):
                    one, other = load(pulls, turn, i), load(pulls, turn, j)
                    both = load(own, turn, i, j) + load(work, 1, i, j)
                    both -= 0.5 * (load(moved, i) * other + load(moved, j) * one)
                    store(load(by_covariance, person, 1, i, j) + both, by_covariance, person, 1, i, j)
                    both += load(by_lasting, i, j) - load(work, 0, i, j) - load(work, 0, j, i)
                    both += 0.5 * (load(known, i) * other + load(known, j) * one)
                    store(both, by_lasting, i, j)
                    store(both, by_lasting, j, i)
            for i in range(d):
                store(load(by_mean, first + turn, i) - load(moved, i), by_mean, first + turn, i)
                store(load(known, i) + load(by_mean, first + turn, i), known, i)
        for i in range(d):
            for j in range(i + 1):
                store(load(by_lasting, i, j), by_covariance, person, 0, i, j)
    return logs, by_mean, by_covariance
