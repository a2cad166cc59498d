"""The highest point of a target on the closed unit cube: damped Newton steps from several starts at once.

The search moves along a line for each axis, which is folded onto [0, 1] and bent to meet its ends level. A peak on a
face or a corner is then an ordinary smooth one, no step can leave the cube, and thin ridges along faces are widened.

Derivatives are differences along the Hessian's own axes, over lengths that suit the curvature of each. That keeps them
clear of rounding errors, so the search can use the rough likelihood. The winner takes its last steps on the exact one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats
from igtsim.core import maximum_kernels as kernels
from igtsim.core.target import Target

Height = Callable[[Floats], Floats]

_SCOUTS = 6  # times the square of the dimension
_STEPS, _HELD_STEPS = 24, 8
_PATIENCE = 1000.0  # a climber goes on if so many of its first gains would catch the leader, and fewer of later ones
_TOLERANCE = 1e-3
_NEAR = 0.05  # climbers this close are on their way to the same peak
_ROUGH_DROP, _EXACT_DROP = 4e-4, 4e-7  # of a probe. Single precision's errors are about 1e-5.


class Maximum(NamedTuple):
    point: Floats
    value: float


def maximise(
    target: Target,
    draws: Floats,
    rng: np.random.Generator,
    log_prior: Height | None = None,
    effort: int = 1,
    starts: Floats | None = None,
) -> Maximum:
    """Of the target plus `log_prior`. `draws` are points where it is high, a column each; there may be none.

    Without `log_prior`, no point that the target was ever asked about is higher than the result. A target that has
    been asked anything is taken to know the draws; otherwise no draw is higher. `effort` multiplies climbers and steps.

    A peak can be too thin for any draw to land on. So it also climbs from each of `starts`, however low, and at first
    keeps to the faces that the start lies on. NaN in a start stands for the best point's coordinate.
    """
    if (dimension := target.dimension) == 0:
        return Maximum(np.empty(0), float(target(np.empty((0, 1)))[0]))
    height = target
    if log_prior:
        height = Target(
            lambda points: target(points) + log_prior(points),
            dimension,
            lambda points: target.rough(points) + log_prior(points),
        )
        draws = np.column_stack([draws, target.best_point])
    searched = height.best_value > -math.inf
    if draws.size and not searched:
        height.rough(draws)
    luck = rng.random((dimension, _SCOUTS * effort * dimension * (dimension if searched else max(dimension, 8)), 2))
    scouts = kernels.scout(np.ascontiguousarray(draws, dtype=float), height.best_point, luck)
    starts = np.empty((dimension, 0)) if starts is None else np.where(np.isnan(starts), scouts[:, :1], starts)
    climbers = kernels.spread_out(
        scouts, _doubles(height.rough, scouts), effort * dimension, np.ascontiguousarray(starts)
    )
    winner = _climb(height.rough, climbers, _ROUGH_DROP, effort)
    _climb(height, kernels.anew(winner, math.sqrt(_EXACT_DROP / _ROUGH_DROP)), _EXACT_DROP, effort)
    return Maximum(height.best_point, height.best_value)


def _climb(height: Height, climbers: Floats, drop: float, effort: int) -> Floats:
    """The climber that got highest."""
    leader, tolerance, near = climbers[0].copy(), _TOLERANCE / effort**2, _NEAR / effort**2
    stencils = kernels.stencils(climbers)
    for step in range(_STEPS * effort):
        tries = kernels.newton_steps(climbers, _doubles(height, stencils), drop)
        patience = effort * _PATIENCE / (1 + step)
        climbers, stencils = kernels.advance(
            climbers, _doubles(height, tries), leader, tolerance, patience, near, step < _HELD_STEPS
        )
        if not len(climbers):
            break
    return leader


def _doubles(height: Height, points: Floats) -> Floats:
    """The heights in an array that the kernels may change, and of the one type that they are compiled for."""
    return np.array(height(points), dtype=float)
