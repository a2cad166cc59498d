"""Posterior predictive replay: a fit predicts its person's choices, and agents drawn from it play afresh.

`prediction_row` runs with the fit. `simulations` needs only stored draws, so it can wait for a schedule that depends
on the whole sample.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from igtsim.arrays import Floats, Ints
from igtsim.bench.bench import Bench
from igtsim.bench.fitted import Fitted
from igtsim.models import behaviour
from igtsim.models.model import Model
from igtsim.studies.common.absolute_fit import BLOCK
from igtsim.studies.common.parameter_summaries import DRAWS
from igtsim.task import DECKS, SCHEDULES, Schedule, Trials

_AGENTS = 1000  # for each model. A large sample averages the agents' noise away, so each person needs only two.
AGENTS = 10


def choose_schedule(named: Schedule | None, sample: Sequence[Trials]) -> tuple[Schedule, str]:
    """The schedule, and words that complete "The agents played …"."""
    if named is not None:
        return named, f"the {named} schedule" if named in SCHEDULES.values() else "the schedule that was given"
    seen, stand_in = Schedule.seen_by(sample).decks, SCHEDULES["traditional"].decks
    words = "the payoffs that the sample saw: a deck's n-th card is one of the n-th cards that people took from it"
    if untaken := [name for name, deck in zip(DECKS, seen, strict=True) if not deck]:
        words += f". The decks that nobody took ({', '.join(untaken)}) come from the traditional schedule"
    return Schedule(tuple(deck or other for deck, other in zip(seen, stand_in, strict=True))), words


def simulations(
    bench: Bench,
    fits: pd.DataFrame,
    people: Mapping[str, Trials],
    models: Sequence[Model],
    schedule: Schedule,
    rng: Callable[[str], np.random.Generator],
) -> pd.DataFrame:
    rows, each = [], min(max(_AGENTS // len(people), 2), DRAWS)
    for model in models:
        own, generator = fits[fits["model"] == model.name], rng(model.name)
        free = np.array([not parameter.is_fixed for parameter in model.parameters], dtype=bool)
        lows = np.array([parameter.low for parameter in model.parameters], dtype=float)
        for name, draws in zip(own["participant"], own["draws"], strict=True):
            values = lows[:, None].repeat(each, axis=1)
            values[free] = draws[:, :each]
            row = simulation_row(bench, model, people[name], values, schedule, generator)
            rows.append({"participant": name, **row})
    return pd.DataFrame(rows)


def few_draws(fitted: Fitted, rng: np.random.Generator) -> Floats:
    count = fitted.values.shape[1]
    return fitted.values[:, rng.integers(count, size=AGENTS)] if count else fitted.values


def prediction_row(fitted: Fitted, rng: np.random.Generator) -> dict[str, Any]:
    """The accuracies are in-sample for both model and baseline. The Bayes factor is out-of-sample for both."""
    trials, draws = fitted.trials, few_draws(fitted, rng)
    counts, accuracy = np.bincount(trials.decks, minlength=len(DECKS)), math.nan
    if draws.shape[1]:
        chances = behaviour.predict(fitted.model, draws, trials).mean(axis=0)
        tipped = chances >= chances.max(axis=1, keepdims=True) - 1e-12  # tied decks share the hit
        accuracy = float((tipped[np.arange(len(trials)), trials.decks] / tipped.sum(axis=1)).mean())
    return {
        "model": fitted.model.name,
        "accuracy": accuracy,
        "baseline_accuracy": float(counts.max() / len(trials)),
        "log_bf_baseline": fitted.estimate.evidence.log_evidence - baseline_log_evidence(counts),
        "se": fitted.estimate.evidence.se,
        "reliable": not fitted.estimate.warning,
    }


def baseline_log_evidence(counts: Ints) -> float:
    """Of four fixed choice probabilities with a uniform prior."""
    decks = len(counts)
    return math.lgamma(decks) + sum(math.lgamma(n + 1) for n in counts) - math.lgamma(counts.sum() + decks)


def simulation_row(
    bench: Bench, model: Model, trials: Trials, draws: Floats, schedule: Schedule, rng: np.random.Generator
) -> dict[str, Any]:
    """Deck shares, block after block, of the person and of agents who play as many trials afresh."""
    observed = block_shares(trials.decks[None])[0]
    simulated, squared_gap, agents = np.full(len(observed), math.nan), math.nan, draws.shape[1]
    if agents and not np.isnan(draws).any():
        games = bench.play(model, np.ascontiguousarray(draws), schedule.deal(agents, len(trials), rng), rng)
        shares = block_shares(games.decks)
        simulated = shares.mean(axis=0)
        noise = shares.var(axis=0, ddof=1) / agents if agents > 1 else 0.0  # what having few agents adds
        squared_gap = float(((simulated - observed) ** 2 - noise).mean())
    return {"model": model.name, "observed": observed, "simulated": simulated, "squared_gap": squared_gap}


def block_shares(decks: Ints) -> Floats:
    """By agent, then block and deck in one axis. The last block may be short."""
    agents, trials = decks.shape
    blocks = -(-trials // BLOCK)
    cells = (np.arange(agents)[:, None] * blocks + np.arange(trials) // BLOCK) * len(DECKS) + decks
    counts = np.bincount(cells.ravel(), minlength=agents * blocks * len(DECKS)).reshape(agents, blocks, -1)
    return (counts / counts.sum(axis=2, keepdims=True)).reshape(agents, -1)
