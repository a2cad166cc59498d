"""What hBayesDM and igt-toolbox call the built-in models' parameters. Our `A` is hBayesDM's `alpha`, not its `A`."""

from igtsim.models.catalogue import builtin_twin
from igtsim.models.model import Model

_PROSPECT = {"w": ("lambda", "loss aversion"), "c": ("cons", "consistency")}
_NAMES = {
    "ev": {"w": ("", "attention weight"), "a": ("", "updating"), "c": ("", "consistency")},
    "pvl": _PROSPECT | {"A": ("alpha", "shape"), "a": ("A", "recency")},
    "pvl_delta": _PROSPECT | {"A": ("alpha", "shape"), "a": ("A", "update")},
    "vpp": _PROSPECT
    | {
        "A": ("alpha", "gain shape"),
        "a": ("A", "updating"),
        "d": ("K", "decay"),
        "eps_pos": ("epP", "pers gain"),
        "eps_neg": ("epN", "pers loss"),
        "w_ev": ("w", "expectancy weight"),
    },
    "orl": {
        "a_rew": ("Arew", "alphaRew"),
        "a_pun": ("Apun", "alphaPun"),
        "K": ("K", "persev"),
        "beta_f": ("betaF", "betaFreq"),
        "beta_p": ("betaP", "betaPers"),
    },
    "vse": {
        "A": ("", "sensitivity"),
        "decay": ("", "decay"),
        "a": ("", "accumExpl"),
        "phi": ("", "ExplBonus"),
        "c": ("", "Consistency"),
    },
}


def other_names(model: Model, parameter: str) -> tuple[str, str]:
    """In hBayesDM and in igt-toolbox; empty where that program has no such model."""
    return _NAMES.get(builtin_twin(model), {}).get(parameter, ("", ""))
