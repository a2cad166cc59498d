"""Compiled steps for a mixture of Student-t components: its density, and its fit to weighted points.

Points come in whole tiles, in single precision. A component's `factors` are its height, its mean, and the rows of the
triangle that whitens an offset from that mean. A point's closeness to it is 1 / (1 + the whitened offset's squared
length). Its density there is (height · closeness)^power, so all stays in range until the highest has been divided out.
"""

import math

import numpy as np

from igtsim.arrays import Floats, Ints, Singles
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import TILE, Tile, exp, full_tile, larger, load_tile, log, store, total

_NEGLIGIBLE = 1e-15  # of the largest term of a sum. Less would make products subnormal, which is slow


@compiled
def factorise(shares: Floats, means: Floats, scales: Floats, dof: int) -> tuple[Floats, Singles]:
    """Each component's factors, after the Cholesky root of its scale."""
    components, dimension = means.shape
    roots, inverse = np.empty(scales.shape), np.empty((dimension, dimension))
    factors = np.empty((components, 1 + dimension * (dimension + 3) // 2), np.float32)
    power = (dof + dimension) / 2
    log_peak = math.lgamma(power) - math.lgamma(dof / 2) - dimension / 2 * math.log(dof * math.pi)
    for k in range(components):
        place, height = 1 + dimension, shares[k] + 1e-30
        for i in range(dimension):
            factors[k, 1 + i] = means[k, i]
            for j in range(i + 1):
                rest = scales[k, i, j]
                for m in range(j):
                    rest -= roots[k, i, m] * roots[k, j, m]
                # Narrower than this, single precision would see only noise.
                least = 1e-11 + 1e-6 * scales[k, i, i]
                roots[k, j, i] = 0.0
                roots[k, i, j] = math.sqrt(rest if rest > least else least) if i == j else rest * inverse[j, j]
            narrowness = 1 / roots[k, i, i]
            height *= narrowness
            for j in range(i + 1):
                value = 1.0 if i == j else 0.0
                for m in range(j, i):
                    value -= roots[k, i, m] * inverse[m, j]
                inverse[i, j] = value * narrowness
                factors[k, place + j] = inverse[i, j] / math.sqrt(dof)
            place += i + 1
        factors[k, 0] = math.exp((log_peak + math.log(height)) / power)
    return roots, factors


@inlined
def _closeness(z: Singles, first: int, factors: Singles, k: int, offsets: Singles) -> Tile:
    """Of the tile from `first` on, to component k. Leaves the offsets from its mean."""
    spread, place = full_tile(1.0), 1 + len(z)
    for i in range(len(z)):
        offset = load_tile(z, i, first) - factors[k, 1 + i]
        store(offset, offsets, i)
        whitened = offset * factors[k, np.uint64(place + i)]
        for j in range(i):
            whitened += load_tile(offsets, j) * factors[k, np.uint64(place + j)]
        spread += whitened * whitened
        place += i + 1
    return 1.0 / spread


@inlined
def _raised(x: Tile, power: int) -> Tile:
    result = x if power & 1 else full_tile(1.0)
    while power > 1:
        x, power = x * x, power >> 1
        if power & 1:
            result *= x
    return result


@inlined
def _densities(z: Singles, first: int, factors: Singles, power: int, work: Singles) -> tuple[Tile, Tile]:
    """The highest of the components' roots, and their densities' sum in units of the highest density.

    Leaves their closenesses in work[1], and their densities in those units in work[2].
    """
    offsets, nears, densities = work[0], work[1], work[2]
    top, summed, least = full_tile(1e-30), full_tile(0.0), _NEGLIGIBLE ** (1 / power)
    for k in range(len(factors)):
        near = _closeness(z, first, factors, k, offsets)
        store(near, nears, k)
        top = larger(near * factors[k, 0], top)
    unit = 1.0 / top
    for k in range(len(factors)):
        density = _raised(larger(load_tile(nears, k) * factors[k, 0] * unit, least), power)
        store(density, densities, k)
        summed += density
    return top, summed


@compiled
def log_ratio(z: Singles, factors: Singles, power: int, prior_share: float, work: Singles, out: Singles) -> None:
    """log(prior_share + (1 − prior_share) · the mixture's density / the prior's), which is the density on the cube."""
    log_prior_share, log_rest = math.log(prior_share + 1e-300), math.log(1 - prior_share + 1e-300)
    for first in range(0, z.shape[1], TILE):
        top, summed = _densities(z, first, factors, power, work)
        value = log(top) * power + log(summed) + (log_rest + len(z) / 2 * math.log(2 * math.pi))
        for i in range(len(z)):
            value += load_tile(z, i, first) * load_tile(z, i, first) * 0.5
        if prior_share > 0:
            gap = larger(value - log_prior_share, log_prior_share - value)
            value = larger(value, log_prior_share) + log(1.0 + exp(larger(0.0 - gap, -30.0)))
        store(value, out, first)


@compiled
def share_out(
    z: Singles, weights: Singles, factors: Singles, power: int, work: Singles, pulls: Singles
) -> tuple[Floats, Floats]:
    """The expectation step: each component's share of the weights, and its effective number of points.

    Fills `pulls`, by component and point: what it owns of the point, less the further away that is.
    """
    shares, sizes = np.empty(len(factors)), np.empty(len(factors))
    whole = full_tile(0.0)
    for first in range(0, len(weights), TILE):
        whole += load_tile(weights, first)
    unit = 1 / total(whole)
    for k in range(len(factors)):
        store(full_tile(0.0), work, 3, k)
        store(full_tile(0.0), work, 4, k)
    for first in range(0, z.shape[1], TILE):
        each = load_tile(weights, first) * unit / _densities(z, first, factors, power, work)[1]
        for k in range(len(factors)):
            owned = larger(load_tile(work, 2, k) * each, _NEGLIGIBLE)
            store(load_tile(work, 3, k) + owned, work, 3, k)
            store(load_tile(work, 4, k) + owned * owned, work, 4, k)
            store(larger(owned * load_tile(work, 1, k), 1e-20), pulls, k, first)
    summed = 0.0
    for k in range(len(factors)):
        shares[k] = total(load_tile(work, 3, k))
        sizes[k], summed = shares[k] ** 2 / total(load_tile(work, 4, k)), summed + shares[k]
    for k in range(len(factors)):  # to a sum of 1 in double precision
        shares[k] /= summed
    return shares, sizes


@compiled
def reshape(
    z: Singles, pulls: Singles, sizes: Floats, old_means: Floats, old_scales: Floats, work: Singles
) -> tuple[Floats, Floats]:
    """The maximisation step: means and scales from the moments of the offsets from the old means."""
    components, dimension = old_means.shape
    means, scales = np.empty((components, dimension)), np.empty(old_scales.shape)
    offsets, sums = work[0], work[1]
    for k in range(components):
        pulled = full_tile(0.0)
        for row in range(dimension * (dimension + 3) // 2):
            store(pulled, sums, row)
        for first in range(0, z.shape[1], TILE):
            pull, row = load_tile(pulls, k, first), 0
            pulled += pull
            for i in range(dimension):
                offset = load_tile(z, i, first) - old_means[k, i]
                store(offset, offsets, i)
                offset *= pull
                store(load_tile(sums, row) + offset, sums, row)
                for j in range(i + 1):
                    store(load_tile(sums, row + 1 + j) + offset * load_tile(offsets, j), sums, row + 1 + j)
                row += i + 2
        # A component that owns few points keeps most of its old shape, so that it cannot collapse onto them.
        row, trust, unit = 0, sizes[k] / (sizes[k] + dimension), 1.0 / total(pulled)
        for i in range(dimension):
            means[k, i] = old_means[k, i] + total(load_tile(sums, row)) * unit
            for j in range(i + 1):
                shifts = (means[k, i] - old_means[k, i]) * (means[k, j] - old_means[k, j])
                new = total(load_tile(sums, row + 1 + j)) * unit - shifts
                scales[k, i, j] = scales[k, j, i] = trust * new + (1 - trust) * old_scales[k, i, j]
            row += i + 2
    return means, scales


@inlined
def _nearest(z: Singles, n: int, factors: Singles) -> int:
    """The component with the highest density at point n."""
    top, found = -1.0, 0
    for k in range(len(factors)):
        spread, place = 1.0, 1 + len(z)
        for i in range(len(z)):
            whitened = 0.0
            for j in range(i + 1):
                whitened += factors[k, place + j] * (z[j, n] - factors[k, 1 + j])
            spread, place = spread + whitened * whitened, place + i + 1
        if factors[k, 0] / spread > top:
            top, found = factors[k, 0] / spread, k
    return found


@compiled
def grow(
    shares: Floats, means: Floats, scales: Floats, factors: Singles, z: Singles, need: Singles, births: int, luck: float
) -> tuple[Floats, Floats, Floats]:
    """Shares, means and scales with more components, whose places are spread evenly over the sum of `need`."""
    (old, dimension), whole, n = means.shape, 0.0, 0
    new_shares, new_means = np.empty(old + births), np.empty((old + births, dimension))
    new_scales, passed = np.empty((old + births, dimension, dimension)), np.float64(need[0])
    for each in range(len(need)):
        whole += need[each]
    for k in range(old + births):
        born, parent = k >= old, k
        if born:
            while passed < (k - old + luck) / births * whole and n < len(need) - 1:
                n += 1
                passed += need[n]
            parent = _nearest(z, n, factors)
        new_shares[k] = (0.5 / old if born else shares[k]) / (1 + births * 0.5 / old)
        for i in range(dimension):
            new_means[k, i] = z[i, n] if born else means[k, i]
            for j in range(dimension):
                new_scales[k, i, j] = scales[parent, i, j] * (0.5 if born else 1.0)
    return new_shares, new_means, new_scales


@compiled
def without_starved(shares: Floats, means: Floats, scales: Floats, least: float) -> int:
    """Moves the components with at least that share to the front, with shares that sum to 1. Returns their number."""
    alive, summed = 0, 0.0
    for k in range(len(shares)):
        if not shares[k] < least:
            shares[alive], summed = shares[k], summed + shares[k]
            for i in range(means.shape[1]):
                means[alive, i] = means[k, i]
                for j in range(means.shape[1]):
                    scales[alive, i, j] = scales[k, i, j]
            alive += 1
    for k in range(alive if alive < len(shares) else 0):
        shares[k] /= summed
    return alive


@compiled
def widened(
    shares: Floats, means: Floats, scales: Floats, runs: float, evenness: float, by: float, explore: float, wide: float
) -> tuple[Ints, Floats, Floats, Floats]:
    """Each component's whole runs, share, mean and widened scale. The last is new: it lies around the prior."""
    components, dimension = means.shape
    counts, new_means = np.empty(components + 1, np.int64), np.empty((components + 1, dimension))
    new_shares, new_scales = np.empty(components + 1), np.empty((components + 1, dimension, dimension))
    whole, drawn = 0.0, 0
    for k in range(components):
        whole += shares[k] ** evenness
    for k in range(components + 1):
        fitted = k < components
        counts[k] = max(1, int(runs * ((1 - explore) * shares[k] ** evenness / whole if fitted else explore) + 0.5))
        for i in range(dimension):
            new_means[k, i] = means[k, i] if fitted else 0.0
            for j in range(dimension):
                new_scales[k, i, j] = scales[k, i, j] * by if fitted else wide * wide * (i == j)
        drawn += counts[k]
    for k in range(components + 1):
        new_shares[k] = counts[k] / drawn
    return counts, new_shares, new_means, new_scales
