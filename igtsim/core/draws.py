"""A sampler's draws, and the history of its search, weighted as if all came from a blend of its proposals.

That is adaptive multiple importance sampling (Cornuet et al., 2012), except that a draw's blend leaves out the
proposals before its own. The history only steers, so that costs no accuracy, and it adds weight in the tails. One
lucky draw in a narrow mode keeps its large weight until a component covers that mode.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from igtsim.arrays import Floats, Ints, Singles
from igtsim.core import history_kernels as kernels
from igtsim.core import search_steps as steps
from igtsim.core.even_draws import RUN
from igtsim.core.history_kernels import Z
from igtsim.core.student import StudentMixture
from igtsim.core.target import FitFailure, Target
from igtsim.core.tuning import TUNING


@cache
def _tuned(dimension: int, scale: int) -> tuple[float, tuple[float, float, float, int, int, int, float]]:
    """How much a proposal is widened, and the numbers that a refit takes."""
    widening, narrowed_below = (
        float(np.interp(dimension, TUNING.dimensions, values)) for values in (TUNING.widening, TUNING.narrowed_below)
    )
    sizes = TUNING.fit_points * scale, TUNING.points_per_component * dimension, TUNING.births
    return widening, (narrowed_below, TUNING.lift_damping, TUNING.most_lift, *sizes, TUNING.least_share)


class DrawHistory:
    """Nothing is changed in place, so a shallow copy of a history can go its own way."""

    def __init__(self, target: Target, mixture: StudentMixture) -> None:
        self.target, self.mixture = target, mixture
        self.scale = max(target.dimension, TUNING.least_scale)  # batches and the number of components grow with this
        self._widening, self._refitting = _tuned(target.dimension, self.scale)
        self._table = np.empty((Z + target.dimension, 0), np.float32)
        self._offset = math.nan  # taken off the log-likelihoods, which keeps their digits in single precision

    def start(self, count: int, rng: np.random.Generator) -> None:
        """Adds a batch of which half is from the prior, and half from a wider density."""
        wide = StudentMixture.around_prior(self.target.dimension, TUNING.wide)
        self._draw(wide, np.full(2, max(1, count // RUN // 2)), 0.5, rng)

    def extend(self, count: int, rng: np.random.Generator) -> None:
        """Adds a batch from the mixture, and in part from a density wider than the prior."""
        self._draw(*self.mixture.as_explorer(count, self._widening), 0.0, rng)

    def _draw(self, proposal: StudentMixture, runs: Ints, prior_share: float, rng: np.random.Generator) -> None:
        z, points, log_density = proposal.draw_runs(runs, prior_share, rng)
        self.add(z, self.target.rough(points), log_density, proposal, prior_share)

    def add(
        self, z: Singles, log_likelihood: Floats, log_density: Singles, proposal: StudentMixture, prior_share: float
    ) -> None:
        """Adds whole tiles of draws from a mixture with a share of the prior, and their density on the cube."""
        if not math.isfinite(self._offset):
            self._offset = float(log_likelihood.max())
        if self._offset == -math.inf:
            raise FitFailure("no draw has a finite log-likelihood")
        self._table = steps.extended(
            self._table, z, log_likelihood, self._offset, log_density, proposal.for_density(), float(prior_share)
        )

    def highest_power(self, least: float, ess: float) -> float:
        """Of the likelihood, from `least` to 1, at which the draws keep that effective sample size."""
        return kernels.highest_power(self._table, max(least, 1e-9), float(ess))

    def refit(self, power: float, most: int, rng: np.random.Generator) -> Singles:
        """Thins the draws and fits at most `most` components to them, adding some where the mixture is too thin.

        Returns the notes on the draws that are left.
        """
        how = float(power), most, rng.random(2), self._refitting, self.mixture.work(TUNING.births)
        self._table, notes, shares, means, scales = steps.refitted(self._table, self.mixture.parts, *how)
        self.mixture = StudentMixture(shares, means, scales)
        return notes

    def settle(self, rng: np.random.Generator) -> StudentMixture:
        """Refits to the posterior itself, with more components. Returns the proposal to estimate with."""
        most = max(int(TUNING.components * self.scale), len(self.mixture) + TUNING.late_births)
        notes = self.refit(1.0, most, rng)
        owned = steps.owned(self._table, notes, self.mixture.parts, self.mixture.work())
        return self.mixture.as_proposal(owned**TUNING.evenness, self._widening)


@dataclass(frozen=True)
class Draws:
    """A sampler's equally weighted posterior draws. A search leaves none: they then come from the final weights."""

    points: Floats
    ess: float  # how many independent draws they are worth
    warning: str = ""  # why they cannot be trusted
    rhat: float = np.nan
    divergences: float = np.nan
    history: DrawHistory | None = None  # weighted draws made on the way, which a density can start from
    ess_by_axis: Floats | None = None  # for each axis's mean, where that is known
