"""A fit's result: the weighted draws made into chains of equal weight, and whether they can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population.conditionals import Conditionals
from igtsim.core.population.draws import People, Populations
from igtsim.core.population.evidence import PopulationEvidence
from igtsim.core.population.hierarchy import Hierarchy
from igtsim.core.population.row_sites import RowSites
from igtsim.core.population.sampler import Round
from igtsim.core.population.tuning import TUNING
from igtsim.core.weights import normalised, systematic


@dataclass(frozen=True, eq=False)
class Part:
    """One model's side of a fit. A person's z is what it would be if they followed this model."""

    hierarchy: Hierarchy
    populations: Populations
    people: People
    following: np.ndarray  # whether each person follows it

    @cached_property
    def conditionals(self) -> Conditionals:
        return Conditionals(self.hierarchy, self.populations, self.people.z, self.following)

    def some_people(self) -> People:
        step = math.ceil(self.people.z.shape[-1] / TUNING.people_draws)
        return People(self.people.z[..., ::step], self.people.log_likelihood[..., ::step])


class Checks(NamedTuple):
    rhat: float  # the largest of the population's
    ess: float  # and the least
    cut: float  # the share of the weights that lay above their cap


@dataclass(frozen=True)
class PopulationFit:
    """Draws end with the chain, then the draw. Without a mixture there is one model."""

    parts: dict[int, Part]  # by model, for those that have parameters
    shares: Floats  # by model and group
    memberships: Floats  # the probability of each model given the population, by model and person
    followed: Ints  # a model drawn from those, by person
    person_logs: Floats  # the log probability of each person's choices given the population
    checks: Checks
    likelihoods: int  # how many it took
    warning: str  # why the draws cannot be trusted
    evidence: PopulationEvidence | None
    sites: dict[int, list[RowSites]]  # by model, for another fit to the same games to start from

    def redrawn(self, weights: Floats, rng: np.random.Generator) -> "PopulationFit":
        """With the draws picked anew in proportion to these weights."""
        places = rng.choice(weights.size, weights.shape, p=weights.ravel() / weights.sum())

        def pick(draws: np.ndarray) -> np.ndarray:
            return at(draws, places)

        parts = {
            m: Part(own.hierarchy, own.populations.map(pick), People._make(map(pick, own.people)), pick(own.following))  # type: ignore[arg-type]
            for m, own in self.parts.items()
        }
        names = ("shares", "memberships", "followed", "person_logs")
        return replace(self, parts=parts, **{name: pick(getattr(self, name)) for name in names})  # type: ignore[arg-type]


def at(draws: np.ndarray, places: Ints) -> np.ndarray:
    """Those at these places, with the chains end to end."""
    return draws.reshape(*draws.shape[:-2], draws.shape[-2] * draws.shape[-1])[..., places]


def resampled(rounds: Sequence[Round], most: int, rng: np.random.Generator) -> tuple[Ints, float]:
    """An index that redraws each chain by its weights, at `most` so many times.

    It keeps their order, so the usual checks of chains apply. Weights are capped at √N times their mean
    (Ionides, 2008). The share of them that this cuts off is returned too.
    """
    log_weights = np.hstack([each.log_weights for each in rounds])
    weights = normalised(log_weights.ravel())
    cap = weights.size**-0.5
    log_weights = np.minimum(log_weights, log_weights.max() + math.log(cap / weights.max()))
    draws = np.array([systematic(normalised(own), min(len(own), most), rng) for own in log_weights])
    return draws, float((weights - cap).clip(0).sum())


def chosen(arrays: Sequence[np.ndarray], kept: Ints) -> np.ndarray:
    """From rounds of one size, without a copy of them all."""
    found, (rounds, draws) = (
        np.empty((*arrays[0].shape[:-1], kept.shape[1]), arrays[0].dtype),
        np.divmod(kept, arrays[0].shape[-1]),
    )
    for number, array in enumerate(arrays):
        chains, places = np.nonzero(rounds == number)
        found[..., chains, places] = array[..., chains, draws[chains, places]]
    return found


def checks_of(points: Floats, cut: float) -> Checks:
    from arviz_stats.base import array_stats

    return Checks(float(array_stats.rhat(points).max()), float(array_stats.ess(points).min()), cut)
