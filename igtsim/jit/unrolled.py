"""Compiled code without loops, for small matrices, where a loop's counting would cost more than its arithmetic.

A plain function is run once on symbols, and what it does to them becomes vector instructions.
"""

from collections.abc import Callable
from functools import partialmethod
from typing import Any

from igtsim import jit
from igtsim.jit import VectorType, intrinsic, types
from igtsim.jit.lanes import DOUBLE, INTEGER, Lanes, Value
from igtsim.jit.vectors import LANES, VECTOR, converted

Size = tuple[int, ...]  # its length is part of its type, so a function that takes one is compiled for each length


class Symbol:
    """A `Vector` that is yet to be computed."""

    def __init__(self, lanes: Lanes, value: Value) -> None:
        self.lanes, self.value = lanes, value

    def apply(self, operation: str, *others: Any) -> Any:
        """One of the methods of `Lanes`."""
        values = (each.value if isinstance(each, Symbol) else self.lanes.constant(each) for each in others)
        return Symbol(self.lanes, getattr(self.lanes, operation)(self.value, *values))

    __add__ = __radd__ = partialmethod(apply, "add")
    __mul__ = __rmul__ = partialmethod(apply, "mul")
    __sub__ = partialmethod(apply, "sub")

    def inverse(self) -> "Symbol":
        return Symbol(self.lanes, self.lanes.div(self.lanes.constant(1), self.value))


class Cells:
    """A C-ordered array of either precision, as vectors end to end."""

    def __init__(self, lanes: Lanes, data: Value) -> None:
        self._lanes, self._data = lanes, data
        self._layout = type(lanes.type)(data.type.pointee, LANES)

    def _pointer(self, place: int) -> Value:
        builder = self._lanes.builder
        return builder.bitcast(builder.gep(self._data, [INTEGER(place * LANES)]), self._layout.as_pointer())

    def __getitem__(self, place: int) -> Any:
        loaded = self._lanes.builder.load(self._pointer(place), align=4)
        return Symbol(self._lanes, converted(self._lanes.builder, loaded, self._lanes.type))

    def __setitem__(self, place: int, symbol: Any) -> None:
        builder = self._lanes.builder
        builder.store(converted(builder, symbol.value, self._layout), self._pointer(place), align=4)

    def number(self, place: int) -> Any:
        """One element of an array of doubles, in every lane."""
        builder = self._lanes.builder
        return Symbol(self._lanes, self._lanes.broadcast(builder.load(builder.gep(self._data, [INTEGER(place)]))))


def unrolled(function: Callable[..., Symbol | None]) -> Any:
    """Compiled code calls it with a `Size`, then arrays and vectors. It gets the length, `Cells` and symbols."""

    def typed(typing_context: Any, size: Any, *kinds: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes = Lanes(builder, DOUBLE, LANES)
            given = [
                Symbol(lanes, value)
                if isinstance(kind, VectorType)
                else Cells(lanes, jit.array_fields(context, builder, kind, value).data)
                for kind, value in ((kind, builder.extract_value(arguments[1], n)) for n, kind in enumerate(kinds))
            ]
            result = function(len(size), *given)
            return result.value if result else lanes.constant(0)

        fits = all(kind == VECTOR or kind.layout == "C" for kind in kinds)
        return (VECTOR(size, types.StarArgTuple.from_types(kinds)), generate) if fits else None

    found = intrinsic(typed)
    found.py_func = function  # so that the cache notices edits to it
    return found
