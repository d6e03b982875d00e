"""Outcome classification, on real launches of a copy of the build whose layer misbehaves on purpose."""
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from plots.results import whole_rows

# The mock injects its fault at a receive of 9 ints, which only TARGET has. A shared launch runs it second.
BEFORE = "type/look-alike/members-as-struct/eager/send-first"
TARGET = "type/look-alike/short-message/eager/send-first"
AFTER = "type/look-alike/struct-as-members/eager/send-first"
MISMATCH = "type/send/send/mismatch/eager/send-first"  # a receive of 4 ints
PORTABILITY = "type/portability/int-as-int32/eager/send-first"  # likewise
TRUNCATION = "type/send/send/truncation/eager/send-first"
SHORT_TIMEOUTS = {"MPISAFE_CONFORM_PATIENCE": "0.2"}


class MockBuild:
    def __init__(self, mpisafe, mpi, root):
        self.mpisafe, self.mpi = type(mpisafe)(), mpi
        self.support = root / "lib/mpisafe"
        self.directory = self.support / mpi.name
        self.out = root / "out"
        self.directory.mkdir(parents=True)
        (root / "bin").mkdir()
        self.mpisafe.path = shutil.copy(mpisafe.path, root / "bin")
        for name in ("mpisafe-supervisor", "known-failures.toml"):
            shutil.copy(mpi.directory.parent / name, self.support)
        for name in ("mpi.json", "mpisafe-cases"):
            shutil.copy(mpi.directory / name, self.directory)
        mock = mpi.compile(Path(__file__).with_name("mock_layer.c"), "-shared", "-fPIC")
        shutil.copy(mock, self.directory / "libmpisafe.so")

    def use_launcher(self, launcher, kind):
        manifest = {**self.mpi.manifest, "launcher": str(launcher), "launcher_kind": kind}
        (self.directory / "mpi.json").write_text(json.dumps(manifest))

    def arguments(self, cases):
        return ["conform", "--out", self.out, *(argument for case in cases for argument in ("--filter", case))]

    def conform(self, *cases, action="", count=9, env=None):
        variables = {"MOCK_ACTION": action, "MOCK_COUNT": str(count), **(env or {})}
        self.result = self.mpisafe(*self.arguments(cases), env=variables)
        assert not self.processes()
        assert {path.name for path in self.out.iterdir()} - {"earlier"} == {"conformance.json", "junit.xml"}
        return {(row["case"], row["mode"]): row for row in whole_rows(self.document())}

    def document(self):
        return json.loads((self.out / "conformance.json").read_text())

    def processes(self):
        listing = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True, check=True)
        return [line for line in listing.stdout.splitlines() if str(self.support) in line]


@pytest.fixture
def mock_build(mpisafe, mpi, tmp_path):
    return MockBuild(mpisafe, mpi, tmp_path)


def get_outcomes(rows, mode="safe"):
    return {case: row["outcome"] for (case, row_mode), row in rows.items() if row_mode == mode}


