"""A paper's figures, each one column wide and for one library and transport."""

from dataclasses import dataclass
from typing import Any, Optional

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from plots import style, typed
from plots.charts import CHARTS, RATIO, Chart, gigabytes_per_second, read_estimate
from plots.draw import Panel, add_legend, scale_values
from plots.labels import format_size
from plots.results import Row, filter_rows

OVERHEAD = next(chart for chart in CHARTS if chart.name == "overhead")
MIN_SIZE_COUNT = 3  # for a curve

# Markers are solid for the typed API and hollow for its alternatives. Where curves meet, later markers nest in earlier.
METHOD_STYLES: dict[str, dict[str, Any]] = {
    "datatype": {"color": "#555555", "marker": "D", "markersize": 4, "markerfacecolor": "white", "linestyle": ":"},
    "boost": {"color": "#7a3b8f", "marker": "v", "markersize": 4.5, "markerfacecolor": "white", "linestyle": "-."},
    "serialised": {"color": "#009e73", "marker": "^", "markersize": 3.6, "linestyle": (0, (4, 1, 1, 1))},
    "iovec": {"color": "#e8893a", "marker": "s", "markersize": 3.4, "linestyle": (0, (3, 1.5))},
    "flat": {"color": "#0b3c6f", "marker": "o", "markersize": 2.2, "linestyle": "-"},
}
BASELINE_STYLE = {"color": "#c4c4c4", "linewidth": 3, "zorder": 1.8}


@dataclass(frozen=True)
class TypedChart:
    operation: str
    payload: str

    @property
    def name(self) -> str:
        return f"{self.operation}-{self.payload}"

    def select_rows(self, rows: list[Row]) -> list[Row]:
        return filter_rows(rows, {"operation": self.operation, "datatype": self.payload, "baseline": "bytes"})


TYPED_CHARTS = [TypedChart(operation, payload) for payload in typed.PAYLOADS for operation in ("latency", "bandwidth")]


def draw_typed(chart: TypedChart, rows: list[Row]) -> Optional[Figure]:
    """MPI beside UCX, with latency or bandwidth above and the ratio to unchecked bytes below."""
    rows = chart.select_rows(rows)
    interfaces = [name for name in typed.INTERFACES if filter_rows(rows, {"interface": name})]
    if not interfaces or len({row["bytes"] for row in rows}) < MIN_SIZE_COUNT:
        return None
    latency = chart.operation == "latency"
    quantity = read_estimate if latency else gigabytes_per_second
    above = Chart(chart.name, "", "", "latency (µs)" if latency else "bandwidth (GB/s)", [])
    below = Chart(chart.name, "", "", RATIO, [])
    figure = Figure(figsize=(style.PAGE_WIDTH / 2, 2.9), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02)
    grid = figure.subplots(2, len(interfaces), sharex=True, sharey="row", squeeze=False, height_ratios=[4, 3])
    for interface, (top, bottom) in zip(interfaces, grid.T):
        interface_rows = typed.normalize_to_baseline(filter_rows(rows, {"interface": interface}))
        top.set_title(f"over {typed.INTERFACES[interface]}")
        Panel(top, above, []).plot(typed.compute_baseline(interface_rows), quantity("plain_us"), 0,
                                   label=typed.BASELINE, elinewidth=0, **BASELINE_STYLE)
        bottom.axhline(1, **BASELINE_STYLE)
        for method, line_style in METHOD_STYLES.items():
            series = filter_rows(interface_rows, {"method": method})
            line_style = line_style | {"elinewidth": 0.6, "linewidth": 0.8}
            Panel(top, above, []).plot(series, quantity("safe_us"), 0, label=typed.METHODS[method], **line_style)
            Panel(bottom, below, []).plot(series, read_estimate("ratio"), 0, **line_style)
        bottom.relim()  # fits the medians only
        set_size_ticks(bottom, rows, (16, 1 << 11, 1 << 18) if chart.payload == "simple" else (64, 1 << 12, 1 << 18))
    for axes, kind, label in (grid[0, 0], above, above.axis), (grid[1, 0], below, "time / unchecked"):
        axes.autoscale_view()
        axes.set_ylabel(label)
        scale_values(kind, axes)
    figure.align_ylabels()
    add_legend(figure, 1, 6)
    return figure


def draw_overhead(rows: list[Row]) -> Optional[Figure]:
    rows = select_overhead_rows(rows)
    if len({row["bytes"] for row in rows}) < MIN_SIZE_COUNT:
        return None
    figure = Figure(figsize=(style.PAGE_WIDTH / 2, 1.8), layout="constrained")
    axes = figure.add_subplot()
    Panel(axes, OVERHEAD, []).draw(rows, leftmost=True)
    set_size_ticks(axes, rows, (16, 256, 1 << 12, 1 << 16, 1 << 20))
    scale_values(OVERHEAD, axes)
    add_legend(figure, 1, 4)
    return figure


def select_overhead_rows(rows: list[Row]) -> list[Row]:
    return [row for series in OVERHEAD.series for row in filter_rows(rows, series.rows) if "ratio" in row]


def set_size_ticks(axes: Axes, rows: list[Row], preferred_ticks: tuple[int, ...]) -> None:
    sizes = [typed.get_nominal_size(row) for row in rows]
    ticks = [tick for tick in preferred_ticks if min(sizes) <= tick <= max(sizes)]
    if len(ticks) < 2:
        ticks = [min(sizes), *ticks]
    axes.set_xscale("log", base=2)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xticks(ticks, map(format_size, ticks))
    axes.set_xlabel("message size")
