"""Absolute fit: does a fitted model describe a person at all? The tables, from the rows of `replay`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from igtsim.studies.common.result import Tables
from igtsim.studies.common.sessions import game_keys, per_person
from igtsim.task import DECKS

BLOCK = 20  # trials
EVERYONE = "everyone"
_BY_PERSON = ("accuracy", "baseline_accuracy", "log_bf_baseline", "se", "reliable")
_SCORES = ("accuracy", "baseline_accuracy", "accuracy_gain", "log_bf_baseline")


def absolute_fit_tables(rows_by_table: Tables, groups: Mapping[str, str]) -> Tables:
    """`predictions` by game; `absolute_fit` and `deck_shares` by group, with errors from the spread of people."""
    predictions, simulations = rows_by_table["predictions"], rows_by_table["simulations"]
    keys = [*game_keys(predictions), "model"]
    games = predictions.merge(simulations, on=keys, how="left")
    people = per_person(games)
    people["accuracy_gain"] = people["accuracy"] - people["baseline_accuracy"]
    summaries, shares = [], []
    for group, model, own in _by_group(people, groups):
        usable = own.dropna(subset=["accuracy", "squared_gap"])
        summaries.append({"group": group, "model": model, **_summary(usable), "left_out": len(own) - len(usable)})
        shares += [{"group": group, "model": model, **row} for row in _share_rows(usable)]
    columns = ["group", "model", "block", "deck", "participants"]
    columns += [name + end for name in ("observed", "simulated", "gap") for end in ("", "_se")]
    return {
        "predictions": games[[*keys, *_BY_PERSON]],
        "absolute_fit": pd.DataFrame(summaries),
        "deck_shares": pd.DataFrame(shares, columns=columns),
    }


def _by_group(people: pd.DataFrame, groups: Mapping[str, str]) -> Iterator[tuple[str, str, pd.DataFrame]]:
    labels = people["participant"].map(groups) if len(groups) else pd.Series(EVERYONE, people.index)
    for group, members in people.groupby(labels, sort=False):
        for model, own in members.groupby("model", sort=False):
            yield str(group), str(model), own


def _summary(people: pd.DataFrame) -> dict[str, Any]:
    row: dict[str, Any] = {"participants": len(people), "unreliable": int((~people["reliable"].astype(bool)).sum())}
    for score in _SCORES:
        row |= {score: people[score].mean(), f"{score}_se": people[score].sem()}
    row["beats_baseline"] = int((people["log_bf_baseline"] > 0).sum())
    chance = pd.Series([((shares - 1 / len(DECKS)) ** 2).mean() for shares in people["observed"]], dtype=float)
    for name, squares in (("rms_gap", people["squared_gap"]), ("chance_rms_gap", chance)):
        # The error is how far the root moves when the mean moves by its own: that stays finite at zero.
        mean = np.maximum(squares.mean(), 0.0)
        row |= {name: np.sqrt(mean), f"{name}_se": np.sqrt(mean + squares.sem()) - np.sqrt(mean)}
    return row


def _share_rows(people: pd.DataFrame) -> list[dict[str, Any]]:
    """Each block averages over the people who reached it."""
    if people.empty:
        return []
    cells = np.concatenate([np.arange(np.size(shares)) for shares in people["observed"]])
    long = pd.DataFrame({name: np.concatenate(list(people[name])) for name in ("observed", "simulated")})
    by_cell = long.assign(gap=long["simulated"] - long["observed"]).groupby(cells)
    table = by_cell.mean().join(by_cell.sem().add_suffix("_se")).assign(participants=by_cell.size())
    return [
        {"block": cell // len(DECKS) + 1, "deck": DECKS[cell % len(DECKS)], **row}
        for cell, row in enumerate(table.to_dict("records"))
    ]
