"""Stand-ins for numbers, which record the arithmetic that is done with them."""

import dis
import math
import sys
from collections.abc import Callable
from numbers import Real
from types import FrameType
from typing import Any, NoReturn

import numpy as np

from igtsim.compiler.arrays import SeenByNumpy, watched
from igtsim.compiler.functions import ELEMENTWISE, python_round
from igtsim.compiler.program import Node
from igtsim.compiler.ties import known_signs

OUTSIDE_THE_STATE = "it remembers something outside the state. Keep all that changes in s, and name it in start"
NOT_A_PLAIN_NUMBER = (
    "a value that depends on the parameters or the trials cannot become a plain number. Use numpy's exp, log, sqrt or "
    "floor in place of math's, int and float, and make a new array from the state (s.E * 0), not with numpy.zeros"
)
_TRUE_WHEN = {"lt": {-1}, "le": {-1, 0}, "eq": {0}}  # the signs of a − b for which each comparison holds


class Undecided(BaseException):
    """A rule asked whether a symbol is true. The tracer then runs it again for each answer."""

    def __init__(self, node: int) -> None:
        self.node = node


class Recording:
    def __init__(self) -> None:
        self.numbers: dict[Node, int] = {}  # equal steps share one number
        self.nodes: list[Node] = []
        self.places: list[str] = []
        self.powers: dict[int, tuple[Any, ...]] = {}  # the base and exponent behind each fast form of a power
        self.turn = 0  # counts the rules that have been run, so that a symbol cannot pass from one to another
        self.refusal: TypeError | None = None  # kept, since the rule's own `except` may swallow it
        # Of the branch being run:
        self.answers: dict[int, bool] = {}
        self.assumed: list[int] = []  # nodes that were taken not to be NaN

    def symbol(self, kind: str, *arguments: Any, value: float = 0.0) -> "Symbol":
        node = Node(kind, tuple(self.lift(argument).node for argument in arguments), value)
        if node not in self.numbers:
            self.numbers[node] = len(self.numbers)
            self.nodes.append(node)
            self.places.append(_calling_line())
        return Symbol(self, self.numbers[node])

    def lift(self, value: Any) -> "Symbol":
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, Symbol):
            if value.recording is not self or value.turn != self.turn:
                raise ValueError(OUTSIDE_THE_STATE)
            return value
        if not isinstance(value, Real | np.bool_):
            raise TypeError(f"expected a number, not {type(value).__name__}")
        return self.symbol("constant", value=math.nan if math.isnan(value) else float(value))

    def refuse(self, reason: str) -> NoReturn:
        self.refusal = TypeError(reason)
        raise self.refusal

    def answer(self, number: int) -> bool:
        """Whether a node is true on the branch being run. What is neither below nor above 0 must equal it."""
        if number in self.answers:
            return self.answers[number]
        asked = self.nodes[number]
        if asked.kind in _TRUE_WHEN:
            possible, ordered = {-1, 0, 1}, False
            for earlier, holds in self.answers.items():
                node = self.nodes[earlier]
                if node.kind in _TRUE_WHEN and set(node.arguments) == set(asked.arguments):
                    direction = 1 if node.arguments == asked.arguments else -1
                    possible = {sign for sign in possible if (sign * direction in _TRUE_WHEN[node.kind]) == holds}
                    ordered |= holds
            if len(outcomes := {sign in _TRUE_WHEN[asked.kind] for sign in possible}) == 1:
                if outcomes == {True} and not ordered:
                    self.assume_numbers(number)
                return outcomes.pop()
        raise Undecided(number)

    def assume_numbers(self, comparison: int) -> None:
        self.assumed += [side for side in self.nodes[comparison].arguments if not self.is_amount(Symbol(self, side))]

    def is_amount(self, value: "Symbol") -> bool:
        """A constant, the win, the loss or their difference: these are never NaN."""
        node = self.nodes[value.node]
        parts = [self.nodes[argument] for argument in node.arguments] if node.kind == "sub" else [node]
        return all(part.kind in ("constant", "win", "loss") and math.isfinite(part.value) for part in parts)

    def never_negative(self, value: Any) -> bool:
        """On the branch being run."""
        number, given = self.lift(value).node, {}
        for earlier, holds in self.answers.items():
            if (node := self.nodes[earlier]).kind in ("lt", "le"):
                lower, upper = node.arguments if holds else node.arguments[::-1]
                if self.nodes[lower] == Node("constant"):
                    given[upper] = 1
                elif self.nodes[upper] == Node("constant"):
                    given[lower] = -1
        return known_signs(self.nodes[: number + 1], given)[number] == 1


