"""The style of every figure. Markers and dashes distinguish the series without color."""

from dataclasses import dataclass
from typing import Any

import matplotlib

PAGE_WIDTH = 7.0  # inches: both columns of a paper; a figure with one panel takes half
CONTROL_GRAY = "#a6a6a6"

_COLORS = ("#0b3c6f", "#d55e00", "#009e73", "#7a3b8f")
_MARKERS = ("o", "s", "^", "D")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)))
STYLE_COUNT = len(_COLORS)


@dataclass(frozen=True)
class LineStyle:
    index: int
    plain: bool = False  # the hollow, dotted counterpart of a safe series

    def get_arguments(self) -> dict[str, Any]:
        color = _COLORS[self.index]
        return {
            "color": color,
            "marker": _MARKERS[self.index],
            "markerfacecolor": "white" if self.plain else color,
            "markersize": 5.2 if self.plain else 3,
            "linestyle": _DASHES[2] if self.plain else _DASHES[self.index if self.index < 2 else 3],
            "elinewidth": 0.7,
            "zorder": 3 if self.plain else 4,
        }


def apply_defaults() -> None:
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e4e4e4",
        "grid.linewidth": 0.5,
        "lines.linewidth": 1,
        "lines.markeredgewidth": 0.7,
        "legend.frameon": False,
        "legend.handlelength": 2.8,
        "savefig.dpi": 200,
        "pdf.fonttype": 42,  # publishers reject Type 3 fonts
        "svg.hashsalt": "mpisafe",
        "text.parse_math": False,  # a $ in a library's name is text
    })
