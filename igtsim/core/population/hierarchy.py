"""The hierarchical model: who is in the sample, the priors, and the likelihoods that it is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.core.population.draws import Populations

SPREAD_EFFECT_SD = 0.5  # of the prior for a difference between two groups' log spreads
JITTER = 1e-8  # added to every variance, so that no population is too narrow for the arithmetic

# The log-likelihoods of some rows, given their numbers and their points z by row, parameter and draw.
Likelihood = Callable[[Ints, Reals], Floats]


class SpreadPrior(NamedTuple):
    """Of σ: uniform on [low, high], or, given a scale, the positive half of a Student's t."""

    low: float
    high: float
    scale: float = math.inf
    dof: float = math.inf

    @classmethod
    def half_normal(cls, scale: float) -> "SpreadPrior":
        return cls(0.0, math.inf, scale)

    @classmethod
    def half_cauchy(cls, scale: float) -> "SpreadPrior":
        return cls(0.0, math.inf, scale, 1.0)

    def __str__(self) -> str:
        if self.scale == math.inf:
            return f"Uniform({self.low:g}, {self.high:g})"
        return f"half-{'Normal' if self.dof == math.inf else 'Cauchy'}(0, {self.scale:g})"

    def distribution(self) -> Any:
        from scipy import stats

        if self.scale == math.inf:
            return stats.uniform(self.low, self.high - self.low)
        return (stats.halfnorm if self.dof == math.inf else stats.halfcauchy)(scale=self.scale)


class Groups(NamedTuple):
    members: Ints  # each person's group
    offsets: Floats  # by group and column. A difference between two groups has length 1.


class Strata(NamedTuple):
    """Each person's rows, turned into independent ones: √J times the mean of the J, then contrasts between them."""

    kinds: list[tuple[int, int]]  # a group, and the J that the lasting covariance is multiplied by: 0 for a contrast
    of_rows: Ints


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """z[row] = μ + σ · (design[row] · δ + exp(γ[group]) · (√ρ · e[person] + √(1 − ρ) · e[row])), e ~ Normal(0, R)."""

    sessions: Ints  # how many rows each person has; they are adjacent
    design: Floats  # by row and effect
    spreads: tuple[SpreadPrior, ...]  # for each parameter
    mu_mean: float = 0.0
    mu_sd: float = 1.0
    effect_sd: float = 1.0
    correlated: bool = True
    varied: Groups | None = None  # those that have spreads of their own
    chosen: np.ndarray | None = None  # by parameter and column, whether there is an effect. By default all have one.

    @property
    def dimension(self) -> int:
        return len(self.spreads)

    @property
    def rows(self) -> int:
        return len(self.design)

    @property
    def repeated(self) -> bool:
        """Whether anyone has two sessions. If not, ρ has no meaning and stays 0."""
        return bool(self.sessions.max() > 1)

    @cached_property
    def moved(self) -> Floats:
        return np.ones((self.dimension, self.design.shape[1])) * (1 if self.chosen is None else self.chosen)

    @cached_property
    def groups(self) -> Groups:
        return self.varied or Groups(np.zeros(len(self.sessions), np.int64), np.zeros((1, 0)))

    @cached_property
    def starts(self) -> Ints:
        """Each person's first row, and one past the last."""
        return np.concatenate([[0], self.sessions.cumsum()])

    @cached_property
    def people(self) -> list[slice]:
        return [slice(first, last) for first, last in zip(self.starts[:-1], self.starts[1:], strict=True)]

    @cached_property
    def strata(self) -> Strata:
        own = zip(self.groups.members.tolist(), self.sessions.tolist(), strict=True)
        rows = [(group, 0 if turn else count) for group, count in own for turn in range(count)]
        kinds = sorted(set(rows))
        return Strata(kinds, np.array([kinds.index(kind) for kind in rows]))

    def scales(self, populations: Populations) -> Floats:
        """The SD of z, by group and parameter."""
        return populations.sigma * np.exp(np.einsum("gc,kc...->gk...", self.groups.offsets, populations.spread_effects))

    def covariances(self, populations: Populations) -> tuple[Floats, Floats]:
        """Of the part of z that lasts over sessions and the part that passes: by group, draw and two parameters."""
        scales, correlations = self.scales(populations), populations.correlations
        lasting, passing = (
            np.einsum("gin,gjn,ijn->gnij", scales * np.sqrt(share), scales * np.sqrt(share), correlations)
            for share in (populations.reliability, 1 - populations.reliability)
        )
        return lasting, passing + JITTER * np.eye(self.dimension)

    def draw(self, count: int, rng: np.random.Generator) -> Populations:
        """From the prior."""
        d = self.dimension
        # Independent directions in d + 1 dimensions have cosines that are uniform over correlation matrices.
        directions = (
            rng.standard_normal((d, d + 1, count)) if self.correlated else np.ones(count) * np.eye(d)[..., None]
        )
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return Populations(
            mu=rng.normal(self.mu_mean, self.mu_sd, (d, count)),
            effects=rng.normal(0, self.effect_sd, (d, self.design.shape[1], count)) * self.moved[..., None],
            sigma=np.reshape([prior.distribution().ppf(rng.random(count)) for prior in self.spreads], (d, count)),
            reliability=rng.random((d, count)) * self.repeated,
            correlations=np.einsum("imn,jmn->ijn", directions, directions),
            spread_effects=rng.normal(0, SPREAD_EFFECT_SD, (d, self.groups.offsets.shape[1], count)),
        )

    def draw_people(self, populations: Populations, rng: np.random.Generator) -> Floats:
        """z by row, parameter and draw."""
        shape, rho = populations.mu.shape, populations.reliability
        roots = np.linalg.cholesky(populations.correlations.transpose(2, 0, 1) + JITTER * np.eye(self.dimension))
        lasting, passing = (
            np.einsum("nij,rjn->rin", roots, rng.standard_normal((count, *shape)))
            for count in (len(self.sessions), self.rows)
        )
        standard = np.sqrt(rho) * lasting.repeat(self.sessions, axis=0) + np.sqrt(1 - rho) * passing
        scales = self.scales(populations)[self.groups.members.repeat(self.sessions)]
        return populations.centres(self.design) + scales * standard


def turned(rows: Reals) -> Floats:
    """One person's rows, along the first axis, as `Strata` takes them."""
    from scipy.linalg import helmert

    return np.tensordot(helmert(len(rows), full=True), rows, 1) if len(rows) > 1 else cast(Floats, rows)


class Member(NamedTuple):
    """A model that people may follow. `rough` is faster than `exact`, and may have rounding errors."""

    hierarchy: Hierarchy
    exact: Likelihood
    rough: Likelihood
