"""How the cost of a hierarchical fit grows with the sample, and how it falls with a second core."""

import json
import os
import subprocess
import sys
import time

import pandas as pd
import pytest

import igtsim
from igtsim.population.realistic import realistic
from igtsim.reporting.blocks import Section, Table

COLUMNS = ["people", "CPU s", "clock s", "million likelihoods", "least ESS", "log evidence", "error", "peak MiB"]
CAPTION = "The CPU time is the fit's with its summaries. The clock's and the memory are the whole command's."


def measured(data, model, out, jobs=1, *more):
    options = ["--models", model, "--effects", "none", "--jobs", str(jobs), "--out", out, *more]
    command, start = [sys.executable, "-m", "igtsim", "hierarchical", data, *options], time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    clock, (fit,) = time.perf_counter() - start, pd.read_csv(out / "population_evidence.csv").itertuples()
    (seconds,) = json.loads((out / "run.json").read_text())["cpu_seconds"].values()
    found = fit.likelihoods / 1e6, fit.chain_ess, fit.log_evidence, fit.se, usage.ru_maxrss / 1024
    row = dict(zip(COLUMNS, (len(pd.read_csv(out / "left_out.csv")), seconds, clock, *found), strict=True))
    print(row, fit.warning, flush=True)
    assert status == 0
    return {"model": model} | row | {"reliable": fit.reliable}


def section(title, finding, rows):
    flags = [f" {row['model']} is flagged on {row['people']:,} people." for row in rows if not row["reliable"]]
    table = pd.DataFrame(rows)
    table["log evidence"] = table["log evidence"].map("{:.2f}".format)
    return Section(title, [finding + "".join(flags)], [Table(table, CAPTION)])


@pytest.fixture(scope="module")
def found(publish, data_folder, tmp_path_factory):
    for model in ("pvl_delta", "vpp"):  # compiles
        measured(data_folder / "steingroever2015", model, tmp_path_factory.mktemp(model), 1, "--participants", "4")
    sections = []
    yield sections
    publish("Hierarchical fits of large samples", " ".join(own.findings[0] for own in sections), sections)


def test_ten_times_the_people(found, tmp_path):
    truth, rows = realistic(igtsim.get_model("pvl_delta"))["pvl_delta"], []
    population = {key: truth[key] for key in ("mu", "sigma", "correlation")}
    for people in (500, 5000):
        igtsim.simulate("pvl_delta", people, population=population)[0].to_csv(tmp_path / "trials.csv", index=False)
        rows.append(measured(tmp_path / "trials.csv", "pvl_delta", tmp_path / str(people)))
    few, many = rows
    finding = (
        f"Under PVL-Delta, 5,000 simulated people take {many['CPU s'] / few['CPU s']:.1f} times as long as 500, "
        f"with the evidence, in {many['peak MiB']:,.0f} MiB."
    )
    found.append(section("Growth", finding, rows))
    assert few["reliable"] and many["reliable"] and many["peak MiB"] < 2048


def test_the_pool(found, data_folder, tmp_path):
    rows = [measured(data_folder / "steingroever2015", model, tmp_path / model) for model in ("pvl_delta", "vpp")]
    finding = f"The pool takes {rows[0]['CPU s']:.0f} CPU seconds under PVL-Delta and {rows[1]['CPU s']:.0f} under VPP."
    found.append(section("The pool", finding, rows))
    assert all(row["reliable"] for row in rows)


def test_two_cores(found, data_folder, tmp_path):
    data, rows = data_folder / "ahn2014" / "IGTdata_healthy_control.txt", []
    for model in ("pvl_delta", "vpp"):
        one, two = (measured(data, model, tmp_path / f"{model}{jobs}", jobs) | {"jobs": jobs} for jobs in (1, 2))
        assert one["log evidence"] == two["log evidence"]
        rows += [one, two]
    small, large = (rows[n]["clock s"] / rows[n + 1]["clock s"] for n in (0, 2))
    finding = f"On two cores, the 48 controls are {small:.2f} times as fast under PVL-Delta and {large:.2f} under VPP."
    found.append(section("Two cores", finding, rows))
