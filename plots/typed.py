"""The typed API's benchmarks: how they are named, and which of them are quoted."""

from statistics import median
from typing import Optional

from plots.results import Row, group_by, filter_rows

PAYLOADS = {"simple": "int32 array", "record": "flat records", "compound": "records with a vector"}
INTERFACES = {"mpi": "MPI", "ucx": "UCX"}
ENCODINGS = ("flat", "iovec", "serialised")
METHODS = {**{name: name for name in ENCODINGS}, "datatype": "MPI datatypes", "boost": "Boost.MPI"}
BASELINE = "unchecked bytes"

# Operation and size. Records start at 64 B.
QUOTED = (("latency", 8), ("latency", 1 << 16), ("latency", 1 << 20), ("bandwidth", 1 << 16), ("bandwidth", 1 << 20))


def get_nominal_size(row: Row) -> int:
    """The size in the benchmark's id. `bytes` is that rounded up to whole records."""
    digits = row["benchmark"].rpartition(":")[2]
    return int(digits) if digits.isdecimal() else int(row["bytes"])


def select_quoted(rows: list[Row]) -> list[Optional[Row]]:
    """In the order of QUOTED."""
    found = {(row["operation"], get_nominal_size(row)): row for row in rows}
    return [found.get(key) for key in QUOTED]


def group_into_series(rows: list[Row]) -> dict[tuple[str, str, str, str], list[Row]]:
    """By interface, payload, method and baseline."""
    return group_by(rows, lambda row: (row["interface"], row["datatype"], row["method"], row["baseline"]))


def compute_baseline(rows: list[Row]) -> list[Row]:
    """One row for each operation and size. Every method was timed against bytes, and this takes the median."""
    sizes = group_by(filter_rows(rows, {"baseline": "bytes"}), lambda row: (row["operation"], row["bytes"]))
    return [size_rows[0] | {"plain_us": {part: median(row["plain_us"][part] for row in size_rows)
                                         for part in ("median", "low", "high")}} for size_rows in sizes.values()]


def normalize_to_baseline(rows: list[Row]) -> list[Row]:
    """With each `safe_us` as its paired ratio times the common baseline. Plain times change when a hypervisor migrates
    cores, so a method timed during a fast period would otherwise appear faster than the raw bytes."""
    plain = {(row["operation"], row["bytes"]): row["plain_us"]["median"] for row in compute_baseline(rows)}
    return [row | {"safe_us": {part: row["ratio"][part] * plain[row["operation"], row["bytes"]]
                               for part in ("median", "low", "high")}} for row in rows]
