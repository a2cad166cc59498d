"""Calling a compiled program: its data, its methods and its output."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from igtsim.arrays import Floats
from igtsim.errors import RunError
from igtsim.stan.processes import last_words, run

Columns = dict[str, Floats]


class ChainFailure(RunError):
    """CmdStan gave no draws for these trials and this model."""


def write_data(data: Mapping[str, object], scratch: Path) -> None:
    (scratch / "data.json").write_text(json.dumps(data))


def nuts(binary: Path, warmup: int, kept: int, seed: int, scratch: Path, *options: str) -> Columns:
    """One chain on the data in `scratch`. `options` are further arguments for CmdStan."""
    method = ["sample", f"num_warmup={warmup}", f"num_samples={kept}", "random", f"seed={seed}"]
    return _call(binary, [*method, *options], scratch)


def log_prob(binary: Path, unconstrained: Floats, scratch: Path) -> Floats:
    """The log density, with no Jacobian, at each column of `unconstrained`."""
    (scratch / "points.json").write_text(json.dumps({"params_r": unconstrained.T.tolist()}))
    return _call(binary, ["log_prob", f"unconstrained_params={scratch / 'points.json'}", "jacobian=0"], scratch)["lp__"]


def read_output(output: Path) -> Columns:
    """The whole rows of an output file. A chain that is running, or was stopped, may have written half of one more."""
    try:
        lines = output.read_text("latin-1").split("\n")[:-1]
        header, *rows = (line for line in lines if line and line[0] != "#")
        if not rows:
            raise ChainFailure(f"Stan's output {output} has no draws. A chain writes none during its warm-up.")
        return dict(zip(header.split(","), np.loadtxt(rows, delimiter=",", ndmin=2).T, strict=True))
    except (OSError, ValueError) as error:
        raise ChainFailure(f"Stan's output could not be read. Is the disk full? ({error})") from error


def _call(binary: Path, method: list[str], scratch: Path) -> Columns:
    output = scratch / "output.csv"
    files = ["data", f"file={scratch / 'data.json'}", "output", f"file={output}", "sig_figs=17"]
    result = run([binary, *method, *files], scratch)
    if result.returncode:
        raise ChainFailure(f"Stan failed: {last_words(result)}")
    return read_output(output)
