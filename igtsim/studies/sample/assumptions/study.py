"""The settings of a test of assumptions, and its cases: one sample from one world, under each analysis."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.errors import InputError, unknown
from igtsim.models.model import Model
from igtsim.population.analysis import refuse_method
from igtsim.population.cost import simulated_fit_seconds
from igtsim.population.design import Design, factor
from igtsim.population.effects import effect_rows
from igtsim.population.fitted import Fitted
from igtsim.population.priors import PUBLISHED
from igtsim.population.realistic import realistic
from igtsim.population.truth import with_effects
from igtsim.settings import Listed
from igtsim.studies.frame.result import Tables
from igtsim.studies.frame.study import Unit
from igtsim.studies.sample.assumptions.tables import all_tables
from igtsim.studies.sample.assumptions.worlds import IN_WORDS, World, WorldName
from igtsim.studies.sample.study import MAX_SAMPLES, SimulatedSamplesStudy
from igtsim.workers import Rows

_GROUPS = ("control", "patient")
_LOSS_AVERSION = ("w", "a_pun")  # or what comes nearest to it


class Sample(NamedTuple):
    model: str
    world: WorldName
    moved: bool
    number: int


class Assumptions(SimulatedSamplesStudy):
    participants: int = Field(100, ge=10, le=2000, multiple_of=2)
    samples: int = Field(100, ge=0, le=MAX_SAMPLES)  # of each world, without an effect
    effect_samples: int = Field(50, ge=0, le=MAX_SAMPLES)  # and with one
    worlds: Annotated[list[WorldName], Listed] = Field(list(IN_WORDS), min_length=1)
    analyses: Annotated[list[Literal["default", "published"]], Listed] = Field(["default", "published"], min_length=1)
    moved: str | None = None
    size: float = Field(1.0, ge=-5, le=5)

    resizable = ("samples", "effect_samples", "worlds")
    _moved: dict[str, str] = PrivateAttr()  # by model

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_method(self.method)
        if not self.size:
            raise InputError("size: With 0 nothing moves. Give the effect in units of the spread, such as 1.")
        if not self.samples + self.effect_samples:
            raise InputError("samples: There is nothing to simulate. Ask for some samples or effect_samples.")
        self._moved = {}
        for model in self.models:
            free = [parameter.name for parameter in model.free]
            self._moved[model.name] = self.moved or next(name for name in (*_LOSS_AVERSION, *free) if name in free)
            if self._moved[model.name] not in free:
                raise InputError(f"moved: {unknown(f'free parameter of {model.name}', self.moved, free)}")
        return self

    def fitted_population(self, model: Model) -> Fitted | None:
        return self.truth_from or realistic(model)

    def units(self) -> Iterator[Unit]:
        for model in self.models:
            seconds = len(self.analyses) * simulated_fit_seconds(model, [self.trials] * self.participants)
            for moved, count in ((False, self.samples), (True, self.effect_samples)):
                for n, world in ((n, world) for n in range(1, count + 1) for world in dict.fromkeys(self.worlds)):
                    key = f"{model.name}, {world}, {'with' if moved else 'without'} the effect, {n}"
                    yield Unit(key, Sample(model.name, world, moved, n), len(self.analyses), "", seconds)

    def case(self, bench: Bench, case: Sample) -> Rows:
        """The worlds share their random numbers, so that they differ by less chance."""
        name, world, moved, n = case
        design = Design(self.participants, (factor("group", _GROUPS * (self.participants // 2), _GROUPS),))
        default, rng = self.analysis_of(self.model(name), design), self.rng("sample", name, moved, n)
        true = {self._moved[name]: self.size} if moved else {}
        sizes = {key: size * design.contrasts[0] for key, size in true.items()}
        truth = with_effects(self._truths[name].draw(default, rng), default, sizes)
        games = World(world, self.schedule, self.trials).games(bench, default, truth, rng)
        published = PUBLISHED.analysis(Link(default.model), np.ones(self.participants, int), design)
        rows = Rows(fits=[], effects=[])
        for label in dict.fromkeys(self.analyses):
            keys = {"world": world, "analysis": label, "with_effect": moved, "sample": n}
            analysis = default if label == "default" else published
            fit = analysis.fit_simulated(bench, games, self.rng("fit", label, *case), self.effort)
            rows["fits"].append(keys | fit.row() | {"own_spreads": fit.refitted})
            rows["effects"] += [
                keys | row | {"true_value": true.get(row["parameter"], 0.0)} for row in effect_rows(fit)
            ]
        return rows

    def tables(self, rows: Tables) -> Tables:
        return all_tables(rows, self.participants)
