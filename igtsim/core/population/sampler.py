"""Fits the surrogate to the sample, then draws from it in rounds and weighs the draws."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population.blocks import SOURCES
from igtsim.core.population.draws import People, Populations
from igtsim.core.population.hamiltonian import CHAINS, Chains
from igtsim.core.population.hierarchy import Hierarchy, Member
from igtsim.core.population.integrals import IntegratorMaker
from igtsim.core.population.row_sites import RowSites
from igtsim.core.population.site_fits import SiteFits
from igtsim.core.population.steps import Steps
from igtsim.core.population.surrogate import Sketch, Surrogate
from igtsim.core.population.tilt import Tilt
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
        limit: float,
        steps: Steps,
        rng: np.random.Generator,
    ) -> None:
        self.surrogate, self._groups = Surrogate(members, share_groups, steps), share_groups
        self._hierarchies = {m: member.hierarchy for m, member in enumerate(members) if member.hierarchy.dimension}
        self._sessions = members[0].hierarchy.sessions
        self.sites = {m: SiteFits(members[m].hierarchy, members[m].rough, steps) for m in self._hierarchies}
        self._integrators = {m: integrator(own, members[m].rough, steps) for m, own in self._hierarchies.items()}
        self._chains = Chains(self.surrogate, self.surrogate.size, 2 / math.sqrt(4 + len(share_groups)), steps, rng)
        # By shared or own, model and person, as in `Integrals`, but of the person's whole likelihood.
        self._noises = np.zeros((2, len(members), len(share_groups)))
        self._limit, self.likelihoods = limit, 0
        self._last_block, self._largest_block = TUNING.pilot, TUNING.block  # of populations that share particles
        self._richness = 1.0  # how many times the usual sites a row gets
        self.worth = self._promised = 0.0  # the effective share of the last weights, and of the best pilot's

    def warm_up(self, scouting: bool, thorough: bool) -> Round:
        """Unless `scouting`, it refits once less, and does not search for people's narrow modes. Returns a pilot."""
        for m, own in self.sites.items():
            own.refit(_wide(self._hierarchies[m]))
        self._use_sites()
        self._chains.adapt(TUNING.settling // 2)
        for _ in range(1 + scouting):
            self._follow(self._chains.adapt(TUNING.settling))
        for own in self.sites.values() if scouting else ():
            own.scout()
        return self.settle(thorough, self._chains.adapt(TUNING.settling))

    def take_over(self, thorough: bool, known: Mapping[int, Sequence[RowSites]]) -> Round:
        """A shorter warm-up, from the sites of another fit to the same games. Returns a pilot."""
        for m, own in self.sites.items():
            own.rows = list(known[m])
        self._use_sites()
        for _ in range(2):
            self._chains.adapt(TUNING.settling)
        return self._finish(thorough, self._chains.adapt(TUNING.settling))

    def settle(self, thorough: bool, points: Floats) -> Round:
        """Refits the surrogate near these points. Returns the last pilot."""
        self._refine(points)
        return self._finish(thorough, points)

    def _finish(self, thorough: bool, points: Floats) -> Round:
        counts = np.full(self._noises.shape[1:], TUNING.pilot_particles)
        if thorough:  # the sites are fitted once more, nearer to the real posterior
            self._chains.adapt(TUNING.settling)
            self._correct([self.run(TUNING.pilot, counts)], TUNING.caution / 2)  # half, as its noise is large
            self.patch()
            self._refine(points := self._chains.adapt(2 * TUNING.settling))
            counts = self._pilot_particles(TUNING.pilot)
        return self._tilt(thorough, points, counts)

    def _tilt(self, thorough: bool, points: Floats, counts: Ints) -> Round:
        """Until the weights are even. `points` are where the sites were fitted."""
        seen, tried, size = list[Round](), list[tuple[float, Sketch]](), TUNING.pilot
        refits, judged = 0, False  # whether a pilot has had little enough noise to show how well the sites fit
        while True:
            self._chains.adapt(2 * TUNING.settling)
            pilot = self.run(size, counts)
            # Without a tilt, a close fit's chains may lie apart from the real posterior, and mean nothing by it.
            moved = bool(seen or not thorough) and _moved(points, pilot.points) > TUNING.far
            if ((thorough and self.patch()) or moved) and refits < 1 + thorough:
                if moved:  # sites that were fitted under quite other populations are fitted again
                    self._refine(points := pilot.points)
                self._use_sites()
                seen, tried, refits = [], [], refits + 1
                continue
            self._choose_block()
            tried.append((self.worth, self.surrogate.sketch))
            # A first pilot is small and untilted, and is used only until there is another.
            seen = [each for each in seen if each.points.shape[-1] > TUNING.pilot] + [pilot._replace(people={})]
            noise, spent = (self._noises[1] / counts).sum(), self.likelihoods > self._limit / 8
            misfit, clear = self._correct(seen, TUNING.caution) - noise, noise < 2 * TUNING.pilot_noise
            if (
                clear
                and not (judged or spent)
                and misfit > TUNING.good_misfit
                and self._richness < TUNING.most_richness
            ):
                self._richness *= TUNING.enriching
                self._refine(points := self._chains.adapt(2 * TUNING.settling))
                return self._tilt(thorough, points, self._pilot_particles(size))
            judged, unevenness = judged or clear, pilot.log_weights.var(axis=1).mean() - noise
            done = spent or self.worth > TUNING.good_worth or (clear and unevenness < TUNING.good_unevenness)
            if (done and len(tried) > thorough) or len(tried) >= TUNING.most_pilots - (not thorough):
                break
            size = min(2 * size, TUNING.block) if clear else size
            counts = self._pilot_particles(size)
        self._promised, best = max(tried, key=lambda each: each[0])
        if self._promised > TUNING.good_worth / 2 and self.worth < TUNING.collapse * self._promised:
            self.surrogate.sketch = best  # a correction that made things far worse is taken back
        self._chains.adapt(TUNING.settling)
        return pilot

    def has_strayed(self) -> bool:
        """Whether the last round went where the surrogate is far poorer than the pilots had found it."""
        promised = min(self._promised, TUNING.good_worth)
        return promised > TUNING.good_worth / 2 and self.worth < TUNING.collapse**2 * promised

    def _pilot_particles(self, size: int) -> Ints:
        counts = self.particles(size, math.inf, TUNING.pilot_noise)
        return counts.clip(TUNING.least_particles, TUNING.most_particles // 2)

    def _choose_block(self) -> None:
        """Large blocks pay only where populations overlap, which the noise in small ones shows."""
        if self._last_block == TUNING.pilot:
            shared, own = self._noises.sum(axis=(1, 2))
            self._largest_block = TUNING.block if TUNING.pilot * shared > TUNING.least_sharing * own else TUNING.pilot

    def _correct(self, pilots: Sequence[Round], caution: float) -> float:
        """Fits the tilt. Returns the variance that it leaves in the log weights."""
        points, densities, log_weights, *own = (np.concatenate([each[n] for each in pilots], -1) for n in range(5))
        # A tilt would push a mixture to where a model has no followers, and so the whole volume of its prior.
        if len(pilots[0].person_logs) > 1:
            return float(log_weights.var(axis=1).mean())
        arrays = points, *own, densities + log_weights
        points, plain, detail, real = (each.reshape(*each.shape[:-2], -1, TUNING.pilot) for each in arrays)
        self.surrogate.tilt, left = Tilt.fitted(points, plain, detail, real, self.surrogate.leading.ravel(), caution)
        return left

    def patch(self) -> bool:
        """Where particles had large weights. Says whether much had been hidden. The surrogate stays as it is."""
        hidden = max(own.patch(self._integrators[m].take_suspects()) for m, own in self.sites.items())
        return hidden > TUNING.heavy_patch * TUNING.leeway(len(self._groups))

    def particles(self, size: int, shared_noise: float, own_noise: float) -> Ints:
        """By model and person: as few as keep the weights' noise down, in a round of this size."""
        shared, own = self._noises * self._last_block
        variances = shared / size / shared_noise + own / min(size, self._largest_block) / own_noise
        counts = np.sqrt(variances / self._sessions) * np.sqrt(variances * self._sessions).sum()
        return np.maximum(np.ceil(counts), np.where(self._sessions > 2, 8 * SOURCES, 1)).astype(np.int64)

    def cost(self, size: int, counts: Ints) -> int:
        """The likelihoods that a round takes."""
        return CHAINS * size * int((counts[list(self.sites)] @ self._sessions).sum())

    def run(self, size: int, counts: Ints) -> Round:
        (points, densities), counts = self._chains.run(size), counts + -counts % SOURCES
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
            self._noises[:, m] = found.shared_noise, found.own_noise
        totals = np.logaddexp.reduce(logs)
        self._noises *= np.exp(2 * (logs - totals)).mean(axis=(2, 3))
        self.likelihoods += self.cost(size, counts)
        # Each person bears a part of the tilt, so that their levels add up to noise, and not to what it corrects.
        totals -= np.logaddexp.reduce(shared) + (densities - plain) / len(totals)
        top = np.maximum(totals.max(axis=2), -1e300)
        levels = top + np.log(np.exp(totals - top[..., None]).mean(axis=2))
        log_weights = totals.sum(axis=0) - levels.sum(axis=0)[:, None]
        # No tilt can take out the particles' noise, which a pilot has much of.
        self.worth = _worth(log_weights) * math.exp(min((self._noises[1] / counts).sum(), 1))
        return Round(points, densities, log_weights, plain, detail, logs, levels, people)

    def _follow(self, points: Floats) -> None:
        self._fit_sites(points, SiteFits.refit)

    def _refine(self, points: Floats) -> None:
        """Under populations spread wider than these: the largest weights come from the posterior's outskirts."""
        centre = points.mean(axis=(1, 2), keepdims=True)
        stretch = np.full(centre.shape, TUNING.outskirts)
        stretch[self.surrogate.leading[0]] = TUNING.mean_outskirts
        self._fit_sites(centre + stretch * (points - centre), partial(SiteFits.refine, richness=self._richness))

    def _fit_sites(self, points: Floats, fit: Callable[[SiteFits, Populations], None]) -> None:
        for m, own in self.sites.items():
            fit(own, self.surrogate.populations(m, points).flat())
        self._use_sites()

    def _use_sites(self) -> None:
        for m, own in self.sites.items():
            self.surrogate.use_sites(m, own.surrogates())


def _wide(hierarchy: Hierarchy) -> Populations:
    """Under it, people are fitted as if alone."""
    ones, columns = np.ones((hierarchy.dimension, 1)), (hierarchy.design.shape[1], hierarchy.groups.offsets.shape[1])
    effects, spread_effects = (np.zeros((len(ones), count, 1)) for count in columns)
    sigma = ones * TUNING.first_width * max(hierarchy.mu_sd, 1)
    return Populations(ones * hierarchy.mu_mean, effects, sigma, 0 * ones, np.eye(len(ones))[..., None], spread_effects)


def _worth(log_weights: Floats) -> float:
    """The weights' effective share, within chains."""
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return float(1 / np.mean((weights**2).mean(axis=1) / weights.mean(axis=1) ** 2))


def _moved(before: Floats, after: Floats) -> float:
    """How far the points' mean has gone in any coordinate, in posterior SDs."""
    return float((np.abs(after.mean(axis=(1, 2)) - before.mean(axis=(1, 2))) / after.std(axis=(1, 2))).max())
