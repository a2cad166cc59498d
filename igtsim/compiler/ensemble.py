"""Follows one game with many parameter vectors side by side, and keeps each trial's means and SDs over them.

It reads the interpreter's tape, but takes each step for a whole block of vectors, which is many times as fast.
"""

import math
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.compiler import interpreter as on_tape
from igtsim.compiler.interpreter import CHOOSE, FIRST, START, Tape, operate, tape_of
from igtsim.compiler.likelihood import needs_double
from igtsim.compiler.program import Program
from igtsim.jit import compiled, inlined
from igtsim.jit.vectors import LANES, exp, full, if_less, larger, load, log, store
from igtsim.task import PAYOFF_UNIT, Trials

_BLOCK = 4 * LANES  # vectors at a time, whose nodes then stay in the cache


class Moments(NamedTuple):
    """By trial and quantity."""

    means: Floats
    sds: Floats


@inlined
def _take_step(
    tape: Tape, node: int, parameters: Floats, state: Floats, data: Floats, nodes: Floats, as_c: bool
) -> None:
    """`as_c` rounds `exp` and `log` as the interpreter does, for rules whose branches turn on the last digit."""
    operation, a, b, c = tape.code[node, 0], tape.code[node, 1], tape.code[node, 2], tape.code[node, 3]
    for n in range(0, nodes.shape[1], LANES):
        if operation == on_tape.MUL:
            store(load(nodes, a, n) * load(nodes, b, n), nodes, node, n)
        elif operation == on_tape.ADD:
            store(load(nodes, a, n) + load(nodes, b, n), nodes, node, n)
        elif operation == on_tape.STATE:
            store(load(state, int(tape.values[node]), n), nodes, node, n)
        elif operation == on_tape.SUB:
            store(load(nodes, a, n) - load(nodes, b, n), nodes, node, n)
        elif operation == on_tape.DIV:
            store(load(nodes, a, n) / load(nodes, b, n), nodes, node, n)
        elif operation == on_tape.LT:
            store(if_less(load(nodes, a, n), load(nodes, b, n), 1.0, 0.0), nodes, node, n)
        elif operation == on_tape.EXP and not as_c:
            store(exp(load(nodes, a, n)), nodes, node, n)
        elif operation == on_tape.LOG and not as_c:
            store(log(load(nodes, a, n)), nodes, node, n)
        elif operation == on_tape.CONSTANT:
            store(full(tape.values[node]), nodes, node, n)
        elif operation == on_tape.PARAMETER:
            store(load(parameters, int(tape.values[node]), n), nodes, node, n)
        elif operation >= on_tape.WIN:
            store(full(data[operation - on_tape.WIN]), nodes, node, n)
        elif operation == on_tape.SELECT:
            for i in range(n, n + LANES):
                nodes[node, i] = nodes[b, i] if nodes[a, i] != 0 else nodes[c, i]
        else:
            for i in range(n, n + LANES):
                nodes[node, i] = operate(operation, nodes[a, i], nodes[b, i])


@inlined
def _fill_chances(tape: Tape, offered: int, values: Floats, chances: Floats) -> bool:
    """Says whether the values can be used."""
    usable = True
    for i in range(values.shape[1] if tape.probabilities else 0):
        lowest, total = math.inf, 0.0
        for k in range(4):
            lowest, total = min(lowest, values[k, i]), total + max(values[k, i], 0.0)
        usable &= abs(total - 1) <= tape.tolerance and -lowest <= tape.tolerance
    for n in range(0, values.shape[1], LANES):
        largest, summed = full(-math.inf), full(0.0)
        for k in range(4):
            if offered >> k & 1:
                largest = larger(load(values, k, n), largest)
        for k in range(4):
            value = load(values, k, n)
            if tape.play_or_pass:
                chance = 1.0 / (1.0 + exp(0.0 - value))
            elif not offered >> k & 1:
                chance = full(0.0)
            elif tape.probabilities:
                chance = if_less(0.0, largest, larger(0.0, value), 1.0)
            else:
                chance = exp(value - largest)
            store(chance, chances, k, n)
            summed += chance
        for k in range(0 if tape.play_or_pass else 4):
            store(load(chances, k, n) / summed, chances, k, n)
    return usable


