"""The figures, and the rows and quantities that each shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Optional

from plots.results import Row
from plots.style import LineStyle

Interval = tuple[float, float, float]  # median, low, high
Quantity = Callable[[Row], Optional[Interval]]


def read_estimate(key: str) -> Quantity:
    return lambda row: (row[key]["median"], row[key]["low"], row[key]["high"]) if key in row else None


def make_rate_quantity(amount: Callable[[Row], float]) -> Callable[[str], Quantity]:
    """An amount per microsecond: the longer time gives the lower rate."""
    def make_quantity(key: str) -> Quantity:
        def quantity(row: Row) -> Optional[Interval]:
            time = read_estimate(key)(row)
            return time and (amount(row) / time[0], amount(row) / time[2], amount(row) / time[1])
        return quantity
    return make_quantity


gigabytes_per_second = make_rate_quantity(lambda row: float(row["bytes"]) / 1e3)
million_per_second = make_rate_quantity(lambda row: 1.0)


@dataclass(frozen=True)
class Series:
    label: str
    rows: dict[str, Any]
    quantity: Quantity
    line_style: LineStyle


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    axis: str
    series: list[Series]
    position_key: Literal["bytes", "ranks", "collective"] = "bytes"

    @property
    def shows_ratios(self) -> bool:
        return self.axis == RATIO


def make_plain_and_safe_series(quantity: Callable[[str], Quantity], groups: dict[str, dict[str, Any]]) -> list[Series]:
    return [
        Series(f"{label}, {variant}" if label else variant, rows, quantity(f"{variant}_us"),
               LineStyle(index, variant == "plain"))
        for index, (label, rows) in enumerate(groups.items())
        for variant in ("plain", "safe")
    ]


def make_ratio_series(groups: dict[str, dict[str, Any]]) -> list[Series]:
    return [Series(label, rows, read_estimate("ratio"), LineStyle(index))
            for index, (label, rows) in enumerate(groups.items())]


RATIO = "time, safe / plain"
BASIC = {"datatype": "basic", "pattern": "steady"}
LATENCY = BASIC | {"operation": "latency"}
STREAM = BASIC | {"operation": "bandwidth", "window": 64}
BIDIRECTIONAL = STREAM | {"operation": "bibandwidth"}
RATE = STREAM | {"operation": "message-rate"}
COLLECTIVE = {"family": "collective", "pattern": ("steady", "rotating-root")}


def vary_field(base: dict[str, Any], key: str, names: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    return {name: base | {key: name} for name in names}


def make_collective_series(nonblocking: bool) -> list[Series]:
    """Covers every collective in the results. Only the names of nonblocking collectives start with "i"."""
    criteria = {"family": "collective", "operation": lambda name: name.startswith("i") == nonblocking}
    sizes = {"8 B": (0, 8), "64 KiB": 1 << 16, "1 MiB": 1 << 20}
    return make_ratio_series({label: criteria | {"bytes": size} for label, size in sizes.items()})


DATATYPES = ("basic", "strided", "struct", "nested")
PATTERNS = ("steady", "wildcard", "changing-tag", "changing-type")
COMMON_COLLECTIVES = ("bcast", "allreduce", "alltoall")

CHARTS = [
    Chart("overhead", "Overhead", "Contiguous messages. At 1, checking is free.", RATIO,
          make_ratio_series({"latency": LATENCY, "streaming": STREAM, "streaming both ways": BIDIRECTIONAL})),
    Chart("latency", "Latency", "Half of a round trip between two ranks.", "latency (µs)",
          make_plain_and_safe_series(read_estimate, {"": LATENCY})),
    Chart("bandwidth", "Bandwidth", "64 messages in flight, each received into its own buffer.", "bandwidth (GB/s)",
          make_plain_and_safe_series(gigabytes_per_second, {"one way": STREAM, "both ways": BIDIRECTIONAL})),
    Chart("message-rate", "Message rate", "All pairs of ranks together.", "million messages/s",
          make_plain_and_safe_series(million_per_second,
                                     {f"window {size}": RATE | {"window": size} for size in (16, 64, 256)})),
    Chart("overhead-datatypes", "Overhead by datatype", "Latency.", RATIO,
          make_ratio_series(vary_field(LATENCY, "datatype", DATATYPES))),
    Chart("overhead-patterns", "Overhead by pattern", "Streaming, with 64 messages in flight.", RATIO,
          make_ratio_series(vary_field(RATE, "pattern", PATTERNS))),
    Chart("overhead-random", "Overhead of unpredictable messages", "Streaming, with 64 messages in flight.", RATIO,
          make_ratio_series(vary_field(RATE, "pattern", ("steady", "random-tag", "random-type")))),
    Chart("overhead-buffers", "Overhead by receive buffers", "Streaming into 64 buffers, which must not overlap.",
          RATIO, make_ratio_series(vary_field(RATE, "pattern", ("steady", "shuffled", "columns")))),
    Chart("collectives", "Overhead of blocking collectives",
          "The root rotates unless marked fixed. A barrier has no payload and is drawn with 8 B.", RATIO,
          make_collective_series(nonblocking=False), "collective"),
    Chart("collectives-nonblocking", "Overhead of nonblocking collectives", "Each call is followed by MPI_Wait.", RATIO,
          make_collective_series(nonblocking=True), "collective"),
    Chart("collectives-time", "Time of collectives", "Back-to-back calls; the root rotates.", "time of one call (µs)",
          make_plain_and_safe_series(read_estimate, vary_field(COLLECTIVE, "operation", COMMON_COLLECTIVES))),
    Chart("collectives-ranks", "Overhead of collectives by rank count",
          "At 8 B. Where ranks shared processors (oversubscribed), the times are mostly the scheduler's.", RATIO,
          make_ratio_series(vary_field(COLLECTIVE | {"bytes": (0, 8)}, "operation",
                                       ("barrier", *COMMON_COLLECTIVES))), "ranks"),
]
