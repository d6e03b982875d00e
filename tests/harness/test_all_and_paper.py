"""`all` and `paper` from start to end, narrowed by --filter."""
import csv
import json

import pytest

BENCHMARK = "message-rate/basic/window:64/bytes:8"


@pytest.fixture
def suite(mpisafe, mpis):
    def call(command, *filters, options=()):
        return mpisafe(command, "--mpi", mpis[0].name, *(f"--filter={glob}" for glob in filters), *options,
                       timeout=60)
    return call


def list_ids(listing):
    assert listing.returncode == 0, listing.stderr
    return [line.split()[0] for line in listing.stdout.splitlines()]


def test_all_lists_the_cases_and_the_benchmarks_that_a_filter_chooses(suite):
    apart = [list_ids(suite(command, "collective", options=["--list", "--quick"])) for command in ("conform", "bench")]
    assert all(apart) and list_ids(suite("all", "collective", options=["--list"])) == apart[0] + apart[1]


def test_all_with_filters_runs_nonempty_steps(suite, validate, tmp_path):
    case = list_ids(suite("all", "type", options=["--list"]))[0]
    result = suite("all", case, BENCHMARK, options=["--out", tmp_path])
    assert result.returncode == 0, result.stdout + result.stderr
    for name, key, expected in ("conformance", "case", case), ("bench", "benchmark", BENCHMARK):
        document = json.loads((tmp_path / f"{name}.json").read_text())
        validate(document, name)
        assert document["complete"] and {row[key] for row in document["results"]} == {expected}
    assert case in (tmp_path / "report.html").read_text() and list(tmp_path.glob("figures/*.pdf"))

    assert suite("all", case, options=["--out", tmp_path]).returncode == 0
    assert {file.name for file in tmp_path.iterdir()} == {"conformance.json", "junit.xml", "report.html", "earlier"}


@pytest.mark.parametrize("command, good, bad", [("all", "type", "nonesuch"), ("paper", "typed", "collective")])
def test_unmatched_filter_keeps_previous_results(suite, assert_user_error, tmp_path, command, good, bad):
    (tmp_path / "bench.json").write_text("{}")
    assert_user_error(suite(command, good, bad, options=["--out", tmp_path]), f"matches the filter '{bad}'")
    assert [file.name for file in tmp_path.iterdir()] == ["bench.json"]


def test_paper_with_filter_measures_and_plots_selection(suite, tmp_path):
    series = "typed/mpi/simple/latency/flat"
    result = suite("paper", series, options=["--quick", "--out", tmp_path])
    assert result.returncode == 0, result.stdout + result.stderr
    rows = json.loads((tmp_path / "bench.json").read_text())["results"]
    assert {row["benchmark"] for row in rows} == {f"{series}/bytes:{size}" for size in (64, 4096, 65536)}
    files = {file.name: file for file in tmp_path.glob("figures/paper/*/*")}
    assert set(files) == {"latency-simple.pdf", "numbers.csv", "table.tex"}
    assert len(list(csv.DictReader(files["numbers.csv"].read_text().splitlines()))) == 3
