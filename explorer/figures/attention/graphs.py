"""Attention on the graph. Colour is a weight relative to even, on one scale that never changes.

The browser draws the same figures for another node (attention-figures.js), and a test holds the two equal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.analysis.attention.scenes import node_classes
from explorer.analysis.attention.weights import Attention, planted
from explorer.analysis.scene import Scene
from explorer.figures.network import arrows, caption, frame, lines, network, node_size, pickable, points, ring
from explorer.figures.theme import (
    ACCENT,
    FAINT,
    GRID,
    INK,
    MUTED,
    PAPER,
    WARM,
    Figure,
    Trace,
    colours,
    plain,
)
from explorer.graphs.graph import Graph
from explorer.memo import memo

FULL = 4  # the colour is at its deepest at FULL times the even weight, and at 1/FULL of it
# Colour, opacity and width for each step of the scale. Theme colours, unlike blends of them, follow dark mode.
STEPS = {
    0: (FAINT, 1.0, 1.3),
    -1: (WARM, 0.25, 1.2),
    -2: (WARM, 0.35, 1.1),
    -3: (WARM, 0.45, 1.0),
    -4: (WARM, 0.55, 0.9),
    1: (ACCENT, 0.4, 2.0),
    2: (ACCENT, 0.62, 3.0),
    3: (ACCENT, 0.82, 4.0),
    4: (ACCENT, 1.0, 5.2),
}


def tone(relative: np.ndarray) -> np.ndarray:
    """A weight's place on the colour scale: −1 for far below even, 0 for even, 1 for far above."""
    return np.log2(np.clip(relative, 1 / FULL, FULL), dtype=np.float64) / np.log2(FULL)


def weight_digits(senders: int) -> int:
    """Decimals enough to tell a node's weights apart, which are smaller the more senders it has."""
    return 2 if senders <= 25 else 3 if senders <= 500 else 4


def _steps(relative: np.ndarray) -> np.ndarray:
    return np.rint(4 * np.nan_to_num(tone(relative)))


@memo(1)
def node_colours(graph: Graph) -> np.ndarray:
    values, classes = node_classes(graph)
    return colours(values) if classes else np.full(graph.num_nodes, MUTED, dtype=object)


def routes(scene: Scene, attention: Attention, selected: int) -> tuple[np.ndarray, ...]:
    """The scene's messages with the points they run from and to; and its loops, with theirs.

    Where messages run both ways, each takes the half of the edge that is next to its listener.
    Of global attention, which joins every pair, only the messages to the selected node are drawn.
    """
    return _routes(attention, scene, selected if attention.is_global else None)


@memo(4)
def _routes(attention: Attention, scene: Scene, listener: int | None) -> tuple[np.ndarray, ...]:
    heard = attention.to(scene.nodes if listener is None else listener)
    source, target = scene.local(attention.source[heard]), scene.local(attention.target[heard])
    inside = (source >= 0) & (target >= 0)
    messages = inside & (source != target)
    loops = inside & (source == target) & (attention.senders[heard] > 1)
    one, other = source[messages], target[messages]
    count = len(scene.nodes)
    halved = np.isin(one * count + other, other * count + one)[:, None]
    start = np.where(halved, (scene.xy[one] + scene.xy[other]) / 2, scene.xy[one])
    return heard[messages], start, scene.xy[other], heard[loops], scene.xy[target[loops]]


def weighted_arrows(
    start: np.ndarray, end: np.ndarray, relative: np.ndarray, size: float, scale: float = 1
) -> list[Trace]:
    """Painted arrows that stop at nodes of this size, one trace for each step of the scale."""
    paths = np.stack([start, end, np.full_like(start, np.nan)], axis=1).astype(np.float32)
    steps = _steps(relative)
    used = set(steps.tolist())
    traces = []
    for step, (colour, opacity, width) in STEPS.items():
        if step in used:
            x, y = paths[steps == step].reshape(-1, 2).T
            head = {"size": scale * (5.5 + 2.7 * width), "standoff": size / 2}
            look = {"line": {"color": colour, "width": scale * width, "dash": "solid"}, "opacity": opacity}
            trace = {"type": "scattergl", "mode": "lines", "x": x, "y": y, "hoverinfo": "skip"}
            traces.append(trace | look | {"meta": {"arrows": head}})
    return traces


def halos(xy: np.ndarray, relative: np.ndarray, size: float) -> list[Trace]:
    """A node's weight on itself is a ring round it."""
    steps = _steps(relative)
    used = set(steps.tolist())
    return [
        points(xy[steps == step], colour, size + 4 + width, symbol="circle-open", line={"width": 0.8 * width})
        | {"type": "scattergl", "opacity": opacity}
        for step, (colour, opacity, width) in STEPS.items()
        if step in used
    ]


