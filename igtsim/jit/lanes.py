"""Arithmetic on several parameter vectors at once, as LLVM vector instructions.

numba has no vector `exp` or `log`, so they are polynomials here. NaN passes through everything.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from igtsim import jit

Value = Any  # an llvmlite value
INTEGER = ir.IntType(64)
_FUSE = ("contract",)
_AS_WRITTEN = ("afn",)  # means nothing in arithmetic, but numba gives its own flags to an instruction that has none


class Precision(NamedTuple):
    scalar: Any
    bits: int
    mantissa: int
    bias: int
    width: int  # lanes in 512 bits; LLVM splits them where registers are narrower
    exp_degree: int
    softmax_degree: int  # good to 2e-12 and 5e-6
    log_terms: int


DOUBLE = Precision(ir.DoubleType(), 64, 52, 1023, width=8, exp_degree=12, softmax_degree=8, log_terms=11)
SINGLE = Precision(ir.FloatType(), 32, 23, 127, width=16, exp_degree=6, softmax_degree=4, log_terms=5)


@cache
def _exp_polynomial(degree: int) -> list[float]:
    """Close to the best polynomial for exp on ±log(2)/2 among those that are exactly 1 at 0."""
    half = math.log(2) / 2
    rest = np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r) / r, degree - 1, (-half, half))
    return [1.0, *rest.convert(kind=np.polynomial.Polynomial).coef]


class Lanes:
    def __init__(self, builder: ir.IRBuilder, precision: Precision, width: int) -> None:
        self.builder, self.precision, self.width = builder, precision, width
        self.type, self._bits = ir.VectorType(precision.scalar, width), ir.VectorType(ir.IntType(precision.bits), width)
        builder.function.attributes.alignstack = 64  # or vectors that find no register would straddle cache lines
        builder.function.attributes.add("nounwind")  # llvmlite writes the alignment only beside another attribute
        self._mantissa = self._bits([precision.mantissa] * width)

    def constant(self, value: float) -> Value:
        return self.type([float(value)] * self.width)

    def broadcast(self, scalar: Value) -> Value:
        index = ir.IntType(32)
        first = self.builder.insert_element(self.type(ir.Undefined), scalar, index(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(index, self.width)([0] * self.width))

    def load(self, pointer: Value) -> Value:
        return self.builder.load(self.builder.bitcast(pointer, self.type.as_pointer()), align=4)

    def store(self, value: Value, pointer: Value) -> None:
        self.builder.store(value, self.builder.bitcast(pointer, self.type.as_pointer()), align=4)

    def store_doubles(self, value: Value, pointer: Value) -> None:
        doubles = Lanes(self.builder, DOUBLE, self.width)
        doubles.store(self.builder.fpext(value, doubles.type), pointer)

    def add(self, a: Value, b: Value) -> Value:
        return self.builder.fadd(a, b, flags=_FUSE)

    def sub(self, a: Value, b: Value) -> Value:
        return self.builder.fsub(a, b, flags=_FUSE)

    def mul(self, a: Value, b: Value) -> Value:
        return self.builder.fmul(a, b, flags=_FUSE)

    def div(self, a: Value, b: Value) -> Value:
        return self.builder.fdiv(a, b)

    def abs(self, a: Value) -> Value:
        return self._intrinsic("fabs", a)

    def sqrt(self, a: Value) -> Value:
        return self._intrinsic("sqrt", a)

    def floor(self, a: Value) -> Value:
        return self._intrinsic("floor", a)

    def rint(self, a: Value) -> Value:
        return self._intrinsic("rint", a)

    def fmod(self, a: Value, b: Value) -> Value:
        return self.builder.frem(a, b, flags=_AS_WRITTEN)

    def max(self, a: Value, b: Value) -> Value:
        return self._unless_nan(a, self.ordered(a, b)[0])

    def min(self, a: Value, b: Value) -> Value:
        return self._unless_nan(b, self.ordered(a, b)[1])

    def unfused(self, kind: str, a: Value, b: Value) -> Value:
        """`add`, `sub`, `mul` or `div`, rounded as Python rounds it."""
        return getattr(self.builder, f"f{kind}")(a, b, flags=_AS_WRITTEN)

    def from_c(self, name: str, *arguments: Value) -> Value:
        """The C library's function, a lane at a time. It is slow, and exact where it can be, as for 8 ** 2."""
        b, double = self.builder, ir.DoubleType()
        function = jit.get_or_insert_function(b.module, ir.FunctionType(double, [double] * len(arguments)), name)
        function.attributes.add("nobuiltin")
        result = self.type(ir.Undefined)
        for lane in map(ir.IntType(32), range(self.width)):
            value = b.call(function, [b.fpext(b.extract_element(argument, lane), double) for argument in arguments])
            result = b.insert_element(result, b.fptrunc(value, self.precision.scalar), lane)
        return result

    def lt(self, a: Value, b: Value) -> Value:
        return self.builder.uitofp(self.builder.fcmp_ordered("<", a, b), self.type)

    def le(self, a: Value, b: Value) -> Value:
        return self.builder.uitofp(self.builder.fcmp_ordered("<=", a, b), self.type)

    def eq(self, a: Value, b: Value) -> Value:
        return self.builder.uitofp(self.builder.fcmp_ordered("==", a, b), self.type)

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.builder.select(self.builder.fcmp_unordered("!=", condition, self.constant(0)), a, b)

    def exp(self, x: Value) -> Value:
        power, limit = self._exp_in_range(x, self.precision.exp_degree), (self.precision.bias - 1) * math.log(2)
        return self._where(x, "<", -limit, self.constant(0), self._where(x, ">", limit, self.constant(math.inf), power))

    def log(self, x: Value) -> Value:
        b, c, tiny = self.builder, self.constant, 2.0 ** (1 - self.precision.bias)
        normal = self._where(x, "<", tiny, self.mul(x, c(2.0**100)), x)
        bits = b.bitcast(normal, self._bits)
        # x = 2^exponent · m, with m between √½ and √2; then log m = 2·atanh((m − 1) / (m + 1)).
        exponent = b.ashr(b.sub(bits, b.bitcast(c(math.sqrt(0.5)), self._bits)), self._mantissa)
        m = b.bitcast(b.sub(bits, b.shl(exponent, self._mantissa)), self.type)
        s = self.div(self.sub(m, c(1)), self.add(m, c(1)))
        twos = self.sub(b.sitofp(exponent, self.type), self._where(x, "<", tiny, c(100), c(0)))
        terms = [2 / (2 * n + 1) for n in range(self.precision.log_terms)]
        series = self.mul(s, self._polynomial(terms, self.mul(s, s)))
        finite = self._where(x, "<", math.inf, self.add(self.mul(twos, c(math.log(2))), series), x)
        return self._where(x, "==", 0, c(-math.inf), self._where(x, "<", 0, c(math.nan), finite))

    def log2(self, x: Value) -> Value:
        return self.mul(self.log(x), self.constant(1 / math.log(2)))

    def log10(self, x: Value) -> Value:
        return self.mul(self.log(x), self.constant(1 / math.log(10)))

    def log1p(self, x: Value) -> Value:
        series = [(-1) ** n / (n + 1) for n in range(8)]
        return self._near_zero(x, series, self.log(self.add(x, self.constant(1))))

    def expm1(self, x: Value) -> Value:
        series = [1 / math.factorial(n + 1) for n in range(7)]
        return self._near_zero(x, series, self.sub(self.exp(x), self.constant(1)))

    def tanh(self, x: Value) -> Value:
        c = self.constant
        far = self.sub(c(1), self.div(c(2), self.add(self.exp(self.add(x, x)), c(1))))
        return self._near_zero(x, [1, 0, -1 / 3, 0, 2 / 15, 0, -17 / 315], far)

    def pow(self, base: Value, exponent: Value) -> Value:
        c = self.constant
        size = self.exp(self.mul(exponent, self.log(self.abs(base))))
        size = self._where(self.abs(base), "==", 1, c(1), self._where(exponent, "==", 0, c(1), size))
        half = self.mul(exponent, c(0.5))
        rest = self.sub(half, self.floor(half))  # 0 for an even exponent, and a half for an odd one
        sign = self._where(rest, "==", 0, c(1), self._where(rest, "==", 0.5, c(-1), c(math.nan)))
        return self._where(base, "<", 0, self.mul(sign, size), size)

    def flushed(self, x: Value) -> Value:
        """Keeps a decaying state from becoming subnormal in single precision, on which some processors stall."""
        return self.add(x, self.constant(1e-20)) if self.precision is SINGLE else x

    def softmax_denominator(self, gaps: Sequence[Value]) -> Value:
        """1 + Σ exp(gap), for gaps that are never positive."""
        total = self.constant(1)
        for gap in gaps:
            gap = self._where(gap, "<", -60, self.constant(-60), gap)  # anything less vanishes beside 1
            total = self.add(total, self._exp_in_range(gap, self.precision.softmax_degree))
        return total

    def softmax_weight(self, gap: Value) -> Value:
        """exp of what is never positive. It ends well above the subnormal numbers, on which some processors stall."""
        floor = -75 if self.precision is SINGLE else -700
        weight = self._exp_in_range(
            self._where(gap, "<", floor, self.constant(floor), gap), self.precision.softmax_degree
        )
        return self._where(gap, "<", floor, self.constant(0), weight)

    def decay(self, gap: Value) -> Value:
        """exp of what is never positive, as roughly as a softmax's, and no less than exp(−25)."""
        return self._exp_in_range(self._where(gap, "<", -25, self.constant(-25), gap), self.precision.softmax_degree)

    def ordered(self, a: Value, b: Value) -> tuple[Value, Value]:
        """The greater and the lesser. With a NaN, `b` and `a`."""
        greater = self.builder.fcmp_ordered(">", a, b)
        return self.builder.select(greater, a, b), self.builder.select(greater, b, a)

    def split_exponent(self, x: Value) -> tuple[Value, Value]:
        """m below 2 and a whole n, such that x = m · 2^n. For 0 and NaN, m is x."""
        b, c = self.builder, self.constant
        exponent = b.and_(b.bitcast(x, self._bits), b.bitcast(c(math.inf), self._bits))
        inverse = b.bitcast(b.sub(b.bitcast(c(2.0**self.precision.bias), self._bits), exponent), self.type)
        # Put in the low bits of this number, the exponent is converted without an instruction that AVX2 lacks.
        whole = 2.0**self.precision.mantissa
        biased = b.bitcast(b.or_(b.lshr(exponent, self._mantissa), b.bitcast(c(whole), self._bits)), self.type)
        return self.unfused("mul", x, inverse), self.unfused("sub", biased, c(whole + self.precision.bias))

    def _exp_in_range(self, x: Value, degree: int) -> Value:
        b, c = self.builder, self.constant
        # Adding this rounds to a whole number, and leaves a biased exponent in the low bits.
        rounder = c(1.5 * 2**self.precision.mantissa + self.precision.bias)
        shifted = self.add(self.mul(x, c(1 / math.log(2))), rounder)
        rest = self.sub(x, self.mul(self.sub(shifted, rounder), c(math.log(2))))
        scale = b.bitcast(b.shl(b.bitcast(shifted, self._bits), self._mantissa), self.type)
        return self.mul(self._polynomial(_exp_polynomial(degree), rest), scale)

    def _polynomial(self, coefficients: Sequence[float], x: Value) -> Value:
        if len(coefficients) > 9:  # even and odd terms apart: two short chains finish sooner than one long one
            even, odd = (self._polynomial(coefficients[start::2], self.mul(x, x)) for start in (0, 1))
            return self.add(self.mul(odd, x), even)
        total = self.constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            total = self.add(self.mul(total, x), self.constant(coefficient))
        return total

    def _near_zero(self, x: Value, series: Sequence[float], elsewhere: Value) -> Value:
        """x times the series, where the usual formula would cancel its own digits."""
        return self._where(self.abs(x), "<", 0.01, self.mul(x, self._polynomial(series, x)), elsewhere)

    def _unless_nan(self, a: Value, otherwise: Value) -> Value:
        return self.builder.select(self.builder.fcmp_unordered("uno", a, a), a, otherwise)

    def _where(self, x: Value, comparison: str, limit: float, then: Value, otherwise: Value) -> Value:
        return self.builder.select(self.builder.fcmp_ordered(comparison, x, self.constant(limit)), then, otherwise)

    def _intrinsic(self, name: str, a: Value) -> Value:
        signature = ir.FunctionType(self.type, [self.type])
        function = jit.get_or_insert_function(
            self.builder.module, signature, f"llvm.{name}.v{self.width}f{self.precision.bits}"
        )
        return self.builder.call(function, [a])
