import pytest


def test_deadlock_shows_where_each_rank_waits(job):
    outcome = job("waits", "ring", ranks=3)
    assert outcome.status != 0 and outcome.checks == ["deadlock"] and "ranks 0-2 can never go on" in outcome.stderr
    for rank in range(3):
        assert f"rank {rank} waits in MPI_Recv at waits.c" in outcome.stderr
        assert f"for a message from rank {rank}; communicator MPI_COMM_WORLD, tag 3" in outcome.stderr


@pytest.mark.parametrize("scenario, env, words", [
    ("long_sends", {}, "to receive a message"),
    ("wildcards", {}, "rank 0 is in MPI_Finalize"),
    ("one_message_short", {}, "ranks 0-1 can never go on"),
    ("short_sends", {"MPISAFE_STRICT": "1"}, "--strict buffers no send"),
    ("ring_beside_window", {"THREADS": "1"}, "ranks 0-2 can never go on"),
    ("ring", {"THREADS": "1"}, "ranks 0-2 can never go on")])
def test_deadlock_is_proven(local_job, scenario, env, words):
    outcome = local_job("waits", scenario, ranks=3, env=env)
    assert outcome.status != 0 and set(outcome.checks) == {"deadlock"} and words in outcome.stderr


@pytest.mark.parametrize("scenario, env, stalled", [("slow_third", {}, 2), ("slow_thread", {"THREADS": "1"}, 3)])
def test_slow_program_only_draws_a_warning(local_job, scenario, env, stalled):
    outcome = local_job("waits", scenario, ranks=3, env={"MPISAFE_STALL_SECONDS": "1", **env}).all_checked()
    assert set(outcome.checks) == {"stall"}
    assert outcome.stderr.count("has waited 1 s for a message from") == stalled


@pytest.mark.parametrize("scenario", ["second_caller", "second_caller_beside_slow_message"])
def test_second_thread_takes_over_from_one_that_waits(job, scenario):
    job("waits", scenario, env={"THREADS": "1"}).clean()


def test_buffering_is_allowed_by_default_and_strict_lets_a_send_be_cancelled(local_job):
    local_job("waits", "short_sends").clean()
    local_job("waits", "cancelled_send", env={"MPISAFE_STRICT": "1"}).clean()


@pytest.mark.parametrize("scenario, ranks, check, words", [
    ("absent_from_fence", 2, "deadlock.collective", "waits in MPI_Win_fence at waits.c"),
    ("absent_from_fence", 9, "deadlock.collective", "for rank 8 to join a collective"),
    ("one_fence_short", 9, "collective-mismatch.call", "MPI_Win_free"),
    ("absent_from_write", 2, "collective-mismatch.call", "MPI_File_close")])
def test_rank_that_misses_a_call_on_a_window_or_file_ends_the_job(local_job, mpi, scenario, ranks, check, words):
    if ranks > 4 and mpi.manifest["launcher_kind"] != "open-mpi":
        pytest.skip("only Open MPI yields a crowded core")
    outcome = local_job("waits", scenario, ranks=ranks)
    assert outcome.status != 0 and set(outcome.checks) == {check} and words in outcome.stderr


@pytest.mark.parametrize("scenario, words", [
    ("slow_origin", "MPI_Win_wait at waits.c"),
    ("slow_holder", "rank 1 has waited 1 s for target 0 of a window"),
    ("slow_target", "rank 1 has waited 1 s for the other ranks of a window"),
    ("slow_starter", "MPI_Waitall at waits.c")])
def test_long_wait_whose_end_only_the_library_knows_draws_a_warning(local_job, scenario, words):
    outcome = local_job("waits", scenario, env={"MPISAFE_STALL_SECONDS": "1"}).all_checked()
    assert outcome.checks == ["stall"] and words in outcome.stderr
