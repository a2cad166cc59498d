"""A sampler's draws, and the history of its search, weighted as if all came from the blend of its proposals.

That is adaptive multiple importance sampling (Cornuet et al., 2012). One lucky draw in a narrow mode keeps its large
weight until a component covers that mode.
"""

import math
from dataclasses import dataclass

import numpy as np

from igtsim.arrays import Floats
from igtsim.core import probit
from igtsim.core.student import StudentMixture, blend
from igtsim.core.target import Target
from igtsim.core.tuning import TUNING
from igtsim.core.weights import normalised, tail_lift, thin

# The rows of a history's table. `copies` is how many draws each one stands for after thinning.
_LOG_LIKELIHOOD, _LOG_PRIOR, _BLEND, _COPIES, _Z = range(5)


class DrawHistory:
    def __init__(self, target: Target, mixture: StudentMixture) -> None:
        self.target = target
        # The best fit; the same with more draws in the tails, for searching; and with fewer, for estimating.
        self._mixture = self._explorer = self.proposal = mixture
        self.scale = max(target.dimension, TUNING.least_scale)  # batches and the number of components grow with this
        self._table = np.empty((_Z + target.dimension, 0))
        self._log_ratio = np.empty(0)
        # Each proposal so far, with how many draws it was to give: mixtures, and normals by their width.
        self._mixtures: list[tuple[float, StudentMixture]] = []
        self._normals: dict[float, float] = {}

    @property
    def z(self) -> Floats:
        return self._table[_Z:]

    @property
    def log_likelihood(self) -> Floats:
        return self._table[_LOG_LIKELIHOOD]

    def extend(self, count: int, rng: np.random.Generator, explore: float = TUNING.explore) -> None:
        """Adds a batch from the mixture, with the share `explore` from the widened prior."""
        z = self._explorer.draw(count, explore, rng, TUNING.wide)
        self.add(z, self.target.rough(probit.to_cube(z)), 1.0, count, self._explorer, explore, TUNING.wide)

    def add(
        self,
        z: Floats,
        log_likelihood: Floats,
        copies: Floats | float,
        count: int,
        proposal: StudentMixture,
        normal_share: float,
        width: float = 1.0,
    ) -> None:
        """Adds what is left of `count` draws from a mixture with a share of a normal."""
        mixtures = [(count * (1 - normal_share), proposal)] if normal_share < 1 else []
        # Nothing is changed in place, so a shallow copy of a history can go its own way.
        self._mixtures = self._mixtures + mixtures
        self._normals = self._normals | {width: self._normals.get(width, 0) + count * normal_share}
        table = np.empty((len(self._table), len(self.log_likelihood) + len(log_likelihood)))
        old, new = table[:, : len(self.log_likelihood)], table[:, len(self.log_likelihood) :]
        old[:] = self._table
        old[_BLEND] += blend(mixtures, self.z) + self._normal(old[_LOG_PRIOR], width) * (count * normal_share)
        new[_Z:], new[_LOG_LIKELIHOOD], new[_LOG_PRIOR], new[_COPIES] = z, log_likelihood, probit.log_prior(z), copies
        new[_BLEND] = blend(self._mixtures, z)
        for each_width, size in self._normals.items():
            new[_BLEND] += size * self._normal(new[_LOG_PRIOR], each_width)
        self._keep(table)

    def _normal(self, log_prior: Floats, width: float) -> Floats:
        dimension, log_peak = self.target.dimension, -0.5 * self.target.dimension * math.log(2 * math.pi)
        return np.exp(np.maximum((log_prior - log_peak) / width**2, -600) + (log_peak - dimension * math.log(width)))

    def _keep(self, table: Floats) -> None:
        self._table, self._log_ratio = table, table[_LOG_PRIOR] + np.log(table[_COPIES] / table[_BLEND])

    def weights(self, power: float) -> Floats:
        """For prior × likelihood^power. They sum to 1."""
        return normalised(power * self.log_likelihood + self._log_ratio)

    def ess(self, power: float) -> float:
        weights = self.weights(power)
        return float(1 / (weights @ weights))

    def settle(self, rounds: int, rng: np.random.Generator) -> None:
        """Refits to the posterior itself, with more components, drawing a further batch in each round."""
        points = TUNING.fit_points * self.scale
        for done in range(rounds + 1):
            self.refit(1.0, points, most=int(TUNING.components * self.scale), steps=TUNING.fit_steps, rng=rng)
            if done < rounds:
                self.extend(points, rng)

    def refit(self, power: float, points: int, most: int, steps: int, rng: np.random.Generator) -> None:
        """Fits at most `most` components to about `points` draws, adding some where the mixture is too thin."""
        weights = self.weights(power)
        wanted = min(most, int(1 / (weights @ weights) / (TUNING.points_per_component * self.target.dimension)))
        lift = tail_lift(self.z, weights, TUNING.narrowed_below, TUNING.lift_damping, TUNING.most_lift)
        weights *= lift / (weights @ lift)
        kept, copies = thin(weights, points, rng)
        chosen, lift = self._table.take(kept, axis=1), lift[kept]
        z, own = chosen[_Z:], weights[kept] * copies

        # How far the target exceeds the mixture. Its large values make the variance, so the fit leans towards them.
        covered = blend([(1.0, self._mixture)], z)
        excess = normalised(power * chosen[_LOG_LIKELIHOOD] + chosen[_LOG_PRIOR] + np.log(lift / covered))
        grown = self._mixture.grown(z, own * excess, min(wanted - len(self._mixture), TUNING.births), rng)
        own *= np.sqrt(np.maximum(excess / (excess @ own), 1))
        self._mixture = grown.fitted(z, own, steps)
        self.proposal = self._mixture.as_proposal(z, own / lift)
        self._explorer = self._mixture.as_proposal()

        kept, copies = thin(weights, 3 * points, rng)
        table = self._table.take(kept, axis=1)
        table[_COPIES] *= copies
        self._keep(table)


@dataclass(frozen=True)
class Draws:
    """A sampler's equally weighted posterior draws."""

    points: Floats
    ess: float  # how many independent draws they are worth
    warning: str = ""  # why they cannot be trusted
    r_hat: float = np.nan
    divergences: float = np.nan
    history: DrawHistory | None = (
        None  # weighted draws that the sampler made on its way, which a density can start from
    )
