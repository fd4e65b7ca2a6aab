"""A typed graph, its schema, and an R-GCN's messages and matrices."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.analysis.relations import relations_of, sizes, types_of
from explorer.analysis.scene import Scene
from explorer.figures.network import arrows, frame, lines, network, node_size, pickable, points, ring
from explorer.figures.theme import (
    ACCENT,
    DIVERGING,
    FAINT,
    GRID,
    INK,
    MUTED,
    PAPER,
    Figure,
    Trace,
    axis,
    figure,
    hidden_axis,
    plain,
)
from explorer.graphs.graph import Graph

ARROWS_UP_TO = 400  # edges
HALO = ", ".join([f"0 0 3px {PAPER}"] * 4)


def in_drawing_order(colours: np.ndarray) -> list[str]:
    """Each colour once, and the faint one under the others."""
    return sorted(set(colours), key=lambda each: (each != FAINT, each))


def typed_graph(scene: Scene, node_colour: Any, edge_colours: np.ndarray, shown: np.ndarray, selected: int) -> Figure:
    """The `shown` edges in their relations' colours. Nodes that none of them touches are pale."""
    graph = scene.graph
    relation = relations_of(scene.graph).values
    count = int(shown.sum())
    traces = []
    width = 1.8 if count < 150 else 1.1 if count < 1000 else 0.6
    for colour in in_drawing_order(edge_colours):
        edges = graph.edges[:, shown & (edge_colours == colour)[relation]]
        if graph.directed and count <= ARROWS_UP_TO:
            traces.append(arrows(scene.xy, edges, colour, width, node_size(graph.num_nodes) / 2))
        else:
            traces.append(lines(scene.xy, edges, colour, width) | {"opacity": 0.85 if count < 400 else 0.5})
    touched = np.bincount(graph.edges[:, shown].ravel(), minlength=graph.num_nodes) > 0
    tips = {"type": graph.node_types.text()} if graph.node_types else {}
    opacity = np.where(touched | shown.all(), 1, 0.25)
    options: dict[str, Any] = {"edge_colour": None, "highlight": False, "under": traces}
    return network(scene, node_colour, opacity=opacity, selected=selected, tips=tips, **options)


def schema_figure(graph: Graph, triples: np.ndarray, type_colours: np.ndarray, edge_colours: np.ndarray) -> Figure:
    """A disc for each node type in `triples`, and a named curve for each of them. A click on a name picks it."""
    types = types_of(graph)
    names = relations_of(graph).classes
    present = np.unique(triples[:, [0, 2]]) if len(triples) else np.arange(1)
    turn = np.exp(1j * np.pi * (0.5 + 0.5 * (len(present) == 2) + 2 * np.arange(len(present)) / len(present)))
    place = dict(zip(present.tolist(), turn * (len(present) > 1), strict=True))
    pairs = [tuple(sorted(pair)) for pair in triples[:, [0, 2]].tolist()]
    totals = Counter(pairs)
    seen = Counter[tuple[int, ...]]()
    t = np.linspace(0, 1, 41)
    traces = []
    spots = []
    for (source, relation, target, _), pair in zip(triples.tolist(), pairs, strict=True):
        a = place[pair[0]]
        b = place[pair[1]]
        total = totals[pair]
        offset = seen[pair] - (total - 1) / 2
        seen[pair] += 1
        if source == target:  # a petal, which points away from the middle
            spread = (2 * np.pi if len(present) == 1 else 0.9 * np.pi) / total
            way = (a or 1j) * np.exp(1j * (spread * offset + 0.2 * (total > 2 and not a)))
            path = a + 0.8 * way * np.sin(np.pi * t) * np.exp(1j * min(spread, 1.5) * (t - 0.5))
            spots.append(a + (0.95 + 0.15 * abs(way.real)) * way)
        else:
            path = a + (b - a) * (t + 1j * min(0.3, 1.1 / total) * offset * np.sin(np.pi * t))
            path = path if source == pair[0] else path[::-1]
            spots.append(path[20])
        head = {"symbol": "arrow", "angleref": "previous", "size": 13.0 * (np.arange(41) == 31) * graph.directed}
        line = {"color": edge_colours[relation], "width": 2.2}
        marker = head | {"color": line["color"], "opacity": 1, "line": {"width": 0}}
        curve = {"type": "scatter", "mode": "lines+markers", "x": path.real, "y": path.imag, "hoverinfo": "skip"}
        traces.append(curve | {"line": line, "marker": marker})

    centres = np.array(list(place.values()), dtype=complex)
    labels = np.array(spots, dtype=complex)
    xy = np.column_stack([centres.real, centres.imag])
    traces.append(points(xy, GRID, 58, line={"color": type_colours[present], "width": 3}))
    traces.append(_words(centres, [f"<b>{plain(types.classes[k][:12])}</b><br>{sizes(types)[k]:,}" for k in present]))
    tips = [f"{plain(names[relation])}: {count:,} edges" for _, relation, _, count in triples.tolist()]
    picks = {"customdata": triples[:, 1], "meta": {"send": "rel.only"}, "hoverinfo": "text", "hovertext": tips}
    traces.append(_words(labels, [plain(names[relation][:20]) for relation in triples[:, 1]]) | picks)
    every = np.concatenate([centres, labels])
    across = max(abs(every.real).max(), 0.9) + 0.45
    up = 0.3 + 0.5 * (np.ptp(every.imag) < 1)
    return figure(
        traces,
        xaxis=hidden_axis(-across, across, fixedrange=True),
        yaxis=hidden_axis(every.imag.min() - up, every.imag.max() + up, fixedrange=True),
    )


