import json
from pathlib import Path

import pytest

QUICK_OPEN_MPI = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_odls_base_sigkill_timeout": "0"}


@pytest.fixture(scope="session")
def program_source():
    return Path(__file__).parent / "programs" / "test_program.c"


@pytest.fixture
def mpi_program(mpi, program_source):
    return mpi.compile(program_source)


@pytest.fixture
def other_mpi(mpi, mpis):
    for other in mpis:
        if other.manifest["launcher_kind"] != mpi.manifest["launcher_kind"]:
            return other
    pytest.skip("needs two MPIs with different launchers")


@pytest.fixture(scope="session")
def assert_user_error():
    def check(result, *causes):
        """One sentence that names the cause, and the status of a user's error."""
        assert result.returncode == 2, result.stderr
        assert result.stderr.startswith("mpisafe: ") and result.stderr.count("\n") == 1, result.stderr
        for cause in causes:
            assert str(cause) in result.stderr
    return check


@pytest.fixture
def run(mpisafe, tmp_path):
    """Runs two ranks, and returns the process and its report."""
    def start(*arguments, env=None, **options):
        report = tmp_path / "report.json"
        result = mpisafe("run", "-n", 2, "--report", report, *arguments, env={**QUICK_OPEN_MPI, **(env or {})},
                         **options)
        assert report.exists(), result.stderr
        return result, json.loads(report.read_text())
    return start
