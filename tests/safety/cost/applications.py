"""applications.py [PAIRS]: the layer's cost under Debian's mpi4py, LAMMPS and HPC Challenge, on two ranks of Open MPI.

Plain and checked launches take turns at going first. Prints the median of the pairs' ratios, and its quartiles.
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
MPISAFE = Path(os.environ.get("MPISAFE_BUILD", HERE.parents[2] / "build")).resolve() / "bin/mpisafe"
# Each command, and whether it prints its own time.
PROGRAMS = {
    "mpi4py, 8 B": (["/usr/bin/python3", HERE / "ping_pong.py", "8"], True),
    "mpi4py, 64 KiB": (["/usr/bin/python3", HERE / "ping_pong.py", "65536"], True),
    "LAMMPS": (["lmp", "-in", "in.melt", "-log", "none"], False),
    "HPC Challenge": (["hpcc"], False),
}


def seconds(command, times_itself, checked, folder):
    layer = [MPISAFE, "exec", "--mpi", "openmpi"] if checked else []
    start = time.perf_counter()
    output = subprocess.run(["mpirun.openmpi", "-n", "2", "--bind-to", "core", *layer, *command], cwd=folder,
                            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
                            check=True, capture_output=True, timeout=600).stdout
    return float(output) if times_itself else time.perf_counter() - start


with tempfile.TemporaryDirectory() as scratch:
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    Path(scratch, "in.melt").write_text(melt + "run 1250\n")
    Path(scratch, "hpccmemf.txt").write_text("Process=16\n")
    for name, program in PROGRAMS.items():
        ratios = []
        for pair in range(int(sys.argv[1]) if sys.argv[1:] else 15):
            taken = {checked: seconds(*program, checked, scratch) for checked in (pair % 2 == 0, pair % 2 != 0)}
            ratios.append(taken[True] / taken[False])
        low, median, high = statistics.quantiles(ratios)
        print(f"{name}: {median:.3f} ({low:.3f} to {high:.3f})", flush=True)
