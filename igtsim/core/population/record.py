"""The draws that the chains keep, and whether they are enough."""

from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Singles
from igtsim.core.population.chains import Chains
from igtsim.core.population.tuning import TUNING


class _Thinned:
    """Evenly spaced items, between half of `most` and `most` of them once there have been that many."""

    def __init__(self, most: int) -> None:
        self._most, self._stride, self._seen = most, 1, 0
        self._items: list[tuple[np.ndarray, ...]] = []

    def is_due(self) -> bool:
        self._seen += 1
        return self._seen % self._stride == 0

    def add(self, *arrays: np.ndarray) -> None:
        self._items.append(arrays)
        if len(self._items) == self._most:
            self._items, self._stride = self._items[1::2], 2 * self._stride

    def stacked(self, place: int) -> np.ndarray:
        return np.stack([item[place] for item in self._items], axis=-1)


class Record:
    """Every array ends with the chain, then the draw."""

    def __init__(self, contrasts: Floats) -> None:
        self._contrasts = contrasts
        self._population, self._people = _Thinned(TUNING.most_draws), _Thinned(TUNING.people_draws)

    def add(self, chains: Chains) -> None:
        if self._population.is_due():
            self._population.add(chains.state.copy(), chains.contrast_moments(self._contrasts))
        if self._people.is_due():
            self._people.add(chains.z.astype(np.float32), chains.log_likelihood.copy())

    def states(self) -> Floats:
        return self._population.stacked(0)

    def contrast_moments(self) -> Floats:
        return self._population.stacked(1)

    def people(self) -> "People":
        return People(*map(self._people.stacked, range(2)))


class People(NamedTuple):
    z: Singles  # by row and parameter
    log_likelihood: Floats  # by row


def least_ess(draws: Floats) -> float:
    """A quick and rough effective sample size: the least of any quantity's, from the spread of half-chains' means."""
    length = draws.shape[-1] // 2
    halves = draws[..., : 2 * length].reshape(-1, 2 * draws.shape[-2], length)
    return float((halves.var(axis=(1, 2)) / halves.mean(axis=2).var(axis=1, ddof=1)).min() * halves.shape[1])
