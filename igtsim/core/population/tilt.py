"""A smooth correction of the surrogate, for what the sites get wrong together. It is fitted to a pilot's weights."""

import math
from typing import Any, NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population.ridge import Ridge
from igtsim.core.population.tuning import TUNING
from igtsim.jit import compiled
from igtsim.jit.vectors import LANES, exp, full, load, store

_REACH = 5.0  # in posterior SDs: the tilt levels off beyond it, so that it cannot outgrow a prior's tail
_LEAST_POWER = 0.75
_WELL_FITTED = 2.0  # a variance of the log weights, beyond which caution grows no more
_WILD = 3.0  # a log weight that is further from the fit counts as only that far
_LEAST_DETAIL = 0.2  # SD of the log weights: less is not worth its cost


class Tilt(NamedTuple):
    """The density to a power, times the exponential of a quadratic and some cubes, in coordinates that are bounded.

    The *detail* is what the sites add to the log density under their summaries alone. They have too little of the
    likelihoods' own, so it is enlarged too.
    """

    centre: Floats
    scale: Floats
    slopes: Floats
    bends: Floats
    cubes: Floats
    power: float
    sharpening: float  # the share of the detail that is added

    @classmethod
    def fitted(
        cls, points: Floats, plain: Floats, detail: Floats, real: Floats, leading: Ints, caution: float
    ) -> tuple["Tilt", float]:
        """From the log densities without a tilt and the real ones, by block and draw. Each block's level is its own.

        The `leading` coordinates move people the most, and only they get cubes. `caution` widens the result.
        The variance that it leaves in the log weights is returned too.
        """
        size, flat = len(points), points.reshape(len(points), -1)
        centre, scale = flat.mean(axis=1, keepdims=True), _REACH * flat.std(axis=1, keepdims=True) + 1e-9
        bounded = np.tanh((flat - centre) / scale)
        whitening = np.linalg.inv(np.linalg.cholesky(np.cov(bounded) + 1e-3 * np.eye(size)))
        white = (whitening @ bounded).reshape(points.shape)
        gaps = real - plain - np.median(real - plain, axis=1, keepdims=True)
        reach = 5 * np.quantile(np.abs(gaps), 0.68)  # a few hopeless populations must not set the rest
        some = _REACH * bounded[leading].reshape(-1, *plain.shape)
        gaps = _levelled(gaps.clip(-reach, reach))
        straight = _levelled(np.concatenate([white, some**2, some**3, [plain, detail]]))
        ridge = np.diag(np.repeat([1, *TUNING.power_ridges, 1], [size, len(leading), len(leading), 2]))

        def fit_straight(values: Floats) -> tuple[Floats, Floats]:
            found = np.linalg.solve(straight @ straight.T + ridge, straight @ values).astype(float)
            return found, values - found @ straight

        # The bends are many. Those of each half of the blocks count as far as they hold in the other half.
        left, half = fit_straight(gaps)[1].reshape(plain.shape), len(plain) // 2
        sides = [slice(half), slice(half, None)]
        halves = [_bends(white[:, side], left[side]) for side in sides]
        foreseen = np.hstack([_bent(own, white[:, side]) for own, side in zip(halves[::-1], sides, strict=True)])
        held = float(np.clip(foreseen @ left.ravel() / (foreseen @ foreseen + 1e-12), 0, 1))
        left = left.ravel() - held * foreseen  # as in draws that were not fitted
        bends = (halves[0] + halves[1]) * held / (1 + held)  # their mean has half the noise
        found = fit_straight(gaps - _bent(bends, white))[0]
        if found[-1] * straight[-1].std() < _LEAST_DETAIL:
            straight[-1] = 0
            found = fit_straight(gaps - _bent(bends, white))[0]
        # Where the log weights vary more, the weights are larger than their mean log says. More draws must go there.
        caution /= max(float(left.var()) / _WELL_FITTED, 1)
        found[:-1] += caution * fit_straight(np.minimum(left**2, _WILD**2))[0][:-1]
        # Too thin a tail costs far more than too thick a one, so the power is lowered as far as the fit is in doubt.
        power = 1 + found[-2] - caution * TUNING.flattening * min(float(left.std()), 1.0) / math.sqrt(size / 2)
        power = min(max(power, _LEAST_POWER), 1 / _LEAST_POWER)
        bends, cubes, (squares, thirds) = whitening.T @ bends @ whitening, np.zeros(size), found[size:-2].reshape(2, -1)
        bends[leading, leading] += squares * _REACH**2
        cubes[leading] = thirds * _REACH**3
        shape = centre.ravel(), scale.ravel(), found[:size] @ whitening, bends, cubes
        return cls(*shape, float(power), min(float(found[-1]), 1 - _LEAST_POWER)), float(left.var())

    def stretched(self, points: Floats, log_weights: Floats) -> "Tilt":
        """Moved and widened along the ridge that the weights of its own draws show."""
        ridge = Ridge.of(np.tanh((points - self.centre[:, None, None]) / self.scale[:, None, None]), log_weights)
        # The log of a wider normal over the draws' own, which is standard.
        variance = TUNING.overreach * max(ridge.variance, 1)
        bend = (1 - 1 / variance) / 2
        slopes = self.slopes + (ridge.mean / variance - 2 * bend * ridge.middle) * ridge.direction
        return self._replace(slopes=slopes, bends=self.bends + bend * np.outer(ridge.direction, ridge.direction))


@compiled
def add_tilt(x: Floats, total: Floats, gradient: Floats, *tilt: Any) -> None:
    """Raises a log density and its gradient to the power and the sharpening, and adds the polynomial."""
    centre, scale, slopes, bends, cubes, power, sharpening = tilt
    bounded, level = np.empty((len(x), LANES)), (power + sharpening) * load(total, 0)
    for i in range(len(x)):
        store(1 - 2 / (1 + exp((load(x, i) - centre[i]) * (2 / scale[i]))), bounded, i)
    for i in range(len(x)):
        own, bent = load(bounded, i), full(0.0)
        for j in range(len(x)):
            bent += bends[i, j] * load(bounded, j)
        level += own * (slopes[i] + bent + cubes[i] * own * own)
        pull = (slopes[i] + 2 * bent + 3 * cubes[i] * own * own) * (1 - own * own) / scale[i]
        store((power + sharpening) * load(gradient, i) + pull, gradient, i)
    store(level, total, 0)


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
