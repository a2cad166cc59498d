"""Importance densities, fitted to posterior draws, with the share w_IS of the prior mixed in."""

import copy
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.core import probit
from igtsim.core.draws import DrawHistory, Draws
from igtsim.core.even_draws import allot
from igtsim.core.student import StudentMixture
from igtsim.core.target import Target
from igtsim.core.tiles import tiled
from igtsim.core.tuning import TUNING

MOST_W_IS_IN_RUNS = 0.5  # with more, the weights are too uneven for runs to help, or to give the posterior's draws


class Density(Protocol):
    """Draws come in the density's own coordinates, which spares a slow inverse transform."""

    def draw(self, count: int, rng: np.random.Generator) -> Reals:
        """Independently."""

    def in_runs(self, count: int) -> tuple["Density", Ints | None]:
        """This density as about `count` draws in whole runs would give it, and the runs of each of its parts.

        A density that cannot spread its draws evenly has no runs.
        """

    def draw_runs(self, runs: Ints, rng: np.random.Generator) -> tuple[Reals, Floats, Reals]:
        """The draws, their points on the cube, and their log density there."""

    def to_cube(self, draws: Reals) -> Floats: ...

    def log_density(self, draws: Reals) -> Reals:
        """On the unit cube."""

    def mixed(self, w_is: float) -> "Density": ...

    def improved(self, draws: Reals, log_likelihood: Floats, log_density: Reals, rng: np.random.Generator) -> "Density":
        """Refitted with these draws of its own, if this kind of density can learn from them."""


@dataclass(frozen=True)
class Mixture:
    """w_IS · prior + (1 − w_IS) · several correlated heavy-tailed components."""

    components: StudentMixture
    history: DrawHistory
    w_is: float = 0.0
    drawn_w_is: float | None = None  # the prior's share of whole runs, in place of `w_is`

    @classmethod
    def fit(cls, draws: Draws, target: Target, rng: np.random.Generator) -> "Mixture":
        history = copy.copy(draws.history)  # the draws may serve again
        if history is None:
            z = probit.from_cube(draws.points[:, :: max(1, draws.points.shape[1] // TUNING.foreign_draws)])
            weights = np.ones(z.shape[1])
            start = StudentMixture.around_prior(len(z)).fitted(z, weights, 3)
            history = DrawHistory(target, start.grown(z, weights, len(z), rng).fitted(z, weights, 10))
            history.extend(TUNING.foreign_batch * history.scale, rng)
            for _ in range(2 + len(z) // 4):
                history.settle(rng)
                history.extend(TUNING.fit_points * history.scale, rng)
        return cls(history.settle(rng), history)

    @property
    def _prior_share(self) -> float:
        return self.w_is if self.drawn_w_is is None else self.drawn_w_is

    def draw(self, count: int, rng: np.random.Generator) -> Reals:
        return self.components.draw(count, self._prior_share, rng)

    def in_runs(self, count: int) -> tuple["Mixture", Ints | None]:
        if self.w_is > MOST_W_IS_IN_RUNS:
            return self, None
        runs = allot([(1 - self.w_is) * share for share in self.components.shares.tolist()], count)
        from_prior = allot([self.w_is], count) if self.w_is else []
        fitted, prior_share = self.components.with_shares(np.array(runs)), sum(from_prior) / sum(runs + from_prior)
        return Mixture(fitted, self.history, self.w_is, prior_share), np.array(runs + from_prior)

    def draw_runs(self, runs: Ints, rng: np.random.Generator) -> tuple[Reals, Floats, Reals]:
        return self.components.draw_runs(runs, float(self._prior_share), rng)

    def to_cube(self, draws: Reals) -> Floats:
        return probit.to_cube(draws)

    def log_density(self, draws: Reals) -> Reals:
        return self.components.log_density_on_cube(draws, self._prior_share)

    def mixed(self, w_is: float) -> "Mixture":
        return Mixture(self.components, self.history, w_is)

    def improved(self, draws: Reals, log_likelihood: Floats, log_density: Reals, rng: np.random.Generator) -> "Mixture":
        history = copy.copy(self.history)
        history.add(tiled(draws), log_likelihood, tiled(log_density), self.components, self._prior_share)
        return Mixture(history.settle(rng), history, self.w_is)


@dataclass(frozen=True)
class BetaProduct:
    """The paper's density: for each parameter, w_IS · Beta(1, 1) + (1 − w_IS) · the best-fitting Beta."""

    alpha: Floats  # a row for each parameter
    beta: Floats
    w_is: float = 0.0

    @classmethod
    def fit(cls, draws: Draws, target: Target, rng: np.random.Generator) -> "BetaProduct":
        """Maximum likelihood by Newton's method, from the moment estimates.

        Tested equal to SciPy's, which takes as long to import as 400 of these fits, and stops at draws that are alike.
        """
        from scipy.special import digamma, polygamma

        x = _inside(draws.points)
        mean, logs = x.mean(axis=1), np.array([np.log(x).mean(axis=1), np.log1p(-x).mean(axis=1)])
        shapes = np.array([mean, 1 - mean]) * np.maximum(mean * (1 - mean) / (x.var(axis=1) + 1e-24) - 1, 1e-3)
        for _ in range(12):
            slope = logs - digamma(shapes) + digamma(shapes.sum(axis=0))
            own, shared = polygamma(1, shapes), polygamma(1, shapes.sum(axis=0))
            change = (slope + shared * (slope / own).sum(axis=0) / (1 - shared * (1 / own).sum(axis=0))) / own
            shapes = np.clip(shapes + np.nan_to_num(change), shapes / 4, shapes * 4)
        return cls(shapes[0][:, None], shapes[1][:, None])

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        points = rng.random((len(self.alpha), count))
        for row, alpha, beta in zip(points, self.alpha, self.beta, strict=True):
            fitted = rng.random(count) >= self.w_is
            row[fitted] = rng.beta(alpha[0], beta[0], fitted.sum())
        return _inside(points)

    def in_runs(self, count: int) -> tuple["BetaProduct", None]:
        return self, None

    def draw_runs(self, runs: Ints, rng: np.random.Generator) -> tuple[Reals, Floats, Reals]:
        raise ValueError("A product of Betas has no runs.")

    def to_cube(self, draws: Reals) -> Floats:
        return np.asarray(draws, float)

    def marginals(self, points: Floats) -> Floats:
        from scipy.special import betaln

        log_beta = (self.alpha - 1) * np.log(points) + (self.beta - 1) * np.log(1 - points)
        return self.w_is + (1 - self.w_is) * np.exp(np.maximum(log_beta - betaln(self.alpha, self.beta), -600))

    def log_density(self, draws: Reals) -> Floats:
        return np.log(self.marginals(self.to_cube(draws))).sum(axis=0)

    def mixed(self, w_is: float) -> "BetaProduct":
        return replace(self, w_is=w_is)

    def improved(
        self, draws: Reals, log_likelihood: Floats, log_density: Reals, rng: np.random.Generator
    ) -> "BetaProduct":
        return self


def _inside(points: Floats) -> Floats:
    return np.clip(points, 1e-300, 1 - 2.0**-53)


DENSITIES: dict[str, type[Mixture] | type[BetaProduct]] = {"mixture": Mixture, "beta": BetaProduct}
