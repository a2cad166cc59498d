"""Steps through a program for one agent at a time: to play the task, or to predict each of a person's choices.

It shares the program with the likelihood kernel and no arithmetic, so that each checks the other.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from igtsim.arrays import Floats, Ints
from igtsim.compiler.program import OPERATIONS, PLAY_OR_PASS, PROBABILITY_TOLERANCE, Program
from igtsim.jit import compiled, inlined
from igtsim.task import PAYOFF_UNIT, Deal

ADD, SUB, MUL, DIV, ABS, SQRT, FLOOR, RINT, FMOD, MAX, MIN, SELECT, LT, LE, EQ = range(15)
EXP, LOG, LOG2, LOG10, LOG1P, EXPM1, TANH, POW = range(15, len(OPERATIONS))
_LEAVES = ("constant", "parameter", "state", "win", "loss", "t")
CONSTANT, PARAMETER, STATE, WIN, LOSS, T = range(len(OPERATIONS), len(OPERATIONS) + len(_LEAVES))
START, CHOOSE, FIRST = 4, 5, 6  # rules 0 to 3 learn from a deck


class Tape(NamedTuple):
    code: Ints  # for each node: its operation and three arguments
    values: Floats
    steps: Ints  # for each rule: the nodes to compute, then −1
    outputs: Ints  # for each rule: the nodes that it returns
    state_size: int
    has_first: bool
    probabilities: bool
    tolerance: float  # of probabilities
    play_or_pass: bool


class _Table(NamedTuple):
    """A deal, with the amounts in the models' unit."""

    cards: Floats
    offers: Ints
    deck_size: int
    by_trial: bool


def _rules(program: Program) -> list[tuple[int, ...]]:
    return [*program.learn, program.start, program.choose, program.first]


def _lasting(program: Program) -> set[int]:
    """The nodes that depend on the parameters alone. They are computed once, along with the first state."""
    lasting = set[int]()
    for number in program.needed_for(program.outputs):
        node = program.nodes[number]
        if node.kind not in ("state", "win", "loss", "t") and lasting.issuperset(node.arguments):
            lasting.add(number)
    return lasting


@cache
def tape_of(text: str) -> Tape:
    program = Program.from_text(text)
    kinds = OPERATIONS + _LEAVES
    code = [(kinds.index(node.kind), *node.arguments, 0, 0, 0)[:4] for node in program.nodes]
    rules = _rules(program)
    steps = np.full((len(rules), len(code) + 1), -1)
    outputs = np.zeros((len(rules), max(map(len, rules))), dtype=np.int64)
    lasting = _lasting(program)
    for i, rule in enumerate(rules):
        needed = program.needed_for([*rule, *lasting]) if i == START else program.needed_for(rule, lasting)
        steps[i, : len(needed)], outputs[i, : len(rule)] = needed, rule
    values = np.array([node.value for node in program.nodes], dtype=float)
    choosing = bool(program.first), program.probabilities, PROBABILITY_TOLERANCE, program.response == PLAY_OR_PASS
    return Tape(np.array(code), values, steps, outputs, len(program.start), *choosing)


@inlined
def operate(operation: int, a: float, b: float) -> float:
    """Any but the four basic operations, and the choice between two values."""
    if operation == ABS:
        return abs(a)
    if operation == EXP:
        return np.exp(a)
    if operation == LOG:
        return np.log(a)
    if operation == SQRT:
        return np.sqrt(a)
    if operation == LT:
        return 1.0 if a < b else 0.0
    if operation == LE:
        return 1.0 if a <= b else 0.0
    if operation == EQ:
        return 1.0 if a == b else 0.0
    return _rare(operation, a, b)


