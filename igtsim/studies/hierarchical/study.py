"""The settings of a hierarchical analysis, and its cases: one for each model."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from igtsim.bench.bench import Bench
from igtsim.bench.fitted import trials_digest
from igtsim.bench.hierarchical import Link
from igtsim.bench.method import Method
from igtsim.core.population.fitting import default_target_se
from igtsim.core.population.hierarchy import Hierarchy
from igtsim.errors import InputError
from igtsim.models import hbayesdm
from igtsim.models.model import Model
from igtsim.running import Rows
from igtsim.seeds import digest
from igtsim.settings import names
from igtsim.studies.common.design import Design
from igtsim.studies.common.replay import choose_schedule
from igtsim.studies.common.result import Tables
from igtsim.studies.common.sample_study import SampleStudy
from igtsim.studies.common.study import Unit
from igtsim.studies.hierarchical import tables
from igtsim.studies.hierarchical.case import Sample, fit_rows
from igtsim.studies.hierarchical.effects import GROUP, default_effects, design_of, parts_of, role_of
from igtsim.studies.hierarchical.priors import PopulationPriors

MAX_GAMES = 5000
MAX_SESSIONS = 20
_SECONDS_PER_TRIAL = 1.5e-3  # for a dry run: of a model with five parameters, in a sample of 50


def _effects(given: object) -> object:
    listed = None if given is None else names(given)
    return [] if [name.lower() for name in listed or ()] == ["none"] else listed


class Hierarchical(SampleStudy):
    effects: Annotated[list[str] | None, BeforeValidator(_effects)] = None
    reference: Annotated[list[str], BeforeValidator(names)] = Field(default_factory=list)
    population_priors: dict[str, Any] = Field(default_factory=dict)
    evidence: bool = True
    effort: float = Field(1.0, ge=0.01, le=1000)

    resizable = tuple(key for key in SampleStudy.resizable if key != "preset")

    _design: Design = PrivateAttr()
    _priors: PopulationPriors = PrivateAttr()

    def covariate_names(self) -> list[str]:
        return [name for name in self.effects or () if len(parts_of(name)) == 1 and not role_of(name, self.group_by)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method != Method.check({"target_se": self.method.target_se}):
            raise InputError(
                "A hierarchy has one method, so of its settings only target_se applies. Leave the others out."
            )
        sessions = Counter(game.participant for game in self._games)
        if len(sessions) == 1:
            raise InputError(
                "A hierarchy needs at least two participants, and the data have one. Use `igtsim compare`."
            )
        if len(self._games) > MAX_GAMES:
            raise InputError(f"A hierarchy may have {MAX_GAMES:,} games, not {len(self._games):,}. Use --participants.")
        if (busiest := sessions.most_common(1)[0])[1] > MAX_SESSIONS:
            raise InputError(f"{busiest[0]} has {busiest[1]} sessions, and the limit is {MAX_SESSIONS}. Use --where.")
        try:
            self._priors = PopulationPriors.of(self.population_priors)
        except InputError as error:
            raise InputError(f"population_priors: {error}") from None
        effects = default_effects(self._games) if self.effects is None else self.effects
        self._design = design_of(self._games, effects, self.reference, self.group_by)
        return self

    def link(self, model: Model) -> Link:
        return Link(model, hbayesdm.unbounded(model) if self.preset else ())

    def hierarchy(self, model: Model) -> Hierarchy:
        sessions = np.array(list(Counter(game.participant for game in self._games).values()))
        spreads = self._priors.spreads(self.link(model), bool(self.preset))
        return Hierarchy(sessions, self._design.matrix, spreads, *self._priors.mu, self._priors.effect_sd)

    def units(self) -> Iterator[Unit]:
        games, design = self._games, self._design
        grouping = next((term for term in design.terms if role_of(term.name, self.group_by) == GROUP), None)
        sample = Sample(
            names=[game.name for game in games],
            participants=[game.participant for game in games],
            groups=[game.group for game in games],
            games=[game.trials for game in games],
            design=design,
            centres={level: design.spread(grouping, at) for level, at in grouping.offsets.items()} if grouping else {},
            schedule=choose_schedule(self.schedule, list(self._people.values()))[0],
        )
        played = map(trials_digest, sample.games)
        inputs = digest(sample.names, sample.groups, *played, design.matrix, design.labels, str(sample.schedule))
        for model in self.models:
            size = max(len(model.free) / 5, 1) ** 6 * max(len(games) / 300, 1)
            seconds = _SECONDS_PER_TRIAL * size * sum(map(len, sample.games))
            yield Unit(f"model {model.name}", (self.link(model), self.hierarchy(model), sample), 1, inputs, seconds)

    def case(self, bench: Bench, *arguments: Any) -> Rows:
        link, hierarchy, sample = arguments
        target_se = (self.method.target_se or default_target_se(hierarchy.dimension)) if self.evidence else None
        return fit_rows(bench, link, hierarchy, sample, target_se, self.effort, self.rng(link.model.name))

    def tables(self, rows: Tables) -> Tables:
        prior = pd.Series(self.model_prior(), [model.name for model in self.models])
        rows = self.with_sessions({key: rows.pop(key) for key in ["games"] if key in rows}) | rows
        found = tables.of_fits(rows, self.models, prior, self._groups)
        schedule_words = choose_schedule(self.schedule, list(self._people.values()))[1]
        described = [(self.link(model), self.hierarchy(model)) for model in self.models]
        return found | {
            "design": tables.design_table(self._design, self._games),
            "priors": tables.priors_table(described, prior),
            "notes": tables.notes_table(self.notes, schedule_words),
        }