@memo(1)
def informants(attention: Attention, graph: Graph) -> np.ndarray:
    """The nodes whose every message to another is planted."""
    if graph.planted_edges is None:
        return np.zeros(0, dtype=int)
    marked = planted(attention, graph)
    others = attention.source[~marked & (attention.source != attention.target)]
    return np.setdiff1d(attention.source[marked], others)


@dataclass(frozen=True)
class Backdrop:
    """What a head's picture shows whatever the weights: the traces under its arrows, its nodes, and their names."""

    size: float  # of a node
    edges: list[Trace]
    nodes: Trace
    names: list[Trace]
    layout: dict[str, Any]

    @classmethod
    def of(cls, size: float, drawn: Figure) -> "Backdrop":
        """A `network`, taken apart."""
        traces = drawn["data"]
        at = next(at for at, trace in enumerate(traces) if trace.get("meta", {}).get("nodes"))
        return cls(size, traces[:at], traces[at], traces[at + 1 :], drawn["layout"])


@memo(4)
def backdrop(scene: Scene, graph: Graph, small: bool, with_edges: bool) -> Backdrop:
    size = min(0.8 * node_size(len(scene.nodes)), 24) * (0.8 if small else 1)
    colour = node_colours(graph)[scene.nodes]
    drawn = network(scene, colour, size=size, edge_colour=GRID if with_edges else None, captions=not small)
    if small:  # many are on the page at once, and a canvas is faster
        drawn["data"] = [trace if "text" in trace else trace | {"type": "scattergl"} for trace in drawn["data"]]
        drawn["layout"] = frame([], scene.xy, "", 0.07)["layout"] | {"dragmode": False, "uirevision": None}
        if scene.graph.bonds is not None:  # a molecule keeps its shape
            drawn["layout"]["meta"]["stretch"] = 1
    return Backdrop.of(size, drawn)


@memo(32)
def _weight_traces(
    attention: Attention, scene: Scene, listener: int | None, head: int, size: float, small: bool
) -> list[Trace]:
    messages, start, end, loops, centres = _routes(attention, scene, listener)
    relative = attention.relative[:, head]
    if small:  # an even ring would only blur the node
        uneven = _steps(relative[loops]) != 0
        loops, centres = loops[uneven], centres[uneven]
    return weighted_arrows(start, end, relative[messages], size) + halos(centres, relative[loops], size)


def head_graph(
    scene: Scene,
    graph: Graph,
    attention: Attention,
    head: int,
    selected: int,
    small: bool = False,
    off: bool = False,
    named: bool = True,
) -> Figure:
    """One head's weights as arrows on a part of `graph`. `head` counts from 0. The selected node may be `named`."""
    behind = backdrop(scene, graph, small, off or attention.is_global)
    size = behind.size
    listener = selected if attention.is_global else None
    weights = [] if off else _weight_traces(attention, scene, listener, head, size, small)
    nodes = behind.nodes
    if not small:
        nodes = nodes | {"meta": nodes["meta"] | {"tips": _tips(scene, graph, attention, head, selected)}}
    over = []
    if len(found := informants(attention, graph)) and len(marked := scene.xy[np.isin(scene.nodes, found)]):
        over.append(points(marked, INK, size, symbol="circle-open", line={"width": 2}) | {"type": nodes["type"]})
    if (at := int(scene.local(selected))) >= 0:
        ringed = size + (1 if small else 7)
        over.append(ring(scene.xy[[at]], ringed, INK) | {"type": nodes["type"]})
        if named:
            over.append(caption(scene, at, ringed, colour=INK))
    return {"data": [*behind.edges, *weights, nodes, *behind.names, *over], "layout": behind.layout}


def _tips(scene: Scene, graph: Graph, attention: Attention, head: int, selected: int) -> list[dict[str, Any]]:
    def by_sender(messages: np.ndarray) -> np.ndarray:
        values = np.full(len(scene.nodes) + 1, np.nan)  # the last is for senders outside the scene
        values[scene.local(attention.source[messages])] = attention.weights[messages, head]
        return values[:-1]

    loops = routes(scene, attention, selected)[3]
    return [
        {"label": "Weight on itself", "values": by_sender(loops)},
        {"label": f"Weight from {graph.captions[selected]}", "values": by_sender(attention.to(selected))},
    ]


