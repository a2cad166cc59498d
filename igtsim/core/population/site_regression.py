"""Fits a sum of sites to a row's likelihood itself, at points that were drawn under the populations in question.

Each step compares a site's moments with those of the likelihood that it accounts for. Both come from the same points,
so their noise largely cancels. Moments of the likelihood alone would bend every direction in which it is flat.
"""

from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population import sites
from igtsim.core.population.site_kernels import log_volumes
from igtsim.core.population.sites import Pooled, Quadratics
from igtsim.core.population.tuning import TUNING


class Sample(NamedTuple):
    z: Floats
    values: Floats  # the log-likelihoods
    sums: Floats  # the log of the sites that the points were drawn from
    log_mass: float  # of those sites, under the pooled population


def regressed(table: Floats, sample: Sample, pooled: Pooled, most: int, steps: int, rng: np.random.Generator) -> Floats:
    """From the sites of `table`, with new ones as far as `most` allows."""
    (d, count), excess = sample.z.shape, sample.values - sample.sums
    level = sites.log_mean(excess)
    all_wanted = np.exp(np.clip(excess - level, -60, np.log(count) / 2))
    all_features, fitted = sites.features(sample.z), Quadratics.of(table, d)
    batches = max(count // (TUNING.site_batch * d * d), 1)
    for step in range(steps):
        # The early steps need only a part of the points.
        part = slice(None) if step >= steps - 2 else slice(*(count * (step % batches + n) // batches for n in (0, 1)))
        features, wanted, base = all_features[:, part], all_wanted[part], sample.sums[part] + level
        parts = _parts(fitted, features, base)
        if 0 < step < steps - 3 and (births := min(most - len(parts), max(most // 4, 2))) > 0:
            given = parts.sum(axis=0) + TUNING.surrogate_floor
            need = np.where(wanted > given, wanted * np.log(wanted / given) - wanted + given, 0) + 1e-12
            places = rng.choice(len(need), births, replace=False, p=need / need.sum())
            born = _narrowed(fitted, parts[:, places].argmax(axis=0), features[1 : 1 + d, places].T, pooled)
            born.heights[:] += np.log(need.sum() / 4 / births / _parts(born, features, base).sum(axis=1))
            fitted = Quadratics(*map(np.concatenate, zip(fitted, born, strict=True)))
            parts = _parts(fitted, features, base)
        given = parts.sum(axis=0) + TUNING.surrogate_floor
        parts /= 1 + given / TUNING.site_cap
        own = parts @ features.T
        parts *= wanted / given
        fitted = _stepped(fitted, own, found := parts @ features.T, pooled)
        # A site that strayed to where there are no points would never be corrected.
        borne_out = np.log(TUNING.site_slack * (found[:, 0] + 1) / len(base)) + sample.log_mass + level
        fitted.heights[:] -= np.maximum(pooled.log_masses(fitted) - borne_out, 0)
    return fitted.table()


def _parts(fitted: Quadratics, features: Floats, base: Floats) -> Floats:
    logs = fitted.table() @ features
    logs -= base
    return np.exp(logs.clip(-60, 60, out=logs), out=logs)


def _narrowed(fitted: Quadratics, parents: np.ndarray, centres: Floats, pooled: Pooled) -> Quadratics:
    """Copies of some sites, drawn in around these points."""
    extra = TUNING.narrowing * (fitted.bends[parents] + pooled.precision)
    pulls = np.matvec(extra, centres)
    heights = fitted.heights[parents] - np.vecdot(pulls, centres) / 2
    return Quadratics(heights, fitted.slopes[parents] + pulls, fitted.bends[parents] + extra)


def _stepped(fitted: Quadratics, own: Floats, wanted: Floats, pooled: Pooled) -> Quadratics:
    """From each site's own sums of the features, towards those that are wanted."""
    d, (heights, slopes, bends) = len(pooled.mean), fitted
    # A site with few points stays as it is, as both sums also get some points' worth of its exact moments.
    mean, covariance = pooled.posteriors(fitted)
    squares = (covariance + mean[:, :, None] * mean[:, None]) / -(1 + np.eye(d))
    exact = TUNING.site_ridge * d * Quadratics(np.ones(len(mean)), mean, squares).table()
    change = np.log((wanted[:, 0] + 1) / (own[:, 0] + 1)).clip(-1.5, 1.5)
    own, wanted = own + exact, wanted * np.exp(-change.clip(0))[:, None] + exact
    own, wanted = own / own[:, :1], wanted / wanted[:, :1]
    (mean, precision), (aim, tightness) = (_normals(each, d) for each in (own, own + TUNING.site_step * (wanted - own)))
    new_slopes = slopes - np.matvec(bends, aim) + np.matvec(precision, aim - mean)
    new_bends = pooled.bounded(bends + tightness - precision, new_slopes)
    new_slopes += np.matvec(new_bends, aim)
    # The new shape keeps the old one's mass, as far as that is normal.
    pulls = np.matvec(precision, mean)
    new_heights = heights + log_volumes(pulls, precision)
    new_heights -= log_volumes(pulls + new_slopes - slopes, precision + new_bends - bends)
    new = Quadratics(new_heights, new_slopes, new_bends)
    # Where it is far from that, the step is cut short.
    gaps, table = np.abs(pooled.log_masses(new) - pooled.log_masses(fitted)), fitted.table()
    table = (
        np.where(np.isfinite(gaps)[:, None], new.table() - table, 0) / np.fmax(gaps / TUNING.site_trust, 1)[:, None]
        + table
    )
    table[:, 0] += change
    return Quadratics.of(table, d)


def _normals(moments: Floats, d: int) -> tuple[Floats, Floats]:
    """The means and precisions that means of the features stand for."""
    _, means, squares = Quadratics.of(moments, d)
    covariances = squares * -(1 + np.eye(d)) - means[:, :, None] * means[:, None]
    return means, np.linalg.inv(covariances + 1e-10 * np.eye(d)).astype(float, copy=False)