@inlined
def _add_up(values: Floats, origins: Floats, sums: Floats, is_first: bool) -> None:
    """Measured from the first vector's values, what does not depend on the parameters gets an SD of exactly 0."""
    for q in range(len(values)):
        if is_first:
            origins[q] = values[q, 0] if math.isfinite(values[q, 0]) else 0.0
        total = squares = 0.0
        for i in range(values.shape[1]):
            gap = values[q, i] - origins[q]
            total, squares = total + gap, squares + gap * gap
        sums[q, 0] += total
        sums[q, 1] += squares


@compiled
def _follow(
    tape: Tape, parameters: Floats, responses: Ints, offers: Ints, data: Floats, as_c: bool, out: Floats
) -> bool:
    """Fills `out` with the moments of the chances if there are offers, or else of the state. False on a fault."""
    count, (_, trials, size), usable = parameters.shape[1], out.shape, True
    width = min(count + -count % LANES, _BLOCK)
    own, nodes = np.empty((len(parameters), width)), np.empty((len(tape.code), width))
    state, values, chances = np.empty((tape.state_size, width)), np.empty((4, width)), np.empty((4, width))
    sums = np.zeros((trials, size, 2))
    for first in range(0, count, width):
        for row in range(len(own)):
            for i in range(width):  # copies of the first vector fill the last block, and add nothing to the sums
                own[row, i] = parameters[row, first + i if first + i < count else 0]
        for n in range(0, width, LANES):
            for k in range(4):
                store(full(0.0), values, k, n)
        for t in range(trials):
            for choosing in range(2 if len(offers) else 1):
                rule = (CHOOSE if t else FIRST) if choosing else (responses[t - 1] if t else START)
                if (rule == FIRST and not tape.has_first) if choosing else (t and rule >= 4):
                    continue
                for node in tape.steps[rule]:
                    if node < 0:
                        break
                    _take_step(tape, node, own, state, data[max(t - 1, 0)], nodes, as_c)
                results = values if choosing else state
                for row in range(len(results)):
                    for n in range(0, width, LANES):
                        store(load(nodes, tape.outputs[rule, row], n), results, row, n)
            if len(offers):
                usable &= _fill_chances(tape, offers[t], values, chances)
            _add_up(chances if len(offers) else state, out[0, t], sums[t], first == 0)
    for t in range(trials):
        for q in range(size):
            shift = sums[t, q, 0] / count
            variance = sums[t, q, 1] / count - shift * shift
            out[0, t, q], out[1, t, q] = out[0, t, q] + shift, 0.0 if variance < 0 else math.sqrt(variance)
            usable &= not math.isnan(shift)
    return usable


def _moments(program: Program, parameters: Floats, trials: Trials, offers: Ints, out: Floats) -> bool:
    data = np.empty((len(trials), 3))
    data[:, 0], data[:, 1] = trials.wins / PAYOFF_UNIT, trials.losses / PAYOFF_UNIT
    data[:, 2] = np.arange(1, len(trials) + 1)
    game = np.array(trials.responses, np.int64), np.array(offers, np.int64), data
    return _follow(
        tape_of(program.text), np.array(parameters, float, order="C"), *game, needs_double(program.text), out
    )


def chances(program: Program, parameters: Floats, trials: Trials) -> Moments | None:
    """Of the probability of taking each deck's card, over the columns of `parameters`. None if a rule fails."""
    out = np.empty((2, len(trials), 4))
    return Moments(*out) if _moments(program, parameters, trials, trials.offers, out) else None


def states(program: Program, parameters: Floats, trials: Trials) -> Moments:
    """Of the state's variables: at the start, and after each trial."""
    out = np.empty((2, len(trials) + 1, len(program.start)))
    _moments(program, parameters, trials, np.empty(0, np.int64), out)
    return Moments(*out)
