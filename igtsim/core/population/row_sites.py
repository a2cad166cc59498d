"""Fits one row's sites: a mixture for the bulk of its posterior, and patches for what that misses."""

from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Reals
from igtsim.core.population import sites
from igtsim.core.population.hierarchy import Likelihood
from igtsim.core.population.site_regression import Sample, regressed
from igtsim.core.population.sites import Pooled, log_mean
from igtsim.core.population.tuning import TUNING
from igtsim.core.student import StudentMixture
from igtsim.core.weights import normalised, thin
from igtsim.jit.vectors import LANES


class RowSites(NamedTuple):
    """All that has been fitted for a row."""

    bulk: Floats  # its first site is flat
    patches: Floats
    fitted: Floats  # the surrogate's sites
    summary: Floats  # one that stands for them all
    log_mass: Floats  # of the likelihood, under the pooled population
    mean: Floats  # of that population
    covariance: Floats
    shares: Floats  # of the Student mixture that the next rough fit starts from
    means: Floats
    scales: Floats

    @classmethod
    def flat(cls, dimension: int) -> "RowSites":
        table, mean, eye = np.zeros((1, dimension + 1, dimension + 1)), np.zeros(dimension), np.eye(dimension)
        return cls(table, table[:0], table[:0], table[:0], np.zeros(()), mean, eye, np.ones(1), mean[None], eye[None])

    @property
    def proposal(self) -> Floats:
        """Sites that are wider than the likelihood, to draw from."""
        return np.concatenate([self.bulk, self.patches])

    @property
    def surrogate(self) -> Floats:
        """Sites that are as near to the likelihood as may be: one alone, then those that are summed."""
        floor = sites.raised(0 * self.summary, self.log_mass + np.log(TUNING.surrogate_floor))
        return np.concatenate([self.summary, self.fitted, floor])


