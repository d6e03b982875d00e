import pytest


@pytest.fixture(scope="session")
def one_mpi(mpis):
    """For tests that need only one library. Prefers Open MPI, whose ranks yield the core and which has Boost.MPI."""
    return next((mpi for mpi in mpis if mpi.name == "openmpi"), mpis[0])
