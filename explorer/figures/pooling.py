"""Clusters on the graph, the graph of clusters, and the toy example."""

import numpy as np

from explorer.analysis.pooling.clusters import Clusters
from explorer.analysis.pooling.toy import Toy
from explorer.analysis.scene import Scene
from explorer.figures.network import frame, lines, network, node_size, points
from explorer.figures.predictions import sureness
from explorer.figures.theme import (
    ACCENT,
    CLUSTERS,
    DIVERGING,
    FAINT,
    GRID,
    INK,
    MUTED,
    PAPER,
    Figure,
    Trace,
    axis,
    colours,
    figure,
    hidden_axis,
    plain,
)

MOST_LINKS_NAMED = 8
NARROW_PANEL = np.array([480, 360])  # what is clear here is clear in a panel of any usual shape
MOST_COVERED = 0.35  # of that panel, by the squares around the clusters
LABEL_ROOM = 0.09  # of the graph's width


def clustered(scene: Scene, clusters: Clusters, selected: int | None, small: bool = False) -> Figure:
    """Each node in its strongest cluster's colour, paler where the assignment is unsure."""
    strongest = clusters.strongest[scene.nodes]
    shares = clusters.shares[scene.nodes]
    tips = {"cluster": strongest + 1, "share, %": np.round(100 * shares.max(axis=1))}
    colour = colours(strongest, CLUSTERS)
    size = 1.25 * node_size(len(strongest)) if small and scene.graph.bonds is None else None  # atoms have their own
    return network(scene, colour, opacity=sureness(shares), size=size, selected=selected, tips=tips)


def pooled(scene: Scene, clusters: Clusters, named: bool = False) -> Figure:
    """Each cluster in use near its members' centre, as large as its share of the nodes. Lines are as wide as A′."""
    strongest = clusters.strongest[scene.nodes]
    used, members = np.unique(strongest, return_counts=True)
    drawing = frame([], scene.xy, "pooled", 0.09)
    corner, far_corner = np.transpose([drawing["layout"][name]["range"] for name in ("xaxis", "yaxis")])
    per_pixel = (far_corner - corner) / NARROW_PANEL
    size = 22 + 55 * np.sqrt(members / members.sum())
    size *= min(1, np.sqrt(MOST_COVERED * NARROW_PANEL.prod() / (size**2).sum()))
    centres = np.array([scene.xy[strongest == k].mean(axis=0) for k in used])
    centres = corner + per_pixel * _moved_apart((centres - corner) / per_pixel, size / 2)
    between = np.triu((clusters.adjacency + clusters.adjacency.T)[np.ix_(used, used)], 1)
    between = between if scene.graph.directed else between / 2
    strength = np.ceil(5 * between / max(between.max(), 0.5) - 0.4)
    links = [lines(centres, np.argwhere(strength == width).T, MUTED, 1.6 * width) for width in range(1, 6)]
    nodes = points(scene.xy, colours(strongest, CLUSTERS), 0.5 * node_size(len(strongest)), opacity=0.4)
    hubs = points(centres, colours(used, CLUSTERS), size, line={"color": INK, "width": 1.5})
    tips = [f"cluster {k + 1}: {n} nodes" for k, n in zip(used, members, strict=True)]
    traces = [nodes, *links, hubs | {"hoverinfo": "text", "hovertext": tips}]
    if named:
        pairs = np.argwhere(strength > 0)
        traces[-1:-1] = _weights(centres, pairs, between[*pairs.T], LABEL_ROOM * np.ptp(scene.xy, axis=0).max())
        traces.append(_text(centres, used + 1, "#ffffff"))
    return drawing | {"data": traces}


