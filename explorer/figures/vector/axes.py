"""Plotly's layout on Matplotlib's axes: ranges, ticks, titles, shapes and notes."""

from typing import Any

import numpy as np
from matplotlib import ticker, transforms
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from explorer.figures.paper import axis_title, text_of
from explorer.figures.theme import GRID, INK, MUTED
from explorer.figures.vector.traces import DASHES, POINTS, rgba

ON_TOP = 10_000


def set_axis(axes: Axes, name: str, spec: dict[str, Any]) -> None:
    """`name` is "x" or "y", and `spec` is Plotly's description of that axis."""
    axis = axes.xaxis if name == "x" else axes.yaxis
    logarithmic = spec.get("type") == "log"
    if logarithmic:
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_locator(ticker.NullLocator())
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    if "range" in spec:
        ends = np.asarray(spec["range"], dtype=float)
        axes.set(**{f"{name}lim": tuple(10**ends if logarithmic else ends)})
    elif spec.get("autorange") == "reversed":
        axis.set_inverted(True)
    if not spec.get("visible", True):
        axis.set_visible(False)
        return
    side = spec.get("side", "bottom" if name == "x" else "left")
    axis.set_ticks_position(side)
    axis.set_label_position(side)
    axis.set_label_text(axis_title(spec), color=INK)
    axes.spines[side].set_visible(not spec.get("ticktext") or spec.get("showgrid", False))
    if spec.get("showgrid"):
        axis.grid(color=GRID, linewidth=0.6)
    if spec.get("zeroline"):
        (axes.axvline if name == "x" else axes.axhline)(0, color=MUTED, linewidth=0.6)
    _set_ticks(axis, spec)


def _set_ticks(axis: Any, spec: dict[str, Any]) -> None:
    if not spec.get("showticklabels", True):
        axis.set_major_locator(ticker.NullLocator())
        return
    if "tickvals" in spec:
        axis.set_major_locator(ticker.FixedLocator(list(spec["tickvals"])))
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    elif spec.get("type") == "category":
        axis.set_major_locator(ticker.MaxNLocator(12, integer=True))
    elif "dtick" in spec and spec.get("type") != "log":
        axis.set_major_locator(ticker.MultipleLocator(spec["dtick"]))
    if "ticktext" in spec:
        labels = [str(text_of(text)) for text in spec["ticktext"]]
        axis.set_major_formatter(ticker.FixedFormatter(labels))
        crowded = axis.axis_name == "x" and sum(map(len, labels)) > 75
        axis.set_tick_params(labelrotation=90 if crowded else 0, labelsize=6 if len(labels) > 24 else 8)
    elif "%" in spec.get("tickformat", ""):
        axis.set_major_formatter(ticker.PercentFormatter(1))


def _transform(axes: Axes, spec: dict[str, Any]) -> transforms.Transform:
    x, y = (axes.transAxes if spec.get(f"{name}ref") == "paper" else axes.transData for name in "xy")
    return transforms.blended_transform_factory(x, y)


def add_shape(axes: Axes, shape: dict[str, Any]) -> None:
    line = shape.get("line", {})
    x0, x1, y0, y1 = (shape[key] for key in ("x0", "x1", "y0", "y1"))
    colour = rgba(line.get("color", INK))
    look = {"linewidth": POINTS * line.get("width", 1), "linestyle": DASHES.get(line.get("dash"), "-")}
    look |= {"transform": _transform(axes, shape), "zorder": -1 if shape.get("layer") == "below" else ON_TOP}
    if shape["type"] == "line":
        axes.add_artist(Line2D([x0, x1], [y0, y1], color=colour, **look))
    else:
        fill = rgba(shape["fillcolor"]) if "fillcolor" in shape else "none"
        axes.add_artist(Rectangle((x0, y0), x1 - x0, y1 - y0, facecolor=fill, edgecolor=colour, **look))


def add_annotation(axes: Axes, note: dict[str, Any]) -> None:
    font = note.get("font", {})
    axes.annotate(
        text_of(note["text"].replace("<br>", "\n")),
        (note["x"], note["y"]),
        (POINTS * note.get("xshift", 0), POINTS * note.get("yshift", 0)),
        xycoords=_transform(axes, note),
        textcoords="offset points",
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "middle").replace("middle", "center"),
        color=rgba(font.get("color", INK)),
        fontsize=0.88 * POINTS * font.get("size", 13),
        annotation_clip=False,
        zorder=ON_TOP,
    )
