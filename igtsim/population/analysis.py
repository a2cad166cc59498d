"""Models with a sample's design and priors, and their fits: of one model, or of a mixture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.bench.method import Method
from igtsim.core.population.fitting import FULL, SHORT, Care
from igtsim.core.population.hierarchy import Hierarchy
from igtsim.core.population.posterior import Part, PopulationFit
from igtsim.core.target import FitFailure
from igtsim.errors import InputError
from igtsim.models.model import Model
from igtsim.population.design import Design, Grouping
from igtsim.population.terms import SESSION
from igtsim.population.unequal_spreads import more_varied
from igtsim.task import Trials


def refuse_method(method: Method, target_se: float | None = None) -> None:
    """`target_se` is the method's, in a study that gives evidences."""
    if method != Method.check({"target_se": target_se}):
        raise InputError(
            "A hierarchy has one method, so of its settings only target_se applies, to an evidence. Leave the rest out."
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    link: Link
    design: Design
    hierarchy: Hierarchy

    @property
    def model(self) -> Model:
        return self.link.model

    @property
    def parameters(self) -> list[str]:
        return [parameter.name for parameter in self.model.free]

    @property
    def pairs(self) -> dict[str, tuple[int, int]]:
        """The places of the correlations, by names such as `w:a`."""
        names = self.parameters
        return {f"{names[k]}:{names[m]}": (k, m) for m in range(len(names)) for k in range(m)}

    @property
    def tested(self) -> np.ndarray:
        """By contrast and parameter, whether there is an effect."""
        return np.abs(self.design.contrasts) @ self.hierarchy.moved.T > 0

    def blind(self) -> "Analysis":
        """With a population that knows the sessions, and no groups or covariates."""
        design = Design(self.design.rows, tuple(term for term in self.design.terms if term.name.lower() == SESSION))
        hierarchy = replace(self.hierarchy, design=design.matrix, varied=None, chosen=design.moved(self.parameters))
        return Analysis(self.link, design, hierarchy)

    def fit(
        self,
        bench: Bench,
        games: Sequence[Trials],
        rng: np.random.Generator,
        target_se: float | None = None,
        effort: float = 1.0,
        care: Care = FULL,
    ) -> "SampleFit":
        """Without `target_se` there is no evidence."""
        return Mixture([self]).fit(bench, games, rng, target_se, effort, care)[0]

    def fit_simulated(
        self, bench: Bench, games: Sequence[Trials], rng: np.random.Generator, effort: float = 1.0
    ) -> "SampleFit":
        """For the many samples that are only counted. They get short chains, unless the user asks for more effort."""
        care = SHORT if effort <= 1 else FULL
        return self.fit(bench, games, rng, None, effort, care).for_effects(bench, games, rng, effort, care)


class Mixture(NamedTuple):
    """Each person follows one of the analyses' models."""

    analyses: Sequence[Analysis]
    shares: Grouping | None = None  # the groups that have shares of their own

    @property
    def name(self) -> str:
        return "+".join(analysis.model.name for analysis in self.analyses)

    def fit(
        self,
        bench: Bench,
        games: Sequence[Trials],
        rng: np.random.Generator,
        target_se: float | None = None,
        effort: float = 1.0,
        care: Care = FULL,
        start: PopulationFit | None = None,
    ) -> "list[SampleFit]":
        """One fit, seen from each model."""
        models = [(analysis.link, analysis.hierarchy) for analysis in self.analyses]
        try:
            groups = self.shares and self.shares.members
            fit = bench.fit_population(models, games, rng, target_se, effort, care, groups, start)
        except FitFailure as failure:
            return [SampleFit(analysis, None, None, f"failed: {failure}") for analysis in self.analyses]
        return [SampleFit(analysis, fit, fit.parts.get(m), fit.warning) for m, analysis in enumerate(self.analyses)]


@dataclass(frozen=True)
class SampleFit:
    """A fit that failed has a warning, and no `fit`. It has no `part` then, nor has a model without parameters."""

    analysis: Analysis
    fit: PopulationFit | None
    part: Part | None
    warning: str  # why the draws cannot be trusted

    @property
    def refitted(self) -> bool:
        """Whether groups have spreads of their own that the user did not ask for."""
        return bool(self.analysis.hierarchy.varied) and not self.analysis.design.spreads

    def for_effects(
        self, bench: Bench, games: Sequence[Trials], rng: np.random.Generator, effort: float, care: Care = FULL
    ) -> "SampleFit":
        """This fit, or one in which groups have their own spreads if they seem to. The published model is kept."""
        hierarchy = self.analysis.hierarchy
        if not (self.fit and self.part) or hierarchy.varied or not hierarchy.correlated or len(self.fit.shares) > 1:
            return self
        if (found := more_varied(self.analysis.design, self.part)) is None:
            return self
        wider = replace(self.analysis, hierarchy=replace(hierarchy, varied=found.groups))
        return Mixture([wider]).fit(bench, games, rng, None, effort, care, self.fit)[0]

    def row(self) -> dict[str, Any]:
        checks = {"rhat": self.fit.checks.rhat, "chain_ess": self.fit.checks.ess} if self.fit else {}
        return {"model": self.analysis.model.name, "reliable": not self.warning, "warning": self.warning} | checks