@compiled
def _rare(operation: int, a: float, b: float) -> float:
    if operation == FLOOR:
        return np.floor(a)
    if operation == RINT:
        return np.rint(a)
    if operation == FMOD:
        return np.fmod(a, b)
    if operation == MAX:
        return a if a >= b or np.isnan(a) else b
    if operation == MIN:
        return a if a <= b or np.isnan(a) else b
    if operation == LOG2:
        return np.log2(a)
    if operation == LOG10:
        return np.log10(a)
    if operation == LOG1P:
        return np.log1p(a)
    if operation == EXPM1:
        return np.expm1(a)
    if operation == TANH:
        return np.tanh(a)
    return a**b


@inlined
def _apply(tape: Tape, rule: int, parameters: Floats, state: Floats, data: Floats, nodes: Floats, out: Floats) -> bool:
    """Writes the rule's results to `out`, and says whether all are numbers. `data` is the win, the loss and t."""
    code, values = tape.code, tape.values
    for node in tape.steps[rule]:
        if node < 0:
            break
        operation, a, b = code[node, 0], nodes[code[node, 1]], nodes[code[node, 2]]
        if operation == ADD:
            result = a + b
        elif operation == SUB:
            result = a - b
        elif operation == MUL:
            result = a * b
        elif operation == DIV:
            result = a / b
        elif operation == SELECT:
            result = b if a != 0 else nodes[code[node, 3]]
        elif operation == CONSTANT:
            result = values[node]
        elif operation == PARAMETER:
            result = parameters[int(values[node])]
        elif operation == STATE:
            result = state[int(values[node])]
        elif operation >= WIN:
            result = data[operation - WIN]
        else:
            result = operate(operation, a, b)
        nodes[node] = result
    numbers = True
    for i in range(len(out)):
        out[i] = nodes[tape.outputs[rule, i]]
        numbers &= not np.isnan(out[i])
    return numbers


@inlined
def _choice(tape: Tape, values: Floats, offered: int, luck: float, chances: Floats) -> int:
    """Fills `chances`, and draws a deck. Gives −1 if the values cannot be used."""
    largest, lowest, total = -np.inf, np.inf, 0.0
    for k in range(4):
        largest = max(largest, values[k]) if offered >> k & 1 else largest
        lowest, total = min(lowest, values[k]), total + max(values[k], 0.0)
    if not np.isfinite(largest) or (tape.probabilities and max(abs(total - 1), -lowest) > tape.tolerance):
        return -1
    total, below, drawn = 0.0, 0.0, 0
    for k in range(4):
        if not offered >> k & 1:
            chances[k] = 0.0
        elif tape.probabilities:
            chances[k] = max(values[k], 0.0) if largest > 0 else 1.0
        else:
            chances[k] = np.exp(values[k] - largest)
        total += chances[k]
    for k in range(4):
        chances[k] /= total
        drawn = k if luck >= below and chances[k] > 0 else drawn
        below += chances[k]
    return drawn


@inlined
def _play_or_pass(values: Floats, offered: int, luck: float, chances: Floats) -> int:
    """The same, with the chance of playing each deck if it were offered."""
    drawn = -1
    for k in range(4):
        chances[k] = 1 / (1 + np.exp(-values[k]))
        if offered >> k & 1 and np.isfinite(values[k]):
            drawn = k if luck < chances[k] else k + 4
    return drawn


