"""One fit to the sample, of a model or of a mixture, as rows."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from igtsim.arrays import Floats
from igtsim.bench.bench import Bench
from igtsim.bench.ruled_out import ruled_out
from igtsim.core.population.draws import Populations
from igtsim.core.population.fitting import FULL
from igtsim.core.population.posterior import PopulationFit
from igtsim.population.analysis import Analysis, Mixture, SampleFit
from igtsim.population.effects import prior_width_rows, summary
from igtsim.population.overall import tested_effects
from igtsim.studies.groups.hypotheses import Hypothesis
from igtsim.studies.priors.findings import MOSTLY_PRIOR
from igtsim.studies.sample.hierarchical.mixtures import mixture_rows
from igtsim.studies.sample.hierarchical.people import blind_fits, game_rows, on_own_scale, regressor_rows
from igtsim.studies.sample.hierarchical.planned import planned_rows
from igtsim.studies.sample.hierarchical.prediction import learning_curve_rows, predictive_rows
from igtsim.task import Schedule, Trials
from igtsim.workers import Rows

KEPT_DRAWS = 256  # of each chain, at most
_PRIOR_DRAWS = 4000


class Sample(NamedTuple):
    """The lists have an entry for each game."""

    names: list[str]
    participants: list[str]
    groups: list[str | None]
    games: list[Trials]
    centres: dict[str, Floats]  # each group's row of the design, where groups are an effect
    schedule: Schedule

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(self.participants))


class ModelFit(NamedTuple):
    models: Mixture  # of one model, or more
    sample: Sample
    estimates: bool  # whether its parameters are reported. Beside a mixture, a single model is only a rival.
    regressors: bool
    planned: Sequence[Hypothesis] = ()
    tests_only: bool = False  # of its effects, as in a refit


def fit_rows(bench: Bench, case: ModelFit, target_se: float | None, effort: float, rng: np.random.Generator) -> Rows:
    models, sample, analyses = case.models, case.sample, case.models.analyses
    found = blind = [SampleFit(analysis, None, None, "") for analysis in analyses]
    free, wanted = any(analysis.parameters for analysis in analyses), case.estimates and not case.tests_only
    # The blind fit comes first, so that the other can start from its sites.
    first = blind_fits(bench, models, sample.games, effort, rng.spawn(1)[0]) if free and wanted else None
    start = first[0].fit if first else None
    if not free:
        rows = _fixed_rows(bench, analyses[0], sample)
    elif fit := (found := models.fit(bench, sample.games, rng, target_se, effort, start=start))[0].fit:
        blind = first or found
        rows = predictive_rows(fit, sample.people) | mixture_rows(models, fit, sample.people)
        if wanted:
            links = [analysis.link for analysis in analyses]
            played = (sample.games, sample.groups, sample.schedule)
            rows["learning_curves"] = learning_curve_rows(bench, links, fit, *played, rng)
        if case.estimates:
            found = [each.for_effects(bench, sample.games, rng, effort) for each in found]
        for seen, unseen in zip(found, blind, strict=True) if case.estimates else ():
            for table, own in _estimate_rows(seen, unseen, case, rng).items():
                rows.setdefault(table, []).extend(own)
        rows = {
            table: [{"reliable": not (fit.warning or found[0].warning)} | row for row in own]
            for table, own in rows.items()
        }
        rows["fits"] = [_fit_row(fit, effort, blind[0].warning, found[0].warning) | {"own_spreads": found[0].refitted}]
    else:
        rows, blind = {"fits": [_failed_row(bench, models, sample, found[0].warning, rng)]}, found
    if case.estimates and case.regressors:
        rows["regressors"] = [row for each in blind for row in regressor_rows(each, sample.names, sample.games)]
    by_chance = pd.Series([game.log_chance for game in sample.games]).groupby(pd.Series(sample.participants)).sum()
    for row in rows.get("left_out", ()):
        row["log_bf_chance"] = row["log_density"] - by_chance[row["participant"]]
    return {table: [{"model": models.name, **row} for row in own] for table, own in rows.items()}


def _fixed_rows(bench: Bench, analysis: Analysis, sample: Sample) -> Rows:
    """Of a model without free parameters."""
    exact, hierarchy = bench.population_likelihoods(analysis.link, sample.games)[0], analysis.hierarchy
    logs = exact(np.arange(hierarchy.rows), np.empty((hierarchy.rows, 0, 1)))[:, 0]
    people = zip(sample.people, np.add.reduceat(logs, hierarchy.starts[:-1]), strict=True)
    return {
        "fits": [{"log_evidence": float(logs.sum()), "se": 0.0, "reliable": True, "warning": ""}],
        "left_out": [{"participant": name, "log_density": log, "reliable": True} for name, log in people],
    }


def _failed_row(
    bench: Bench, models: Mixture, sample: Sample, failure: str, rng: np.random.Generator
) -> dict[str, Any]:
    for name, game in zip(sample.names, sample.games, strict=True) if len(models.analyses) == 1 else ():
        if found := ruled_out(lambda trials: bench.target(models.analyses[0].model, trials), game, rng):
            warning = f"the model cannot make the choices of {name}" + (f" ({found.warning})" if found.warning else "")
            return {"log_evidence": -math.inf, "se": 0.0, "reliable": not found.warning, "warning": warning}
    return {"log_evidence": math.nan, "se": math.nan, "reliable": False, "warning": failure}


def _estimate_rows(found: SampleFit, blind: SampleFit, case: ModelFit, rng: np.random.Generator) -> Rows:
    if (part := found.part) is None:
        return {}
    sample, stride = case.sample, math.ceil(part.populations.mu.shape[-1] / KEPT_DRAWS)
    rows: Rows = tested_effects(found, blind) | {"hypotheses": list(planned_rows(found, case.planned))}
    if not case.tests_only:
        rows |= {
            "population": list(_population_rows(found.analysis, sample, part.populations, rng)),
            "effect_priors": prior_width_rows(found),
            "games": game_rows(blind, sample.names, rng),
            "games_given_effects": game_rows(found, sample.names, rng),
            "chains": [part.populations.map(lambda draws: draws[..., ::stride]).arrays()],
        }
    return {table: [{"model": found.analysis.model.name} | row for row in own] for table, own in rows.items()}


def _fit_row(fit: PopulationFit, effort: float, blind_warning: str, effects_warning: str) -> dict[str, Any]:
    """An error that cannot be believed is left out, so that nobody can quote it."""
    row: dict[str, Any] = {"log_evidence": math.nan, "se": math.nan}
    warning, more = fit.warning, 1.5 * FULL.least_ess / max(fit.checks.ess, 1)
    if weighed := fit.evidence:
        row = {"log_evidence": weighed.log_evidence, "se": math.nan if weighed.doubt or warning else weighed.se}
        row |= {"ess": weighed.ess, "pareto_k": weighed.pareto_k, "is_draws": weighed.draws}
        if weighed.warning and not warning:
            warning, more = weighed.warning, 4 if weighed.doubt else 1.5 * (weighed.se / weighed.target_se) ** 2
    if effects_warning and not warning:
        warning = f"with the groups' own spreads, {effects_warning}"
    if warning:
        wanted = effort * max(more, 2)
        warning += (
            f". Run again, with --overwrite and --effort {math.ceil(wanted)}"
            if wanted <= 1000
            else ". Name fewer effects or people"
        )
    chains = {"rhat": fit.checks.rhat, "chain_ess": fit.checks.ess, "likelihoods": fit.likelihoods}
    again = f"Run again, with --overwrite and --effort {max(math.ceil(2 * effort), 2)}"
    of_people = f"each person's estimates are rough, as in their fit {blind_warning}. {again}"
    return row | {"reliable": not warning, "warning": warning or of_people * bool(blind_warning)} | chains


def _population_rows(
    analysis: Analysis, sample: Sample, draws: Populations, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    beforehand = dict(_quantities(analysis, sample, analysis.hierarchy.draw(_PRIOR_DRAWS, rng)))
    for key, values in _quantities(analysis, sample, draws):
        found, (low, middle, high) = summary(values), np.quantile(beforehand[key], [0.025, 0.5, 0.975])
        wide = found["upper"] - found["lower"] > MOSTLY_PRIOR * (high - low)
        vague = {"mostly_prior": bool(wide and found["lower"] < middle < found["upper"])}
        yield dict(zip(("parameter", "quantity", "group"), key, strict=True)) | found | vague


def _quantities(
    analysis: Analysis, sample: Sample, draws: Populations
) -> Iterator[tuple[tuple[str, str, str | None], Floats]]:
    quantities: dict[tuple[str, str | None], Floats] = {("mu", None): draws.mu, ("sigma", None): draws.sigma}
    if analysis.hierarchy.repeated:
        quantities["reliability", None] = draws.reliability
    everyone: list[tuple[str | None, Floats]] = [(None, np.zeros(draws.effects.shape[1]))]
    for group, row in [*sample.centres.items()] or everyone:
        quantities["median", group] = on_own_scale(analysis.link, draws.centres(row))
    for (quantity, group), values in quantities.items():
        for parameter, own in zip(analysis.parameters, values, strict=True):
            yield (parameter, quantity, group), own
    for pair, place in analysis.pairs.items() if analysis.hierarchy.correlated else ():
        yield (pair, "correlation", None), draws.correlations[place]
