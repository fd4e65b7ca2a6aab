"""Attention as a matrix, by distance, head against head, and rolled out through the layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.analysis.attention.distances import Distances
from explorer.analysis.attention.rollout import Rollout, Route
from explorer.analysis.attention.weights import Attention
from explorer.analysis.scene import Scene
from explorer.figures.attention.graphs import Backdrop, node_colours, tone
from explorer.figures.network import caption, lines, network, node_size, pickable, points, ring
from explorer.figures.theme import (
    ACCENT,
    ACCENT_PALE,
    DIVERGING,
    FAINT,
    GRID,
    INK,
    PAPER,
    Figure,
    Trace,
    axis,
    figure,
    plain,
)
from explorer.graphs.graph import Graph
from explorer.memo import memo

NAMED_UP_TO = 42
WORDS_UP_TO = 3_000  # cells; past this a tooltip gives the weight without the names
WIDTHS = 0.004 * 1.5 ** np.arange(15)  # a flow is drawn as wide as the nearest of these shares


def matrix(
    scene: Scene, groups: np.ndarray, colour: np.ndarray, attention: Attention, head: int, selected: int
) -> Figure:
    """Listeners in rows and senders in columns, both ordered by the scene's `groups`. Those of −1 come last."""
    count = len(scene.nodes)
    order = np.lexsort((groups, groups < 0))
    place = np.argsort(order)
    heard = attention.to(scene.nodes)
    inside = heard[scene.local(attention.source[heard]) >= 0]
    source, target = scene.local(attention.source[inside]), scene.local(attention.target[inside])
    cell = place[target], place[source]
    shade = np.full((count, count), np.nan)
    shade[cell] = tone(attention.relative[inside, head])
    names = np.array([plain(name[:16]) for name in scene.graph.captions], dtype=object)
    weights = attention.weights[inside, head]
    gap = 1 if count <= 80 else 0
    cells = {"type": "heatmap", "z": shade, "zmin": -1, "zmax": 1, "colorscale": DIVERGING}
    cells |= {"showscale": False, "hoverongaps": False, "xgap": gap, "ygap": gap}
    if len(weights) <= WORDS_UP_TO:
        words = np.full((count, count), "", dtype=object)
        facts = names[target], names[source], weights, attention.relative[inside, head]
        words[cell] = ["{} gives {} {:.3f}<br>{:.2f}× even".format(*each) for each in zip(*facts, strict=True)]
        cells |= {"text": words, "hoverinfo": "text"}
    else:
        numbers = np.full((count, count), np.nan, dtype=np.float32)
        numbers[cell] = weights
        cells |= {"customdata": numbers, "hovertemplate": "Weight %{customdata:.3g}<extra></extra>"}

    margin = -0.5 - max(0.6, 0.018 * count)
    beside = np.stack([np.full(count, margin), place], axis=1)
    strips = [pickable(points(xy, colour, min(400 / count, 14)), scene) for xy in (beside, beside[:, ::-1])]
    low, high = -0.5, count - 0.5
    shapes = [{"type": "rect", "x0": low, "x1": high, "y0": low, "y1": high, "line": {"color": FAINT, "width": 1}}]
    for cut in np.flatnonzero(np.diff(groups[order])) + 0.5:
        for x0, x1, y0, y1 in ((cut, cut, low, high), (low, high, cut, cut)):
            shapes.append(
                {"type": "line", "x0": x0, "x1": x1, "y0": y0, "y1": y1, "line": {"color": FAINT, "width": 1}}
            )
    if (at := int(scene.local(selected))) >= 0:
        row = {"y0": place[at] - 0.5, "y1": place[at] + 0.5}
        shapes.append({"type": "rect", "x0": low, "x1": high, **row, "line": {"color": INK, "width": 1.5}})
    ticks = {"tickvals": list(range(count)), "ticktext": names[order].tolist(), "tickfont": {"size": 11}}
    ticks |= {"showticklabels": count <= NAMED_UP_TO}
    span = [2 * margin + 0.5, high]
    return figure(
        [cells, *strips],
        xaxis=axis(range=span, side="top", title={"text": "Sender", "standoff": 4}, **ticks),
        yaxis=axis(range=span[::-1], title={"text": "Listener", "standoff": 10}, **ticks),
        shapes=shapes,
    )


