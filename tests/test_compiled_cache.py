"""Compiled code on disk: shared by processes and machines, and never trusted when damaged."""

import os
import subprocess
import sys

import pytest

TYPES = ["float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16"]
# Each process saves when all have compiled, which is the moment at which they collide.
SCRIPT = """
import pathlib, sys, time
import numpy as np
from numba.core import event
from igtsim.jit import compiled

@compiled
def total(values):
    return values[4] * 9

class Wait(event.Listener):
    def on_start(self, _):
        pass

    def on_end(self, happening):
        if happening.data["dispatcher"] is total:
            pathlib.Path(f"{sys.argv[2]}.ready").touch()
            deadline = time.monotonic() + 120
            while len(list(pathlib.Path().glob("*.ready"))) < int(sys.argv[1]) and time.monotonic() < deadline:
                time.sleep(0.001)

event.register("numba:compile", Wait())
print(*(int(total(np.arange(9, dtype=name))) for name in sys.argv[2:]), "compiled", len(total.stats.cache_misses))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def start(*types, together=1, **variables):
        environment = os.environ | {"IGTSIM_CACHE": str(tmp_path / "cache")} | variables
        command = [sys.executable, "script.py", str(together), *types]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    return start


def output(process):
    return process.communicate()[0].strip()


def test_eight_first_runs_at_once_each_leave_their_own_code(start):
    processes = [start(name, together=8) for name in TYPES]
    assert [output(process) for process in processes] == ["36 compiled 1"] * 8
    assert output(start(*TYPES)) == "36 " * 8 + "compiled 0"


def test_a_damaged_cache_is_rebuilt(start, tmp_path):
    output(start("float64"))
    for damage in (lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes(255 - x for x in b[900:950]) + b[950:]):
        for path in filter(os.path.isfile, (tmp_path / "cache").rglob("*")):
            path.write_bytes(damage(path.read_bytes()))
        assert output(start("float64")) == "36 compiled 1"
    assert output(start("float64")) == "36 compiled 0"


def test_each_kind_of_processor_has_its_own_folder(start, tmp_path):
    assert output(start("float64")) == output(start("float64", NUMBA_CPU_NAME="generic")) == "36 compiled 1"
    assert len({path.parent for path in (tmp_path / "cache").rglob("*") if path.is_file()}) == 2


def test_an_edit_to_a_called_function_in_another_file_is_noticed(tmp_path):
    caller = "from helper import step\nfrom igtsim.jit import compiled\nprint(compiled(lambda x: step(x))(1))"
    (tmp_path / "caller.py").write_text(caller)
    environment = os.environ | {"IGTSIM_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    for added in (1, 2):
        (tmp_path / "helper.py").write_text(f"from igtsim.jit import inlined\nstep = inlined(lambda x: x + {added})")
        printed = subprocess.check_output([sys.executable, "caller.py"], cwd=tmp_path, env=environment)
        assert int(printed) == 1 + added
