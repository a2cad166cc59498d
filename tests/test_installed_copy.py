import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]


def test_the_docs_model_runs_from_an_installed_copy_with_two_workers(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([*install, "--target", site, ROOT], check=True, capture_output=True)
    installed = set(site.rglob("*"))
    work.mkdir()
    example = Path(shutil.copy(ROOT / "examples/two_rates.py", work))
    assert example.read_text() in (ROOT / "docs/your-own.md").read_text(encoding="utf-8")
    (work / "study.toml").write_text('kind = "parameter_recovery"\nmodels = ["two_rates.py"]\nparticipants = 100')

    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}

    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], cwd=work, env=environment, capture_output=True, text=True)

    assert str(site) in python("-c", "import igtsim; print(igtsim.__file__)").stdout
    done = python("-m", "igtsim", "run", "study.toml", "--jobs", "2", "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(pd.read_csv(work / "out/fits.csv").query("model == 'two_rates'")) == 100
    assert list((site / "igtsim/runs/suite").glob("*.toml"))
    assert set(site.rglob("*")) == installed  # so a read-only install is no obstacle


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"IGTSIM_CACHE": str(tmp_path / "file/cache"), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-m", "igtsim", "simulate", "ev", "--participants", "1"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert {path.name for path in tmp_path.iterdir()} == {"file", "trials.csv", "trials_truth.csv"}
