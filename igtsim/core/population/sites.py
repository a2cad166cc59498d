"""Each row's likelihood, approximated by a sum of Gaussian *sites*.

Sites times any normal prior is a mixture of normals. So one fit gives a row's proposal under every population, along
a ridge and down a funnel alike. The approximation only steers: every draw is weighted by the likelihood itself.
"""

from collections.abc import Sequence

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population import site_kernels as kernels
from igtsim.core.population.site_kernels import Sites
from igtsim.core.variates import standard_normals
from igtsim.jit.vectors import LANES


def draw(sites: Sites, rows: Ints, priors: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, ...]:
    """`count` draws under each prior: see `site_kernels.draw`."""
    shape = (count, priors.shape[1], LANES)
    normals = standard_normals((len(rows), priors.shape[3], *shape), rng)
    return kernels.draw(sites, rows, priors, normals, rng.random((len(rows), *shape)))


def as_priors(means: Floats, variances: Floats) -> Floats:
    """One row's, from arrays by parameter and lane."""
    return np.array([means, 1 / variances]).reshape(1, 2, len(means), -1, LANES).transpose(0, 3, 1, 2, 4).copy()


def gathered(tables: Sequence[Floats]) -> Sites:
    counts = np.array([len(table) for table in tables])
    padded = np.zeros((len(tables), counts.max(), tables[0].shape[1]))
    for row, table in zip(padded, tables, strict=True):
        row[: len(table)] = table
    return Sites(padded, counts)


def log_sum(table: Floats, z: Floats) -> Floats:
    """Of one row's sites, at points by parameter and draw."""
    blocks = np.zeros((len(z), -(-z.shape[1] // LANES) * LANES))
    blocks[:, : z.shape[1]] = z
    lanes = blocks.reshape(len(z), -1, LANES).transpose(1, 0, 2).copy()
    return kernels.log_sums(gathered([table]), np.zeros(len(lanes), np.int64), lanes).ravel()[: z.shape[1]]


def divided(log_masses: Floats, means: Floats, covariances: Floats, mean: Floats, whitening: Floats) -> Floats:
    """Normals over the prior that `whitening` makes standard. They are made no wider, so as to suit any other."""
    variances, axes = np.linalg.eigh(whitening @ covariances @ whitening.T)
    variances, axes = np.clip(variances, 1e-9, 1.0), whitening.T @ axes
    precisions, precision = (axes / variances[:, None]) @ axes.transpose(0, 2, 1), whitening.T @ whitening
    pulls = np.einsum("sij,sj->si", precisions, means)
    heights = log_masses + (mean @ precision @ mean - (pulls * means + np.log(variances)).sum(axis=1)) / 2
    curvatures = (precisions - precision)[:, np.tri(len(mean), dtype=bool)]
    return np.column_stack([heights, pulls - precision @ mean, curvatures])
