"""How alike the nodes are, layer by layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer.analysis.scene import Scene
from explorer.analysis.smoothing.embedding_maps import EmbeddingMap, blocks, by_class
from explorer.analysis.smoothing.measures import classes_of
from explorer.figures.following import mark
from explorer.figures.network import SVG_UP_TO, frame, lines, network, node_size, pickable, points, selection
from explorer.figures.profiles import unstretched
from explorer.figures.theme import (
    ACCENT,
    ACCENT_PALE,
    FAINT,
    GRID,
    MUTED,
    PAPER,
    WARM,
    Figure,
    Trace,
    axis,
    colours,
    figure,
    hidden_axis,
    palette,
    plain,
)

# Most of the change in colour is near 1, where the differences that remain are.
COSINES = [[0, WARM], [0.5, GRID], [0.8, ACCENT_PALE], [1, ACCENT]]
TILE = 1.1  # from one picture of a strip to the next, each being 1 wide
ONE_COLOUR = np.array([140, 138, 160])
TINTS = np.array([[115, 45, -105], [70, -80, 25]])  # from blue to amber, and from green to rose
RADIUS = 1.5


def tints(picture: EmbeddingMap) -> np.ndarray:
    """A colour for each embedding, from its place on the map. Nodes that are alike come to share one grey."""
    length = np.hypot(*picture.xy.T)[:, None]
    rgb = ONE_COLOUR + picture.xy / np.maximum(length, 1e-9) * np.tanh(2.2 * length) @ TINTS
    text = np.clip(rgb, 0, 254).astype(np.uint8).tobytes().hex()
    return np.where(picture.alive, np.array([f"#{text[at : at + 6]}" for at in range(0, len(text), 6)], object), GRID)


def tinted_graph(scene: Scene, picture: EmbeddingMap, selected: int) -> Figure:
    size = node_size(len(scene.nodes)) * (1.15 if len(scene.nodes) <= SVG_UP_TO else 1.5)
    edge_colour = FAINT if len(scene.nodes) <= SVG_UP_TO else GRID
    return network(scene, tints(picture), size=size, selected=selected, highlight=False, edge_colour=edge_colour)


def _in_disc(xy: np.ndarray) -> np.ndarray:
    """The points squeezed into the unit circle. Those near the centre keep their proportions."""
    length = np.maximum(np.hypot(*xy.T)[:, None], 1e-12)
    return xy / length * np.tanh(length / RADIUS * 1.3)


def _class_colours(scene: Scene) -> Any:
    return colours(classes) if (classes := classes_of(scene.graph)).max() >= 0 else ACCENT


def _circle(scene: Scene, centres: np.ndarray, radius: float) -> Trace:
    z = (centres[:, None] + np.append(radius * np.exp(np.linspace(0, 2j * np.pi, 61)), np.nan)).ravel()
    return lines(scene.xy, np.zeros((2, 0), dtype=int), GRID, 1.5) | {"x": z.real, "y": z.imag}


def magnification(picture: EmbeddingMap) -> float:
    """The factor by which the map must be enlarged to fill its circle."""
    spread = float(np.sqrt((picture.xy**2).sum(axis=1).mean()))
    return max(1, 0.8 / spread) if spread else 1


def direction_map(scene: Scene, picture: EmbeddingMap, selected: int, zoom: float = 1) -> Figure:
    """Nodes in their true colours, on a scale that never changes, so that a collapse is a cloud that shrinks."""
    xy = _in_disc(zoom * picture.xy)
    labels = scene.graph.node_labels
    size = float(np.clip(120 / np.sqrt(len(xy)), 6, 20))
    outline = {"color": PAPER, "width": 0.8 if len(xy) <= SVG_UP_TO else 0}
    cloud = points(xy, _class_colours(scene), size, opacity=np.where(picture.alive, 0.9, 0.15), line=outline)
    traces = [_circle(scene, np.zeros(1), 1), pickable(cloud, scene, {"true": labels.text()} if labels else None)]
    traces += selection(scene, selected, size + 6, xy)
    return unstretched(frame(traces, np.array([[-1.0, -1.0], [1.0, 1.0]]), "directions", 0.03))


def _heat(z: np.ndarray, **place: Any) -> Trace:
    scale = {"zmin": -1, "zmax": 1, "colorscale": COSINES, "showscale": False, "hoverongaps": False}
    shown = z.astype(np.float32).round(3)  # no more digits than the hover has, which halves a published site's copy
    return {"type": "heatmap", "z": shown, "hovertemplate": "cosine %{z:.3f}<extra></extra>"} | scale | place


def heat_map(scene: Scene, picture: EmbeddingMap, selected: int) -> Figure:
    """Node × node, with each class's colour along two sides and a pointer at the selected node's row."""
    graph = scene.graph
    nodes = by_class(graph)
    count = len(nodes)
    names = np.array([plain(name) for name in graph.captions[nodes]], dtype=object)
    heat = _heat(picture.similarity)
    if count <= 80:
        heat |= {"text": names[:, None] + " and " + names, "hovertemplate": "%{text}: %{z:.3f}<extra></extra>"}
    traces = [heat]
    edge = -0.5 - 0.025 * count
    for kind, first, last in blocks(graph, nodes):
        assert graph.node_labels is not None
        along = [first - 0.5, last - 0.5]
        bar = {"x": [*along, None, edge, edge], "y": [edge, edge, None, *along], "hoverinfo": "text"}
        line = {"color": palette(kind + 1)[kind], "width": 6}
        text = plain(graph.node_labels.classes[kind])
        traces.append({"type": "scatter", "mode": "lines", "line": line, "hovertext": text, **bar})
    pointers = np.stack([np.full(count, 1.025 * count - 0.5), np.arange(count)], axis=1)
    pointer = points(pointers, ACCENT, 9, among=1, symbol="triangle-left") | {"meta": {"painted": True}}
    traces.append(mark(pointer, scene.nodes[nodes], selected))
    low, high = 2 * edge + 0.5, 1.05 * count
    return figure(
        traces,
        xaxis=hidden_axis(low, high, constrain="domain", fixedrange=True),
        yaxis=hidden_axis(high, low, scaleanchor="x", constrain="domain", fixedrange=True),
    )


def similarity_maps(cosines: Mapping[int, np.ndarray]) -> Figure:
    """Node × node heat maps side by side, one for each of these layers."""
    tiles = [_tile(z, at) for at, z in enumerate(cosines.values())]
    return _strip(tiles, [_tile_name(layer, z) for layer, z in cosines.items()])


def layer_name(layer: int) -> str:
    return f"layer {layer}" if layer else "input"


def _tile_name(layer: int, cosines: np.ndarray | None) -> str:
    """A heat map is blank where all its embeddings are zero, and its name says so."""
    blank = cosines is not None and np.isnan(cosines).all()
    return f"{layer_name(layer)}: zeros" if blank else layer_name(layer)


def _tile(z: np.ndarray, at: int) -> Trace:
    step = 1 / len(z)
    return _heat(z[::-1], x0=TILE * at + step / 2, dx=step, y0=step / 2, dy=step)


def _strip(traces: list[Trace], names: Sequence[str]) -> Figure:
    ticks = {"tickvals": TILE * np.arange(len(names)) + 0.5, "ticktext": list(names)}
    return figure(
        traces,
        xaxis=axis(range=[-0.03, TILE * len(names) - 0.07], constrain="domain", tickangle=0, **ticks),
        yaxis=hidden_axis(-0.03, 1.03, scaleanchor="x", constrain="domain", fixedrange=True),
        margin={"l": 0, "r": 0, "t": 0, "b": 20},
    )


def filmstrip(scene: Scene, pictures: Mapping[int, EmbeddingMap | None], kind: str, selected: int) -> Figure:
    """One small "heat" map, "graph" or "map" for each layer. Those that are None are left empty."""
    count = len(scene.nodes)
    traces = []
    size = float(np.clip(52 / np.sqrt(count), 2.4, 10))
    unit = 0.1 + 0.8 * (scene.xy - scene.xy.min(axis=0)) / np.maximum(np.ptp(scene.xy, axis=0), 1e-9)
    for at, (layer, picture) in enumerate(pictures.items()):
        if picture is None:
            continue
        if kind == "heat":
            traces.append(_tile(picture.similarity, at))
            continue
        xy = (unit if kind == "graph" else 0.5 + 0.48 * _in_disc(picture.xy)) + np.array([TILE * at, 0])
        if kind == "map":
            traces.append(_circle(scene, np.array([TILE * at + 0.5 + 0.5j]), 0.48))
        elif scene.graph.num_edges <= 600:
            traces.append(lines(xy, scene.graph.edges, FAINT, 0.5 if count > 30 else 1))
        cloud = points(xy, tints(picture) if kind == "graph" else _class_colours(scene), size)
        traces.append(pickable(cloud, scene) | {"name": layer_name(layer)})
        rings = points(xy, MUTED, size + 5, among=1, symbol="circle-open", line={"width": 1.3})
        traces.append(mark(rings, scene.nodes, selected))
    maps = {layer: picture.similarity for layer, picture in pictures.items() if picture and kind == "heat"}
    return _strip(traces, [_tile_name(layer, maps.get(layer)) for layer in pictures])
