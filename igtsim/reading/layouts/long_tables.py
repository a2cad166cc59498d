"""Tables with a row for each trial: find the header, and the columns that may have each role."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from igtsim.errors import InputError
from igtsim.reading.column_names import CORE, NAMES, OUTCOMES, RESPONSE, ROLES, columns_named, fits
from igtsim.reading.deck_labels import NO_CHOICE, deck_code, deck_codes, plain_label
from igtsim.reading.formats.columns import Column, Header
from igtsim.reading.formats.grids import Grid
from igtsim.reading.layouts.deck_column import by_deck_labels
from igtsim.reading.layouts.ids import id_parts, joined_ids
from igtsim.reading.layouts.other_tasks import says_play_or_pass, tells_tasks_apart
from igtsim.reading.layouts.programs import LAYOUTS, TRIAL_TABLE, Layout, is_known_name
from igtsim.reading.layouts.text_table import TextTable, Wanted
from igtsim.reading.limits import check_limit
from igtsim.reading.numerals import parse_numbers
from igtsim.reading.refusals import Refusal
from igtsim.reading.request import Request
from igtsim.reading.wording import listed_columns, quoted
from igtsim.task import DECKS, MAX_PARTICIPANTS, MAX_TRIALS

_JUST_ONE = ("participant", "session", "trial", "deck", "group")
_NO_OTHER_NAME = ("participant", "session", "trial", "block", "before", "loop")


@dataclass(frozen=True)
class Match:
    header: Header
    layout: Layout
    found: dict[str, list[int]]  # for each role, the columns that fit, the surest first
    rivals: dict[str, int] = field(default_factory=dict)  # how many of those are equally sure

    @property
    def roles(self) -> set[str]:
        return {"trial" if role == "loop" else role for role in self.found} & set(ROLES)

    @property
    def apart(self) -> bool:
        return {"deck", "win", "loss"} <= self.roles

    @property
    def complete(self) -> bool:
        """Whether it has decks and outcomes. A questionnaire's `response` and `score` are neither."""
        if self.apart or "deck" not in self.found:
            return self.apart
        outcomes = [k for role in ("win", "net", "balance") for k in self.found.get(role, ())]
        if not fits(RESPONSE, self.header.names[self.found["deck"][0]]):
            return bool(outcomes)
        values = parse_numbers([cell for k in outcomes for cell in self.header.first_cells(k)])
        return bool(((values < 0) | (values >= 1000)).any())

    @property
    def rank(self) -> tuple[bool, bool, int]:
        return self.apart, self.complete, len(self.roles)


def best_match(grids: Sequence[Grid], request: Request) -> Match | None:
    """The row that is most like a header of trials, under the first separator that gives a whole one."""
    best = None
    for grid in grids:
        for above, names in enumerate(grid.preview):
            if len(names) > 1 and (best is None or sum(map(_has_letters, names)) >= min(len(best.roles), 3)):
                match = match_header(Header(grid, names, above + 1), request)
                if best is None or match.rank > best.rank:
                    best = match
                if best.roles >= set(CORE):
                    return best
        if best and best.apart:
            break
    return best


def _has_letters(cell: str) -> bool:
    return cell.lower() != cell.upper() or not cell.isascii()


def positions_of(name: str, header: Header) -> list[int]:
    """The columns of that name, or else the one at that position. A header has no number there, nor above."""
    if name.isdecimal() and 1 <= int(name) <= len(header.names):
        position = int(name) - 1
        is_title = bool(header.sample) and abs(len(header.sample[0]) - len(header.names)) > 1
        so_far = [
            cells[position]
            for cells in header.grid.preview[: header.rows_above_data]
            if len(cells) == len(header.names)
        ]
        return [] if is_title or not any(header.names) or not np.isnan(parse_numbers(so_far)).all() else [position]
    return columns_named(name, header.names)