@pytest.mark.parametrize("action, outcome, evidence", [
    ("crash", "violation", "died of SIGSEGV"),
    ("kill", "violation", "ended with the job"),
    ("spin", "violation", "hung in MPI_Recv"),
    ("sleep", "violation", "hung in MPI_Recv"),
    ("overrun", "violation", "4 bytes outside the buffer"),
    ("wrong-value", "violation", "1 of 9 elements"),
    ("error", "false-alarm", "error[type-mismatch]"),
    ("warning", "false-alarm", "warning[type-portability]"),
    ("leak", "false-alarm", "warning[leak]"),
])
def test_failing_legal_case_does_not_affect_other_cases(mock_build, validate, action, outcome, evidence):
    rows = mock_build.conform(BEFORE, TARGET, AFTER, action=action, env=SHORT_TIMEOUTS)
    assert get_outcomes(rows) == {BEFORE: "pass", TARGET: outcome, AFTER: "pass"}
    assert set(get_outcomes(rows, "plain").values()) == {"pass"}
    assert evidence in rows[TARGET, "safe"]["per_rank"][1]
    assert mock_build.result.returncode == 1 and evidence in mock_build.result.stdout
    validate(mock_build.document(), "conformance")
    junit = ElementTree.parse(mock_build.out / "junit.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("6", "1")
    assert [test.get("name") for test in junit.findall(".//failure/..")] == [TARGET]


def test_failure_of_the_layer_that_needs_earlier_cases_fails_the_run(mock_build):
    rows = mock_build.conform(BEFORE, TARGET, AFTER, action="crash-in-next-case")
    assert get_outcomes(rows) == {BEFORE: "pass", TARGET: "pass", AFTER: "violation"}
    assert rows[AFTER, "safe"]["alone_outcome"] == "pass"
    assert mock_build.result.returncode == 1 and "after other cases" in mock_build.result.stdout
    assert rows[AFTER, "safe"]["reproduce"] in mock_build.result.stdout
    assert rows[AFTER, "safe"]["reproduce"].endswith(f"--filter {BEFORE} --filter {TARGET} --filter {AFTER}")


@pytest.mark.parametrize("case, action, outcome, detected_by, status", [
    (MISMATCH, "error", "detected", "checker", 0),
    (MISMATCH, "", "corrupted", None, 1),
    (MISMATCH, "warning", "corrupted", None, 1),
    (MISMATCH, "overrun-and-error", "corrupted", "checker", 1),
    (MISMATCH, "crash", "crash", None, 1),
    (MISMATCH, "spin", "hang", None, 1),
    (PORTABILITY, "warning", "detected", "checker", 0),
    (PORTABILITY, "", "silent", None, 1),
    (TRUNCATION, "", "detected", "library", 1),
])
def test_erroneous_case_fails_the_run_unless_the_layer_finds_it(mock_build, case, action, outcome, detected_by, status):
    rows = mock_build.conform(case, action=action, count=4, env=SHORT_TIMEOUTS)
    assert (rows[case, "safe"]["outcome"], rows[case, "safe"].get("detected_by")) == (outcome, detected_by)
    assert mock_build.result.returncode == status
    assert "failure" not in rows[case, "plain"]


def test_suspended_rank_is_not_classified_as_hang(mock_build):
    assert get_outcomes(mock_build.conform(TARGET, action="suspend", env=SHORT_TIMEOUTS)) == {TARGET: "pass"}


def test_wrong_launcher_is_a_failed_launch(mock_build, mpis):
    others = [other for other in mpis if other.manifest["launcher_kind"] != mock_build.mpi.manifest["launcher_kind"]]
    if not others:
        pytest.skip("needs the launcher of another MPI")
    mock_build.use_launcher(others[0].launcher, others[0].manifest["launcher_kind"])
    rows = mock_build.conform(TARGET, MISMATCH)
    assert {row["outcome"] for row in rows.values()} == {"launch-failed"}
    assert mock_build.result.returncode == 1 and others[0].launcher in mock_build.result.stdout


def test_launcher_that_starts_nothing_is_a_failed_launch(mock_build):
    mock_build.use_launcher(shutil.which("true"), "other")
    assert {row["outcome"] for row in mock_build.conform(TARGET).values()} == {"launch-failed"}


def test_layer_that_did_not_start_is_a_failed_launch(mock_build):
    rows = mock_build.conform(TARGET, action="absent")
    assert (rows[TARGET, "plain"]["outcome"], rows[TARGET, "safe"]["outcome"]) == ("pass", "launch-failed")


@pytest.mark.parametrize("library, outcome, status", [("*", "false-alarm", 0), ("*", "hang", 1), ("Other 1.*", "*", 1)])
def test_known_failure_holds_for_its_library_and_outcome(mock_build, library, outcome, status):
    (mock_build.support / "known-failures.toml").write_text(
        f'\ufeff[[failure]]\r\nlibraries = ["{library}"]\r\nmodes = ["safe"]\r\ncases = ["type/look-alike"]\r\n'
        f'outcomes = ["{outcome}"]\r\nreason = "mock"\r\n')
    row = mock_build.conform(TARGET, action="error")[TARGET, "safe"]
    assert (row["outcome"], mock_build.result.returncode) == ("false-alarm", status)
    assert row.get("known_failure") == (None if status else "mock")


@pytest.mark.parametrize("text", ["[[failure]\n", "[[failure]]\nreason = 'x'\n", "[[failures]]\n"])
def test_malformed_known_failures_file_is_named(mock_build, text):
    (mock_build.support / "known-failures.toml").write_text(text)
    result = mock_build.mpisafe(*mock_build.arguments([TARGET]))
    assert result.returncode == 2 and "known-failures.toml', line 1" in result.stderr


def test_interrupted_run_keeps_completed_rows(mock_build, validate):
    variables = {**os.environ, "MOCK_ACTION": "sleep", "MOCK_COUNT": "9", "MPISAFE_CONFORM_PATIENCE": "5"}
    with subprocess.Popen([mock_build.mpisafe.path, *mock_build.arguments([TARGET])], env=variables) as process:
        while process.poll() is None and not list(mock_build.out.glob("*/*/*.jsonl")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
    assert not mock_build.processes()
    validate(mock_build.document(), "conformance")
    assert mock_build.document()["complete"] is False
    assert "safe" not in {row["mode"] for row in mock_build.document()["results"]}
