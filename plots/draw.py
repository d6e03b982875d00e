"""Draws a chart: one panel for each library and transport, on common axes."""

import math
import textwrap
from typing import Any, Optional

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from plots import style
from plots.charts import Chart, Interval, Quantity, read_estimate
from plots.labels import format_launch, format_size, format_transport
from plots.results import Row, group_by, filter_rows, exclude_oversubscribed

CONTROL = "control: plain / plain"
OVERSUBSCRIBED = "oversubscribed"
LEGEND_COLUMNS_AT_FULL_WIDTH = 5
LEGEND_ROW_HEIGHT = 0.2  # inches


def draw_chart(chart: Chart, rows: list[Row]) -> Optional[Figure]:
    """None if the results contain no rows for this chart."""
    panels = group_into_panels(chart, rows)
    if not panels:
        return None
    columns = min(len(panels), 2)
    titles = list(panels)
    grid_rows = [titles[start:start + columns] for start in range(0, len(titles), columns)]
    is_horizontal = chart.position_key == "collective"
    categories = [list(dict.fromkeys(format_collective(row) for title in grid_row for row in panels[title]))
                  for grid_row in grid_rows]
    heights = [0.2 * len(names) if is_horizontal else 1.55 for names in categories]
    figure = Figure(figsize=(style.PAGE_WIDTH * columns / 2, sum(heights) + 0.62 * len(grid_rows)),
                    layout="constrained")
    grid = figure.add_gridspec(len(grid_rows), columns, height_ratios=heights)

    first: Optional[Axes] = None
    for index, (title, panel) in enumerate(panels.items()):
        grid_row, column = divmod(index, columns)
        axes = figure.add_subplot(grid[grid_row, column], sharex=first, sharey=None if is_horizontal else first)
        first = first or axes
        axes.set_title(textwrap.fill(title, 40))
        Panel(axes, chart, categories[grid_row]).draw(panel, leftmost=column == 0)
    scale_positions(chart, first, [row for panel in panels.values() for row in panel])
    scale_values(chart, first)
    add_legend(figure, columns)
    return figure


def group_into_panels(chart: Chart, rows: list[Row]) -> dict[str, list[Row]]:
    shown = {id(row) for series in chart.series for row in filter_rows(rows, series.rows)}
    rows = [row for row in rows if id(row) in shown]
    # Libraries side by side, and each transport and rank count in its own row.
    rows.sort(key=lambda row: (row["transport"], row["ranks"]))
    if chart.position_key == "ranks":
        return select_panels_with_curve(group_by(rows, format_transport), "ranks")
    panels = group_by(exclude_oversubscribed(rows), format_launch)
    return panels if chart.position_key == "collective" else select_panels_with_curve(panels, "bytes") or panels


def select_panels_with_curve(panels: dict[str, list[Row]], key: str) -> dict[str, list[Row]]:
    return {title: panel for title, panel in panels.items() if len({row[key] for row in panel}) > 1}


def format_collective(row: Row) -> str:
    return str(row["operation"]) + (", fixed root" if row["pattern"] == "fixed-root" else "")


