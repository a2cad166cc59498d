"""Tables that cannot be read as trials: why not, and whether they look like a participant's all the same."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from pathlib import Path

import numpy as np

from igtsim.errors import InputError
from igtsim.reading.amounts import NO_OUTCOMES
from igtsim.reading.decks import deck_code
from igtsim.reading.grids import Grid
from igtsim.reading.layouts import OUTCOMES, fits
from igtsim.reading.long_tables import Match, header_place, no_column
from igtsim.reading.numerals import parse_numbers
from igtsim.reading.other_tasks import play_or_pass, says_play_or_pass
from igtsim.reading.parsing import TOTALS
from igtsim.reading.raw import NoTrials, Request
from igtsim.reading.wording import listed, quoted

FEWEST_ROWS = 10  # of a table that may be somebody's game
_TALLY = (
    r"(igt)?((total|sum|n|num|count|prop|percent)?(decks?|choices?|picks?)?[a-d](total|count)?|deck[1-4]|block\d\w*)"
    "|.*(netscore|igtscore|igttotal|advantageous).*"
)
_CARD_LIST = re.compile(r"condition|cards|decks|schedule|payoff|stimul|list", re.I)


def refusal(match: Match | None, grids: Sequence[Grid], request: Request) -> InputError:
    """Why this is no table of trials. Only what was clearly meant as one stops the reading of a folder."""
    source, roles = grids[0].source, match.roles if match else set()
    for k, name in enumerate(match.header.names if match and roles else ()):
        if match and says_play_or_pass(name, match.header.first_cells(k)):
            return play_or_pass(source, name)
    if match and ("trial" not in roles and sum(fits(_TALLY, name) for name in match.header.names) > 0):
        return NoTrials(f"{source}: {TOTALS}")
    if match is None or (len(roles) < 2 and "deck" not in roles):
        if match and any(re.fullmatch(r"-?\d+([.,]\d+)?", name) for name in match.header.names):
            return NoTrials(
                f"{source}: no header. Its first row has {listed(map(quoted, match.header.names), 12)}. Name the "
                "columns by position, from 1, as in --column deck=2 --column win=4 --column loss=5."
            )
        start = f" It has {listed(map(quoted, match.header.names), 12)}." if match else ""
        return NoTrials(
            f"{source}: no header names a deck, a win and a loss column.{start} Name the columns, as in --column "
            "deck=NAME --column win=NAME --column loss=NAME."
        )
    header = match.header
    for role in request.columns:
        if role not in match.found and not request.keyword(role):
            return (InputError if len(roles) > 2 else NoTrials)(no_column(header, role, request))
    if "deck" not in roles:
        if "trial" not in roles and "participant" in roles and _one_row_each(match):
            return NoTrials(f"{source}: {TOTALS}")
        meant = "trial" in roles and {"win", "loss"} <= roles
        return (InputError if meant else NoTrials)(no_column(header, "deck", request))
    if "loss" in roles:
        return InputError(no_column(header, "win", request))
    decks = [deck_code(cell) >= 0 for cell in header.first_cells(match.found["deck"][0])]
    meant = (
        not roles & set(OUTCOMES)
        and sum(decks) >= FEWEST_ROWS
        and not fits("resp.*", header.names[match.found["deck"][0]])
    )
    names = listed(filter(None, header.names), 25)
    return (InputError if meant else NoTrials)(f"{header_place(header)}: {NO_OUTCOMES} It has {names}.")


def _one_row_each(match: Match) -> bool:
    ids = match.header.first_cells(match.found["participant"][0])
    return len(set(ids)) == len(ids)


def looks_like_trials(grids: Sequence[Grid]) -> bool:
    """Whether a column has three or four labels, and another has amounts that go with them, as wins go with decks."""
    for grid in grids:
        rows = [cells for cells in grid.preview if sum(map(bool, cells)) > 1][1:]
        if len(rows) >= 2 * FEWEST_ROWS:
            columns = list(zip_longest(*(row[:100] for row in rows), fillvalue=""))
            labels = [cells for cells in columns if 3 <= len(set(cells) - {""}) <= 4 and _is_shuffled(cells)]
            amounts = [cells for cells in columns if labels and _is_money(cells)]
            if any(_goes_with(one, other) for one in labels for other in amounts if one is not other):
                return True
    return False


def _is_shuffled(cells: Sequence[str]) -> bool:
    """A list of the task's cards goes through the decks one after the other, or in turn."""
    filled = [cell for cell in cells if cell]
    return sum(a != b for a, b in pairwise(filled)) > 4 and filled[4:] != filled[:-4]


def _is_money(cells: Sequence[str]) -> bool:
    values = parse_numbers([cell for cell in cells if cell])
    return len(values) >= FEWEST_ROWS and np.isnan(values).mean() < 0.1 and np.nanmax(np.abs(values)) >= 20


def _goes_with(labels: Sequence[str], amounts: Sequence[str]) -> bool:
    pairs = Counter(pair for pair in zip(labels, amounts, strict=True) if all(pair))
    usual = {label: (amount, count) for (label, amount), count in reversed(pairs.most_common())}
    return len({amount for amount, _ in usual.values()}) > 1 and sum(n for _, n in usual.values()) > 0.6 * pairs.total()


def named_like_cards(source: str) -> bool:
    return bool(_CARD_LIST.search(Path(source).name))


def is_card_list(source: str, decks: np.ndarray) -> bool:
    return named_like_cards(source) or not _is_shuffled([str(deck) for deck in decks.tolist()])


def shape_of(path: Path) -> str:
    """What the names of 101_igt.csv and 102_igt.csv share. It is empty for a name without a number."""
    return re.sub(r"\d+", "#", path.stem.casefold()) if re.search(r"\d", path.stem) else ""
