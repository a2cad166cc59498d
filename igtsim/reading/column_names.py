"""What the columns of trial data are called.

Names are regular expressions, matched against a header's letters and digits in lower case. So words are found
however they are joined.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

ROLES = ("participant", "session", "trial", "deck", "win", "loss", "net", "balance")  # that a user may name
OPTIONAL = ("played", "available", "rt")  # a user may name these too, but they do not show that a row is a header
CORE = ("participant", "trial", "deck", "win", "loss")
OUTCOMES = ("win", "loss", "net", "balance")
_NUMBER = "(id|num|number|nr|no|n|index|idx)?"
_LOSS = "(loss|losses|lose|lost|penalty|penalties|punishment|fee|fine)"
_SUM = "(balance|total|bank|score|money|points|cash|funds|capital|credits?|earnings)"
_OF_CARD = "(trial|current|this|card|money|points)?"
_WIN = "(wins?|won|gains?|gained|rewards?|winnings)"
_MONEY = "amount|amt|money|cash|points|values?|usd|dollars?|euros?|trial|card|deck|received"
_PERSON = "participant|subject|subj|user|player"


def _words(needed: str, *beside: str) -> str:
    """A name that has a needed word, and around it only these, in any order: `TotalinBank`, `amount_of_win`."""
    other = "|".join(("igt|iowa|task|the|this|current|of|in|on|for|per|from", *beside))
    return f"(?:{other}){{0,3}}(?:{needed})(?:{other}|{needed}){{0,3}}"


_OFFERED = "(offered|onoffer|presented|shown|cued|highlighted)"
PLAY_OR_PASS = "play(ed)?(or)?pass(ed)?|pass(or)?play"
_RESPONSE = "resp|response|selection"
_KEY = _words(f"{_RESPONSE}|keys?|button|btn", _PERSON, "press|pressed|clicked|chosen|selected|code|keyboard|mouse")
_OUTCOME = "(trial)?(outcome|payoff|payout)|profit|result"
_WIN_OR_LOSS = f"{_WIN}(and|or|minus)?{_LOSS}|{_LOSS}(and|or)?{_WIN}"
_SOME_OUTCOME = _words(f"net|outcome|payoff|payout|{_WIN_OR_LOSS}", _MONEY, "result|change|profit")
_SOME_SUM = _words(_SUM, "running|new|cum|cumulative|accumulated|after|end|amount|account|sofar", _PERSON)
# For each role, from the surest names to the least sure. Where two are equally sure, the amounts must decide.
NAMES = {
    "participant": (
        "participant",
        "(participant|subject|subj|sub|ppt|pp|vp)(id|num|number|nr|no|code|n)?|pid|sid|proband|versuchsperson|teilnehmer",
        "id",
        "(user|player|person|worker|pt|patient)id|prolificp?id|participante|sujeto|sujet",
        _words("participant|subject|subj", "id|num|number|nr|no|code|name|index"),
    ),
    "session": ("session", f"(session|sess|ses|visit|wave|sitting|occasion|timepoint|sitzung|messzeitpunkt){_NUMBER}"),
    "trial": (
        "trial",
        "trials?(num|number|nr|no|n|count|id)|trials|durchgang",
        "trial(index|idx)|round",
        _words("trial|round", "num|number|nr|no|count|counter|index"),
    ),
    "deck": (
        "deck",
        "choices?|decks|(chosen|selected|picked)deck|deck(choice|chosen|selected|selection|picked|num|number|id)|stapel"
        f"|{_OFFERED}deck|deck{_OFFERED}",
        _RESPONSE,
        "(chosen|selected|picked)(card|pile)?|(card|pile)(choice|chosen|selected|picked)|deck(name|label)|.*clickedname",
        _words("deck|choice|chosen|selected", _PERSON, _RESPONSE, "picked|clicked|card|key|trial|name|letter|index"),
        _KEY,
        "offer|offered",
    ),
    "win": (
        "win",
        "(wins?|won|gains?|rewards?|winnings)(amount)?|amountwon|gewinn",
        f"{_OF_CARD}(win|won|gain|reward)",
        _words(_WIN, _MONEY),
    ),
    "loss": (
        "loss",
        "(loss|losses|lose|lost|penalty|penalties|punishment|fee)(amount)?|amountlost|verlust",
        f"{_OF_CARD}{_LOSS}|(actual|applied|charged|paid){_LOSS}|{_LOSS}paid",
        _words(_LOSS, _MONEY),
    ),
    "net": (
        "net",
        "(trial)?net(outcome|gain|win|payoff|amount|reward|result|change|profit|value)?|netto",
        _OUTCOME,
        _SOME_OUTCOME,
    ),
    "balance": (
        f"balance|total|bank|after|kontostand|saldo|(values)?(running|current|new|cum|cumulative|total|bank){_SUM}"
        f"|{_SUM}(after|total|balance)|cum(ulative)?(net|outcome|payoff)?",
        _SUM,
        _SOME_SUM,
    ),
    "before": (f"before|{_SUM}before|(previous|prev|old|last){_SUM}",),
    "charged": (f"{_LOSS}(applied|applies|charged|due|flag|occurred|given|happened)|(is|has|apply){_LOSS}",),
    "played": (f"played|{PLAY_OR_PASS}", "(is|did|was)?(play(ed)?|passed)"),
    "available": ("available|availabledecks?|decks?available|decksonoffer",),
    "rt": (
        "rt",
        "(choice|deck|decision|response|resp)?(rt|(reaction|response|resp|decision)time|latency)(ms|msec|s|sec)?",
        ".*(choice|decks?|cards?|igt|selection|resp|response|key|keyboard|kb|mouse|stimulus|stim|slide\\d*|display\\d*)\\d*rt",
    ),
    "loan": ("borrow(ed)?|loans?",),
    "sample": (f"(study|site|lab|cohort|sample|dataset|cent(er|re)|country|school|group)(name|{_NUMBER})",),
    "block": (f"block{_NUMBER}",),
    "task": ("task(name|type)?|paradigm|(experiment|exp|game|test)(name)?",),
    "phase": ("(is)?practice|phase|stage|procedure|running|block(code|name|type)|trialtype|condition|(test)?part",),
}
# A column under a vague name, such as `score`, may hold anything. It counts as a check only if it partly adds up.
VAGUE = f"(?!({NAMES['net'][1]}|net|{NAMES['balance'][0]})$)({_SOME_OUTCOME}|{_OUTCOME}|{_SOME_SUM})"
# Every screen of every task has one of these.
RESPONSE = f"{_RESPONSE}|{_KEY}"


@lru_cache(maxsize=4096)
@lru_cache(4096)
def simplified(name: str) -> str:
    """`Win ($)`, `WIN` and ` win` are one name."""
    text = unicodedata.normalize("NFKC", name[:100]).casefold()
    return re.sub(r"(?<=.)[(\[].*[)\]]$|[\W_]", "", text)


def columns_named(name: str, names: Sequence[str]) -> list[int]:
    """The columns spelled just so, or else those that differ only in letter case and punctuation."""
    exact = [k for k, other in enumerate(names) if other == name.strip()]
    return exact or [k for k, other in enumerate(names) if simplified(other) == simplified(name) != ""]


def fits(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, simplified(name)) is not None


def is_named_for(role: str, name: str) -> bool:
    return fits("|".join(NAMES[role]), name)


def columns_for(role: str, names: Sequence[str]) -> list[int]:
    """The surest first."""
    return [k for pattern in NAMES[role] for k, name in enumerate(names) if fits(pattern, name)]
