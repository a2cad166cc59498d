"""A smooth correction of the surrogate, for what the sites get wrong together. It is fitted to a pilot's weights."""

import math
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population.tuning import TUNING

_REACH = 5.0  # in posterior SDs: the tilt levels off beyond it, so that it cannot outgrow a prior's tail
_LEAST_POWER = 0.75
_LEAST_DETAIL = 0.2  # SD of the log weights: less is not worth its cost


class Tilt(NamedTuple):
    """The density to a power, times the exponential of a quadratic in coordinates that are bounded, then whitened.

    The *detail* is what the sites add to the log density under their summaries alone. They have too little of the
    likelihoods' own, so it is enlarged too.
    """

    centre: Floats
    scale: Floats
    whitening: Floats
    slopes: Floats
    bends: Floats
    power: float
    sharpening: float  # the share of the detail that is added

    @classmethod
    def fitted(cls, points: Floats, plain: Floats, detail: Floats, real: Floats) -> "Tilt":
        """From the log densities without a tilt and the real ones, by block and draw. Each block's level is its own."""
        size, flat = len(points), points.reshape(len(points), -1)
        centre, scale = flat.mean(axis=1, keepdims=True), _REACH * flat.std(axis=1, keepdims=True) + 1e-9
        bounded = np.tanh((flat - centre) / scale)
        whitening = np.linalg.inv(np.linalg.cholesky(np.cov(bounded) + 1e-3 * np.eye(size)))
        white = (whitening @ bounded).reshape(points.shape)
        gaps = real - plain - np.median(real - plain, axis=1, keepdims=True)
        reach = 5 * np.quantile(np.abs(gaps), 0.68)  # a few hopeless populations must not set the rest
        gaps, straight = _levelled(gaps.clip(-reach, reach)), _levelled(np.concatenate([white, [plain, detail]]))

        def fit_straight(values: Floats) -> tuple[Floats, Floats]:
            found = np.linalg.solve(straight @ straight.T + np.eye(size + 2), straight @ values).astype(float)
            return found, values - found @ straight

        # The bends are many. Those of each half of the blocks count as far as they hold in the other half.
        left, half = fit_straight(gaps)[1].reshape(plain.shape), len(plain) // 2
        sides = [slice(half), slice(half, None)]
        halves = [_bends(white[:, side], left[side]) for side in sides]
        foreseen = np.hstack([_bent(own, white[:, side]) for own, side in zip(halves[::-1], sides, strict=True)])
        held = float(np.clip(foreseen @ left.ravel() / (foreseen @ foreseen + 1e-12), 0, 1))
        bends = (halves[0] + halves[1]) * held / (1 + held)  # their mean has half the noise
        found, left = fit_straight(gaps - _bent(bends, white))
        if found[-1] * straight[-1].std() < _LEAST_DETAIL:
            straight[-1] = 0
            found, left = fit_straight(gaps - _bent(bends, white))
        # Too thin a tail costs far more than too thick a one, so the power is lowered as far as the fit is in doubt.
        power = 1 + found[-2] - TUNING.flattening * min(float(left.std()), 1.0) / math.sqrt(size / 2)
        power = min(max(power, _LEAST_POWER), 1 / _LEAST_POWER)
        return cls(centre, scale, whitening, found[:-2, None], bends, power, min(found[-1], 1 - _LEAST_POWER))

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        """The quadratic and its gradient."""
        bounded = np.tanh((x - self.centre) / self.scale)
        white = self.whitening @ bounded
        bent = self.bends @ white
        pull = self.whitening.T @ (self.slopes + 2 * bent) * (1 - bounded * bounded) / self.scale
        return ((self.slopes + bent) * white).sum(axis=0), pull


def _levelled(values: Floats) -> Floats:
    """Less each block's mean, with the blocks end to end."""
    return (values - values.mean(axis=-1, keepdims=True)).reshape(*values.shape[:-2], -1)


def _bent(bends: Floats, white: Floats) -> Floats:
    return _levelled((np.tensordot(bends, white, 1) * white).sum(axis=0))


def _bends(white: Floats, gaps: Floats) -> Floats:
    """By ridge regression."""
    from scipy.sparse.linalg import LinearOperator, lsqr

    size, flat = len(white), white.reshape(len(white), -1)
    operator = LinearOperator(
        (gaps.size, size * size),
        lambda found: _bent(found.reshape(size, size), white),
        lambda values: (flat * _levelled(values.reshape(gaps.shape)) @ flat.T).ravel(),
        dtype=float,
    )
    return lsqr(operator, gaps.ravel(), damp=TUNING.ridge * size, iter_lim=40)[0].reshape(size, size)
