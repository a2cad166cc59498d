"""The settings of a hierarchical analysis, and its cases: one for each model, then any simulated samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import pandas as pd
from pydantic import Field, PrivateAttr, model_validator

from igtsim.bench.bench import Bench
from igtsim.bench.fitted import trials_digest
from igtsim.bench.link import Link
from igtsim.core.population.fitting import default_target_se
from igtsim.errors import InputError
from igtsim.models import hbayesdm
from igtsim.models.catalogue import LEARNING_MODELS
from igtsim.models.model import Model
from igtsim.population.analysis import Analysis, Mixture, refuse_method
from igtsim.population.cost import fit_seconds, simulated_fit_seconds
from igtsim.population.design import Design, Grouping
from igtsim.population.priors import Correlations, PopulationPriors
from igtsim.population.terms import (
    GROUP,
    SESSION,
    EffectNames,
    covariates_among,
    grouping,
    role_of,
    sample_design,
    session_counts,
)
from igtsim.reading import Game
from igtsim.seeds import digest
from igtsim.settings import Names
from igtsim.studies.estimates.regressors import case_name, check_size, regressor_tables
from igtsim.studies.frame.result import Tables
from igtsim.studies.frame.sessions import per_person
from igtsim.studies.frame.study import Models, Unit
from igtsim.studies.groups.description import sample_table
from igtsim.studies.groups.hypotheses import Hypotheses
from igtsim.studies.groups.telling_apart import telling_apart_tables
from igtsim.studies.prediction.replay import choose_schedule
from igtsim.studies.real_data.study import SampleStudy
from igtsim.studies.sample.hierarchical import tables
from igtsim.studies.sample.hierarchical.across_models import at_chance, averaged_effects
from igtsim.studies.sample.hierarchical.case import ModelFit, Sample, fit_rows
from igtsim.studies.sample.hierarchical.planned import planned_tests
from igtsim.studies.sample.hierarchical.replicates import cases as replicates
from igtsim.studies.sample.hierarchical.replicates.cases import Replicate
from igtsim.studies.sample.hierarchical.replicates.tables import replicate_tables
from igtsim.studies.sample.hierarchical.sensitivity.cases import (
    NO_GUESSERS,
    UNCORRELATED,
    VARIATIONS,
    Refit,
    refit_rows,
    sensitivity_table,
)
from igtsim.studies.sample.study import stored_populations
from igtsim.workers import Rows

MAX_REPLICATES = 5000


class Hierarchical(SampleStudy):
    models: Models = LEARNING_MODELS  # type: ignore[assignment]
    effects: EffectNames = None
    hypotheses: Hypotheses = Field(default_factory=list)
    reference: Names = Field(default_factory=list)
    population_priors: dict[str, Any] = Field(default_factory=dict)
    correlations: Correlations = None
    mixture: bool = False
    shares: str | None = None  # the column whose groups have shares of their own
    spreads: str | None = None  # and spreads
    regressors: bool = False
    evidence: bool = True
    effort: float = Field(1.0, ge=0.01, le=1000)
    replicates: int = Field(0, ge=0, le=MAX_REPLICATES)
    sensitivity: bool = False

    resizable = (*(key for key in SampleStudy.resizable if key != "preset"), "replicates", "sensitivity")

    _design: Design = PrivateAttr()
    _priors: PopulationPriors = PrivateAttr()
    _shares: Grouping | None = PrivateAttr()

    def covariate_names(self) -> list[str]:
        named = [*(self.effects or ()), *filter(None, [self.shares, self.spreads])]
        return covariates_among(named, self.group_by, self._parameter_names())

    def _parameter_names(self) -> set[str]:
        return {parameter.name for model in self.models for parameter in model.free}

    def _layout(self, games: Sequence[Game]) -> tuple[Design, Grouping | None]:
        """The design, and the groups that have shares of their own."""
        sample = (games, self.reference, self.group_by)
        design = sample_design(games, self.effects, self.reference, self.group_by, self._parameter_names())
        design = replace(design, spreads=grouping("spreads", self.spreads, *sample))
        planned_tests(self.hypotheses, design, self.reference, self.models)
        return design, grouping("shares", self.shares, *sample)

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_method(self.method, self.method.target_se)
        self._design, self._shares = self._layout(self._games)
        self._priors = PopulationPriors.of(self.population_priors, self.correlations)
        if self.replicates and not (self._design.terms and any(model.free for model in self.models)):
            raise InputError(
                "replicates: they test effects on parameters, and this analysis has none. Give groups with --group-by, "
                "name some --effects, or leave replicates out."
            )
        return self

    @model_validator(mode="after")
    def _check_mixture(self) -> Self:
        if self.shares and not self.mixture:
            raise InputError("shares: they are the models' shares of a mixture. Add --mixture, or leave --shares out.")
        if self.mixture and not (len(self.models) > 1 and any(model.free for model in self.models)):
            raise InputError("mixture: name two models or more, one with free parameters, such as --models orl,chance.")
        if self.mixture and self.replicates:
            raise InputError("replicates: they simulate one model at a time. Run them without --mixture.")
        return self

    @model_validator(mode="after")
    def _check_regressors(self) -> Self:
        if self.regressors:
            check_size(self._games, self.models)
        return self

    def identity(self) -> dict[str, str]:
        """Regressors need each person's draws, which are too many to store. So they are made within the fit's case."""
        settings = {key: value for key, value in super().identity().items() if key != "regressors"}
        return settings | (
            {"regressors": case_name(self.models).replace("regressors", "on")} if self.regressors else {}
        )

    def unbounded(self, model: Model) -> tuple[str, ...]:
        return tuple(hbayesdm.unbounded(model)) if self.preset else ()

    def analysis(self, model: Model) -> Analysis:
        return self._analysis(model, self._priors, self._games, self._design)

    def _analysis(self, model: Model, priors: PopulationPriors, games: Sequence[Game], design: Design) -> Analysis:
        link = Link(model, self.unbounded(model))
        return priors.analysis(link, session_counts(games), design, bool(self.preset))

    def _mixture(self) -> Mixture:
        return Mixture(list(map(self.analysis, self.models)), self._shares)

    def _sample(self, games: Sequence[Game], design: Design) -> Sample:
        groups = next((term for term in design.terms if role_of(term.name, self.group_by) == GROUP), None)
        return Sample(
            names=[game.name for game in games],
            participants=[game.participant for game in games],
            groups=[game.group for game in games],
            games=[game.trials for game in games],
            centres={level: design.spread(groups, at) for level, at in groups.offsets.items()} if groups else {},
            schedule=choose_schedule(self.schedule, list(self._people.values()))[0],
        )

    def units(self) -> Iterator[Unit]:
        design, sample = self._design, self._sample(self._games, self._design)
        planned = planned_tests(self.hypotheses, design, self.reference, self.models)
        played = map(trials_digest, sample.games)
        inputs = digest(sample.names, sample.groups, *played, design.matrix, design.labels, str(sample.schedule))
        split = [each.members for each in (design.spreads, self._shares) if each]
        lengths, inputs = list(map(len, sample.games)), digest(inputs, *split)
        if self.mixture:
            models, seconds = self._mixture(), 2 * sum(fit_seconds(model, lengths) for model in self.models)
            yield Unit(
                f"mixture {models.name}", ModelFit(models, sample, True, self.regressors, planned), 1, inputs, seconds
            )
            yield from self._refits(models.name, inputs, seconds)
        for model in self.models:
            analysis = self.analysis(model)
            alone = ModelFit(Mixture([analysis]), sample, not self.mixture, self.regressors, planned)
            yield Unit(f"model {model.name}", alone, 1, inputs, fit_seconds(model, lengths))
            yield from self._refits(model.name, inputs, fit_seconds(model, lengths))
            for n in range(self.replicates * replicates.SAMPLES_PER_REPLICATE if model.free else 0):
                key, seconds = f"simulated sample {n + 1} of {model.name}", simulated_fit_seconds(model, lengths)
                yield Unit(key, Replicate(analysis, lengths, sample.schedule, n), 1, inputs, seconds, later=True)

    def _refits(self, name: str, inputs: str, seconds: float) -> Iterator[Unit]:
        for variation in VARIATIONS if self.sensitivity else ():
            yield Unit(f"{name}, {variation}", Refit(variation, name), 1, inputs, seconds, later=True)

    def _varied(self, case: Refit, guessing: Sequence[str]) -> Refit | None:
        """None where the variation changes nothing, or leaves a sample that cannot be analysed."""
        width, preset = VARIATIONS[case.variation], bool(self.preset)
        games = [game for game in self._games if case.variation != NO_GUESSERS or game.participant not in guessing]
        priors, correlated = self._priors.scaled(width, preset), self.analysis(self.models[0]).hierarchy.correlated
        if case.variation == UNCORRELATED:
            priors = priors._replace(correlations="none")
        if not {NO_GUESSERS: guessing and games, UNCORRELATED: correlated}.get(case.variation, True):
            return None
        try:
            design, shares = self._layout(games)
        except InputError:
            return None
        models = self.models_under(preset, self.prior_width * width)
        alone = [model for model in models if model.name == case.name]
        fitted = Mixture(
            [self._analysis(model, priors, games, design) for model in alone or models], None if alone else shares
        )
        planned = planned_tests(self.hypotheses, design, self.reference, self.models)
        estimates = not (alone and self.mixture)
        return case._replace(fit=ModelFit(fitted, self._sample(games, design), estimates, False, planned, True))

    def hand_over(self, rows: Tables) -> Callable[[Replicate | Refit], Replicate | Refit | None]:
        chains = stored_populations(rows.get("chains"))

        def with_population(case: Replicate) -> Replicate | None:
            analysis, n = case.analysis, case.number
            if (name := analysis.model.name) not in chains:
                return None
            cycle, rng = self.rng("cycle", name, n // replicates.CYCLE), self.rng("population", name, n)
            moved = replicates.moved_parameters(n, len(analysis.parameters), cycle)
            return case._replace(population=replicates.population(analysis, chains[name], moved, rng))

        guessing = at_chance(rows["left_out"]) if "left_out" in rows else []
        return lambda case: self._varied(case, guessing) if isinstance(case, Refit) else with_population(case)

    def case(self, bench: Bench, case: ModelFit | Replicate | Refit) -> Rows:
        if isinstance(case, Replicate):
            rng = self.rng("sample", case.analysis.model.name, case.number)
            return replicates.sample_rows(bench, case, self.effort, rng)
        if isinstance(case, Refit):
            assert case.fit is not None
            return refit_rows(bench, case, self._target_se(case.fit), self.effort, self.rng(case.name, case.variation))
        return fit_rows(bench, case, self._target_se(case), self.effort, self.rng(case.models.name))

    def _target_se(self, case: ModelFit) -> float | None:
        sizes = [len(analysis.parameters) for analysis in case.models.analyses]
        default = default_target_se(max(sizes), len(case.sample.people), len(sizes))
        return (self.method.target_se or default) if self.evidence else None

    def _omitted(self) -> list[str]:
        """The groups or sessions, where the data have them and other effects are tested without them."""
        roles = {role_of(term.name, self.group_by) for term in self._design.terms}
        varying = [role for role in (GROUP, SESSION) if len({getattr(game, role) for game in self._games}) > 1]
        return [role for role in varying if roles and role not in roles]

    def tables(self, rows: Tables) -> Tables:
        prior = pd.Series(self.model_prior(), [model.name for model in self.models])
        # A mixture is as probable beforehand as an average one of its models.
        rivals = pd.concat([prior, pd.Series({self._mixture().name: prior.mean()})]) if self.mixture else prior
        rows = (
            self.with_sessions({key: rows.pop(key) for key in ["games", "games_given_effects"] if key in rows}) | rows
        )
        analyses = list(map(self.analysis, self.models))
        found = tables.of_fits(
            rows, analyses, rivals, self._groups, sum(game.trials.log_chance for game in self._games)
        )
        found |= regressor_tables(rows, self._games, self.models, self._net_only)
        schedule_words = choose_schedule(self.schedule, list(self._people.values()))[1]
        found |= {
            **replicate_tables(rows, found["effects"]),
            "design": tables.design_table(self._design, self._games),
            "priors": tables.priors_table(analyses, prior),
            "notes": tables.notes_table(self.notes, schedule_words, self.version, self._omitted()),
            "sample": sample_table(self._games),
            "prior_edges": tables.bounded_edges(found, [analysis.link for analysis in analyses]),
        }
        people = per_person(found["parameters"]) if "parameters" in found else pd.DataFrame(columns=["model"])
        found |= telling_apart_tables(people, self._games, partial(self.rng, "telling apart"))
        found["averaged_effects"] = averaged_effects(found)
        return found | ({"sensitivity": sensitivity_table(rows)} if self.sensitivity else {})
