"""Plotly's scatter, bar and heat map traces, on Matplotlib's axes."""

import re
from typing import Any

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from explorer.figures.paper import text_of
from explorer.figures.theme import ACCENT, MUTED, SEQUENTIAL, Trace

POINTS = 0.75  # in a pixel
DASHES = {"dot": ":", "dash": "--", "longdash": "--", "dashdot": "-."}
MARKERS = {"square": "s", "diamond": "D", "x": "x", "x-thin": "x", "cross": "P", "star": "*"}
MARKERS |= {"triangle-up": "^", "triangle-down": "v", "triangle-left": "<", "triangle-right": ">"}
MOST_VECTOR_CELLS = 20_000  # a larger heat map is put in as an image


def rgba(colour: str) -> tuple[float, float, float, float]:
    if colour.startswith("rgb"):
        red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", colour))
        return red / 255, green / 255, blue / 255, alpha[0] if alpha else 1.0
    return colors.to_rgba(colour)


def colour_map(scale: Any) -> colors.Colormap:
    return colors.LinearSegmentedColormap.from_list("", [(at, rgba(colour)) for at, colour in scale])


def each(value: Any, count: int) -> np.ndarray:
    """One value for each point, from one for all or one for each."""
    return np.broadcast_to(np.asarray(value, dtype=object), count)


def along(values: Any) -> Any:
    """Numbers, with NaN for a gap, or else the names of categories."""
    if len(values) and isinstance(values[0], str):
        return [text_of(value) for value in values]
    return np.asarray(values, dtype=float)


def _colours(marker: dict[str, Any], count: int, default: str) -> np.ndarray:
    """[count, 4], from colours or from numbers on a scale."""
    given = each(marker.get("color", default), count)
    if isinstance(given[0], str):
        return np.array([rgba(colour) for colour in given])
    numbers = given.astype(float)
    scale = colors.Normalize(marker.get("cmin", np.nanmin(numbers)), marker.get("cmax", np.nanmax(numbers)))
    return colour_map(marker.get("colorscale", SEQUENTIAL))(scale(numbers))


def scatter(axes: Axes, trace: Trace, order: int) -> None:
    x = along(trace["x"])
    y = along(trace["y"])
    if not len(x):
        return
    mode = trace.get("mode", "lines")
    line = trace.get("line", {})
    opacity = trace.get("opacity", 1)
    colour = line.get("color", ACCENT)
    if (fill := trace.get("fill", "none")) != "none":
        look: dict[str, Any] = {"facecolor": rgba(trace.get("fillcolor", colour)), "linewidth": 0, "zorder": order}
        look |= {"alpha": opacity * look["facecolor"][3]}
        if fill == "toself":
            points = np.column_stack([x, y])
            pieces = np.split(points, np.flatnonzero(np.isnan(points).any(axis=1)))
            axes.add_collection(PolyCollection([piece[np.isfinite(piece).all(axis=1)] for piece in pieces], **look))
        else:
            axes.fill_between(x, y, **look)
    if "lines" in mode and line.get("width", 2):
        look = {"color": rgba(colour), "linewidth": POINTS * line.get("width", 2), "solid_capstyle": "butt"}
        steps = {"hv": "steps-post", "vh": "steps-pre", "hvh": "steps-mid"}.get(line.get("shape"), "default")
        dash = DASHES.get(line.get("dash"), "-")
        axes.plot(x, y, linestyle=dash, drawstyle=steps, alpha=opacity * rgba(colour)[3], zorder=order, **look)
    if "markers" in mode and not _head(trace):
        _markers(axes, np.asarray(x), np.asarray(y), trace, order)
    if "text" in mode:
        _texts(axes, x, y, trace, order)


def _markers(axes: Axes, x: np.ndarray, y: np.ndarray, trace: Trace, order: int) -> None:
    count = len(x)
    marker = trace.get("marker", {})
    fill = _colours(marker, count, trace.get("line", {}).get("color", ACCENT))
    opacity = each(marker.get("opacity", 1), count).astype(float) * trace.get("opacity", 1)
    rim = marker.get("line", {})
    edge = _colours(rim, count, MUTED) if "color" in rim else fill.copy()
    fill[:, 3] *= opacity
    edge[:, 3] *= opacity
    width = POINTS * each(rim.get("width", 0), count).astype(float)
    area = (POINTS * each(marker.get("size", 6), count).astype(float)) ** 2
    symbols = each(marker.get("symbol", "circle"), count)
    for symbol in dict.fromkeys(symbols[opacity > 0]):
        at = symbols == symbol
        shape = MARKERS.get(symbol.removesuffix("-open"), "o")
        look: dict[str, Any] = {"facecolors": fill[at], "edgecolors": edge[at], "linewidths": width[at]}
        if shape == "x":
            look = {"color": edge[at], "linewidths": np.maximum(width[at], POINTS)}
        elif symbol.endswith("-open"):
            look = {"facecolors": "none", "edgecolors": fill[at], "linewidths": np.maximum(width[at], POINTS)}
        axes.scatter(x[at], y[at], area[at], marker=shape, zorder=order, **look)