class RowFit:
    """Sites are fitted to the posterior under a pooled prior, and divided by that. Their sum is near the likelihood."""

    def __init__(self, likelihood: Likelihood, number: int, start: RowSites, rng: np.random.Generator) -> None:
        self._likelihood, self._rng = lambda z: likelihood(np.array([number]), z[None])[0], rng
        self._scale = max(len(start.mean), TUNING.least_scale)
        self._bulk, self._patches, self._fitted, self._summary = start[:4]
        self._log_mass, self._pooled = float(start.log_mass), Pooled(start.mean, start.covariance)
        self._mixture = StudentMixture(start.shares, start.means, start.scales)
        self.hidden = 0.0  # what the patches that draws would seldom have found add to the log mass

    @property
    def table(self) -> Floats:
        return np.concatenate([self._bulk, self._patches])

    def result(self) -> RowSites:
        tables, pooled = (self._bulk, self._patches, self._fitted, self._summary), self._pooled
        return RowSites(*tables, np.array(self._log_mass), pooled.mean, pooled.covariance, *self._mixture.parts[:3])

    def refit(self, pooled: Pooled) -> None:
        self._pooled = pooled
        if len(self._bulk) == 1:
            self._mixture = StudentMixture(np.ones(1), pooled.mean[None], pooled.covariance[None])
        means, priors = np.tile(pooled.mean[:, None], LANES), sites.Priors.of(np.tile(pooled.covariance, (LANES, 1, 1)))
        for _ in range(TUNING.site_refits):
            sample = self._sample(means, priors, TUNING.site_draws * self._scale)
            if self._refit_bulk(sample) > TUNING.site_worth:
                break
        self._fitted = regressed(self.table[1:], sample, pooled, 0, TUNING.rough_steps, self._rng)

    def refine(self, pooled: Pooled, means: Floats, priors: sites.Priors, richness: float) -> None:
        self._pooled = pooled
        scale = min(self._scale, TUNING.largest_scale)
        usual, steps = TUNING.fine_sites * scale**2, round(TUNING.fine_steps * scale)
        draws = TUNING.fine_draws * scale * self._scale * scale * max(richness, len(self._fitted) / usual) ** 0.5
        sample = self._sample(means, priors, round(draws))
        self._fitted = regressed(self._fitted, sample, pooled, round(richness * usual), steps, self._rng)
        masses, (centres, spreads) = pooled.log_masses(self._fitted), pooled.posteriors(self._fitted)
        self._log_mass, shares = float(np.logaddexp.reduce(masses)), normalised(masses)
        centre, between = _moments(centres.T, shares)
        even = sites.raised(self._fitted, np.log(normalised(TUNING.evenness * masses)) - masses + self._log_mass)
        self._surround(even, centre, between + np.tensordot(shares, spreads, 1), self._log_mass)

    def _sample(self, means: Floats, priors: sites.Priors, count: int) -> Sample:
        luck = self._rng.random((-(-count // means.shape[1]), means.shape[1]))
        drawn, sums, _ = sites.draw(self.table, means[:, None], priors, luck, self._rng)
        z, masses = drawn.reshape(len(means), -1), self._pooled.log_masses(self.table)
        return Sample(z, self._likelihood(z), sums.ravel(), float(np.logaddexp.reduce(masses)))

    def _surround(self, core: Floats, centre: Floats, spread: Floats, log_mass: float) -> None:
        """Makes the bulk of these sites, a wider one around them all, and a flat one."""
        around = self._pooled.divided(
            log_mass + np.log([1, TUNING.wide_share]),
            np.array([centre, centre]),
            np.array([spread, spread * TUNING.wide_inflation]),
        )
        flat = sites.raised(0 * around[:1], self._log_mass + np.log(TUNING.flat_share))
        self._summary, self._bulk = around[:1], np.concatenate([flat, core, around[1:]])

    def _refit_bulk(self, sample: Sample) -> float:
        """The draws are tempered if few carry the weight. Returns the share that they were worth."""
        (dimension, count), z = sample.z.shape, sample.z.astype(float)
        log_weights = sample.values - sample.sums + sample.log_mass
        self._log_mass = log_mean(log_weights)
        if len(self._patches):
            log_weights += sites.log_sum(self._bulk, z) - sample.sums
        need = normalised(log_weights)
        weights = _tempered(log_weights, count * TUNING.tempered_worth)
        wanted = max(int(dimension * TUNING.bulk_sites), 3)
        most = min(wanted, int(_ess(weights) / (TUNING.points_per_site * dimension)))
        kept, copies = thin(weights, count // 2, self._rng)
        z, weights = z.take(kept, axis=1), weights[kept] * copies
        births = min(most - len(self._mixture), max(wanted // 2, 2))
        grown = self._mixture.grown(z, need[kept] * weights, births, self._rng)
        self._mixture = mixture = grown.fitted(z, weights, TUNING.fit_steps)
        masses = np.log(normalised(TUNING.evenness * np.log(mixture.shares))) + log_mean(log_weights)
        core = self._pooled.divided(masses, mixture.means, mixture.scales * TUNING.inflation)
        self._surround(core, *_moments(z, weights), log_mean(log_weights))
        return _ess(need) / count

    def scouts(self) -> Floats:
        normals = self._rng.standard_normal((len(self._pooled.mean), TUNING.scouts * self._scale))
        return self._pooled.mean[:, None] + TUNING.wide * self._pooled.root @ normals

    def patch(self, z: Reals) -> None:
        values, failures = self._likelihood(z), 0
        while len(self._patches) < TUNING.most_patches and failures < 2 and len(values):
            excess = values - sites.log_sum(self.table, z)
            suspects = excess > TUNING.suspect
            z, values, excess = z[:, suspects], values[suspects], excess[suspects]
            if len(values):
                # A high point far out in the prior's tail matters less than a lower one within it.
                chosen = (excess + self._pooled.log_density(z) / 2 + self._rng.gumbel(size=len(values))).argmax()
                failures += not self._grow_patch(z[:, chosen].astype(float))
                z, values = np.delete(z, chosen, axis=1), np.delete(values, chosen)

    def _grow_patch(self, centre: Floats) -> bool:
        """Adapts one component to the mass that the sites lack around this point. Says whether it paid, and is kept."""
        count, spread, table = TUNING.patch_draws * self._scale, self._pooled.covariance / 30, self.table
        for step in range(TUNING.patch_steps):
            component = StudentMixture(np.ones(1), centre[None], spread[None])
            z = component.draw(count, 0.0, self._rng)
            values = self._likelihood(z)
            excess = values - sites.log_sum(table, z)
            lacking = excess > 1
            if lacking.sum() < 3 * len(z):
                spread = spread / 6
                continue
            z, excess = z[:, lacking], excess[lacking]
            log_weights = values[lacking] + np.log1p(-np.exp(1 - excess)) + self._pooled.log_density(z)
            log_weights -= component.log_density(z)
            weights = _tempered(log_weights, min(count / 8, len(excess) / 2))
            centre, fitted = _moments(z, weights)
            spread = 0.9 * fitted + 0.1 * spread
            log_mass = log_mean(log_weights) + np.log(len(excess) / count)
            # Early on, a low estimate may only mean that the draws have not reached the peak.
            hopeless = log_mass - self._log_mass < np.log(TUNING.least_mass) - 2.0 ** (3 - step)
            if hopeless or _ess(normalised(log_weights)) > count / 8:
                break
        if not lacking.sum() >= 3 * len(z):
            return False
        share, above = log_mass - self._log_mass, log_mean(excess, weights)
        # The bulk's own weights vary far more in many dimensions, and a patch must matter beside that.
        least_gain = TUNING.least_gain * max(len(z) / 5, 1) ** 4
        if share < np.log(TUNING.least_mass) or share + above < np.log(least_gain):
            return False
        # A minor mode gets more draws than its share, as its size is known only roughly.
        height = np.array([log_mass - (1 - TUNING.evenness) * min(share, 0)])
        found = self._pooled.divided(height, centre[None], spread[None] * TUNING.inflation)
        self._patches, self._fitted = np.vstack([self._patches, found]), np.vstack([self._fitted, found])
        gain = float(np.logaddexp(0, share))
        self._log_mass += gain
        self.hidden += gain * (weights @ excess > TUNING.hidden)
        return True


def _ess(weights: Floats) -> float:
    return float(1 / (weights @ weights))


def _tempered(log_weights: Floats, ess: float) -> Floats:
    """The weights, to the highest power that leaves them that effective sample size."""
    for power in 0.7 ** np.arange(60):
        if _ess(weights := normalised(power * log_weights)) >= ess:
            break
    return weights


def _moments(z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centre = z @ weights / weights.sum()
    offsets = z - centre[:, None]
    return centre, offsets * weights @ offsets.T / weights.sum()
