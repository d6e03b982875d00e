"""Debian's numerical and I/O libraries pass their own checks on 4 ranks under `mpisafe run` with default settings."""
import json
import re
import shutil
from pathlib import Path

import pytest

DIRECTORY = Path(__file__).parent
SINGLE_THREADED = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SCALAPACK_TESTS = next(Path("/usr/lib").glob("*/scalapack/openmpi-tests"), Path("/usr/lib/scalapack/openmpi-tests"))
PETSC_EXAMPLES = next(Path("/usr/share/petsc").glob("*/share/petsc/examples/src"), Path("/usr/share/petsc/examples"))


def require_file(path):
    if not Path(path).exists():
        pytest.skip(f"{path} is not installed")


@pytest.fixture(scope="module")
def open_mpi(mpis):
    """Debian builds these libraries for Open MPI."""
    for mpi in mpis:
        if mpi.name == "openmpi":
            return mpi
    pytest.skip("this build lacks Debian's Open MPI")


@pytest.fixture
def compile_with_package(open_mpi, run_command):
    def compile_program(source, package):
        flags = run_command("pkg-config", "--cflags", "--libs", package)
        if flags.returncode != 0:
            pytest.skip(f"pkg-config does not find {package}")
        return open_mpi.compile(source, *flags.stdout.split(), "-lm")
    return compile_program


@pytest.fixture
def run_checked(mpisafe, open_mpi, tmp_path):
    def run_program(*command):
        """Returns the standard output, and the names of the checks that warned."""
        result = mpisafe("run", "--mpi", open_mpi.name, "-n", 4, "--report", "report.json", "--", *command,
                         cwd=tmp_path, timeout=300, env=SINGLE_THREADED)
        assert result.returncode == 0, result.stderr
        report = json.loads((tmp_path / "report.json").read_text())
        assert report["errors"] == 0 and report["ranks_finished"] == 4 and report["checked"] > 0, result.stderr
        return result.stdout, {finding["check"] for finding in report["merged"]}
    return run_program


@pytest.mark.parametrize("program, input_file", [("xdlu", "LU.dat"), ("xzllt", "LLT.dat"), ("xsqr", "QR.dat")])
def test_scalapack_with_defaults_passes_residual_checks(run_checked, tmp_path, program, input_file):
    require_file(SCALAPACK_TESTS / program)
    shutil.copy(SCALAPACK_TESTS / input_file, tmp_path)
    output, _ = run_checked(SCALAPACK_TESTS / program)
    assert re.search(r"[1-9]\d* tests completed and passed residual checks", output), output
    assert set(re.findall(r"(\d+) tests completed and failed", output)) == {"0"} and "END OF TESTS" in output, output


@pytest.mark.parametrize("source, arguments, success_pattern", [
    ("ksp/ksp/tutorials/ex2.c", "-m 20 -n 20 -ksp_rtol 1e-10", r"Norm of error \S+e-(0[7-9]|1\d)"),
    ("snes/tutorials/ex19.c", "-da_refine 2 -pc_type mg -snes_converged_reason", "Nonlinear solve converged"),
    ("ksp/ksp/tutorials/ex45.c", "-pc_type gamg -ksp_converged_reason", "Linear solve converged"),
], ids=["laplacian", "driven_cavity", "algebraic_multigrid"])
def test_petsc_with_defaults_converges_without_tag_warning(run_checked, compile_with_package, source, arguments,
                                                           success_pattern):
    require_file(PETSC_EXAMPLES / source)
    output, warnings = run_checked(compile_with_package(PETSC_EXAMPLES / source, "PETSc"), *arguments.split())
    assert re.search(success_pattern, output), output
    assert "tag-portability" not in warnings


def test_hdf5_with_defaults_reads_written_values(run_checked, compile_with_package):
    output, _ = run_checked(compile_with_package(DIRECTORY / "parallel_hdf5.c", "hdf5-openmpi"))
    assert output == "0 errors\n"


def test_quantum_espresso_with_defaults_matches_plain_energy(run_checked, open_mpi, tmp_path):
    require_file("/usr/bin/pw.x")
    require_file("/usr/share/espresso/pseudo/Si.pz-vbc.UPF")
    command = ["/usr/bin/pw.x", "-ndiag", 4, "-input", DIRECTORY / "silicon.in"]  # -ndiag selects ScaLAPACK
    output, _ = run_checked(*command)
    assert "convergence has been achieved" in output and "JOB DONE" in output, output
    plain = open_mpi.launch(4, *command, cwd=tmp_path, env=SINGLE_THREADED)
    energy, expected = (float(re.search(r"! +total energy += +(\S+) Ry", text)[1]) for text in (output, plain.stdout))
    assert energy == pytest.approx(expected, abs=1e-7)
