"""Each person's likelihood under their sites, with z integrated out, and its gradient. Each lane is a chain.

A person's sessions are taken in turn, each under the normal that the earlier ones predict. For that, an earlier row
counts as its one *summary* site.
"""

import math

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population.site_algebra import add_integral, add_moments, as_site, slopes_of
from igtsim.jit import compiled, inlined
from igtsim.jit.unrolled import Size
from igtsim.jit.vectors import LANES, Vector, full, if_less, lined_up, load, log, smaller, store


@inlined
def _factorise(matrix: Floats) -> Vector:
    """Turns the lower triangle into L of L·D·Lᵀ, with 1 / D on the diagonal.

    Returns the log determinant, which is infinite if the matrix is not positive.
    """
    volume, least = full(1.0), full(1.0)
    for i in range(len(matrix)):
        pivot = load(matrix, i, i)
        for j in range(i):
            entry = load(matrix, i, j)
            for m in range(j):
                entry -= load(matrix, m, i) * load(matrix, j, m)
            root = entry * load(matrix, j, j)
            pivot -= root * entry
            store(entry, matrix, j, i)
            store(root, matrix, i, j)
        volume, least = volume * pivot, smaller(least, pivot)
        store(1.0 / pivot, matrix, i, i)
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
def _precision(lasting: Floats, passing: Floats, jitter: float, stack: Floats, out: Floats) -> Vector:
    """Of their sum. Returns half its log determinant."""
    for i in range(len(out)):
        for j in range(i + 1):
            store(load(lasting, i, j) + load(passing, i, j) + (jitter if i == j else 0.0), stack, i, j)
    volume = _factorise(stack)
    _invert(stack, out)
    return -0.5 * volume


@compiled
def _row(
    size: Size, sites: Floats, mean: Floats, precision: Floats, work: Floats, by_mean: Floats, by_covariance: Floats
) -> Vector:
    """The log integral of the sites times a normal, less half the precision's log determinant.

    Its gradients too, if `by_mean` has room for them.
    """
    prior, sums, highest, last = work[0], work[1], full(-1e300), len(work[0]) - 1
    as_site(size, mean, precision, prior)
    for entry in range(0 if len(by_mean) else last, last + 1):
        store(full(0.0), sums, entry)
    for s in range(len(sites)):
        if len(by_mean):
            highest = add_moments(size, sites[s], prior, mean, highest, sums)
        else:
            highest = add_integral(size, sites[s], prior, highest, sums)
    if len(by_mean):
        slopes_of(size, sums, precision, by_mean, by_covariance)
    return highest + log(load(sums, last))


@compiled
def _learn(before: Floats, pull: Floats, curvature: Floats, work: Floats, gain: Floats, unknown: Floats) -> None:
    """From the gradients of a session's summary: its gain, and the lasting covariance that is still unknown."""
    d = len(pull)
    for i in range(d):
        for j in range(d):
            store(load(pull, i) * load(pull, j) - 2 * load(curvature, i, j), curvature, i, j)
    _multiply(before, curvature, work[0], False)
    _multiply(work[0], before, work[1], True)
    for i in range(d):
        for j in range(d):
            store(load(work, 0, j, i), gain, i, j)
            store(load(before, i, j) - load(work, 1, i, j), unknown, i, j)


@compiled
def _back(own: Floats, gains: Floats, pulls: Floats, work: Floats, by_mean: Floats, by_covariance: Floats) -> None:
    """Through one person's sessions, from the gradients of each by itself."""
    count, d = by_mean.shape[:2]
    by_lasting, known, moved = work[2], work[3, 0], work[4, 0]  # `known` is the gradient by what was known
    for i in range(d):
        store(load(by_mean, count - 1, i), known, i)
        for j in range(d):
            store(load(own, count - 1, i, j), by_lasting, i, j)
            store(load(own, count - 1, i, j), by_covariance, 1, i, j)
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
                store(load(by_covariance, 1, i, j) + both, by_covariance, 1, i, j)
                both += load(by_lasting, i, j) - load(work, 0, i, j) - load(work, 0, j, i)
                both += 0.5 * (load(known, i) * other + load(known, j) * one)
                store(both, by_lasting, i, j)
                store(both, by_lasting, j, i)
        for i in range(d):
            store(load(by_mean, turn, i) - load(moved, i), by_mean, turn, i)
            store(load(known, i) + load(by_mean, turn, i), known, i)
    for i in range(d):
        for j in range(i + 1):
            store(load(by_lasting, i, j), by_covariance, 0, i, j)


@compiled
def people(
    size: Size,
    sites: Floats,
    firsts: Ints,
    starts: Ints,
    groups: Ints,
    means: Floats,
    covariances: Floats,
    jitter: float,
    logs: Floats,
    by_mean: Floats,
    by_covariance: Floats,
    begin: int,
    end: int,
) -> None:
    """Fills in the log-likelihoods of the people from `begin` to `end`.

    A row's sites begin at `firsts`, with its summary. If `by_mean` has room, it gets the gradients by each row's mean.
    Then `by_covariance` gets those by the lower triangles of each person's lasting covariance, where anyone has two
    sessions, and of their passing one.
    """
    d, most_rows, repeated = len(size), 1, len(means) > len(groups)
    for person in range(begin, end):
        most_rows = max(most_rows, starts[person + 1] - starts[person])
    room = lined_up(2 * (d + 1) ** 2 * LANES).reshape(2, -1, LANES)
    work, own = np.empty((5, d, d, LANES)), np.empty((most_rows, d, d, LANES))
    gains, pulls = np.empty((most_rows, d, d, LANES)), np.empty((most_rows, d, LANES))
    precisions, volumes = np.empty((len(covariances), d, d, LANES)), np.empty((len(covariances), LANES))
    unknown, precision, mean, known = work[2], work[3], np.empty((d, LANES)), np.empty((d, LANES))
    for group in range(len(covariances)):
        store(
            _precision(covariances[group, 0], covariances[group, 1], jitter, work[0], precisions[group]), volumes, group
        )

    for person in range(begin, end):
        first, count, group, total = starts[person], starts[person + 1] - starts[person], groups[person], full(0.0)
        for turn in range(count):
            row = first + turn
            prior, before = (precision, unknown) if turn else (precisions[group], covariances[group, 0])
            total += (
                _precision(unknown, covariances[group, 1], jitter, work[0], prior) if turn else load(volumes, group)
            )
            for i in range(d):
                store(load(known, i) if turn else full(0.0), known, i)
                store(load(means, row, i) + load(known, i), mean, i)
            slopes = own[turn] if repeated else by_covariance[person, 1]
            total += _row(size, sites[firsts[row] + 1 : firsts[row + 1]], mean, prior, room, by_mean[row], slopes)
            if turn < count - 1:
                _row(size, sites[firsts[row] : firsts[row] + 1], mean, prior, room, pulls[turn], work[4])
                for i in range(d):
                    store(load(known, i) + _dot(before, i, pulls[turn]), known, i)
                _learn(before, pulls[turn], work[4], work, gains[turn], unknown)
        store(total, logs, person)
        if repeated and by_mean.shape[1]:
            _back(own, gains, pulls, work, by_mean[first : first + count], by_covariance[person])
