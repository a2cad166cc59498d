"""Fits each row's sites: a mixture for the bulk of its posterior, and patches for what that misses."""

from collections.abc import Iterator, Mapping

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population import sites
from igtsim.core.population.draws import Populations
from igtsim.core.population.hierarchy import Hierarchy, Likelihood
from igtsim.core.population.site_regression import Sample, regressed
from igtsim.core.population.sites import Pooled, Quadratics, log_mean
from igtsim.core.population.tuning import TUNING
from igtsim.core.student import StudentMixture
from igtsim.core.weights import normalised, thin
from igtsim.jit.vectors import LANES

_POPULATIONS = 256  # that sites are fitted under


class SiteFits:
    def __init__(self, hierarchy: Hierarchy, likelihood: Likelihood, rng: np.random.Generator) -> None:
        self._hierarchy, self._rng = hierarchy, rng
        self._rows = [_Row(likelihood, row, hierarchy.dimension, rng) for row in range(hierarchy.rows)]

    def proposal(self, row: int) -> Floats:
        """Sites that are wider than the likelihood, to draw from."""
        return self._rows[row].table

    def surrogates(self) -> list[Floats]:
        """For each row, sites that are as near to the likelihood as may be: one alone, then those that are summed."""
        return [row.surrogate() for row in self._rows]

    def adopt(self, other: "SiteFits") -> None:
        """Starts from the sites of another fit to the same rows."""
        for row, known in zip(self._rows, other._rows, strict=True):
            row.adopt(known)

    def refit(self, populations: Populations) -> None:
        """Roughly, to populations like these, however far they are from the last."""
        for row, means, (covariance, _) in self._under(populations):
            row.refit(_pooled(means, covariance, TUNING.pooled_inflation))

    def refine(self, populations: Populations) -> None:
        """Closely, to these very populations. They must be near the last."""
        for row, means, (covariance, priors) in self._under(populations):
            row.refine(_pooled(means, covariance, 1.0), means, priors)

    def _under(self, populations: Populations) -> Iterator[tuple["_Row", Floats, tuple[Floats, sites.Priors]]]:
        """Each row with its means under some of the populations, their mean covariance, and each one's own."""
        hierarchy, some = self._hierarchy, np.arange(_POPULATIONS) * populations.mu.shape[-1] // _POPULATIONS
        populations = populations.map(lambda draws: draws[..., some])
        shapes = [(each.mean(axis=0), sites.Priors.of(each)) for each in np.add(*hierarchy.covariances(populations))]
        members = hierarchy.groups.members.repeat(hierarchy.sessions)
        for row, x, group in zip(self._rows, hierarchy.design, members, strict=True):
            yield row, populations.centres(x), shapes[group]

    def scout(self) -> None:
        """Looks all over the population for modes that the sites lack."""
        self.patch({number: row.scouts() for number, row in enumerate(self._rows)})

    def patch(self, points: Mapping[int, Floats]) -> float:
        """Wherever a row's points lie far above its sites. Returns the largest share of a posterior that was hidden."""
        return max((self._rows[row].patch(z) for row, z in points.items()), default=0.0)


def _pooled(means: Floats, covariance: Floats, inflation: float) -> Pooled:
    return Pooled(means.mean(axis=1), inflation * (covariance + np.cov(means, bias=True)))


