"""Renders report.html from its templates."""

import base64
import json
from pathlib import Path

import jinja2

from plots import groups, notifications, observations, summary, typed
from plots.charts import Chart
from plots.group_figures import GroupChart
from plots.labels import format_launch, format_size
from plots.overview import Answer
from plots.results import Results, Row, group_by


def pack_rows(rows: list[Row]) -> dict[str, list[object]]:
    """For matrix.js. Most values recur, so a row is its index among the `shapes`, then indices of its `values`."""
    shapes: dict[tuple[str, ...], int] = {}
    values: dict[str, int] = {}
    packed_rows: list[object] = []
    for row in rows:
        row = row | {"reproduce": row["reproduce"].split(row["case"])}
        packed_rows.append([shapes.setdefault(tuple(row), len(shapes)),
                            *(values.setdefault(json.dumps(value), len(values)) for value in row.values())])
    return {"shapes": list(shapes), "values": [json.loads(value) for value in values], "rows": packed_rows}


def render_report(results: Results, panels: list[tuple[Answer, bytes]], figures: list[tuple[Chart, bytes]],
                  group_figures: list[tuple[GroupChart, bytes]]) -> str:
    """Each figure comes with its SVG."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    templates.filters["format_launch"] = format_launch
    templates.filters["format_size"] = format_size
    templates.filters["pack_rows"] = pack_rows
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    numbered = [row | {"number": number} for number, row in enumerate(results.conformance)]
    matrix = {
        case: {(row["library"], row["mode"]): row for row in rows}
        for case, rows in group_by(numbered, lambda row: str(row["case"])).items()
    }
    return templates.get_template("report.html").render(
        results=results, panels=panels, figures=figures, matrix=matrix, summary=summary,
        observations=observations, notifications=notifications,
        groups=groups, group_curves=groups.Curves(results), group_figures=group_figures,
        typed=typed, typed_launches=group_by(results.typed, format_launch),
        families=list(dict.fromkeys(case.split("/")[0] for case in matrix)),
        outcome_counts=summary.count_outcomes(results.conformance),
        costs=summary.compute_costs(results.bench + results.checkers))
