"""The report's tables of the errors that each library misses, and of the cost of checking."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Optional

from plots.charts import COLLECTIVE, LATENCY, STREAM
from plots.labels import format_launch
from plots.results import Row, group_by, filter_rows, exclude_oversubscribed

ERRONEOUS_OUTCOMES = ("detected", "silent", "corrupted", "hang", "crash")
LEGAL_OUTCOMES = ("pass", "violation", "false-alarm")
DEVIATED = "deviated"  # replaces the outcome of a legal case that violates only advice or a draft
UNCLASSIFIED_OUTCOMES = ("unsupported", "launch-failed")

COSTS: dict[tuple[str, str], dict[str, Any]] = {
    ("Latency", "8 B"): LATENCY | {"bytes": 8},
    ("Latency", "64 KiB"): LATENCY | {"bytes": 1 << 16},
    ("Streaming", "8 B"): STREAM | {"bytes": 8},
    ("Streaming", "64 KiB"): STREAM | {"bytes": 1 << 16},
    ("Broadcast", "8 B"): COLLECTIVE | {"operation": "bcast", "bytes": 8},
    ("Allreduce", "8 B"): COLLECTIVE | {"operation": "allreduce", "bytes": 8},
    ("Whole launch", ""): {"family": "startup", "operation": "job"},
}


@dataclass
class OutcomeCounts:
    """One library in one mode."""

    library: str
    mode: str
    outcomes: Counter[str]

    @property
    def erroneous(self) -> int:
        return sum(self.outcomes[outcome] for outcome in ERRONEOUS_OUTCOMES)

    @property
    def undetected(self) -> int:
        return self.erroneous - self.outcomes["detected"]

    @property
    def legal(self) -> int:
        return sum(self.outcomes[outcome] for outcome in (*LEGAL_OUTCOMES, DEVIATED))


@dataclass
class Cost:
    """One library on one transport."""

    label: str
    headline: list[Optional[Row]]  # in the order of COSTS
    worst: Optional[Row]
    benchmarks: int
    noisy_count: int
    noise: float  # nine controls in ten are this close to 1


def get_counted_outcome(row: Row) -> str:
    return DEVIATED if row["legal"] and row["outcome"] in ERRONEOUS_OUTCOMES else str(row["outcome"])


def count_outcomes(rows: list[Row]) -> list[OutcomeCounts]:
    """Leaves out the cases that count in no score. Older files do not mark those of the typed API."""
    rows = [row for row in rows if row.get("scored", True) and not row["case"].startswith("typed/")]
    return [
        OutcomeCounts(library, mode, Counter(map(get_counted_outcome, mode_rows)))
        for library, library_rows in group_by(rows, lambda row: str(row["library"])).items()
        for mode, mode_rows in sorted(group_by(library_rows, lambda row: str(row["mode"])).items(),
                                      key=lambda item: (item[0] != "plain", item[0] != "safe"))
    ]


def is_noisy(row: Row) -> bool:
    return bool({"control-drifted", "cores-shared"} & set(row.get("flags", [])))


def compute_costs(rows: list[Row]) -> list[Cost]:
    return [compute_cost(label, group)
            for label, group in group_by(exclude_oversubscribed(rows), format_launch).items()]


def compute_cost(label: str, rows: list[Row]) -> Cost:
    safe = [row for row in rows if "ratio" in row]
    drifts = sorted(abs(row["control"]["median"] - 1) for row in rows)
    return Cost(
        label,
        [next(iter(filter_rows(rows, criteria)), None) for criteria in COSTS.values()],
        max(safe, key=lambda row: float(row["ratio"]["median"])) if safe else None,
        len(rows),
        sum(map(is_noisy, rows)),
        drifts[len(drifts) * 9 // 10],
    )
