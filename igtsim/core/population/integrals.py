"""Each person's real likelihood under each of many populations: an integral over their z, estimated without bias.

A few particles are drawn under each population of a *block*, and all of them then serve every population in it, by the
balance heuristic (Veach and Guibas, 1995). So a likelihood is used hundreds of times, and even the narrowest population
has particles of its own: see `Blocks`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints, Singles
from igtsim.core.population import integral_kernels, sites
from igtsim.core.population.blocks import SOURCES, Blocks, in_tiles
from igtsim.core.population.draws import People, Populations
from igtsim.core.population.hierarchy import Hierarchy, Likelihood, turned
from igtsim.core.population.steps import Steps
from igtsim.core.population.tuning import TUNING

_NEGLIGIBLE = 3e-7  # of the largest weight: such particles are passed over


class Integrals(NamedTuple):
    log_ratios: Floats  # to the surrogate's, by person, block and population
    people: People  # a posterior draw under each population
    shared_noise: Floats  # by person: the relative variance that a block shares, at one particle a population
    own_noise: Floats  # and that which differs between its populations


class _Particles(NamedTuple):
    z: Singles  # by row, parameter, particle and source
    values: Floats  # its log-likelihoods
    log_weights: Floats
    suspects: list[list[float]]  # a row, and a point that lay far above its sites


class Integrator:
    def __init__(self, hierarchy: Hierarchy, likelihood: Likelihood, steps: Steps) -> None:
        self._hierarchy, self._likelihood, self._steps = hierarchy, likelihood, steps
        self._suspects: dict[int, list[Floats]] = {}

    def take_suspects(self) -> dict[int, Floats]:
        """By row: the particles met since the last call that lay far above its sites."""
        return {row: np.column_stack(self._suspects.pop(row)) for row in sorted(self._suspects)}

    def __call__(
        self, populations: Populations, proposals: Sequence[Floats], guesses: Floats, counts: Ints
    ) -> Integrals:
        """`guesses` are the surrogate's logs of the integrals, by person, block and population. A block has a multiple
        of 64. `counts` are each person's particles for a population, a multiple of `SOURCES`.
        """
        found = self._steps.take(partial(self._everyone, populations.flat(), proposals, guesses, counts))
        ratios, z, values, noises, suspects = found
        for row, *point in suspects:
            self._suspects.setdefault(int(row), []).append(np.array(point))
        return Integrals(ratios, People(z, values), *(noises.mean(axis=2).clip(0) * counts))

    def counted(self, log_weights: Floats) -> Floats:
        """What the particles' weights count for. A planted fault changes it."""
        return log_weights

    def _everyone(
        self, flat: Populations, proposals: Sequence[Floats], guesses: Floats, counts: Ints, rng: np.random.Generator
    ) -> list[np.ndarray]:
        hierarchy, (people, blocks, size) = self._hierarchy, guesses.shape
        members, covariances = hierarchy.groups.members, zip(*hierarchy.covariances(flat), strict=True)
        groups = [
            Blocks(flat.mu, *own, set(hierarchy.sessions[members == g].tolist()), size)
            for g, own in enumerate(covariances)
        ]
        z: Singles = np.empty((hierarchy.rows, hierarchy.dimension, blocks, size), np.float32)
        ratios, values = np.empty(guesses.shape), np.empty((hierarchy.rows, blocks, size))
        noises = np.empty((2, people, blocks))

        def fill(person: int, rng: np.random.Generator) -> list[list[float]]:
            own, group, suspects = hierarchy.people[person], groups[members[person]], []
            centres, count, width = flat.centres(hierarchy.design[own]), int(counts[person]) // SOURCES, SOURCES * size
            levels = group.levels[len(centres)].reshape(blocks, size) - guesses[person]
            levels = in_tiles((levels - levels.max(axis=1, keepdims=True)).ravel(), size)
            tiled = in_tiles(np.moveaxis(turned(centres), 2, 0), size), group.roots[len(centres)], levels, group.copies
            centres, expected = (
                centres.take(group.sources, axis=2),
                guesses[person].take(group.sources).reshape(-1, width),
            )
            step = max(TUNING.batch_particles // (count * width), 1)
            for some in (slice(first, first + step) for first in range(0, blocks, step)):
                sources = slice(some.start * width, some.stop * width)
                drawn = self._particles(own, proposals, centres, group, sources, count, rng)
                log_weights = self.counted(drawn.log_weights.reshape(count, -1, width) - expected[some])
                found = _shared(drawn.z, log_weights, [each[some] for each in tiled], rng)
                ratios[person, some], picks, noises[:, person, some] = found
                z[own, :, some] = drawn.z.reshape(*centres.shape[:2], -1).take(picks, axis=2)
                values[own, some] = drawn.values.reshape(len(centres), -1).take(picks, axis=1)
                suspects += drawn.suspects
            return suspects

        suspects = self._steps.spread(fill, range(people), rng.spawn(people))
        return [ratios, z, values, noises, np.array([each for own in suspects for each in own])]

    def _particles(
        self,
        rows: slice,
        proposals: Sequence[Floats],
        centres: Floats,
        group: Blocks,
        some: slice,
        count: int,
        rng: np.random.Generator,
    ) -> _Particles:
        centres, suspects = centres[..., some], []
        z = np.empty((*centres.shape[:2], count, centres.shape[2]), np.float32)
        values, log_weights = np.empty((len(z), *z.shape[2:])), np.zeros(z.shape[2:])
        for turn, row in enumerate(range(rows.start, rows.stop)):
            means = centres[turn][:, None]
            if turn > 1:  # or the weights' variance would multiply with each session
                kept, log_weights = _resampled(log_weights, rng)
                z[:turn], values[:turn] = z[:turn][..., *kept], values[:turn][..., *kept]
            if turn:
                residuals = z[:turn].mean(axis=0) - centres[:turn].mean(axis=0)[:, None]
                means = means + np.einsum("ijn,jpn->ipn", group.gains[turn - 1][..., some], residuals)
                luck = rng.random(log_weights.shape)
            else:  # each site gets its share of a source's particles
                luck = (np.arange(count)[:, None] + rng.random(z.shape[3])) / count
            priors = sites.Priors(*(each[..., some] for each in group.priors[turn]))
            z[turn], sums, integrals = sites.draw(proposals[row], means, priors, luck, rng)
            points = z[turn].reshape(z.shape[1], -1)
            values[turn] = self._likelihood(np.array([row]), points[None]).reshape(sums.shape)
            excess = values[turn] - sums
            log_weights += excess + integrals
            if excess.flat[highest := excess.argmax()] > TUNING.suspect:
                suspects.append([row, *points[:, highest].tolist()])
        return _Particles(z, values, log_weights, suspects)


def _shared(
    z: Singles, log_weights: Floats, tiled: list[Singles], rng: np.random.Generator
) -> tuple[Floats, Ints, Floats]:
    """By block and population: the log of the mean weight, and a particle's place. Then both noises of each block."""
    (count, blocks, size), top = log_weights.shape, np.maximum(log_weights.max(axis=(0, 2)), -1e300)[:, None]
    weights = np.exp(np.maximum(log_weights - top, -30), dtype=np.float32)
    weights[weights < _NEGLIGIBLE] = 0
    points = turned(z).astype(np.float32, copy=False).reshape(*z.shape[:2], *weights.shape)
    arrays = points, weights, rng.random(weights.shape, np.float32)
    sums, squares, picks, _ = integral_kernels.share((0,) * z.shape[1], *arrays, *tiled)
    turns, owners = np.divmod(picks.astype(np.int64), size)
    shared = np.vecdot(weights, weights).sum(axis=0) / weights.sum(axis=(0, 2)) ** 2
    noises = np.array([shared - 1 / count / size, np.mean(squares / sums / sums, axis=1) - shared])
    return top + np.log(sums / count), (turns * blocks + np.arange(blocks)[:, None]) * size + owners, noises


def _resampled(log_weights: Floats, rng: np.random.Generator) -> tuple[tuple[Ints, Ints], Floats]:
    """Systematically within each population. Returns the index of those kept, and their new log weights."""
    (count, size), top = log_weights.shape, np.maximum(log_weights.max(axis=0), -1e300)
    sums = np.exp(np.maximum(log_weights - top, -100)).cumsum(axis=0)
    ends, marks = sums / sums[-1] + np.arange(size), (np.arange(count)[:, None] + rng.random(size)) / count
    kept = ends.T.ravel().searchsorted(marks + np.arange(size)) - count * np.arange(size)
    return (kept.clip(0, count - 1), np.arange(size)), np.tile(top + np.log(sums[-1] / count), (count, 1))


IntegratorMaker = Callable[[Hierarchy, Likelihood, Steps], Integrator]
