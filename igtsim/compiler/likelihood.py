"""One participant's compiled log-likelihood, for many parameter vectors at a time."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from igtsim.arrays import Floats
from igtsim.compiler.emitter import Emitter
from igtsim.compiler.lanes import DOUBLE, SINGLE
from igtsim.compiler.program import Program
from igtsim.compiler.stages import Stages, stages
from igtsim.compiler.ties import ties
from igtsim.jit import array_fields, compiled, intrinsic, types
from igtsim.seeds import digest
from igtsim.task import PAYOFF_UNIT, Trials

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
def _kernel(text: str) -> tuple[Callable[..., None], Stages]:
    def kernel(*arrays: Any) -> None:
        _run_program(text, arrays)

    # The name covers the program and the code that translates it, so the disk cache cannot serve a stale kernel.
    translators = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    kernel.__qualname__ = kernel.__name__ = f"likelihood_{digest(text, *translators)}"
    return compiled(kernel), stages(Program.from_text(text))


@cache
def needs_double(text: str) -> bool:
    """Whether rounding to single precision, even that of a parameter, could send this program down another branch."""
    return bool(ties(Program.from_text(text)).unfused)


def compile_likelihood(program: Program, trials: Trials) -> Callable[[Floats], Floats]:
    """A function from parameter vectors, one to a column, to their log-likelihoods.

    Given float32 it works in single precision, which is twice as fast and good enough for a search.
    """
    kernel, staged = _kernel(program.text)
    wins, losses = trials.wins / PAYOFF_UNIT, trials.losses / PAYOFF_UNIT
    _, first_trials, outcomes = np.unique(wins + 1j * losses, return_index=True, return_inverse=True)
    decks = np.array(trials.decks, dtype=np.int64)
    single_will_do = len(trials) <= _LONGEST_IN_SINGLE and not needs_double(program.text)

    def log_likelihood(parameters: Floats) -> Floats:
        single = parameters.dtype == np.float32 and single_will_do
        dtype, width, count = (
            np.float32 if single else np.float64,
            (SINGLE if single else DOUBLE).width,
            parameters.shape[1],
        )
        padded = parameters if count >= width else np.hstack([parameters, np.zeros((len(parameters), width - count))])
        out = np.empty(padded.shape[1], dtype)
        data = (decks, wins.astype(dtype), losses.astype(dtype), outcomes, first_trials)
        trial_table = np.empty(len(wins) * len(staged.per_trial), dtype)
        outcome_table = np.empty(len(first_trials) * len(staged.per_outcome) * width, dtype)
        kernel(np.ascontiguousarray(padded, dtype), out, *data, trial_table, outcome_table)
        if single and not np.isfinite(out[:count]).all():  # perhaps only an overflow
            return log_likelihood(parameters.astype(np.float64))
        return out[:count].astype(np.float64, copy=False)

    return log_likelihood
