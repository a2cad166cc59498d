"""Expectancy Valence."""

from typing import Any

import numpy as np

from igtsim.models.model import Model
from igtsim.models.parameter import Parameter


def start(p: Any) -> dict[str, Any]:
    return {"E": np.zeros(4)}


def learn(p: Any, s: Any, k: int, win: float, loss: float) -> dict[str, Any]:
    value, u = s.E[k], (1 - p.w) * win - p.w * loss
    s.E[k] += p.a * (u - value)
    return {"value": value, "utility": u, "prediction_error": u - value}


def choose(p: Any, s: Any, t: int) -> Any:
    return (t / 10) ** p.c * s.E


parameters = [
    Parameter("w", 0, 1, "attention to losses: 0.5 weighs losses and wins alike"),
    Parameter("a", 0, 1, "learning rate: the weight of the latest card"),
    Parameter("c", -2, 2, "consistency: above 0, choices grow less random over time", limits=(-10, 10)),
]
starts = [{"w": 0.4, "a": 0.002, "c": 2}]  # a thin peak lies where slow learning meets a fast-growing consistency
model = Model("ev", parameters, start, learn, choose, "Expectancy Valence (Busemeyer and Stout, 2002)", starts=starts)