def _moved_apart(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Push overlapping discs apart inside NARROW_PANEL, in pixels. A disc that touches no other stays where it is."""
    needed = 1.15 * (radii[:, None] + radii)
    np.fill_diagonal(needed, 0)
    turn = 2.4 * np.arange(len(radii))  # discs on one spot leave it in different directions
    centres = centres + 0.01 * np.column_stack([np.cos(turn), np.sin(turn)])
    for _ in range(200):
        offsets = centres[:, None] - centres
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        overlaps = np.maximum(needed - distances, 0)
        if overlaps.max() < 0.5:
            break
        pushes = (offsets * (overlaps / distances)[..., None]).sum(axis=1)
        centres = centres + 0.5 * pushes / np.maximum(np.count_nonzero(overlaps, axis=1), 1)[:, None]
        centres = np.clip(centres, radii[:, None], NARROW_PANEL - radii[:, None])
    return centres


def _weights(centres: np.ndarray, pairs: np.ndarray, weights: np.ndarray, room: float) -> list[Trace]:
    """Each link's weight at its middle: written where it has room, and always told when pointed at."""
    middles = centres[pairs].mean(axis=1)
    texts = np.array([f"{weight:.1f}".removesuffix(".0") for weight in weights], dtype=str)
    clear = np.zeros(len(pairs), dtype=bool)
    if len(pairs) <= MOST_LINKS_NAMED:
        clear = (np.linalg.norm(middles[:, None] - np.vstack([centres, middles]), axis=2) <= room).sum(axis=1) == 1
    gaps = points(middles, PAPER, 12.0 + 7 * np.char.str_len(texts), opacity=clear.astype(float))
    return [gaps | {"hoverinfo": "text", "hovertext": texts.tolist()}, _text(middles[clear], texts[clear], INK)]


def _text(xy: np.ndarray, texts: list[str] | np.ndarray, colour: str, **font: object) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers+text",  # plain text would be hidden in a small panel
        "marker": {"opacity": 0},
        "x": xy[:, 0],
        "y": xy[:, 1],
        "text": [str(text) for text in texts],
        "textfont": {"color": colour, "size": 17, "weight": 700, **font},
        "hoverinfo": "skip",
    }


def readout(embeddings: np.ndarray, vector: np.ndarray, names: np.ndarray, reduce: str) -> Figure:
    """Global pooling: a row for each node, and under them the one row that is left."""

    def rows(z: np.ndarray, **more: object) -> Trace:
        most = float(2 ** np.ceil(np.log2(max(abs(z).max(), 1e-6))))
        scale = {"colorscale": DIVERGING, "zmin": -most, "zmax": most, "showscale": False}
        return {"type": "heatmap", "z": z, "x0": 1, "hovertemplate": "%{z:.3~r}<extra></extra>", **scale, **more}

    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name) for name in names]}
    return figure(
        [rows(embeddings), rows(vector[None], yaxis="y2")],
        xaxis=axis(anchor="y2", title={"text": "number in the embedding", "standoff": 4}),
        yaxis=axis(domain=[0.13, 1], autorange="reversed", **(ticks if len(names) <= 32 else {})),
        yaxis2=axis(domain=[0, 0.08], tickvals=[0], ticktext=[f"<b>{reduce}</b>"]),
    )


def number(value: float) -> str:
    return f"{value:.6g}".replace("-", "−") if value == round(value) else f"{value:.3g}".replace("-", "−")


def toy_tree(toy: Toy, hierarchical: bool) -> Figure:
    """The nodes' numbers on the left, flowing to one number on the right."""
    group = np.repeat(np.arange(len(toy.groups)), [len(each) for each in toy.groups])
    count = len(group)
    y = -(np.arange(len(group)) + 0.35 * group)
    places = [(0.0, at) for at in y]
    values = [*toy.numbers]
    colour = list(colours(group, CLUSTERS) if hierarchical else [FAINT] * count)
    edges = [(node, count + group[node] if hierarchical else count) for node in range(count)]
    if hierarchical:
        places += [(1.0, y[group == k].mean()) for k in range(len(toy.groups))]
        edges += [(count + k, len(places)) for k in range(len(toy.groups))]
        values += toy.clusters
        colour += list(colours(np.arange(len(toy.groups)), CLUSTERS))
    xy = np.array([*places, (2.0, y.mean())])
    values.append(toy.hierarchical if hierarchical else toy.whole)
    colour.append(ACCENT)
    size = np.where(xy[:, 0] == 0, min(34, 175 / count), np.where(xy[:, 0] == 1, min(44, 175 / len(toy.groups)), 58))
    discs = points(xy, GRID, size, line={"color": np.array(colour, dtype=object), "width": 3})
    labels = _text(xy, [number(value) for value in values], INK, size=np.clip(0.4 * size, 11, 21))
    step = f"ReLU({toy.reduce})" if hierarchical else toy.reduce
    steps = [
        {"text": step, "x": x, "y": 0, "yref": "paper", "yanchor": "top", "showarrow": False}
        for x in ((1, 2) if hierarchical else (2,))
    ]
    return figure(
        [lines(xy, np.array(edges).T, FAINT, 2), discs, labels],
        xaxis=hidden_axis(-0.3, 2.35, fixedrange=True),
        yaxis=hidden_axis(y.min() - 0.6, 0.6, fixedrange=True),
        annotations=steps,
        margin={"l": 4, "r": 4, "t": 0, "b": 20},
    )
