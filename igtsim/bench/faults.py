"""Planted faults in the simulator, the likelihood and the fit of one person."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.bench.fault import Fault
from igtsim.bench.method import Method
from igtsim.compiler.program import Node, Program
from igtsim.core.densities import Density
from igtsim.core.draws import Draws
from igtsim.core.fitting import DensityFitter, Estimate, Sampler
from igtsim.core.importance import Evidence
from igtsim.core.target import Target
from igtsim.models.behaviour import deal_out
from igtsim.models.catalogue import builtin_twin
from igtsim.models.model import Model
from igtsim.task import Deal, Games, Trials


class Constant(Fault):
    """One model's log-likelihood is too high by a constant. At full size it lacks the first trial's 1/4."""

    name, full_size = "constant", math.log(4)

    def __init__(self, model: str, size: float | None = None) -> None:
        self.model, self.name = model, f"constant:{model}"
        super().__init__(size)

    def likelihoods(self, model: Model, games: Sequence[Trials]) -> Callable[[Ints, Floats], Floats]:
        right = super().likelihoods(model, games)
        return (lambda *arguments: right(*arguments) + self.size) if model.name == self.model else right


class Shifted(Fault):
    """In a share of the games, the simulator learns from the previous trial's outcome."""

    name = "shifted"

    def play(self, model: Model, parameters: Floats, cards: Deal, rng: np.random.Generator) -> Games:
        late = copy.copy(model)
        late.program = _one_card_late(model.program)
        wrong, right = super().play(late, parameters, cards, rng), super().play(model, parameters, cards, rng)
        struck = rng.random((parameters.shape[1], 1)) < self.size
        return deal_out(np.where(struck, wrong.responses, right.responses), cards)


def _one_card_late(program: Program) -> Program:
    """The card goes into two new state variables, and the rules read those in its place."""
    size, end = len(program.start), len(program.nodes)
    remembered = {"win": Node("state", value=size), "loss": Node("state", value=size + 1)}
    nodes = (*(remembered.get(node.kind, node) for node in program.nodes), Node("win"), Node("loss"), Node("constant"))
    learn = tuple((*update, end, end + 1) for update in program.learn)
    start, places = (*program.start, end + 2, end + 2), (*program.places, "", "", "")
    return replace(program, nodes=nodes, start=start, learn=learn, places=places)


class WrongEquation(Fault):
    """EV's sensitivity is ((t + size) / 10)^c, in the simulator and the likelihood alike."""

    name = "equation"

    def play(self, model: Model, parameters: Floats, cards: Deal, rng: np.random.Generator) -> Games:
        return super().play(self._wrong(model), parameters, cards, rng)

    def likelihoods(self, model: Model, games: Sequence[Trials]) -> Callable[[Ints, Floats], Floats]:
        return super().likelihoods(self._wrong(model), games)

    def _wrong(self, model: Model) -> Model:
        if builtin_twin(model) != "ev":
            return model
        wrong = copy.copy(model)
        wrong.program = _trials_later(model.program, self.size)
        return wrong


def _trials_later(program: Program, trials: float) -> Program:
    """Three steps go first and make t + trials, which the rules read in place of t."""
    first = (Node("t"), Node("constant", value=trials), Node("add", (0, 1)))
    moved = {n: 2 if node.kind == "t" else n + len(first) for n, node in enumerate(program.nodes)}
    rest = (node._replace(arguments=tuple(moved[n] for n in node.arguments)) for node in program.nodes)
    return program.renumbered((*first, *rest), ("", "", "", *program.places), moved)


class Narrow(Fault):
    """Posterior draws are pulled a share of the way towards their mean."""

    name, full_size = "narrow", 0.3

    def sampler(self, method: Method, model: Model | None = None, trials: Trials | None = None) -> Sampler:
        right = super().sampler(method, model, trials)
        return lambda target, rng: self._narrowed(right(target, rng))

    def estimate(
        self, target: Target, method: Method, rng: np.random.Generator, sampler: Sampler | None = None
    ) -> Estimate:
        right = super().estimate(target, method, rng, sampler)
        resampled = right.draws.ess_by_axis is not None
        return replace(right, draws=self._narrowed(right.draws)) if resampled else right

    def _narrowed(self, draws: Draws) -> Draws:
        return replace(draws, points=draws.points + self.size * (draws.points.mean(axis=1)[:, None] - draws.points))


@dataclass(frozen=True)
class _FittedPartOnly:
    right: Density
    share: float

    def draw(self, count: int, rng: np.random.Generator) -> Reals:
        return self.right.draw(count, rng)

    def in_runs(self, count: int) -> tuple[Density, Ints | None]:
        right, runs = self.right.in_runs(count)
        return _FittedPartOnly(right, self.share), runs

    def draw_runs(self, runs: Ints, rng: np.random.Generator) -> tuple[Reals, Floats, Reals]:
        draws, points, _ = self.right.draw_runs(runs, rng)
        return draws, points, self.log_density(draws)

    def to_cube(self, draws: Reals) -> Floats:
        return self.right.to_cube(draws)

    def log_density(self, draws: Reals) -> Floats:
        parts = np.array([self.right.log_density(draws), self.right.mixed(0.0).log_density(draws)])
        with np.errstate(divide="ignore"):
            return np.logaddexp.reduce(parts + np.log([[1 - self.share], [self.share]]))

    def mixed(self, w_is: float) -> Density:
        return _FittedPartOnly(self.right.mixed(w_is), self.share)

    def improved(self, draws: Reals, log_likelihood: Floats, log_density: Reals, rng: np.random.Generator) -> Density:
        right = self.right.improved(draws, log_likelihood, self.right.log_density(draws), rng)
        return _FittedPartOnly(right, self.share)


class WrongDensity(Fault):
    """Draws come from g, but the weights leave out a share of its defensive part. At full size, all of it."""

    name = "density"

    def density(self, method: Method) -> DensityFitter:
        right = super().density(method)
        return lambda draws, target, rng: _FittedPartOnly(right(draws, target, rng), self.size)


class Overconfident(Fault):
    """Reported errors are too small by a share. At full size they are a third of the true ones."""

    name, full_size = "overconfident", 2 / 3

    def weigh(self, target: Target, density: Density, count: int, rng: np.random.Generator) -> Evidence:
        evidence = super().weigh(target, density, count, rng)
        return replace(evidence, se=evidence.se * (1 - self.size))

    def estimate(
        self, target: Target, method: Method, rng: np.random.Generator, sampler: Sampler | None = None
    ) -> Estimate:
        right = super().estimate(target, method, rng, sampler)
        return replace(right, evidence=replace(right.evidence, se=right.evidence.se * (1 - self.size)))
