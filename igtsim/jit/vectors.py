"""A number type for compiled code that holds `LANES` doubles, so that plain arithmetic is vector instructions.

numba vectorises long loops only. Small matrices have short ones, so there each lane holds a matrix of its own.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from igtsim import jit
from igtsim.jit import intrinsic, types
from igtsim.jit.lanes import DOUBLE, Lanes

LANES = 16
Vector = Any  # in annotations
_TYPE = jit.new_number_type("Vector", ir.VectorType(ir.DoubleType(), LANES))


def _lanewise(operation: Callable[..., Any]) -> Any:
    """A function of vectors, from one of `Lanes` and LLVM values. A plain number goes into every lane."""

    def typed(typing_context: Any, *values: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes, vectors = Lanes(builder, DOUBLE, LANES), []
            for i, kind in enumerate(values):
                value = builder.extract_value(arguments[0], i)
                plain = kind != _TYPE
                vectors.append(lanes.broadcast(context.cast(builder, value, kind, types.float64)) if plain else value)
            return operation(lanes, *vectors)

        return _TYPE(types.StarArgTuple.from_types(values)), generate

    return intrinsic(typed)


def _operator(symbols: tuple[Any, ...], function: Any) -> None:
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: function(left, right)) if _TYPE in (left, right) else None

    for symbol in symbols:
        jit.overload(symbol, strict=False)(choose)


_operator((operator.add, operator.iadd), _lanewise(Lanes.add))
_operator((operator.sub, operator.isub), _lanewise(Lanes.sub))
_operator((operator.mul, operator.imul), _lanewise(Lanes.mul))
_operator((operator.truediv, operator.itruediv), _lanewise(Lanes.div))

full = _lanewise(lambda lanes, value: value)
exp, log, sqrt = _lanewise(Lanes.exp), _lanewise(Lanes.log), _lanewise(Lanes.sqrt)
# if_less(a, b, x, y) is x in the lanes where a < b, and y in the others.
if_less = _lanewise(lambda lanes, a, b, x, y: lanes.builder.select(lanes.builder.fcmp_ordered("<", a, b), x, y))


def _pointer(context: Any, builder: Any, kinds: tuple[Any, ...], arguments: Any) -> tuple[Any, Any]:
    """To the lanes at [index] of a C-ordered array whose last axis has them, and their type there."""
    fields, offset = jit.array_fields(context, builder, kinds[0], arguments[0]), ir.IntType(64)(0)
    for axis, kind in enumerate(kinds[1]):
        place = context.cast(builder, builder.extract_value(arguments[1], axis), kind, types.int64)
        offset = builder.mul(builder.add(offset, place), builder.extract_value(fields.shape, axis + 1))
    stored = ir.VectorType(context.get_value_type(kinds[0].dtype), LANES)
    return builder.bitcast(builder.gep(fields.data, [offset]), stored.as_pointer()), stored


def _fits(array: Any, index: Any) -> bool:
    return array.layout == "C" and array.ndim == len(index) + 1


@intrinsic
def load(typing_context: Any, array: Any, *index: Any) -> Any:
    """array[index], from either precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_pointer(context, builder, signature.args, arguments)[0], align=4)
        return value if array.dtype == types.float64 else builder.fpext(value, context.get_value_type(_TYPE))

    return (_TYPE(array, types.StarArgTuple.from_types(index)), generate) if _fits(array, index) else None


@intrinsic
def store(typing_context: Any, value: Any, array: Any, *index: Any) -> Any:
    """array[index] = value, in double precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[0], _pointer(context, builder, signature.args[1:], arguments[1:])[0], align=4)
        return context.get_dummy_value()

    right = _fits(array, index) and array.dtype == types.float64
    return (types.void(_TYPE, array, types.StarArgTuple.from_types(index)), generate) if right else None