def match_header(header: Header, request: Request) -> Match:
    names = header.names
    known = {k: name for k, name in enumerate(names) if is_known_name(name)}
    layout = next(each for each in LAYOUTS if all(any(fits(p, n) for n in known.values()) for p in each.signature))
    found = {role: positions_of(name, header) for role, name in request.columns.items()}
    if parts := id_parts(request.columns.get("participant", ""), names):
        found["participant"] = [part for part in parts if isinstance(part, int)]
    for role in found:  # a keyword yields to a column of just that name
        found[role] = [k for k in found[role] if not request.keyword(role) or names[k] == request.columns[role]]
    rivals = {role: len(positions) for role, positions in found.items()}
    taken = {k for positions in found.values() for k in positions}
    for role in (role for role in NAMES | dict(layout.names) if role not in request.columns):
        patterns = layout.names.get(role, ()) + NAMES.get(role, ())
        tiers = [[k for k, name in known.items() if k not in taken and fits(pattern, name)] for pattern in patterns]
        if tiers := [tier for tier in tiers if tier]:
            found[role] = tiers[0] if role in _NO_OTHER_NAME else list(dict.fromkeys(k for t in tiers for k in t))
            rivals[role] = len(tiers[0])
    if "deck" in found and "deck" not in request.columns:
        found["deck"] = _deck_columns(header, found["deck"], rivals["deck"])
    if "trial" in request.columns or (layout.name == "PsychoPy" and "trial" in found and "loop" not in found):
        found.pop("loop", None)
    elif "loop" in found:
        found.pop("trial", None)
    return Match(header, layout, {role: positions for role, positions in found.items() if positions}, rivals)


def _deck_columns(header: Header, named: list[int], surest: int) -> list[int]:
    """A column with one or two values may be the key that ends the feedback, or say whether the deck was a good one."""
    options = {k: {plain_label(cell) for cell in header.first_cells(k) if deck_code(cell) != NO_CHOICE} for k in named}
    varied = [k for k in named[:surest] if len(options[k]) > 2]
    all_four = [k for k in named if (deck_codes(list(options[k])) >= 0).sum() == len(DECKS)]
    if all_four and all(says_play_or_pass(header.names[k], header.first_labels(k)) for k in named[:surest]):
        return all_four
    return [k for k in varied if k in all_four] or varied or list(dict.fromkeys(named[:surest] + all_four))


def header_place(header: Header) -> str:
    rows = header.grid.rows(None)
    lines = [next(rows)[0] for _ in range(header.rows_above_data)]
    return header.grid.place(lines[-1]) if lines and lines[-1] else header.grid.source


def no_column(header: Header, role: str, request: Request) -> str:
    named = request.group_by if role == "group" else request.columns.get(role)
    what = f"no column {quoted(named)} for the {role}" if named else f"no {role} column"
    remedy = "--group-by NAME, or group by file or folder" if role == "group" else f"--column {role}=NAME"
    return f"{header_place(header)}: {what} among {listed_columns(header.names)}. Name it with {remedy}."


