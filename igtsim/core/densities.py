"""Importance densities, fitted to posterior draws, with the share w_IS of the prior mixed in."""

import copy
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from igtsim.arrays import Floats
from igtsim.core import probit
from igtsim.core.draws import DrawHistory, Draws
from igtsim.core.student import StudentMixture
from igtsim.core.target import Target
from igtsim.core.tuning import TUNING
from igtsim.core.weights import normalised, thin


class Density(Protocol):
    """Draws come in the density's own coordinates, which spares a slow inverse transform."""

    def draw(self, count: int, rng: np.random.Generator) -> Floats: ...

    def to_cube(self, draws: Floats) -> Floats: ...

    def log_density(self, draws: Floats) -> Floats:
        """On the unit cube."""

    def mixed(self, w_is: float) -> "Density": ...

    def improved(self, draws: Floats, log_weights: Floats, rng: np.random.Generator) -> "Density":
        """Refitted with these weighted draws of its own, if this kind of density can learn from them."""


@dataclass(frozen=True)
class Mixture:
    """w_IS · prior + (1 − w_IS) · several correlated heavy-tailed components."""

    components: StudentMixture
    history: DrawHistory
    w_is: float = 0.0

    @classmethod
    def fit(cls, draws: Draws, target: Target, rng: np.random.Generator) -> "Mixture":
        history = copy.copy(draws.history)  # the draws may serve again
        if history is None:
            z = probit.from_cube(draws.points[:, :: max(1, draws.points.shape[1] // TUNING.foreign_draws)])
            weights = np.ones(z.shape[1])
            start = StudentMixture.around_prior(len(z)).fitted(z, weights, 3)
            history = DrawHistory(target, start.grown(z, weights, len(z), rng).fitted(z, weights, 10))
            history.extend(TUNING.foreign_batch * history.scale, rng)
            history.settle(2 + len(z) // 4, rng)
        elif target.dimension > TUNING.small_dimension:
            history.settle(0, rng)
        return cls(history.proposal, history)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.components.draw(count, self.w_is, rng)

    def to_cube(self, draws: Floats) -> Floats:
        return probit.to_cube(draws)

    def log_density(self, draws: Floats) -> Floats:
        return self.components.log_density_on_cube(draws, self.w_is)

    def mixed(self, w_is: float) -> "Mixture":
        return replace(self, w_is=w_is)

    def improved(self, draws: Floats, log_weights: Floats, rng: np.random.Generator) -> "Mixture":
        history = copy.copy(self.history)
        points = max(TUNING.fit_points * history.scale, min(len(log_weights) // 4, TUNING.most_refit_points))
        kept, copies = thin(normalised(log_weights), 2 * points, rng)
        z = draws.take(kept, axis=1)
        history.add(z, log_weights[kept] + self.log_density(z), copies, len(log_weights), self.components, self.w_is)
        history.refit(1.0, points, len(history.proposal) + TUNING.births, TUNING.fit_steps, rng)
        return replace(self, components=history.proposal, history=history)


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

    def to_cube(self, draws: Floats) -> Floats:
        return draws

    def marginals(self, points: Floats) -> Floats:
        from scipy.special import betaln

        log_beta = (self.alpha - 1) * np.log(points) + (self.beta - 1) * np.log(1 - points)
        return self.w_is + (1 - self.w_is) * np.exp(np.maximum(log_beta - betaln(self.alpha, self.beta), -600))

    def log_density(self, draws: Floats) -> Floats:
        return np.log(self.marginals(draws)).sum(axis=0)

    def mixed(self, w_is: float) -> "BetaProduct":
        return replace(self, w_is=w_is)

    def improved(self, draws: Floats, log_weights: Floats, rng: np.random.Generator) -> "BetaProduct":
        return self


def _inside(points: Floats) -> Floats:
    return np.clip(points, 1e-300, 1 - 2.0**-53)


DENSITIES: dict[str, type[Mixture] | type[BetaProduct]] = {"mixture": Mixture, "beta": BetaProduct}
