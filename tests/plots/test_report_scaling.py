"""The report's work grows no faster than the results. It is counted, as time would depend on the machine's load."""

import shutil
import sys
from pathlib import Path

import plots
from plots.report import render_report
from plots.results import load_results

RUN = Path(__file__).parent / "format-1"


def count_executed_lines(step):
    """The step's result, and how many lines of plots/ and its templates it runs."""
    lines = 0

    def trace(frame, event, _argument):
        nonlocal lines
        lines += event == "line"
        return trace if frame.f_code.co_filename.startswith(plots.__path__[0]) else None

    previous_trace = sys.gettrace()
    sys.settrace(trace)
    try:
        return step(), lines
    finally:
        sys.settrace(previous_trace)


def measure_work(directories):
    results, reading = count_executed_lines(lambda: load_results(directories))
    page, writing = count_executed_lines(lambda: render_report(results, [], [], []))
    return {"reading": reading, "writing": writing, "characters": len(page)}


def test_report_work_is_linear_in_run_count(tmp_path):
    directories = [shutil.copytree(RUN, tmp_path / f"run{number:02}") for number in range(20)]
    small, medium, large = (measure_work(directories[:count]) for count in (2, 11, 20))
    for measure in small:  # differences, so that no fixed cost hides a quadratic one
        assert 0 < large[measure] - medium[measure] <= 1.02 * (medium[measure] - small[measure]), (
            measure, small, medium, large)
