"""Equally weighted posterior draws from the final importance weights, and what their means are worth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from igtsim.core import weight_kernels as kernels
from igtsim.core.draws import Draws
from igtsim.core.importance import Batch, normalise
from igtsim.core.tuning import TUNING


def resample(searched: Draws, batches: Sequence[Batch], rng: np.random.Generator) -> Draws:
    """Independently, given the weights. So a mean's variance is that of so many draws plus the weighted mean's own."""
    if len(batches) == 1:
        weights, cube = batches[0].weights, batches[0].points
    else:
        weights = normalise(np.concatenate([batch.log_weights for batch in batches])).weights
        cube = np.hstack([batch.points for batch in batches])
    runs = np.concatenate([batch.runs for batch in batches if batch.runs is not None])
    ordered = np.sort(rng.random(TUNING.particles))  # quicker in order
    points, variances = kernels.resampled(cube, weights, runs, ordered, rng.permutation(TUNING.particles))
    ess = 1 / (1 / TUNING.particles + variances)
    return replace(searched, points=points, ess=float(ess.min()), ess_by_axis=ess)
