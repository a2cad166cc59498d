"""A mixture of correlated Student-t components in probit space, and how it is fitted to weighted points."""

from functools import cache

import numpy as np

from igtsim.arrays import Floats, Ints, Reals, Singles
from igtsim.core import even_draws, probit, variates
from igtsim.core import student_kernels as kernels
from igtsim.core.even_draws import place
from igtsim.core.probit import tiles_to_cube
from igtsim.core.student_kernels import log_ratio
from igtsim.core.tiles import scratch, second_scratch, tiled
from igtsim.core.tuning import TUNING
from igtsim.jit import compiled
from igtsim.jit.vectors import TILE


class StudentMixture:
    def __init__(self, shares: Floats, means: Floats, scales: Floats, dof: int = TUNING.dof) -> None:
        """The shares sum to 1."""
        self.shares, self.means, self.scales = shares, means, scales
        dimension = means.shape[1]
        # An even dof + dimension makes the density a whole power, which needs no exp or log.
        self._dof = dof + (dof + dimension) % 2
        self._power = (self._dof + dimension) // 2
        self._factorised: tuple[Floats, Singles] | None = None  # many a mixture is only a step towards the next

    @property
    def _roots(self) -> Floats:
        return (self._factorised or self._factorise())[0]

    @property
    def _factors(self) -> Singles:
        return (self._factorised or self._factorise())[1]

    def _factorise(self) -> tuple[Floats, Singles]:
        self._factorised = kernels.factorise(*self.parts)
        return self._factorised

    @property
    def parts(self) -> tuple[Floats, Floats, Floats, int]:
        """For compiled code: the shares, means, scales and degrees of freedom."""
        return self.shares, self.means, self.scales, self._dof

    def for_density(self) -> tuple[Singles, int, Singles]:
        """For compiled code: the factors, their power, and room to work in."""
        return self._factors, self._power, self.work()

    @classmethod
    @cache
    def around_prior(cls, dimension: int, width: float = 1.0) -> "StudentMixture":
        return cls(np.ones(1), np.zeros((1, dimension)), width**2 * np.eye(dimension)[None])

    def __len__(self) -> int:
        return len(self.shares)

    def work(self, births: int = 0) -> Singles:
        """Room for the kernels' notes, if the mixture grows by at most so many components."""
        components, dimension = self.means.shape
        return scratch(5, max(components + births, 1 + dimension * (dimension + 3) // 2), TILE)

    def log_density_on_cube(self, z: Reals, prior_share: float = 0.0) -> Singles:
        """With that share of the prior mixed in."""
        points = tiled(z)
        out = np.empty(points.shape[1], np.float32)
        log_ratio(points, self._factors, self._power, float(prior_share), self.work(), out)
        return out[: z.shape[1]]

    def log_density(self, z: Reals) -> Floats:
        return self.log_density_on_cube(z) + probit.log_prior(z)

    def draw(self, count: int, prior_share: float, rng: np.random.Generator) -> Floats:
        """Independent draws, sorted by component, with those from the prior last."""
        counts = rng.multinomial(count, np.concatenate([(1 - prior_share) * self.shares, [prior_share]]))
        normals, lengths = variates.normals_and_lengths(self.means.shape[1], self._dof, count, rng)
        return variates.place(normals, lengths, counts, self.means, self._roots)

    def draw_runs(self, runs: Ints, prior_share: float, rng: np.random.Generator) -> tuple[Singles, Floats, Singles]:
        """Evenly spread draws: that many runs from each component, and then from the prior if there is one more.

        With their points on the cube, and their log density there.
        """
        dimension, count = self.means.shape[1], sum(runs.tolist())
        z, points = np.empty((dimension, count * TILE), np.float32), np.empty((dimension, count * TILE))
        found = z, points, np.empty(count * TILE, np.float32)
        design, luck = even_draws.design(dimension, self._dof), even_draws.luck(dimension, count, rng)
        _draw_runs(runs, self.means, self._roots, design, luck, self.for_density(), prior_share, probit.TAIL, found)
        return found

    def with_shares(self, amounts: Floats | Ints) -> "StudentMixture":
        return StudentMixture(amounts / amounts.sum(), self.means, self.scales, self._dof)

    def as_proposal(self, amounts: Floats, widening: float) -> "StudentMixture":
        """With other shares, and wider: too thin a tail costs far more than too thick a one."""
        return StudentMixture(amounts / amounts.sum(), self.means, self.scales * widening)

    def as_explorer(self, count: int, widening: float) -> tuple["StudentMixture", Ints]:
        """A proposal for about `count` draws, with one more component that is wider than the prior, and its runs."""
        how = TUNING.evenness, widening, TUNING.explore, TUNING.wide
        runs, shares, means, scales = kernels.widened(self.shares, self.means, self.scales, count / TILE, *how)
        return StudentMixture(shares, means, scales), runs

    def grown(self, z: Reals, need: Reals, births: int, rng: np.random.Generator) -> "StudentMixture":
        """With new components at points drawn in proportion to `need`, each a small copy of its nearest."""
        if births <= 0:
            return self
        own = self.shares, self.means, self.scales, self._factors
        return StudentMixture(*kernels.grow(*own, tiled(z), tiled(need), births, rng.random()))

    def fitted(self, z: Reals, weights: Reals, steps: int) -> "StudentMixture":
        """By expectation-maximisation, starting from this mixture."""
        z, weights, work = tiled(z), tiled(weights), self.work()
        pulls, means, factors = second_scratch(len(self), len(weights)), self.means, self._factors
        for step in range(steps):
            shares, sizes = kernels.share_out(z, weights, factors, self._power, work, pulls)
            means, scales = kernels.reshape(z, pulls, sizes, means, self.scales, work)
            if step < steps - 1:
                factors = kernels.factorise(shares, means, scales, self._dof)[1]
        alive = kernels.without_starved(shares, means, scales, TUNING.least_share)
        return StudentMixture(shares[:alive], means[:alive], scales[:alive])


@compiled
def _draw_runs(
    runs: Ints,
    means: Floats,
    roots: Floats,
    design: tuple[Singles, ...],
    luck: tuple[Singles, Singles],
    density: tuple[Singles, int, Singles],
    prior_share: float,
    tail: Singles,
    found: tuple[Singles, Floats, Singles],
) -> None:
    (z, points, log_density), (factors, power, work) = found, density
    place(runs, means, roots, design, luck, work[0][: len(z)], z)
    for i in range(len(z)):
        tiles_to_cube(z[i], tail, points[i])
    log_ratio(z, factors, power, prior_share, work, log_density)
