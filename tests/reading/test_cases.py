"""Look-alikes of labs' files: each run of cases.csv gives what that table says."""

import csv
import shlex
from pathlib import Path

import pandas as pd
import pytest

MORE = Path(__file__).parent / "samples" / "more"
CASES = list(csv.DictReader((MORE / "cases.csv").read_text().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['path']} {case['options']}")
def test_case(command, expected, case):
    """Where a refusal would be allowed too, only the two tasks in one file get one."""
    table, said = command(MORE / case["path"], *shlex.split(case["options"]))
    kind, _, text = case["expect"].removesuffix(" or refusal").partition(": ")
    if (case["path"], case["options"]) == ("two_tasks.csv", ""):
        kind, text = "refusal", "--where task=igt"
    if kind == "refusal":
        assert table is None
        assert text in said
        return
    assert table is not None, said
    if kind == "net":
        expected = expected.assign(net=expected["win"] - expected["loss"]).drop(columns=["win", "loss"])
    if kind == "sessions":
        assert table["session"].unique().tolist() == ["1", "2"]
        table = table[table.pop("session") == "1"].reset_index(drop=True)
    pd.testing.assert_frame_equal(table, expected)
