import pytest


def test_mismatch_ends_the_job_and_names_types_ranks_and_line(job, programs):
    line = (programs / "faulty.c").read_text().split("// the site")[0].count("\n") + 1
    text = ("mpisafe: error[type-mismatch]: rank 1 received 4 x MPI_FLOAT, but rank 0 sent 4 x MPI_INT\n"
            "  first difference at element 0; communicator MPI_COMM_WORLD, tag 7\n"
            f"  MPI_Recv at faulty.c:{line} in transfer()")
    outcome = job("faulty", "mismatch")
    assert outcome.status != 0 and text in outcome.stderr
    assert [(finding["rank"], finding["text"]) for finding in outcome.findings] == [(1, text)]


@pytest.mark.parametrize("scenario, check, words", [
    ("truncation", "truncation", "rank 1 has room for 3 x MPI_INT, but rank 0 sent 4 x MPI_INT"),
    ("bytes_into_padded_struct", "type-mismatch", "padding"),
    ("other_name", "type-portability", "error[type-portability]")])
def test_strict_errors_end_the_job(local_job, scenario, check, words):
    outcome = local_job("faulty", scenario, env={"MPISAFE_STRICT": "1"})
    assert outcome.status != 0 and outcome.checks == [check] and words in outcome.stderr


def test_warning_is_given_once_for_a_site(local_job):
    outcome = local_job("faulty", "other_name").all_checked()
    assert outcome.stderr.count("warning[type-portability]") == 1
    assert outcome.checked == 5 + 4  # with two collectives on each rank


def test_abort_code_that_wraps_is_a_warning(local_job):
    outcome = local_job("faulty", "abort_with_wrapping_code")
    assert outcome.checks == ["abort-code"] and "code -256, which a shell will see as 0" in outcome.stderr


def test_any_call_reports_every_request_that_open_mpi_drops(local_job):
    assert local_job("faulty", "two_truncations").all_checked().checks == ["truncation"] * 2


def test_truncated_message_to_self(local_job):
    assert local_job("faulty", "truncated_to_self").all_checked().checks == ["truncation"] * 2


def test_user_handler_runs_once_after_each_finding(local_job):
    lines = local_job("faulty", "user_handler").all_checked().stderr.splitlines()
    assert [line[:7] for line in lines if line.startswith(("mpisafe", "handler"))] == ["mpisafe", "handler"] * 2


def test_report_does_not_wait_for_a_sleeping_sender(job):
    outcome = job("faulty", "sleeping_sender").all_checked()
    assert outcome.labels == ["error[type-mismatch]"] and "MPI_Recv at faulty.c" in outcome.stderr
    # Without shared memory, only the sender can confirm an inferred signature, so the finding follows the receive.
    assert f"receive returned {'MPI_ERR_TYPE' if job.route == 'shared' else 'MPI_SUCCESS'}" in outcome.stdout


def test_repeated_message_mismatch_with_a_responsive_sender_is_returned(job):
    assert job("faulty", "responsive_sender").all_checked().labels == ["error[type-mismatch]"]


def test_long_truncated_message_stays_inside_the_buffer(job):
    assert job("faulty", "overruns").all_checked().checks == ["truncation"] * 6


@pytest.mark.parametrize("scenario, findings", [("fault_in_a_loop", 2), ("fault_among_many", 1)])
def test_only_the_wrong_messages_among_many_are_reported(job, scenario, findings):
    assert job("faulty", scenario).all_checked().checks == ["type-mismatch"] * findings
