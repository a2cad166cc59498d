"""Guesses at CPU seconds, for the cases that a dry run cannot time."""

from collections.abc import Sequence

from igtsim.models.model import Model

_SECONDS_PER_TRIAL = 6e-4  # of a model with five parameters, in a sample of 50
_SIMULATED_SHARE = 0.4
_OVERHEAD = 0.3


def fit_seconds(model: Model, trials: Sequence[int]) -> float:
    """Of a hierarchical fit of games of these lengths, with its evidence."""
    return _SECONDS_PER_TRIAL * max(len(model.free) / 5, 1) ** 5 * sum(trials)


def simulated_fit_seconds(model: Model, trials: Sequence[int]) -> float:
    return _OVERHEAD + _SIMULATED_SHARE * fit_seconds(model, trials)


def single_fit_seconds(model: Model, trials: int) -> float:
    return 2e-4 * max(len(model.free) / 4, 1) ** 2.5 * max(trials, 50)
