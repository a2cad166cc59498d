"""Tests that a quantity lies within a stated allowance. Each gives a p-value, or NaN from too few values."""

import math
from collections.abc import Iterable

import numpy as np

from igtsim.arrays import Floats


def mean_and_se(values: Floats) -> tuple[float, float]:
    if len(values) < 2:
        return float(values[0]) if len(values) else math.nan, math.nan
    return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))


def mean_interval(values: Floats) -> tuple[float, float, float]:
    """The mean of independent values, and its 95% interval."""
    from scipy.special import stdtrit

    mean, se = mean_and_se(values)
    half = se * float(stdtrit(max(len(values) - 1, 1), 0.975))
    return mean, mean - half, mean + half


def mean_within(values: Floats, low: float, high: float) -> float:
    """Student's test. The allowance also absorbs the skew that would spoil its far tail."""
    from scipy.special import stdtr

    if len(values) < 2:
        return math.nan
    mean, se = mean_and_se(values)
    return min(1.0, 2 * float(stdtr(len(values) - 1, min(mean - low, high - mean) / max(se, 1e-150))))


def spread_within(squares: float, dof: float, low: float, high: float) -> float:
    """That normal values with this sum of squares have a standard deviation from `low` to `high`."""
    from scipy.special import chdtr, chdtrc

    if dof < 1:
        return math.nan
    return min(1.0, 2 * float(min(chdtrc(dof, squares / high**2), chdtr(dof, squares / low**2))))


def share_within(count: int, total: int, allowance: float) -> float:
    from scipy.special import bdtrc

    return float(bdtrc(count - 1, total, allowance)) if total else math.nan


def smallest_p_value(p_values: Iterable[float]) -> float:
    """One p-value for several tests, whatever their dependence (Bonferroni). Tests that were not made do not count."""
    made = np.array([p for p in p_values if not math.isnan(p)])
    return min(1.0, float(made.min()) * len(made)) if len(made) else math.nan
