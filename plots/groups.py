"""The group benchmarks as curves of time against members, and what the page says about them."""

import math
from dataclasses import dataclass
from typing import Optional

from plots.results import Results, Row, group_by

INDEXED = ("translate", "compare", "intersection", "union", "difference")
HEADLINE_SHAPE = "shuffled"
# Speedup of hashing by member count, estimated from comparisons: a linear scan visits half the members on average.
ESTIMATES = {100: 50, 500: 250, 2000: 1000}


@dataclass(frozen=True)
class Gain:
    factor: float
    basis: str  # measured, interpolated or projected


@dataclass(frozen=True)
class Curve:
    """One operation on one shape and library."""

    library: str
    operation: str
    shape: str
    first_call: bool
    rows: list[Row]  # by size
    growth: Row  # the fitted exponents, if there were enough sizes

    @property
    def largest(self) -> Row:
        return self.rows[-1]

    @property
    def gains(self) -> dict[int, float]:
        return {row["members"]: 1 / row["ratio"]["median"] for row in self.rows if "ratio" in row}

    def estimate_gain(self, members: int) -> Optional[Gain]:
        gains = self.gains
        if members in gains:
            return Gain(gains[members], "measured")
        if not gains or members < min(gains):
            return None
        below = max(size for size in gains if size < members)
        if members < max(gains):
            above = min(size for size in gains if size > members)
            slope = math.log(gains[above] / gains[below]) / math.log(above / below)
            return Gain(gains[below] * (members / below) ** slope, "interpolated")
        if "safe" not in self.growth:
            return None
        # Fixed costs can make a fit flatter than linear, and caches steeper than quadratic. Neither extrapolates.
        plain, safe = (min(max(self.growth[variant], 1), 2) for variant in ("plain", "safe"))
        return Gain(gains[below] * (members / below) ** (plain - safe), "projected")


class Curves:
    def __init__(self, results: Results) -> None:
        fits = {(fit["library"], fit["series"]): fit for fit in results.growth}
        self.all = [
            Curve(key[0], rows[0]["operation"], rows[0]["pattern"], rows[0]["first_call"],
                  sorted(rows, key=lambda row: int(row["members"])), fits.get(key, {}))
            for key, rows in group_by(results.groups,
                                      lambda row: (row["library"], row["benchmark"].rpartition("/")[0])).items()
        ]
        self.libraries = list(dict.fromkeys(curve.library for curve in self.all))
        self.calls = list(dict.fromkeys(curve.operation for curve in self.all if curve.largest["family"] == "group"))
        self.shapes: dict[tuple[str, str, bool], list[Curve]] = {}
        for curve in self.all:
            self.shapes.setdefault((curve.library, curve.operation, curve.first_call), []).append(curve)

    def get_curves(self, library: str, operation: str, first_call: bool = False) -> list[Curve]:
        return self.shapes.get((library, operation, first_call), [])

    def get_headline(self, library: str, operation: str, first_call: bool = False) -> Optional[Curve]:
        """The curve of shuffled groups, or else the first curve."""
        curves = sorted(self.get_curves(library, operation, first_call),
                        key=lambda curve: curve.shape != HEADLINE_SHAPE)
        return curves[0] if curves else None

    def get_headlines(self, library: str, operations: Optional[tuple[str, ...]] = None) -> list[Curve]:
        return [curve for operation in operations or self.calls if (curve := self.get_headline(library, operation))]
