"""The integral of a density from draws of it, by bridge sampling (Meng and Wong, 1996)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population.hamiltonian import CHAINS

_STEPS = 50


class Integral(NamedTuple):
    log: float
    se: float  # from the normal's draws alone
    errors: Floats  # by chain and draw: the rest of its error is that of their mean
    ess: float  # the effective number of terms on the side that has fewer


def bridge(
    density: Callable[[Floats], Floats], points: Floats, values: Floats, count: int, rng: np.random.Generator
) -> Integral:
    """`points` are by coordinate, chain and draw, with their log densities. `count` more are drawn for each chain."""
    from scipy.special import expit

    size, means, roots = len(points), [], []
    for chain in range(CHAINS):
        # A chain's normal is fitted to the next ones. So no two chains judge each other, which would link their errors.
        others = points[:, (chain + np.arange(1, CHAINS // 2)) % CHAINS].reshape(size, -1)
        covariance = np.atleast_2d(np.cov(others))
        means.append(others.mean(axis=1, keepdims=True))
        roots.append(np.linalg.cholesky(covariance + 1e-3 * np.diag(covariance.diagonal() + 1e-9)))
    volumes = np.log(np.einsum("cii->ci", roots)).sum(axis=1, keepdims=True) + size * math.log(2 * math.pi) / 2
    whitened, normals = (
        np.linalg.solve(roots, points.transpose(1, 0, 2) - means),
        rng.normal(size=(CHAINS, size, count)),
    )
    drawn = np.stack([density(x.copy()) for x in (np.array(roots) @ normals + means).T], axis=1)
    ours, theirs = (logs + volumes + (x * x).sum(axis=1) / 2 for logs, x in ((values, whitened), (drawn, normals)))
    log, odds = float(np.median(ours)), math.log(values.shape[1] / count)
    for _ in range(_STEPS):
        above, below = expit(theirs - log + odds) + 1e-300, expit(log - odds - ours) + 1e-300
        log += math.log(above.sum() / below.sum())
    above, below = above / above.mean(), below / below.mean()
    ess = float(min(terms.size / np.mean(terms**2) for terms in (above, below)))
    return Integral(log, float(above.std()) / math.sqrt(above.size), 1 - below, ess)
