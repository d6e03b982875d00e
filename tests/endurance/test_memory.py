"""The layer's memory over a long run, and as ranks grow. MPISAFE_TEST_FULL=1 gives the full sizes; -s shows figures."""
import json
import os
import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
FULL = os.environ.get("MPISAFE_TEST_FULL") == "1"
KIB = 1024


@pytest.mark.parametrize("kind, quick, full", [
    ("messages", 500_000, 100_000_000), ("datatypes", 20_000, 1_000_000), ("communicators", 10_000, 1_000_000)])
@pytest.mark.parametrize("shared", ["1", "0"], ids=["shared", "remote"])
def test_memory_stays_flat(mpi, kind, quick, full, shared):
    count = (full if shared == "1" else full // 10) if FULL else quick
    result = mpi.launch(2, mpi.compile(PROGRAMS / "long_run.c", "-O1", "-rdynamic"), kind, count, layer=True,
                        env={"MPISAFE_SHARED_MEMORY": shared}, timeout=800)
    print(f"\n{mpi.name}, {count} {kind}, shared memory {shared}:\n{result.stdout}")
    assert result.returncode == 0 and "mpisafe: error" not in result.stderr, result.stderr
    assert "warning[leak]" not in result.stderr
    figures = re.findall(r"layer (\d+) grew (-?\d+); process grew (-?\d+)", result.stdout)
    assert len(figures) == 2
    # MPICH 4.0 itself can leak a UCX handle for each datatype.
    library_leak = 100 * count if kind == "datatypes" and mpi.manifest["launcher_kind"] == "hydra" else 0
    for layer, layer_growth, process_growth in (map(int, rank) for rank in figures):
        assert layer > 0 and layer_growth < 64 * KIB
        assert process_growth < 1024 * KIB + library_leak


def test_memory_of_a_rank_is_linear_in_the_job(mpi):
    if mpi.manifest["launcher_kind"] != "open-mpi":
        pytest.skip("its waiting ranks never yield a core")
    program = mpi.compile(PROGRAMS / "many_ranks.c", "-rdynamic")
    rows = []
    for ranks in [16, 32, 64, 128, 264] if FULL else [10, 20, 40]:
        result = mpi.launch(ranks, program, layer=True, env={"OMPI_MCA_mpi_yield_when_idle": "1"}, timeout=800)
        assert result.returncode == 0, result.stderr
        assert f"rank 0 sends 1 x MPI_INT to rank {ranks - 1}, which expects 2 x MPI_INT" in result.stderr
        rows.append(json.loads(result.stdout.splitlines()[0]))
        print(rows[-1])
    first, last = rows[0], rows[-1]
    for figure, bytes_for_each_rank in [("after_start", 16), ("split_and_ring", 400), ("all_peers", 16 * KIB)]:
        assert first[figure] > 0
        assert last[figure] - first[figure] < bytes_for_each_rank * (last["ranks"] - first["ranks"]), figure
    if FULL:  # up to 256 ranks, each tells of every peer
        assert last["mismatch_peak"] < 40 * KIB * last["ranks"]
