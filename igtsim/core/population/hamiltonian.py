"""Hamiltonian Monte Carlo (Neal, 2011), with a chain in each lane. The chains share one metric and step size."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population.steps import Steps
from igtsim.core.population.tuning import TUNING
from igtsim.jit.vectors import LANES

CHAINS = LANES
LogDensity = Callable[[Floats], tuple[Floats, Floats]]  # with its gradient, at points by coordinate and chain


class Chains:
    def __init__(self, density: LogDensity, size: int, width: float, steps: Steps, rng: np.random.Generator) -> None:
        """`width` is a first guess at the posterior's SDs."""
        self._density, self._steps, self._rng = density, steps, rng
        self._x, self._root = 0.5 * rng.standard_normal((size, CHAINS)), width * np.eye(size)
        self._step, self._width = 0.3, 0.6

    def adapt(self, count: int) -> Floats:
        """Moves while it tunes the step, then fits the metric. Returns the later half of the points, as `run` does."""
        points, gradients, values = (each[..., count // 2 :] for each in self._moves(count, adapting=True))
        # A chain that lags far behind the others is in a mode of no weight, or is stuck.
        levels = values.mean(axis=1)
        lagging = ~(levels >= np.median(levels) - TUNING.lag * math.sqrt(len(points) / 2 + 4))
        self._x[:, lagging] = self._x[:, self._rng.choice(np.flatnonzero(~lagging), lagging.sum())]
        self._fit_metric(*(each[:, ~lagging].reshape(len(each), -1) for each in (points, gradients)))
        points[:, lagging] = points[:, self._rng.choice(np.flatnonzero(~lagging), lagging.sum())]
        return points

    def run(self, count: int) -> tuple[Floats, Floats]:
        """Points by coordinate, chain and draw, and their log densities."""
        points, _, values = self._moves(count, adapting=False)
        return points, values

    def _moves(self, count: int, adapting: bool) -> list[Floats]:
        *kept, step = self._steps.take(partial(self._moved, count, adapting))
        self._x, self._step = kept[0][..., -1].copy(), float(step)
        return kept

    def _moved(self, count: int, adapting: bool, rng: np.random.Generator) -> list[Floats | float]:
        """The points, their gradients and their log densities, then the step size."""
        place, size, kept = self._x, self._step, []
        value, gradient = self._density(place)
        for move in range(count):
            length = self._width * TUNING.lengths[move % 2] * rng.uniform(0.7, 1.3)
            steps = min(max(round(length / size), 2), TUNING.most_steps)
            # A short step now and then frees a chain from where the density curves most.
            step = size * np.minimum(rng.uniform(0.2, 2.0, CHAINS), rng.uniform(0.9, 1.1, CHAINS))
            x, pull, momentum = place, gradient, rng.standard_normal(place.shape)
            gain = (momentum * momentum).sum(axis=0) / 2 - value
            for done in range(steps):
                momentum += self._root.T @ pull * (step if done else step / 2)
                x = x + self._root @ momentum * step
                new_value, pull = self._density(x)
            momentum += self._root.T @ pull * (step / 2)
            gain = np.fmax(gain + new_value - (momentum * momentum).sum(axis=0) / 2, -np.inf)
            taken = gain > -rng.standard_exponential(CHAINS)
            place, value, gradient = (
                np.where(taken, *pair) for pair in ((x, place), (new_value, value), (pull, gradient))
            )
            if adapting:
                size *= math.exp(np.exp(np.minimum(gain, 0)).mean() - TUNING.acceptance)
            kept.append((place, gradient, value))
        return [*(np.stack(each, axis=-1) for each in zip(*kept, strict=True)), size]

    def _fit_metric(self, points: Floats, gradients: Floats) -> None:
        """Midway between the points' covariance and the inverse of the gradients', as in the nutpie sampler.

        For a normal density that is right from few draws, even before the chains have settled.
        """
        scales = (points.var(axis=1) / (gradients.var(axis=1) + 1e-12) + 1e-20)[:, None] ** 0.25
        spread, stiffness = (
            np.atleast_2d(np.cov(each)) + (0.01 + len(points) / each.shape[1] / 2) * np.eye(len(points))
            for each in (points / scales, gradients * scales)
        )
        root = np.linalg.cholesky(spread)
        sizes, axes = np.linalg.eigh(root.T @ stiffness @ root)
        self._root = scales * (root @ axes * sizes**-0.25)
        self._width = math.sqrt((points.var(axis=1) / (self._root**2).sum(axis=1)).max() + 0.1)
