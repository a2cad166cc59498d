"""Draws from a row's sites times normal priors, and the sites' values and integrals, compiled."""

import numpy as np

from igtsim.arrays import Floats, Singles
from igtsim.core.population.site_algebra import as_site, factors_of, place
from igtsim.core.population.small_matrices import blend, root
from igtsim.jit import compiled, inlined
from igtsim.jit.unrolled import Size
from igtsim.jit.vectors import (
    LANES,
    TILE,
    Tile,
    decay,
    exp,
    full,
    full_tile,
    if_less,
    larger,
    lined_up,
    load,
    load_tile,
    log,
    store,
    tiles,
)


@compiled
def draw(
    size: Size, table: Floats, means: Floats, precisions: Floats, normals: Singles, luck: Floats
) -> tuple[Singles, Floats]:
    """z from the sites × each prior, and the log of that integral less half the precision's log determinant.

    `normals` and z are by parameter, draw and prior, and so are `means`, which may have one draw for all. `precisions`
    is by two parameters and prior. `luck` is uniform, by draw and prior. Each lane has a prior of its own.
    """
    d, count, (draws, priors) = len(size), len(table), luck.shape
    entries = d * (d + 3) // 2
    z, integrals = np.empty(normals.shape, np.float32), np.empty((means.shape[1], priors))
    factors, own = np.empty((count, entries, LANES), np.float32), np.empty((entries, LANES), np.float32)
    prior, point, chosen = lined_up((d + 1) ** 2 * LANES), np.empty((d, LANES)), np.empty(LANES)
    shares, precision = np.empty((count, LANES)), np.empty((d, d, LANES))
    for first in range(0, priors, LANES):
        for i in range(d):
            for j in range(i + 1):
                store(load(precisions, i, j, first), precision, i, j)
        for n in range(draws):
            if n < len(integrals):
                for i in range(d):
                    store(load(means, i, n, first), point, i)
                as_site(size, point, precision, prior)
                highest, total = full(-1e300), full(0.0)
                for s in range(count):
                    store(factors_of(size, table[s], prior, factors[s]), shares, s)
                    highest = larger(load(shares, s), highest)
                for s in range(count):
                    total += exp(load(shares, s) - highest)
                    store(total, shares, s)
                store(highest + log(total), integrals, n, first)
            picks, threshold = full(0.0), load(luck, n, first) * load(shares, count - 1)
            for s in range(count - 1):
                picks = if_less(load(shares, s), threshold, s + 1.0, picks)
            store(picks, chosen)
            for lane in range(LANES):
                site = np.uint64(chosen[lane])
                for entry in range(entries):
                    own[entry, lane] = factors[site, entry, lane]
            for i in range(d):
                store(load(normals, i, n, first), point, i)
            place(size, own, point)
            for i in range(d):
                store(load(point, i), z, i, n, first)
    return z, integrals


@compiled
def roots_of(table: Floats, prior: Floats) -> Floats:
    """Of each site times a prior. In this form single precision is enough for their values."""
    found = np.empty(table.shape)
    for s in range(len(table)):
        own = root(blend(table[s], prior, 1.0, 1.0))
        for i in range(len(own)):
            for j in range(len(own)):
                found[s, i, j] = own[i, j]
    return found


@inlined
def whitened(roots: Singles, s: int, j: int, point: Singles) -> Tile:
    """Coordinate j of some points, in units in which the product s is a standard normal."""
    value = full_tile(roots[s, len(point), j])
    for i in range(j, len(point)):
        value += roots[s, i, j] * load_tile(point, i)
    return value


@inlined
def log_value(roots: Singles, s: int, point: Singles) -> Tile:
    squares = full_tile(roots[s, len(point), len(point)])
    for j in range(len(point)):
        value = whitened(roots, s, j, point)
        squares += value * value
    return -0.5 * squares


@inlined
def fetch(z: Singles, first: int, point: Singles) -> None:
    for i in range(len(point)):
        store(load_tile(z, i, first), point, i)


@compiled
def log_sums(roots: Singles, faint: float, z: Singles) -> Floats:
    """Of the sites at whole tiles of points, from their roots under a prior whose precision is `faint`."""
    found, point = np.empty(z.shape[1]), tiles(len(z)).reshape(-1, TILE)
    levels = tiles(len(roots)).reshape(-1, TILE)
    for first in range(0, len(found), TILE):
        fetch(z, first, point)
        highest, total = full_tile(-3e38), full_tile(0.0)
        for s in range(len(roots)):
            store(log_value(roots, s, point), levels, s)
            highest = larger(load_tile(levels, s), highest)
        for s in range(len(roots)):
            total += decay(load_tile(levels, s) - highest)
        for i in range(len(point)):
            highest += faint / 2 * load_tile(point, i) * load_tile(point, i)
        store(highest + log(total), found, first)
    return found


@compiled
def log_integral(site: Floats, prior: Floats) -> float:
    """Of their product, without its 2π."""
    own, d = root(blend(site, prior, 1.0, 1.0)), len(site) - 1
    volume = 1.0
    for i in range(d):
        volume *= own[i, i]
    return -own[d, d] / 2 - np.log(volume)


@compiled
def log_integrals(table: Floats, prior: Floats) -> Floats:
    found = np.empty(len(table))
    for s in range(len(table)):
        found[s] = log_integral(table[s], prior)
    return found