def star_scene(graph: Graph, attention: Attention, node: int, most: int) -> Scene:
    """The node, with those it hears in a circle round it. A gap is left at the top for its own loop."""
    return _star_scene(
        graph, node, tuple(sorted(set(attention.source[attention.heard_by(node, most)].tolist()) - {node}))
    )


@memo(32)
def _star_scene(graph: Graph, node: int, others: tuple[int, ...]) -> Scene:
    gap = max(1, len(others) / 7)
    angle = np.pi / 2 - 2 * np.pi * (np.arange(len(others)) + gap) / (len(others) - 1 + 2 * gap)
    nodes = np.sort([*others, node])
    xy = np.zeros((len(nodes), 2), dtype=np.float32)
    xy[nodes != node] = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    return Scene(graph.subgraph(nodes), nodes, xy)


def star(scene: Scene, graph: Graph, attention: Attention, head: int, node: int) -> Figure:
    """Each message that the node hears in a `star_scene`, as wide as its share, with its weight written beside it."""
    every = attention.to(node)
    messages = every[scene.local(attention.source[every]) >= 0]
    count = len(scene.nodes)
    centre = int(scene.local(node))
    size = float(np.clip(620 / count, 13, 46))
    source = scene.local(attention.source[messages])
    weights = attention.weights[messages, head]
    shares = np.nan_to_num(attention.shares[messages, head])
    steps = _steps(attention.relative[messages, head])
    traces = []
    for sender, share, step in zip(source, shares, steps, strict=True):
        colour, opacity, _ = STEPS[int(step)]
        width = 1.2 + 13 * float(share)
        if sender == centre:
            turn = np.linspace(0, np.pi, 40)
            reach = 0.2
            loop = {"x": reach * np.sin(2 * turn) * np.sin(turn), "y": 0.56 * np.sin(turn)}
            trace = lines(scene.xy, np.zeros((2, 0), dtype=int), colour, width) | loop
        else:
            trace = arrows(scene.xy, np.array([[sender], [centre]]), colour, width, size / 2 + 7)
            trace["marker"] |= {"size": trace["marker"]["size"] * 1.45}
        traces.append(trace | {"opacity": opacity})

    written = np.argsort(-abs(weights), kind="stable")[: 14 if count <= 14 else 6]
    aside = scene.xy[source, ::-1] * [-1, 1] * np.where(scene.xy[source, :1] < 0, -1, 1)  # the upper side of each arrow
    aside *= 0.05 + 0.06 * abs(aside[:, :1]) + 0.04 * shares[:, None]
    spot = np.where((source == centre)[:, None], [0, 0.66], 0.66 * scene.xy[source] + aside)[written]
    digits = weight_digits(len(every))
    words = [f"{'itself ' if source[k] == centre else ''}{weights[k]:.{digits}f}" for k in written]
    traces.append(_words(spot, words, INK, 18, shadow=", ".join([f"0 0 3px {PAPER}"] * 6)))

    colour = node_colours(graph)[scene.nodes]
    marked = np.isin(np.arange(count), source[planted(attention, graph)[messages]])
    heard = np.bincount(source, weights, count)
    rim = {"color": INK, "width": np.where(marked, 3, 0)}
    traces += [
        pickable(points(scene.xy, colour, size, line=rim), scene, {"Weight": heard}),
        ring(scene.xy[[centre]], size, INK),
    ]
    names = [plain(name[:14]) for name in scene.graph.captions]
    if max(map(len, scene.graph.captions)) <= size / 11.5:
        ink = np.where(colour == FAINT, INK, "#ffffff").astype(object)
        traces.append(_words(scene.xy, names, ink, 17, weight=600))
        names = [""] * count
    names = [f"★ {name}" if flag else name for name, flag in zip(names, marked, strict=True)]
    if count <= 26:
        beside = scene.xy + np.where(scene.xy[:, 1:] > 0.01, 1, -1) * [0, 0.045 + size / 380]
        traces.append(_words(beside, names, INK, 16, shadow=f"0 0 3px {PAPER}, 0 0 3px {PAPER}"))
    drawn = frame(traces, np.array([[-1.1, -1.12], [1.1, 1.0]]), "star")
    drawn["layout"]["dragmode"] = False
    return drawn


def _words(xy: np.ndarray, words: list[str], colour: Any, size: float, **font: Any) -> Trace:
    text = {"text": words, "textfont": {"color": colour, "size": size, **font}}
    return {"type": "scatter", "mode": "text", "x": xy[:, 0], "y": xy[:, 1], "hoverinfo": "skip", **text}
