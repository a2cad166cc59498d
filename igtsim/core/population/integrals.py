"""Each person's real likelihood under each of many populations: an integral over their z, estimated without bias.

A few particles are drawn under each population of a *block*, and all of them then serve every population in it, by the
balance heuristic (Veach and Guibas, 1995). So a likelihood is used hundreds of times, and even the narrowest population
has particles of its own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints, Singles
from igtsim.core.population import integral_kernels, sites
from igtsim.core.population.draws import People, Populations
from igtsim.core.population.hierarchy import Hierarchy, Likelihood, turned
from igtsim.core.population.site_fits import SiteFits
from igtsim.core.population.tuning import TUNING

_NEGLIGIBLE = 3e-7  # of the largest weight: such particles are passed over


class Integrals(NamedTuple):
    log_ratios: Floats  # to the surrogate's, by person, block and population
    people: People  # a posterior draw under each population
    shared_noise: Floats  # by person: the relative variance that a block shares, at one particle a population
    own_noise: Floats  # and that which differs between its populations


class _Shapes:
    """What the people of one group need of the populations' covariances."""

    def __init__(self, lasting: Floats, passing: Floats, counts: set[int]) -> None:
        # A later session's mean follows the earlier ones' mean residual by a gain, and its covariance shrinks.
        gains = [np.linalg.solve(lasting + passing / done, lasting).mT for done in range(1, max(counts))]
        known = [0 * lasting, *(gain @ lasting for gain in gains)]
        self.priors = [sites.Priors.of(passing + lasting - each) for each in known]
        self.gains = [gain.transpose(1, 2, 0).copy() for gain in gains]
        wanted = counts | ({0} if gains else set())
        roots = {count: np.linalg.inv(np.linalg.cholesky(passing + count * lasting)) for count in wanted}
        volumes = {count: np.log(np.einsum("nii->ni", root)).sum(axis=1) for count, root in roots.items()}
        self.levels = {count: volumes[count] + (count - 1) * volumes.get(0, 0.0) for count in counts}
        self.roots = {
            count: np.array([roots[count], roots.get(0, roots[count])], np.float32).transpose(0, 2, 3, 1)
            for count in counts
        }


