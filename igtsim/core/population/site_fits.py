"""Fits the sites of all the rows, to the populations that the chains have reached."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from igtsim.arrays import Floats
from igtsim.core.population import sites
from igtsim.core.population.draws import Populations
from igtsim.core.population.hierarchy import Hierarchy, Likelihood
from igtsim.core.population.row_sites import RowFit, RowSites
from igtsim.core.population.sites import Pooled
from igtsim.core.population.steps import Steps
from igtsim.core.population.tuning import TUNING

_POPULATIONS = 256  # that sites are fitted under


class SiteFits:
    def __init__(self, hierarchy: Hierarchy, likelihood: Likelihood, steps: Steps) -> None:
        self.hierarchy, self._likelihood, self._steps = hierarchy, likelihood, steps
        self.rows = [RowSites.flat(hierarchy.dimension)] * hierarchy.rows

    def surrogates(self) -> list[Floats]:
        return [row.surrogate for row in self.rows]

    def refit(self, populations: Populations) -> None:
        """Roughly, to populations like these, however far they are from the last."""
        self._under(populations, TUNING.pooled_inflation, lambda row, pooled, *_: row.refit(pooled))

    def refine(self, populations: Populations, richness: float) -> None:
        """Closely, to these very populations. They must be near the last."""
        self._under(populations, 1.0, partial(RowFit.refine, richness=richness))

    def _under(self, populations: Populations, inflation: float, fit: Callable[..., None]) -> None:
        """`fit` gets a row, its pooled prior, and its means and priors under some of the populations."""
        hierarchy, some = self.hierarchy, np.arange(_POPULATIONS) * populations.mu.shape[-1] // _POPULATIONS
        populations = populations.map(lambda draws: draws[..., some])
        shapes = [(each.mean(axis=0), sites.Priors.of(each)) for each in np.add(*hierarchy.covariances(populations))]
        members = hierarchy.groups.members.repeat(hierarchy.sessions)

        def change(row: RowFit, number: int) -> None:
            means, (covariance, priors) = populations.centres(hierarchy.design[number]), shapes[members[number]]
            gaps = means - (mean := means.mean(axis=1))[:, None]
            fit(row, Pooled(mean, inflation * (covariance + gaps @ gaps.T / _POPULATIONS)), means, priors)

        self._change(range(hierarchy.rows), change)

    def scout(self) -> None:
        """Looks all over the population for modes that the sites lack."""
        self._change(range(len(self.rows)), lambda row, _: row.patch(row.scouts()))

    def patch(self, points: Mapping[int, Floats]) -> float:
        """Wherever a row's points lie far above its sites. Returns how much log-likelihood had been hidden in all."""
        return self._change(points, lambda row, number: row.patch(points[number]))

    def _change(self, numbers: Iterable[int], change: Callable[[RowFit, int], None]) -> float:
        numbers, size = list(numbers), len(RowSites._fields)
        hidden, *arrays = self._steps.take(partial(self._changed, numbers, change))
        for place, number in enumerate(numbers):
            self.rows[number] = RowSites(*arrays[place * size : (place + 1) * size])
        return float(hidden)

    def _changed(
        self, numbers: list[int], change: Callable[[RowFit, int], None], rng: np.random.Generator
    ) -> list[Floats | float]:
        def one(number: int, rng: np.random.Generator) -> RowFit:
            change(row := RowFit(self._likelihood, number, self.rows[number], rng), number)
            return row

        rows = self._steps.spread(one, numbers, rng.spawn(len(numbers)))
        return [sum(row.hidden for row in rows), *(array for row in rows for array in row.result())]
