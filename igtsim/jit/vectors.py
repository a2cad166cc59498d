"""Number types for compiled code that hold many values, so that plain arithmetic is vector instructions.

numba vectorises long loops only, and none with `exp` or `log`. A `Vector` has `LANES` doubles, one for each chain of a
hierarchy. A `Tile` has `TILE` singles, one for each point.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir

from igtsim import jit
from igtsim.arrays import Floats, Singles
from igtsim.jit import VectorType, intrinsic, types
from igtsim.jit.lanes import DOUBLE, SINGLE, Lanes

LANES, TILE = 16, 64
Vector: TypeAlias = Any  # in annotations
Tile: TypeAlias = Any
VECTOR, _TILE = VectorType(ir.VectorType(ir.DoubleType(), LANES)), VectorType(ir.VectorType(ir.FloatType(), TILE))


def _apply(operation: Any, result: Any, context: Any, builder: Any, kinds: Sequence[Any], values: Any) -> Any:
    """`operation` takes `Lanes` and LLVM values. A plain number goes into every lane."""
    precision, scalar = (SINGLE, types.float32) if result == _TILE else (DOUBLE, types.float64)
    lanes = Lanes(builder, precision, result.layout.count)
    vectors = [
        value if kind == result else lanes.broadcast(context.cast(builder, value, kind, scalar))
        for kind, value in zip(kinds, values, strict=True)
    ]
    return operation(lanes, *vectors)


def _lanewise(operation: Callable[..., Any], otherwise: Any = VECTOR) -> Any:
    def typed(typing_context: Any, *kinds: Any) -> Any:
        result = _TILE if _TILE in kinds else otherwise

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [builder.extract_value(arguments[0], i) for i in range(len(kinds))]
            return _apply(operation, result, context, builder, kinds, values)

        return result(types.StarArgTuple.from_types(kinds)), generate

    return intrinsic(typed)


def _operator(symbols: tuple[Any, ...], operation: Callable[..., Any]) -> None:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _apply(operation, signature.return_type, context, builder, signature.args, arguments)

    for symbol in symbols:
        jit.vector_operator(symbol, generate)


def _if_less(lanes: Lanes, a: Any, b: Any, x: Any, y: Any) -> Any:
    return lanes.builder.select(lanes.builder.fcmp_ordered("<", a, b), x, y)


def _reduction(name: str, *start: float) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = ir.FloatType()
        kind = ir.FunctionType(single, [single] * len(start) + [_TILE.layout])
        function = jit.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.{name}.v{TILE}f32")
        return builder.call(function, [*map(single, start), *arguments], fastmath=("reassoc", "nnan"))

    return intrinsic(lambda typing_context, tile: (types.float32(_TILE), generate))


_operator((operator.add, operator.iadd), Lanes.add)
_operator((operator.sub, operator.isub), Lanes.sub)
_operator((operator.mul, operator.imul), Lanes.mul)
_operator((operator.truediv, operator.itruediv), Lanes.div)

full, full_tile = (_lanewise(lambda lanes, value: value, kind) for kind in (VECTOR, _TILE))
exp, log, sqrt = _lanewise(Lanes.exp), _lanewise(Lanes.log), _lanewise(Lanes.sqrt)
decay = _lanewise(Lanes.decay)
if_less = _lanewise(_if_less)  # if_less(a, b, x, y) is x in the lanes where a < b, and y in the others
# Where the first is NaN, these give the second.
larger = _lanewise(lambda lanes, a, b: _if_less(lanes, b, a, a, b))
smaller = _lanewise(lambda lanes, a, b: _if_less(lanes, a, b, a, b))
total, highest = _reduction("fadd", 0.0), _reduction("fmax")  # of a tile's lanes


def _pointer(context: Any, builder: Any, kinds: Sequence[Any], arguments: Any, vector: Any) -> Any:
    """To a vector's worth of a C-ordered array, from [index] on. A missing last index is 0."""
    fields, whole = jit.array_fields(context, builder, kinds[0], arguments[0]), ir.IntType(64)
    offset = whole(0)
    for axis in range(kinds[0].ndim):
        offset = builder.mul(offset, builder.extract_value(fields.shape, axis))
        if axis < len(kinds[1]):
            place = context.cast(builder, builder.extract_value(arguments[1], axis), kinds[1][axis], types.int64)
            offset = builder.add(offset, place)
    stored = ir.VectorType(context.get_value_type(kinds[0].dtype), vector.layout.count)
    return builder.bitcast(builder.gep(fields.data, [offset]), stored.as_pointer()), stored


def converted(builder: Any, value: Any, layout: Any) -> Any:
    return (builder.fpext if layout.element == ir.DoubleType() else builder.fptrunc)(value, layout)


def _fits(array: Any, index: Any) -> bool:
    return array.layout == "C" and array.ndim - len(index) in (0, 1)


def _loader(vector: Any) -> Any:
    def typed(typing_context: Any, array: Any, *index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer, _ = _pointer(context, builder, signature.args, arguments, vector)
            return converted(builder, builder.load(pointer, align=4), vector.layout)

        return (vector(array, types.StarArgTuple.from_types(index)), generate) if _fits(array, index) else None

    return intrinsic(typed)


load, load_tile = _loader(VECTOR), _loader(_TILE)  # (array, *index), from either precision


@intrinsic
def store(typing_context: Any, value: Any, array: Any, *index: Any) -> Any:
    """Puts a vector or a tile where `load` or `load_tile` would find it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, stored = _pointer(context, builder, signature.args[1:], arguments[1:], value)
        builder.store(converted(builder, arguments[0], stored), pointer, align=4)
        return context.get_dummy_value()

    return (types.void(value, array, types.StarArgTuple.from_types(index)), generate) if _fits(array, index) else None


@jit.compiled
def lined_up(size: int) -> Floats:
    """Room for doubles that starts on a cache line, or every vector would straddle two."""
    room = np.empty(size + 8)
    first = 8 - np.int64(room.ctypes.data) // 8 % 8
    return room[first : first + size]


@jit.compiled
def tiles(count: int) -> Singles:
    """The same for tiles, end to end."""
    return lined_up(count * TILE // 2).view(np.float32)
