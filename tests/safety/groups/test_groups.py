"""Group calls under the layer against the library's own. The scenarios are in groups.c."""
from pathlib import Path

import pytest


def output_of(mpi, ranks, *scenarios):
    program = mpi.compile(Path(__file__).with_name("groups.c"), "-rdynamic", "-ldl")
    done = mpi.launch(ranks, program, *scenarios, layer=True)
    notice_count = done.stderr.count("spawned or connected jobs are unchecked") if "strangers" in scenarios else 0
    assert done.returncode == 0 and done.stderr.count("mpisafe:") == notice_count, done.stderr
    assert all(f"{scenario} done" in done.stdout for scenario in scenarios)
    return done.stdout


def many(mpi, ranks):
    """Only Open MPI's waiting ranks give up their processor."""
    return ranks if mpi.manifest["launcher_kind"] == "open-mpi" else 5


def test_results_errors_and_memory(mpi):
    output_of(mpi, many(mpi, 66), "communicators", "crowd", "memory", "unseen", "errors")


def test_threads(mpi):
    output_of(mpi, many(mpi, 24), "threads")


def test_processes_of_another_world(mpi):
    if "cannot spawn" in output_of(mpi, many(mpi, 66), "strangers"):
        pytest.skip("this library cannot spawn")
