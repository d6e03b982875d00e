"""The paper's figures and tables, from synthetic results."""

import csv
import json
import re

import pytest

from plots.paper import FILES
from plots.paper_figures import TypedChart, draw_typed
from plots.publish import publish_report
from plots.results import load_results

ENVIRONMENT = {"date": "2026-01-01T00:00:00Z", "version": "0.1.0", "commit": "unknown", "compiler": "GNU",
               "cpu": "Some CPU", "cores": 2, "settings": {}, "mpis": []}


def make_row(operation, size, ratio, **fields):
    estimates = {"plain_us": 2, "safe_us": 2 * ratio, "ratio": ratio, "control": 1}
    return {"benchmark": f"{operation}/bytes:{size}", "mpi": "../My MPI", "transport": "default", "ranks": 2,
            "oversubscribed": False, "family": "point-to-point", "operation": operation, "datatype": "basic",
            "pattern": "steady", "window": 64 * (operation == "bandwidth"), "bytes": size,
            **{key: {"median": value, "low": value * 0.9, "high": value * 1.1} for key, value in estimates.items()},
            **fields}


def write_and_load(directory, sizes):
    points = [(operation, size) for operation in ("latency", "bandwidth") for size in sizes]
    rows = [make_row(*point, 1.1) for point in points] + [
        make_row(*point, ratio, family="typed", interface="ucx", datatype=payload, method=method, baseline="bytes")
        for point in points for payload in ("simple", "record", "compound")
        for method, ratio in (("iovec", 1.25), ("serialised", 4))]
    (directory / "bench.json").write_text(json.dumps({"format": 1, "environment": ENVIRONMENT, "results": rows}))
    return load_results([directory])


def test_paper_files_are_column_width_and_replace_stale_ones(tmp_path):
    page = publish_report(write_and_load(tmp_path, [8, 1 << 10, 1 << 16]), tmp_path).read_text()
    directory = tmp_path / "figures/paper/my-mpi"
    assert sorted(path.name for path in directory.iterdir()) == sorted(FILES)
    for figure in directory.glob("*.pdf"):
        assert re.search(rb"/MediaBox \[ 0 0 252 ", figure.read_bytes()) and b"/Image " not in figure.read_bytes()
    table = (directory / "table.tex").read_text()
    assert r"bytes ($\mu$s, GB/s) & 2.00 & 2.00 & -- & 32.8 & -- \\" in table
    assert r"iovec & 1.25 & 1.25 & -- & 0.80 & -- \\" in table and "under the layer & 1.10 " in table
    lines = list(csv.DictReader((directory / "numbers.csv").read_text().splitlines()))
    assert len(lines) == 42 and (lines[-1]["method"], lines[-1]["plain_gb_per_s"]) == ("", "32.768")
    assert "4.00×" in page[page.index('id="typed"'):] and "4.00×" not in page[:page.index('id="typed"')]

    (directory / "mine.tex").touch()
    publish_report(write_and_load(tmp_path, [8]), tmp_path)
    assert [path.name for path in directory.iterdir()] == ["mine.tex"]


def test_typed_figure_draws_rates_above_and_ratios_below(tmp_path):
    top, bottom = draw_typed(TypedChart("bandwidth", "record"), write_and_load(tmp_path, [1000, 2000, 4000]).typed).axes
    assert [bars[0].get_ydata()[-1] for bars in top.containers] == pytest.approx([2, 0.5, 1.6])
    assert [bars[0].get_ydata()[-1] for bars in bottom.containers] == [4, 1.25]


def test_method_timed_in_a_fast_period_is_drawn_by_its_ratio(tmp_path):
    rows = write_and_load(tmp_path, [1000, 2000, 4000]).typed
    fast_period = [entry | {"method": "flat", "plain_us": dict.fromkeys(entry["plain_us"], 0.4),
                            "safe_us": dict.fromkeys(entry["safe_us"], 0.5)}
                   for entry in rows if entry["method"] == "iovec"]
    top, _ = draw_typed(TypedChart("latency", "simple"), rows + fast_period).axes
    assert list(top.containers[-1][0].get_ydata()) == [2.5] * 3
