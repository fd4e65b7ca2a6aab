"""One look for every figure. Figures use the light colours; in dark mode the stage swaps them by `DARK`."""

import colorsys
import html
from typing import Any

import numpy as np

Figure = dict[str, Any]
Trace = dict[str, Any]

INK = "#1d2433"
MUTED = "#667085"
FAINT = "#c9ced9"  # edges, and whatever is out of play
GRID = "#e8eaf0"
PAPER = "#fffffe"  # not pure white, which stays white in dark mode
ACCENT = "#4f46e5"
ACCENT_PALE = "#c7c4f7"
WARM = "#d55e01"
DARK = {
    INK: "#e8eaf2",
    MUTED: "#9aa3b5",
    FAINT: "#495064",
    GRID: "#2a2f3d",
    PAPER: "#151823",
    ACCENT: "#8f8aff",
    ACCENT_PALE: "#403d85",
    WARM: "#f08a3c",
}

# Okabe and Ito's colour-blind-safe set first, then colours from Paul Tol's.
CLASSES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7a68c9", "#999933", "#882255", "#44aa99")
CLUSTERS = (*CLASSES[6:8], CLASSES[4], CLASSES[5], *CLASSES[2:4], *CLASSES[8:], *CLASSES[:2])
DIVERGING = [[0, WARM], [0.5, GRID], [1, ACCENT]]
SEQUENTIAL = [[0, GRID], [1, ACCENT]]
FONT = "'Source Sans', 'Source Sans Pro', system-ui, sans-serif"


def palette(count: int, first: tuple[str, ...] = CLASSES) -> list[str]:
    """A colour for each of any number of classes. A class keeps its colour however many follow."""
    more = (colorsys.hls_to_rgb(0.618 * k % 1, 0.36 + 0.11 * (k % 3), 0.55) for k in range(len(first), count))
    return [*first, *("#" + bytes(round(255 * part) for part in rgb).hex() for rgb in more)][:count]


def colours(values: np.ndarray, first: tuple[str, ...] = CLASSES) -> np.ndarray:
    """The colour of each class number; −1, for unknown, is faint."""
    return np.array([*palette(int(values.max(initial=0)) + 1, first), FAINT], dtype=object)[values]


def plain(text: object) -> str:
    """Users' text, safe from Plotly's markup."""
    return html.escape(str(text), quote=False)


def axis(**options: Any) -> dict[str, Any]:
    quiet = {
        "showgrid": False,
        "gridcolor": GRID,
        "zeroline": False,
        "ticks": "",
        "fixedrange": True,
        "automargin": True,
    }
    return quiet | options


def hidden_axis(low: float, high: float, **options: Any) -> dict[str, Any]:
    return {"visible": False, "range": [float(low), float(high)], **options}


def figure(traces: list[Trace], **layout: Any) -> Figure:
    base = {
        "font": {"family": FONT, "size": 13, "color": MUTED},
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": FAINT, "font": {"family": FONT, "color": INK, "size": 13}},
        "showlegend": False,
        "dragmode": False,
    }
    return {"data": traces, "layout": base | layout}
