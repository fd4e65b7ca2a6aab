"""The confusion matrix, the ROC curve, and the loss and the mistakes on the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.analysis.scene import Scene
from explorer.analysis.tasks.results import Placed, Roc
from explorer.figures.network import SVG_UP_TO, network, node_size
from explorer.figures.predictions import Span, backdrop, strokes
from explorer.figures.theme import ACCENT, FAINT, GRID, INK, MUTED, PAPER, WARM, Figure, Trace, axis, figure, plain

NAMED_UP_TO = 12  # classes
MOST_DOTS = 1_500


def _titled(text: str, **options: Any) -> dict[str, Any]:
    return axis(title={"text": text, "standoff": 4, "font": {"size": 12}}, **options)


def confusion_figure(counts: np.ndarray, classes: Sequence[str], send: str, chosen: int | None) -> Figure:
    """Rows are true classes, shaded by their own shares. A click sends true · classes + predicted."""
    size = len(classes)
    share = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    signed = np.where(np.eye(size, dtype=bool), 1, -1) * np.sqrt(share)
    names = [plain(name) for name in classes]
    heat: Trace = {
        "type": "heatmap",
        "z": signed,
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, WARM], [0.5, GRID], [1, ACCENT]],
        "showscale": False,
        "xgap": 2 if size <= 24 else 0,
        "ygap": 2 if size <= 24 else 0,
        "customdata": np.arange(size**2).reshape(size, size),
        "text": [[f"{counts[t, p]:,} of {names[t]}<br>called {names[p]}" for p in range(size)] for t in range(size)],
        "hoverinfo": "text",
        "meta": {"send": send},
    }
    true, said = np.nonzero(counts) if size <= NAMED_UP_TO else (np.array([], dtype=int),) * 2
    numbers = {
        "type": "scatter",
        "mode": "text",
        "x": said,
        "y": true,
        "text": [f"{count:,}" for count in counts[true, said]],
        "textfont": {
            "color": np.where(share[true, said] > 0.4, PAPER, INK).astype(object),
            "size": 15 if size < 5 else 11,
        },
        "hoverinfo": "skip",
    }

    def ticks(room: int) -> dict[str, Any]:
        text = [plain(name if len(name) <= room else name[: max(room - 1, 3)].rstrip() + "…") for name in classes]
        return {
            "tickvals": list(range(size)),
            "ticktext": text,
            "showticklabels": size <= NAMED_UP_TO,
            "tickfont": {"size": 12 if size < 5 else 10},
        }

    shapes = []
    if chosen is not None:
        y, x = divmod(chosen, size)
        shapes = [
            {
                "type": "rect",
                "x0": x - 0.5,
                "x1": x + 0.5,
                "y0": y - 0.5,
                "y1": y + 0.5,
                "line": {"color": INK, "width": 2},
            }
        ]
    return figure(
        [heat, numbers],
        xaxis=_titled("predicted", range=[-0.55, size - 0.45], tickangle=0, **ticks(30 // size)),
        yaxis=_titled("true", range=[size - 0.45, -0.55], **ticks(10)),
        shapes=shapes,
    )


def roc_figure(curves: Sequence[Roc], classes: Sequence[str], colours: Sequence[str]) -> Figure:
    chance: Trace = {"x": [0, 1], "y": [0, 1], "line": {"color": FAINT, "width": 1, "dash": "dot"}, "hoverinfo": "skip"}
    traces: list[Trace] = [
        {
            "x": curve.false,
            "y": curve.true,
            "name": plain(classes[curve.label]),
            "line": {"color": colours[curve.label] if len(curves) > 1 else ACCENT, "width": 2},
            "fill": "tozeroy" if len(curves) == 1 else "none",
            "fillcolor": "rgba(110,100,240,0.12)",
            "hovertemplate": "%{fullData.name}: finds %{y:.0%},<br>with %{x:.0%} false alarms<extra></extra>",
        }
        for curve in curves
    ]
    rates = {"range": [-0.02, 1.02], "tickvals": [0, 0.5, 1], "showgrid": True}
    return figure(
        [{"type": "scatter", "mode": "lines", **trace} for trace in (chance, *traces)],
        xaxis=_titled("false positive rate", **rates),
        yaxis=_titled("true positive rate", **rates),
    )


def scatter_figure(truth: np.ndarray, said: np.ndarray, items: np.ndarray, span: Span, send: str) -> Figure:
    """Predicted against true numbers. A click sends the item."""
    step = 1 + len(items) // MOST_DOTS
    room = 0.08 * (span[1] - span[0])
    ends = [span[0] - room, span[1] + room]
    perfect = {
        "mode": "lines",
        "x": ends,
        "y": ends,
        "line": {"color": MUTED, "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }
    dots = {
        "mode": "markers",
        "x": truth[::step],
        "y": np.clip(said[::step], ends[0], ends[1]),
        "customdata": items[::step],
        "text": said[::step],
        "marker": {"color": ACCENT, "size": 8 if len(items) < 200 else 5, "opacity": 0.5},
        "cliponaxis": False,
        "hovertemplate": "true %{x:.3~r}, predicted %{text:.3~r}<extra></extra>",
        "meta": {"send": send},
    }
    return figure(
        [{"type": "scatter", **trace} for trace in (perfect, dots)],
        xaxis=_titled("true", range=ends, showgrid=True, nticks=5),
        yaxis=_titled("predicted", range=ends, showgrid=True, nticks=5),
        margin={"l": 4, "r": 8, "t": 8, "b": 4},
    )


def loss_figure(scene: Scene, here: Placed, share: np.ndarray, even: float, selected: int, real: np.ndarray) -> Figure:
    """These items' shares of the loss, as the area of nodes or the width of edges. `even` is an equal share.

    Pairs that are not `real` edges are dotted.
    """
    count = len(scene.nodes)
    weight = np.sqrt(np.clip(share / min(6 * even, 1), 0, 1))
    if here.at.ndim == 2:
        step = np.ceil(5 * weight**2).astype(int)
        traces = [
            trace | {"opacity": 0.04 + 0.19 * k if len(step) > 300 else 0.25 + 0.15 * k}
            for k in range(1, 6)
            for kind, dash in ((~real, "dot"), (real, "solid"))
            for trace in strokes(scene, here.at[:, kind & (step == k)], WARM, 0.2 + 1.1 * k, dash)
        ]
        return backdrop(scene, selected, traces)
    colour = np.full(count, FAINT, dtype=object)
    size = np.full(count, 0.62)
    part = np.full(count, np.nan)
    opacity = np.ones(count)
    colour[here.at] = WARM
    part[here.at] = 100 * share
    opacity[here.at] = 0.3 + 0.7 * weight
    size[here.at] = 0.62 + weight * (0.9 if count <= SVG_UP_TO else 2.4)
    tips = {"share of the loss, %": part}
    return network(
        scene, colour, size=size * node_size(count), opacity=opacity, selected=selected, tips=tips, highlight=False
    )


def loss_bars(items: np.ndarray, share: np.ndarray, colour: np.ndarray, chosen: int, send: str) -> Figure:
    """Graphs in order of their loss. A click sends the graph."""
    bars = {
        "type": "bar",
        "y": share,
        "customdata": items,
        "marker": {"color": np.where(items == chosen, INK, colour).astype(object), "line": {"width": 0}},
        "hovertemplate": "Graph %{customdata}: %{y:.1%} of the loss<extra></extra>",
        "meta": {"send": send},
    }
    yaxis = axis(showgrid=True, tickformat=".1~%", nticks=4)
    return figure([bars], xaxis=axis(visible=False), yaxis=yaxis, bargap=0.15 if len(items) < 150 else 0, hovermode="x")


def picked_nodes(
    scene: Scene, colour: np.ndarray, picked: np.ndarray, selected: int, tips: dict[str, np.ndarray]
) -> Figure:
    """The picked nodes stand out, and the rest are small and pale."""
    count = len(scene.nodes)
    size = node_size(count) * np.where(picked, 1.25 if count <= SVG_UP_TO else 1.9, 0.85)
    return network(scene, colour, size=size, opacity=np.where(picked, 1, 0.25), selected=selected, tips=tips)


def picked_pairs(
    scene: Scene, ends: np.ndarray, colour: np.ndarray, real: np.ndarray, selected: int, marked: np.ndarray
) -> Figure:
    """Pairs that are not `real` edges are dotted, and the `marked` ones are drawn over the rest."""
    traces = strokes(scene, ends[:, ~real], colour[~real], 1.8, "dot") + strokes(scene, ends[:, real], colour[real], 3)
    return backdrop(scene, selected, traces + strokes(scene, marked, INK, 4))