class Integrator:
    def __init__(self, hierarchy: Hierarchy, likelihood: Likelihood, site_fits: SiteFits) -> None:
        self._hierarchy, self._likelihood, self._site_fits = hierarchy, likelihood, site_fits
        self._suspects: dict[int, list[Floats]] = {}

    def take_suspects(self) -> dict[int, Floats]:
        """By row: the particles met since the last call that lay far above its sites."""
        return {row: np.column_stack(self._suspects.pop(row)) for row in sorted(self._suspects)}

    def __call__(self, populations: Populations, guesses: Floats, counts: Ints, rng: np.random.Generator) -> Integrals:
        """`guesses` are the surrogate's logs of the integrals, by person, block and population. A block has a multiple
        of 64. `counts` are each person's particles for a population.
        """
        hierarchy, flat, (people, blocks, size) = self._hierarchy, populations.flat(), guesses.shape
        members, covariances = hierarchy.groups.members, zip(*hierarchy.covariances(flat), strict=True)
        shapes = [_Shapes(*own, set(hierarchy.sessions[members == g].tolist())) for g, own in enumerate(covariances)]
        z: Singles = np.empty((hierarchy.rows, hierarchy.dimension, blocks, size), np.float32)
        ratios, values = np.empty(guesses.shape), np.empty((hierarchy.rows, blocks, size))
        noises = np.empty((2, people, blocks))
        for person, own in enumerate(hierarchy.people):
            shape, centres, count = shapes[members[person]], flat.centres(hierarchy.design[own]), int(counts[person])
            levels = shape.levels[len(centres)].reshape(blocks, size) - guesses[person]
            levels = (levels - levels.max(axis=1, keepdims=True)).astype(np.float32)
            step = max(TUNING.batch_particles // (count * size), 1)
            for first in range(0, blocks, step):
                some = slice(first * size, (first + step) * size)
                drawn, logs, log_weights = self._particles(own.start, centres[..., some], shape, some, count, rng)
                log_weights = self.counted(log_weights - guesses[person].ravel()[some])
                points, means = (turned(each).astype(np.float32) for each in (drawn, centres[..., some]))
                for block in range(first, min(first + step, blocks)):
                    here = slice((block - first) * size, (block - first + 1) * size)
                    top = max(log_weights[:, here].max(), -1e300)
                    weights = np.exp(np.maximum(log_weights[:, here] - top, -30), dtype=np.float32).ravel()
                    weights[weights < _NEGLIGIBLE] = 0
                    roots = shape.roots[len(centres)][..., block * size : (block + 1) * size]
                    own_points = np.ascontiguousarray(points[..., here]).reshape(*points.shape[:2], -1)
                    arrays = means[..., here].copy(), roots.copy(), levels[block], rng.random(len(weights))
                    sums, squares, picks = integral_kernels.share(own_points, weights, *arrays)
                    ratios[person, block] = top + np.log(sums / count)
                    picked = np.divmod(picks.astype(np.int64), size)
                    z[own, :, block], values[own, block] = drawn[..., here][..., *picked], logs[..., here][..., *picked]
                    shared = weights @ weights / weights.sum() ** 2
                    noises[:, person, block] = shared - 1 / len(weights), np.mean(squares / sums / sums) - shared
        return Integrals(ratios, People(z, values), *(noises.mean(axis=2).clip(0) * counts))

    def counted(self, log_weights: Floats) -> Floats:
        """What the particles' weights count for. A planted fault changes it."""
        return log_weights

    def _particles(
        self, first_row: int, centres: Floats, shape: _Shapes, some: slice, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats, Floats]:
        """z by row, parameter, particle and population; its log-likelihoods; and the particles' log weights."""
        z = np.empty((*centres.shape[:2], count, centres.shape[2]))
        values, log_weights = np.empty((len(z), *z.shape[2:])), np.zeros(z.shape[2:])
        for turn, row in enumerate(range(first_row, first_row + len(z))):
            means = centres[turn][:, None]
            if turn > 1:  # or the weights' variance would multiply with each session
                kept, log_weights = _resampled(log_weights, rng)
                z[:turn], values[:turn] = z[:turn][..., *kept], values[:turn][..., *kept]
            if turn:
                residuals = z[:turn].mean(axis=0) - centres[:turn].mean(axis=0)[:, None]
                means = means + np.einsum("ijn,jpn->ipn", shape.gains[turn - 1][..., some], residuals)
            priors = sites.Priors(*(each[..., some] for each in shape.priors[turn]))
            z[turn], sums, integrals = sites.draw(self._site_fits.proposal(row), means, priors, count, rng)
            points = z[turn].reshape(z.shape[1], -1)
            values[turn] = self._likelihood(np.array([row]), points[None]).reshape(sums.shape)
            excess = values[turn] - sums
            log_weights += excess + integrals
            if excess.flat[highest := excess.argmax()] > TUNING.suspect:
                self._suspects.setdefault(row, []).append(points[:, highest].copy())
        return z, values, log_weights


def _resampled(log_weights: Floats, rng: np.random.Generator) -> tuple[tuple[Ints, Ints], Floats]:
    """Systematically within each population. Returns the index of those kept, and their new log weights."""
    (count, size), top = log_weights.shape, np.maximum(log_weights.max(axis=0), -1e300)
    sums = np.exp(np.maximum(log_weights - top, -100)).cumsum(axis=0)
    ends, marks = sums / sums[-1] + np.arange(size), (np.arange(count)[:, None] + rng.random(size)) / count
    kept = ends.T.ravel().searchsorted(marks + np.arange(size)) - count * np.arange(size)
    return (kept.clip(0, count - 1), np.arange(size)), np.tile(top + np.log(sums[-1] / count), (count, 1))


IntegratorMaker = Callable[[Hierarchy, Likelihood, SiteFits], Integrator]
