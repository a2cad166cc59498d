"""Draw a population from its priors, then people, then trials, and fit: is the truth where the fit says it is?"""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from igtsim.bench.bench import Bench
from igtsim.bench.fitted import trials_digest
from igtsim.bench.link import Link
from igtsim.bench.method import Method
from igtsim.core.population.fitting import FULL, LIGHT, default_target_se
from igtsim.errors import InputError
from igtsim.models.builtin import chance
from igtsim.models.versions import for_version
from igtsim.population.analysis import Mixture, SampleFit, refuse_method
from igtsim.population.design import Design, Grouping, factor
from igtsim.population.effects import effect_rows
from igtsim.population.priors import PopulationPriors
from igtsim.seeds import digest
from igtsim.studies.checks.population_calibration.brute_force import brute_force_rows
from igtsim.studies.checks.population_calibration.gates import all_gates
from igtsim.studies.checks.population_calibration.ranking import rank_rows
from igtsim.studies.checks.population_calibration.samples import draw_sample
from igtsim.studies.checks.population_calibration.tables import all_tables
from igtsim.studies.frame.gates import Gate
from igtsim.studies.frame.result import Tables
from igtsim.studies.frame.study import FittingStudy, Unit
from igtsim.studies.simulation.schedules import ScheduleSetting
from igtsim.task import MAX_TRIALS, Trials
from igtsim.workers import Rows

_GROUPS = ("1", "2")
_MAX_BRUTE_FORCE_CHOICES = 200  # in a sample: with more, hardly a draw from the prior comes near the posterior


class Sample(NamedTuple):
    key: str
    true: str
    fitted: tuple[str, ...]


