"""Invalid arguments, overlapping buffers and leaks."""
import pytest

STRICT = {"MPISAFE_STRICT": "1"}


def test_invalid_argument_ends_the_job_and_names_the_line(local_job, programs):
    line = (programs / "misuse.c").read_text().split("// the site")[0].count("\n") + 1
    outcome = local_job("misuse", "bad_rank")
    assert outcome.status != 0
    assert ("mpisafe: error[invalid-argument]: rank 0 passed destination 2, but the communicator has ranks 0 to 1\n"
            f"  communicator MPI_COMM_WORLD\n  MPI_Send at misuse.c:{line} in bad_rank()") in outcome.stderr


@pytest.mark.parametrize("env", [{}, {"THREADS": "1"}], ids=["single", "threads"])
@pytest.mark.parametrize("scenario, labels", [
    ("arguments", ["error[invalid-argument]"] * 13),
    ("overlaps", ["warning[buffer-overlap]"] + ["error[buffer-overlap]"] * 7),
    ("look_alikes", [])], ids=["arguments", "overlaps", "look_alikes"])
def test_each_fault_is_returned_with_one_finding(local_job, scenario, labels, env):
    assert local_job("misuse", scenario, env=env).finished().labels == labels


@pytest.mark.parametrize("threads", [{}, {"THREADS": "1"}], ids=["single", "threads"])
@pytest.mark.parametrize("scenario, env, severity, count_per_site", [
    ("read_incomplete_receive", {}, "warning", 1),
    ("read_incomplete_receive", STRICT, "error", 2),
    ("read_complete_receive", {}, "error", 2)], ids=["incomplete", "strict", "complete"])
def test_read_of_a_receive_buffer_is_an_error_if_complete_or_strict(local_job, scenario, env, severity, count_per_site,
                                                                    threads):
    outcome = local_job("misuse", scenario, env={**env, **threads}).finished()
    calls = ["MPI_Send", "MPI_Isend", "MPI_Start", "MPI_Put", "MPI_Bcast"] * count_per_site
    assert [finding["call"] for finding in outcome.findings] == calls, outcome.stderr
    assert set(outcome.labels) == {f"{severity}[buffer-overlap]"}
    assert all("pending MPI_Irecv at misuse.c" in finding["text"] for finding in outcome.findings)


def test_one_overlap_among_a_hundred_thousand_columns(local_job):
    assert local_job("misuse", "many_columns").all_checked().labels == ["warning[buffer-overlap]"]


def test_garbage_handle_runs_the_handler_once_and_is_not_tracked(local_job):
    if local_job.mpi.manifest["launcher_kind"] == "open-mpi":
        pytest.skip("Open MPI's handles are pointers")
    outcome = local_job("misuse", "garbage_handles").finished()
    assert set(outcome.checks) == {"invalid-argument"}
    assert "not a valid MPI_Datatype handle" in outcome.stderr


def test_what_the_library_refuses_gets_a_line(local_job):
    outcome = local_job("misuse", "library_refuses")
    assert outcome.status != 0 and outcome.checks == ["invalid-argument"]
    assert "MPI_Group_incl at misuse.c" in outcome.stderr


def test_high_tag_is_one_warning_for_each_site(local_job):
    assert local_job("misuse", "high_tag").all_checked().checks == ["tag-portability"] * 2


@pytest.mark.parametrize("function", ["comm_get_attr", "attr_get"])
def test_high_tag_after_reading_tag_ub_gives_no_warning(local_job, function):
    local_job("misuse", f"tag_bound_from_{function}").clean()


@pytest.mark.parametrize("collective", ["bcast", "ibcast"])
def test_high_tag_after_a_collective_with_a_reader_of_tag_ub_gives_no_warning(job, collective):
    job("misuse", f"tag_bound_from_{collective}").clean()


@pytest.mark.parametrize("scenario, ranks", [("other_attribute", [0, 1]), ("tag_bound_on_sender", [1])])
def test_high_tag_on_a_rank_without_tag_ub_is_a_warning(local_job, scenario, ranks):
    outcome = local_job("misuse", scenario).all_checked()
    assert set(outcome.labels) == {"warning[tag-portability]"}
    assert [finding["rank"] for finding in outcome.findings] == ranks


def test_wait_that_bypasses_the_layer_raises_no_alarm(local_job):
    assert not local_job("misuse", "reuse_after_wait", flags=["-DOWN_WAIT", "-rdynamic"]).finished().findings


def test_changed_send_buffer_is_found_under_strict(local_job):
    outcome = local_job("misuse", "changed_in_flight", env=STRICT)
    assert outcome.status != 0 and outcome.checks == ["buffer-overlap"] and "MPI_Isend at misuse.c" in outcome.stderr
    local_job("misuse", "look_alikes", env=STRICT).clean()


def test_leaks_are_reported_where_they_were_made(job):
    findings = job("misuse", "leaks").finished().findings
    found = {(finding["call"], finding["text"].splitlines()[0]) for finding in findings}
    assert found == {(call, "mpisafe: warning[leak]: " + words) for call, words in [
        ("MPI_Type_vector", "rank 0 made 3 datatypes that were never freed"),
        ("MPI_Send", "rank 0 sent 2 messages that were never received"),
        ("MPI_Isend", "rank 0 started 1 request that was never completed"),
        ("MPI_Comm_dup", "rank 1 made 1 communicator that was never freed"),
        ("MPI_Group_incl", "rank 1 made 1 group that was never freed"),
        ("MPI_Ibcast", "rank 1 started 1 request that was never completed"),
        ("MPI_Recv_init", "rank 1 made 1 persistent request that was never freed")]}


@pytest.mark.parametrize("env", [{}, {"THREADS": "1"}], ids=["single", "threads"])
def test_iprobe_with_invalid_envelope_is_an_error(local_job, env):
    outcome = local_job("misuse", "iprobe_arguments", env=env).finished()
    assert outcome.labels == ["error[invalid-argument]"] * 3
    assert {finding["call"] for finding in outcome.findings} == {"MPI_Iprobe"}


def test_large_count_op_never_freed_is_a_leak(local_job):
    outcome = local_job("misuse", "large_count_op_leak").finished()
    if "no large counts" in outcome.stdout:
        pytest.skip("the library has no MPI_Op_create_c")
    [finding] = outcome.findings
    assert (finding["rank"], finding["check"], finding["call"]) == (0, "leak", "MPI_Op_create_c")


def test_ranks_that_leak_alike_give_one_warning(local_job):
    [finding] = local_job("misuse", "same_leak", ranks=3).finished().findings
    assert "rank 0 made 1 datatype that was never freed, as did 2 more of the 3 ranks" in finding["text"]


def test_thread_level_is_held_to(local_job):
    assert "did not initialise MPI" in local_job("misuse", "other_thread").finished().stderr
    local_job("misuse", "other_thread", env={"THREADS": "1"}).clean()


@pytest.mark.parametrize("scenario, words", [
    ("too_early", "calls MPI_Comm_rank before MPI_Init"), ("too_late", "calls MPI_Barrier after MPI_Finalize"),
    ("never_finalized", "exits without calling MPI_Finalize")])
def test_calls_out_of_season(local_job, scenario, words):
    assert words in local_job("misuse", scenario, ranks=1).findings[0]["text"]
