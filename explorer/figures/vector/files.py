"""A whole figure or table, with its title and legend, as the bytes of a file."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D

from explorer.figures.network import FIT
from explorer.figures.paper import for_paper, text_of
from explorer.figures.theme import INK, MUTED, Figure, Trace
from explorer.figures.vector import traces as draw
from explorer.figures.vector.axes import add_annotation, add_shape, set_axis

PIXELS_PER_INCH = 96
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
    "text.color": INK,
    "svg.fonttype": "none",  # text stays text, and can be edited
    "pdf.fonttype": 42,  # which journals ask for
    "axes.edgecolor": MUTED,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{name}tick.color": MUTED for name in "xy"},
}
_style_in_use = Lock()  # Matplotlib has one style for the whole process


@dataclass(frozen=True)
class Key:
    """An entry of a legend: a dot, or a line with this `dash`."""

    text: str
    colour: str
    dash: str | None = None


@dataclass(frozen=True)
class Ramp:
    """A scale of colours, with the words at its two ends."""

    colours: Sequence[str]
    low: str
    high: str


@contextmanager
def _page(width: float, height: float) -> Iterator[matplotlib.figure.Figure]:
    with _style_in_use, matplotlib.rc_context(STYLE):
        size = width / PIXELS_PER_INCH, height / PIXELS_PER_INCH
        yield matplotlib.figure.Figure(size, PIXELS_PER_INCH, layout="constrained")


def _bytes(page: matplotlib.figure.Figure, kind: str) -> bytes:
    file = io.BytesIO()
    page.savefig(file, format=kind, dpi=300, bbox_inches="tight", facecolor="white")
    return file.getvalue()


def figure_file(figure: Figure, title: str, kind: str, keys: Sequence[Key] = (), ramps: Sequence[Ramp] = ()) -> bytes:
    """`kind` is "svg", "pdf" or "png". Named lines and bars join the `keys` in the legend."""
    figure = for_paper(figure, title)
    layout = figure["layout"]
    meta = layout.get("meta") or {}
    traces = [trace for trace in figure["data"] if trace.get("visible", True)]
    with _page(FIT[0], FIT[1] + 60) as page:
        page.suptitle(title, x=0.01, ha="left", fontweight="bold", fontsize=11)
        host = page.add_subplot()
        panels = _panels(host, layout, traces)
        for order, trace in enumerate(traces, 2):
            axes = panels[_panel_of(trace)]
            if trace.get("type") == "heatmap":
                cells = draw.heatmap(axes, trace, order)
                if trace.get("showscale", True):
                    page.colorbar(cells, ax=host, shrink=0.7, aspect=30)
            elif trace.get("type") != "bar":
                draw.scatter(axes, trace, order)
        for (x, y), axes in panels.items():
            bars = [trace for trace in traces if trace.get("type") == "bar" and _panel_of(trace) == (x, y)]
            draw.bars(axes, bars, layout.get("barmode", "group"))
            set_axis(axes, "x", layout.get(x, {}))
            set_axis(axes, "y", layout.get(y, {}))
            if layout.get(x, {}).get("anchor", "y").replace("y", "yaxis") not in (y, "yaxis"):
                axes.xaxis.set_visible(False)  # it is written under another panel
            if meta.get("stretch") == 1 or "scaleanchor" in layout.get(y, {}):
                axes.set_aspect("equal")
        main = next(iter(panels.values()))
        for shape in layout.get("shapes", ()):
            add_shape(main, shape)
        if not meta.get("spread"):  # names at the ends of lines give way to the legend
            for note in layout.get("annotations", ()):
                add_annotation(main, note)
        _legend(page, host, [*_keys_of(traces), *keys], ramps)
        page.draw_without_rendering()
        page.set_layout_engine("none")
        for order, trace in enumerate(traces, 2):
            draw.arrowheads(panels[_panel_of(trace)], trace, order)
        return _bytes(page, kind)


def _panel_of(trace: Trace) -> tuple[str, str]:
    """The names of a trace's axes in the layout."""
    return trace.get("xaxis", "x").replace("x", "xaxis"), trace.get("yaxis", "y").replace("y", "yaxis")


def _panels(host: Axes, layout: dict[str, Any], traces: list[Trace]) -> dict[tuple[str, str], Axes]:
    pairs = sorted({_panel_of(trace) for trace in traces}) or [("xaxis", "yaxis")]
    if len(pairs) == 1:
        return {pairs[0]: host}
    host.set_axis_off()
    panels = {}
    for pair in pairs:
        (left, right), (bottom, top) = (layout.get(name, {}).get("domain", (0, 1)) for name in pair)
        panels[pair] = host.inset_axes((left, bottom, right - left, top - bottom))
    return panels


def _keys_of(traces: list[Trace]) -> Iterator[Key]:
    for trace in traces:
        is_line = "lines" in trace.get("mode", "")
        look = trace.get("line" if is_line else "marker", {})
        if trace.get("name") and isinstance(look.get("color"), str):
            yield Key(text_of(trace["name"]), look["color"], look.get("dash", "solid") if is_line else None)


def _legend(page: matplotlib.figure.Figure, host: Axes, keys: Sequence[Key], ramps: Sequence[Ramp]) -> None:
    for ramp in ramps:
        scale = draw.colour_map(zip(np.linspace(0, 1, len(ramp.colours)), ramp.colours, strict=True))
        bar = page.colorbar(ScalarMappable(cmap=scale), ax=host, location="bottom", shrink=0.4, aspect=25, pad=0.02)
        bar.set_ticks([0, 1], labels=[ramp.low, ramp.high])
    distinct = {key.text: key for key in keys if key.text}
    if not distinct:
        return
    handles = [
        Line2D([], [], color=draw.rgba(key.colour), linestyle=draw.DASHES.get(key.dash, "-"))
        if key.dash
        else Line2D([], [], color=draw.rgba(key.colour), linestyle="", marker="o")
        for key in distinct.values()
    ]
    columns = max(1, 90 // (8 + max(map(len, distinct))))
    page.legend(handles, list(distinct), loc="outside lower center", ncols=columns, frameon=False)


def table_file(head: Sequence[str], rows: Sequence[Sequence[str]], title: str, kind: str) -> bytes:
    """A table with a rule above, below and under its head, as journals set them."""
    cells = [[textwrap.fill(cell, 44) for cell in row] for row in (head, *rows)]
    widths = [
        24 + 7.2 * max(len(line) for cell in column for line in cell.split("\n")) for column in zip(*cells, strict=True)
    ]
    heights = [8 + 15 * max(cell.count("\n") + 1 for cell in row) for row in cells]
    lefts = np.cumsum([0, *widths])
    tops = np.cumsum([30, *heights])
    with _page(lefts[-1], tops[-1] + 2) as page:
        page.set_layout_engine("none")
        axes = page.add_axes((0, 0, 1, 1), xlim=(0, lefts[-1]), ylim=(tops[-1] + 2, 0))
        axes.set_axis_off()
        axes.text(4, 14, title, fontweight="bold", fontsize=11, va="center")
        axes.hlines(tops[[0, 1, -1]], 0, lefts[-1], INK, linewidths=[1, 0.5, 1])
        for row, texts in enumerate(cells):
            middle = (tops[row] + tops[row + 1]) / 2
            for column, text in enumerate(texts):
                x = lefts[column + 1] - 4 if column else 4
                weight = "normal" if row else "bold"
                axes.text(x, middle, text, va="center", ha="right" if column else "left", fontweight=weight)
        return _bytes(page, kind)
