"""The group benchmarks, from the command to the page."""

import json

import pytest

from plots.groups import Curve

FILTERS = ["translate/*", "union/half-overlapping", "range-excl", "comm-compare/reversed", "comm-*/shuffled/members:9",
           "intercomm-create/*/members:9", "index-*/members:64"]


def test_group_sizes_double_up_to_the_rank_count(mpisafe):
    def sizes(*options):
        ids = mpisafe("bench", "--list", "--filter", "group/compare/shuffled/members:*", *options).stdout.split()
        return [int(id.rpartition(":")[2]) for id in ids]
    assert sizes("--quick") == [4, 8, 16, 32, 64]
    assert sizes("--group-ranks", 512)[-2:] == [256, 512]
    assert sizes("--group-ranks", 20) == [4, 8, 16, 20]


def test_group_results_have_both_variants_and_exponents(mpisafe, mpi, validate, tmp_path):
    filters = [word for name in FILTERS for word in ("--filter", f"group/{name}")]
    result = mpisafe("bench", "--mpi", mpi.name, "--group-ranks", 9, *filters, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    document = json.loads((tmp_path / "bench.json").read_text())
    validate(document, "bench")
    rows = document["results"]
    assert [row["benchmark"] for row in rows] == mpisafe("bench", "--list", "--group-ranks", 9, *filters).stdout.split()
    assert len(document["launches"]) == 1
    assert all(("ratio" in row) == (row["family"] == "group") for row in rows)
    fit = next(fit for fit in document["growth"] if fit["series"] == "group/translate/shuffled")
    assert (fit["from"], fit["to"]) == (4, 9) and f"n^{fit['plain']:.2f}" in result.stdout


def test_report_beyond_measured_sizes_says_projected(mpisafe, mpis, tmp_path):
    mpisafe("bench", "--mpi", mpis[0].name, "--group-ranks", 9, "--filter", "group/compare/shuffled", "--out", tmp_path)
    result = mpisafe("report", tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "report.html").read_text().count("<i>projected</i>") == 3
    assert sorted(path.stem for path in tmp_path.glob("figures/*.pdf")) == ["groups-gain", "groups-time"]


@pytest.mark.parametrize("members, factor, basis", [
    (64, 32, "measured"), (100, 50, "interpolated"), (2000, 1000, "projected")])
def test_estimate_gain_unmeasured_size_is_interpolated_or_projected(members, factor, basis):
    rows = [{"members": size, "ratio": {"median": 2 / size}} for size in (32, 64, 128)]
    gain = Curve("one", "translate", "shuffled", False, rows, {"plain": 2.1, "safe": 0.4}).estimate_gain(members)
    assert (gain.factor, gain.basis) == (pytest.approx(factor), basis)


@pytest.mark.parametrize("ranks, cause", [(3, "--group-ranks"), (10_000_000, "GiB is free")])
def test_group_ranks_out_of_range_are_rejected(mpisafe, tmp_path, ranks, cause):
    result = mpisafe("bench", "--filter", "group", "--group-ranks", ranks, "--out", tmp_path)
    assert result.returncode == 2 and cause in result.stderr and len(result.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())
