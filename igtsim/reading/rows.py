"""Which rows of a table are trials. A trial that is spread over several rows becomes one."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from igtsim.errors import InputError
from igtsim.reading.columns import TOTAL, Column, Mask
from igtsim.reading.decks import NO_CHOICE, deck_code, deck_codes
from igtsim.reading.layouts import NAMES, OUTCOMES, fits
from igtsim.reading.other_tasks import PRACTICE, refuse_play_or_pass
from igtsim.reading.raw import NothingSelected, RawTable, Request
from igtsim.reading.selection import flag
from igtsim.reading.wording import counted, listed, quoted

_MOST_PRACTICE = 10  # trials before a loop, in no loop of their own


@dataclass(frozen=True)
class TrialRows:
    table: RawTable
    decks: np.ndarray  # codes; NO_CHOICE for a missed trial
    skipped: int
    notes: list[str]


def selected_rows(table: RawTable, request: Request) -> RawTable:
    for condition in request.where:
        if (column := table.one(condition.key)) is None:
            if condition.name.lower() in ("participant", "session"):
                continue  # these may also come from the file's name, and are then selected later
            names = listed(filter(None, table.names), 25)
            raise InputError(f"{table.grid.source}: no column {quoted(condition.name)} for --where among {names}.")
        if len(table) and not len(table := table.take(column.each(condition.holds))):
            problem = f"no row has {condition}. That column holds {listed(map(quoted, column.texts), 12)}."
            raise NothingSelected(f"{table.grid.source}: {problem}")
    ids = table.one("participant")
    if request.excluded and ids and len(table) and not len(table := table.take(~ids.each(request.excluded.covers))):
        raise NothingSelected(f"{table.grid.source}: everyone is excluded. Leave someone in.")
    return table


def trial_rows(table: RawTable, request: Request) -> TrialRows:
    notes = []
    decks = _codes(table, request)
    totals = _totals(table) & (decks < 0)
    if totals.any():
        notes.append("Left out the rows of sums, headed Total or the like.")
    table = table.take(~totals)
    refuse_play_or_pass(table, decks[~totals] >= 0)
    rows = len(table)
    table = table.take(~_other_screens(table, _codes(table, request)))
    kept = len(table)
    if len(table := _joined(table, _codes(table, request))) < kept:
        notes.append("Joined the rows over which each trial is spread.")
    joined = kept - len(table)

    decks, paid = _codes(table, request), _paid(table)
    if (decks == 0).any() and _amounts(table) and not (paid & (decks == 0)).any() and (table.all("win") or 4 in decks):
        decks[decks == 0] = NO_CHOICE  # every card wins or loses something, so this is a code for no response
    trial, ids = table.one("trial"), table.one("participant")
    if trial and not table.layout.screens:
        counted_as_trial = ~np.isnan(trial.values())
    elif table.all("loop"):
        counted_as_trial = _in_all_loops(table, decks)
    else:
        counted_as_trial = _filled(_amounts(table), len(table)) & (not table.layout.screens)
    # Sums at the foot of a table have no number, and no ID.
    stray = paid & (decks == NO_CHOICE) & (np.arange(len(table)) < len(table) - 1 if ids is None else ids.each(bool))
    if (decks != NO_CHOICE).any() or counted_as_trial.any():
        _refuse_lost_decks(table, paid & (decks == NO_CHOICE) & counted_as_trial if trial else stray)
    is_trial = (decks != NO_CHOICE) | (counted_as_trial & ~paid)
    if table.all("loop"):
        practice = _practice(table, decks)
        is_trial &= ~practice
        notes += [f"Left out {counted(int(practice.sum()), 'practice trial')} before the loop."] * bool(practice.any())
    return TrialRows(table.take(is_trial), decks[is_trial], rows - joined - int(is_trial.sum()), notes)


def _codes(table: RawTable, request: Request) -> np.ndarray:
    return deck_codes(table.deck.texts, request.decks)[table.deck.codes]


def _amounts(table: RawTable) -> list[Column]:
    return (table.all("win")[:1] + table.all("loss")[:1]) or table.all("net")[:1]


def _filled(columns: list[Column], rows: int) -> Mask:
    return reduce(np.logical_or, (column.each(_is_filled) for column in columns), np.zeros(rows, bool))


def _is_filled(text: str) -> bool:
    return deck_code(text) != NO_CHOICE


def _paid(table: RawTable) -> Mask:
    """Where a card paid out. A loss alone may be a fine for being late."""
    column = table.one("win") or table.one("net")
    return column.values() > 0 if column else np.zeros(len(table), bool)


def _totals(table: RawTable) -> Mask:
    labels = table.all("participant", "session", "trial", "deck", "loop", "block")
    return reduce(np.logical_or, (column.each(TOTAL.fullmatch) for column in labels))


def _refuse_lost_decks(table: RawTable, rows: Mask) -> None:
    if rows.any():
        remedy = flag("where", table.deck.name + "!", ",".join(table.deck.take(rows).texts))
        table.deck.refuse(
            rows, f"names no deck, but the row has a win. Fill it in, or leave such rows out with {remedy}"
        )


def _other_screens(table: RawTable, decks: np.ndarray) -> Mask:
    """The rows that a program writes for instructions and feedback, although they have a response."""
    trial, ids = table.one("trial"), table.one("participant")
    if trial and table.layout.cards:
        cards = table.deck.each(lambda text: table.layout.cards in text.lower())
        counts = trial.codes + (ids.codes.astype(np.int64) * len(trial.texts) if ids else 0)
        return ~cards & (np.isin(counts, counts[cards]) | trial.each(lambda text: text in ("", "0")))
    if table.layout.screens and fits(NAMES["deck"][2], table.deck.name):
        outcome = _filled(_amounts(table) or table.all("balance")[:1], len(table))
        if len(np.unique(decks[outcome])) > 1:  # every screen has a response, and only a card has an outcome
            return ~outcome
        problem = "is the only response on the screens with an outcome. Name the choices with --column deck=NAME."
        table.deck.refuse(outcome & (decks != NO_CHOICE), problem)
    return np.zeros(len(table), bool)


def _changes(columns: list[Column], rows: int) -> Mask:
    changes = np.zeros(rows, bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column.codes[1:] != column.codes[:-1]
    return changes


def _joined(table: RawTable, decks: np.ndarray) -> RawTable:
    """Each choice takes the amounts that it lacks from the rows below it."""
    amounts = _amounts(table) or table.all("balance")[:1]
    chosen, rows = decks != NO_CHOICE, len(table)
    whole = reduce(np.logical_and, (column.each(_is_filled) for column in amounts))
    if not chosen.any() or (chosen & ~whole).sum() < chosen.sum() / 2:
        return table
    owners = table.all("participant", "session")
    # A choice that is written again beside its outcome starts no new trial.
    echo = np.r_[False, (chosen & ~_filled(amounts, rows))[:-1] & (decks[1:] == decks[:-1])] & whole
    starts = (chosen & ~echo) | _changes(owners, rows)
    counters = [] if table.layout.screens else table.all("trial") or _outer_loops(table, chosen, whole)
    for counter in counters:  # a missed trial keeps its own number
        numbered = np.flatnonzero(counter.each(_is_filled))
        starts[numbered[1:][np.diff(counter.codes[numbered]) != 0]] |= counter.each(_is_filled)[chosen].all()
    group, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
    if not np.bincount(group, whole & ~starts).any() and not _filled(amounts, rows)[~starts].any():
        return table
    firsts[group[chosen & ~echo]] = np.flatnonzero(chosen & ~echo)
    joined = table.take(firsts)
    gathered = {
        role: [_gathered(column, group, firsts, strict=any(column is each for each in amounts)) for column in own]
        for role, own in table.columns.items()
        if role in (*OUTCOMES, "before", "charged", "trial")
    }
    return replace(joined, columns=joined.columns | gathered)


def _outer_loops(table: RawTable, chosen: Mask, whole: Mask) -> list[Column]:
    """Those that hold both the choices and their outcomes, and stand still between the two."""
    outcome = np.flatnonzero(whole[1:] & ~chosen[1:] & chosen[:-1]) + 1
    return [loop for loop in table.all("loop") if np.array_equal(loop.codes[outcome], loop.codes[outcome - 1])]


def _gathered(column: Column, group: np.ndarray, firsts: np.ndarray, strict: bool) -> Column:
    filled = np.flatnonzero(column.each(_is_filled))
    source = firsts.copy()
    source[group[filled][::-1]] = filled[::-1]
    if strict:
        second = np.zeros(len(group), bool)
        second[filled] = column.codes[filled] != column.codes[source[group[filled]]]
        column.refuse(second, "is a second amount for one choice. Give each trial one deck, one win and one loss.")
    return column.take(source)


def _main_loops(table: RawTable, decks: np.ndarray) -> list[Column]:
    """The loops that hold the most choices, practice apart."""
    loops = [loop for loop in table.all("loop") if not PRACTICE.search(loop.name)] or table.all("loop")
    held = [int((loop.each(_is_filled) & (decks != NO_CHOICE)).sum()) for loop in loops]
    return [loop for loop, count in zip(loops, held, strict=True) if count == max(held)]


def _in_all_loops(table: RawTable, decks: np.ndarray) -> Mask:
    inside = reduce(np.logical_and, (loop.each(_is_filled) for loop in _main_loops(table, decks)))
    # An inner loop's extra rows repeat the numbers of a trial that has a choice.
    trial = np.cumsum(_changes([*table.all("participant"), *_main_loops(table, decks)], len(table)))
    return inside & ~np.isin(trial, trial[decks != NO_CHOICE])


def _practice(table: RawTable, decks: np.ndarray) -> Mask:
    """Choices outside the task's loop. Any that are not plainly practice are refused."""
    main, *_ = _main_loops(table, decks)
    inside = main.each(_is_filled)
    outside = (decks != NO_CHOICE) & ~inside
    if not outside.any():
        return outside
    others = [loop for loop in table.all("loop") if loop is not main]
    named = _filled([loop for loop in others if PRACTICE.search(loop.name)], len(table))
    person = ids.codes if (ids := table.one("participant")) else np.zeros(len(table), np.int64)
    start = np.full(person.max() + 1, -1)
    start[person[inside][::-1]] = np.flatnonzero(inside)[::-1]
    few = np.bincount(person, outside & ~named)[person] <= _MOST_PRACTICE
    table.deck.refuse(
        outside & ~named & ~(few & (np.arange(len(table)) < start[person])),
        f"is a choice outside the loop {quoted(main.name)}. If it belongs to the game, add --column trial=none. "
        f"If it is practice, add {flag('where', main.name + '!', '')}",
    )
    return outside
