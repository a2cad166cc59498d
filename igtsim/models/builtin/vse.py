"""Value plus Sequential Exploration."""

from typing import Any

import numpy as np

from igtsim.models.builtin.prospect import CONSISTENCY, SHAPE
from igtsim.models.model import Model
from igtsim.models.parameter import Parameter


def start(p: Any) -> dict[str, Any]:
    return {"E": np.zeros(4), "Q": np.full(4, p.phi)}


def learn(p: Any, s: Any, k: int, win: float, loss: float) -> dict[str, Any]:
    value = s.E[k]
    s.E *= p.decay
    u = (win**p.A if win > 0 else 0) - (loss**p.A if loss > 0 else 0)
    s.E[k] += u
    s.Q += p.a * (p.phi - s.Q)
    s.Q[k] = 0
    return {"value": value, "utility": u, "prediction_error": u - value}


def choose(p: Any, s: Any, t: int) -> Any:
    return (3**p.c - 1) * (s.E + s.Q)


parameters = [
    SHAPE,
    Parameter("decay", 0, 1, "how much value is kept from trial to trial"),
    Parameter("a", 0, 1, "how fast the urge to explore a deck returns"),
    Parameter("phi", -10, 10, "exploration bonus: above 0 seeks decks not taken lately", limits=(-100, 100)),
    CONSISTENCY,
]
starts = [{"a": 0, "phi": 0.6}]  # a thin peak lies where the urge to explore hardly returns
model = Model(
    "vse", parameters, start, learn, choose, "Value plus Sequential Exploration (Ligneul, 2019)", starts=starts
)
