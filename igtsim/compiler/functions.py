"""What Python's, numpy's and scipy's functions mean, in the operations of a program. Each is given a symbol."""

import math
import operator
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np


def _step(kind: str) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        return next(a.recording for a in arguments if hasattr(a, "recording")).symbol(kind, *arguments)

    return apply


select, _pow, _fmod, _floor, _rint, _max, _min, _exp, _log, _log1p = map(
    _step, ("select", "pow", "fmod", "floor", "rint", "max", "min", "exp", "log", "log1p")
)


def power(base: Any, exponent: Any) -> Any:
    """In the fastest form that is right. The recording puts `pow` in its place if a branch depends on the result."""
    recording = (exponent if isinstance(base, Real) else base).recording
    if isinstance(exponent, Real) and exponent in range(-8, 9):
        product = math.prod([base] * abs(int(float(exponent))), start=recording.lift(1.0))
        if exponent in (0, 1, 2):
            return product
        result = 1.0 / product if exponent < 0 else product
    elif isinstance(base, Real) and float(base) > 0:
        result = _exp(exponent * math.log(base))
    elif recording.never_negative(base):
        positive = _exp(exponent * _log(recording.lift(base)))
        result = select(recording.lift(exponent) == 0, 1.0, positive)  # 0 ** 0 is 1
    else:
        return _pow(base, exponent)
    recording.powers[result.node] = tuple(float(a) if isinstance(a, Real) else a for a in (base, exponent))
    return result


def remainder(a: Any, b: Any) -> Any:
    """With the sign of the divisor."""
    rest = _fmod(a, b)
    return select(rest * b < 0, rest + b, rest)


def floor_divide(a: Any, b: Any) -> Any:
    """Not the floor of a / b, which is 10 for 1 // 0.1 where Python says 9."""
    return select(b == 0, a / b, _rint((a - remainder(a, b)) / b))


def python_round(x: Any, digits: int | None = None) -> Any:
    """Python rounds the exact value, so where scaling gives a half, the error of the scaling decides."""
    if not digits:
        return _rint(x)
    scale = 10.0 ** abs(operator.index(digits))
    if digits < 0:
        return _rint(x / scale) * scale
    scaled, (a, b), (c, d) = x * scale, _halves(x), _halves(scale)
    error = a * c - scaled + a * d + b * c + b * d  # Dekker (1971)
    is_half = scaled - _floor(scaled) == 0.5
    return select(is_half * error, _floor(scaled) + (error > 0), _rint(scaled)) / scale


def _halves(x: Any) -> tuple[Any, Any]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def _sign(x: Any) -> Any:
    if x.recording.is_amount(x):  # as a branch, it can share the rule's own `if` on the card
        return np.sign(np.array(x, dtype=object))
    return select(x > 0, 1.0, select(x < 0, -1.0, x))


def _logaddexp(a: Any, b: Any) -> Any:
    gap = _min(a, b) - _max(_max(a, b), -1e300)  # the floor spares −∞ − (−∞)
    return _max(a, b) + _log1p(_exp(gap))


def _clip(x: Any, low: Any, high: Any) -> Any:
    return _min(_max(x, low) if hasattr(x, "recording") or hasattr(low, "recording") else max(x, low), high)


# By the name of the ufunc.
ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{
        name: _step(name) for name in ("exp", "log", "log2", "log10", "log1p", "expm1", "sqrt", "tanh", "floor", "rint")
    },
    "fabs": abs,
    "divide": operator.truediv,
    "power": power,
    "float_power": power,
    "exp2": lambda x: power(2.0, x),
    "remainder": remainder,
    "fmod": _fmod,
    "floor_divide": floor_divide,
    "ceil": lambda x: -_floor(-x),
    "trunc": lambda x: select(x < 0, -_floor(-x), _floor(x)),
    "maximum": _max,
    "minimum": _min,
    "clip": _clip,
    "sign": _sign,
    "conjugate": operator.pos,
    "logaddexp": _logaddexp,
    "expit": lambda x: 1.0 / (1.0 + _exp(-x)),
    "log_expit": lambda x: -_logaddexp(0.0, -x),
    "logit": lambda x: _log(x / (1.0 - x)),
}
