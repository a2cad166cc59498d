"""Which deck a cell names, and whether numbered decks count from 0 or from 1."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from igtsim.errors import InputError
from igtsim.reading.game import Game
from igtsim.reading.wording import shared_start

# A code is the number as written, 0 to 4, or LETTER_A and up for a letter, or LABEL_A and up for a label that the
# user gave, or one of the two below.
LETTER_A, LABEL_A = 10, 20
NO_CHOICE, NO_DECK = -1, -2

_NOTHING = {"", "na", "n/a", "#n/a", "#null!", "nan", "none", "null", ".", "-", "timeout", "missed", "miss"}
_WORD = "(?:deck|card|pile|stapel|image|img|button|btn)"
_DRESSED = re.compile(rf"(?:{_WORD}[ _.-]?)*(.+?)(?:[ _.-]?{_WORD})*(?:\.(?:png|jpe?g|bmp|gif))?")
_DECK = re.compile(r"([a-d])|0?([0-4])(?:[.,]0+)?(?:e\+?0+)?")


@lru_cache(maxsize=1024)
def plain_label(cell: str) -> str:
    """`['imageE']`, `E_Card` and `e` are one label, and so are `5` and `5.0`."""
    text = (
        unicodedata.normalize("NFKC", cell[:200]).casefold().strip("[]{}'\"’′ ")
    )  # PsychoPy writes ['deck_A'], PEBL A'
    match = _DRESSED.fullmatch(text)
    return re.sub(r"(?<=\d)[.,]0+$", "", match[1]) if match else text


def deck_code(cell: str) -> int:
    text = plain_label(cell)
    if match := _DECK.fullmatch(text):
        return LETTER_A + "abcd".index(match[1]) if match[1] else int(match[2])
    return NO_CHOICE if text in _NOTHING else NO_DECK


def deck_codes(texts: Sequence[str], labels: Sequence[str] = ()) -> np.ndarray:
    """The codes of a column's distinct cells. Beside `labels`, the usual ones count unless the two overlap."""
    codes = np.array([deck_code(text) for text in texts], dtype=np.int8)
    if labels:
        given = {plain_label(label): LABEL_A + k for k, label in enumerate(labels)}
        if any(deck_code(label) >= 0 for label in labels):
            codes[codes >= 0] = NO_DECK
        return np.array([given.get(plain_label(t), code) for t, code in zip(texts, codes, strict=True)], dtype=np.int8)
    if not (codes >= 0).any() and 3 <= len(marks := {plain_label(t) for t in texts if deck_code(t) == NO_DECK}) <= 4:
        # Names that differ in one letter or digit alone, as boxA to boxD do.
        head, tail = (shared_start([mark[::way] for mark in marks]) for way in (1, -1))
        own = {mark: deck_code(mark[head : len(mark) - tail]) for mark in marks}
        if min(own.values()) >= 0 and not any(re.fullmatch(r"[\d.,+-]+", mark) for mark in marks):
            return np.array([own.get(plain_label(text), NO_CHOICE) for text in texts], dtype=np.int8)
    return codes


def settle_numbering(tables: Sequence[Sequence[Game]]) -> list[str]:
    """Turn every game's deck codes into 0 to 3, in place, and give the notes on it.

    A table with a 0 counts from 0, and one with a 4 from 1. One with neither follows the others of its layout.
    """
    shown: dict[str, set[int]] = defaultdict(set)
    own = [_first_deck(games) for games in tables]
    for games, first in zip(tables, own, strict=True):
        shown[games[0].origin.kind] |= set() if first is None else {first}
    notes = []
    for games, first in zip(tables, own, strict=True):
        others = shown[games[0].origin.kind]
        if first is None and len(others) == 1:
            (first,) = others
        elif first is None:
            _refuse_if_from_zero(games, both_seen=bool(others))
            notes.append("Decks hold neither a 0 nor a 4, and were taken to count from 1: 1 is deck A.")
            first = 1
        if first == 0:
            notes.append("Decks count from 0: 0 is deck A and 3 is deck D.")
        for game in games:
            game.trials.decks[:] -= first
    return list(dict.fromkeys(notes))


def _first_deck(games: Sequence[Game]) -> int | None:
    lowest, highest = min(p.trials.decks.min() for p in games), max(p.trials.decks.max() for p in games)
    if lowest >= LETTER_A:
        return LETTER_A
    if lowest == 0:
        return 0
    return 1 if highest == 4 or games[0].origin.layout.decks_from_one else None


def _refuse_if_from_zero(games: Sequence[Game], both_seen: bool) -> None:
    """Decks A and B win more than C and D, so counted from 1, deck 2 wins as much as deck 1 and more than deck 3."""
    decks = np.concatenate([game.trials.decks for game in games])
    wins = np.concatenate([game.trials.wins for game in games])
    one, two, three = (wins[decks == k].mean() if k in decks else np.nan for k in (1, 2, 3))
    fits_from_one = two > 0.75 * one if 1 in decks else two > three / 0.75
    fits_from_zero = two <= 0.75 * one if 1 in decks else two <= three / 0.75
    if fits_from_zero or (both_seen and not fits_from_one):
        raise InputError(
            f"{games[0].origin.source}: the decks hold neither a 0 nor a 4, so they may count from 0 or from 1. "
            "Write them as A to D, or read this file together with others from the same program."
        )
