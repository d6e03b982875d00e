"""The list of cases, and what the command does with bad selections."""
import re
import subprocess

import pytest

SECTIONS = r"MPI 4\.1, [\d.]+( and [\d.]+)?"
CITATIONS = {None: SECTIONS, "advice": SECTIONS + r" \(advice\)", "draft": r"ULFM draft, [a-z -]+"}


def list_cases(mpi):
    listing = subprocess.run([mpi.directory / "mpisafe-cases", "--list"], capture_output=True, text=True, check=True)
    lines = [line.split("\t") for line in listing.stdout.splitlines()]
    return {fields[0]: dict(field.split("=", 1) for field in fields[1:]) for fields in lines}


def test_catalog_cases_have_description_and_control_case(mpi):
    cases = list_cases(mpi)
    assert {name.split("/")[0] for name in cases} >= {"type", "collective", "scatter", "argument", "abort", "ulfm"}
    for name, case in cases.items():
        assert re.fullmatch(r"[a-z-]+(/[\w-]+)+", name)
        assert re.fullmatch(CITATIONS[case.get("basis")], case["section"]), name
        assert case["purpose"], name
        assert int(case["ranks"]) >= 2 or "/1-ranks" in name, f"{name} would pass under the wrong launcher"
        if "twin" in case:
            twin = cases[case["twin"]]
            assert "twin" not in twin and twin["ranks"] == case["ranks"], name
            assert twin["purpose"] != case["purpose"], name
            assert "quick" in twin or "quick" not in case, name


def test_every_library_offers_the_same_cases(mpisafe, mpi):
    listed = [line for line in mpisafe("conform", "--list").stdout.splitlines() if not line.startswith("typed/")]
    assert [line.split()[0] for line in listed] == list(list_cases(mpi))


def test_filters_and_quick_narrow_the_list(mpisafe):
    def list_ids(*options):
        return {line.split()[0] for line in mpisafe("conform", "--list", *options).stdout.splitlines()}
    family = list_ids("--filter", "type")
    assert family == {name for name in list_ids() if name.startswith("type/")}
    assert set() < list_ids("--filter", "type", "--quick") < family


@pytest.mark.parametrize("options, variables, cause", [
    (["--filter", "nothing/*"], {}, "nothing/*"),
    (["--filter", "type/fatal", "--quick"], {}, "--quick"),
    (["--mpi", "nonesuch"], {}, "nonesuch"),
    ([], {"MPISAFE_CONFORM_PATIENCE": "soon"}, "MPISAFE_CONFORM_PATIENCE"),
    ([], {"MPISAFE_CONFORM_ISOLATE": "maybe"}, "MPISAFE_CONFORM_ISOLATE"),
])
def test_conform_invalid_input_prints_one_error(mpisafe, tmp_path, options, variables, cause):
    result = mpisafe("conform", *options, "--out", tmp_path, env=variables)
    assert result.returncode == 2
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_case_program_runs_without_harness(mpi):
    result = mpi.launch(2, mpi.directory / "mpisafe-cases", "type/send/send/truncation/eager/send-first")
    assert "[mpisafe-cases 1] error MPI_ERR_TRUNCATE from MPI_Recv" in result.stderr
