"""Tables of what the cases record beyond their outcome: exit statuses, error classes, synchronization."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from plots.results import Row, group_by

Column = tuple[str, str]  # library and mode


@dataclass
class Badge:
    text: str
    css_class: str = ""  # a class of the style sheet
    remark: str = ""


@dataclass
class TableRow:
    label: str
    detail: str
    cells: list[list[Badge]]


@dataclass
class Table:
    columns: list[Column]
    rows: list[TableRow]


def get_column(row: Row) -> Column:
    return row["library"], row["mode"]


def list_columns(rows: list[Row]) -> list[Column]:
    libraries = list(dict.fromkeys(row["library"] for row in rows))
    return sorted(group_by(rows, get_column),
                  key=lambda key: (libraries.index(key[0]), key[1] != "plain", key[1] != "safe"))


def select_observed(rows: list[Row], prefix: str, key: str) -> list[Row]:
    return [row for row in rows if row["case"].startswith(prefix) and row.get("observed", {}).get(key) is not None]


def make_table(rows: list[Row], heading: Callable[[Row], tuple[str, str]],
               make_badges: Callable[[list[Row]], list[Badge]]) -> Table:
    columns = list_columns(rows)
    table_rows = []
    for (label, detail), heading_rows in group_by(rows, heading).items():
        cells = group_by(heading_rows, get_column)
        badges = [make_badges(cells[column]) if column in cells else [] for column in columns]
        table_rows.append(TableRow(label, detail, badges))
    return Table(columns, table_rows)


def get_exit_codes(row: Row) -> list[int]:
    return [rank[key] for rank in row["observed"]["ranks"] for key in ("abort_code", "exit_code") if key in rank]


def make_status_badges(rows: list[Row]) -> list[Badge]:
    row = rows[0]
    status, ranks = row["observed"].get("status"), row["observed"]["ranks"]
    css_class = "corrupted" if status == 0 and any(get_exit_codes(row)) else "silent" if "departure" in row else ""
    remarks = {
        "returned": any(rank.get("abort_returned") for rank in ranks),
        "some survived": any(rank.get("spared") for rank in ranks),
        "some left running": not all(rank["ended"] for rank in ranks),
        "warned": row.get("detected_by") == "checker",
    }
    remark = ", ".join(text for text, applies in remarks.items() if applies)
    if row["outcome"] in ("hang", "crash"):
        return [Badge(row["outcome"], row["outcome"], remark)]
    return [Badge(str(status), css_class, remark)]


def tabulate_abort_codes(rows: list[Row]) -> Table:
    selected = sorted(select_observed(rows, "abort/code/", "ranks"), key=get_exit_codes)
    return make_table(selected, lambda row: (", ".join(map(str, get_exit_codes(row))), ""), make_status_badges)


def tabulate_other_terminations(rows: list[Row]) -> Table:
    selected = [row for row in select_observed(rows, "abort/", "ranks") if not row["case"].startswith("abort/code/")]
    return make_table(selected, lambda row: (row["purpose"], ""), make_status_badges)


def make_class_badges(rows: list[Row]) -> list[Badge]:
    def classify(row: Row) -> tuple[str, str]:
        returned = row["observed"].get("error_class")
        if row["outcome"] != "detected" or not returned:
            return row["outcome"], row["outcome"]
        return returned.removeprefix("MPI_ERR_"), "pass" if returned == row["observed"]["fitting_class"] else "other"

    return [Badge(text if len(rows) == 1 else f"{text} ×{count}", css_class)
            for (text, css_class), count in Counter(map(classify, rows)).most_common()]


def tabulate_error_classes(rows: list[Row]) -> Table:
    """One row for each kind of error, over all the calls that are tested with it."""
    def get_error_kind(row: Row) -> tuple[str, str]:
        return row["case"].rsplit("/", 1)[1], row["observed"]["fitting_class"]

    selected = sorted(select_observed(rows, "argument/", "fitting_class"), key=lambda row: get_error_kind(row)[::-1])
    return make_table(selected, get_error_kind, make_class_badges)


def tabulate_synchronization(rows: list[Row]) -> Table:
    def heading(row: Row) -> tuple[str, str]:
        return row["purpose"].split()[0] + (", large blocks" if "/big/" in row["case"] else ", small blocks"), ""

    def make_badges(cell: list[Row]) -> list[Badge]:
        return [Badge("waits", "silent") if cell[0]["observed"]["synchronised"] else Badge("returns early")]

    return make_table(select_observed(rows, "scatter/", "synchronised"), heading, make_badges)
