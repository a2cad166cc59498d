"""Randomised quasi-Monte Carlo for round distributions: runs of draws that are spread evenly, yet each truly random.

A run is one tile. Its directions are a fixed, even set, turned at random, and it has one radius from each of as many
equally likely shells. On these models' posteriors that leaves a third of the variance that Sobol points leave.
"""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from igtsim.arrays import Floats, Ints, Singles
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import TILE, full_tile, larger, load_tile, log, smaller, store

RUN = TILE
_REACH, _KNOTS_PER_UNIT = 20, 32  # of a table of radii, in the log odds of being exceeded
_SHELL_GAP = 2.5  # how far apart the first and last shells count, against 2 for opposite directions


@cache
def _directions(dimension: int) -> Singles:
    """One for each shell. They have pushed each other apart, those of near shells most."""
    x = np.random.default_rng(0).standard_normal((RUN, dimension))  # any start will do: this is a constant
    shells = (_SHELL_GAP / RUN * (np.arange(RUN) - np.arange(RUN)[:, None])) ** 2 + np.diag(np.full(RUN, np.inf))
    for _ in range(100):
        x /= np.sqrt((x * x).sum(axis=1, keepdims=True))
        push = 2 / RUN / np.sqrt(2 - 2 * x @ x.T + shells)
        x += x * push.sum(axis=1, keepdims=True) - push @ x
    return np.ascontiguousarray(x.T / np.sqrt((x * x).sum(axis=1)), np.float32)


def _radii(dimension: int, dof: int) -> Singles:
    """The quantiles of the distance from the centre: a row for Student's t, and one for the normal."""
    logs = np.linspace(-30 / dimension, 7, 8000)
    squares, wanted = np.exp(2 * logs), np.linspace(-_REACH, _REACH, 2 * _REACH * _KNOTS_PER_UNIT + 1)
    rows = []
    for falling in ((dof + dimension) / 2 * np.log1p(squares / dof), squares / 2):
        masses = np.exp(np.maximum(dimension * logs - falling - (dimension * logs - falling).max(), -200))
        odds = masses.cumsum()[:-1] / masses[::-1].cumsum()[-2::-1]
        rows.append(np.exp(np.interp(wanted, np.log(odds), (logs[1:] + logs[:-1]) / 2)))
    return np.array(rows, np.float32)


@inlined
def _turn(points: Singles, normals: Singles) -> None:
    """By a uniformly random rotation or reflection: each mirror takes one more axis to a random direction."""
    start = 0
    for axis in range(len(points)):
        length = np.float64(0)
        for i in range(axis + 1):  # in double precision, so that the first axis is left as it is half of the time
            length += np.float64(normals[start + i]) ** 2
        last = normals[start + axis] - math.sqrt(length)
        normals[start + axis], squared, along = last, 1e-30, full_tile(0.0)
        for i in range(axis + 1):
            squared += normals[start + i] * normals[start + i]
            along += load_tile(points, i) * normals[start + i]
        along *= 2 / squared
        for i in range(axis + 1):
            store(load_tile(points, i) - along * normals[start + i], points, i)
        start += axis + 1


@inlined
def _find_radii(shells: Singles, luck: Singles, table: Singles) -> None:
    """Replaces each shell's uniform number by the radius that far through the shell."""
    below, above = load_tile(shells, 0) + load_tile(luck, 0), (RUN - load_tile(shells, 0)) - load_tile(luck, 0)
    store((smaller(larger(log(below / above), -_REACH), _REACH - 0.001) + _REACH) * _KNOTS_PER_UNIT, luck, 0)
    for n in range(RUN):
        knot = np.uint32(luck[n])
        luck[n] = table[knot] + (luck[n] - np.float32(knot)) * (table[knot + np.uint32(1)] - table[knot])


@compiled
def place(
    runs: Ints,
    means: Floats,
    roots: Floats,
    design: tuple[Singles, ...],
    luck: tuple[Singles, ...],
    points: Singles,
    z: Singles,
) -> None:
    """runs[k] independent runs from each Student-t component, then runs[-1] from the standard normal if it has one.

    `points` is room for one run.
    """
    (directions, radii, shells), (normals, uniforms), run = design, luck, 0
    for k in range(len(runs)):
        from_prior = k == len(means)
        for _ in range(runs[k]):
            _find_radii(shells[0], uniforms[run], radii[1 if from_prior else 0])
            for i in range(len(z)):
                store(load_tile(directions, i) * load_tile(uniforms, run), points, i)
            _turn(points, normals[run])
            for i in range(len(z)):
                value = load_tile(points, i) if from_prior else full_tile(0.0)
                for j in range(0 if from_prior else i + 1):
                    value += load_tile(points, j) * roots[k, i, j]
                store(value if from_prior else value + means[k, i], z, i, run * RUN)
            run += 1


@cache
def design(dimension: int, dof: int) -> tuple[Singles, Singles, Singles]:
    """What all runs share: the directions, the table of radii, and the shells' numbers."""
    return _directions(dimension), _radii(dimension, dof), np.arange(RUN, dtype=np.float32)[None]


def luck(dimension: int, runs: int, rng: np.random.Generator) -> tuple[Singles, Singles]:
    """For each run: normal numbers for its turn, and uniform ones for its radii."""
    return rng.standard_normal((runs, dimension * (dimension + 1) // 2), np.float32), rng.random(
        (runs, RUN), np.float32
    )


def allot(shares: Iterable[float], count: int) -> list[int]:
    """Whole runs for about `count` draws. Two are the fewest whose spread gives an error."""
    return [max(int(share * (count / RUN) + 0.5), 2) for share in shares]
