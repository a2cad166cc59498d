"""How each task program arranges its files. A layout is data: add one here."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from igtsim.reading.column_names import NAMES, simplified


@dataclass(frozen=True)
class Layout:
    name: str
    signature: tuple[str, ...] = ()  # columns that give the program away
    names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # tried before NAMES
    decks_from_one: bool = False
    cards: str = ""  # if set, a row that lacks this response and adds nothing to the count of trials is another screen
    screens: bool = False  # there is a row for each screen, and the trial column counts them all


TRIAL_TABLE = Layout("trial table", ("participant", "trial", "deck", "win|net", "loss|net"))
LAYOUTS = (
    Layout(
        "Inquisit",
        ("(values)?cardsselected",),
        {
            "participant": ("subject", "(script)?subjectid"),
            "session": ("(script)?sessionid",),
            "trial": ("(values)?cardsselected",),  # trialnum counts the feedback screens too
            "deck": ("response",),
            "win": ("(values)?gain",),
            "loss": ("(values)?loss",),
        },
        decks_from_one=True,
        cards="deck",
    ),
    Layout("PEBL", ("subnum", "trialnum", "chosendeck|resp"), decks_from_one=True),
    TRIAL_TABLE,
    Layout(
        "PsychoPy",
        (".*thisn",),
        {"loop": (".+thisn", "thisn"), "deck": ("deck", "choice|chosendeck", ".*clickedname")},
    ),
    Layout("jsPsych", ("trialtype", "trialindex"), screens=True),
    Layout(
        "E-Prime", ("experiment(name)?", "subject", ".+resp"), {"deck": (*NAMES["deck"][:2], ".+(?<!c)resp", ".+resp")}
    ),
    Layout("hBayesDM", ("subjid", "choice|deck", "gain", "loss")),
    Layout("table"),
)


@cache
def _any_name() -> re.Pattern[str]:
    """It is slow to compile, and a worker never needs it."""
    own = (chain(layout.signature, *layout.names.values()) for layout in LAYOUTS)
    return re.compile("|".join(chain(*NAMES.values(), *own)))


@lru_cache(4096)
def is_known_name(name: str) -> bool:
    """Whether some layout has a column of this name."""
    return _any_name().fullmatch(simplified(name)) is not None


@dataclass(frozen=True)
class Headerless:
    """A layout without a header. It is known by a sum that holds in every row."""

    layout: Layout
    names: tuple[str, ...]
    adds_up: Callable[[Mapping[str, Any]], Any]


HEADERLESS = (
    Headerless(
        Layout("PsyToolkit", decks_from_one=True),
        ("rt", "deck", "fee due", "before", "balance", "win", "loss"),
        lambda c: abs(c["before"] + c["win"] - abs(c["loss"]) * c["fee due"] - c["balance"]) < 0.005,
    ),
    Headerless(
        Layout("PEBL", decks_from_one=True),
        ("participant", "trial", "deck", "win", "loss", "net", "sum", "clock", "rt"),
        lambda c: abs(c["win"] - abs(c["loss"]) - c["net"]) < 0.005,
    ),
)
