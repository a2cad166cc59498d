"""What a model does with a task: play it, predict a person's choices, and give their likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.compiler import ensemble, interpreter
from igtsim.compiler.likelihood import compile_likelihoods
from igtsim.compiler.refusals import not_probabilities
from igtsim.errors import InputError
from igtsim.models.model import Model
from igtsim.task import DECKS, Deal, Games, Trials


def deal_out(responses: Ints, deal: Deal) -> Games:
    """The games in which these responses are made."""
    return deal.games(responses % len(DECKS), responses < len(DECKS))


def play(model: Model, parameters: Floats, deal: Deal, rng: np.random.Generator) -> Games:
    """One game for each column of `parameters`."""
    responses = np.full((parameters.shape[1], deal.cards.shape[2]), -1)
    _interpret(model, parameters, deal, rng.random(responses.shape), responses)
    return deal_out(responses, deal)


def predict(model: Model, parameters: Floats, trials: Trials) -> Floats:
    """The probability of taking each deck's card, given the trials before: by parameter vector, trial and deck."""
    responses = trials.responses.astype(np.int64)[None].repeat(parameters.shape[1], axis=0)
    cards = np.tile(np.transpose([trials.wins, trials.losses]), (1, len(DECKS), 1, 1))
    as_it_went = Deal(cards, trials.offers[None], replace(trials.version, deck_size=None, by_trial=True))
    return _interpret(model, parameters, as_it_went, np.zeros(responses.shape), responses)


def mean_prediction(model: Model, parameters: Floats, trials: Trials) -> ensemble.Moments:
    """The means and SDs of `predict` over the parameter vectors, by trial and deck."""
    if found := ensemble.chances(model.program, parameters, trials):
        return found
    each = predict(model, parameters, trials)  # names the line
    return ensemble.Moments(each.mean(axis=0), each.std(axis=0))


def likelihoods(model: Model, games: Sequence[Trials]) -> Callable[[Ints, Floats], Floats]:
    """The log-likelihoods as a function of some games' numbers and their parameters, by game, parameter and vector."""

    def refuse(game: int, culprit: Floats) -> None:
        predict(model, culprit[:, None], games[game])  # names the line
        raise InputError(f"Model '{model.name}' gives NaN at {_describe(model, culprit)}. Check for overflow.")

    return compile_likelihoods(model.program, games, refuse)


def _interpret(model: Model, parameters: Floats, deal: Deal, luck: Floats, responses: Ints) -> Floats:
    try:
        return interpreter.play(model.program, parameters, deal, luck, responses)
    except interpreter.Stopped as error:
        if error.values is not None:
            raise InputError(
                f"{error.place}: model '{model.name}' must give probabilities. After trial {error.trial}, at "
                f"{_describe(model, parameters[:, error.agent])}, it gives {not_probabilities(error.values)}"
            ) from None
        raise InputError(
            f"{error.place}: model '{model.name}' gives NaN or infinity after trial {error.trial}, at "
            f"{_describe(model, parameters[:, error.agent])}. Look for 0 / 0, an overflow, or a logarithm or "
            "power of a negative number."
        ) from None


def _describe(model: Model, values: Floats) -> str:
    return ", ".join(
        f"{parameter.name} = {value:.4g}" for parameter, value in zip(model.parameters, values, strict=True)
    )
