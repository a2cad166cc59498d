"""Compiled loops that evaluate Student-t components at many points: densities, and the expectation step of a fit.

A component's `factors` whiten a point: for each axis i, a shift and then the weights of z_0 … z_i. Its closeness to
the point is 1 / (1 + the whitened point's squared length), and its density is its height times a whole power of that.
Distances are taken in the factors' precision. Powers are always double, for their range.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from igtsim.arrays import Floats, Reals
from igtsim.jit import array_fields, compiled, for_range, intrinsic, types, variable

_TILE, _LANES = 64, 16  # points at a time, and in one vector register
_LEAST_PULL = 1e-24  # less would make products subnormal, which is slow
_FUSE = ("contract",)


@intrinsic
def _closeness(typing_context: Any, tile: Any, factors: Any, component: Any, out: Any) -> Any:
    """Of a tile's points to one component. Written out, as numba would keep the running sums in memory."""

    def generate(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        points, table, result = (array_fields(context, b, signature.args[i], arguments[i]) for i in (0, 1, 3))
        vector, whole = ir.VectorType(context.get_value_type(tile.dtype), _TILE), ir.IntType(64)
        rows, ones = b.bitcast(points.data, vector.as_pointer()), vector([1.0] * _TILE)
        place = variable(b, b.mul(arguments[2], b.extract_value(table.shape, 1)))

        def next_factor() -> Any:
            first = b.insert_element(ones, b.load(b.gep(table.data, [b.load(place)])), whole(0))
            b.store(b.add(b.load(place), whole(1)), place)
            return b.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _TILE)([0] * _TILE))

        def add_product(total: Any, left: Any, right: Any) -> None:
            b.store(b.fadd(b.load(total), b.fmul(left, right, flags=_FUSE), flags=_FUSE), total)

        spread = variable(b, ones)
        with for_range(b, b.extract_value(points.shape, 0)) as i:
            whitened = variable(b, next_factor())
            with for_range(b, b.add(i.index, whole(1))) as j:
                add_product(whitened, next_factor(), b.load(b.gep(rows, [j.index]), align=4))
            add_product(spread, b.load(whitened), b.load(whitened))
        b.store(b.fdiv(ones, b.load(spread)), b.bitcast(result.data, vector.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(tile, factors, types.int64, out), generate


@intrinsic
def _add_products(typing_context: Any, tile: Any, sums: Any, component: Any, weights: Any) -> Any:
    """Adds weights · tile[i] · tile[j], for each j ≤ i, to a register's worth of one component's partial sums."""

    def generate(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        points, table, pulls = (array_fields(context, b, signature.args[i], arguments[i]) for i in (0, 1, 3))
        pointer, whole = ir.VectorType(ir.FloatType(), _LANES).as_pointer(), ir.IntType(64)
        start = b.gep(table.data, [b.mul(arguments[2], b.extract_value(table.shape, 1))])
        place = variable(b, b.bitcast(start, pointer))

        def row(array: Any, index: Any) -> list[Any]:
            first = b.bitcast(b.gep(array.data, [b.mul(index, whole(_TILE))]), pointer)
            return [b.load(b.gep(first, [whole(part)]), align=4) for part in range(_TILE // _LANES)]

        with for_range(b, b.extract_value(points.shape, 0)) as i:
            weighted = [b.fmul(*pair) for pair in zip(row(pulls, whole(0)), row(points, i.index), strict=True)]
            with for_range(b, b.add(i.index, whole(1))) as j:
                total = b.load(b.load(place), align=4)
                for pair in zip(weighted, row(points, j.index), strict=True):
                    total = b.fadd(total, b.fmul(*pair, flags=_FUSE), flags=_FUSE)
                b.store(total, b.load(place), align=4)
                b.store(b.gep(b.load(place), [whole(1)]), place)
        return context.get_dummy_value()

    return types.void(tile, sums, types.int64, weights), generate


@compiled
def _aligned(rows: int, columns: int, like: Reals) -> Reals:
    """Zeros that start on a cache line, so that no vector straddles two."""
    flat = np.zeros(rows * columns + _LANES, like.dtype)
    skip = -np.int64(flat.ctypes.data) % 64 // flat.itemsize
    return flat[skip : skip + rows * columns].reshape(rows, columns)


@compiled
def _fill(tile: Reals, z: Floats, first: int) -> int:
    """With the points from `first` on. Returns how many there were."""
    size = min(_TILE, z.shape[1] - first)
    for i in range(len(z)):
        for n in range(np.uint64(size)):
            tile[i, n] = z[i, np.uint64(first) + n]
    return size


@compiled
def _power(x: float, power: int, large: bool | None) -> float:
    """numba compiles the branch away where `large` is None. Without it, the callers' loops vectorise."""
    if large is not None:
        return x**power
    x2 = x * x
    x4 = x2 * x2
    low = (x if power & 1 else 1.0) * (x2 if power & 2 else 1.0)
    return low * (x4 if power & 4 else 1.0) * (x4 * x4 if power & 8 else 1.0)


def exponent(power: int) -> tuple[int, bool | None]:
    """As `_power` takes it: four bits are spelt out there, which is enough for 24 dimensions."""
    return power, True if power >= 16 else None


@compiled
def density(z: Floats, factors: Reals, heights: Floats, power: int, large: bool | None) -> Floats:
    """Summed over the components."""
    tile, near = _aligned(len(z), _TILE, factors), np.zeros(_TILE, factors.dtype)
    total = np.zeros(z.shape[1] + _TILE)
    for first in range(0, z.shape[1], _TILE):
        _fill(tile, z, first)
        for k in range(len(heights)):
            _closeness(tile, factors, k, near)
            height = heights[k]
            for n in range(_TILE):
                total[np.uint64(first + n)] += height * _power(np.float64(near[n]), power, large)
    return total[: z.shape[1]]


@compiled
def share_out(
    z: Floats,
    weights: Floats,
    factors: Reals,
    heights: Floats,
    power: int,
    large: bool | None,
    means: Floats,
    moments: bool,
) -> tuple[Floats, Floats, Reals]:
    """Each component's share of the weights, its effective number of points, and if asked for, its sums of products.

    Those are of 1 and the points' offsets from its mean, in a triangle, row after row. `factors` are single, and the
    weights sum to about 1.
    """
    components, dimension = means.shape
    tile, near = _aligned(dimension, _TILE, factors), np.zeros(_TILE, np.float32)
    nears, densities = np.zeros((components, _TILE), np.float32), np.zeros((components, _TILE))
    offsets, pulls = _aligned(dimension + 1, _TILE, factors), np.zeros(_TILE, np.float32)
    sums = _aligned(components, (dimension + 1) * (dimension + 2) // 2 * _LANES, factors)
    scale, shares, sizes = np.zeros(_TILE), np.zeros(components), np.zeros(components)
    for n in range(_TILE):
        offsets[0, n] = 1.0
    for first in range(0, len(weights), _TILE):
        size = np.uint64(_fill(tile, z, first))
        for n in range(_TILE):
            scale[n] = 1e-300
        for k in range(components):
            _closeness(tile, factors, k, near)
            height = heights[k]
            for n in range(_TILE):
                nears[k, n] = near[n]
                densities[k, n] = height * _power(np.float64(near[n]), power, large)
                scale[n] += densities[k, n]
        for n in range(size):
            scale[n] = weights[np.uint64(first) + n] / scale[n]
        for n in range(size, np.uint64(_TILE)):
            scale[n] = 0.0
        for k in range(components):
            share, square = 0.0, 0.0
            for n in range(_TILE):
                owned = densities[k, n] * scale[n]
                share += owned
                square += owned * owned
                pulls[n] = max(owned * nears[k, n], _LEAST_PULL)
            shares[k] += share
            sizes[k] += square
            if moments:
                for i in range(dimension):
                    mean = np.float32(means[k, i])
                    for n in range(_TILE):
                        offsets[i + 1, n] = tile[i, n] - mean
                _add_products(offsets, sums, k, pulls)
    for k in range(components):
        shares[k] += 1e-100
        sizes[k] = shares[k] ** 2 / (sizes[k] + 1e-200)
    return shares, sizes, sums.reshape(components, -1, _LANES)
