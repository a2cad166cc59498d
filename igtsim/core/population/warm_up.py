"""Fits the surrogate to the sample: its sites near the posterior, then its tilt, from the weights of *pilot* rounds."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population.draws import Populations
from igtsim.core.population.hierarchy import Hierarchy
from igtsim.core.population.ridge import Ridge
from igtsim.core.population.row_sites import RowSites
from igtsim.core.population.sampler import Round, Sampler
from igtsim.core.population.site_fits import SiteFits
from igtsim.core.population.surrogate import Sketch
from igtsim.core.population.tilt import Tilt
from igtsim.core.population.tuning import TUNING


class WarmUp:
    def __init__(self, sampler: Sampler, thorough: bool, limit: float, largest: int) -> None:
        """It hurries to an end after `limit` likelihoods. A pilot has at most the `largest` number of draws a chain."""
        self._sampler, self._surrogate, self._chains = sampler, sampler.surrogate, sampler.chains
        self._thorough, self._limit, self._largest = thorough, limit, min(largest, TUNING.block)
        # How many times the usual sites a row gets. In many dimensions their errors add up over a large sample.
        largest_model = max((own.hierarchy for own in sampler.sites.values()), key=lambda each: each.dimension)
        leeway = min(TUNING.leeway(len(largest_model.sessions)), TUNING.first_richness)
        hard, large = largest_model.dimension > TUNING.easy_dimension, len(largest_model.sessions) > TUNING.large_sample
        self._richness = leeway if hard else 1.0
        self._on_ridge = "sites" if hard and large else None  # what may move next
        self._promised = 0.0  # the effective share of the best pilot's weights

    def from_nothing(self, scouting: bool) -> Round:
        """Unless `scouting`, it refits once less, and does not search for people's narrow modes. Returns a pilot."""
        for own in self._sampler.sites.values():
            own.refit(_wide(own.hierarchy))
        self._use_sites()
        self._chains.adapt(TUNING.settling // 2)
        for _ in range(1 + scouting):
            self._follow(self._chains.adapt(TUNING.settling))
        for own in self._sampler.sites.values() if scouting else ():
            own.scout()
        return self.settle(self._chains.adapt(TUNING.settling))

    def take_over(self, known: Mapping[int, Sequence[RowSites]]) -> Round:
        """A shorter warm-up, from the sites of another fit to the same games. Returns a pilot."""
        for m, own in self._sampler.sites.items():
            own.rows = list(known[m])
        self._use_sites()
        for _ in range(2):
            self._chains.adapt(TUNING.settling)
        return self._finish(self._chains.adapt(TUNING.settling))

    def settle(self, points: Floats) -> Round:
        """Refits the surrogate near these points. Returns the last pilot."""
        self._refine(points)
        return self._finish(points)

    def _finish(self, points: Floats) -> Round:
        counts = np.full(self._sampler.noises.shape[1:], TUNING.pilot_particles)
        if self._thorough:  # the sites are fitted once more, nearer to the real posterior
            self._chains.adapt(TUNING.settling)
            self._correct([self._sampler.run(TUNING.pilot, counts)], TUNING.caution / 2)  # half, as its noise is large
            self._sampler.patch()
            self._refine(points := self._chains.adapt(2 * TUNING.settling))
            counts = self._pilot_particles(TUNING.pilot)
        return self._tilt(points, counts)

    def _tilt(self, points: Floats, counts: Ints) -> Round:
        """Until the weights are even. `points` are where the sites were fitted."""
        seen, tried, size = list[Round](), list[tuple[float, Sketch]](), TUNING.pilot
        refits, judged = 0, False  # whether a pilot has had little enough noise to show how well the sites fit
        while True:
            self._chains.adapt(2 * TUNING.settling)
            pilot = self._sampler.run(size, counts)
            # An untilted pilot may lie apart from closely fitted sites for their errors alone, which the tilt mends.
            moved = bool(seen or not self._thorough) and _moved(points, pilot.points) > TUNING.far
            if ((self._thorough and self._sampler.patch()) or moved) and refits < 1 + self._thorough:
                if moved:  # sites that were fitted under quite other populations are fitted again
                    self._refine(points := pilot.points)
                self._use_sites()
                seen, tried, refits = [], [], refits + 1
                continue
            self._sampler.choose_block()
            tried.append((self._sampler.worth, self._surrogate.sketch))
            # A first pilot is small and untilted, and is used only until there is another.
            seen = [each for each in seen if each.points.shape[-1] > TUNING.pilot] + [pilot._replace(people={})]
            noise, spent = (self._sampler.noises[1] / counts).sum(), self._sampler.likelihoods > self._limit
            misfit, clear = self._correct(seen, TUNING.caution) - noise, noise < 2 * TUNING.pilot_noise
            poor = clear and not judged and misfit > TUNING.good_misfit
            if poor and self._richness < TUNING.most_richness and not spent:
                self._richness *= TUNING.enriching
                self._refine(points := self._chains.adapt(2 * TUNING.settling))
                return self._tilt(points, self._pilot_particles(size))
            judged, unevenness = judged or clear, pilot.log_weights.var(axis=1).mean() - noise
            done = spent or self._sampler.worth > TUNING.good_worth or (clear and unevenness < TUNING.good_unevenness)
            if (done and len(tried) > self._thorough) or len(tried) >= TUNING.most_pilots - (not self._thorough):
                break
            size = min(2 * size, self._largest) if clear else size
            counts = self._pilot_particles(size)
        self._promised, best = max(tried, key=lambda each: each[0])
        if self._promised > TUNING.good_worth / 2 and self._sampler.worth < TUNING.collapse * self._promised:
            self._surrogate.sketch = best  # a correction that made things far worse is taken back
        self._chains.adapt(TUNING.settling)
        return pilot

    def follow_ridge(self, latest: Round) -> bool:
        """After a first round that failed, in a large sample of a large model. Says whether it changed the surrogate.

        If the weights rise steeply, the sites are fitted further along. The next time, the tilt is stretched there.
        """
        if not ((tilt := self._surrogate.tilt) and self._on_ridge):
            return False
        if self._on_ridge == "tilt":
            self._on_ridge, self._surrogate.tilt = None, tilt.stretched(latest.points, latest.log_weights)
            self._chains.adapt(2 * TUNING.settling)
            return True
        ridge = Ridge.of(latest.points, latest.log_weights)
        if steep := ridge.slope > TUNING.steep:
            self._on_ridge = "tilt"
            self._refine(points := latest.points + (TUNING.overreach * ridge.mean * ridge.shift)[:, None, None])
            self._tilt(points, self._pilot_particles(TUNING.pilot))
        return steep

    def has_strayed(self) -> bool:
        """Whether the last round went where the surrogate is far poorer than the pilots had found it."""
        promised = min(self._promised, TUNING.good_worth)
        return promised > TUNING.good_worth / 2 and self._sampler.worth < TUNING.collapse**2 * promised

    def _pilot_particles(self, size: int) -> Ints:
        counts = self._sampler.particles(size, math.inf, TUNING.pilot_noise)
        return counts.clip(TUNING.least_particles, TUNING.most_particles // 2)

    def _correct(self, pilots: Sequence[Round], caution: float) -> float:
        """Fits the tilt. Returns the variance that it leaves in the log weights."""
        points, densities, log_weights, *own = (np.concatenate([each[n] for each in pilots], -1) for n in range(5))
        # A tilt would push a mixture to where a model has no followers, and so the whole volume of its prior.
        if len(pilots[0].person_logs) > 1:
            return float(log_weights.var(axis=1).mean())
        arrays = points, *own, densities + log_weights
        points, plain, detail, real = (each.reshape(*each.shape[:-2], -1, TUNING.pilot) for each in arrays)
        self._surrogate.tilt, left = Tilt.fitted(points, plain, detail, real, self._surrogate.leading.ravel(), caution)
        return left

    def _follow(self, points: Floats) -> None:
        self._fit_sites(points, SiteFits.refit)

    def _refine(self, points: Floats) -> None:
        """Under populations spread wider than these: the largest weights come from the posterior's outskirts."""
        centre = points.mean(axis=(1, 2), keepdims=True)
        stretch = np.full(centre.shape, TUNING.outskirts)
        stretch[self._surrogate.leading[0]] = TUNING.mean_outskirts
        self._fit_sites(centre + stretch * (points - centre), partial(SiteFits.refine, richness=self._richness))

    def _fit_sites(self, points: Floats, fit: Callable[[SiteFits, Populations], None]) -> None:
        for m, own in self._sampler.sites.items():
            fit(own, self._surrogate.populations(m, points).flat())
        self._use_sites()

    def _use_sites(self) -> None:
        for m, own in self._sampler.sites.items():
            self._surrogate.use_sites(m, own.surrogates())


def _wide(hierarchy: Hierarchy) -> Populations:
    """Under it, people are fitted as if alone."""
    ones, columns = np.ones((hierarchy.dimension, 1)), (hierarchy.design.shape[1], hierarchy.groups.offsets.shape[1])
    effects, spread_effects = (np.zeros((len(ones), count, 1)) for count in columns)
    sigma = ones * TUNING.first_width * max(hierarchy.mu_sd, 1)
    return Populations(ones * hierarchy.mu_mean, effects, sigma, 0 * ones, np.eye(len(ones))[..., None], spread_effects)


def _moved(before: Floats, after: Floats) -> float:
    """How far the points' mean has gone in any coordinate, in posterior SDs."""
    return float((np.abs(after.mean(axis=(1, 2)) - before.mean(axis=(1, 2))) / after.std(axis=(1, 2))).max())
