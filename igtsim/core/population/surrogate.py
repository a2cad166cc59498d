"""The posterior of the populations and their shares if the likelihoods were their sites: a density with a gradient."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.core.population import coordinate_kernels, surrogate_kernels
from igtsim.core.population.coordinates import Coordinates
from igtsim.core.population.draws import Populations
from igtsim.core.population.hierarchy import JITTER, Member
from igtsim.core.population.steps import Steps
from igtsim.core.population.tilt import Tilt, add_tilt
from igtsim.jit.vectors import LANES

_WORTH_A_THREAD = 250_000  # entries of the sites, times the dimension: less takes no longer than waking one

Sites = dict[int, tuple[Floats, Ints]]  # by model: all its rows' sites, and where each row's begin
Sketch = tuple[Sites, Sites, Tilt | None]  # all that is fitted


class Surrogate:
    """A point has each model's coordinates in turn, then each group's log shares against the last model's."""

    def __init__(self, members: Sequence[Member], share_groups: Ints, steps: Steps) -> None:
        self._steps = steps
        self._coordinates = [Coordinates(member.hierarchy) for member in members]
        ends = np.cumsum([0, *(each.size for each in self._coordinates)])
        self._places = [slice(*ends[m : m + 2]) for m in range(len(members))]
        self.leading = np.hstack([first + each.leading for first, each in zip(ends, self._coordinates, strict=False)])
        self._groups, self._counts = share_groups, np.bincount(share_groups)
        self._belonging = (np.arange(len(self._counts))[:, None] == share_groups).astype(float)
        self._share_places = slice(ends[-1], None)
        self.size = int(ends[-1]) + len(self._counts) * (len(members) - 1)
        self._constant = sum(each.constant for each in self._coordinates) + len(self._counts) * math.lgamma(
            len(members)
        )
        self._everyone = np.ones((1, len(share_groups), LANES))
        self._sites: Sites = {}
        self._summaries: Sites = {}
        self._fixed = {m: _fixed_logs(member) for m, member in enumerate(members) if not member.hierarchy.dimension}
        self.tilt: Tilt | None = None

    @property
    def sketch(self) -> Sketch:
        return dict(self._sites), dict(self._summaries), self.tilt

    @sketch.setter
    def sketch(self, sketch: Sketch) -> None:
        self._sites, self._summaries, self.tilt = sketch

    def use_sites(self, model: int, tables: Sequence[Floats]) -> None:
        self._sites[model], self.tilt = _stacked(tables), None
        self._summaries[model] = _stacked([table[[0, 0, -1]] for table in tables])

    def populations(self, model: int, points: Floats) -> Populations:
        return self._coordinates[model].named(points[self._places[model]])

    def log_shares(self, points: Floats) -> Floats:
        """By model and group, and then as the points are."""
        logits = np.zeros((len(self._places), len(self._counts), *points.shape[1:]))
        logits[:-1] = points[self._share_places].reshape(logits[:-1].shape)
        return logits - np.logaddexp.reduce(logits)

    def untilted(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """By chain and draw: the log density; each model's log-likelihood of each person; and the detail."""
        found = []
        for x in np.ascontiguousarray(points.transpose(2, 0, 1)):
            plain, _, logs = self._under(self._sites, x, False)
            found.append((plain, logs, plain - self._under(self._summaries, x, False)[0]))
        plain, logs, detail = (np.stack(each, axis=-1) for each in zip(*found, strict=True))
        return plain, logs, detail

    def __call__(self, x: Floats, slopes: bool = True) -> tuple[Floats, Floats]:
        """The log density with every constant, at points by coordinate and lane. With `slopes`, its gradient too."""
        total, gradient, _ = self._under(self._sites, x, slopes)
        if tilt := self.tilt:
            add_tilt(x, total, gradient, *tilt)
            if tilt.sharpening:
                level, slope, _ = self._under(self._summaries, x, slopes)
                total, gradient = total - tilt.sharpening * level, gradient - tilt.sharpening * slope
        return np.where(np.isfinite(total + gradient.sum(axis=0)), total, -np.inf), gradient

    def _under(self, sites: Sites, x: Floats, slopes: bool) -> tuple[Floats, Floats, Floats]:
        logs, steps, gradient = np.empty((len(self._places), len(self._groups), LANES)), {}, np.empty(x.shape)
        for m, fixed in self._fixed.items():
            logs[m] = fixed
        for m, own in sites.items():
            layout = self._coordinates[m].layout
            *kept, means, covariances = coordinate_kernels.forward(layout, x[self._places[m]])
            d, people = means.shape[1], len(self._groups)
            by_person = np.empty((len(means), d * slopes, LANES)), np.empty((people, 2, d * slopes, d, LANES))
            arrays = *own, layout.starts, layout.groups, means, covariances, JITTER, logs[m], *by_person
            fill = partial(surrogate_kernels.people, (0,) * d, *arrays)
            if (pieces := min(self._steps.threads, own[0].size * d // _WORTH_A_THREAD)) > 1:
                ends = [people * piece // pieces for piece in range(pieces + 1)]
                self._steps.spread(fill, ends[:-1], ends[1:])
            else:
                fill(0, people)
            steps[m] = (*kept, *by_person)
        if len(logs) == 1:
            total, weights = logs[0].sum(axis=0), self._everyone
        else:
            log_shares = self.log_shares(x)
            shared = logs + log_shares[:, self._groups]
            weights = np.exp(shared - (highest := shared.max(axis=0)))
            weights /= (sums := weights.sum(axis=0))
            total = (highest + np.log(sums)).sum(axis=0) + log_shares.sum(axis=(0, 1))
            pulls = self._belonging @ weights + 1 - np.exp(log_shares) * (self._counts[:, None] + len(logs))
            gradient[self._share_places] = pulls[:-1].reshape(-1, LANES)
        for m, (prior, pull, *kept) in steps.items():
            if slopes:
                given = [x[self._places[m]], *kept, weights[m], pull]
                coordinate_kernels.backward(self._coordinates[m].layout, *given)
            total += prior
            gradient[self._places[m]] = pull
        return total + self._constant, gradient, logs


def _stacked(tables: Sequence[Floats]) -> tuple[Floats, Ints]:
    return np.vstack(tables), np.cumsum([0, *map(len, tables)])


def _fixed_logs(member: Member) -> Floats:
    rows = member.hierarchy.rows
    return np.add.reduceat(member.exact(np.arange(rows), np.empty((rows, 0, 1))), member.hierarchy.starts[:-1])
