"""The compiled log-likelihood of one game or of many, for many parameter vectors at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from igtsim.arrays import Floats, Ints, Reals
from igtsim.compiler.emitter import Emitter
from igtsim.compiler.factoring import factored
from igtsim.compiler.program import AMONG_OFFERED, PLAY_OR_PASS, Program
from igtsim.compiler.stages import Stages, stages
from igtsim.compiler.ties import ties
from igtsim.jit import array_fields, compiled, intrinsic, types
from igtsim.jit.lanes import DOUBLE, SINGLE
from igtsim.seeds import digest
from igtsim.task import DECKS, PAYOFF_UNIT, Trials

_LONGEST_IN_SINGLE = 1000  # rounding errors add up over trials
_ARRAYS = ("parameters", "out", "decks", "wins", "losses", "outcomes", "first_trials", "trial_table", "outcome_table")


@intrinsic(prefer_literal=True)
def _run_program(typing_context: Any, text: Any, arrays: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        structures = {
            name: array_fields(context, builder, kind, builder.extract_value(arguments[1], i))
            for i, (name, kind) in enumerate(zip(_ARRAYS, arrays, strict=True))
        }
        precision = SINGLE if arrays[0].dtype == types.float32 else DOUBLE
        Emitter(builder, Program.from_text(text.literal_value), precision, structures).emit()
        return context.get_dummy_value()

    return types.void(text, arrays), generate


@cache
def _kernel(written: str, restricted: bool) -> tuple[Callable[..., bool], Stages]:
    program = factored(Program.from_text(written))
    text = (replace(program, response=AMONG_OFFERED) if restricted else program).text

    def kernel(
        games: Ints,
        parameters: Reals,
        out: Floats,
        ends: Ints,
        cards: Ints,
        amounts: Reals,
        by_trial: Reals,
        room: int,
    ) -> bool:
        """Says whether all the values are finite."""
        squares, width = 0.0, len(by_trial) // cards.shape[1]
        by_outcome = np.empty(room, by_trial.dtype)  # each call's own, as threads may share the rest
        for n in range(len(games)):
            first, last, distinct = ends[games[n], 0], ends[games[n], 1], ends[games[n], 2]
            game = (cards[0][first:last], amounts[0][first:last], amounts[1][first:last], cards[1][first:last])
            trial_table = by_trial[first * width : last * width]
            _run_program(text, (parameters[n], out[n], *game, cards[2][first:distinct], trial_table, by_outcome))
            for vector in range(out.shape[1]):
                squares += out[n, vector] * out[n, vector]
        return math.isfinite(squares)

    # The name covers the program and the code that translates it, so the disk cache cannot serve a stale kernel.
    translators = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    kernel.__qualname__ = kernel.__name__ = f"likelihood_{digest(text, *translators)}"
    return compiled(kernel), stages(Program.from_text(text))


def _restricted(games: Sequence[Trials]) -> bool:
    return any(game.available is not None for game in games)


def _arrays(games: Sequence[Trials]) -> tuple[Ints, Ints, Floats]:
    amounts = np.hstack([(game.wins, game.losses) for game in games]) / PAYOFF_UNIT
    restricted = _restricted(games)
    # Each trial's response, and its card's number among the game's distinct cards; then where each of those came first.
    cards, ends, first = np.zeros((3, amounts.shape[1]), np.int64), np.empty((len(games), 3), np.int64), 0
    for number, game in enumerate(games):
        own = slice(first, first + len(game))
        _, firsts, outcomes = np.unique(amounts[0, own] + 1j * amounts[1, own], return_index=True, return_inverse=True)
        ends[number] = first, own.stop, first + len(firsts)
        cards[0, own] = game.decks + len(DECKS) * game.offers if restricted else game.responses
        cards[1, own], cards[2, first : first + len(firsts)] = outcomes, firsts
        first = own.stop
    return ends, cards, amounts


@lru_cache(1)
def _game_arrays(game: Trials) -> tuple[Ints, Ints, Floats]:
    """One game is fitted by model after model."""
    return _arrays([game])


@cache
def needs_double(text: str) -> bool:
    """Whether rounding to single precision, even that of a parameter, could send this program down another branch."""
    return bool(ties(Program.from_text(text)).unfused)


def compile_likelihoods(
    program: Program, games: Sequence[Trials], explain: Callable[[int, Floats], None] | None = None
) -> Callable[[Ints, Floats], Floats]:
    """A function of some games' numbers and of their parameters, by game, parameter and vector.

    Given float32 it works in single precision, which is twice as fast and good enough for a search.
    `explain` is called with the first game and parameter vector that give NaN.
    """
    if any(game.version.play_or_pass != (program.response == PLAY_OR_PASS) for game in games):
        raise ValueError("The model was made for another version of the task than these trials.")
    kernel, staged = _kernel(program.text, _restricted(games))
    ends, cards, amounts = _game_arrays(games[0]) if len(games) == 1 else _arrays(games)
    single_will_do = max(map(len, games)) <= _LONGEST_IN_SINGLE and not needs_double(program.text)
    tabled: dict[bool, tuple[Any, ...]] = {}

    def log_likelihoods(numbers: Ints, parameters: Floats) -> Floats:
        single = parameters.dtype == np.float32 and single_will_do
        dtype, width = (np.float32, SINGLE.width) if single else (np.float64, DOUBLE.width)
        if single not in tabled:
            trial_table = np.empty(amounts.shape[1] * len(staged.per_trial), dtype)
            room = int((ends[:, 2] - ends[:, 0]).max()) * len(staged.per_outcome) * width
            table = (ends, cards, amounts.astype(dtype), trial_table, room)
            kernel(np.arange(len(games)), np.empty((len(games), 0, 0), dtype), np.empty((len(games), 0)), *table)
            tabled[single] = table
        padded, count = parameters, parameters.shape[2]
        if count < width:
            padded = np.zeros((*parameters.shape[:2], width), dtype)
            padded[..., :count] = parameters
        values = np.empty((len(numbers), padded.shape[2]))
        finite = kernel(numbers, np.ascontiguousarray(padded, dtype), values, *tabled[single])
        if count < width:
            values = values[:, :count]
        if not finite and not np.isfinite(values).all():  # the padding may be to blame
            if single:  # perhaps only an overflow
                return log_likelihoods(numbers, parameters.astype(np.float64))
            if explain and np.isnan(values).any():
                game, vector = np.argwhere(np.isnan(values))[0]
                explain(numbers[game], parameters[game, :, vector])
        return values

    return log_likelihoods


def compile_likelihood(program: Program, trials: Trials) -> Callable[[Floats], Floats]:
    """Of one game: a function of parameter vectors, one to a column."""
    log_likelihoods, only = compile_likelihoods(program, [trials]), np.zeros(1, np.int64)
    return lambda parameters: log_likelihoods(only, parameters[None])[0]
