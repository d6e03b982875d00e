"""A mock delays the control channel for longer than the layer waits."""
import pytest


@pytest.fixture
def delayed_job(local_job):
    return lambda scenario: local_job("late_updates", scenario, flags=["-rdynamic"], env={"MPISAFE_SHARED_MEMORY": "0"})


@pytest.mark.parametrize("scenario", ["new_type", "packed_receive", "queued_digest"])
def test_legal_program_with_late_updates_is_checked_without_findings(delayed_job, scenario):
    delayed_job(scenario).clean()


@pytest.mark.parametrize("scenario", ["hidden_mismatch", "mismatch_in_loop", "mismatch_on_new_tag"])
def test_mismatch_that_overtakes_its_update_is_reported_at_its_receive(delayed_job, programs, scenario):
    line = (programs / "late_updates.c").read_text().split("// the site")[0].count("\n") + 1
    [finding] = delayed_job(scenario).all_checked().findings
    assert (finding["check"], finding["call"], finding["severity"]) == ("type-mismatch", "MPI_Recv", "error")
    assert finding["location"].startswith(f"late_updates.c:{line} ")


def test_late_mismatch_with_fatal_errors_ends_the_job(delayed_job):
    outcome = delayed_job("fatal_hidden_mismatch")
    assert outcome.status != 0 and outcome.checks == ["type-mismatch"]
