"""mpisafe bench."""

import csv
import json
import shutil

import pytest

SIZES_AROUND_FAILURE = [word for size in (32, 64, 128) for word in ("--filter", f"latency/basic/bytes:{size}")]


@pytest.fixture
def with_layer(mpisafe, mpis, tmp_path):
    """Runs a copy of the build, for the first MPI, with another file in place of the layer."""
    def run(layer, *arguments, **options):
        support = tmp_path / "copy/lib/mpisafe"
        folder = shutil.copytree(mpis[0].directory, support / mpis[0].name)
        shutil.copy(mpis[0].directory.parent / "mpisafe-supervisor", support)
        shutil.copy(folder / layer, folder / "libmpisafe.so")
        (tmp_path / "copy/bin").mkdir()
        command = type(mpisafe)()
        command.path = shutil.copy(mpisafe.path, tmp_path / "copy/bin")
        result = command("bench", *arguments, "--out", tmp_path / "out", **options)
        return result, json.loads((tmp_path / "out/bench.json").read_text())
    return run


@pytest.mark.parametrize("series", ["latency/basic", "bandwidth/basic/window:64"])
def test_quick_list_spans_all_sizes(mpisafe, series):
    ids = mpisafe("bench", "--list", "--quick", "--filter", series).stdout.split()
    sizes = [int(id.rpartition(":")[2]) for id in ids]
    assert (sizes[0], sizes[-1]) == (8, 4 << 20)
    assert all(smaller < larger <= 8 * smaller for smaller, larger in zip(sizes, sizes[1:]))


def test_bench_on_both_transports_writes_json_and_csv(mpisafe, mpi, validate, tmp_path):
    result = mpisafe("bench", "--mpi", mpi.name, "--filter", "bandwidth/basic/window:64/bytes:8", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bench.csv", "bench.json"]
    document = json.loads((tmp_path / "bench.json").read_text())
    validate(document, "bench")
    assert document["complete"] and "MPISAFE_SHARED_MEMORY=0" in document["launches"][1]["command"]
    assert [(row["mpi"], row["transport"], row["hosts"]) for row in document["results"]] == [
        (mpi.name, "default", 1), (mpi.name, "tcp", 1)]
    table = csv.DictReader((tmp_path / "bench.csv").read_text().splitlines())
    for line, row in zip(table, document["results"], strict=True):
        assert float(line["ratio_high"]) == row["ratio"]["high"]
        assert float(line["safe_mb_per_s"]) == pytest.approx(8 / row["safe_us"]["median"], rel=1e-5)
        assert f"{row['ratio']['median']:.2f}x" in result.stdout


@pytest.mark.parametrize("failure", ["crash", "corrupt"])
def test_bench_after_a_failure_loses_only_that_benchmark(with_layer, validate, failure):
    result, document = with_layer("libmock-layer.so", *SIZES_AROUND_FAILURE, env={"MOCK_LAYER": failure})
    validate(document, "bench")
    assert result.returncode == 1 and "at latency/basic/bytes:64" in result.stderr and not document["complete"]
    assert [row["bytes"] for row in document["results"]] == [32, 128, 32, 128]


def test_bench_with_unloadable_layer_fails(with_layer):
    result, document = with_layer("mpi.json", "--filter", "latency/basic/bytes:8")
    assert result.returncode == 1 and "ran without the layer" in result.stderr
    assert ["ratio" in row for row in document["results"]] == [False, False]


def test_filter_without_match_is_rejected(mpisafe, tmp_path):
    result = mpisafe("bench", "--filter", "nothing", "--out", tmp_path)
    assert result.returncode == 2 and "no benchmark matches the filter 'nothing'" in result.stderr