def _calling_line() -> str:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("igtsim.compiler", "numpy", "scipy")):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"


def _is_numpy_choosing(caller: FrameType) -> bool:
    """On a list of symbols, numpy's maximum, minimum and clip use `<=` or `>=`, which would drop a NaN."""
    written = dis.opname[caller.f_code.co_code[caller.f_lasti]] == "COMPARE_OP"
    return not (written or caller.f_globals.get("__name__", "").startswith("igtsim.compiler"))


def _binary(kind: str, swapped: bool = False) -> Callable[["Symbol", Any], Any]:
    def operation(self: "Symbol", other: Any) -> Any:
        if isinstance(other, np.ndarray) and other.ndim:
            return watched(np.frompyfunc(lambda element: operation(self, element), 1, 1)(np.asarray(other)))
        if not isinstance(other, Symbol | Real):
            other = self.recording.lift(other)
        first, second = (other, self) if swapped else (self, other)
        if kind in ELEMENTWISE:
            return ELEMENTWISE[kind](first, second)
        result = self.recording.symbol(kind, first, second)
        if kind == "le" and _is_numpy_choosing(sys._getframe(1)):
            self.recording.assume_numbers(result.node)
        return result

    return operation


def _unary(name: str) -> Callable[["Symbol"], Any]:
    return lambda self: ELEMENTWISE[name](self)


def _refused(reason: str) -> Callable[..., Any]:
    return lambda self, *_: self.recording.refuse(reason)


class Symbol(SeenByNumpy):
    """In a list, numpy's functions reach the methods of the same name, as they do for any object."""

    def __init__(self, recording: Recording, node: int) -> None:
        self.recording, self.node, self.turn = recording, node, recording.turn

    __add__, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", swapped=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", swapped=True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", swapped=True)
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _binary("floor_divide", swapped=True)
    __mod__, __rmod__ = _binary("remainder"), _binary("remainder", swapped=True)
    __pow__, __rpow__ = _binary("power"), _binary("power", swapped=True)
    __lt__, __gt__ = _binary("lt"), _binary("lt", swapped=True)
    __le__, __ge__ = _binary("le"), _binary("le", swapped=True)
    __eq__ = _binary("eq")
    __and__, __rand__ = __mul__, __rmul__
    __floor__, __ceil__, __trunc__, rint = map(_unary, ("floor", "ceil", "trunc", "rint"))
    exp, exp2, expm1, sqrt, tanh = map(_unary, ("exp", "exp2", "expm1", "sqrt", "tanh"))
    log, log2, log10, log1p, fabs, conjugate = map(_unary, ("log", "log2", "log10", "log1p", "fabs", "conjugate"))
    __round__ = python_round

    __float__ = __int__ = __index__ = _refused(NOT_A_PLAIN_NUMBER)
    __xor__ = __rxor__ = _refused("^ is not a power in Python. Write **")
    __hash__ = _refused(
        "a value that depends on the parameters or the trials cannot be looked up in a dict, a set or a cache. Use if"
    )

    def __abs__(self) -> "Symbol":
        return self.recording.symbol("abs", self)

    def __divmod__(self, other: Any) -> Any:
        return self // other, self % other

    def __ne__(self, other: Any) -> Any:
        return 1.0 - (self == other)

    def __or__(self, other: Any) -> Any:
        return self + other - self * other

    __ror__ = __or__

    def __invert__(self) -> Any:
        return 1.0 - self

    def __neg__(self) -> Any:
        return self * -1.0

    def __pos__(self) -> "Symbol":
        return self

    def __bool__(self) -> bool:
        return self.recording.answer(self.recording.lift(self).node)

    def __deepcopy__(self, _: Any) -> "Symbol":
        return self
