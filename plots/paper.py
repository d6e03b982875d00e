"""A paper's figures and tables: figures/paper/, with a directory for each library and transport."""

import re
from pathlib import Path

from plots.labels import format_launch
from plots.paper_figures import TYPED_CHARTS, draw_overhead, draw_typed, select_overhead_rows
from plots.paper_tables import format_latex_table, format_numbers_csv
from plots.results import Results, group_by

FILES = [*(f"{chart.name}.pdf" for chart in TYPED_CHARTS), "overhead.pdf", "numbers.csv", "table.tex"]


def write_paper_files(results: Results, staging: Path) -> None:
    """Writes nothing for a launch whose typed benchmarks make no curve."""
    layer = group_by(select_overhead_rows(results.bench), format_launch)
    for label, rows in group_by(results.typed, format_launch).items():
        figures = {chart.name: figure for chart in TYPED_CHARTS if (figure := draw_typed(chart, rows))}
        if not figures:
            continue
        layer_rows = layer.get(label, [])
        if overhead := draw_overhead(layer_rows):
            figures["overhead"] = overhead
        directory = staging / "-".join(re.findall(r"\w[\w.]*", label.lower()) or ["library"])
        while directory.exists():  # two labels that differ only in case or punctuation
            directory = directory.with_name(directory.name + "_")
        directory.mkdir(parents=True)
        for name, figure in figures.items():
            figure.savefig(directory / f"{name}.pdf", metadata={"CreationDate": None})
        (directory / "numbers.csv").write_text(format_numbers_csv(rows + layer_rows), encoding="utf-8",
                                               errors="replace")
        (directory / "table.tex").write_text(format_latex_table(rows, layer_rows), encoding="utf-8")


def install_paper_files(staging: Path, out: Path) -> None:
    """Removes the files of an earlier report, and keeps the user's own."""
    for name in FILES:
        for stale_file in out.glob(f"*/{name}"):
            stale_file.unlink()
    for file in staging.glob("*/*"):
        (out / file.parent.name).mkdir(parents=True, exist_ok=True)
        file.replace(out / file.relative_to(staging))