class PopulationCalibration(FittingStudy):
    samples: int = Field(100, ge=1, le=100_000)  # for each model
    compared: int | None = Field(None, ge=0, le=100_000)  # for each pair of models; by default `samples`
    participants: int = Field(16, ge=2, le=500)  # in a sample, half in each of two groups
    compared_participants: int = Field(3, ge=2, le=500)  # few, or the data would leave no doubt about the model
    sessions: int = Field(2, ge=1, le=12)
    trials: int = Field(20, ge=1, le=MAX_TRIALS)
    schedule: ScheduleSetting = "traditional"
    null_effects: bool = True
    spreads: bool = False  # whether each group has its own
    mixture: bool = False  # whether some people guess
    brute_force: bool = False
    effort: float = Field(1.0, ge=0.01, le=1000)

    resizable = ("samples", "compared")

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_method(self.method, self.method.target_se)
        if fixed := [model.name for model in self.models if not model.free]:
            raise InputError(f"Every parameter of {fixed[0]} is fixed, so it has no population. Leave one free.")
        if self.compared and len(self.models) < 2:
            raise InputError("compared: Bayes factors between models need rivals. Name two models, or leave it out.")
        most = max(self.participants, self.compared_participants if len(self.models) > 1 else 0)
        if self.brute_force and (choices := most * self.sessions * self.trials) > _MAX_BRUTE_FORCE_CHOICES:
            raise InputError(
                f"brute_force works up to {_MAX_BRUTE_FORCE_CHOICES} choices in a sample, and participants × sessions "
                f"× trials is {choices:,}. Try participants = 4 and trials = 8."
            )
        return self

    @classmethod
    def adapted(cls, settings: dict[str, Any], method: dict[str, Any]) -> dict[str, Any] | None:
        """All models share the hierarchical code, so the suite checks it on EV, where brute force is good."""
        return settings | {"models": ["ev"]} if Method.check(method).is_default else None

    def units(self) -> Iterator[Unit]:
        """A compared sample comes from either of two neighbours in `models`. Others then make up each one's number."""
        names, made = [model.name for model in self.models], Counter[str]()
        for pair in zip(names[::2], [*names[1::2], names[0]], strict=False) if len(names) > 1 else ():
            for number in range(1, 1 + (self.samples if self.compared is None else self.compared)):
                key = f"{' or '.join(pair)}/{number}"
                made[true := pair[self.rng("model", key).integers(2)]] += 1
                yield Unit(key, Sample(key, true, pair), 2, seconds=self._seconds(pair))
        for name in names:
            for key in (f"{name}/{number}" for number in range(1, self.samples - made[name] + 1)):
                yield Unit(key, Sample(key, name, (name,)), seconds=self._seconds((name,)))

    def _people(self, fitted: tuple[str, ...]) -> int:
        return self.participants if len(fitted) == 1 else self.compared_participants

    def _seconds(self, fitted: tuple[str, ...]) -> float:
        choices = self._people(fitted) * self.sessions * self.trials
        return sum(max(len(self.model(name).free) / 4, 1) ** 2.7 for name in fitted) * (0.3 + choices / 140)

    def case(self, bench: Bench, case: Sample) -> Rows:
        key, true, fitted = case
        design, rng = self._design(self._people(fitted)), self.rng("sample", key)
        models = self._models(true, design)
        analysis, truth = models.analyses[0], models.analyses[0].hierarchy.draw(1, rng)
        tested = int(rng.integers(len(analysis.parameters)))
        if null := self.null_effects and rng.random() < 0.5:
            truth.effects[tested] = 0
        played = draw_sample(bench, models, truth, self.schedule, self.trials, rng)
        fits = {name: self._fit(bench, name, design, played.games, key) for name in fitted}
        effects = {name: effect_rows(found)[: len(found.analysis.parameters)] for name, found in fits.items()}
        data = "t" + digest(*map(trials_digest, played.games))[:12]
        rows: Rows = {"fits": [{"true_model": true, **_fit_row(found), "data": data} for found in fits.values()]}

        own = fits[true]
        effect = effects[true][tested] if own.fit else {"log_bf": np.nan, "se": np.nan}
        if own.fit:
            rows["ranks"] = rank_rows(own.fit, played, tested if null else None, rng)
        if own.fit and self.brute_force:
            rows["brute_force"] = brute_force_rows(own.fit, played, tested, effect, rng)
        if self.null_effects:
            question = {
                "question": "effect",
                "model": true,
                "parameter": analysis.parameters[tested],
                "true": not null,
            }
            rows["bayes_factors"] = [question | {"log_bf": effect["log_bf"], "se": effect["se"]}]
        if len(fitted) == 2:
            first, second = (self._as_simulated(row, effects[row["model"]]) for row in rows["fits"])
            question = {"question": "model", "model": " against ".join(fitted), "true": true == fitted[0]}
            found = {"log_bf": first[0] - second[0], "se": np.hypot(first[1], second[1])}
            rows.setdefault("bayes_factors", []).append(question | found)
        return {table: [{"sample": key, **row} for row in own_rows] for table, own_rows in rows.items()}

    def _design(self, people: int) -> Design:
        groups = [_GROUPS[person % 2] for person in range(people) for _ in range(self.sessions)]
        term = factor("group", groups, _GROUPS)
        return Design(len(groups), (term,), Grouping.of(term, np.full(people, self.sessions)) if self.spreads else None)

    def _models(self, name: str, design: Design) -> Mixture:
        sessions, models = (
            np.full(design.rows // self.sessions, self.sessions),
            [self.model(name), for_version(chance.model, self.version)],
        )
        return Mixture(
            [PopulationPriors().analysis(Link(model), sessions, design) for model in models[: 1 + self.mixture]]
        )

    def _fit(self, bench: Bench, name: str, design: Design, games: list[Trials], key: str) -> SampleFit:
        target_se, rng = (
            self.method.target_se or default_target_se(len(self.model(name).free), self.participants),
            self.fit_rng(key, name),
        )
        care = LIGHT if self.effort <= 1 else FULL
        return self._models(name, design).fit(bench, games, rng, target_se, self.effort, care)[0]

    def _as_simulated(self, fit: dict[str, Any], effects: list[dict[str, Any]]) -> tuple[float, float]:
        """The log evidence and its error under the prior that samples came from, where half lack one of the effects."""
        if not (self.null_effects and effects):
            return fit["log_evidence"], fit["se"]
        lacking = np.exp([-effect["log_bf"] for effect in effects]) / len(effects)
        added_error = lacking @ [effect["se"] for effect in effects] / (1 + lacking.sum())
        return fit["log_evidence"] + np.log((1 + lacking.sum()) / 2), np.hypot(fit["se"], added_error)

    def tables(self, rows: Tables) -> Tables:
        return all_tables(rows, [model.name for model in self.models], self.rng("labels"))

    def gates(self, tables: Tables) -> list[Gate]:
        return all_gates(tables, [model.name for model in self.models], self.brute_force)


def _fit_row(found: SampleFit) -> dict[str, Any]:
    weighed = found.fit.evidence if found.fit else None
    if weighed is None:
        return found.row() | {"log_evidence": np.nan, "se": np.nan}
    warning = found.warning or weighed.warning
    doubts = {"reliable": not warning, "warning": warning}
    return found.row() | doubts | {"log_evidence": weighed.log_evidence, "se": weighed.se}