def hop_bars(found: Distances, head: int, name: str) -> Figure:
    """The share of one head's weight at each distance, beside that of even attention."""

    def bars(column: int, name: str, colour: str) -> Trace:
        values = {"x": list(found.names), "y": found.shares[:, column], "hovertemplate": "%{y:.1%}"}
        return {"type": "bar", "name": name, "marker": {"color": colour}, **values}

    return figure(
        [bars(head, name, ACCENT), bars(-1, "Even attention", FAINT)],
        xaxis=axis(type="category", title={"text": "Hops from the listener to the sender", "standoff": 6}),
        yaxis=axis(range=[0, 1], tickformat=".0%", showgrid=True, title={"text": "Share of the weight", "standoff": 6}),
        showlegend=True,
        legend={"x": 1, "xanchor": "right", "y": 1, "orientation": "h", "itemclick": False, "itemdoubleclick": False},
        bargap=0.25,
    )


def overlap_map(overlap: np.ndarray, heads: Sequence[int]) -> Figure:
    """[H, H + 1] overlaps: each head with each other, and lastly with even attention."""
    shown = np.where(np.eye(len(heads), len(heads) + 1) == 1, np.nan, np.nan_to_num(overlap))
    names = [str(head) for head in heads]
    key = {"title": {"text": "Overlap", "side": "right"}, "tickformat": ".0%", "thickness": 10, "outlinewidth": 0}
    cells = {"type": "heatmap", "z": shown, "zmin": 0, "zmax": 1, "xgap": 2, "ygap": 2, "colorbar": key}
    cells |= {"colorscale": [[0, GRID], [0.5, ACCENT_PALE], [1, ACCENT]], "hoverongaps": False}
    cells |= {"hovertemplate": "%{z:.1%}<extra></extra>"}
    row, column = np.nonzero(np.isfinite(shown))
    values = shown[row, column]
    font = {"color": np.where(values > 0.72, PAPER, INK).astype(object), "size": 14 if len(heads) <= 8 else 9}
    written = [f"{value:.0%}" if len(heads) <= 6 else f"{100 * value:.0f}" for value in values]
    numbers = {"type": "scatter", "mode": "text", "x": column, "y": row, "text": written, "textfont": font}
    count = len(heads)
    across = {"tickvals": list(range(count + 1)), "ticktext": [*names, "even"], "tickangle": 0}
    down = {"tickvals": list(range(count)), "ticktext": names}
    return figure(
        [cells, numbers | {"hoverinfo": "skip"}],
        xaxis=axis(range=[-0.5, count + 0.5], side="top", title={"text": "Other head", "standoff": 4}, **across),
        yaxis=axis(range=[count - 0.5, -0.5], title={"text": "Head", "standoff": 6}, **down),
    )


def _flows(xy: np.ndarray, edges: np.ndarray, shares: np.ndarray, widest: float) -> list[Trace]:
    step = np.searchsorted(WIDTHS, shares) - 1
    return [
        lines(xy, edges[:, step == k], ACCENT, 0.4 + widest * WIDTHS[k] ** 0.8) | {"type": "scattergl", "opacity": 0.45}
        for k in np.unique(step[step >= 0])
    ]


@memo(1)
def rollout_backdrop(scene: Scene, graph: Graph) -> Backdrop:
    """Its size is the smallest that a node has."""
    size = 0.33 * node_size(len(scene.nodes))
    sizes = np.full(len(scene.nodes), size)
    return Backdrop.of(size, network(scene, node_colours(graph)[scene.nodes], size=sizes, captions=False))


