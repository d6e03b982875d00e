"""Three questions, each with a sentence and a panel: the report's first screen, and the README's picture."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Optional

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from plots import group_figures, style, summary
from plots.charts import LATENCY, RATIO
from plots.groups import Curve, Curves
from plots.results import Results, Row, group_by, filter_rows, exclude_oversubscribed
from plots.style import LineStyle

MAX_BARS = 8  # libraries; the tables have the rest
PANEL_SIZE = (3.7, 3.9)  # inches
OUTCOME_COLORS = {"corrupted": "#b8400a", "silent": "#f0c366", "hang": "#b596c9", "crash": "#33302e"}
SHOWN_COSTS = {f"{name} {size}".strip(): criteria | {"transport": "default"}
               for (name, size), criteria in summary.COSTS.items()}
SHOWN_COSTS["TCP latency 8 B"] = LATENCY | {"bytes": 8, "transport": "tcp"}
WORST = "Worst benchmark"


@dataclass(frozen=True)
class Answer:
    question: str
    anchor: str  # of the section with the details
    values: dict[str, Any]  # the numbers that `text` is formatted from
    text: str
    draw: Callable[[Axes], None]


def format_range(values: Iterable[float], template: str) -> str:
    values = list(values)
    return " to ".join(dict.fromkeys(template.format(value) for value in (min(values), max(values))))


def add_legend_below(axes: Axes, columns: int) -> None:
    axes.legend(loc="upper center", bbox_to_anchor=(0.4, -0.13), ncols=columns, columnspacing=0.9, handlelength=1.5,
                handletextpad=0.4)


def summarize_missed_errors(results: Results) -> Optional[Answer]:
    outcome_counts = [counts for counts in summary.count_outcomes(results.conformance)
                      if counts.erroneous and counts.mode in ("plain", "safe")]
    if not outcome_counts:
        return None
    shares = {mode: [counts.undetected / counts.erroneous for counts in outcome_counts if counts.mode == mode]
              for mode in ("plain", "safe")}
    parts = [f"{format_range(shares[mode], template)} {condition}" for mode, condition, template in
             (("plain", "with the library alone", "{:.0%}"), ("safe", "under the layer", "{:.1%}")) if shares[mode]]
    libraries = list(dict.fromkeys(counts.library for counts in outcome_counts))[:MAX_BARS]

    def draw(axes: Axes) -> None:
        for counts in (counts for counts in outcome_counts if counts.library in libraries):
            position = libraries.index(counts.library) + (0.19 if counts.mode == "safe" else -0.19)
            left = 0.0
            for outcome, color in OUTCOME_COLORS.items():
                share = counts.outcomes[outcome] / counts.erroneous
                axes.barh(position, share, 0.34, left, color=color,
                          label=outcome if counts is outcome_counts[0] else None)
                left += share
            text = f"{left:.0%} alone" if counts.mode == "plain" else f"{left:.1%} under the layer"
            axes.annotate(text, (left, position), (3, 0), textcoords="offset points", va="center", fontsize=7.5)
        axes.set_yticks(range(len(libraries)), [textwrap.fill(name, 14) for name in libraries])
        axes.set(xlim=(0, 1), ylim=(len(libraries) - 0.5, -0.5), xlabel="erroneous programs not detected")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(False)
        add_legend_below(axes, 4)

    case_counts = [counts.erroneous for counts in outcome_counts]
    text = f"Not detected: {', and '.join(parts)}. Erroneous programs run: {format_range(case_counts, '{:,}')}."
    return Answer("What does each library miss?", "gaps", {"case_counts": case_counts, **shares}, text, draw)


def select_cost_rows(rows: list[Row]) -> dict[str, Row]:
    """The rows of one library at its smallest rank count."""
    rows = sorted(rows, key=lambda row: int(row["ranks"]))
    points = {label: found[0] for label, criteria in SHOWN_COSTS.items() if (found := filter_rows(rows, criteria))}
    return points | {WORST: max(rows, key=get_ratio)}


def get_ratio(row: Row) -> float:
    return float(row["ratio"]["median"])


def summarize_costs(results: Results) -> Optional[Answer]:
    rows = [row for row in exclude_oversubscribed(results.bench) if "ratio" in row]
    if not rows:
        return None
    points = {library: select_cost_rows(library_rows)
              for library, library_rows in group_by(rows, lambda row: str(row["library"])).items()}
    shown = dict(list(points.items())[:style.STYLE_COUNT])
    labels = [label for label in (*SHOWN_COSTS, WORST) if any(label in library_rows for library_rows in shown.values())]

    def draw(axes: Axes) -> None:
        step = 0.72 / max(len(shown), 2)
        for index, (library, library_rows) in enumerate(shown.items()):
            positions = [labels.index(label) + step * (index - (len(shown) - 1) / 2) for label in library_rows]
            line_style: dict[str, Any] = LineStyle(index).get_arguments()
            axes.hlines(positions, *([row["ratio"][end] for row in library_rows.values()] for end in ("low", "high")),
                        color=line_style["color"], linewidth=0.8)
            axes.plot([get_ratio(row) for row in library_rows.values()], positions, line_style["marker"],
                      color=line_style["color"], markersize=3.5, label=library)
            for position, row in zip(positions, library_rows.values()):
                axes.annotate(f"{get_ratio(row):.2f}", (row["ratio"]["high"], position), (4, 0), va="center",
                              textcoords="offset points", fontsize=7 if len(shown) < 3 else 5.5,
                              color=line_style["color"])
        axes.axvline(1, color="black", linewidth=0.6)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xscale="log", ylim=(len(labels) - 0.5, -0.5), xlabel=RATIO)
        low, high = axes.get_xlim()
        axes.set_xlim(low, max(high * (high / low) ** 0.12, 1.6))  # space for the numbers
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5) if high < 12 * low else (1, 3)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
        axes.grid(False, axis="y")
        add_legend_below(axes, 2)

    by_size = {size: [get_ratio(library_rows[f"Latency {size}"])
                      for library_rows in points.values() if f"Latency {size}" in library_rows]
               for size in ("8 B", "64 KiB")}
    latencies = [f"{format_range(found, '{:.2f}×')} at {size}" for size, found in by_size.items() if found]
    text = f"Latency against plain MPI is {', and '.join(latencies)}. " * bool(latencies)
    worst_ratio = max(map(get_ratio, rows))
    text += f"The worst of {len(rows):,} benchmarks takes {worst_ratio:.2f}× as long."
    values = {"latency_ratios": by_size, "benchmark_count": len(rows), "worst_ratio": worst_ratio}
    return Answer("What does checking cost?", "costs", values, text, draw)


def summarize_group_scaling(results: Results) -> Optional[Answer]:
    all_curves = Curves(results)
    curves: list[Curve] = [curve for library in all_curves.libraries
                           if (curve := all_curves.get_headline(library, "translate"))]
    if not curves:
        return None

    def draw(axes: Axes) -> None:
        for index, curve in enumerate(curves[:style.STYLE_COUNT]):
            for variant, name in ("plain", "alone"), ("safe", "layer"):
                label = f"{curve.library}, {name}"
                if variant in curve.growth:
                    label = group_figures.format_power(label + ":", curve.growth[variant])
                group_figures.plot_times(axes, curve, variant, label, LineStyle(index, variant == "plain"))
        axes.set(xscale="log", yscale="log", xlabel="members, n", ylabel="MPI_Group_translate_ranks (µs)")
        group_figures.scale_axes(axes)
        add_legend_below(axes, 2 if max(len(curve.library) for curve in curves) < 12 else 1)

    steepest = max(curves, key=lambda curve: curve.growth.get("plain", 0))
    fits = [group_figures.format_power(name, steepest.growth[variant])
            for variant, name in (("plain", "grows as"), ("safe", "and under the layer as"))
            if variant in steepest.growth]
    text = f"Translating ranks on {steepest.library} {', '.join(fits) or 'was timed at too few sizes for a fit'}."
    values: dict[str, Any] = {"exponents": steepest.growth}
    if steepest.gains:
        members = max(steepest.gains)
        gain = steepest.gains[members]
        values |= {"members": members, "gain": gain}
        text += f" At {members} members the layer is {max(gain, 1 / gain):,.1f}× {'faster' if gain > 1 else 'slower'}."
    return Answer("How do group operations scale?", "groups", values, text, draw)


def make_answers(results: Results) -> list[Answer]:
    """Only for the questions that the results have data for."""
    return [answer for summarize in (summarize_missed_errors, summarize_costs, summarize_group_scaling)
            if (answer := summarize(results))]


def draw_panel(answer: Answer) -> Figure:
    figure = Figure(figsize=PANEL_SIZE, layout="constrained")
    answer.draw(figure.add_subplot())
    return figure


def draw_overview(shown: list[Answer]) -> Figure:
    figure = Figure(figsize=(PANEL_SIZE[0] * len(shown), PANEL_SIZE[1]), layout="constrained")
    for axes, answer in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown):
        axes.set_title(answer.question, loc="center", fontweight="bold", fontsize=9.5)
        answer.draw(axes)
    return figure
