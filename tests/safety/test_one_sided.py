import re

import pytest


@pytest.mark.parametrize("env, flags", [({}, ()), ({"THREADS": "1"}, ()), ({"MPISAFE_SHARED_MEMORY": "0"}, ()),
                                        ({}, ("-DOWN_WRAPPER",))], ids=["usual", "threads", "remote", "own-wrapper"])
def test_legal_calls_raise_no_alarm(local_job, env, flags):
    local_job("one_sided", "legal", env=env, flags=flags).clean()


def test_each_fault_is_reported_and_leaves_the_window_usable(local_job, programs):
    marks = re.findall(r'^    (?:REFUSED\("(.*?)"|EPOCH\()', (programs / "one_sided.c").read_text(), re.MULTILINE)
    expected = [check or "invalid-argument.epoch" for check in marks]
    outcome = local_job("one_sided", "faulty").finished()
    assert outcome.checks == expected * 2
    assert ("rank 0 accessed bytes 61 to 64 of target 1, whose window has 64 bytes\n"
            "  1 x MPI_INT at displacement 61, in units of 1 bytes\n"
            "  window made by MPI_Win_allocate_shared at one_sided.c:") in outcome.stderr


def test_errors_go_through_the_handler_of_the_window(local_job):
    outcome = local_job("one_sided", "handlers")
    assert outcome.status != 0 and "FAILED" not in outcome.stderr and len(outcome.checks) > 2


def test_group_of_a_window_is_forgotten_with_it(local_job):
    assert not local_job("one_sided", "groups_after_epochs").finished().findings


def test_a_window_never_freed_is_a_leak(local_job):
    assert {(finding["check"], finding["call"]) for finding in local_job("one_sided", "leak").findings} == {
        ("leak", "MPI_Win_create_dynamic")}
