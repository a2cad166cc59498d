"""How well some measures tell groups apart, in people who had no part in finding the rule."""

import math
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.statistics.intervals import Z_95

_SHUFFLES = 200
_MOST_PAIRED = 150  # of each group, since the pairs grow with the square of the people
_TIE = 5e-13
_RIDGE = 0.05  # of a measure's variance


class Auc(NamedTuple):
    """How often a member scores above someone else, with a 95% interval."""

    auc: float
    lower: float
    upper: float


def _ranks(values: Floats) -> Floats:
    """From 1, with ties at their mean. SciPy's takes longer to import than all else here takes to run."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


def normal_scores(values: Floats) -> Floats:
    """By person and measure. Ranks keep a few extreme people from setting the rule."""
    from scipy.special import ndtri

    return ndtri(np.apply_along_axis(_ranks, 0, values) / (len(values) + 1))


def left_out_probabilities(scores: Floats, groups: Ints) -> Floats:
    """By person and group, from even odds: a linear discriminant analysis of everyone else, with weak priors."""
    from scipy.special import softmax

    (people, size), members = scores.shape, np.eye(groups.max() + 1)[groups]
    sums, counts = members.T @ scores, members.sum(axis=0)
    gaps, weight = scores - (sums / counts[:, None])[groups], size + 2  # of the prior, in people
    own = (counts / (counts - 1))[groups, None, None] * gaps[:, :, None] * gaps[:, None]
    dof = people - 1 - len(counts) + weight
    precisions = np.linalg.inv((gaps.T @ gaps - own + weight * np.eye(size)) / dof)
    known = counts - members + 2  # a group's centre has a variance of ½ beforehand
    away = scores[:, None] - (sums - members[..., None] * scores[:, None]) / known[..., None]
    distances = np.einsum("ngi,nij,ngj->ng", away, precisions, away) / (1 + 1 / known)
    return softmax(-(dof + size) / 2 * np.log1p(distances / dof) - size / 2 * np.log1p(1 / known), axis=1)


def left_out_auc(scores: Floats, is_member: np.ndarray, rng: np.random.Generator) -> Auc:
    """Each pair is scored by a rule from all the others. Leaving out one person at a time would bias it downwards.

    Such rules vary with the sample, so the interval is widened by as much as that adds under shuffled labels.
    """
    order = rng.permutation(len(scores))
    centred, is_member = scores[order] - scores.mean(axis=0), is_member[order]
    covariance = centred.T @ centred / len(scores) + _RIDGE * np.eye(scores.shape[1])
    white = centred @ np.linalg.cholesky(np.linalg.inv(covariance))
    by_chance = np.std([_paired_auc(white, rng.permutation(is_member)) for _ in range(_SHUFFLES)])
    sizes = min(int(is_member.sum()), _MOST_PAIRED), min(int((~is_member).sum()), _MOST_PAIRED)
    return _with_interval(_paired_auc(white, is_member), *sizes, max(by_chance**2 / _variance(0.5, *sizes), 1))


def plain_auc(values: Floats, is_member: np.ndarray) -> Auc:
    """Of one measure, in the direction that suits the sample."""
    members, others = int(is_member.sum()), int((~is_member).sum())
    auc = (_ranks(values)[is_member].mean() - (members + 1) / 2) / others
    return _with_interval(max(auc, 1 - auc), members, others, 1.0)


def _paired_auc(white: Floats, is_member: np.ndarray) -> float:
    ours, theirs = np.flatnonzero(is_member), np.flatnonzero(~is_member)
    one, other = white.take(ours[:_MOST_PAIRED], axis=0), white.take(theirs[:_MOST_PAIRED], axis=0)
    shares = 1 / (len(ours) - 1), 1 / (len(theirs) - 1)
    direction = np.where(is_member, shares[0], -shares[1]) @ white
    # (one − other) · (direction less both people's parts in it)
    own = one @ direction - shares[0] * np.vecdot(one, one), other @ direction + shares[1] * np.vecdot(other, other)
    leads = sum(shares) * one @ other.T
    leads += own[0][:, None]
    balance = np.count_nonzero(leads > own[1] + _TIE) - np.count_nonzero(leads < own[1] - _TIE)
    return float((1 + balance / leads.size) / 2)


def _variance(auc: Floats | float, members: int, others: int) -> Floats:
    """Hanley and McNeil's, in Newcombe's symmetric form."""
    shared = ((members + others) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return np.asarray(auc * (1 - auc) * (1 + shared) / (members * others))


def _with_interval(auc: float, members: int, others: int, widening: float) -> Auc:
    """The values that the estimate lies near, by their own errors. So even an AUC of 1 has an interval."""
    grid = np.append(np.linspace(0, 1, 2001), auc)
    near = grid[np.abs(grid - auc) <= Z_95 * math.sqrt(widening) * np.sqrt(_variance(grid, members, others))]
    return Auc(float(auc), float(near.min()), float(near.max()))
