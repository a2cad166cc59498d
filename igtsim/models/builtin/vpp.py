"""Value-Plus-Perseveration."""

from typing import Any

import numpy as np

from igtsim.models.builtin.prospect import CONSISTENCY, LEARNING_RATE, LOSS_AVERSION, SHAPE, utility
from igtsim.models.model import Model
from igtsim.models.parameter import Parameter


def start(p: Any) -> dict[str, Any]:
    return {"E": np.zeros(4), "P": np.zeros(4)}


def learn(p: Any, s: Any, k: int, win: float, loss: float) -> dict[str, Any]:
    net = win - loss
    value, u = s.E[k], utility(p, net)
    s.E[k] += p.a * (u - value)
    s.P *= p.d
    s.P[k] += p.eps_pos if net >= 0 else p.eps_neg
    return {"value": value, "utility": u, "prediction_error": u - value}


def choose(p: Any, s: Any, t: int) -> Any:
    theta = 3**p.c - 1
    return theta * p.w_ev * s.E + theta * (1 - p.w_ev) * s.P


parameters = [
    SHAPE,
    LOSS_AVERSION,
    LEARNING_RATE,
    CONSISTENCY,
    Parameter("d", 0, 1, "how much perseveration is kept from trial to trial"),
    Parameter("eps_pos", -1, 1, "urge to stay (above 0) or switch after a net win", limits=(-10, 10)),
    Parameter("eps_neg", -1, 1, "urge to stay (above 0) or switch after a net loss", limits=(-10, 10)),
    Parameter("w_ev", 0, 1, "weight of expected value against perseveration"),
]
# Where perseveration never fades, it counts choices, and must be weighed very lightly. The likelihood often has its
# highest peak there, although that holds next to none of the posterior.
starts = [
    {"A": A, "w": w, "a": a, "c": c, "d": 1, "eps_pos": 0, "eps_neg": 0, "w_ev": w_ev}
    for A, w, a, c, w_ev in [
        (0.5, 1.5, 0.03, 2.75, 0.95),
        (0.1, 0.25, 0.03, 2.75, 0.95),
        (0.1, 4.5, 0.03, 2.75, 0.95),
        (0.1, 0.25, 0.003, 4.75, 0.99),
        (0.1, 4.5, 0.003, 4.75, 0.99),
    ]
]
model = Model(
    "vpp", parameters, start, learn, choose, "Value-Plus-Perseveration (Worthy, Pang and Byrne, 2013)", starts=starts
)