def _words(at: np.ndarray, texts: list[str], **more: Any) -> Trace:
    font = {"color": INK, "size": 13, "shadow": HALO}
    trace = {"type": "scatter", "mode": "markers+text", "marker": {"opacity": 0}, "hoverinfo": "skip"}
    return trace | {"x": at.real, "y": at.imag, "text": texts, "textfont": font, "cliponaxis": False, **more}


def sender_lines(xy: np.ndarray, edges: np.ndarray, colour: str) -> Trace:
    return lines(xy, edges, colour, 1.8)


def senders(
    graph: Graph, node: int, groups: Sequence[np.ndarray], names: Sequence[str], colours: Sequence[str]
) -> Figure:
    """Left to right: the neighbours under each relation, that relation's mean, and the node that sums the means."""
    counts = np.array([len(group) for group in groups], dtype=np.int64)
    owner = np.repeat(np.arange(len(groups)), counts)
    y = -(np.arange(len(owner)) + 0.8 * owner)
    hubs = np.array([y[owner == at].mean() for at in range(len(groups))])
    middle = hubs.mean() if len(hubs) else 0.0
    xy = np.column_stack([np.repeat([0, 1, 2.1], [len(y), len(hubs), 1]), [*y, *hubs, middle]])
    traces = []
    for at, colour in enumerate(colours):
        edges = [(each, len(y) + at) for each in np.flatnonzero(owner == at)] + [(len(y) + at, len(xy) - 1)]
        traces.append(sender_lines(xy, np.array(edges).T, colour))
    nodes = np.concatenate([*groups, [node]]).astype(np.int64)
    ends = xy[[*range(len(y)), -1]]
    dots = points(ends, np.array([*(colours[at] for at in owner.tolist()), ACCENT], dtype=object), [11] * len(y) + [24])
    traces += [points(xy[len(y) : -1], list(colours), 12, among=1, symbol="square"), ring(xy[-1:], 24)]
    traces.append(pickable(dots, Scene(graph.subgraph(nodes), nodes, ends)))
    captions = [plain(name[:18]) + " " for name in graph.captions[nodes]]
    traces.append(_words(1j * y, captions[:-1], textposition="middle left"))
    traces.append(_words(1 + 1j * hubs, [plain(name[:30]) for name in names], textposition="top right"))
    traces.append(_words(np.array([2.1 + 1j * middle]), ["<br>" + captions[-1]], textposition="bottom center"))
    picture = frame(traces, xy, "senders")
    left = 0.15 + 0.045 * max(map(len, captions))
    picture["layout"] |= {"dragmode": False, "meta": {}, "xaxis": hidden_axis(-left, 2.5, fixedrange=True)}
    picture["layout"]["yaxis"] = hidden_axis(y.min(initial=0) - 1, 1.3, fixedrange=True)
    return picture


