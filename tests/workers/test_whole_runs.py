import signal
import subprocess
import sys
from pathlib import Path

import pytest

import igtsim

MODEL = Path(__file__).parents[2] / "examples/two_rates.py"


def test_a_cluster_that_loses_a_worker_gives_the_local_tables(cluster):
    study = {"kind": "parameter_recovery", "models": [str(MODEL)], "participants": 120}

    def kill_one_midway(done, total):
        if total / 5 < done < total and cluster.workers[0].poll() is None:
            cluster.workers[0].kill()

    remote = igtsim.run(study, scheduler=cluster.address, progress=kill_one_midway)
    assert cluster.workers[0].poll() is not None
    local = igtsim.run(study, jobs=1)
    assert all(remote[name].equals(local[name]) for name in local)


KILLED = """
import os, signal, sys, time, igtsim
def stop(done, total):
    if done == total // 2:
        time.sleep(0.6)  # cases are saved every half second, and a fast machine needs less for them all
    if done > 0.8 * total:
        os.kill(os.getpid(), signal.SIGKILL)
igtsim.run(sys.argv[1], out=sys.argv[2], jobs=1, progress=stop)
"""


@pytest.mark.posix
def test_a_killed_study_resumes_to_the_tables_of_an_unbroken_one(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text('kind = "parameter_recovery"\nmodels = ["pvl"]\nparticipants = 150')
    killed = subprocess.run([sys.executable, "-c", KILLED, study, tmp_path / "broken"])
    assert killed.returncode == -signal.SIGKILL
    seen = []
    igtsim.run(study, out=tmp_path / "broken", jobs=1, progress=lambda done, total: seen.append(done))
    igtsim.run(study, out=tmp_path / "whole", jobs=1)
    assert 75 < seen[0] < 150
    tables = list((tmp_path / "whole").glob("*.csv"))
    assert tables and all(path.read_bytes() == (tmp_path / "broken" / path.name).read_bytes() for path in tables)
