"""Programs whose MPI is not linked by what is launched: Python's, and those behind a shell script."""
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

APP = Path(__file__).parent / "programs" / "app.py"


@pytest.fixture(scope="module")
def python_mpi(mpis):
    mpi4py = pytest.importorskip("mpi4py")
    linked = subprocess.check_output(["ldd", *Path(mpi4py.__file__).parent.glob("MPI.*.so")], text=True)
    for mpi in mpis:
        if Path(mpi.manifest["library"]).name in linked:
            return mpi
    pytest.skip("mpi4py uses none of this build's MPIs")


def find_line_number(text):
    return next(number for number, line in enumerate(APP.read_text().splitlines(), 1) if text in line)


def test_legal_python_is_unchanged_under_exec(mpisafe, python_mpi):
    result = python_mpi.launch(2, mpisafe.path, "exec", sys.executable, APP)
    assert (result.returncode, result.stdout, result.stderr) == (0, "3.0 ['rank 1', 'rank 0']\n", "")


def test_run_python_detects_mpi_and_source_line(run, python_mpi):
    result, report = run(sys.executable, APP, "mistype")
    assert result.returncode != 0 and report["mpi"] == python_mpi.name and "MPI_ERR_TYPE" in result.stderr
    assert report["findings"][0]["location"] == f"app.py:{find_line_number('the erroneous call')} in mistype()"


def test_python_functions_can_be_suppressed(run, python_mpi, tmp_path):
    (tmp_path / "known.toml").write_text('[[suppress]]\nfunction = "mistype"')
    result, report = run("--warn-only", "--suppressions", tmp_path / "known.toml", sys.executable, APP, "mistype",
                         "mistype_elsewhere", "mistype_later")
    assert (result.returncode, report["suppressed"]) == (0, 1)
    assert [finding["location"].split(" in ")[1] for finding in report["findings"]] == [
        "mistype_elsewhere()", "mistype_later() (or an earlier line)"]


def test_python_file_pattern_matches_by_path_and_line(run, python_mpi, tmp_path):
    line = find_line_number("the erroneous call")
    (tmp_path / "known.toml").write_text(f'[[suppress]]\nfile = "programs/app.py:{line}"')
    result, report = run("--suppressions", tmp_path / "known.toml", sys.executable, APP, "mistype")
    assert (result.returncode, report["suppressed"]) == (0, 1)


def test_layer_of_another_mpi_than_pythons_is_named(mpisafe, mpis, python_mpi):
    others = [mpi for mpi in mpis if mpi.manifest["launcher_kind"] != python_mpi.manifest["launcher_kind"]]
    if not others:
        pytest.skip("needs two MPIs with different launchers")
    result = others[0].launch(1, mpisafe.path, "exec", "--mpi", others[0].name, sys.executable, APP)
    assert result.returncode == 1 and "mpisafe: wrong MPI" in result.stderr


def test_run_finds_the_mpi_of_the_program_in_a_script(run, mpi, mpi_program, tmp_path):
    shutil.copy(mpi_program, tmp_path / "solver")
    script = tmp_path / "job.sh"
    script.write_text('#!/bin/sh\ncd "$(dirname "$0")"\ndate >/dev/null\n./solver "$@" | cat\n')
    script.chmod(0o755)
    result, report = run(script, "mismatch-ignored")
    assert (result.returncode, report["mpi"], report["errors"]) == (1, mpi.name, 1)