@compiled
def _play(
    tape: Tape, parameters: Floats, table: _Table, luck: Floats, responses: Ints, chances: Floats, nodes: Floats
) -> tuple[int, int, int]:
    """Fills `chances`, and `responses` where negative. Returns the agent, trial and rule of any fault, or −1s."""
    state, data, values, taken = np.empty(tape.state_size), np.zeros(3), np.zeros(4), np.zeros(4, dtype=np.int64)
    for agent in range(len(responses)):
        own, dealt = parameters[agent], table.cards[agent % len(table.cards)]
        offers, gone = table.offers[agent % len(table.offers)], 0
        if not _apply(tape, int(START), own, state, data, nodes, state):
            return agent, 0, START
        for k in range(4):
            values[k], taken[k] = 0.0, 0
        if tape.has_first and not _apply(tape, int(FIRST), own, state, data, nodes, values):
            return agent, 0, FIRST
        for t in range(responses.shape[1]):
            if tape.play_or_pass:
                drawn = _play_or_pass(values, offers[t], luck[agent, t], chances[agent, t])
            else:
                drawn = _choice(tape, values, offers[t] & ~gone, luck[agent, t], chances[agent, t])
            if drawn < 0:
                return agent, t, CHOOSE if t else FIRST
            if responses[agent, t] < 0:
                responses[agent, t] = drawn
            if t + 1 == responses.shape[1]:
                break
            deck, data[2] = responses[agent, t], t + 1
            if deck < 4:
                place = t if table.by_trial else taken[deck]
                data[0], data[1] = dealt[deck, place, 0], dealt[deck, place, 1]
                taken[deck] += 1
                gone |= 1 << deck if taken[deck] == table.deck_size else 0
                if not _apply(tape, deck, own, state, data, nodes, state):
                    return agent, t + 1, deck
            if not _apply(tape, int(CHOOSE), own, state, data, nodes, values):
                return agent, t + 1, CHOOSE
    return -1, -1, -1


@compiled
def _step(tape: Tape, rule: int, parameters: Floats, state: Floats, data: Floats, nodes: Floats, out: Floats) -> None:
    _apply(tape, rule, parameters, state, data, nodes, out)


class Stopped(ArithmeticError):
    """A rule gave NaN or infinity, or else these `values`, which should be probabilities and are not."""

    def __init__(self, agent: int, trial: int, place: str, values: Floats | None = None) -> None:
        self.agent, self.trial, self.place, self.values = agent, trial, place, values


def play(program: Program, parameters: Floats, deal: Deal, luck: Floats, responses: Ints) -> Floats:
    """The probability of taking a card, by agent, trial and deck. Negative entries of `responses` are drawn.

    `parameters` has a column for each agent, and `luck` a uniform number for each response.
    """
    if deal.version.play_or_pass != (program.response == PLAY_OR_PASS):
        raise ValueError("The model was made for another version of the task than these cards.")
    tape, nodes, chances = tape_of(program.text), np.zeros(len(program.nodes)), np.empty((*responses.shape, 4))
    cards, offers = np.ascontiguousarray(deal.cards / PAYOFF_UNIT), np.array(deal.offers, np.int64, order="C")
    table = _Table(cards, offers, deal.version.deck_size or 0, deal.version.by_trial)
    agent, trial, rule = _play(tape, np.array(parameters.T, order="C"), table, luck, responses, chances, nodes)
    if agent >= 0:
        outputs = _rules(program)[rule]
        if np.isfinite(values := nodes[list(outputs)]).all():
            raise Stopped(agent, trial, program.places[max(outputs)], values)
        raise Stopped(agent, trial, program.places[_origin(program, nodes, outputs)])
    return chances


def step(program: Program, rule: int, parameters: Floats, state: Floats, data: Floats) -> Floats:
    """What one rule gives. `data` is the win, the loss and t."""
    tape, nodes, out = tape_of(program.text), np.zeros(len(program.nodes)), np.empty(len(_rules(program)[rule]))
    _step(tape, START, parameters, state, data, nodes, np.empty(0))
    _step(tape, rule, parameters, state, data, nodes, out)
    return out


def _origin(program: Program, nodes: Floats, outputs: tuple[int, ...]) -> int:
    """Follows a NaN, or else an infinity, back to the step that made it."""
    is_bad = np.isnan if np.isnan(nodes[list(outputs)]).any() else np.isinf
    suspects = outputs
    while bad := [node for node in suspects if is_bad(nodes[node])]:
        origin = bad[0]
        suspects = program.nodes[origin].arguments
        if program.nodes[origin].kind == "select":
            suspects = (suspects[1] if nodes[suspects[0]] else suspects[2],)
    return origin
