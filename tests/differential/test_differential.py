"""Generated legal programs behave under the layer as they do without it. See docs/endurance.md."""
import re
import sys
from pathlib import Path

import pytest

DIRECTORY = Path(__file__).parent


@pytest.fixture
def compare(run_command):
    def run_compare(mpi, *arguments, **options):
        return run_command(sys.executable, DIRECTORY / "compare.py", "--mpi", mpi.name, *arguments,
                           timeout=800, **options)
    return run_compare


def test_seeds_under_layer_match_plain(compare, mpi):
    result = compare(mpi)
    assert result.returncode == 0 and "0 of 120 seeds failed" in result.stdout, result.stdout + result.stderr


def test_seeds_run_plain_twice_match(compare, mpi):
    result = compare(mpi, "--against", "plain", "--first-seed", 50, "--count", 30)
    assert result.returncode == 0 and "0 of 30 seeds failed" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize("defect, expected", [
    ("status", r"(?m)^\+.* blocking receive"),
    ("payload", r"(?m)^\+.* blocking receive"),
    ("return-code", r"(?m)^\+.* MPI_Recv returned error class"),
    ("callback", r"(?m)^-.* datatype delete callback in MPI_Type_free"),
])
def test_compare_with_defective_layer_shows_difference(compare, mpis, defect, expected):
    mock = mpis[0].compile(DIRECTORY / "mock_layer.c", "-shared", "-fPIC")
    result = compare(mpis[0], "--against", mock, "--count", 10, env={"MOCK_DEFECT": defect})
    assert result.returncode == 1 and re.search(expected, result.stdout), result.stdout + result.stderr


def test_compare_with_hanging_layer_reports_timeout(compare, mpis):
    mock = mpis[0].compile(DIRECTORY / "mock_layer.c", "-shared", "-fPIC")
    result = compare(mpis[0], "--against", mock, "--first-seed", 1, "--count", 1, "--timeout", 3,
                     env={"MOCK_DEFECT": "hang"})
    assert result.returncode == 1 and f"the {mock} run failed" in result.stdout, result.stdout + result.stderr
    assert "timeout in" in result.stdout


def test_compare_with_unknown_library_names_missing_target(run_command):
    result = run_command(sys.executable, DIRECTORY / "compare.py", "--mpi", "absent")
    assert result.returncode == 2 and "build the target differential-absent" in result.stderr
