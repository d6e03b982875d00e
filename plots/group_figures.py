"""Log-log figures of the group benchmarks: a row of panels for each library."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Optional

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from plots import style
from plots.draw import add_legend
from plots.groups import ESTIMATES, INDEXED, Curve, Curves
from plots.style import LineStyle

Panel = Callable[[Axes, Curves, str, str], None]  # draws one library's operation


@dataclass(frozen=True)
class GroupChart:
    name: str
    title: str
    caption: str
    axis: str
    operations: tuple[str, ...]
    panel: Panel
    per_library: bool = True


def plot_times(axes: Axes, curve: Curve, variant: str, label: str, line_style: LineStyle) -> None:
    rows = [row for row in curve.rows if f"{variant}_us" in row]
    if rows:
        axes.plot([row["members"] for row in rows], [row[f"{variant}_us"]["median"] for row in rows], label=label,
                  **get_line_arguments(line_style))


def get_line_arguments(line_style: LineStyle) -> dict[str, Any]:
    return {key: value for key, value in line_style.get_arguments().items() if key != "elinewidth"}


def annotate_panel(axes: Axes, lines: list[str]) -> None:
    axes.annotate("\n".join(lines), (0.04, 0.98), xycoords="axes fraction", va="top", fontsize=7)


def format_power(label: str, exponent: float) -> str:
    return f"{label} n^{exponent:.1f}"


def draw_times_panel(axes: Axes, curves: Curves, library: str, operation: str) -> None:
    if not (curve := curves.get_headline(library, operation)):
        return
    plot_times(axes, curve, "plain", "plain", LineStyle(0, plain=True))
    plot_times(axes, curve, "safe", "under the layer", LineStyle(0))
    if (first := curves.get_headline(library, operation, first_call=True)) and first.shape == curve.shape:
        plot_times(axes, first, "plain", "plain, first call", LineStyle(1, plain=True))
        plot_times(axes, first, "safe", "under the layer, first call", LineStyle(1))
    lines = [format_power(label, curve.growth[variant]) for variant, label in (("plain", "plain"), ("safe", "layer"))
             if variant in curve.growth]
    annotate_panel(axes, lines + ["oversubscribed"] * curve.largest["oversubscribed"])


def draw_gain_panel(axes: Axes, curves: Curves, library: str, operation: str) -> None:
    line_styles = {"shuffled": LineStyle(0), "identical": LineStyle(1), "strided": LineStyle(2),
                   "reversed": LineStyle(1, plain=True), "disjoint": LineStyle(3),
                   "half-overlapping": LineStyle(3, plain=True)}
    for curve in curves.get_curves(library, operation):
        if curve.shape in line_styles and curve.gains:
            axes.plot(list(curve.gains), list(curve.gains.values()), label=curve.shape,
                      **get_line_arguments(line_styles[curve.shape]))
    axes.axhline(1, color="black", linewidth=0.6)
    headline = curves.get_headline(library, operation)
    if headline and (projection := headline.estimate_gain(max(ESTIMATES))) and projection.basis == "projected":
        last = max(headline.gains)
        axes.plot([last, max(ESTIMATES)], [headline.gains[last], projection.factor], color=style.CONTROL_GRAY,
                  linestyle="--", label="projection, not measured")
    axes.plot(list(ESTIMATES), list(ESTIMATES.values()), color="black", marker="x", markersize=4, linestyle="none",
              label="estimate, members / 2", zorder=5)


def draw_index_panel(axes: Axes, curves: Curves, library: str, operation: str) -> None:
    for curve in curves.get_curves(library, operation):
        sparse = curve.shape == "sparse"
        plot_times(axes, curve, "plain", "every 1000th process" if sparse else "consecutive processes",
                   LineStyle(int(sparse)))


TIME = "one call (µs)"
GROUP_CHARTS = [
    GroupChart("groups-time", "Time of group operations",
               "Shuffled groups of real ranks. The exponents are fitted to the three largest sizes.", TIME, INDEXED,
               draw_times_panel),
    GroupChart("groups-gain", "Gain from the layer, by shape",
               "Repeated calls. The estimates come from counting comparisons.", "plain / layer",
               INDEXED, draw_gain_panel),
    GroupChart("groups-subgroups", "Time of subgroups and of comparing communicators",
               "The library creates subgroups; the layer only records their members.", TIME,
               ("incl", "excl", "range-incl", "range-excl", "comm-compare"), draw_times_panel),
    GroupChart("groups-communicators", "Time to create and free a communicator",
               "Where ranks shared processors (oversubscribed), times and exponents are mostly the scheduler's.", TIME,
               ("comm-create", "comm-create-group", "comm-split", "intercomm-create"), draw_times_panel),
    GroupChart("groups-index", "The layer's index alone", "Lists of integers, with no MPI and no ranks.", TIME,
               ("index-build", "index-translate", "index-compare", "index-union"), draw_index_panel, per_library=False),
]


def format_count(value: float, _: int) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e4 else f"{value:g}"


def draw_groups(chart: GroupChart, curves: Curves) -> Optional[Figure]:
    """None if the results contain no rows for this chart."""
    shown = [curve for curve in curves.all if curve.operation in chart.operations and not curve.first_call]
    if not shown:
        return None
    libraries = list(dict.fromkeys(curve.library for curve in shown))[:None if chart.per_library else 1]
    operations = list(dict.fromkeys(curve.operation for curve in shown))
    figure = Figure(figsize=(style.PAGE_WIDTH, 1.5 * len(libraries) + 0.55), layout="constrained")
    grid = figure.subplots(len(libraries), len(operations), sharex=True, sharey=True, squeeze=False)
    grid[0][0].set(xscale="log", yscale="log")
    for grid_row, library in zip(grid, libraries):
        grid_row[0].set_ylabel((textwrap.fill(library, 24) + "\n") * chart.per_library + chart.axis)
        for axes, operation in zip(grid_row, operations):
            chart.panel(axes, curves, library, operation)
    for top, bottom, operation in zip(grid[0], grid[-1], operations):
        top.set_title(operation)
        bottom.set_xlabel("members")
    scale_axes(grid[0][0])
    add_legend(figure, 2, max_columns=4)
    return figure


def scale_axes(axes: Axes) -> None:
    _, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(4 if high < 1000 else 10, numticks=6 if high < 1e4 else 4))
    low, high = axes.get_ylim()
    axes.set_ylim(low, max(high * (high / low) ** 0.12, 12 * low))  # space for the annotation, and for a tick or two
    axes.yaxis.set_major_locator(LogLocator(numticks=8))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(format_count))
