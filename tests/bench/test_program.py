"""mpisafe-bench, started directly by each MPI's launcher."""

import json
import re
import statistics

import pytest

SHORT_RUN = "--benchmark_min_time=0.001"


@pytest.fixture
def bench(mpi, tmp_path):
    def run(pattern, *flags, ranks=2, mock=None, layer=False):
        rows = tmp_path / "rows.jsonl"
        preload = [] if mock is None else ["env", f"LD_LIBRARY_PATH={mpi.directory}", "LD_PRELOAD=libmock-layer.so"]
        result = mpi.launch(ranks, *preload, mpi.directory / "mpisafe-bench", f"--benchmark_filter={pattern}",
                            SHORT_RUN, f"--rows_out={rows}", *flags, env={"MOCK_LAYER": mock or ""}, layer=layer,
                            timeout=600)
        result.rows = [json.loads(line) for line in rows.read_text().splitlines()] if rows.exists() else []
        return result
    return run


def test_program_without_layer_reports_plain_only(bench):
    result = bench("^latency/basic/bytes:8/", "--benchmark_format=json")
    report = json.loads(result.stdout)  # fails if two ranks print
    run, = report["benchmarks"]
    assert (result.returncode, report["context"]["layer"], run["label"].split(",")[0]) == (0, "none", "plain")
    assert "control" in run and not {"ratio", "safe_us"} & (set(run) | set(result.rows[0]))


def test_unwrapped_call_has_no_safe_variant(bench):
    result = bench("^collective/(bcast/rotating-root|allreduce)/bytes:8/", mock="")
    assert {row["operation"]: "ratio" in row for row in result.rows} == {"bcast": True, "allreduce": False}


def test_row_estimates_match_its_samples(bench):
    row, = bench("^latency/basic/bytes:8/", mock="").rows
    plain, safe = row["round_ns"]["plain"], row["round_ns"]["safe"]
    assert len(plain) == len(safe) == len(row["round_ns"]["control"]) and len(plain) % 6 == 0
    assert row["ratio"]["median"] == pytest.approx(statistics.median(s / p for s, p in zip(safe, plain)), rel=1e-4)
    assert row["plain_us"]["median"] == pytest.approx(statistics.median(plain) / row["messages_per_round"] / 1e3, 1e-4)


def test_every_operation_under_the_layer_passes_validation(bench):
    result = bench("^(latency|bibandwidth|bandwidth/basic).*bytes:512/|window:64/bytes:64/|^collective.*bytes:(0|128)/",
                   layer=True)
    assert result.returncode == 0 and "mpisafe: " not in result.stderr, result.stderr
    assert len({row["operation"] for row in result.rows}) == 26
    assert all("ratio" in row for row in result.rows if row["family"] == "point-to-point")


def test_program_with_odd_rank_count_succeeds(bench):
    result = bench("^(message-rate/basic/window:16|collective/scatterv/rotating-root)/bytes:8/", ranks=3)
    assert result.returncode == 0 and [row["ranks"] for row in result.rows] == [3, 3]


@pytest.mark.parametrize("failure", ["corrupt", "drop"])
def test_corrupted_payload_gets_no_row(bench, failure):
    result = bench("^latency/basic/bytes:(64|128)/", mock=failure)
    assert result.returncode != 0 and "latency/basic/bytes:64 failed validation" in result.stderr
    assert [row["bytes"] for row in result.rows] == [128]


def test_repetitions_are_written_to_benchmark_out(bench, tmp_path):
    out = tmp_path / "out.json"
    assert bench("^latency/basic/bytes:8/", "--benchmark_repetitions=3", f"--benchmark_out={out}").returncode == 0
    assert [run["run_type"] for run in json.loads(out.read_text())["benchmarks"]].count("iteration") == 3


@pytest.mark.parametrize("value", ["0.05", "0.05s"])
def test_min_time_with_or_without_unit_is_applied_without_a_warning(bench, value):
    result = bench("^latency/basic/bytes:8/", f"--benchmark_min_time={value}", "--benchmark_format=json")
    assert result.returncode == 0 and "benchmark_min_time" not in result.stderr, result.stderr
    run, = json.loads(result.stdout)["benchmarks"]
    assert run["time_unit"] == "ns" and run["iterations"] * run["real_time"] >= 0.05e9


@pytest.mark.parametrize("suffix", ["", "-typed", "-groups", "-startup"])
def test_listing_has_unique_ids_and_known_tags(mpi, run_command, repository, suffix):
    result = run_command(mpi.directory / f"mpisafe-bench{suffix}", "--names", 8, "--json")
    listing = [json.loads(line) for line in result.stdout.splitlines()]
    assert len({entry["benchmark"] for entry in listing}) == len(listing) > 0
    tags = {tag for entry in listing for tag in entry["tags"]}
    assert "quick" in tags and tags <= set(re.findall(r'= "(.*)";', (repository / "bench/core/tags.hpp").read_text()))


def test_help_prints_both_flag_sets_once(bench):
    result = bench("latency", "--help")
    assert (result.returncode, result.stdout.count("--rows_out")) == (0, 1)
    assert result.stdout.count("--benchmark_repetitions") == 1


def test_list_tests_prints_on_rank_0_only(bench):
    assert bench("^latency/basic/bytes:8/", "--benchmark_list_tests").stdout.split() == [
        "latency/basic/bytes:8/manual_time"]


@pytest.mark.parametrize("pattern, flags, ranks, cause", [
    ("latency", [], 1, "MPI_COMM_WORLD has size 1"),
    ("nothing", [], 2, "Failed to match"),
    ("latency", ["--sizes=8,12"], 2, "'12' is not a multiple of 8"),
    ("latency", ["--precision=nan"], 2, "--precision: 'nan' is not a positive number"),
    ("latency", ["--time_limit=1s"], 2, "--time_limit"),
    ("latency", ["--nonsense"], 2, "--nonsense"),
    ("latency", ["--rows_out=/dev/null/rows"], 2, "cannot write /dev/null/rows"),
    ("latency", ["--benchmark_out=/dev/null/out"], 2, "/dev/null/out"),
])
def test_invalid_invocation_names_the_cause(bench, pattern, flags, ranks, cause):
    result = bench(pattern, *flags, ranks=ranks)
    assert result.returncode != 0 and cause in result.stderr
