"""Each person's estimates and regressors. They come from a population that never saw the groups or covariates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from igtsim.arrays import Floats
from igtsim.bench.bench import Bench
from igtsim.bench.link import Link
from igtsim.core.population.fitting import FULL, SHORT
from igtsim.population.analysis import Mixture, SampleFit
from igtsim.studies.estimates.regressors import chain_regressors
from igtsim.studies.estimates.summaries import DRAWS, chain_arrays
from igtsim.task import Trials

# Short chains do: a person's own uncertainty dwarfs the population's.
_CARE = SHORT._replace(least_ess=50, most_rhat=1.2, scouting=True)
_PATIENCE = 0.25  # short chains that fail have mostly met one very large weight, which better sites mend sooner


def blind_fits(
    bench: Bench, models: Mixture, games: Sequence[Trials], effort: float, rng: np.random.Generator
) -> list[SampleFit] | None:
    """None if the models see no labels as they are. Not even its random numbers depend on the labels."""
    blind, design = [analysis.blind() for analysis in models.analyses], models.analyses[0].design
    if len(blind[0].design.terms) == len(design.terms) and not (design.spreads or models.shares):
        return None
    short = Mixture(blind).fit(bench, games, rng, None, _PATIENCE, _CARE)
    if effort <= 1 and not short[0].warning:
        return short
    care = FULL if effort > 1 else _CARE._replace(block=2 * _CARE.block, thorough=True)
    return Mixture(blind).fit(bench, games, rng, None, effort, care, short[0].fit)


def game_rows(found: SampleFit, names: Sequence[str], rng: np.random.Generator) -> list[dict[str, Any]]:
    """Their values are missing if the fit failed."""
    link, unknown = found.analysis.link, np.full((len(found.analysis.parameters), 2, DRAWS), np.nan)
    values = (on_own_scale(link, z) for z in found.part.some_people().z) if found.part else [unknown] * len(names)
    return [
        {"participant": name, "reliable": not found.warning, **chain_arrays(own, rng)}
        for name, own in zip(names, values, strict=True)
    ]


def regressor_rows(found: SampleFit, names: Sequence[str], games: Sequence[Trials]) -> list[dict[str, Any]]:
    """Without a fit there are no draws, or the one vector of a model whose parameters are all fixed."""
    link, size, part = found.analysis.link, len(found.analysis.parameters), found.part
    z = part.some_people().z if part else np.empty((len(games), size, 1, int(not size)))
    return [
        {"model": link.model.name, "participant": name, **chain_regressors(link, own, trials, not found.warning)}
        for name, own, trials in zip(names, z, games, strict=True)
    ]


def on_own_scale(link: Link, z: Floats) -> Floats:
    return link.free_values(z.reshape(len(z), -1)).reshape(z.shape)
