"""The benchmarks named typed/..."""
import json

import pytest


def test_benchmark_list_each_series_covers_its_size_range(mpisafe):
    sizes = {}
    for name in mpisafe("bench", "--list", "--filter", "typed").stdout.split():
        series, _, size = name.rpartition("/bytes:")
        sizes.setdefault(series, []).append(int(size))
    for series, found in sizes.items():
        if "-vs-" not in series:
            assert (found[0], found[-1]) == (4 if "/simple/" in series else 64, 1 << 20), series
    assert {"typed/mpi/compound/bandwidth/iovec/window:64", "typed/ucx/record/latency/serialised"} <= set(sizes)


@pytest.fixture(scope="module")
def corrupter(mpi, tmp_path_factory):
    source = tmp_path_factory.mktemp("corrupter") / "corrupter.c"
    source.write_text("""#include <mpi.h>
        int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
            const int code = PMPI_Recv(data, count, type, from, tag, comm, status);
            if (count > 60000 && comm != MPI_COMM_WORLD) ((char*)data)[48] ^= 1;
            return code;
        }""")
    return mpi.compile(source, "-shared", "-fPIC")


def test_benchmark_with_corrupted_payload_fails(mpi, corrupter):
    done = mpi.launch(2, "env", f"LD_PRELOAD={corrupter}", mpi.directory / "mpisafe-bench-typed",
                      "--benchmark_filter=mpi/simple/latency/flat/bytes:65536")
    assert done.returncode != 0 and "failed validation" in done.stderr


def test_benchmark_every_method_produces_valid_results(mpisafe, one_mpi, validate, tmp_path):
    filters = ["typed/mpi/compound/bandwidth/*/bytes:64", "typed/*/record/latency/*/bytes:64",
               "typed/*/simple/*/flat/*bytes:8"]
    done = mpisafe("bench", "--mpi", one_mpi.name, *(f"--filter={pattern}" for pattern in filters), "--out", tmp_path,
                   env={"UCX_NET_DEVICES": "lo"}, timeout=600)
    assert done.returncode == 0, done.stderr
    document = json.loads((tmp_path / "bench.json").read_text())
    validate(document, "bench")
    rows = document["results"]
    assert {(row["transport"], row["interface"]) for row in rows} == {
        (transport, interface) for transport in ("default", "tcp") for interface in ("mpi", "ucx")}
    assert {row["method"] for row in rows} >= {"flat", "iovec", "serialised", "datatype"}
    assert {row["bytes"] for row in rows} == {8, 80}
    assert not any("LD_PRELOAD" in launch["command"] for launch in document["launches"])
