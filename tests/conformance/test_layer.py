"""The real layer and libraries against the cases."""
import json

import pytest

from plots.results import whole_rows


def conform(mpisafe, out, *options, env=None):
    result = mpisafe("conform", *options, "--out", out, env=env, timeout=800)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads((out / "conformance.json").read_text())


@pytest.fixture(scope="module")
def quick_document(mpisafe, mpi, tmp_path_factory):
    return conform(mpisafe, tmp_path_factory.mktemp("quick"), "--mpi", mpi.name, "--quick")


def get_safe_outcomes(document):
    return {row["case"]: (row["outcome"], row.get("detected_as")) for row in whole_rows(document)
            if row["mode"] == "safe"}


def test_quick_selection_has_no_failure(quick_document, validate):
    validate(quick_document, "conformance")
    seen = {(row["mode"], row["outcome"], row.get("detected_by")) for row in whole_rows(quick_document)}
    assert {("plain", "corrupted", None), ("plain", "hang", None), ("safe", "detected", "checker")} <= seen


def test_general_paths_alone_give_the_same_outcomes(mpisafe, mpi, quick_document, tmp_path):
    document = conform(mpisafe, tmp_path, "--mpi", mpi.name, "--quick", "--mode", "safe",
                       env={"MPISAFE_TEST_FAST_PATHS": "0"})
    assert get_safe_outcomes(document) == get_safe_outcomes(quick_document)


def test_sharing_a_launch_changes_no_outcome(mpisafe, mpi, tmp_path):
    def get_outcomes(isolate):
        document = conform(mpisafe, tmp_path / isolate, "--mpi", mpi.name, "--filter", "type/receive/recv/*/send-first",
                           "--filter", "collective/bcast/*/blocking/big", f"--isolate={isolate}")
        return {(row["case"], row["mode"]): row["outcome"] for row in document["results"]}
    assert get_outcomes("0") == get_outcomes("1")
