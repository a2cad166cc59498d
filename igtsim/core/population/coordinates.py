"""A population as a point without bounds, in which chains can move freely. Points are by coordinate and lane."""

import math

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population import coordinate_kernels as kernels
from igtsim.core.population.coordinate_kernels import EFFECTS, MU, SIGMA, SPREAD_EFFECTS
from igtsim.core.population.draws import Populations
from igtsim.core.population.hierarchy import SPREAD_EFFECT_SD, Hierarchy


class Coordinates:
    def __init__(self, hierarchy: Hierarchy) -> None:
        from scipy.special import betaln

        d, (members, offsets) = hierarchy.dimension, hierarchy.groups
        shapes = np.array([(d - j) / 2 for k in range(d) for j in range(k) if hierarchy.correlated])
        sizes = [d, d * hierarchy.design.shape[1], d, len(shapes), d * hierarchy.repeated, d * offsets.shape[1]]
        firsts = np.cumsum([0, *sizes])
        self.size, self._kinds = int(firsts[-1]), [slice(*firsts[kind : kind + 2]) for kind in range(len(sizes))]
        self.leading = np.r_[self._kinds[MU], self._kinds[SIGMA]].reshape(2, d)  # the places of μ, and of σ
        self._moved = hierarchy.moved[..., None, None]  # the other coefficients only follow their prior
        normals = np.zeros((self.size, 2))
        normals[self._kinds[MU]] = hierarchy.mu_mean, hierarchy.mu_sd**-2
        normals[self._kinds[EFFECTS], 1] = hierarchy.effect_sd**-2
        normals[self._kinds[SPREAD_EFFECTS], 1] = SPREAD_EFFECT_SD**-2
        spreads, design = (
            np.array(hierarchy.spreads, dtype=float),
            np.ascontiguousarray(hierarchy.design * hierarchy.moved[:, None], dtype=float),
        )
        people = hierarchy.starts.astype(np.int64), members.astype(np.int64)
        self.layout = kernels.Layout(firsts, design, *people, np.ascontiguousarray(offsets), spreads, normals)
        halves = [0.5 if prior.dof == math.inf else 1.0 for prior in hierarchy.spreads if prior.scale < math.inf]
        # What makes the prior integrate to 1.
        self.constant = float(
            np.log(normals[normals[:, 1] > 0, 1] / (2 * math.pi)).sum() / 2
            - betaln(shapes, shapes).sum()
            + sum(halves) * math.log(2 / math.pi)
        )

    def named(self, points: Floats) -> Populations:
        """From points by coordinate, chain and draw."""
        steps = [kernels.forward(self.layout, point.copy())[2:4] for point in points.transpose(2, 0, 1)]
        (sigma, _, rho), (_, correlations) = (np.stack(parts, axis=-1) for parts in zip(*steps, strict=True))
        effects, spread_effects = (
            points[self._kinds[kind]].reshape(len(sigma), -1, *points.shape[1:]) for kind in (EFFECTS, SPREAD_EFFECTS)
        )
        return Populations(points[self._kinds[MU]], effects * self._moved, sigma, rho, correlations, spread_effects)
