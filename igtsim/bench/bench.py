"""The parts that studies use, as methods, so that a planted fault can wrap any of them from outside."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.bench import stan_sampler
from igtsim.bench.fitted import Fitted
from igtsim.bench.link import Link
from igtsim.bench.method import Method
from igtsim.bench.ruled_out import ruled_out
from igtsim.compiler.likelihood import needs_double
from igtsim.core import fitting, importance, smc
from igtsim.core.densities import DENSITIES, Density
from igtsim.core.draws import Draws
from igtsim.core.fitting import DensityFitter, Estimate, Sampler
from igtsim.core.importance import Evidence
from igtsim.core.population import fitting as population_fitting
from igtsim.core.population.fitting import FULL, Care
from igtsim.core.population.hierarchy import Hierarchy, Likelihood, Member
from igtsim.core.population.integrals import Integrator, IntegratorMaker
from igtsim.core.population.posterior import PopulationFit
from igtsim.core.population.steps import ALONE, Resources
from igtsim.core.target import FitFailure, Target
from igtsim.models import behaviour
from igtsim.models.model import Model
from igtsim.models.versions import version_of
from igtsim.task import SCHEDULES, Deal, Games, Trials


class Bench:
    fault = ""  # the name of the planted fault, in a subclass that has one
    resources = ALONE  # for a hierarchy's fit

    def having(self, resources: Resources) -> Self:
        other = copy.copy(self)
        other.resources = resources
        return other

    def play(self, model: Model, parameters: Floats, deal: Deal, rng: np.random.Generator) -> Games:
        return behaviour.play(model, parameters, deal, rng)

    def likelihoods(self, model: Model, games: Sequence[Trials]) -> Callable[[Ints, Floats], Floats]:
        """Of some of the games, given all the parameters on their own scale: by game, parameter and vector."""
        return behaviour.likelihoods(model, games)

    def likelihood(self, model: Model, trials: Trials) -> Callable[[Floats], Floats]:
        """Of one game, with a column for each vector."""
        log_likelihoods, only = self.likelihoods(model, [trials]), np.zeros(1, np.int64)
        return lambda parameters: log_likelihoods(only, parameters[None])[0]

    def target(self, model: Model, trials: Trials) -> Target:
        """Of the free parameters, on the unit cube."""
        log_likelihood = self.likelihood(model, trials)

        def rough(points: Floats) -> Floats:
            return log_likelihood(model.from_unit(points, np.float32))

        return Target(
            lambda points: log_likelihood(model.from_unit(points)),
            len(model.free),
            rough=None if needs_double(model.program.text) else rough,
        )

    def sampler(self, method: Method, model: Model | None = None, trials: Trials | None = None) -> Sampler:
        """A target that is not a model has no Stan program, so it always gets `smc`."""
        if method.estimator:
            estimator = method.estimator
            return lambda target, rng: estimator(target, rng).draws
        if method.sampler == "stan" and model and trials:
            return partial(stan_sampler.sample, model, trials)
        return smc.sample

    def search(self, method: Method, model: Model | None = None, trials: Trials | None = None) -> Sampler:
        """What a fit starts with: the sampler, or no more of it than the density needs."""
        return smc.search if method.resamples else self.sampler(method, model, trials)

    def density(self, method: Method) -> DensityFitter:
        return DENSITIES[method.density].fit

    def weigh(self, target: Target, density: Density, count: int, rng: np.random.Generator) -> Evidence:
        """Importance sampling again, from the density of an earlier estimate."""
        return importance.weigh(target, density, count, rng)

    def estimate(
        self, target: Target, method: Method, rng: np.random.Generator, sampler: Sampler | None = None
    ) -> Estimate:
        """The evidence and draws for any target. A failure gives NaN and a warning."""
        try:
            if method.estimator and target.dimension:
                return method.estimator(target, rng)
            parts = (sampler or self.search(method), self.density(method))
            return fitting.estimate(target, *parts, rng, method.w_is, method.is_draws, method.target_se)
        except FitFailure as failure:
            nothing = Draws(np.empty((target.dimension, 0)), 0.0, f"failed: {failure}")
            return Estimate(nothing, Evidence(math.nan, math.nan))

    def fit(self, model: Model, trials: Trials, method: Method, rng: np.random.Generator) -> Fitted:
        target = self.target(model, trials)
        estimate = self.estimate(target, method, rng, self.search(method, model, trials))
        if not math.isfinite(estimate.evidence.log_evidence) and target.best_value == -math.inf:
            estimate = ruled_out(partial(self.target, model), trials, rng) or estimate
        return Fitted(model, trials, target, estimate)

    def population_likelihoods(self, link: Link, games: Sequence[Trials]) -> tuple[Likelihood, Likelihood]:
        """Of some of the games, given their z: the exact one, and the rough."""
        return link.of_z(self.likelihoods(link.model, games))

    def integrator(self) -> IntegratorMaker:
        return Integrator

    def fit_population(
        self,
        models: Sequence[tuple[Link, Hierarchy]],
        games: Sequence[Trials],
        rng: np.random.Generator,
        target_se: float | None = None,
        effort: float = 1.0,
        care: Care = FULL,
        share_groups: Ints | None = None,
        start: PopulationFit | None = None,
    ) -> PopulationFit:
        """Each person follows one of the models, and each row has a game. May raise `FitFailure`."""
        members = [Member(hierarchy, *self.population_likelihoods(link, games)) for link, hierarchy in models]
        how = care, share_groups, self.integrator(), start, self.resources
        return population_fitting.fit(members, rng, target_se, effort, *how)

    def warm_up(self, models: Sequence[Model]) -> None:
        """Compiles once, so that workers find the code on disk."""
        rng = np.random.default_rng(0)
        for model in models:
            cards = replace(SCHEDULES["traditional"], version=version_of(model)).deal(1, 3, rng)
            parameters = model.draw_prior(1, rng)
            target = self.target(model, self.play(model, parameters, cards, rng).trials(0))
            target(middle := np.full((target.dimension, 1), 0.5))
            target.rough(middle)
        self.estimate(Target(lambda points: -points[0], 1), Method.check({}), rng)
