"""A model's quantities on each of a person's trials, averaged over parameter vectors."""

from collections.abc import Iterator

import numpy as np

from igtsim.arrays import Floats
from igtsim.compiler import ensemble
from igtsim.models import behaviour
from igtsim.models.model import Model
from igtsim.task import DECKS, Trials

_PER_DECK = (len(DECKS),)


def _shapes(model: Model) -> list[tuple[str, tuple[int, ...]]]:
    return [("probability", _PER_DECK), *model.recorder.state.items(), *model.recorder.recorded.items()]


def quantity_names(model: Model) -> list[str]:
    """What has a value for each deck also has the chosen deck's."""

    def endings(shape: tuple[int, ...]) -> list[str]:
        if shape == _PER_DECK:
            return [f"_{deck}" for deck in (*DECKS, "chosen")]
        return ["".join(f"_{i}" for i in index) for index in np.ndindex(shape)]

    return [name + ending for name, shape in _shapes(model) for ending in endings(shape)]


def moments(model: Model, parameters: Floats, trials: Trials) -> tuple[Floats, Floats]:
    """The means and SDs over the columns of `parameters`, by trial and quantity. NaN if there are no columns."""
    count, size = parameters.shape[1], (len(trials), len(quantity_names(model)))
    if not count:
        return np.full(size, np.nan), np.full(size, np.nan)
    chances = behaviour.mean_prediction(model, parameters, trials)
    states, own = ensemble.states(model.recorder.program, parameters, trials), len(model.program.start)
    places = np.arange(len(trials))[:, None], np.column_stack(list(_columns(model, trials)))
    # The probabilities and the state stand before the choice, the records after it.
    means, sds = (
        np.hstack([chance, state[:-1, :own], np.where(trials.drew[:, None], state[1:, own:], np.nan)])[places]
        for chance, state in zip(chances, states, strict=True)
    )
    return means, sds


def _columns(model: Model, trials: Trials) -> Iterator[np.ndarray]:
    """For each quantity, where each trial has it."""
    first = 0
    for _, shape in _shapes(model):
        size = int(np.prod(shape))
        yield from (np.full(len(trials), first + i) for i in range(size))
        if shape == _PER_DECK:
            yield first + trials.decks
        first += size
