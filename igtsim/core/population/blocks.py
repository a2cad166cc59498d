"""What a group's people need of the drawn populations, which come in *blocks* that share their particles."""

import numpy as np

from igtsim.arrays import Floats, Ints, Singles
from igtsim.core.population import sites
from igtsim.jit.vectors import TILE

SOURCES = 2  # in a block, for each of its populations


class Blocks:
    """Particles are drawn under a block's *sources*: each population once, and the unusual ones several times more.

    Those get the least from the others' particles, and their noise would make the largest weights.
    """

    def __init__(self, mu: Floats, lasting: Floats, passing: Floats, counts: set[int], size: int) -> None:
        """`counts` are the numbers of sessions that the people have."""
        distances = _distances(mu.T, lasting + passing) + (_distances(0 * mu.T, passing) if max(counts) > 1 else 0)
        needs = (distances - distances.min()).reshape(-1, size) ** 2 + 1e-9
        ends = np.round(needs.cumsum(axis=1) / needs.sum(axis=1, keepdims=True) * size * (SOURCES - 1)).astype(np.int64)
        copies = 1 + np.diff(ends, prepend=0).ravel()
        self.copies, self.sources = in_tiles(copies, size), np.arange(len(copies)).repeat(copies)
        # A later session's mean follows the earlier ones' mean residual by a gain, and its covariance shrinks.
        gains = [np.linalg.solve(lasting + passing / done, lasting).mT for done in range(1, max(counts))]
        priors = [
            sites.Priors.of(passing + lasting - each) for each in [0 * lasting, *(gain @ lasting for gain in gains)]
        ]
        self.priors = [sites.Priors(*(each.take(self.sources, axis=-1) for each in own)) for own in priors]
        self.gains = [gain[self.sources].transpose(1, 2, 0).copy() for gain in gains]
        wanted = counts | ({0} if gains else set())
        roots = {count: np.linalg.inv(np.linalg.cholesky(passing + count * lasting)) for count in wanted}
        volumes = {count: np.log(np.einsum("nii->ni", root)).sum(axis=1) for count, root in roots.items()}
        self.levels = {count: volumes[count] + (count - 1) * volumes.get(0, 0.0) for count in counts}
        self.roots = {
            count: in_tiles(np.stack([roots[count], roots.get(0, roots[count])], axis=1), size) for count in counts
        }


def _distances(means: Floats, covariances: Floats) -> Floats:
    """Of each normal from their average, after Kullback and Leibler, less a constant."""
    gaps, precision = means - means.mean(axis=0), np.linalg.inv(covariances.mean(axis=0))
    squares = np.vecdot(gaps @ precision, gaps) + np.tensordot(covariances, precision)
    return (squares - np.linalg.slogdet(covariances)[1]) / 2


def in_tiles(values: Floats | Ints, size: int) -> Singles:
    """From the populations first, to by block of that size, tile, the other axes, and lane."""
    return np.ascontiguousarray(np.moveaxis(values.reshape(-1, size // TILE, TILE, *values.shape[1:]), 2, -1), "f4")
