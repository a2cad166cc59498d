"""Each row's likelihood, approximated by a sum of Gaussian *sites*.

Sites times any normal prior is a mixture of normals. So one fit gives a row's proposal under every population, along
a ridge and down a funnel alike. The approximation only steers: every draw is weighted by the likelihood itself.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core import probit
from igtsim.core.population import site_kernels as kernels
from igtsim.core.variates import standard_normals

_RISE = 2.0  # the most that a site may climb along a slope, in log units


class Priors(NamedTuple):
    """Normals, a multiple of 16, without their means. The last axis is the prior."""

    precisions: Floats
    log_roots: Floats  # half the log determinants of those

    @classmethod
    def of(cls, covariances: Floats) -> "Priors":
        """From matrices in the last two axes."""
        return cls(
            np.linalg.inv(covariances).transpose(1, 2, 0).astype(float, order="C"),
            -np.linalg.slogdet(covariances)[1] / 2,
        )


def draw(table: Floats, means: Floats, priors: Priors, count: int, rng: np.random.Generator) -> tuple[Floats, ...]:
    """`count` draws under each prior, the sites' log sum there, and their log integral: see `site_kernels.draw`."""
    normals = standard_normals((len(means), count, means.shape[2]), rng)
    arrays = np.ascontiguousarray(means), np.ascontiguousarray(priors.precisions)
    z, sums, integrals = kernels.draw(table, *arrays, normals, rng.random(normals.shape[1:]))
    return z, sums, integrals + priors.log_roots


def features(z: Floats) -> Floats:
    """A site's log is its entries times these, at points by parameter and draw."""
    found, place = np.empty((1 + len(z) * (len(z) + 3) // 2, z.shape[1])), 1 + len(z)
    found[0], found[1:place] = 1.0, z
    for i, negative in enumerate(-z):
        np.multiply(z[: i + 1], negative, out=found[place : place + i + 1])
        found[place + i] /= 2
        place += i + 1
    return found


def log_sum(table: Floats, z: Floats) -> Floats:
    logs = table @ features(z)
    highest = logs.max(axis=0)
    return highest + np.log(np.exp(np.maximum(logs - highest, -100)).sum(axis=0))


class Quadratics(NamedTuple):
    """Sites as h, b and Λ, each by site."""

    heights: Floats
    slopes: Floats
    bends: Floats

    @classmethod
    def of(cls, table: Floats, dimension: int) -> "Quadratics":
        return cls(table[:, 0], table[:, 1 : 1 + dimension], table.take(_triangle(dimension)[0], axis=1))

    def table(self) -> Floats:
        return np.column_stack([self.heights, self.slopes, self.bends[:, _triangle(self.slopes.shape[1])[1]]])


@cache
def _triangle(dimension: int) -> tuple[Ints, np.ndarray]:
    """Where a site has each entry of Λ, and which entries it has."""
    high, low = (pick.outer(range(dimension), range(dimension)) for pick in (np.maximum, np.minimum))
    return 1 + dimension + high * (high + 1) // 2 + low, np.tri(dimension, dtype=bool)


class Pooled:
    """One normal that stands for all the populations that a row's sites must suit."""

    def __init__(self, mean: Floats, covariance: Floats) -> None:
        self.mean, self.covariance, self.root = mean, covariance, np.linalg.cholesky(covariance)
        self.whitening = np.linalg.inv(self.root)
        self.precision = self.whitening.T @ self.whitening
        self._pull = self.precision @ mean
        self._log_volume = mean @ self._pull / 2 + np.log(self.root.diagonal()).sum()

    def log_density(self, z: Floats) -> Floats:
        return probit.log_prior(self.whitening @ (z - self.mean[:, None])) - np.log(self.root.diagonal()).sum()

    def posteriors(self, sites: Quadratics) -> tuple[Floats, Floats]:
        """The mean and covariance of this normal times each site."""
        covariances = np.linalg.inv(sites.bends + self.precision)
        return np.matvec(covariances, sites.slopes + self._pull), covariances

    def log_masses(self, sites: Quadratics) -> Floats:
        volumes = kernels.log_volumes(sites.slopes + self._pull, sites.bends + self.precision)
        return sites.heights + volumes - self._log_volume

    def divided(self, log_masses: Floats, means: Floats, covariances: Floats) -> Floats:
        """Sites that are these normals over this one. They are made no wider than it, so as to suit any other."""
        variances, axes = np.linalg.eigh(self.whitening @ covariances @ self.whitening.T)
        shifts = np.vecmat((means - self.mean) @ self.whitening.T, axes)
        variances, axes = np.clip(variances, 1e-9, 1 / (1 + shifts**2 / (2 * _RISE))), self.whitening.T @ axes
        precisions = (axes / variances[:, None]) @ axes.mT
        pulls = np.matvec(precisions, means)
        heights = log_masses + (self.mean @ self._pull - (pulls * means + np.log(variances)).sum(axis=1)) / 2
        return Quadratics(heights, pulls - self._pull, precisions - self.precision).table()

    def bounded(self, bends: Floats, slopes: Floats) -> Floats:
        """Bent down as far as it takes for sites that have these slopes not to rise for ever."""
        sizes, axes = np.linalg.eigh(self.root.T @ bends @ self.root)
        sizes = np.maximum(sizes, np.vecmat(slopes @ self.root, axes) ** 2 / (2 * _RISE))
        axes = self.whitening.T @ axes
        return axes * sizes[:, None] @ axes.mT


def log_mean(logs: Floats, weights: Floats | None = None) -> float:
    highest = max(logs.max(), -1e300)
    return float(highest + np.log(np.average(np.exp(np.maximum(logs - highest, -100)), weights=weights)))
