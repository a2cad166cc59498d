"""Five million rows: time should grow as the rows do, and memory stay within 2 GiB. Run with -s to see the figures."""

import subprocess
import sys

import numpy as np
import pytest

from igtsim.task import DECKS

# A process of its own, so that the peak is the reader's. On Linux, getrusage would count the parent's memory too.
READ = """
import pathlib, re, sys, time
from igtsim.reading import read_trials
start = time.process_time()
table = read_trials(sys.argv[1]).table
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(len(table), time.process_time() - start, int(peak) / 1024)
"""


def measure(path, rows):
    rng = np.random.default_rng(1)
    wins, losses = (100, 100, 50, 50), rng.integers(50, size=(4, 100)) * 25
    endings = [[f",{k + 1},{DECKS[d]},{wins[d]},{losses[d, k]}\n" for d in range(4)] for k in range(100)]
    with path.open("w") as file:
        file.write("participant,trial,deck,win,loss\n")
        for person in range(rows // 100):
            file.writelines(f"p{person}{endings[k][d]}" for k, d in enumerate(rng.integers(4, size=100).tolist()))
    output = subprocess.run([sys.executable, "-c", READ, path], check=True, capture_output=True, text=True).stdout
    path.unlink()
    read, seconds, peak = map(float, output.split())
    assert read == rows
    print(f"\n{rows:,} rows: {seconds:.1f} CPU s, peak {peak:.0f} MiB")
    return seconds, peak


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_five_million_rows(tmp_path):
    small, _ = measure(tmp_path / "trials.csv", 500_000)
    large, peak = measure(tmp_path / "trials.csv", 5_000_000)
    print(f"ten times the rows took {large / small:.1f} times as long")
    assert peak < 2048
