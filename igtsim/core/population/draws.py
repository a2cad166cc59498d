"""Populations with their parameters by name: posterior draws, draws from the prior, or one true population."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from igtsim.arrays import Floats, Singles


@dataclass(frozen=True, eq=False)
class Populations:
    """Each array starts with the model's parameter. It ends with the draw, or with the chain and the draw."""

    mu: Floats
    effects: Floats  # δ, by parameter and column of the design
    sigma: Floats
    reliability: Floats  # ρ; 0 where nobody has two sessions
    correlations: Floats  # R, by two parameters
    spread_effects: Floats  # γ, by parameter and column of the groups' offsets

    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def map(self, change: Callable[[Floats], Floats]) -> Self:
        return type(self)(*map(change, self.arrays().values()))

    def flat(self) -> Self:
        """With the chains end to end."""
        return self.map(lambda array: array.reshape(*array.shape[:-2], self.mu[0].size))

    def centres(self, design: Floats) -> Floats:
        """The mean of z at one row of a design, or at each."""
        rows = "r" * (design.ndim - 1)
        return self.mu + self.sigma * np.einsum(f"{rows}e,ke...->{rows}k...", design, self.effects)

    def contrasts(self, weights: Floats) -> Floats:
        """By parameter and contrast, from weights by contrast and column."""
        return np.einsum("ce,ke...->kc...", weights, self.effects)


class People(NamedTuple):
    """Posterior draws, which end with the chain and the draw."""

    z: Singles  # by row and parameter
    log_likelihood: Floats  # by row

    def on_disk(self) -> "People":
        """The same, in temporary files that last as long as the arrays do."""
        return People(_mapped(self.z), _mapped(self.log_likelihood))


def _mapped(array: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryFile() as file:
        file.write(np.ascontiguousarray(array).data)
        return np.memmap(file, array.dtype, "r", shape=array.shape)
