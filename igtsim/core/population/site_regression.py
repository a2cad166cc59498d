"""Fits a sum of sites to a row's likelihood itself, at points that were drawn under the populations in question.

Each step compares a site's moments with those of the likelihood that it accounts for. Both come from the same points,
so their noise largely cancels. Moments of the likelihood alone would bend every direction in which it is flat.
"""

from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Singles
from igtsim.core.population import regression_kernels as kernels
from igtsim.core.population import sites
from igtsim.core.population.sites import Pooled
from igtsim.core.population.tuning import TUNING
from igtsim.jit.vectors import TILE

_MOST_BATCHES = 5


class Sample(NamedTuple):
    z: Singles  # whole tiles
    values: Floats  # the log-likelihoods
    sums: Floats  # the log of the sites that the points were drawn from
    log_mass: float  # of those sites, under the pooled population


def regressed(table: Floats, sample: Sample, pooled: Pooled, most: int, steps: int, rng: np.random.Generator) -> Floats:
    """From the sites of `table`, with new ones as far as `most` allows."""
    z, (d, count), excess = sample.z, sample.z.shape, sample.values - sample.sums
    level = sites.log_mean(excess)
    all_wanted = np.exp(np.clip(excess - level, -30, np.log(count) / 2), dtype=np.float32)
    bases = (sample.sums + level + pooled.log_site(z)).astype(np.float32)
    batches, axes = (
        min(max(count // (TUNING.site_batch * d * d), 1), _MOST_BATCHES),
        pooled.root.T.astype(float, order="C"),
    )
    how = kernels.Stepping(TUNING.site_step, TUNING.site_ridge, TUNING.site_trust, TUNING.site_rise, TUNING.site_slack)
    for step in range(steps):
        # The early steps need only a part of the points.
        start, end = (count // TILE * (step % batches + n) // batches * TILE for n in (0, 1))
        start, end = (0, count) if step >= steps - 2 else (start, end)
        roots, wanted, base = sites.roots_of(table, pooled.site), all_wanted[start:end], bases[start:end]
        parts = kernels.parts_of(roots, z, start, base)
        given = parts.sum(axis=0) + TUNING.surrogate_floor
        if 0 < step < steps - 3 and (births := min(most - len(parts), max(most // 4, 2))) > 0:
            need = np.where(wanted > given, wanted * np.log(wanted / given) - wanted + given, 0).clip(1e-12)
            # The largest of these are a draw without replacement, in proportion to the need.
            places = np.argpartition(need / rng.standard_exponential(len(need)), -births)[-births:]
            born = _narrowed(table[parts[:, places].argmax(axis=0)], z[:, start + places].T, pooled)
            new = kernels.parts_of(sites.roots_of(born, pooled.site), z, start, base)
            factors = need.sum() / 4 / births / new.sum(axis=1).clip(1e-10)
            table = np.concatenate([table, sites.raised(born, np.log(factors))])
            roots, parts = sites.roots_of(table, pooled.site), np.vstack([parts, new * factors[:, None]])
            given += factors @ new
        capped = 1 / (1 + given / TUNING.site_cap)
        sums = kernels.moments(roots, z, start, parts, np.array([capped, capped * wanted / given]))
        unit = sample.log_mass + level - np.log(len(base))
        table = kernels.stepped(table, sums, pooled.site, axes, pooled.whitening, unit, how)
    return table


def _narrowed(parents: Floats, centres: Singles, pooled: Pooled) -> Floats:
    """Copies of some sites, drawn in around these points."""
    return parents + sites.normals(centres, TUNING.narrowing * (parents + pooled.site)[:, :-1, :-1])
