"""Joins a model to the core's hierarchy: from a person's z to their parameters, and on to their likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.compiler.likelihood import needs_double
from igtsim.core import probit
from igtsim.core.population.hierarchy import Likelihood
from igtsim.models.model import Model


@dataclass(frozen=True)
class Link:
    """A parameter is F⁻¹(Φ(z)), with F the distribution function of its prior. An `unbounded` one is z itself."""

    model: Model
    unbounded: tuple[str, ...] = ()

    @cached_property
    def _places(self) -> list[int]:
        return [place for place, parameter in enumerate(self.model.parameters) if not parameter.is_fixed]

    @cached_property
    def _ranges(self) -> Floats:
        return np.array([(parameter.low, parameter.high - parameter.low) for parameter in self.model.free]).T[..., None]

    def free_values(self, z: Reals, dtype: type = np.float64) -> Floats:
        """The last two axes are the free parameter and the draw. They are worked out at least as finely as `dtype`."""
        unit = probit.to_cube(np.ascontiguousarray(z, dtype))
        values = unit * self._ranges[1]
        values += self._ranges[0]
        for k, parameter in enumerate(self.model.free):
            if parameter.name in self.unbounded:
                values[..., k, :] = z[..., k, :]
            elif not parameter.is_uniform:
                values[..., k, :] = parameter.from_unit(unit[..., k, :])
        return values

    def values(self, z: Reals, dtype: type = np.float64) -> Floats:
        """With the fixed parameters too."""
        if len(self._places) == len(self.model.parameters) > 0:
            return self.free_values(z, dtype).astype(dtype, copy=False)
        values: Floats = np.empty((*z.shape[:-2], len(self.model.parameters), z.shape[-1]), dtype)
        values[...] = np.array([parameter.low for parameter in self.model.parameters])[:, None]
        if self._places:
            values[..., self._places, :] = self.free_values(z, dtype)
        return values

    def of_z(self, likelihoods: Callable[[Ints, Floats], Floats]) -> tuple[Likelihood, Likelihood]:
        """The model's log-likelihoods as functions of z: the exact one, and the rough."""
        quick = np.float64 if needs_double(self.model.program.text) else np.float32
        return (
            lambda rows, z: likelihoods(rows, self.values(z)),
            lambda rows, z: likelihoods(rows, self.values(z, quick)),
        )
