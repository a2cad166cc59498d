"""A mixture of correlated Student-t components in probit space, and how it is fitted to weighted points."""

import math
from collections.abc import Sequence

import numpy as np

from igtsim.arrays import Floats, Reals
from igtsim.core import probit
from igtsim.core import student_densities as densities
from igtsim.core import student_kernels as kernels
from igtsim.core.tuning import TUNING
from igtsim.core.variates import normals_and_lengths
from igtsim.core.weights import systematic


class StudentMixture:
    def __init__(self, shares: Floats, means: Floats, scales: Floats, dof: int = TUNING.dof) -> None:
        self.shares, self.means, self.scales = shares / shares.sum(), means, scales
        dimension = means.shape[1]
        # An even dof + dimension makes the density a whole power, which needs no exp or log.
        self._dof = dof + (dof + dimension) % 2
        power = (self._dof + dimension) // 2
        self._exponent = densities.exponent(power)
        self._roots, volumes, self._factors = kernels.factorise(means, scales, self._dof)
        self._rough_factors = self._factors.astype(np.float32)  # twice as fast, and good enough for a search
        peak = math.gamma(power) / math.gamma(self._dof / 2) / (self._dof * math.pi) ** (dimension / 2)
        self._heights = self.shares * peak / volumes

    @classmethod
    def around_prior(cls, dimension: int) -> "StudentMixture":
        return cls(np.ones(1), np.zeros((1, dimension)), np.eye(dimension)[None])

    def __len__(self) -> int:
        return len(self.shares)

    def density(self, z: Floats) -> Floats:
        return densities.density(np.ascontiguousarray(z), self._factors, self._heights, *self._exponent)

    def _share_out(self, z: Floats, weights: Floats, moments: bool = False) -> tuple[Floats, Floats, Reals]:
        components = (self._rough_factors, self._heights, *self._exponent, self.means)
        return densities.share_out(np.ascontiguousarray(z), weights, *components, moments)

    def log_density_on_cube(self, z: Floats, prior_share: float) -> Floats:
        """With that share of the prior mixed in."""
        log_prior = probit.log_prior(z)
        prior = np.exp(np.maximum(log_prior, -600))
        return np.log(prior_share * prior + (1 - prior_share) * self.density(z)) - log_prior

    def draw(self, count: int, prior_share: float, rng: np.random.Generator, prior_width: float = 1.0) -> Floats:
        """Independent draws, sorted by component, with those from the prior last."""
        counts = rng.multinomial(count, np.concatenate([(1 - prior_share) * self.shares, [prior_share]]))
        normals, lengths = normals_and_lengths(self.means.shape[1], self._dof, count, rng)
        return kernels.place(normals, lengths, counts, self.means, self._roots, prior_width)

    def as_proposal(self, z: Floats | None = None, weights: Floats | None = None) -> "StudentMixture":
        """A little wider and more even, since too thin a tail costs far more than too thick a one.

        Given weighted points, the shares start from what each component owns of those.
        """
        shares = self.shares if z is None or weights is None else self._share_out(z, weights)[0]
        return StudentMixture(shares**TUNING.evenness, self.means, self.scales * TUNING.widening)

    def grown(self, z: Floats, need: Floats, births: int, rng: np.random.Generator) -> "StudentMixture":
        """With new components at points drawn in proportion to `need`, each a small copy of its nearest."""
        if births <= 0:
            return self
        sites = z.take(systematic(need, births, rng), axis=1)
        nearest = [self._share_out(site[:, None], np.ones(1))[0].argmax() for site in sites.T]
        return StudentMixture(
            np.concatenate([self.shares, np.full(births, 0.5 / len(self))]),
            np.concatenate([self.means, sites.T]),
            np.concatenate([self.scales, self.scales[nearest] / 2]),
        )

    def fitted(self, z: Floats, weights: Floats, steps: int) -> "StudentMixture":
        """By expectation-maximisation, starting from this mixture."""
        mixture, weights = self, weights / weights.sum()
        for _ in range(steps):
            shares, sizes, sums = mixture._share_out(z, weights, moments=True)
            mixture = StudentMixture(shares, *kernels.from_moments(sums, sizes, mixture.means, self.scales))
        alive = mixture.shares > TUNING.least_share
        return mixture if alive.all() else StudentMixture(shares[alive], mixture.means[alive], mixture.scales[alive])


def blend(mixtures: Sequence[tuple[float, StudentMixture]], z: Floats) -> Floats:
    """The weighted sum of the mixtures' rough densities."""
    if not mixtures:
        return np.zeros(z.shape[1])
    factors = np.concatenate([mixture._rough_factors for _, mixture in mixtures])
    heights = np.concatenate([weight * mixture._heights for weight, mixture in mixtures])
    return densities.density(np.ascontiguousarray(z), factors, heights, *mixtures[0][1]._exponent)