def rollout_graph(scene: Scene, graph: Graph, rolled: Rollout, node: int) -> Figure:
    """A node's area is its share of the answer, and an edge's width the most that any layer sends along it."""
    share = rolled.held[0, scene.nodes]
    count = len(share)
    carried = np.zeros((count, count))
    for flow in rolled.flows.values():
        source = scene.local(flow.source)
        target = scene.local(flow.target)
        inside = (source >= 0) & (target >= 0) & (source != target)
        np.maximum.at(carried, (source[inside], target[inside]), flow.share[inside])
    edges = np.stack(np.nonzero(carried))
    behind = rollout_backdrop(scene, graph)
    size = np.maximum(80 * np.sqrt(share), behind.size)
    nodes = behind.nodes | {
        "marker": behind.nodes["marker"] | {"size": size, "opacity": np.where(share > 0, 1, 0.3)},
        "meta": behind.nodes["meta"] | {"tips": [{"label": "Share of the answer", "values": share}]},
    }
    at = int(scene.local(node))
    traces = [
        *behind.edges,
        *_flows(scene.xy, edges, carried[tuple(edges)], 22),
        points(scene.xy, PAPER, size),  # so that edges do not show through pale nodes
        nodes,
        *behind.names,
        ring(scene.xy[[at]], size[at]),
        caption(scene, at, size[at]),
        _names(scene, np.flatnonzero((share >= 0.045) & (scene.nodes != node)), size),
    ]
    return {"data": traces, "layout": behind.layout}


def _names(scene: Scene, at: np.ndarray, size: np.ndarray) -> Trace:
    text = [plain(name[:12]) for name in scene.graph.captions[at]]
    below = scene.xy[at, 1] - np.ptp(scene.xy[:, 1]) * (size[at] / 2 + 11) / 540
    where = {"x": scene.xy[at, 0], "y": below, "text": text, "hoverinfo": "skip"}
    font = {"color": INK, "size": 13, "weight": 600, "shadow": ", ".join([f"0 0 2px {PAPER}"] * 8)}
    return {"type": "scatter", "mode": "text", "textfont": font, **where}


def rollout_paths(graph: Graph, route: Route, rolled: Rollout, nodes: np.ndarray) -> Figure:
    """A row for each of these nodes and a column for each step, with what flows from one column to the next."""
    depth = len(route.steps)
    count = len(nodes)
    row = np.full(graph.num_nodes, -1)
    row[nodes] = np.arange(count)
    xy = np.stack([np.repeat(np.arange(depth + 1), count), -np.tile(np.arange(count), depth + 1)], axis=1)
    edges = []
    shares = []
    for layer, flow in rolled.flows.items():
        source, target = row[flow.source], row[flow.target]
        inside = (source >= 0) & (target >= 0)
        kept = rolled.held[layer - 1] - np.bincount(flow.source, flow.share, graph.num_nodes)  # by skips
        source, target = (np.concatenate([end[inside], np.arange(count)]) for end in (source, target))
        edges.append(np.stack([(layer - 1) * count + source, layer * count + target]))
        shares.append(np.concatenate([flow.share[inside], np.minimum(kept, rolled.held[layer])[nodes]]))
    held = rolled.held[:, nodes].ravel()
    everyone = np.tile(nodes, depth + 1)
    scale = min(1, 12 / depth) ** 0.5
    dots = points(
        xy, node_colours(graph)[everyone], scale * (4 + 30 * np.sqrt(held)), opacity=np.where(held > 0, 1, 0.2)
    )
    names = [plain(name[:16]) for name in graph.captions[nodes]]
    meta = {"nodes": True, "tips": [{"label": "Share of the answer", "values": held}]}
    dots |= {"customdata": everyone, "hovertext": names * (depth + 1), "meta": meta}
    return figure(
        [*_flows(xy, np.hstack(edges), np.concatenate(shares), 26 * scale), dots],
        xaxis=steps_axis(route),
        yaxis=axis(range=[0.4 - count, 0.6], tickvals=-np.arange(count), ticktext=names),
    )


def steps_axis(route: Route) -> dict[str, Any]:
    depth = len(route.steps)
    marks = list(range(0, depth + 1, -(-depth // 8)))
    steps = [f"{step[0]}–{step[-1]}" if len(step) > 1 else str(step[0]) for step in route.steps]
    titles = ["Input", *(f"Layer {steps[mark - 1]}" if depth <= 4 else steps[mark - 1] for mark in marks[1:])]
    return axis(range=[-0.07 * depth, 1.08 * depth], tickvals=marks, ticktext=titles, side="top")
