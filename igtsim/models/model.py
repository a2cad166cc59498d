"""A model: its parameters with their priors, and its rules."""

import copy
import math
import warnings
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from igtsim.arrays import Floats, Reals
from igtsim.compiler.plain_check import check
from igtsim.compiler.program import Program
from igtsim.compiler.rules import Rule, Rules
from igtsim.compiler.tracing import trace
from igtsim.errors import InputError, unknown
from igtsim.jit import compiled
from igtsim.models.parameter import Parameter, Prior

MAX_PARAMETERS = 20
_BUILT_IN = "igtsim.models.builtin."  # the tests check these, which spares every run from compiling them all


class Model:
    """A model of the task, from three rules in plain Python.

    `start(p)` returns the first state as a dict. `learn(p, s, k, win, loss)` changes the state `s` after a card
    from deck `k` (0 to 3), with amounts divided by 100. `choose(p, s, t)` returns the four values whose softmax
    gives the choice after trial `t`. Parameters and state are attributes: `p.a`, `s.E`.

    With `probabilities`, `choose` returns the four probabilities themselves. `first(p)` is `choose` for the first
    trial, on which all decks are otherwise equally likely. `learn` may return a dict of quantities for the regressors.
    The rules are attributes of the model, for use in another. `name` and `about` stand for it in tables and reports,
    and `parameters` are what a fit estimates. `starts` are values of some parameters, a dict for each place where the
    likelihood can have a peak too thin for a fit to find: the search for its maximum also begins there.
    """

    def __init__(
        self,
        name: str,
        parameters: Sequence[Parameter],
        start: Rule,
        learn: Rule,
        choose: Rule,
        about: str = "",
        *,
        first: Rule | None = None,
        probabilities: bool = False,
        starts: Sequence[Mapping[str, float]] = (),
    ) -> None:
        if not (isinstance(name, str) and name.strip()):
            raise InputError("A model needs a name, as text.")
        if not (isinstance(parameters, Sequence) and all(isinstance(entry, Parameter) for entry in parameters)):
            raise InputError(f"Model '{name}': give the parameters as a list of Parameter(name, low, high).")
        names = [parameter.name for parameter in parameters]
        if len(set(names)) < len(names) or len(names) > MAX_PARAMETERS:
            raise InputError(f"Model '{name}' needs distinct parameter names, and at most {MAX_PARAMETERS} of them.")
        if not (isinstance(probabilities, bool) and (first is None or callable(first))):
            raise InputError(f"Model '{name}': probabilities is True or False, and first is a function of p.")
        self.name, self.about, self.parameters = name, about, tuple(parameters)
        self._box, self.starts = _box(self.parameters), self._checked(starts)
        rules = Rules(start, learn, choose, first, probabilities)
        self.start, self.learn, self.choose, self.first, self.probabilities = rules
        self.program, self.recorder = trace(names, rules)
        if not all(str(getattr(rule, "__module__", "")).startswith(_BUILT_IN) for rule in filter(callable, rules)):
            check(self.program, self.recorder, {entry.name: (entry.low, entry.high) for entry in parameters}, rules)
        effective = self.program.effective_parameters()
        if idle := [entry for number, entry in enumerate(names) if number not in effective]:
            problem = f"In model '{name}', no choice depends on {', '.join(idle)}, so a fit only returns the prior."
            warnings.warn(f"{problem} Check the rules, and that learn changes s.", stacklevel=2)

    def _checked(self, starts: Sequence[Mapping[str, float]]) -> tuple[dict[str, float], ...]:
        if not isinstance(starts, Sequence) or not all(
            isinstance(start, Mapping) and all(isinstance(x, Real) and math.isfinite(x) for x in start.values())
            for start in starts
        ):
            raise InputError(f"Model '{self.name}': give starts as a list of dicts of numbers, like [{{'a': 0.01}}].")
        return tuple({self.parameter(key).name: float(x) for key, x in start.items()} for start in starts)

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the program without the Python behind it, so they need no source file."""
        return {key: value for key, value in vars(self).items() if key not in ("start", "learn", "choose", "first")}

    def __repr__(self) -> str:
        return f"Model({self.name!r}: {self.priors or 'no parameters'})"

    @property
    def priors(self) -> str:
        return "; ".join(f"{parameter.name} {parameter.prior}" for parameter in self.parameters)

    @property
    def free(self) -> list[Parameter]:
        """The parameters that are not fixed: the axes of the unit cube."""
        return [parameter for parameter in self.parameters if not parameter.is_fixed]

    def parameter(self, name: str) -> Parameter:
        by_name = {parameter.name: parameter for parameter in self.parameters}
        if name not in by_name:
            raise unknown(f"parameter of {self.name}", name, by_name)
        return by_name[name]

    def with_priors(self, priors: Mapping[str, Prior], name: str | None = None) -> "Model":
        """A copy in which each named parameter has a value, a (low, high) range or a frozen scipy distribution."""
        try:
            changed = [self.parameter(key).with_prior(prior) for key, prior in priors.items()]
        except InputError as error:
            raise InputError(f"Model {self.name}: {error}") from None
        return self.replacing(changed, name)

    def replacing(self, parameters: Sequence[Parameter], name: str | None = None) -> "Model":
        changed = {parameter.name: parameter for parameter in parameters}
        model = copy.copy(self)
        vars(model).update(vars(self))  # the rules too
        model.name = name or self.name
        model.parameters = tuple(changed.get(parameter.name, parameter) for parameter in self.parameters)
        model._box = _box(model.parameters)
        return model

    def extended(self, parameters: Sequence[Parameter], program: Program) -> "Model":
        """With further parameters, which this program has after the model's own."""
        model = self.replacing([])
        model.parameters, model.program = (*self.parameters, *parameters), program
        model._box = _box(model.parameters)
        return model

    def from_unit(self, points: Floats, dtype: type = np.float64) -> Floats:
        """Values of all the parameters, a row each, from points of the unit cube, a column each."""
        values: Floats = np.empty((len(self.parameters), points.shape[1]), dtype)
        if len(self._box):  # the usual case, kept quick since a fit comes here for every batch
            _stretch(np.ascontiguousarray(points, float), self._box, values)
            return values
        axes = iter(points)
        for row, parameter in zip(values, self.parameters, strict=True):
            row[:] = parameter.low if parameter.is_fixed else parameter.from_unit(next(axes))
        return values

    def draw_prior(self, count: int, rng: np.random.Generator) -> Floats:
        # Fixed parameters use up a number too, so that fixing one leaves the others' draws as they were.
        unit = rng.random((count, len(self.parameters))).T
        return self.from_unit(unit[[not parameter.is_fixed for parameter in self.parameters]])


def _box(parameters: Sequence[Parameter]) -> Floats:
    """Each parameter's low and width, in a row. Empty unless all are free and uniform."""
    uniform = all(p.is_uniform and not p.is_fixed for p in parameters)
    return np.array([(p.low, p.high - p.low) for p in parameters if uniform], float)


@compiled
def _stretch(points: Floats, box: Floats, values: Reals) -> None:
    for i in range(len(box)):
        low, width = box[i, 0], box[i, 1]
        for n in range(points.shape[1]):
            values[i, n] = low + width * points[i, n]
