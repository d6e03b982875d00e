"""Lays out the drawings of which ranks were notified of a process failure."""

import math
from dataclasses import dataclass

from plots.observations import get_column, list_columns, select_observed
from plots.results import Row, group_by

RADIUS = 40  # of the circle on which the ranks are drawn, in pixels
PATTERNS = ("star", "ring", "all-to-all")  # drawn first
STATES = {"killed": "killed", "notified": "notified", "missed": "not notified, although required",
          "hung": "never finished", "unaware": "not notified, and not required"}


@dataclass
class Node:
    rank: int
    x: float
    y: float
    state: str  # one of STATES
    delay: str
    error: str


@dataclass
class Drawing:
    row: Row
    nodes: list[Node]
    links: list[tuple[Node, Node]]


def get_state(rank: Row) -> str:
    if rank.get("killed"):
        return "killed"
    if "error_class" in rank:
        return "notified"
    if not rank["ended"]:
        return "hung"
    return "missed" if rank.get("must_be_told") else "unaware"


def make_drawing(row: Row) -> Drawing:
    ranks = row["observed"]["ranks"]
    hub_count = int(row["case"].startswith("ulfm/star/"))
    nodes = []
    for number, rank in enumerate(ranks):
        x = y = 0.0
        if number >= hub_count:
            angle = 2 * math.pi * (number - (1 if hub_count else 0.5)) / (len(ranks) - hub_count)
            x, y = round(RADIUS * math.sin(angle), 1), round(-RADIUS * math.cos(angle), 1)
        state = get_state(rank)
        delay = rank.get("after_ms") if state == "notified" else None
        nodes.append(Node(number, x, y, state, "" if delay is None else f"{delay:.{int(delay < 10)}f} ms",
                          " from ".join(rank[key] for key in ("error_class", "error_from") if key in rank)))
    pairs = {(min(peer, number), max(peer, number))
             for number, rank in enumerate(ranks) for peer in rank.get("peers", []) if peer < len(ranks)}
    return Drawing(row, nodes, [(nodes[first], nodes[second]) for first, second in sorted(pairs)])


def make_drawings(rows: list[Row]) -> dict[str, list[list[Drawing]]]:
    """By group of cases, such as `star`; then by case; then by library and mode."""
    selected = select_observed(rows, "ulfm/", "ranks")
    columns = list_columns(selected)
    groups = group_by(selected, lambda row: str(row["case"].split("/")[1]))
    order = sorted(groups, key=lambda name: PATTERNS.index(name) if name in PATTERNS else len(PATTERNS))
    return {
        name: [[make_drawing(row) for row in sorted(case_rows, key=lambda row: columns.index(get_column(row)))]
               for case_rows in group_by(groups[name], lambda row: str(row["case"])).values()]
        for name in order
    }
