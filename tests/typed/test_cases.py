"""The family `typed` of the conformance suite."""
import json

from plots.results import whole_rows


def test_typed_cases_detect_every_error_and_are_not_scored(mpisafe, one_mpi, validate, tmp_path):
    done = mpisafe("conform", "--mpi", one_mpi.name, "--filter", "typed/mpi", "--filter", "typed/collective",
                   "--filter", "typed/ucx/heap-member", "--out", tmp_path, env={"UCX_NET_DEVICES": "lo"})
    assert done.returncode == 0, done.stdout + done.stderr
    document = json.loads((tmp_path / "conformance.json").read_text())
    validate(document, "conformance")
    assert {(row["mode"], row["legal"], row["outcome"], row.get("detected_as")) for row in whole_rows(document)} == {
        (mode, *rest) for mode in ("plain", "safe")
        for rest in [(True, "pass", None), (False, "detected", "typed::Error")]}
    assert [column["erroneous"] for column in document["columns"]] == [0, 0]
