"""What the families scatter, argument, abort and ulfm record, and how a termination is classified."""
import json

import pytest

from plots.results import whole_rows
from tests.conformance.test_classify import SHORT_TIMEOUTS, MockBuild


def conform(mpisafe, name, out, *filters):
    result = mpisafe("conform", "--mpi", name, *(f"--filter={case}" for case in filters), "--out", out, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    document = json.loads((out / "conformance.json").read_text())
    return document, {(row["case"], row["mode"]): row for row in whole_rows(document)}


def test_observations_are_recorded(mpisafe, mpi, validate, tmp_path):
    large = "scatter/scatter/synchronises/blocking/big/2-ranks/root-1"
    document, rows = conform(mpisafe, mpi.name, tmp_path, "abort/code/257", "abort/agreed/min", large,
                             "argument/send/rank-too-high")
    validate(document, "conformance")
    for mode in ("plain", "safe"):
        abort = rows["abort/code/257", mode]
        assert (abort["outcome"], abort["basis"], abort["observed"]["status"]) == ("pass", "advice", 1)
        assert [(rank.get("abort_code"), rank["ended"]) for rank in abort["observed"]["ranks"]] == [
            (257, True), (None, True), (None, True)]
        assert abort.get("detected_as") == {"plain": None, "safe": "warning[abort-code]"}[mode]
        assert rows["abort/agreed/min", mode]["observed"]["status"] == 248
        assert rows["argument/send/rank-too-high", mode]["observed"]["error_class"] == "MPI_ERR_RANK"
        assert rows[large, mode]["observed"] == {"synchronised": True}


def test_process_failure_is_reported_or_unsupported(mpisafe, mpi, tmp_path):
    _, rows = conform(mpisafe, mpi.name, tmp_path, "ulfm/star/leaf/recv")
    for row in rows.values():
        assert row["section"].startswith("ULFM draft") and row["outcome"] in ("pass", "unsupported")
        if row["outcome"] == "pass":
            assert ["error_class" in rank for rank in row["observed"]["ranks"]] == [True, False, False, False]


@pytest.fixture
def mock_build(mpisafe, mpis, tmp_path):
    return MockBuild(mpisafe, mpis[0], tmp_path)


@pytest.mark.parametrize("case, action, outcome, departure, status", [
    ("abort/code/42", "abort-with-9", "pass", "The shell saw 9", 0),
    ("abort/code/42", "abort-ignored", "hang", "did not end", 1),
    ("abort/code/42", "abort-warning", "false-alarm", "", 1),
    ("abort/code/256", "", "pass", "", 1),
    ("abort/code/256", "abort-warning", "pass", "", 0),
])
def test_abort_is_never_a_violation(mock_build, case, action, outcome, departure, status):
    row = mock_build.conform(case, action=action, env=SHORT_TIMEOUTS)[case, "safe"]
    assert (row["outcome"], mock_build.result.returncode) == (outcome, status)
    assert departure in row.get("departure", "") and bool(departure) == ("departure" in row)


def test_ranks_outliving_launcher_are_recorded(mock_build, tmp_path):
    """This launcher returns as soon as rank 0 has called MPI_Abort, which does nothing under the mock."""
    launcher = tmp_path / "launcher"
    launcher.write_text(f'''#!/bin/sh
"{mock_build.mpi.launcher}" "$@" >/dev/null 2>&1 &
for directory; do :; done
until grep -qs 'leave called' "$directory"/*.log; do sleep 0.05; done
''')
    launcher.chmod(0o755)
    mock_build.use_launcher(launcher, mock_build.mpi.manifest["launcher_kind"])
    row = mock_build.conform("abort/code/42", action="abort-ignored")["abort/code/42", "safe"]
    assert row["outcome"] == "hang" and not any(rank["ended"] for rank in row["observed"]["ranks"])
    assert row["per_rank"][1] == "outlived the launcher" and row["observed"]["status"] == 0


def test_leak_cases_are_classified_at_finalize(mpisafe, mpi, tmp_path):
    _, rows = conform(mpisafe, mpi.name, tmp_path, "lifetime/message/world", "lifetime/handle/datatype")
    assert {key: (row["outcome"], row.get("detected_as")) for key, row in rows.items() if row["outcome"] != "pass"
            or "detected_as" in row} == {("lifetime/message/world", "plain"): ("silent", None),
                                         ("lifetime/message/world", "safe"): ("detected", "warning[leak]"),
                                         ("lifetime/handle/datatype/kept", "safe"): ("pass", "warning[leak]")}


def test_header_and_strict_reach_their_cases_and_count_in_no_score(mpisafe, mpi, validate, tmp_path):
    variable, in_flight, tag = "variable/type/int64-as-int", "buffer/in-flight/small", "argument/tag/unportable"
    document, rows = conform(mpisafe, mpi.name, tmp_path, variable, in_flight, tag)
    validate(document, "conformance")
    assert {key: row["detected_as"] for key, row in rows.items() if "detected_as" in row} == {
        (variable, "safe"): "error[buffer-type]", (in_flight, "safe"): "error[buffer-overlap]",
        (tag, "safe"): "warning[tag-portability]"}
    assert {key for key, row in rows.items() if "strict" in row} == {
        (in_flight, "safe"), (in_flight + "/legal", "safe")}
    assert {case for (case, _), row in rows.items() if "scored" not in row} == {tag}
    assert [(column["erroneous"], column["legal"]) for column in document["columns"]] == [(0, 1), (0, 1)]


def test_missing_warning_fails_the_run(mock_build):
    row = mock_build.conform("argument/tag/unportable")["argument/tag/unportable", "safe"]
    assert (row["outcome"], mock_build.result.returncode) == ("pass", 1)
    assert "gave no warning[tag-portability]" in mock_build.result.stdout
