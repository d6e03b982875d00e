"""Counts the instructions that the layer adds to one 8-byte send and its receive. Run with -s to print them."""
import re
import subprocess
from pathlib import Path

import pytest

MESSAGE_COUNT = 3200
MAX_INCREASE = 1.03
# For a Release build with GCC 12 on x86-64, on Debian's Open MPI. docs/performance.md shows the same values.
BASELINE = {
    ("blocking", "fixed"): 459, ("blocking", "counting"): 501, ("blocking", "random"): 924,
    ("window", "fixed"): 396, ("window", "counting"): 448, ("window", "random"): 878,
}


@pytest.fixture(scope="module")
def count_added(mpis, mpisafe, run_command, tmp_path_factory):
    cache = (mpisafe.path.parents[1] / "CMakeCache.txt").read_text()
    compiler = re.search(r"(?m)^CMAKE_CXX_COMPILER:\w+=(.*)", cache)[1]
    description = subprocess.run([compiler, "-v"], capture_output=True, text=True).stderr
    mpi = next((mpi for mpi in mpis if mpi.manifest["version"].startswith("Open MPI 4.1")), None)
    if not (mpi and "gcc version 12." in description and "Target: x86_64" in description
            and "CMAKE_BUILD_TYPE:STRING=Release\n" in cache and "MPISAFE_SANITIZE:STRING=\n" in cache):
        pytest.skip("the baseline is for another build")
    program = mpi.compile(Path(__file__).parent / "cost/to_self.c", "-O2")
    directory = tmp_path_factory.mktemp("callgrind")

    def count(form, tags, **env):
        result = run_command("valgrind", "--quiet", "--tool=callgrind", "--toggle-collect=counted",
                             "--callgrind-out-file=counts", program, form, tags, MESSAGE_COUNT, cwd=directory,
                             env={"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": "1",
                                  "LD_LIBRARY_PATH": str(mpi.layer.parent), **env})
        assert result.returncode == 0, result.stderr
        return int(re.search(r"(?m)^totals: (\d+)", (directory / "counts").read_text())[1]) / MESSAGE_COUNT

    return lambda form, tags, **env: count(form, tags, LD_PRELOAD=mpi.layer.name, **env) - count(form, tags)


@pytest.mark.parametrize("form, tags", BASELINE)
def test_added_instructions_stay_within_the_baseline(count_added, form, tags):
    added = count_added(form, tags)
    print(f"{form}, {tags} tags: the layer adds {added:.0f}")
    assert BASELINE[form, tags] / 2 < added <= BASELINE[form, tags] * MAX_INCREASE


def test_disabled_fast_paths_exceed_the_baseline(count_added):
    assert count_added("window", "fixed", MPISAFE_TEST_FAST_PATHS="0") > BASELINE["window", "fixed"] * 1.5
