"""<mpisafe/check.h> and the buffer-type check."""
import re
import shutil

import pytest

from tests.conftest import BUILD, run
from tests.safety.conftest import PROGRAMS, Outcome

HEADER = (f"-I{BUILD}/include", "-include", "mpisafe/check.h")
WARNINGS = ("-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror")


def lines_with(text):
    lines = (PROGRAMS / "variables.c").read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if text in line and "#define" not in line]


@pytest.fixture(params=[("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")], ids="".join)
def build(request, mpi, tmp_path):
    """Builds without -g and without warnings, and gives a function that runs the program."""
    compiler, level = request.param
    compiler = shutil.which(compiler) or shutil.which(f"{compiler}-14") or pytest.skip(f"there is no {compiler}")

    def build_program(source, *flags):
        result = run(mpi.manifest["compiler"], level, *HEADER, *WARNINGS, PROGRAMS / source, *flags, "-o",
                     tmp_path / "program", env={"OMPI_CC": compiler, "MPICH_CC": compiler})
        assert result.returncode == 0, result.stderr[:3000]

        def launch(scenario, layer=True):
            folder = tmp_path / f"{scenario}-{layer}"
            return Outcome(mpi.launch(2, tmp_path / "program", scenario, layer=layer, cwd=tmp_path,
                                      env={"MPISAFE_FINDINGS_DIR": str(folder)}), folder)
        return launch
    return build_program


def test_c(build):
    launch = build("variables.c", "-std=c11")
    launch("legal", layer=False).finished()
    assert not launch("legal").finished().findings
    found = [(finding["rank"], finding["check"], finding["location"].split()[0])
             for finding in launch("faulty").finished().findings]
    assert found == [(rank, "buffer-type", f"variables.c:{line}") for rank in (0, 1) for line in lines_with("REFUSED(")]
    [finding] = launch("mismatch").findings
    assert finding["check"] == "type-mismatch"
    assert finding["location"] == f"variables.c:{lines_with('// the mismatch')[0]} in mismatch()"


def test_cpp(build):
    outcome = build("variables.cpp", "-std=c++14", "-lstdc++")("all").finished()
    assert outcome.checks == ["buffer-type"] * 6


def test_a_wrong_variable_ends_the_job(local_job):
    outcome = local_job("variables", "narrowed", flags=HEADER)
    assert outcome.status != 0 and "FAILED" not in outcome.stderr
    assert re.search(r"error\[buffer-type\]: rank \d passed `&unknowns` as 1 x MPI_INT, but it points to 8-byte signed "
                     r"integers\n.*\n  MPI_Bcast at variables.c:\d+ in narrowed\(\)", outcome.stderr)


def test_a_fault_on_one_rank_frees_the_others(local_job):
    assert "buffer-type" in local_job("variables", "faulty_root", flags=HEADER).finished().checks


def test_a_verdict_is_not_reused_for_other_arguments(local_job):
    assert local_job("variables", "changing", flags=HEADER).finished().checks == ["buffer-type"] * 8


def test_characters_for_bytes_are_a_warning(local_job):
    assert local_job("variables", "bytes_as_characters", flags=HEADER).finished().checks == ["type-portability"] * 2


def test_the_header_is_installed(tmp_path):
    assert run("cmake", "--install", BUILD / "safety", "--prefix", tmp_path).returncode == 0
    assert (tmp_path / "include/mpisafe/check.h").exists()
