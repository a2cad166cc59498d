"""Each row's likelihood, approximated by a sum of Gaussian *sites*.

Sites times any normal prior is a mixture of normals. So one fit gives a row's proposal under every population, along
a ridge and down a funnel alike. The approximation only steers: every draw is weighted by the likelihood itself.

A site is a symmetric matrix Q, and stands for exp(−x·Qx / 2), where x is z with a 1 at its end. So the sum of two
matrices is the product of their sites. A *table* is a stack of them.
"""

from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Reals, Singles
from igtsim.core import probit
from igtsim.core.population import site_kernels as kernels
from igtsim.core.population.tuning import TUNING
from igtsim.core.tiles import tiled
from igtsim.core.variates import standard_normals

_FAINT = 1e-4  # a precision that gives a flat site a root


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


def draw(
    table: Floats, means: Floats, priors: Priors, luck: Floats, rng: np.random.Generator
) -> tuple[Singles, Floats, Floats]:
    """Draws under each prior, the sites' log sum there, and their log integral: see `site_kernels.draw`."""
    normals = standard_normals((len(means), *luck.shape), rng)
    arrays = np.ascontiguousarray(means), np.ascontiguousarray(priors.precisions)
    z, integrals = kernels.draw((0,) * len(means), table, *arrays, normals, luck)
    return z, log_sum(table, z.reshape(len(z), -1)).reshape(luck.shape), integrals + priors.log_roots


def roots_of(table: Floats, prior: Floats) -> Singles:
    return kernels.roots_of(table, prior).astype(np.float32)


def log_sum(table: Floats, z: Reals) -> Floats:
    faint = np.diag([_FAINT] * len(z) + [0])
    return kernels.log_sums(roots_of(table, faint), _FAINT, tiled(z))[: z.shape[1]]


def normals(means: Reals, precisions: Floats) -> Floats:
    """Sites that are 1 at their means."""
    table, pulls = np.empty((len(means), means.shape[1] + 1, means.shape[1] + 1)), np.matvec(precisions, means)
    table[:, :-1, :-1], table[:, -1, -1] = precisions, np.vecdot(pulls, means)
    table[:, -1, :-1] = table[:, :-1, -1] = -pulls
    return table


def raised(table: Floats, logs: Reals | float) -> Floats:
    """Each site times the exponential of its log."""
    table = table.copy()
    table[:, -1, -1] -= 2 * logs
    return table


class Pooled:
    """One normal that stands for all the populations that a row's sites must suit."""

    def __init__(self, mean: Floats, covariance: Floats) -> None:
        self.mean, self.covariance, self.root = mean, covariance, np.linalg.cholesky(covariance)
        self.whitening, self._log_volume = np.linalg.inv(self.root), np.log(self.root.diagonal()).sum()
        # Its density without the 2π, which the sites' integrals leave out too.
        self.site = raised(normals(mean[None], (self.whitening.T @ self.whitening)[None]), -self._log_volume)[0]

    def log_density(self, z: Reals) -> Floats:
        return probit.log_prior(self.whitening @ (z - self.mean[:, None])) - self._log_volume

    def log_site(self, z: Reals) -> Floats:
        return log_sum(self.site[None], z)

    def posteriors(self, table: Floats) -> tuple[Floats, Floats]:
        """The mean and covariance of this normal times each site."""
        products = table + self.site
        covariances = np.linalg.inv(products[:, :-1, :-1])
        return -np.matvec(covariances, products[:, -1, :-1]), covariances

    def log_masses(self, table: Floats) -> Floats:
        return kernels.log_integrals(table, self.site)

    def divided(self, log_masses: Floats, means: Floats, covariances: Floats) -> Floats:
        """Sites that are these normals over this one. They are made no wider than it, so as to suit any other."""
        variances, axes = np.linalg.eigh(self.whitening @ covariances @ self.whitening.T)
        shifts = np.vecmat((means - self.mean) @ self.whitening.T, axes)
        variances, axes = (
            np.clip(variances, 1e-9, 1 / (1 + shifts**2 / (2 * TUNING.site_rise))),
            self.whitening.T @ axes,
        )
        products = normals(means, (axes / variances[:, None]) @ axes.mT)
        return raised(products, log_masses - np.log(variances).sum(axis=1) / 2 - self._log_volume) - self.site


def log_mean(logs: Floats, weights: Floats | None = None) -> float:
    highest = max(logs.max(), -1e300)
    shares = np.exp(np.maximum(logs - highest, -100))
    return float(highest + np.log(shares.mean() if weights is None else shares @ weights / weights.sum()))
