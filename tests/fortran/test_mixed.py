"""Fortran together with C: on other ranks, in the same process, and in profiling wrappers."""
import sys

import pytest


def test_a_fortran_rank_is_checked_just_as_a_c_rank(fortran, binding):
    in_c, in_fortran = fortran.compile_c("peer"), fortran.compile("calls", binding)
    # Both launchers give the rank in a variable.
    choose = 'if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = "$1" ]; then exec "$2" ten_messages; else exec "$3"; fi'
    expected = fortran.launch(in_c).finished().counts
    for rank in (0, 1):
        outcome = fortran.launch("sh", "-c", choose, "sh", rank, in_fortran, in_c).finished()
        assert " finished" in outcome.stdout  # as Fortran prints it
        assert not outcome.findings and outcome.counts == expected


@pytest.mark.parametrize("binding", ["HEADER", "F08"])
def test_bindings_that_are_loaded_late_share_requests_with_c(fortran, binding):
    plugin = fortran.compile("plugin", binding, "-shared", "-fPIC")
    outcome = fortran.launch(fortran.compile_c("peer"), plugin).finished()
    assert outcome.places == fortran.marked("plugin", "receive_reals")
    assert outcome.findings[0]["location"].endswith(" in receive_reals()")


def test_a_process_that_the_layer_misses_is_told_so(fortran):
    plugin = fortran.compile("plugin", "F08", "-shared", "-fPIC")
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).start_unseen_()"
    outcome = fortran.launch(sys.executable, "-c", script, plugin)
    assert outcome.status == 0 and outcome.stderr.count("mpisafe: this process was unchecked") == 2, outcome.stderr


@pytest.mark.parametrize("linking", [("-c",), ("-shared", "-fPIC")], ids=["in the program", "in a library"])
def test_profiling_wrappers_still_run_and_their_calls_are_checked(fortran, linking):
    profiler = fortran.compile_c("profiler", *linking)
    outcome = fortran.launch(fortran.compile("profiled", "HEADER", profiler, "-Wl,-z,now")).finished()
    assert outcome.stdout.count("own send") == outcome.stdout.count("own barrier") == 1
    assert outcome.places == fortran.marked("profiled", "profiled")
