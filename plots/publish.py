"""Writes the figures and the page. Nothing replaces an earlier report until all of the new one exists."""

import io
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from plots import overview, style
from plots.charts import CHARTS, Chart
from plots.draw import draw_chart
from plots.group_figures import GROUP_CHARTS, GroupChart, draw_groups
from plots.groups import Curves
from plots.paper import write_paper_files, install_paper_files
from plots.report import render_report
from plots.results import ResultError, Results, Row, group_by

# Without dates, the same results give the same bytes.
FORMATS = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
# More would be too long to read, and matplotlib's time for a figure is quadratic in its panels.
LIBRARIES_PER_PAGE = 4
STEMS = [chart.name for chart in CHARTS] + [chart.name for chart in GROUP_CHARTS]
FIGURE_FILE_PATTERN = re.compile(rf"({'|'.join(STEMS)})(\.page\d+)?\.({'|'.join(FORMATS)})")


def publish_report(results: Results, out: Path) -> Path:
    style.apply_defaults()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".report-") as name:
        staging = Path(name)
        figures: list[tuple[Chart, bytes]] = []
        for suffix, rows in split_into_pages(results.bench):
            figures += [(replace(chart, name=chart.name + suffix), save_figure(figure, staging / (chart.name + suffix)))
                        for chart in CHARTS if (figure := draw_chart(chart, rows))]
        group_figures: list[tuple[GroupChart, bytes]] = []
        for suffix, rows in split_into_pages(results.groups):
            curves = Curves(replace(results, groups=rows))
            group_figures += [(replace(chart, name=chart.name + suffix),
                               save_figure(figure, staging / (chart.name + suffix)))
                              for chart in GROUP_CHARTS
                              if (chart.per_library or not suffix) and (figure := draw_groups(chart, curves))]
        panels = [(answer, encode_figure(overview.draw_panel(answer), "svg"))
                  for answer in overview.make_answers(results)]
        page = render_report(results, panels, figures, group_figures)
        (staging / "report.html").write_text(page, encoding="utf-8", errors="replace")
        write_paper_files(results, staging / "paper")

        install_paper_files(staging / "paper", out / "figures" / "paper")
        for stale_file in list_figure_files(out / "figures"):  # it could be mistaken for a figure of these results
            stale_file.unlink()
        for file in list_figure_files(staging):
            (out / "figures").mkdir(exist_ok=True)
            file.replace(out / "figures" / file.name)
        return (staging / "report.html").replace(out / "report.html")


def publish_overview(results: Results, file: Path) -> Path:
    file_format = file.suffix.lower().removeprefix(".")
    if file_format not in FORMATS:
        raise ResultError(f"{file} must end in one of .{', .'.join(FORMATS)}")
    if not (answers := overview.make_answers(results)):
        raise ResultError("these results answer none of the overview's questions")
    style.apply_defaults()
    file.write_bytes(encode_figure(overview.draw_overview(answers), file_format))
    return file


def split_into_pages(rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    """The suffix of each page's file names, and its rows."""
    libraries = list(group_by(rows, lambda row: str(row["library"])).values())
    for number, start in enumerate(range(0, len(libraries), LIBRARIES_PER_PAGE), 1):
        on_page = libraries[start:start + LIBRARIES_PER_PAGE]
        yield f".page{number}" * (number > 1), [row for library_rows in on_page for row in library_rows]


def list_figure_files(directory: Path) -> list[Path]:
    return [file for file in directory.glob("*") if FIGURE_FILE_PATTERN.fullmatch(file.name)]


def encode_figure(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=file_format, metadata=FORMATS[file_format])
    return content.getvalue()


def save_figure(figure: Figure, stem: Path) -> bytes:
    """Returns the SVG."""
    figure.draw_without_rendering()
    figure.set_layout_engine(None)  # laying out is the slow part, and once is enough
    for file_format in FORMATS:
        Path(f"{stem}.{file_format}").write_bytes(encode_figure(figure, file_format))
    return Path(f"{stem}.svg").read_bytes()
