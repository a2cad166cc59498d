"""Whole commands: two workers against one, ten times the participants, one participant, and where the time goes."""

import cProfile
import pstats
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import igtsim
from igtsim.models.catalogue import PAPERS_MODELS
from igtsim.reporting.blocks import Section, Table

# Reports the main process's own peak memory, which the operating system's figure for a child mixes with its workers'.
MEASURED = """
import atexit, re, igtsim.cli
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
igtsim.cli.main()
"""
CHEAP = """
def estimate(log_likelihood, dimension, rng):
    import numpy as np

    points = rng.random((1000, dimension))
    values = log_likelihood(points)
    weights = np.exp(values - values.max())
    return values.max() + np.log(weights.mean()), 0.1, rng.choice(points, 200, p=weights / weights.sum())
"""
PARTS = {
    "likelihood": ("compiler/likelihood",),
    "mixtures: fitting, densities, drawing": (
        "core/student",
        "core/variates",
        "core/even_draws",
        "core/tiles",
        "core/search_steps",
    ),
    "rest of the sampler and the weights": (
        "core/draws",
        "core/history",
        "core/smc",
        "core/fitting",
        "core/resampling",
        "core/probit",
        "core/importance",
        "core/densities",
        "core/weight",
    ),
    "maximum likelihood": ("maximum",),
    "absolute fit": ("absolute_fit", "compiler/interpreter", "compiler/ensemble"),
}


def compare(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-c", MEASURED, "compare", "--models", ",".join(PAPERS_MODELS), *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, int(output.split()[-1]) / 1024


@pytest.fixture(scope="module")
def sections(publish):
    collected = []
    yield collected
    publish("Scale", "Whole commands, timed by the clock with the compile cache warm.", collected)


def test_one_participant(data_folder, sections, tmp_path):
    igtsim.read(data_folder / "steingroever2015").query("participant == '100_Subj_1'").to_csv(
        tmp_path / "one.csv", index=False
    )
    seconds = sorted(compare(tmp_path / "one.csv", "--out", tmp_path / str(run))[0] for run in range(3))[1]
    assert (tmp_path / "0/report.html").exists()
    sections.append(
        Section("One participant", [f"One participant takes {seconds:.1f} s, report included (median of three)."])
    )


def test_two_workers(data_folder, sections, tmp_path):
    pool = data_folder / "steingroever2015"
    one, two = (compare(pool, "--jobs", jobs, "--out", tmp_path / str(jobs))[0] for jobs in (1, 2))
    assert (tmp_path / "1/evidence.csv").read_bytes() == (tmp_path / "2/evidence.csv").read_bytes()
    serial = compare(pool, "--jobs", 1, "--out", tmp_path / "2")[0]  # a finished run has no case left to fit
    with ThreadPoolExecutor() as threads:
        pair = max(threads.map(lambda name: compare(pool, "--jobs", 1, "--out", tmp_path / name)[0], "ab"))
    findings = [
        f"The pool takes {one:.0f} s with one worker and {two:.0f} s with two: {one / two:.2f} times as fast.",
        f"With one worker, start-up, reading, the tables and the report take {serial:.1f} s.",
        f"Two unrelated one-worker runs at once take {pair:.0f} s, so this machine's two cores do "
        f"{2 * one / pair:.2f} times the work of one.",
    ]
    sections.append(Section("Workers", findings))


def test_regressors(data_folder, sections, tmp_path):
    pool = data_folder / "steingroever2015"
    plain = compare(pool, "--out", tmp_path / "plain")[0]
    seconds, memory = compare(pool, "--regressors", "--out", tmp_path / "regressors")
    rows = len(pd.read_csv(tmp_path / "regressors/regressors.csv", usecols=["trial"]))
    finding = (
        f"With {rows:,} rows of regressors the pool takes {seconds:.0f} s and {memory:.0f} MiB; without, {plain:.0f} s."
    )
    sections.append(Section("Regressors", [finding]))
    assert rows == len(PAPERS_MODELS) * len(igtsim.read(pool))


def test_ten_times_the_participants(sections, tmp_path):
    (tmp_path / "cheap.py").write_text(CHEAP)
    rows = []
    for people in (1000, 10_000):
        igtsim.simulate("pvl", people, parameters={"c": (0, 1)})[0].to_csv(tmp_path / "trials.csv", index=False)
        out = tmp_path / str(people)
        seconds, memory = compare(tmp_path / "trials.csv", "--estimator", tmp_path / "cheap.py", "--out", out)
        rows.append((people, seconds, memory, (out / "report.html").stat().st_size / 1e6))
    table = pd.DataFrame(rows, columns=["participants", "seconds", "main process, MiB", "report, MB"])
    how = (
        "Four models. A cheap estimator stands in for the core, whose cost is per case, so that it hides nothing else."
    )
    finding = f"Ten times the participants take {rows[1][1] / rows[0][1]:.1f} times as long, in {rows[1][2]:.0f} MiB."
    sections.append(Section("Participants", [finding], [Table(table, how)]))
    assert rows[1][2] < 1024 and rows[1][3] < 10


def test_profile(data_folder, sections):
    pool = igtsim.read(data_folder / "steingroever2015")
    igtsim.compare(pool, PAPERS_MODELS, participants=1, jobs=1)
    sample = pool[pool["participant"].isin(pool["participant"].unique()[::10])]
    with cProfile.Profile() as profile:
        igtsim.compare(sample, PAPERS_MODELS, jobs=1)
    seconds = dict.fromkeys([*PARTS, "numpy's own calls, tables and the rest"], 0.0)
    for (file, _, _), (_, _, own, *_) in pstats.Stats(profile).stats.items():
        seconds[
            next((part for part, names in PARTS.items() if any(name in file for name in names)), list(seconds)[-1])
        ] += own
    shares = (100 * pd.Series(seconds) / sum(seconds.values())).rename_axis("part").to_frame("percent")
    finding = f"The likelihood is {shares.loc['likelihood', 'percent']:.0f}% of the time."
    sections.append(
        Section(
            "Profile", [finding], [Table(shares, "Own time by source file, under cProfile, for a tenth of the pool.")]
        )
    )
    assert seconds["likelihood"] > 0
