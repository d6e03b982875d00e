"""Five ranks hand each other their votes on one host, and reduce them when they count as remote."""
import pytest


def test_finding_is_printed_once_and_groups_the_ranks(job, programs):
    line = (programs / "collective.c").read_text().split("// the site")[0].count("\n") + 1
    outcome = job("collective", "root", ranks=4)
    assert outcome.status != 0 and outcome.stderr.count("mpisafe: ") == 1
    assert ("mpisafe: error[collective-mismatch.root]: ranks 0-2 passed root 0; rank 3 passed root 1\n"
            f"  communicator MPI_COMM_WORLD\n  MPI_Bcast at collective.c:{line} in root()") in outcome.stderr


@pytest.mark.parametrize("ranks", [2, 5])
def test_every_rank_gets_the_error_and_can_go_on(job, ranks):
    outcome = job("collective", "each_kind_on_every_rank", ranks=ranks).finished()
    kinds = "call root operation in-place signature counts counts arguments root signature".split()
    assert outcome.checks == [f"collective-mismatch.{kind}" for kind in kinds]
    assert "rank 0 sends 2 x MPI_INT to rank 1, which expects 1 x MPI_INT" in outcome.findings[6]["text"]


@pytest.mark.parametrize("ranks", [2, 4])
def test_repeated_collective_after_a_mismatch_gives_correct_data(local_job, ranks):
    outcome = local_job("collective", "repeated_then_wrong", ranks=ranks).all_checked()
    assert outcome.checks == ["collective-mismatch.call"] * 2


@pytest.mark.parametrize("ranks", [2, 3])
def test_reduction_under_the_layer_is_bitwise_equal_to_pmpi(local_job, mpi, ranks):
    if ranks > 2 and mpi.manifest["launcher_kind"] != "open-mpi":
        pytest.skip("only Open MPI yields a crowded core")
    local_job("collective", "same_bits_as_the_library", ranks=ranks).clean()


def test_reduction_with_an_f90_integer_on_one_rank_succeeds(local_job):
    assert set(local_job("collective", "reduce_f90_integer").all_checked().checks) <= {"type-portability"}


def test_both_groups_of_a_new_intercommunicator_get_the_error(job):
    outcome = job("collective", "bridges", ranks=4).finished()
    assert "rank 0 passed tag 0, but the remote leader passed tag 1" in outcome.stderr
    assert "collective-mismatch.root" in outcome.checks and "failed in the remote group" in outcome.stderr


def test_non_blocking_mismatch_is_reported_instead_of_hanging(job):
    assert job("collective", "non_blocking", ranks=5).all_checked().checks == ["collective-mismatch.root"]


def test_portability_is_one_warning_or_a_strict_error(local_job):
    outcome = local_job("collective", "other_name").all_checked()
    assert outcome.stderr.count("mpisafe: ") == outcome.stderr.count("warning[type-portability]") == 1
    strict = local_job("collective", "other_name", env={"MPISAFE_STRICT": "1"})
    assert strict.status != 0 and "error[type-portability]" in strict.stderr


def test_look_alikes_pass(job):
    outcome = job("collective", "look_alikes", ranks=5).finished()
    assert outcome.checked > 5 * 280 and outcome.is_quiet()


def test_slow_rank_draws_a_warning_at_most(local_job):
    outcome = local_job("collective", "slow_rank", ranks=3, env={"MPISAFE_STALL_SECONDS": "1.5"}).all_checked()
    assert outcome.checks == ["stall"] * 2 and "rank 2 has waited 1.5 s for rank 0" in outcome.stderr


@pytest.mark.parametrize("scenario, check, route", [
    ("broadcast_then_send", "deadlock.collective", "0"),
    ("broadcast_then_receive", "deadlock.collective", "1"),
    ("broadcast_then_last_of_many", "deadlock.collective", "1"),
    ("crossed_communicators", "collective-mismatch.order", "1"),
    ("finalize_first", "collective-mismatch.order", "0")])
def test_hang_from_synchronising_is_explained(local_job, scenario, check, route):
    outcome = local_job("collective", scenario, ranks=3, env={"MPISAFE_SHARED_MEMORY": route})
    assert outcome.status != 0 and set(outcome.checks) == {check} and "may synchronise" in outcome.stderr
