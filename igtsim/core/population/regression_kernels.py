"""One step of the sites' regression, compiled. `roots` are those of the sites times the pooled prior."""

import math
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Singles
from igtsim.core.population.site_kernels import fetch, log_integral, log_value, whitened
from igtsim.core.population.small_matrices import blend, diagonalise, inverse, root, sandwiched
from igtsim.jit import compiled
from igtsim.jit.vectors import TILE, exp, full_tile, if_less, load_tile, smaller, store, tiles, total

_CHUNK = 8  # tiles of points whose coordinates stay in the cache


class Stepping(NamedTuple):
    """See `Tuning`."""

    step: float
    ridge: float
    trust: float
    rise: float
    slack: float


@compiled
def parts_of(roots: Singles, z: Singles, start: int, base: Singles) -> Singles:
    """By site and point, from the point `start` on: its value over exp(`base`)."""
    found, point = tiles(len(roots) * len(base) // TILE).reshape(len(roots), -1), tiles(len(z)).reshape(-1, TILE)
    for first in range(0, len(base), TILE):
        fetch(z, start + first, point)
        for s in range(len(roots)):
            level = smaller(log_value(roots, s, point) - load_tile(base, first), 40.0)
            store(exp(if_less(level, -30.0, -200.0, level)), found, s, first)
    return found


@compiled
def moments(roots: Singles, z: Singles, start: int, parts: Singles, weights: Singles) -> Floats:
    """By site and each of two rows of weights: the sums of the products of its whitened coordinates and 1."""
    d, count = len(z), parts.shape[1]
    found, points = np.zeros((len(roots), 2, d + 1, d + 1)), tiles(_CHUNK * d).reshape(_CHUNK, d, TILE)
    white = tiles(_CHUNK * (d + 5)).reshape(_CHUNK, d + 5, TILE)  # then 1, both weights, and those times a coordinate
    for first in range(0, count, _CHUNK * TILE):
        size = min(_CHUNK, (count - first) // TILE)
        for n in range(size):
            fetch(z, start + first + n * TILE, points[n])
            store(full_tile(1.0), white, n, d)
        for s in range(len(roots)):
            for n in range(size):
                for j in range(d):
                    store(whitened(roots, s, j, points[n]), white, n, j)
                for kind in range(2):
                    place = first + n * TILE
                    store(load_tile(parts, s, place) * load_tile(weights, kind, place), white, n, d + 1 + kind)
            for i in range(d + 1):
                for n in range(size):
                    for kind in range(2):
                        store(load_tile(white, n, d + 1 + kind) * load_tile(white, n, i), white, n, d + 3 + kind)
                for j in range(i + 1):
                    one, other = full_tile(0.0), full_tile(0.0)
                    for n in range(size):
                        one += load_tile(white, n, d + 3) * load_tile(white, n, j)
                        other += load_tile(white, n, d + 4) * load_tile(white, n, j)
                    found[s, 0, j, i] = found[s, 0, i, j] = found[s, 0, i, j] + total(one)
                    found[s, 1, j, i] = found[s, 1, i, j] = found[s, 1, i, j] + total(other)
    return found


@compiled
def _bound(site: Floats, centre: Floats, axes: Floats, whitening: Floats, rise: float) -> None:
    """Keeps its slope at the centre, and bends it down as far as it takes not to rise for ever."""
    d = len(axes)
    bends, basis, slopes = sandwiched(axes, site), np.zeros((d, d + 1)), np.zeros(d)
    for i in range(d):
        for j in range(d + 1):
            slopes[i] -= site[i, j] * centre[j]
    for i in range(d):
        for j in range(d):
            basis[i, j] = whitening[i, j]
            basis[i, d] += axes[i, j] * slopes[j]
    diagonalise(bends, basis)
    for k in range(d):
        bends[k, k] = max(bends[k, k], basis[k, d] ** 2 / (2 * rise))
    for i in range(d):
        for j in range(d):
            bend = 0.0
            for k in range(d):
                bend += basis[k, i] * basis[k, j] * bends[k, k]
            site[i, j] = bend
            slopes[i] += bend * centre[j]
        site[i, d] = site[d, i] = -slopes[i]


@compiled
def stepped(
    table: Floats, sums: Floats, pooled: Floats, axes: Floats, whitening: Floats, unit: float, how: Stepping
) -> Floats:
    """From each site's own moments, towards those that are wanted. `unit` is the log mass that a point stands for.

    `pooled` is the prior as a site, `axes` the transpose of its covariance's root, and `whitening` that root's inverse.
    """
    found, d, eye = np.empty(table.shape), len(axes), np.zeros(pooled.shape)
    for i in range(d + 1):
        eye[i, i] = 1.0
    for s in range(len(table)):
        site, own, wanted, ridge = table[s], sums[s, 0], sums[s, 1], how.ridge * d
        change = min(max(math.log((wanted[d, d] + 1) / (own[d, d] + 1)), -1.5), 1.5)
        # A site with few points stays as it is, as both sums also get some points' worth of its exact moments.
        now, aim = blend(own, eye, 1.0, ridge), blend(wanted, eye, math.exp(-max(change, 0.0)), ridge)
        aim = blend(now, aim, (1 - how.step) / now[d, d], how.step / aim[d, d])
        turn = root(blend(site, pooled, 1.0, 1.0))
        turn[d, d] = 1.0
        normal = sandwiched(turn, inverse(blend(now, now, 1 / now[d, d], 0.0)))
        aimed = sandwiched(turn, inverse(aim))
        new = blend(site, blend(aimed, normal, 1.0, -1.0), 1.0, 1.0)
        _bound(new, inverse(aimed)[d], axes, whitening, how.rise)
        # The new shape keeps the old one's mass, as far as that is normal. Where it is far from that, it is cut short.
        move = blend(new, site, 1.0, -1.0)
        move[d, d] += 2 * (log_integral(normal, move) - log_integral(normal, blend(eye, eye, 0.0, 0.0)))
        gap = abs(log_integral(blend(site, move, 1.0, 1.0), pooled) - log_integral(site, pooled))
        new = blend(
            site, move if gap < math.inf else eye, 1.0, 1 / max(gap / how.trust, 1.0) if gap < math.inf else 0.0
        )
        new[d, d] -= 2 * change
        # A site that strayed to where there are no points would never be corrected.
        new[d, d] += 2 * max(log_integral(new, pooled) - math.log(how.slack * (wanted[d, d] + 1)) - unit, 0.0)
        for i in range(d + 1):
            for j in range(d + 1):
                found[s, i, j] = new[i, j]
    return found
