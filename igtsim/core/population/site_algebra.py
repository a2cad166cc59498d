"""A site times a normal prior, which is again a normal, written out for each dimension d. Each lane has its own prior.

Sites are matrices of d + 1 rows, as in `sites`. So is a `prior`, of which only the lower triangle is used.
"""

from functools import reduce
from operator import mul
from typing import Any, NamedTuple

from igtsim.jit.unrolled import Cells, Symbol, unrolled

_FAINTEST = -200.0  # of a log weight: products of less would be subnormal, on which some processors stall


class _Product(NamedTuple):
    level: Any  # its log at its mean
    means: list[Any]
    roots: dict[tuple[int, int], Any]  # L of its precision L·D·Lᵀ
    inverses: list[Any]  # 1 / D


def _product(d: int, site: Cells, prior: Cells) -> _Product:
    roots, scaled, inverses = dict[tuple[int, int], Any](), dict[tuple[int, int], Any](), []
    for j in range(d + 1):
        for i in range(j, d + 1):
            entry = prior[i * (d + 1) + j] + site.number(i * (d + 1) + j)
            for m in range(j):
                entry -= scaled[j, m] * roots[i, m]
            if i == j:
                inverses.append(entry.inverse())
            else:
                scaled[i, j], roots[i, j] = entry, entry * inverses[j]
    means = _solved(roots, [-1 * roots[d, i] for i in range(d)])
    return _Product(-0.5 * entry, means, roots, inverses[:d])


def _solved(roots: dict[tuple[int, int], Any], values: list[Any]) -> list[Any]:
    """L⁻ᵀ times them."""
    for j in reversed(range(len(values))):
        for i in range(j):
            values[i] -= roots[j, i] * values[j]
    return values


def _pairs(d: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(d) for j in range(i)]


@unrolled
def as_site(d: int, mean: Cells, precision: Cells, prior: Cells) -> None:
    """Fills `prior` with a normal that is 1 at its mean."""
    pulls = [sum(precision[max(i, j) * d + min(i, j)] * mean[j] for j in range(d)) for i in range(d)]
    for i in range(d):
        prior[d * (d + 1) + i] = -1 * pulls[i]
        for j in range(i + 1):
            prior[i * (d + 1) + j] = precision[i * d + j]
    prior[d * (d + 2)] = sum(pulls[i] * mean[i] for i in range(d))


@unrolled
def factors_of(d: int, site: Cells, prior: Cells, factors: Cells) -> Symbol:
    """Keeps the d·(d + 3) / 2 numbers that `place` takes. Returns the product's log integral, without its 2π."""
    level, means, roots, inverses = _product(d, site, prior)
    widths = [inverse.apply("sqrt") for inverse in inverses]
    for place, value in enumerate([*means, *widths, *(roots[pair] for pair in _pairs(d))]):
        factors[place] = value
    return level + reduce(mul, widths).apply("log")


@unrolled
def place(d: int, factors: Cells, point: Cells) -> None:
    """Turns standard normals into a draw."""
    roots = {pair: factors[2 * d + n] for n, pair in enumerate(_pairs(d))}
    for i, shift in enumerate(_solved(roots, [point[i] * factors[d + i] for i in range(d)])):
        point[i] = factors[i] + shift


def _weighed(d: int, product: _Product, highest: Any, sums: Cells) -> tuple[Any, Any, Any]:
    """The new highest level, in whose units the sums are kept; what that leaves of them; and this product's weight."""
    gap = product.level - highest
    ratio, higher = (-1 * gap.apply("abs")).apply("max", _FAINTEST).apply("exp"), highest.apply("lt", product.level)
    kept, weight = higher.apply("select", ratio, 1), higher.apply("select", 1, ratio)
    weight *= reduce(mul, product.inverses).apply("sqrt")
    sums[d * (d + 2)] = sums[d * (d + 2)] * kept + weight
    return higher.apply("select", product.level, highest), kept, weight


@unrolled
def add_integral(d: int, site: Cells, prior: Cells, highest: Symbol, sums: Cells) -> Symbol:
    """To the last corner of `sums`. Returns the highest level so far."""
    return _weighed(d, _product(d, site, prior), highest, sums)[0]


@unrolled
def add_moments(d: int, site: Cells, prior: Cells, mean: Cells, highest: Symbol, sums: Cells) -> Symbol:
    """The same, and the product's moments about the prior's mean to the rest of the lower triangle."""
    product, covariance = _product(d, site, prior), dict[tuple[int, int], Any]()
    highest, kept, weight = _weighed(d, product, highest, sums)
    shifts = [product.means[i] - mean[i] for i in range(d)]
    for j in reversed(range(d)):  # Takahashi, Fagan and Chin (1973)
        sums[d * (d + 1) + j] = sums[d * (d + 1) + j] * kept + weight * shifts[j]
        for i in reversed(range(j, d)):
            entry = product.inverses[j] if i == j else -1 * product.roots[d - 1, j] * covariance[d - 1, i]
            for k in range(j + 1, d - (i > j)):
                entry -= product.roots[k, j] * covariance[max(i, k), min(i, k)]
            covariance[i, j] = entry
            sums[i * (d + 1) + j] = sums[i * (d + 1) + j] * kept + weight * (entry + shifts[i] * shifts[j])
    return highest


@unrolled
def slopes_of(d: int, sums: Cells, precision: Cells, by_mean: Cells, by_covariance: Cells) -> None:
    """Of the log of the summed integrals, from their moments."""
    share = sums[d * (d + 2)].inverse()
    for i in range(d):
        by_mean[i] = share * sum(precision[i * d + j] * sums[d * (d + 1) + j] for j in range(d))
        half = [sum(precision[i * d + m] * sums[max(m, j) * (d + 1) + min(m, j)] for m in range(d)) for j in range(d)]
        for j in range(i + 1):
            whole = sum(half[m] * precision[j * d + m] for m in range(d))
            by_covariance[i * d + j] = by_covariance[j * d + i] = 0.5 * (share * whole - precision[i * d + j])
