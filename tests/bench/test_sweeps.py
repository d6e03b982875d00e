"""mpisafe bench: sweep files, resuming, start-up, other checkers and OSU-style text, on the first MPI."""

import json
import signal
import subprocess
import time

import pytest

SHORT_RUN = ("--time-limit", "0.01")


@pytest.fixture
def bench(mpisafe, mpis, tmp_path):
    def run(toml, *arguments, **options):
        (tmp_path / "sweep.toml").write_text(toml, encoding="utf-8-sig", newline="\r\n")
        result = mpisafe("bench", "--mpi", mpis[0].name, "--sweep", "sweep.toml", "--out", "out", *arguments,
                         cwd=tmp_path, **options)
        results = tmp_path / "out/bench.json"
        result.document = json.loads(results.read_text()) if results.exists() else {"results": []}
        result.rows = result.document["results"]
        return result
    return run


def test_overlapping_sweeps_run_each_combination_once(bench, validate):
    result = bench("""[[sweep]]
        transports = ["default", "tcp"]
        benchmarks = ["latency"]
        datatypes = ["struct"]
        sizes = ["1 KiB", 24, 1024]
        time_limit = 0.01
        [[sweep]]
        ranks = [2, 3]
        benchmarks = ["latency/struct"]
        sizes = [24]
        time_limit = 0.01""")
    assert result.returncode == 0, result.stderr
    validate(result.document, "bench")
    assert [(row["datatype"], row["transport"], row["ranks"], row["bytes"]) for row in result.rows] == [
        ("struct", "default", 2, 24), ("struct", "default", 2, 1024), ("struct", "tcp", 2, 24),
        ("struct", "tcp", 2, 1024), ("struct", "default", 3, 24)]
    assert all(row["safe_us"]["median"] <= row["safe_us"]["p95"] <= row["safe_us"]["p99"] for row in result.rows)


@pytest.mark.parametrize("line, cause", [
    ("size = [8]", "unknown key 'size'"),
    ("sizes = 8", "square brackets"),
    ("sizes = []", "is empty"),
    ("sizes = [12]", "multiple of 8"),
    ("sizes = [-8]", "multiple of 8"),
    ("sizes = [8589934600]", "up to 64 MiB"),
    ('sizes = ["64 KB"]', "KiB or MiB"),
    ('sizes = ["1,024"]', "whole number"),
    ("sizes = [8.5]", "integers"),
    ("ranks = [1]", "at least 2"),
    ("ranks = [2000000]", "memory"),
    ('libraries = ["other"]', "'other'; the valid values are"),
    ('transports = ["udp"]', "valid values are default, tcp"),
    ('benchmarks = ["latncy"]', "matches 'latncy'"),
    ('datatypes = ["basic", "record"]', "sends the datatype 'record'"),
    ("time_limit = inf", "must be from"),
])
def test_invalid_sweep_file_reports_line_and_cause(bench, line, cause):
    result = bench(f"[[sweep]]\n\n{line}\n", "--list")
    assert result.returncode == 2 and "line 3" in result.stderr and cause in result.stderr, result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_resume_after_signal_keeps_measured_rows(bench, mpisafe, mpis, tmp_path, signal_number):
    # The second benchmark cannot become precise enough, so the first run is still measuring it at the signal.
    toml = """[[sweep]]
        benchmarks = ["latency/basic"]
        sizes = [8]
        time_limit = 0.01
        [[sweep]]
        benchmarks = ["latency/basic"]
        sizes = [16]
        time_limit = 100
        precision = 0.001"""
    (tmp_path / "sweep.toml").write_text(toml)
    journal = tmp_path / "out/bench.journal"
    with subprocess.Popen([mpisafe.path, "bench", "--mpi", mpis[0].name, "--sweep", "sweep.toml", "--out", "out"],
                          cwd=tmp_path) as first:
        while first.poll() is None and not (journal.exists() and journal.read_text().count('"command"') == 2):
            time.sleep(0.02)
        kept, = [json.loads(line) for line in journal.read_text().splitlines()[:-1] if '"benchmark"' in line]
        first.send_signal(signal_number)
    result = bench(toml, "--resume", *SHORT_RUN)
    assert result.returncode == 0 and result.document["complete"] and not journal.exists()
    assert result.rows[0] == kept and [row["bytes"] for row in result.rows] == [8, 16]


def test_resume_with_changed_settings_measures_again(bench):
    toml = '[[sweep]]\nbenchmarks = ["latency/basic"]\nsizes = [8]'
    first = bench(toml, *SHORT_RUN)
    again = bench(toml, "--resume", *SHORT_RUN, env={"MPISAFE_SHARED_MEMORY": "0"})
    assert "is measured again" in again.stderr and again.rows[0]["round_ns"] != first.rows[0]["round_ns"]


def test_osu_text_has_a_table_per_variant(bench):
    toml = '[[sweep]]\nbenchmarks = ["latency/basic", "bandwidth/basic/window:4"]\nsizes = [64]'
    result = bench(toml, "--osu", *SHORT_RUN)
    numbers = [[float(word) for word in line.split()] for line in result.stdout.splitlines() if line[:1] not in "#"]
    times = [row[variant]["median"] for row in result.rows for variant in ("plain_us", "safe_us")]
    assert numbers == [[64, pytest.approx(value, abs=0.006)] for value in times[:2] + [64 / us for us in times[2:]]]
    assert result.stdout.count("Latency (us)") == result.stdout.count("Bandwidth (MB/s)") == 2


def test_startup_is_timed_by_interleaved_launches(mpisafe, mpis, validate, tmp_path):
    result = mpisafe("bench", "--mpi", mpis[-1].name, "--quick", "--filter", "startup", *SHORT_RUN, "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    document = json.loads((tmp_path / "bench.json").read_text())
    validate(document, "bench")
    job, init, finalize = (row["round_ns"] for row in document["results"])
    for variant in "plain", "safe", "control":
        assert len(job[variant]) == 6
        assert all(whole > max(parts) for whole, *parts in zip(job[variant], init[variant], finalize[variant]))


def make_checker_toml(library):
    return f"""[checker.mine]
        pattern = "never printed"
        environment = {{ LD_PRELOAD = "{library.name}", LD_LIBRARY_PATH = "{library.parent}", MOCK_LAYER = "slow" }}
        [[sweep]]
        benchmarks = ["latency/basic"]
        sizes = [64]"""


def test_checker_is_timed_in_its_own_row(bench, mpis, validate):
    result = bench(make_checker_toml(mpis[0].directory / "libmock-layer.so"), "--checkers", "sweep.toml", *SHORT_RUN)
    assert result.returncode == 0, result.stderr
    validate(result.document, "bench")
    _, row = result.rows
    assert (row["benchmark"], row["checker"], row["bytes"]) == ("checker/mine/latency/basic/bytes:64", "mine", 64)
    assert row["safe_us"]["low"] >= 100  # the mock sleeps twice this long in each receive


def test_unloadable_checker_gets_no_row(bench, tmp_path):
    result = bench(make_checker_toml(tmp_path / "absent.so"), "--checkers", "sweep.toml", *SHORT_RUN)
    assert result.returncode == 1 and "preload" in result.stderr
    assert ["checker" in row for row in result.rows] == [False]
