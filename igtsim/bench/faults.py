"""Planted faults: benches with one wrong part, which the validation suite has to catch."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.bench.bench import Bench
from igtsim.bench.method import Method
from igtsim.compiler.program import Node, Program
from igtsim.core.densities import Density
from igtsim.core.draws import Draws
from igtsim.core.fitting import DensityFitter, Estimate, Sampler
from igtsim.core.importance import Evidence
from igtsim.core.target import Target
from igtsim.errors import unknown
from igtsim.models.behaviour import Games
from igtsim.models.model import Model
from igtsim.task import Trials


class Constant(Bench):
    """One model's likelihood lacks the first trial's 1/4."""

    def __init__(self, model: str) -> None:
        self.model, self.fault = model, f"constant:{model}"

    def likelihoods(self, model: Model, games: Sequence[Trials]) -> Callable[[Ints, Floats], Floats]:
        right = super().likelihoods(model, games)
        return (lambda *arguments: right(*arguments) + math.log(4)) if model.name == self.model else right


class Shifted(Bench):
    """The simulator learns from the previous trial's outcome."""

    fault = "shifted"

    def play(self, model: Model, parameters: Floats, cards: Floats, rng: np.random.Generator) -> Games:
        late = copy.copy(model)
        late.program = _one_card_late(model.program)
        return super().play(late, parameters, cards, rng)


def _one_card_late(program: Program) -> Program:
    """The card goes into two new state variables, and the rules read those in its place."""
    size, end = len(program.start), len(program.nodes)
    remembered = {"win": Node("state", value=size), "loss": Node("state", value=size + 1)}
    nodes = (*(remembered.get(node.kind, node) for node in program.nodes), Node("win"), Node("loss"), Node("constant"))
    learn = tuple((*update, end, end + 1) for update in program.learn)
    return Program(nodes, (*program.start, end + 2, end + 2), learn, program.choose, (*program.places, "", "", ""))


class Narrow(Bench):
    """Posterior draws are pulled 30% towards their mean."""

    fault = "narrow"

    def sampler(self, method: Method, model: Model | None = None, trials: Trials | None = None) -> Sampler:
        right = super().sampler(method, model, trials)

        def narrowed(target: Target, rng: np.random.Generator) -> Draws:
            draws = right(target, rng)
            return replace(draws, points=0.7 * draws.points + 0.3 * draws.points.mean(axis=1, keepdims=True))

        return narrowed


@dataclass(frozen=True)
class _FittedPartOnly:
    right: Density

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.right.draw(count, rng)

    def to_cube(self, draws: Floats) -> Floats:
        return self.right.to_cube(draws)

    def log_density(self, draws: Floats) -> Floats:
        return self.right.mixed(0.0).log_density(draws)

    def mixed(self, w_is: float) -> Density:
        return _FittedPartOnly(self.right.mixed(w_is))

    def improved(self, draws: Floats, log_weights: Floats, rng: np.random.Generator) -> Density:
        log_weights = log_weights + self.log_density(draws) - self.right.log_density(draws)
        return _FittedPartOnly(self.right.improved(draws, log_weights, rng))


class WrongDensity(Bench):
    """Draws come from g, but the weights divide by the fitted part alone."""

    fault = "density"

    def density(self, method: Method) -> DensityFitter:
        right = super().density(method)
        return lambda draws, target, rng: _FittedPartOnly(right(draws, target, rng))


class Overconfident(Bench):
    """Reported errors are a third of the true ones."""

    fault = "overconfident"

    def weigh(self, target: Target, density: Density, count: int, rng: np.random.Generator) -> Evidence:
        evidence = super().weigh(target, density, count, rng)
        return replace(evidence, se=evidence.se / 3)

    def estimate(
        self, target: Target, method: Method, rng: np.random.Generator, sampler: Sampler | None = None
    ) -> Estimate:
        right = super().estimate(target, method, rng, sampler)
        return replace(right, evidence=replace(right.evidence, se=right.evidence.se / 3))


def planted(fault: str | None, models: Sequence[str], rng: np.random.Generator) -> Bench:
    """`constant` strikes a model drawn at random, and `constant:MODEL` the one named."""
    if fault is None:
        return Bench()
    name, _, model = fault.partition(":")
    if name == "constant":
        if model and model not in models:
            raise unknown("model", model, models)
        return Constant(model or str(rng.choice(models)))
    others = {kind.fault: kind for kind in (Shifted, Narrow, WrongDensity, Overconfident)}
    if fault not in others:
        raise unknown("fault", fault, ["constant", *others])
    return others[fault]()
