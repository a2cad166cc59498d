"""Outcome-Representation Learning."""

from typing import Any

import numpy as np

from igtsim.models.model import Model
from igtsim.models.parameter import Parameter


def start(p: Any) -> dict[str, Any]:
    return {"E": np.zeros(4), "F": np.zeros(4), "P": np.zeros(4)}


def learn(p: Any, s: Any, k: int, win: float, loss: float) -> dict[str, Any]:
    net, value, frequency = win - loss, s.E[k], s.F[k]
    rate, other_rate = (p.a_rew, p.a_pun) if net >= 0 else (p.a_pun, p.a_rew)
    s.E[k] += rate * (net - value)
    for deck in range(4):
        if deck == k:
            s.F[deck] += rate * (np.sign(net) - s.F[deck])
        else:
            s.F[deck] += other_rate * (-np.sign(net) / 3 - s.F[deck])
    s.P[k] = 1
    s.P *= 3**-p.K
    errors = {"prediction_error": net - value, "frequency_error": np.sign(net) - frequency}
    return {"value": value, "utility": net, **errors}


def choose(p: Any, s: Any, t: int) -> Any:
    return s.E + p.beta_f * s.F + p.beta_p * s.P


parameters = [
    Parameter("a_rew", 0, 1, "learning rate after a net win"),
    Parameter("a_pun", 0, 1, "learning rate after a net loss"),
    Parameter("K", 0, 5, "how fast perseverance fades", limits=(0, 20)),
    Parameter("beta_f", -10, 10, "weight of how often a deck wins", limits=(-100, 100)),
    Parameter("beta_p", -10, 10, "weight of perseverance", limits=(-100, 100)),
]
# Thin peaks lie where perseverance never fades, and where slow learning meets a heavy weight.
starts: list[dict[str, float]] = [
    {"K": 0, "beta_p": 0},
    {"a_rew": 0.01, "a_pun": 0.01, "beta_f": 10},
    {"a_rew": 0.5, "a_pun": 0.5, "K": 0, "beta_f": 1, "beta_p": 0},
]
model = Model(
    "orl", parameters, start, learn, choose, "Outcome-Representation Learning (Haines et al., 2018)", starts=starts
)
