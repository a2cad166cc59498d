"""The direction in which a round's weights rise: there the real posterior reaches past the surrogate's.

In a large sample the sites' errors add up along a ridge, and a pilot's draws seldom get to its end.
"""

from typing import NamedTuple, Self

import numpy as np

from igtsim.arrays import Floats

_HOPELESS = -50.0  # a lower log weight, which may be infinite, counts as this
_CAPPED = 8  # the largest weights count as the least of them


class Ridge(NamedTuple):
    """A point's place on it is `direction` times the point, less `middle`. The draws' places have variance 1."""

    direction: Floats
    middle: float
    slope: float  # of the log weights
    mean: float  # of the places, under the weights
    variance: float
    shift: Floats  # of the points' mean, for each unit of place

    @classmethod
    def of(cls, points: Floats, log_weights: Floats) -> Self:
        """`points` are by coordinate, chain and draw. Each chain's level is its own."""
        log_weights = log_weights.clip(_HOPELESS)
        flat, gaps = points.reshape(len(points), -1), (log_weights - log_weights.mean(axis=1, keepdims=True)).ravel()
        centred = flat.T - flat.mean(axis=1)
        slopes = np.linalg.lstsq(centred, gaps)[0]
        slope = float((centred @ slopes).std()) + 1e-12
        direction, weights = slopes / slope, np.exp(np.minimum(gaps - np.sort(gaps)[-_CAPPED], 0))
        places = centred @ direction
        mean = float(np.average(places, weights=weights))
        variance = float(np.average((places - mean) ** 2, weights=weights))
        return cls(direction, flat.mean(axis=1) @ direction, slope, mean, variance, places @ centred / len(places))
