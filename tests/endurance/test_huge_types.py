import re
from pathlib import Path

import pytest

CHECKED = ["deep_vectors", "deep_structs", "long_dense", "long_strided", "long_mixed"]
TOO_INTRICATE = ["deeper_structs", "doubled_structs"]


def test_huge_types_are_checked_or_declared_unchecked(mpi):
    result = mpi.launch(2, mpi.compile(Path(__file__).parent / "programs/huge_types.c"), layer=True)
    if "no address space" in result.stdout:
        pytest.skip("cannot reserve 16 TiB of addresses")
    assert result.returncode == 0 and "finished" in result.stdout, result.stderr[-3000:]
    verdicts = dict(re.findall(r"(\w+): an int is taken, a float is (\w+)", result.stdout))
    assert sorted(verdicts) == sorted(CHECKED + TOO_INTRICATE)
    assert all(verdicts[name] == "refused" for name in CHECKED)
    assert "taken" not in verdicts.values() or "only the length is checked" in result.stderr
