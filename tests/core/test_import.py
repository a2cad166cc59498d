import subprocess
import sys


def test_importing_the_core_takes_no_large_block_of_memory():
    program = (
        "import tracemalloc, igtsim.core.importance; tracemalloc.start(); import igtsim.core.fitting; "
        "print(tracemalloc.get_traced_memory()[1])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 5_000_000