def _texts(axes: Axes, x: Any, y: Any, trace: Trace, order: int) -> None:
    count = len(x)
    font = trace.get("textfont", {})
    # A real halo would turn the letters into outlines, which nobody can edit.
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.7, "linewidth": 0}
    weight = "bold" if font.get("weight", 400) >= 600 else "normal"
    marker = trace.get("marker", {}).get("size", 0) if "markers" in trace["mode"] else 0
    looks = (trace["text"], trace.get("textposition", ""), font.get("color", MUTED), font.get("size", 13), marker)
    for at, (text, place, colour, size, clear) in enumerate(zip(*(each(v, count) for v in looks), strict=True)):
        if text is None or text == "":
            continue
        right = ("right" in place) - ("left" in place)
        up = ("top" in place) - ("bottom" in place)
        offset = POINTS * (clear / 2 + 2)
        axes.annotate(
            str(text_of(text)),
            (x[at], y[at]),
            (right * offset, up * offset),
            textcoords="offset points",
            ha=("right", "center", "left")[right + 1],
            va=("top", "center_baseline", "bottom")[up + 1],
            color=rgba(colour),
            fontsize=0.88 * POINTS * size,  # Matplotlib's font is wider than the app's
            fontweight=weight,
            bbox=backing if "shadow" in font else None,
            zorder=order,
        )


def _head(trace: Trace) -> dict[str, float]:
    """The size of a trace's arrowheads and their distance from the line's end, in pixels. Empty without heads."""
    marker = trace.get("marker", {})
    if isinstance(marker.get("symbol"), str) and marker["symbol"] == "arrow":
        return {"size": 0.9 * np.max(marker["size"], initial=0), "standoff": marker.get("standoff", 0)}
    return trace.get("meta", {}).get("arrows", {})


def arrowheads(axes: Axes, trace: Trace, order: int) -> None:
    """They are measured in pixels, so they are added once the axes have their final size."""
    if not (head := _head(trace)) or not len(trace["x"]):
        return
    pixels = axes.transData.transform(np.column_stack([along(trace["x"]), along(trace["y"])])) @ [1, 1j]
    step = np.diff(pixels)
    long_enough = abs(step) >= head["size"] + head["standoff"]
    direction = (step[long_enough] / abs(step[long_enough]))[:, None]
    triangle = head["size"] * np.array([0, -1 + 0.4j, -1 - 0.4j]) - head["standoff"]
    corners = (pixels[1:][long_enough, None] + direction * triangle).ravel()
    places = axes.transData.inverted().transform(np.column_stack([corners.real, corners.imag]))
    look = {"facecolors": rgba(trace["line"]["color"]), "linewidths": 0, "alpha": trace.get("opacity", 1)}
    axes.add_collection(PolyCollection(list(places.reshape(-1, 3, 2)), zorder=order, **look), autolim=False)


def bars(axes: Axes, traces: list[Trace], mode: str) -> None:
    """Side by side, or as `mode` says: "stack" or "overlay"."""
    below: Any = 0
    for at, trace in enumerate(traces):
        lying = trace.get("orientation") == "h"
        place, length = ("y", "x") if lying else ("x", "y")
        lengths = along(trace[length])
        if not len(lengths):
            continue
        places = along(trace.get(place, np.arange(len(lengths))))
        width = trace.get("width")
        if width is None:
            numbered = isinstance(places, np.ndarray) and len(places) > 1
            width = 0.8 * (np.diff(np.unique(places)).min() if numbered else 1)
            if mode == "group" and isinstance(places, np.ndarray):
                width /= len(traces)
                places = places + width * (at - (len(traces) - 1) / 2)
        fill = _colours(trace.get("marker", {}), len(lengths), ACCENT)
        fill[:, 3] *= each(trace.get("marker", {}).get("opacity", 1), len(lengths)).astype(float)
        (axes.barh if lying else axes.bar)(places, lengths, width, trace.get("base", below), color=fill)
        if mode == "stack":
            below = below + np.nan_to_num(lengths)


def heatmap(axes: Axes, trace: Trace, order: int) -> Any:
    """The result can be given a colour bar."""
    z = np.asarray(trace["z"], dtype=float)
    borders = []
    for name, count in zip("xy", z.shape[::-1], strict=True):
        first = trace.get(f"{name}0", 0)
        step = trace.get(f"d{name}", 1)
        given = along(trace.get(name, ()))
        if isinstance(given, list):
            getattr(axes, f"set_{name}ticks")(range(count), given)
        elif len(given):
            first = given[0]
            step = np.diff(given).mean() if count > 1 else 1
        borders.append(first + step * (np.arange(count + 1) - 0.5))
    look: dict[str, Any] = {"rasterized": z.size > MOST_VECTOR_CELLS}
    look["cmap"] = colour_map(trace.get("colorscale", SEQUENTIAL))
    if trace.get("xgap") and trace.get("ygap"):
        look |= {"edgecolors": "white", "linewidth": 0.4}
    return axes.pcolormesh(*borders, z, vmin=trace.get("zmin"), vmax=trace.get("zmax"), zorder=order, **look)
