"""Between the unit cube and probit space, where the prior is a standard normal."""

import math

import numpy as np

from igtsim.arrays import Floats, Reals, Singles
from igtsim.jit import compiled
from igtsim.jit.vectors import TILE, exp, full_tile, if_less, larger, load_tile, smaller, store

_EDGE, _KNOTS_PER_UNIT = 8.0, 64  # the prior has 6e-16 of its mass beyond the edge


def _cubic_pieces() -> Floats:
    """The normal distribution function as Hermite cubics: good to 1e-10, at a tenth of erfc's cost."""
    knots = np.arange(-_EDGE * _KNOTS_PER_UNIT, _EDGE * _KNOTS_PER_UNIT + 2) / _KNOTS_PER_UNIT
    value = np.array([math.erfc(-knot / math.sqrt(2)) / 2 for knot in knots])
    slope = np.exp(-(knots**2) / 2) / math.sqrt(2 * math.pi) / _KNOTS_PER_UNIT
    rise, left, right = np.diff(value), slope[:-1], slope[1:]
    return np.column_stack([value[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


_PIECES = _cubic_pieces()


@compiled
def _interpolate(z: Floats, pieces: Floats) -> Floats:
    unit = np.empty_like(z)
    for i in range(len(z)):
        position = (min(max(z[i], -_EDGE), _EDGE) + _EDGE) * _KNOTS_PER_UNIT
        piece = np.uint32(position)
        x = position - piece
        unit[i] = pieces[piece, 0] + x * (pieces[piece, 1] + x * (pieces[piece, 2] + x * pieces[piece, 3]))
    return unit


def _tail_polynomial() -> Singles:
    """The mass beyond x is exp(−x² / 2) times this polynomial in 1 / (1 + x / 4), to 7 digits. Highest power first."""

    def ratio(near: Floats) -> Floats:
        return np.array([math.erfc(x / math.sqrt(2)) / 2 * math.exp(x * x / 2) for x in 4 / near - 4])

    fitted = np.polynomial.Chebyshev.interpolate(ratio, 9, (1 / (1 + _EDGE / 4), 1))
    return fitted.convert(kind=np.polynomial.Polynomial).coef[::-1].astype(np.float32)


TAIL = _tail_polynomial()


@compiled
def tiles_to_cube(z: Singles, tail: Singles, unit: Floats) -> None:
    for first in range(0, len(z), TILE):
        value = load_tile(z, first)
        x = smaller(larger(value, 0.0 - value), _EDGE)
        near, beyond = 4.0 / (4.0 + x), full_tile(0.0)
        for power in range(len(tail)):
            beyond = beyond * near + tail[power]
        beyond *= exp(x * x * -0.5)
        store(if_less(value, 0.0, beyond, 0.0 - beyond), unit, first)
    for n in range(len(unit)):  # in double precision, which has room just under 1
        unit[n] += 1.0 if unit[n] < 0 else 0.0


def to_cube(z: Reals) -> Floats:
    """Whole tiles of singles take a faster way, which is as precise as they are."""
    if z.dtype == np.float32 and z.size % TILE == 0:
        tiles_to_cube(z.ravel(), TAIL, unit := np.empty(z.size))
        return unit.reshape(z.shape)
    return _interpolate(np.ravel(z).astype(float, copy=False), _PIECES).reshape(z.shape)


def from_cube(points: Floats) -> Floats:
    from scipy.special import ndtri

    return np.ascontiguousarray(np.clip(ndtri(points), -_EDGE, _EDGE))


def log_prior(z: Reals) -> Floats:
    return -0.5 * (np.einsum("in,in->n", z, z, dtype=float) + len(z) * math.log(2 * math.pi))
