"""The numbers of a paper's figures: all of them as CSV, and the quoted ones for LaTeX."""

import csv
import io
from collections.abc import Callable
from typing import Optional

from plots import typed
from plots.charts import gigabytes_per_second
from plots.labels import format_size
from plots.results import Row, filter_rows

FIELDS = ("benchmark", "operation", "interface", "datatype", "method", "baseline", "bytes")
ESTIMATES = ("plain_us", "safe_us", "ratio", "control")
PARTS = {"": "median", "_low": "low", "_high": "high"}


def get_bandwidth(row: Row, key: str) -> Optional[float]:
    interval = gigabytes_per_second(key)(row)
    return interval[0] if interval and row["window"] else None


def format_numbers_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*FIELDS, *(name + suffix for name in ESTIMATES for suffix in PARTS),
                     "plain_gb_per_s", "safe_gb_per_s"])
    for row in rows:
        rates = [get_bandwidth(row, key) for key in ("plain_us", "safe_us")]
        writer.writerow([*(row.get(field, "") for field in FIELDS),
                         *(row[name][part] for name in ESTIMATES for part in PARTS.values()),
                         *("" if value is None else f"{value:.6g}" for value in rates)])
    return text.getvalue()


def format_three_digits(value: float) -> str:
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def format_table_line(label: str, rows: list[Row], value: Callable[[Row], float]) -> list[str]:
    cells = typed.select_quoted(rows)
    texts = [format_three_digits(value(row)) if row else "--" for row in cells]
    return [" & ".join([label, *texts]) + r" \\"] if any(cells) else []


def get_relative_value(row: Row) -> float:
    ratio: float = row["ratio"]["median"]
    return 1 / ratio if row["window"] else ratio


def get_absolute_value(row: Row) -> float:
    return get_bandwidth(row, "plain_us") or float(row["plain_us"]["median"])


def format_latex_table(typed_rows: list[Row], layer_rows: list[Row]) -> str:
    """A tabular that needs no package and fits a column. It holds no text from the results."""
    lines = [r"% Each method's latency or bandwidth over that of unchecked bytes on the same transport.",
             r"{\footnotesize\setlength{\tabcolsep}{3pt}", r"\begin{tabular}{@{}lrrrrr@{}}", r"\hline",
             r" & \multicolumn{3}{c}{latency} & \multicolumn{2}{c}{bandwidth} \\",
             " & ".join(["", *(format_size(size) for _, size in typed.QUOTED)]) + r" \\"]

    def add_block(title: str, block: list[str]) -> None:
        if block:
            lines.extend([r"\hline", rf"\multicolumn{{6}}{{@{{}}l}}{{\textit{{{title}}}}} \\", *block])

    for interface, interface_name in typed.INTERFACES.items():
        for payload, payload_name in typed.PAYLOADS.items():
            payload_rows = filter_rows(typed_rows, {"interface": interface, "datatype": payload, "baseline": "bytes"})
            block = format_table_line(r"bytes ($\mu$s, GB/s)", typed.compute_baseline(payload_rows), get_absolute_value)
            for method, method_name in typed.METHODS.items():
                block += format_table_line(method_name, filter_rows(payload_rows, {"method": method}),
                                           get_relative_value)
            add_block(f"{payload_name} over {interface_name}", block)
    add_block("unmodified MPI program", format_table_line(r"plain ($\mu$s, GB/s)", layer_rows, get_absolute_value)
              + format_table_line("under the layer", layer_rows, get_relative_value))
    return "\n".join([*lines, r"\hline", r"\end{tabular}}", ""])