def read_long(match: Match, request: Request) -> TextTable:
    header, found = match.header, dict(match.found)
    group = positions_of(request.group_column or "group", header)
    if request.group_column or (group and match.layout is TRIAL_TABLE and not request.group_by):
        found["group"] = group
    id_name = request.columns.get("participant", "")
    joins = bool(id_parts(id_name, header.names))
    for role in (*request.columns, *found):
        if not found.get(role) and not request.keyword(role) and not (role == "participant" and joins):
            raise InputError(no_column(header, role, request))
    if "win" in found and found["win"] == found.get("loss"):
        remedy = "If it holds net outcomes, name it with --column net=NAME alone."
        raise InputError(f"{header.grid.source}: one column is named for both wins and losses. {remedy}")
    for key, name in request.extra_columns.items():
        if positions := positions_of(name, header)[:1] or found.get(name.lower(), [])[:1]:
            found[key] = positions
    if group and "group" not in found and not match.layout.cards:
        found["unused group"] = group
    placed = {k for role in (*_JUST_ONE, *OUTCOMES) for k in found.get(role, ())}
    telling = [k for k in range(len(header.names)) if tells_tasks_apart(header.first_labels(k))]
    found["phase"] = [k for k in dict.fromkeys([*found.get("phase", ()), *telling]) if k not in placed]

    _refuse_trials_above(header, found, request)
    shifted = header.with_row_names()
    deck = found["deck"][0]
    shift = int(shifted is not None and _decks_in(header, deck + 1) >= _decks_in(header, deck))
    header = shifted if shifted and shift else header
    found = {role: [k + shift for k in positions] for role, positions in found.items()}
    wanted = list(dict.fromkeys(k for positions in found.values() for k in positions))

    def watch(rows: int, distinct: list[int]) -> None:
        counts = [distinct[wanted.index(k)] for k in found.get("participant", ())]
        people, at_most = max(counts, default=1), math.prod(counts)
        # Twice the limits, for rows that are no trials. The exact checks come once the trials are known.
        check_limit(people / 2, MAX_PARTICIPANTS, "participants", header.grid.source)
        check_limit(rows / at_most / 2, MAX_TRIALS, "trials for one participant", header.grid.source, "Check the IDs.")

    def read_rest(is_wanted: Wanted) -> list[Column]:
        used = {k for role in (*_JUST_ONE, *OUTCOMES, "before", "loop") for k in found.get(role, ())}
        rest = [k for k in range(len(header.names)) if k not in used and is_wanted(header.first_cells(k))]
        return header.columns(rest) if rest else []

    read = dict(zip(wanted, header.columns(wanted, watch), strict=True))
    columns = {role: [read[k] for k in positions] for role, positions in found.items()}
    if joins and (ids := joined_ids(header, id_name)):
        columns["participant"] = [ids]
    columns["deck"] = [by_deck_labels(column, request) for column in columns["deck"]]
    columns |= {role: [_the_one(role, columns[role], header)] for role in _JUST_ONE if role in columns}
    return TextTable(header.grid, match.layout, columns, match.rivals, header.names, read_rest)


def _refuse_trials_above(header: Header, found: dict[str, list[int]], request: Request) -> None:
    """What stands above the header is taken for a title."""
    deck, amount = found["deck"][0], next(found[role][0] for role in OUTCOMES if role in found)
    for line, cells in islice(header.grid.rows(None), max(header.rows_above_data - 1, 0)):
        fitting = len(cells) == len(header.names) and deck_codes([cells[deck]], request.decks)[0] >= 0
        if fitting and np.isfinite(parse_numbers([cells[amount].strip()])[0]):
            raise InputError(f"{header.grid.place(line)}: a trial above the header. Move the header to the top.")


def _decks_in(header: Header, position: int) -> int:
    return sum(deck_code(cell) >= 0 for cell in header.first_cells(position))


def _the_one(role: str, columns: list[Column], header: Header) -> Column:
    first, *others = columns
    for other in others:
        if not other.equals(first):
            raise either(header_place(header), role, first, other)
    return first


def either(place: str, role: str, one: Column, other: Column) -> Refusal:
    remedy = "Delete one." if other.name == one.name else f"Choose one with --column {role}=NAME."
    return Refusal(f"{place}: columns {quoted(one.name)} and {quoted(other.name)} could each hold the {role}. {remedy}")


TOTALS = "totals, with no trials. The models need each choice in order, so give the files with a row for each trial."


def no_outcomes_among(names: Sequence[str]) -> str:
    return (
        "choices with no outcomes. The models learn from what each card paid, so export the wins and losses, the net "
        "outcomes or the balance too, or name them as in --column win=NAME --column loss=NAME. "
        f"It has {listed_columns(names)}."
    )
