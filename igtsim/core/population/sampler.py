"""Draws from the surrogate in rounds, and weighs the draws by the real likelihoods."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population.blocks import SOURCES
from igtsim.core.population.draws import People
from igtsim.core.population.hamiltonian import CHAINS, Chains
from igtsim.core.population.hierarchy import Member
from igtsim.core.population.integrals import IntegratorMaker
from igtsim.core.population.site_fits import SiteFits
from igtsim.core.population.steps import Steps
from igtsim.core.population.surrogate import Surrogate
from igtsim.core.population.tuning import TUNING
from igtsim.core.target import FitFailure


class Round(NamedTuple):
    """Draws from the surrogate. Every array ends with the chain and the draw."""

    points: Floats
    densities: Floats  # the surrogate's logs
    log_weights: Floats  # the real posterior over it, less the sum of the `levels`
    plain: Floats  # the surrogate's logs without its tilt
    detail: Floats  # see `Tilt`
    person_logs: Floats  # by model and person: the log of their integral, times the model's share
    levels: Floats  # by person and chain: the log of their mean weight. It has the noise that a chain's draws share.
    people: dict[int, People]  # by model, for those that have parameters


class Sampler:
    def __init__(
        self,
        members: Sequence[Member],
        share_groups: Ints,
        integrator: IntegratorMaker,
        steps: Steps,
        rng: np.random.Generator,
    ) -> None:
        self.surrogate, self._groups = Surrogate(members, share_groups, steps), share_groups
        hierarchies = {m: member.hierarchy for m, member in enumerate(members) if member.hierarchy.dimension}
        self._sessions = members[0].hierarchy.sessions
        self.sites = {m: SiteFits(members[m].hierarchy, members[m].rough, steps) for m in hierarchies}
        self._integrators = {m: integrator(own, members[m].rough, steps) for m, own in hierarchies.items()}
        self.chains = Chains(self.surrogate, self.surrogate.size, 2 / math.sqrt(4 + len(share_groups)), steps, rng)
        # By shared or own, model and person, as in `Integrals`, but of the person's whole likelihood.
        self.noises = np.zeros((2, len(members), len(share_groups)))
        self.likelihoods = 0
        self._last_block, self._largest_block = TUNING.pilot, TUNING.block  # of populations that share particles
        self.worth = 0.0  # the effective share of the last weights

    def choose_block(self) -> None:
        """Large blocks pay only where populations overlap, which the noise in small ones shows."""
        if self._last_block == TUNING.pilot:
            shared, own = self.noises.sum(axis=(1, 2))
            self._largest_block = TUNING.block if TUNING.pilot * shared > TUNING.least_sharing * own else TUNING.pilot

    def patch(self) -> bool:
        """Where particles had large weights. Says whether much had been hidden. The surrogate stays as it is."""
        hidden = max(own.patch(self._integrators[m].take_suspects()) for m, own in self.sites.items())
        return hidden > TUNING.heavy_patch * TUNING.leeway(len(self._groups))

    def particles(self, size: int, shared_noise: float, own_noise: float) -> Ints:
        """By model and person: as few as keep the weights' noise down, in a round of this size."""
        shared, own = self.noises * self._last_block
        variances = shared / size / shared_noise + own / min(size, self._largest_block) / own_noise
        counts = np.sqrt(variances / self._sessions) * np.sqrt(variances * self._sessions).sum()
        return np.maximum(np.ceil(counts), np.where(self._sessions > 2, 8 * SOURCES, 1)).astype(np.int64)

    def cost(self, size: int, counts: Ints) -> int:
        """The likelihoods that a round takes."""
        return CHAINS * size * int((counts[list(self.sites)] @ self._sessions).sum())

    def run(self, size: int, counts: Ints) -> Round:
        (points, densities), counts = self.chains.run(size), counts + -counts % SOURCES
        if not np.isfinite(densities).all():
            raise FitFailure("no population gives the choices a finite likelihood")
        (plain, guesses, detail), people = self.surrogate.untilted(points), {}
        shared = guesses + self.surrogate.log_shares(points)[:, self._groups]
        logs, self._last_block = shared.copy(), min(size, self._largest_block)
        for m, integrator in self._integrators.items():
            blocks = guesses[m].reshape(len(self._groups), -1, self._last_block)
            proposals = [row.proposal for row in self.sites[m].rows]
            found = integrator(self.surrogate.populations(m, points), proposals, blocks, counts[m])
            logs[m] += found.log_ratios.reshape(logs[m].shape)
            people[m] = People._make(each.reshape(*each.shape[:-2], CHAINS, size) for each in found.people)
            self.noises[:, m] = found.shared_noise, found.own_noise
        totals = np.logaddexp.reduce(logs)
        self.noises *= np.exp(2 * (logs - totals)).mean(axis=(2, 3))
        self.likelihoods += self.cost(size, counts)
        # Each person bears a part of the tilt, so that their levels add up to noise, and not to what it corrects.
        totals -= np.logaddexp.reduce(shared) + (densities - plain) / len(totals)
        top = np.maximum(totals.max(axis=2), -1e300)
        levels = top + np.log(np.exp(totals - top[..., None]).mean(axis=2))
        log_weights = totals.sum(axis=0) - levels.sum(axis=0)[:, None]
        # No tilt can take out the particles' noise, which a pilot has much of.
        self.worth = _worth(log_weights) * math.exp(min((self.noises[1] / counts).sum(), 1))
        return Round(points, densities, log_weights, plain, detail, logs, levels, people)


def _worth(log_weights: Floats) -> float:
    """The weights' effective share, within chains."""
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return float(1 / np.mean((weights**2).mean(axis=1) / weights.mean(axis=1) ** 2))
