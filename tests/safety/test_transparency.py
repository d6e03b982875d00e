"""Legal programs with callbacks, threads and early frees, which must behave under the layer as on the library."""
import pytest

THREADS = {"THREADS": "1"}


def get_standard_version(mpi):
    return tuple(map(int, mpi.manifest["standard"].split(".")))


def assert_transparent(job, *arguments, **options):
    job(*arguments, layer=False, **options).finished()
    job(*arguments, **options).clean()


@pytest.mark.parametrize("scenario", [
    "delete_callback_communicates", "delete_callback_fails", "freed_receive_releases_its_datatype",
    "generalized_request_communicates", "errors_inside_callback"])
def test_callback_that_calls_mpi_runs_as_on_the_library(local_job, scenario):
    assert_transparent(local_job, "callbacks", scenario)


@pytest.mark.parametrize("scenario", [
    "delete_callback_communicates", "generalized_request_communicates", "thread_in_generalized_request",
    "thread_in_attribute_callbacks", "thread_in_error_handler", "thread_in_reduction"])
def test_callback_with_threads_runs_outside_the_lock(job, scenario):
    if job.mpi.manifest["launcher_kind"] != "open-mpi":
        pytest.skip("MPICH holds its own lock in callbacks")
    assert_transparent(job, "callbacks", scenario, env=THREADS)


@pytest.mark.parametrize("scenario, env", [
    ("datatype_freed_beside_another_thread", THREADS),
    ("file_request_behind_receives", {}), ("file_request_behind_receives", THREADS),
    ("idup_beside_constructors", {}), ("invalid_handles", {})])
def test_lifetimes_and_mixed_requests_behave_as_on_the_library(local_job, scenario, env):
    assert_transparent(local_job, "lifetimes", scenario, env=env)


def test_objects_freed_by_another_thread_stay_valid_in_a_blocking_call(job):
    job("lifetimes", "freed_during_blocking_call", env=THREADS).clean()  # plain MPICH 5 crashes in its MPI_Allreduce


@pytest.mark.parametrize("scenario, version", [("threaded_session", (4, 0)), ("status_calls", (4, 1))])
def test_newer_calls_behave_as_on_the_library(local_job, scenario, version):
    if get_standard_version(local_job.mpi) < version:
        pytest.skip(f"needs MPI {version}")
    local_job("lifetimes", scenario).clean()
