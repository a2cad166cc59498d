"""How surprising the gaps between two runs' fits are. A z is a gap over the error of that gap.

Reported errors can be a fifth too small, and now and then a fit misses part of its posterior. So no test here takes
z to be normal.
"""

import math

import numpy as np

from igtsim.arrays import Floats

_SLACK = 1.25
_SINGLE_DOF = 5
_CLIP = 3.0
FAR = 4.0
_FAR_SHARE = 0.03


def single_p(z: Floats) -> Floats:
    from scipy.special import stdtr

    return 2 * stdtr(_SINGLE_DOF, -np.abs(z) / _SLACK)


def shift_p(z: Floats) -> float:
    """Of a common direction. It needs only that either run is as likely to be the higher.

    The stated errors are a floor on the spread, so that a shift in the last digits is no change.
    """
    clipped = np.clip(z, -_CLIP, _CLIP)
    return math.erfc(abs(clipped.sum()) / math.sqrt(2 * max(float(clipped @ clipped), len(z), 1)))


def scatter_p(z: Floats) -> float:
    """Of so many fits moving far, in whichever direction."""
    from scipy.special import bdtrc

    return float(bdtrc(int((np.abs(z) > FAR).sum()) - 1, len(z), _FAR_SHARE))
