"""For each world and analysis: how often an effect is named that is not there, and how the true one is estimated."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from igtsim.studies.effects.rates import FOUND, mean, rate, simulated_strength
from igtsim.studies.frame.measures import Measure, measures_table
from igtsim.studies.frame.result import Tables

KEYS = ["model", "world", "analysis"]


def all_tables(rows: Tables, participants: int) -> Tables:
    if (effects := rows["effects"]).empty:
        return {"fits": rows["fits"]}
    effects = effects.assign(found=simulated_strength(effects) > FOUND)
    worlds = pd.DataFrame(
        dict(zip(KEYS, key, strict=True)) | {"participants": participants} | _summary(own)
        for key, own in effects.groupby(KEYS, sort=False)
    )
    return {"worlds": worlds, "effects": effects, "fits": rows["fits"], "measures": measures_table(_measures(worlds))}


def _summary(effects: pd.DataFrame) -> dict[str, Any]:
    """A sample's tests are not independent, so each sample counts once."""
    empty, real = effects[~effects["with_effect"]], effects[effects["true_value"] != 0]
    others = effects[effects["with_effect"] & (effects["true_value"] == 0)]
    return {
        **rate("false_effect", empty.groupby("sample")["found"].any()),
        **rate("leak", others.groupby("sample")["found"].any()),
        "parameter": next(iter(real["parameter"]), None),
        "true_value": real["true_value"].mean(),
        **rate("power", real["found"] & (np.sign(real["mean"]) == np.sign(real["true_value"]))),
        **mean("estimate", real["mean"]),
        **rate("coverage", real["true_value"].between(real["lower"], real["upper"])),
    }


def _measures(worlds: pd.DataFrame) -> Iterator[Measure]:
    for row in worlds.dropna(subset="estimate_se").itertuples():
        name = f"{row.model}, {row.world}, {row.analysis}: mean estimate"
        yield Measure(name, row.estimate, row.estimate_se, row.power_samples - 1)
