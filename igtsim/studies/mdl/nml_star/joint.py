"""The joint density of parameters and choices, whose maximum NML* takes."""

import numpy as np

from igtsim.arrays import Floats
from igtsim.bench.bench import Bench
from igtsim.bench.maximum import flat_starts, flattened
from igtsim.core.maximum import Maximum, maximise
from igtsim.errors import InputError
from igtsim.models.model import Model
from igtsim.models.parameter import Parameter
from igtsim.task import Trials

_EFFORT = 2


def highest_joint(bench: Bench, model: Model, trials: Trials, near: Floats, rng: np.random.Generator) -> Maximum:
    """The log of likelihood × prior density, on the parameters' own scale, at its highest.

    `near` has values of the free parameters to start from, a column each. The point returned is on that scale too.
    """
    lows, widths = ranges(model)
    shaped = [(i, parameter) for i, parameter in enumerate(model.free) if not parameter.is_uniform]
    constant = -float(np.log(widths[[parameter.is_uniform for parameter in model.free]]).sum())

    def log_prior(points: Floats) -> Floats:
        values = lows + widths * points
        return np.sum([parameter.log_prior(values[i]) for i, parameter in shaped], axis=0)

    target, starts = bench.target(flattened(model), trials), inside_cube(near, lows, widths)
    found = maximise(target, starts, rng, log_prior if shaped else None, _EFFORT, flat_starts(model))
    return Maximum(lows[:, 0] + widths[:, 0] * found.point, found.value + constant)


def ranges(model: Model) -> tuple[Floats, Floats]:
    """The free parameters' lowest values and the widths of their ranges, as columns."""
    lows, highs = np.array([(parameter.low, parameter.high) for parameter in model.free], float).reshape(-1, 2).T
    return lows[:, None], (highs - lows)[:, None]


def inside_cube(values: Floats, lows: Floats, widths: Floats) -> Floats:
    """Off the faces, where a user's model may be undefined."""
    return ((values - lows) / widths).clip(1e-13, 1 - 1e-13)


def require_bounded_priors(model: Model) -> None:
    for parameter in model.free:
        if not (parameter.is_uniform or _is_bounded(parameter)):
            raise InputError(
                f"Model {model.name}: the prior of '{parameter.name}', {parameter.prior}, has no highest density, so "
                "NML* is not defined. Choose a prior whose density is bounded."
            )


def _is_bounded(parameter: Parameter) -> bool:
    """Zooms in on the highest density. A bounded one levels off."""
    values, peaks = parameter.from_unit(np.linspace(0, 1, 257)), []
    for _ in range(8):
        with np.errstate(all="ignore"):
            heights = parameter.log_prior(values)
        best = int(heights.argmax())
        peaks.append(float(heights[best]))
        values = np.linspace(values[max(best - 1, 0)], values[min(best + 1, len(values) - 1)], 41)
    return max(peaks) - max(peaks[:-2]) < 1e-3
