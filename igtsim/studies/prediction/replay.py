"""Posterior predictive replay: a fit predicts its person's choices, and agents drawn from it play afresh.

`prediction_row` runs with the fit. `simulations` needs only stored draws, so it can wait for a schedule that depends
on the whole sample.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from igtsim.arrays import Floats, Ints
from igtsim.bench.bench import Bench
from igtsim.bench.fitted import Fitted
from igtsim.models import behaviour
from igtsim.models.model import Model
from igtsim.studies.estimates.summaries import DRAWS
from igtsim.studies.prediction.absolute_fit import BLOCK
from igtsim.task import DECKS, SCHEDULES, Games, Schedule, Trials, Version

_AGENTS = 1000  # for each model. A large sample averages the agents' noise away, so each person needs only two.
AGENTS = 10
_TRIALS_AT_ONCE = 20_000


def choose_schedule(named: Schedule | None, sample: Sequence[Trials]) -> tuple[Schedule, str]:
    """The schedule, and words that complete "The agents played …"."""
    seen, stand_in = Schedule.seen_by(sample), SCHEDULES["traditional"].decks
    if named is not None:
        size, cards = named.version.deck_size or seen.version.deck_size, Schedule(named.decks, named.shuffle)
        version = replace(named.version, deck_size=size, play_or_pass=seen.version.play_or_pass)
        words = f"the {cards} schedule" if cards in SCHEDULES.values() else "the schedule that was given"
        return replace(named, version=version), words
    words = "the payoffs that the sample saw: " + (
        "a deck's card on a trial is one of those that people took from it on that trial"
        if seen.version.by_trial
        else "a deck's n-th card is one of the n-th cards that people took from it"
    )
    if untaken := [name for name, deck in zip(DECKS, seen.decks, strict=True) if not deck]:
        words += f". The decks that nobody took ({', '.join(untaken)}) come from the traditional schedule"
    return replace(seen, decks=tuple(deck or other for deck, other in zip(seen.decks, stand_in, strict=True))), words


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
        own = fits[fits["model"] == model.name]
        free = np.array([not parameter.is_fixed for parameter in model.parameters], dtype=bool)
        values = np.tile(
            np.array([parameter.low for parameter in model.parameters], float)[:, None], (len(own), 1, each)
        )
        values[:, free] = np.stack(own["draws"].tolist())[..., :each]
        games = [people[name] for name in own["participant"]]
        found = simulation_rows(bench, model, games, values, schedule, rng(model.name))
        rows += [{"participant": name, **row} for name, row in zip(own["participant"], found, strict=True)]
    return pd.DataFrame(rows)


def few_draws(fitted: Fitted, rng: np.random.Generator) -> Floats:
    count = fitted.values.shape[1]
    return fitted.values[:, rng.integers(count, size=AGENTS)] if count else fitted.values


def prediction_row(fitted: Fitted, rng: np.random.Generator) -> dict[str, Any]:
    """The accuracies are in-sample for both model and baseline. The Bayes factor is out-of-sample for both."""
    trials, draws = fitted.trials, few_draws(fitted, rng)
    made, accuracy = trials.responses, math.nan
    if draws.shape[1]:
        accuracy = _hits(trials.response_chances(behaviour.mean_prediction(fitted.model, draws, trials).means), made)
    baseline_accuracy, baseline = _baseline(trials)
    return {
        "model": fitted.model.name,
        "accuracy": accuracy,
        "baseline_accuracy": baseline_accuracy,
        "log_bf_baseline": fitted.estimate.evidence.log_evidence - baseline,
        "se": fitted.estimate.evidence.se,
        "reliable": not fitted.estimate.warning,
    }


@lru_cache(1)
def _baseline(trials: Trials) -> tuple[float, float]:
    """Its accuracy and log evidence. One game is fitted by model after model."""
    options, made = trials.options, trials.responses
    return _hits((np.bincount(made, minlength=options.shape[1]) + 1) * options, made), baseline_log_evidence(trials)


def _hits(scores: Floats | Ints, made: Ints) -> float:
    """How often the response with the highest score was made. Tied ones share the hit."""
    tipped = scores >= scores.max(axis=1, keepdims=True) - 1e-12
    return float((tipped[np.arange(len(made)), made] / tipped.sum(axis=1)).mean())


def baseline_log_evidence(trials: Trials, earlier: Trials | None = None) -> float:
    """Of fixed preferences with a uniform prior: each possible response is as likely as 1 plus its count so far."""
    options = trials.options
    made = trials.responses[:, None] == np.arange(options.shape[1])
    counts = (
        1 + made.cumsum(axis=0) - made + (np.bincount(earlier.responses, minlength=made.shape[1]) if earlier else 0)
    )
    return float(np.log(counts[made] / (counts * options).sum(axis=1)).sum())


def simulation_rows(
    bench: Bench, model: Model, games: Sequence[Trials], draws: Floats, schedule: Schedule, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Deck shares and net scores, block after block, of each person and of agents who play afresh in their place.

    `draws` are by person, parameter and agent. A person whose draws are NaN has no agents.
    """
    rows, (_, parameters, agents) = {}, draws.shape
    for batch in _batches(games, agents):
        people = Games.of([games[n] for n in batch])
        observed, observed_net = people.shares(BLOCK).reshape(len(batch), -1), people.net_scores(BLOCK)
        shares, nets = (np.full((len(batch), agents, each.shape[1]), math.nan) for each in (observed, observed_net))
        if count := (fitted := ~np.isnan(draws[batch]).any(axis=(1, 2))).sum():
            values = draws[batch[fitted]].transpose(1, 0, 2).reshape(parameters, count * agents)
            played = bench.play(model, values, schedule.deal_like([games[n] for n in batch[fitted]], agents, rng), rng)
            shares[fitted] = played.shares(BLOCK).reshape(count, agents, -1)
            nets[fitted] = played.net_scores(BLOCK).reshape(count, agents, -1)
        simulated, offered = shares.mean(axis=1), ~np.isnan(observed)
        noise = shares.var(axis=1, ddof=1) / agents  # what having few agents adds
        found = {
            "observed": observed,
            "simulated": simulated,
            "observed_net": observed_net,
            "simulated_net": nets.mean(axis=1),
            "squared_gap": ((simulated - observed) ** 2 - noise).mean(axis=1, where=offered),
            "chance_squared_gap": ((observed - people.version.chance) ** 2).mean(axis=1, where=offered),
        }
        for k, n in enumerate(batch):
            rows[n] = {"model": model.name} | {name: column[k] for name, column in found.items()}
    return [rows[n] for n in range(len(games))]


def _batches(games: Sequence[Trials], agents: int) -> Iterator[Ints]:
    """The numbers of games that are equally long, and of one version."""
    alike: dict[tuple[int, Version], list[int]] = defaultdict(list)
    for number, game in enumerate(games):
        alike[len(game), game.version].append(number)
    for (length, _), own in sorted(alike.items(), key=lambda entry: entry[0][0]):
        size = max(_TRIALS_AT_ONCE // (length * agents), 1)
        yield from (np.array(own[first : first + size]) for first in range(0, len(own), size))