class _Row:
    """Sites are fitted to the posterior under a pooled prior, and divided by that. Their sum is near the likelihood."""

    def __init__(self, likelihood: Likelihood, number: int, dimension: int, rng: np.random.Generator) -> None:
        self._likelihood, self._rng = lambda z: likelihood(np.array([number]), z[None])[0], rng
        self._scale = max(dimension, TUNING.least_scale)
        self._bulk = np.zeros((1, 1 + dimension * (dimension + 3) // 2))  # the first site is flat
        self._patches, self._mixture = self._bulk[:0], StudentMixture.around_prior(dimension)
        self._pooled, self._log_mass = Pooled(np.zeros(dimension), np.eye(dimension)), 0.0
        self._fitted = self._summary = self._patches  # the surrogate's sites, and one that stands for them all

    @property
    def table(self) -> Floats:
        return np.vstack([self._bulk, self._patches])

    def surrogate(self) -> Floats:
        return np.vstack([self._summary, self._fitted, self._flat(TUNING.surrogate_floor)])

    def adopt(self, other: "_Row") -> None:
        self._bulk, self._patches, self._mixture = other._bulk, other._patches, other._mixture
        self._fitted, self._summary = other._fitted, other._summary
        self._pooled, self._log_mass = other._pooled, other._log_mass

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

    def refine(self, pooled: Pooled, means: Floats, priors: sites.Priors) -> None:
        self._pooled = pooled
        sample = self._sample(means, priors, TUNING.fine_draws * self._scale**3)
        most, steps = round(TUNING.fine_sites * self._scale**2), round(TUNING.fine_steps * self._scale)
        self._fitted = regressed(self._fitted, sample, pooled, most, steps, self._rng)
        fitted = Quadratics.of(self._fitted, len(means))
        masses, (centres, spreads) = pooled.log_masses(fitted), pooled.posteriors(fitted)
        self._log_mass, shares = float(np.logaddexp.reduce(masses)), normalised(masses)
        centre, between = _moments(centres.T, shares)
        even = self._fitted.copy()
        even[:, 0] += np.log(normalised(TUNING.evenness * masses)) - np.log(shares)
        self._surround(even, centre, between + np.tensordot(shares, spreads, 1), self._log_mass)

    def _sample(self, means: Floats, priors: sites.Priors, count: int) -> Sample:
        drawn, sums, _ = sites.draw(self.table, means[:, None], priors, -(-count // means.shape[1]), self._rng)
        z, masses = drawn.reshape(len(means), -1), self._pooled.log_masses(Quadratics.of(self.table, len(means)))
        return Sample(z, self._likelihood(z), sums.ravel(), float(np.logaddexp.reduce(masses)))

    def _flat(self, share: float) -> Floats:
        return np.eye(1, self._bulk.shape[1]) * (self._log_mass + np.log(share))

    def _surround(self, core: Floats, centre: Floats, spread: Floats, log_mass: float) -> None:
        """Makes the bulk of these sites, a wider one around them all, and a flat one."""
        self._summary, wide = self._pooled.divided(
            log_mass + np.log([1, TUNING.wide_share]),
            np.array([centre, centre]),
            np.array([spread, spread * TUNING.wide_inflation]),
        )
        self._bulk = np.vstack([self._flat(TUNING.flat_share), core, wide])

    def _refit_bulk(self, sample: Sample) -> float:
        """The draws are tempered if few carry the weight. Returns the share that they were worth."""
        (dimension, count), z = sample.z.shape, sample.z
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

    def patch(self, z: Floats) -> float:
        """Returns the share of the posterior that was hidden, and is now patched."""
        values, hidden, failures = self._likelihood(z), 0.0, 0
        while len(self._patches) < TUNING.most_patches and failures < 2 and len(values):
            excess = values - sites.log_sum(self.table, z)
            suspects = excess > TUNING.suspect
            z, values, excess = z[:, suspects], values[suspects], excess[suspects]
            if len(values):
                # A high point far out in the prior's tail matters less than a lower one within it.
                chosen = (excess + self._pooled.log_density(z) / 2 + self._rng.gumbel(size=len(values))).argmax()
                found = self._grow_patch(z[:, chosen])
                hidden, failures = hidden + (found or 0.0), failures + (found is None)
                z, values = np.delete(z, chosen, axis=1), np.delete(values, chosen)
        return hidden

    def _grow_patch(self, centre: Floats) -> float | None:
        """Adapts one component to the mass that the sites lack around this point. If it pays it is kept, and the
        result is as for `patch`.
        """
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
            return None
        share, above = log_mass - self._log_mass, log_mean(excess, weights)
        # The bulk's own weights vary far more in many dimensions, and a patch must matter beside that.
        least_gain = TUNING.least_gain * max(len(z) / 5, 1) ** 4
        if share < np.log(TUNING.least_mass) or share + above < np.log(least_gain):
            return None
        # A minor mode gets more draws than its share, as its size is known only roughly.
        height = np.array([log_mass - (1 - TUNING.evenness) * min(share, 0)])
        found = self._pooled.divided(height, centre[None], spread[None] * TUNING.inflation)
        self._patches, self._fitted = np.vstack([self._patches, found]), np.vstack([self._fitted, found])
        self._log_mass = float(np.logaddexp(self._log_mass, log_mass))
        return float(np.exp(log_mass - self._log_mass)) if weights @ excess > TUNING.hidden else 0.0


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