class Panel:
    def __init__(self, axes: Axes, chart: Chart, categories: list[str]) -> None:
        self.axes = axes
        self.chart = chart
        self.categories = categories
        self.is_horizontal = chart.position_key == "collective"

    def draw(self, rows: list[Row], leftmost: bool) -> None:
        for index, series in enumerate(self.chart.series):
            series_rows = filter_rows(rows, series.rows)
            shift = index - (len(self.chart.series) - 1) / 2 if self.chart.shows_ratios else 0
            self.plot(series_rows, series.quantity, shift, label=series.label, **series.line_style.get_arguments())
            if self.chart.shows_ratios:
                self.plot(series_rows, read_estimate("control"), shift, label=CONTROL, color=style.CONTROL_GRAY,
                          marker="x", markersize=2.5, linestyle="none", elinewidth=0.6, zorder=2)
        if self.chart.shows_ratios:
            draw_line = self.axes.axvline if self.is_horizontal else self.axes.axhline
            draw_line(1, color="black", linewidth=0.6, zorder=1.5)
            self.axes.relim()  # fits the medians only, so that one very wide interval cannot flatten every panel
            self.axes.margins(**{"x" if self.is_horizontal else "y": 0.1})
            if not any("ratio" in row for row in rows):
                self.axes.annotate("no layer wrapped\nthese calls", (0.98, 0.97), xycoords="axes fraction",
                                   ha="right", va="top", style="italic")
        self.label_axes(rows, leftmost)

    def compute_position(self, row: Row, shift: float) -> float:
        """Series are shifted a little, so that their intervals do not hide each other."""
        if self.is_horizontal:
            return self.categories.index(format_collective(row)) + 0.26 * shift
        return float(row[self.chart.position_key] * (1.08 if self.chart.position_key == "bytes" else 1.02) ** shift)

    def plot(self, rows: list[Row], quantity: Quantity, shift: float, **line_style: Any) -> None:
        points: list[tuple[float, Interval]] = sorted(
            (self.compute_position(row, shift), value) for row in rows if (value := quantity(row)))
        if not points:
            return
        positions = [position for position, _ in points]
        medians = [median for _, (median, _, _) in points]
        errors = [[max(median - low, 0) for _, (median, low, _) in points],
                  [max(high - median, 0) for _, (median, _, high) in points]]
        if self.is_horizontal:
            self.axes.errorbar(medians, positions, xerr=errors, **(line_style | {"linestyle": "none"}))
        else:
            self.axes.errorbar(positions, medians, yerr=errors, **line_style)

    def label_axes(self, rows: list[Row], leftmost: bool) -> None:
        axes = self.axes
        if self.is_horizontal:
            axes.set_xlabel(self.chart.axis)
            axes.set_yticks(range(len(self.categories)), self.categories)
            axes.set_ylim(len(self.categories) - 0.5, -0.5)
            axes.tick_params(axis="y", length=0, labelleft=leftmost)
            axes.grid(False, axis="y")
            for stripe in range(0, len(self.categories), 2):
                axes.axhspan(stripe - 0.5, stripe + 0.5, color="#f3f3f3", linewidth=0, zorder=0)
            return
        axes.set_xlabel("ranks" if self.chart.position_key == "ranks" else "message size")
        if leftmost:
            axes.set_ylabel(self.chart.axis)
        if self.chart.position_key == "ranks" and (shared := [row["ranks"] for row in rows if row["oversubscribed"]]):
            axes.axvspan(min(shared) / 1.12, max(shared) * 1.12, color="#ececec", linewidth=0, zorder=0,
                         label=OVERSUBSCRIBED)


def scale_positions(chart: Chart, axes: Axes, rows: list[Row]) -> None:
    if chart.position_key == "collective":
        return
    axes.set_xscale("log", base=2)
    axes.xaxis.set_minor_locator(NullLocator())
    ticks = sorted({row[chart.position_key] for row in rows})
    if chart.position_key == "ranks":
        axes.set_xticks(ticks, map(str, ticks))
        return
    if len(ticks) > 5:
        ticks = [tick for tick in (8, 128, 1 << 12, 1 << 17, 1 << 22) if ticks[0] <= tick <= ticks[-1]]
    axes.set_xticks(ticks, map(format_size, ticks))


def scale_values(chart: Chart, axes: Axes) -> None:
    """Logarithmic when the values span a wide range."""
    name = "x" if chart.position_key == "collective" else "y"
    axis: Axis = getattr(axes, f"{name}axis")
    low, high = axis.get_view_interval()
    if high > 3 * low:
        axes.set(**{f"{name}scale": "log"})
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 12 * low else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps, numticks=20))
        axis.set_minor_locator(NullLocator())
    else:
        if chart.shows_ratios:  # so that noise around 1 is not magnified
            axes.set(**{f"{name}lim": (min(low, 0.95), max(high, 1.1))})
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def add_legend(figure: Figure, panel_columns: int, max_columns: int = LEGEND_COLUMNS_AT_FULL_WIDTH) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles))
    labels = sorted(entries, key=lambda label: label in (CONTROL, OVERSUBSCRIBED))
    legend_rows = math.ceil(len(labels) / (max_columns * panel_columns // 2))
    width, height = figure.get_size_inches()
    total_height = height + legend_rows * LEGEND_ROW_HEIGHT + 0.05
    figure.set_size_inches(width, total_height)
    figure.get_layout_engine().set(rect=(0, 0, 1, height / total_height))
    figure.legend([entries[label] for label in labels], labels, loc="upper center", borderaxespad=0.1,
                  ncols=math.ceil(len(labels) / legend_rows), columnspacing=1.4)
