"""A fit's maximum likelihood, and BIC."""

import math

import numpy as np

from igtsim.arrays import Floats
from igtsim.bench.bench import Bench
from igtsim.bench.fitted import Fitted
from igtsim.core.maximum import maximise
from igtsim.core.target import FitFailure
from igtsim.models.model import Model

_ENOUGH = 128  # draws to start from


def maximum_row(bench: Bench, fitted: Fitted, rng: np.random.Generator, effort: int = 1) -> dict[str, float]:
    """The maximum is sought over the priors' ranges, whatever their shapes. A failed fit gives NaN."""
    model, target, draws = fitted.model, fitted.target, fitted.estimate.draws.points
    highest = fitted.estimate.evidence.log_evidence  # NaN or −∞ holds for the maximum too
    if math.isfinite(highest):
        if not all(parameter.is_uniform for parameter in model.free):
            # A narrow prior squeezes most of the range into the last digits of its cube.
            draws = to_flat(model, np.column_stack([target.best_point, draws]))
            target = bench.target(flattened(model), fitted.trials)
        elif fitted.estimate.draws.history is not None:  # the target has seen them all
            draws = draws[:, :_ENOUGH]
        elif draws.size:
            target.rough(draws)  # it remembers the best
        try:
            highest = maximise(target, draws, rng, effort=effort, starts=flat_starts(model)).value
        except FitFailure:
            highest = math.nan
    return {"max_log_likelihood": highest, "bic": -2 * highest + len(model.free) * math.log(len(fitted.trials))}


def flattened(model: Model) -> Model:
    """The model with uniform priors on the same ranges."""
    return model.replacing([p.with_prior((p.low, p.high), within=(p.low, p.high)) for p in model.free])


def flat_starts(model: Model) -> Floats:
    """The model's `starts` on the cube of `flattened(model)`, a column each, with NaN for what they do not name."""
    rows = [[(start.get(p.name, math.nan) - p.low) / (p.high - p.low) for start in model.starts] for p in model.free]
    return np.array(rows).reshape(len(rows), len(model.starts)).clip(0, 1)


def to_flat(model: Model, points: Floats) -> Floats:
    """Points of the model's cube, on the cube of `flattened(model)`."""
    flat = np.empty_like(points)
    for row, parameter, unit in zip(flat, model.free, points, strict=True):
        row[:] = (parameter.from_unit(unit) - parameter.low) / (parameter.high - parameter.low)
    return flat
