"""Algebra on one small symmetric matrix, for compiled code. A call to LAPACK would take longer than the work."""

import math

import numpy as np

from igtsim.arrays import Floats
from igtsim.jit import compiled

_SWEEPS = 12  # of Jacobi's method, which needs about five


@compiled
def blend(one: Floats, other: Floats, weight: float, other_weight: float) -> Floats:
    found = np.empty(one.shape)
    for i in range(len(one)):
        for j in range(len(one)):
            found[i, j] = weight * one[i, j] + other_weight * other[i, j]
    return found


@compiled
def root(matrix: Floats) -> Floats:
    """The Cholesky factor, but for the last corner, which keeps what remains of it. NaN if there is none."""
    found, last = np.zeros(matrix.shape), len(matrix) - 1
    for i in range(len(matrix)):
        for j in range(i + 1):
            entry = matrix[i, j]
            for m in range(j):
                entry -= found[i, m] * found[j, m]
            found[i, j] = entry / found[j, j] if j < i else entry if i == last else np.sqrt(entry)
    return found


@compiled
def inverse(matrix: Floats) -> Floats:
    """Of a positive one, by Gauss and Jordan's elimination."""
    found = blend(matrix, matrix, 1.0, 0.0)
    for k in range(len(found)):
        pivot, found[k, k] = 1 / found[k, k], 1.0
        for j in range(len(found)):
            found[k, j] *= pivot
        for i in range(len(found)):
            if i != k:
                factor, found[i, k] = found[i, k], 0.0
                for j in range(len(found)):
                    found[i, j] -= factor * found[k, j]
    return found


@compiled
def sandwiched(outer: Floats, inner: Floats) -> Floats:
    """outer · inner · outerᵀ. Of `inner`, only as many rows and columns count as `outer` has."""
    size = len(outer)
    found, half = np.empty((size, size)), np.empty(size)
    for i in range(size):
        for j in range(size):
            entry = 0.0
            for m in range(size):
                entry += outer[i, m] * inner[j, m]
            half[j] = entry
        for j in range(i + 1):
            entry = 0.0
            for m in range(size):
                entry += half[m] * outer[j, m]
            found[i, j] = found[j, i] = entry
    return found


@compiled
def diagonalise(matrix: Floats, basis: Floats) -> None:
    """Rotates it until its eigenvalues are on the diagonal, and the rows of `basis` with it."""
    for _ in range(_SWEEPS):
        done = True
        for i in range(len(matrix)):
            for j in range(i):
                if not abs(matrix[i, j]) > 1e-7 * math.sqrt(abs(matrix[i, i] * matrix[j, j])) + 1e-10:
                    continue
                ratio, done = (matrix[i, i] - matrix[j, j]) / (2 * matrix[i, j]), False
                tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(1 + ratio * ratio))
                cosine = 1 / math.sqrt(1 + tangent * tangent)
                sine = tangent * cosine
                for rows in (matrix, basis):
                    for m in range(rows.shape[1]):
                        one, other = rows[j, m], rows[i, m]
                        rows[j, m], rows[i, m] = cosine * one - sine * other, sine * one + cosine * other
                for m in range(len(matrix)):
                    one, other = matrix[m, j], matrix[m, i]
                    matrix[m, j], matrix[m, i] = cosine * one - sine * other, sine * one + cosine * other
        if done:
            break