def round_up(values: Any) -> float:
    """A power of two that bounds the values, so that a colour scale seldom moves."""
    return float(2 ** np.ceil(np.log2(max(abs(values).max(initial=0), 2**-20))))


def _heat(z: np.ndarray, most: float, **more: Any) -> Trace:
    scale = {"colorscale": DIVERGING, "zmin": -most, "zmax": most, "showscale": False}
    return {"type": "heatmap", "z": z, "hovertemplate": "%{z:.3~r}<extra></extra>", **scale, **more}


def _row_axis(names: Sequence[str], least: int = 0) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(names), "tickfont": {"color": INK}}
    return axis(range=[max(len(names), least) - 0.5, -0.5], **ticks)


def terms_figure(terms: np.ndarray, names: Sequence[str], colours: Sequence[str]) -> Figure:
    """A row of numbers for each term, and beside it the row's length. `names` are Plotly's markup."""
    lengths = np.linalg.norm(terms, axis=1)
    bars = {"type": "bar", "orientation": "h", "x": lengths, "xaxis": "x2", "width": 0.5, "textposition": "outside"}
    bars |= {"marker": {"color": list(colours)}, "text": [f"{each:.2f}" for each in lengths], "hoverinfo": "skip"}
    return figure(
        [_heat(terms, round_up(terms), x0=1, ygap=6, xgap=int(terms.shape[1] <= 64)), bars | {"cliponaxis": False}],
        xaxis=axis(domain=[0, 0.72], side="top", showticklabels=False, title={"text": "its numbers", "standoff": 4}),
        xaxis2=axis(
            domain=[0.75, 0.95],
            range=[0, round_up(lengths)],
            side="top",
            showticklabels=False,
            title={"text": "length"},
        ),
        yaxis=_row_axis(names, 5),
    )


def matrices_figure(weights: np.ndarray, names: Sequence[str], most: float) -> Figure:
    """[M, in, out] matrices in a grid, on one colour scale."""
    columns = min(len(weights), 3 if len(weights) <= 6 else 4)
    rows = -(-len(weights) // columns)
    (height, width) = weights.shape[1:]
    dx = 0.92 / width
    dy = (1 - 0.055 * rows) / height
    traces = []
    notes = []
    for at, (matrix, name) in enumerate(zip(weights, names, strict=True)):
        row, column = divmod(at, columns)
        top = row + 0.05 * rows
        traces.append(_heat(matrix, most, x0=column + dx / 2, dx=dx, y0=top + dy / 2, dy=dy))
        place = {"x": column, "y": top, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        notes.append(place | {"text": plain(name[:26]), "font": {"color": INK}})
    still = {"fixedrange": True}
    return figure(
        traces, xaxis=hidden_axis(0, columns, **still), yaxis=hidden_axis(rows, 0, **still), annotations=notes
    )


def likeness_figure(cosine: np.ndarray, names: Sequence[str]) -> Figure:
    labels = [plain(name[:18]) for name in names]
    more = {"texttemplate": "%{z:.2f}", "textfont": {"color": INK}} if len(names) <= 6 else {}
    across = axis(tickvals=list(range(len(names))), ticktext=labels)
    return figure([_heat(cosine, 1.25, xgap=2, ygap=2, **more)], xaxis=across, yaxis=_row_axis(labels))


def changes_figure(changes: np.ndarray, texts: Sequence[str], names: Sequence[str], colours: Sequence[str]) -> Figure:
    """A bar for each relation: what the score does without it."""
    bars = {"type": "bar", "orientation": "h", "x": changes, "width": 0.6, "marker": {"color": list(colours)}}
    words = {"text": list(texts), "textposition": "outside", "textfont": {"color": INK}, "cliponaxis": False}
    low, high = min(changes.min(), -0.1), max(changes.max(), 0)  # so that a small change looks small
    span = [low - 0.35 * (high - low), high + 0.35 * (high - low)]
    return figure(
        [bars | words | {"hoverinfo": "skip"}],
        xaxis=axis(range=span, showticklabels=False, zeroline=True, zerolinecolor=MUTED),
        yaxis=_row_axis([plain(name[:24]) for name in names], 5),
    )
