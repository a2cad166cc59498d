"""Which columns hold the wins and losses. A balance or a net outcome decides, and checks every row."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, product

import numpy as np

from igtsim.arrays import Floats
from igtsim.errors import InputError
from igtsim.reading.balance import (
    Cards,
    Course,
    Witness,
    find_witnesses,
    is_flag,
    net_from_balance,
    no_course,
    odd_openings,
    readings,
    wanders,
)
from igtsim.reading.columns import Column, Mask
from igtsim.reading.layouts import TRIAL_TABLE
from igtsim.reading.limits import MAX_AMOUNT
from igtsim.reading.long_tables import either
from igtsim.reading.numerals import parse_numbers, tidied
from igtsim.reading.raw import RawTable, Request
from igtsim.reading.selection import flag, loosely
from igtsim.reading.wording import listed, quoted

_MISSING_CODES = {-9, -99, -999, -9999}
_YES, _NO = {"1", "true", "yes", "y", "t", "wahr", "ja"}, {"0", "false", "no", "n", "f", "falsch", "nein"}
_FEW_CARDS, _MANY_CARDS = 10, 40  # to say that amounts are a flag, and that they are a running total or an offer
_IN_PART = 0.3  # of its rows, a column under a vague name must add up to count as a check


@dataclass(frozen=True)
class Amounts:
    wins: Floats
    losses: Floats
    taken: dict[str, Column]  # by role
    course: Course | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def net(self) -> Floats:
        return self.wins - self.losses

    @property
    def net_only(self) -> bool:
        return not self.taken.keys() & {"win", "loss"}


def settle_amounts(table: RawTable, cards: Cards, request: Request) -> Amounts:
    """`table` has the chosen cards, in order."""
    witnesses = find_witnesses(table, cards, request)
    win, loss = table.one("win"), table.one("loss")
    if win and _is_signed(win) and not (loss and (np.abs(loss.values()) > 0).any()):
        return _net_alone(win, witnesses, cards, request)
    if witnesses and (win or loss) and (found := _adding_up(table, witnesses, cards, request)):
        return found
    if win and loss:
        amounts = _unchecked(table, win, loss)
        _refuse_contradiction(amounts, witnesses, cards)
        return _plausible(amounts, table, cards, request)
    if not witnesses:
        raise no_outcomes(table)
    witness = witnesses[0][0]
    if (other := win or loss) and witness.vague and np.array_equal(np.abs(other.values()), np.abs(witness.net)):
        raise no_outcomes(table)
    if witness.role == "net":
        amounts = _net_alone(witness.column, witnesses[1:], cards, request)
    else:
        net, note = net_from_balance(witness, cards, request)
        amounts = _split(net, {"balance": witness.column})
        amounts = replace(amounts, course=witness.course(net, cards), notes=[note] * bool(note))
    return _completed(amounts, "win" if win else "loss", other) if other else amounts


def _is_signed(column: Column) -> bool:
    values = column.values()
    return not set(values[values < 0].tolist()) <= _MISSING_CODES


def no_outcomes(table: RawTable) -> InputError:
    names = listed(filter(None, table.names), 25)
    if not table.all("win", "loss"):
        return InputError(f"{table.grid.source}: {NO_OUTCOMES} It has {names}.")
    role = "loss" if table.all("win") else "win"
    return InputError(
        f"{table.grid.source}: no {role} column among {names}. Name it with --column {role}=NAME, or name the net "
        "outcomes with --column net=NAME."
    )


NO_OUTCOMES = (
    "choices with no outcomes. The models learn from what each card paid, so export the wins and losses, the net "
    "outcomes or the balance too, or name them as in --column win=NAME --column loss=NAME."
)


def _numbers(column: Column, beside: list[Column]) -> Floats:
    """Among whole amounts of ten and more, 1,250 is no small change. Among 0,5 and 2,75 it is."""
    values = column.values()
    if np.isinf(values).any():
        others = np.concatenate([parse_numbers(each.texts) for each in (column, *beside)])
        others = np.abs(others[np.isfinite(others) & (others != 0)])
        large, small = sorted(readings(column), key=lambda each: -np.nanmax(np.abs(each)))
        if len(others) and others.min() >= 10 and not (others % 1).any():
            values = large
        elif len(others) and others.max() < 20:
            values = small
    if not np.isfinite(values).all():
        column.take(np.isnan(values) if np.isnan(values).any() else np.ones(len(values), bool)).numbers(
            if_empty="Write 0 where there was none."
        )
    return values


def _checked(values: Floats, column: Column, role: str) -> Floats:
    """The sizes of the amounts."""
    if role != "loss" and (role == "win" or len(values) >= _FEW_CARDS) and set(values[values < 0]) <= _MISSING_CODES:
        column.refuse(values < 0, "looks like a code for a missing value. Give the amount, or delete the row.")
    if role == "win":
        remedy = flag("column", "net", column.name)
        column.refuse(values < 0, f"is negative, so the column seems to hold net outcomes. If it does, add {remedy}")
    if role == "loss":
        rarer = min(values < 0, values > 0, key=np.count_nonzero)
        column.refuse(rarer, "has another sign than the other losses. Give all losses one sign.")
    column.refuse(np.abs(values) > MAX_AMOUNT, f"is above the limit of {MAX_AMOUNT:,.0f}. Correct it.")
    return tidied(np.abs(values))


def _yes(column: Column) -> Mask | None:
    """Where a column of yes and no says yes."""
    words = set(map(loosely, column.texts))
    return column.each(lambda text: loosely(text) in _YES) if words <= _YES | _NO else None


def _unchecked(table: RawTable, win: Column, loss: Column) -> Amounts:
    """The columns with the surest names."""
    wins = _checked(_numbers(win, [loss]), win, "win")
    losses = _checked(_numbers(loss, [win]), loss, "loss")
    for column in table.all("charged"):
        if (charged := _yes(column)) is not None and losses[~charged].any():
            return Amounts(wins, losses * charged, {"win": win, "loss": loss, "loss charged": column})
    return Amounts(wins, losses, {"win": win, "loss": loss})


def _is_numeric(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return bool(filled) and (set(map(loosely, filled)) <= _YES | _NO or not np.isnan(parse_numbers(filled)).all())


def _candidates(table: RawTable, request: Request) -> Iterator[tuple[dict[str, Column], Floats, Floats]]:
    """Pairs of columns, those with the surest names first. Columns of any name come last."""

    def pairs(wins: list[Column], losses: list[Column], flags: list[Column]) -> Iterator[tuple[dict, Floats, Floats]]:
        for win, loss in product(wins, losses):
            for won, lost in product(amounts(win), amounts(loss)):
                if (won >= 0).all() and won.any():
                    if not flags:
                        yield {"win": win, "loss": loss}, won, lost
                    for column in flags:
                        if (charged := _yes(column)) is not None:
                            yield {"win": win, "loss": loss, "loss charged": column}, won, lost * charged

    def amounts(column: Column) -> list[Floats]:
        filled = (np.where(column.each(bool), values, 0.0) for values in readings(column))
        return [values for values in filled if np.isfinite(values).all()]

    wins, losses = table.all("win"), table.all("loss")
    yield from chain(pairs(wins, losses, []), pairs(wins, losses, table.all("charged") or losses))
    rest = table.rest(_is_numeric)
    yield from pairs(wins, [] if "loss" in request.columns else rest, [])
    yield from pairs([] if "win" in request.columns else rest, losses, [])
    yield from pairs(wins, losses, rest) if rest else ()
    yield from pairs(wins, [] if "loss" in request.columns else rest, losses) if losses else ()


def _best(ways: list[Witness], net: Floats, cards: Cards) -> tuple[Witness, float]:
    best, most = ways[0], -1.0
    for way in ways:
        if most < 1 and (support := way.support(net, cards)) > most:
            best, most = way, support
    return best, most


def _adding_up(table: RawTable, witnesses: list[list[Witness]], cards: Cards, request: Request) -> Amounts | None:
    """The first pair of columns that a witness bears out in every row, and that none gainsays."""
    for taken, wins, losses in _candidates(table, request):
        net = wins - np.abs(losses)
        judged = [_best(ways, net, cards) for ways in witnesses]
        # A column that repeats the wins says nothing of the losses.
        sound = [witness for witness, support in judged if support == 1 and (losses.any() or not witness.vague)]
        if sound and not any(_objects(*each, wins, cards, among_sound=True) for each in judged):
            amounts = Amounts(_checked(wins, taken["win"], "win"), _checked(losses, taken["loss"], "loss"), taken)
            return _vouched(amounts, sound, cards)
    return None


def _vouched(amounts: Amounts, sound: list[Witness], cards: Cards) -> Amounts:
    balance = next((witness for witness in sound if witness.after is not None), None)
    if balance and len(sound) == 1:
        problem = "and the first card's amounts give another opening balance than the other games have."
        balance.column.refuse(odd_openings(balance, amounts.net, cards), f"{problem} {_remedy(balance)}")
    what = "the net outcome" if amounts.net_only else "win − loss"
    note = f"Checked {what} against {listed(quoted(witness.column.name) for witness in sound)}: every row adds up."
    return replace(amounts, course=balance.course(amounts.net, cards) if balance else None, notes=[note])


def _objects(witness: Witness, support: float, wins: Floats, cards: Cards, among_sound: bool = False) -> bool:
    if support == 1 or (witness.vague and witness.support(wins, cards) == 1):
        return False
    return support >= _IN_PART or not (witness.vague or among_sound)


def _remedy(witness: Witness) -> str:
    return (
        "Correct the row, or name the right columns, as in --column loss=NAME. If that column means something else, "
        f"add --column {witness.role}=none."
    )


def _refuse_contradiction(amounts: Amounts, witnesses: list[list[Witness]], cards: Cards) -> None:
    for ways in witnesses:
        witness, support = _best(ways, amounts.net, cards)
        if _objects(witness, support, amounts.wins, cards):
            wrong = witness.wrong(amounts.net, cards)
            row = int(np.flatnonzero(wrong)[np.argmin(witness.column.lines[wrong])])
            sides = " − ".join(quoted(column.name) for role, column in amounts.taken.items() if " " not in role)
            instead = ""
            if "loss" in amounts.taken and wrong.mean() > 0.1:
                instead = f"To take the losses from {quoted(witness.column.name)}, add --column loss=none. "
            witness.column.refuse(
                wrong,
                f"does not add up: it makes the card worth {witness.net[row]:g}, but {sides} is {amounts.net[row]:g} "
                f"({wrong.sum():,} of {len(wrong):,} rows disagree). {instead}{_remedy(witness)}",
            )


def _plausible(amounts: Amounts, table: RawTable, cards: Cards, request: Request) -> Amounts:
    """With nothing to check them against, amounts that cannot be what a card paid are refused."""
    source = table.grid.source
    for role in ("win", "loss"):
        first, *others = table.all(role)[: table.rivals.get(role, 1)]
        if rival := next((other for other in others if not other.equals(first)), None):
            raise InputError(f"{source}: {either(role, first, rival)}")
    for role, own, other in (("loss", amounts.losses, amounts.wins), ("win", amounts.wins, amounts.losses)):
        name, remedy = quoted(amounts.taken[role].name), f"Name the column of amounts with --column {role}=NAME"
        if len(own) >= _FEW_CARDS and _is_flag_beside(own, other, request.any_scale):
            raise InputError(f"{source}: column {name} is a flag, with no value above {own.max():g}. {remedy}.")
        steps = np.diff(own)[~cards.starts[1:]]
        if len(own) >= _MANY_CARDS and role not in request.columns and (steps >= 0).all() and (steps > 0).sum() > 4:
            raise InputError(f"{source}: column {name} only ever grows, as a running total does. {remedy}.")
    always = len(amounts.wins) >= _MANY_CARDS and amounts.wins.all() and amounts.losses.all()
    if always and "loss" not in request.columns and not (table.layout is TRIAL_TABLE and len(table.names) <= 7):
        name = amounts.taken["loss"].name
        raise InputError(
            f"{source}: column {quoted(name)} has a loss on every card, so it may be the penalty on offer and not the "
            f"one charged. Export what was charged or, if every card did lose, add {flag('column', 'loss', name)}"
        )
    return replace(amounts, notes=["No balance or net outcome was there to check the amounts against."])


def _is_flag_beside(own: Floats, other: Floats, any_scale: bool) -> bool:
    if not (own.any() and other.any() and np.isin(own, (0, 1, 2)).all()):
        return False
    return (is_flag(own) and is_flag(other) and not any_scale) or bool(np.median(other[other > 0]) >= 20 * own.max())


def _split(net: Floats, taken: dict[str, Column]) -> Amounts:
    return Amounts(tidied(np.maximum(net, 0.0)), tidied(np.maximum(-net, 0.0)), taken)


def _net_alone(column: Column, witnesses: list[list[Witness]], cards: Cards, request: Request) -> Amounts:
    net = _numbers(column, [])
    _checked(net, column, "net")
    amounts = _split(net, {"net": column})
    judged = [_best(ways, net, cards) for ways in witnesses]
    _refuse_contradiction(amounts, witnesses, cards)
    if sound := [witness for witness, support in judged if support == 1]:
        return _vouched(amounts, sound, cards)
    if "net" not in request.columns:
        source, name = column.grid.source, quoted(column.name)
        if wanders(net, cards):
            remedy = flag("column", "balance", column.name)
            raise InputError(f"{source}: column {name} moves like a running balance. If it is one, add {remedy}")
        if len(net) >= _MANY_CARDS and net.min() >= 0:
            raise InputError(
                f"{source}: column {name} is never negative, so it may hold the wins alone. Name the columns, as in "
                f"--column win=NAME --column loss=NAME. If no card lost, add {flag('column', 'net', column.name)}"
            )
    return amounts


def _completed(amounts: Amounts, role: str, column: Column) -> Amounts:
    """With the net outcome, either of win and loss gives the other."""
    known = _checked(_numbers(column, list(amounts.taken.values())), column, role)
    if is_flag(known) or (role == "loss" and known.all()):
        return amounts  # a flag, or the penalty on offer
    other = tidied(np.round(known - amounts.net if role == "win" else known + amounts.net, 9))
    witness = quoted(next(iter(amounts.taken.values())).name)
    column.refuse(other < 0, f"does not add up with {witness}. Correct the row, or add --column {role}=none.")
    if not (known * other).any():
        return amounts  # it only repeats the net outcomes of one sign
    wins, losses = (known, other) if role == "win" else (other, known)
    note = f"The {'losses' if role == 'win' else 'wins'} were worked out from {quoted(column.name)} and {witness}."
    return replace(
        amounts, wins=wins, losses=losses, taken={role: column} | amounts.taken, notes=[*amounts.notes, note]
    )


def course_of(amounts: Amounts, chosen: Mask) -> Course:
    """For all rows. A run whose first trial was missed has no known course."""
    course = no_course(len(chosen))
    if amounts.course:
        course.carries_on[chosen], course.starts_afresh[chosen] = (
            amounts.course.carries_on,
            amounts.course.starts_afresh,
        )
    return course
