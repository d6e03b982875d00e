"""python3 -m plots, on small synthetic result files."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from plots import overview, summary
from plots.charts import CHARTS, gigabytes_per_second
from plots.draw import draw_chart
from plots.publish import split_into_pages
from plots.results import load_results

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {"date": "2026-01-01T00:00:00Z", "version": "0.1.0", "commit": "unknown", "compiler": "GNU",
               "cpu": "Some CPU", "cores": 2, "settings": {}, "mpis": []}
MARKUP = "</script><img src=x>$\\frac$"


def make_estimate(median):
    return {"median": median, "low": median * 0.8, "high": median * 1.25}


def make_bench_row(size=8, ratio=1.5, **changes):
    safe = {"safe_us": make_estimate(2 * ratio), "ratio": make_estimate(ratio)} if ratio else {}
    return {"benchmark": f"latency/basic/bytes:{size}", "mpi": "one", "transport": "default", "ranks": 2,
            "oversubscribed": False, "family": "point-to-point", "operation": "latency", "datatype": "basic",
            "pattern": "steady", "window": 0, "bytes": size, "plain_us": make_estimate(2), "control": make_estimate(1),
            **safe, **changes}


def make_case_row(case, mode, outcome, mpi="one", **changes):
    return {"case": case, "mpi": mpi, "mode": mode, "outcome": outcome, "legal": outcome == "pass", "ranks": 2,
            "purpose": "A purpose.", "section": "MPI 4.1, 3.3.1", "reproduce": f"again {case} {mpi}", **changes}


CASES = [
    make_case_row("type/bad", "plain", "silent", flaky={"silent": 1, "hang": 2}),
    make_case_row("type/bad", "safe", "detected"),
    make_case_row("type/bad", "plain", "corrupted", mpi="two", output=MARKUP),
    make_case_row("type/good", "plain", "pass"),
    make_case_row("collective/bad", "plain", "hang"),
    make_case_row("collective/worse", "plain", "detected"),
    make_case_row("collective/lost", "plain", "launch-failed"),
]


def format_results(rows, **changes):
    return json.dumps({"format": 1, "environment": ENVIRONMENT, "results": rows, **changes})


def write_results(directory, **kinds):
    directory.mkdir(parents=True, exist_ok=True)
    for kind, rows in kinds.items():
        (directory / f"{kind}.json").write_text(format_results(rows))
    return directory


def run_plots(*arguments):
    return subprocess.run([sys.executable, "-m", "plots", *arguments], cwd=ROOT, capture_output=True, text=True,
                          timeout=120)


def make_page(directory):
    result = run_plots(directory)
    assert (result.returncode, result.stderr) == (0, "")
    return (directory / "report.html").read_text()


def find_chart(name):
    return next(chart for chart in CHARTS if chart.name == name)


def test_report_writes_each_format_and_a_self_contained_page(tmp_path):
    page = make_page(write_results(tmp_path, bench=[make_bench_row(8), make_bench_row(64, 1.75)], conformance=CASES))
    for suffix, start in ("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG"):
        for name in "latency", "overhead":
            assert (tmp_path / "figures" / f"{name}.{suffix}").read_bytes().startswith(start)
    assert "1.50×" in page and "1.75×" in page and "Some CPU" in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))


def test_markup_in_result_names_is_escaped(tmp_path):
    page = make_page(write_results(tmp_path, bench=[make_bench_row(mpi=MARKUP)],
                                   conformance=[make_case_row("a/b", MARKUP, "pass")]))
    assert "<img src=x>" not in page and "&lt;img src=x&gt;" in page


def test_run_without_layer_shows_no_cost(tmp_path):
    assert "no layer was loaded" in make_page(write_results(tmp_path, bench=[make_bench_row(ratio=None)]))


def test_report_removes_stale_figures_and_keeps_user_files(tmp_path):
    (tmp_path / "figures").mkdir()
    for name in "latency.pdf", "latency.page2.svg", "latency-mine.pdf":
        (tmp_path / "figures" / name).touch()
    make_page(write_results(tmp_path, conformance=CASES))
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["latency-mine.pdf"]


@pytest.mark.parametrize("text, cause", [
    (None, "contains neither bench.json nor conformance.json"),
    ("", "not valid JSON"),
    (format_results([make_bench_row()])[:-20], "not valid JSON"),
    (format_results([make_bench_row(ratio=float("nan"))]), "not a finite number"),
    (format_results([], format=2), "from a newer mpisafe"),
    (json.dumps([make_bench_row()] * 50), "is not of type 'object'"),
    (format_results([make_bench_row(plain_us={"median": 1})]), "at results/0/plain_us, 'low' is a required property"),
    (format_results([], environment={}), "at environment, 'date' is a required property"),
], ids=["missing", "empty", "truncated", "nan", "newer", "list", "missing-key", "environment"])
def test_invalid_file_gives_one_error_line_and_keeps_the_previous_report(tmp_path, text, cause):
    (tmp_path / "report.html").write_text("earlier")
    if text is not None:
        (tmp_path / "bench.json").write_text(text)
    result = run_plots(tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr and result.stderr.count("\n") == 1 and len(result.stderr) < 300
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_file_with_byte_order_mark_and_crlf_loads_identically(tmp_path):
    clean = load_results([write_results(tmp_path, bench=[make_bench_row()])]).bench
    text = "\ufeff" + format_results([make_bench_row()]).replace(",", ",\r\n")
    (tmp_path / "bench.json").write_bytes(text.encode())
    assert load_results([tmp_path]).bench == clean


def test_runs_with_equal_directory_names_stay_separate(tmp_path):
    old = write_results(tmp_path / "old" / "out", bench=[make_bench_row(ratio=2)])
    new = write_results(tmp_path / "new" / "out", bench=[make_bench_row(ratio=3)])
    rows = load_results([old, new, old]).bench
    assert [cost.headline[0]["ratio"]["median"] for cost in summary.compute_costs(rows)] == [2, 3]
    assert len(draw_chart(find_chart("latency"), rows).axes) == 2


def test_outcome_counts_separate_undetected_erroneous_and_legal(tmp_path):
    outcome_counts = summary.count_outcomes(load_results([write_results(tmp_path, conformance=CASES)]).conformance)
    assert [(counts.library, counts.mode, counts.undetected, counts.erroneous, counts.legal)
            for counts in outcome_counts] == [
        ("one", "plain", 2, 3, 1), ("one", "safe", 0, 1, 0), ("two", "plain", 1, 1, 0)]


def test_row_is_joined_with_its_case_details_and_column(tmp_path):
    column = {"mpi": "one", "mode": "mine", "erroneous": 8, "found": 1, "legal": 0, "false_alarms": 0,
              "recall": 0.125, "f1": 0.222, "reproduce": "again"}
    tables = {"columns": [column], "details": [{"output": "text"}],
              "cases": {"type/bad": {"legal": False, "purpose": "Why.", "section": "3", "ranks": 2}}}
    row = {"case": "type/bad", "mpi": "one", "mode": "mine", "outcome": "hang", "details": 0}
    (tmp_path / "conformance.json").write_text(format_results([row], **tables))
    joined, = load_results([tmp_path]).conformance
    assert (joined["purpose"], joined["output"], joined["reproduce"]) == ("Why.", "text", "again --filter type/bad")
    assert re.search(r">0\.125<.*>0\.222<", make_page(tmp_path), re.DOTALL)
    (tmp_path / "conformance.json").write_text(format_results([row | {"details": 1}], **tables))
    assert "is corrupt" in run_plots(tmp_path).stderr


def test_overhead_figure_draws_ratio_and_control_intervals(tmp_path):
    results = load_results([write_results(tmp_path, bench=[make_bench_row(ratio=2)])])
    axes, = draw_chart(find_chart("overhead"), results.bench).axes
    assert [list(bars[2][0].get_segments()[0][:, 1]) for bars in axes.containers] == [[1.6, 2.5], [0.8, 1.25]]


def test_format_1_results_give_all_three_overview_answers(mpisafe, tmp_path):
    released = Path(__file__).parent / "format-1"
    missed, costs, scaling = overview.make_answers(load_results([released]))
    assert missed.values == {"case_counts": [1, 1], "plain": [1], "safe": [0]}
    assert costs.values == {"latency_ratios": {"8 B": [pytest.approx(1.14, abs=0.005)], "64 KiB": []},
                            "benchmark_count": 2, "worst_ratio": pytest.approx(4.72, abs=0.005)}
    assert [round(scaling.values["exponents"][variant], 1) for variant in ("plain", "safe")] == [2.0, 0.8]
    assert (scaling.values["members"], round(scaling.values["gain"], 1)) == (64, 174.3)
    for answer, numbers in (missed, ["100%", "0.0%"]), (costs, ["1.14×", "4.72×"]), (scaling, ["n^2.0", "174.3×"]):
        assert all(number in answer.text for number in numbers), answer.text
    assert run_plots(released, "--out", tmp_path).returncode == 0
    assert (tmp_path / "report.html").read_text().count("<article>") == 3
    assert mpisafe("compare", released, released).stdout.startswith("10 results compared: 0 worse")


def test_overview_option_writes_one_file(tmp_path):
    directory = write_results(tmp_path / "results", conformance=CASES)
    assert run_plots(directory, "--overview", tmp_path / "picture.svg").returncode == 0
    assert "What does each library miss?" in (tmp_path / "picture.svg").read_text()
    assert "must end in" in run_plots(directory, "--overview", tmp_path / "picture.doc").stderr


def test_checker_rows_get_a_cost_row_separate_from_the_layer(tmp_path):
    rows = [make_bench_row(), make_bench_row(ratio=40, checker="mine", flags=["cores-shared"])]
    results = load_results([write_results(tmp_path, bench=rows)])
    assert [row["ratio"]["median"] for row in results.bench] == [1.5]
    assert [(cost.label, cost.noisy_count) for cost in summary.compute_costs(results.bench + results.checkers)] == [
        ("one", 0), ("one under mine", 1)]


def test_more_than_four_libraries_are_split_into_pages():
    rows = [{"library": name} for name in "abcdefghia"]
    assert [(suffix, "".join(row["library"] for row in page_rows)) for suffix, page_rows in split_into_pages(rows)] == [
        ("", "aabcd"), (".page2", "efgh"), (".page3", "i")]


def test_collective_figures_include_an_unlisted_collective():
    rows = [make_bench_row(family="collective", operation=name, library="one") for name in ("scan", "iscan")]
    for name, expected in ("collectives", "scan"), ("collectives-nonblocking", "iscan"):
        axes, = draw_chart(find_chart(name), rows).axes
        assert [label.get_text() for label in axes.get_yticklabels()] == [expected]


def test_bandwidth_is_bytes_over_time():
    assert gigabytes_per_second("plain_us")(make_bench_row(4000)) == (2, 1.6, 2.5)


BROWSER_STEPS = """<script>
const seen = [];
for (const [id, value] of [["family", "type"], ["outcome", "corrupted"], ["library", "one"], ["library", "two"],
    ["outcome", "flaky"], ["library", ""], ["outcome", ""], ["family", ""], ["search", "WORSE"]]) {
  const select = document.getElementById(id);
  select.value = value;
  select.dispatchEvent(new Event("input", {bubbles: true}));
  seen.push([...document.querySelectorAll("#matrix button")].filter((cell) => cell.offsetParent).length);
}
document.querySelector("#matrix button.corrupted").click();
const details = document.querySelector("dialog[open]").textContent;
document.title = encodeURIComponent(JSON.stringify({seen, details}));
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_matrix_in_a_browser_filters_and_opens_details(tmp_path):
    page = tmp_path / "driven.html"
    page.write_text(make_page(write_results(tmp_path, conformance=CASES)).replace("</body>", BROWSER_STEPS + "</body>"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(["chromium", *flags, *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", page.as_uri()],
                         capture_output=True, text=True, timeout=90, check=True).stdout
    found = json.loads(unquote(re.search("<title>(.*)</title>", dom)[1]))
    assert found["seen"] == [4, 3, 0, 1, 0, 3, 4, 7, 1]
    assert MARKUP in found["details"] and "again type/bad two" in found["details"]
