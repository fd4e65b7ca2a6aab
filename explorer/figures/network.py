"""A graph as a figure, and the traces that other figures draw graphs with.

The stage reads six things beyond Plotly's own. `layout.meta.fit` is the panel size for which marker
sizes are given. A trace with `meta.nodes` is of nodes, numbered by `customdata`: they can be hovered
and selected, and light up together in every figure. `scattergl` traces are painted on a 2D canvas.
A trace with `meta.caption` holds names, which the browser sets on the side where they hide least.
A trace with `meta.follow` depends on the selected node, and holds what the browser needs to move it (follow.js).
One with `meta.painted` goes on the canvas, under what Plotly draws, so that moving it redraws nothing else.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer.analysis.scene import Scene
from explorer.figures import molecule
from explorer.figures.following import following, mark
from explorer.figures.theme import (
    ACCENT,
    ACCENT_PALE,
    FAINT,
    INK,
    MUTED,
    PAPER,
    Figure,
    Trace,
    figure,
    hidden_axis,
    plain,
)
from explorer.graphs.names import distinct_names
from explorer.memo import memo

SVG_UP_TO = 150  # nodes; above, a canvas is many times faster
FIT = (640, 430)
MOST_STRETCH = 1.45  # how much more one axis may be stretched than the other, to fill a panel
CARBON = 0.5  # the size of an atom without a symbol, beside one with
THEME_PALES = [FAINT, PAPER, ACCENT_PALE]  # these turn dark in dark mode, as INK turns light
LONGEST_CAPTION = 32  # letters
Tips = Mapping[str, np.ndarray]


def kind(count: int) -> str:
    return "scatter" if count <= SVG_UP_TO else "scattergl"


def node_size(count: int) -> float:
    return float(np.clip(165 / np.sqrt(count), 4.5, 30))


def points(xy: np.ndarray, colour: Any, size: Any, *, among: int | None = None, **marker: Any) -> Trace:
    """Markers, in a figure of `among` nodes."""
    return {
        "type": kind(among or len(xy)),
        "mode": "markers",
        "x": xy[:, 0],
        "y": xy[:, 1],
        "marker": {"color": colour, "size": size, "opacity": 1, "line": {"width": 0}, **marker},
        "hoverinfo": "skip",
    }


def pickable(trace: Trace, scene: Scene, tips: Tips | None = None, links: bool = False) -> Trace:
    """Mark a trace as the scene's nodes. Each of `tips` is a line of the tooltip, with a value for each node."""
    meta = {"nodes": True, "tips": [{"label": label, "values": values} for label, values in (tips or {}).items()]}
    meta |= {"links": scene.graph.edges.T.ravel()} if links else {}
    return trace | {"customdata": scene.nodes, "hovertext": hover_titles(scene), "hoverinfo": "text", "meta": meta}


def lines(xy: np.ndarray, edges: np.ndarray, colour: str, width: float = 1, dash: str = "solid") -> Trace:
    """Straight lines for [2, E] edges between the [n, 2] points."""
    path = np.full((edges.shape[1], 3, 2), np.nan, dtype=np.float32)
    path[:, :2] = xy[edges.T]
    return {
        "type": kind(len(xy)),
        "mode": "lines",
        "x": path[..., 0].ravel(),
        "y": path[..., 1].ravel(),
        "line": {"color": colour, "width": width, "dash": dash},
        "hoverinfo": "skip",
    }


def arrows(xy: np.ndarray, edges: np.ndarray, colour: str, width: float = 1, standoff: float = 0) -> Trace:
    """`lines` with a head at each target, `standoff` pixels short of it."""
    trace = lines(xy, edges, colour, width)
    if trace["type"] == "scattergl":  # which has no markers that follow a line
        return trace | {"meta": {"arrows": {"size": 3 + 1.5 * width, "standoff": standoff}}}
    size = np.tile(np.array([0, _head_size(width), 0], dtype=np.float32), edges.shape[1])
    head = {"symbol": "arrow", "angleref": "previous", "size": size, "standoff": standoff, "color": colour}
    return trace | {"mode": "lines+markers", "marker": head | {"opacity": 1, "line": {"width": 0}}}


def ring(xy: np.ndarray, size: Any, colour: str = ACCENT) -> Trace:
    return points(xy, colour, size + 9, among=1, symbol="circle-open", line={"width": 2.2})


def caption(scene: Scene, at: int, size: float, xy: np.ndarray | None = None, colour: str = ACCENT) -> Trace:
    """The name of the scene's node `at`, clear of a `ring` of this size. `xy` are places other than the scene's."""
    return _beside((scene.xy if xy is None else xy)[[at]], [_names(scene)[at]], size + 12, _bold(colour), "selected")


def selection(
    scene: Scene, selected: int, size: Any, xy: np.ndarray | None = None, colour: str = ACCENT
) -> list[Trace]:
    """The selected node's `ring` and `caption`, which the browser moves. `size` is one, or one for each node."""
    xy = scene.xy if xy is None else xy
    size = np.asarray(size, dtype=float) if np.ndim(size) else float(size)
    return [
        mark(ring(xy, size, colour), scene.nodes, selected),
        mark(_beside(xy, _names(scene), size + 12, _bold(colour), "selected"), scene.nodes, selected),
    ]


def _bold(colour: str) -> dict[str, Any]:
    return {"color": colour, "size": 14, "weight": 700, "shadow": f"0 0 3px {PAPER}"}


@memo(1)
def _names(scene: Scene) -> np.ndarray:
    """What `caption` writes for each node."""
    names = (f"{scene.graph.noun} {name}" if name.isdigit() else name for name in distinct_names(scene.graph))
    short = (name if len(name) <= LONGEST_CAPTION else name[: LONGEST_CAPTION - 1] + "…" for name in names)
    return np.array(list(map(plain, short)), dtype=object)


def frame(traces: list[Trace], xy: np.ndarray, key: str, pad: float = 0.05) -> Figure:
    """A figure without axes around these points. Its zoom is kept for as long as `key` stays the same."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    room = np.maximum(pad * (high - low), 0.1 * np.ptp(xy, axis=0).max() * (high - low < 0.2 * (high - low).max()))
    room = np.where(room > 0, room, 1)
    x, y = (hidden_axis(low[k] - room[k], high[k] + room[k]) for k in range(2))
    return figure(traces, xaxis=x, yaxis=y, dragmode="pan", uirevision=key, meta={"fit": FIT})


def network(
    scene: Scene,
    colour: Any,
    *,
    opacity: Any = 1,
    size: Any = None,
    square: np.ndarray | None = None,
    selected: int | None = None,
    tips: Tips | None = None,
    edge_colour: str | None = FAINT,
    captions: bool = True,
    highlight: bool = True,
    under: Sequence[Trace] = (),
    over: Sequence[Trace] = (),
) -> Figure:
    """The scene's nodes and edges. Arrays have an entry for each drawn node; `selected` is of the whole graph.

    A molecule always shows its bonds and its elements, and the rest is painted on top.
    """
    xy = scene.xy
    graph = scene.graph
    count = len(scene.nodes)
    is_molecule = graph.bonds is not None and graph.atoms is not None
    shows_a_value = np.ndim(size) > 0
    if is_molecule and size is None:
        size = _atom_size(scene) * np.where(molecule.symbols(graph) == "", CARBON, 1)
    elif size is None:
        size = node_size(count)
    at = -1 if selected is None else int(scene.local(selected))
    shape: dict[str, Any] = {}
    if square is not None and square.any():
        shape = {"symbol": np.where(square, "square", "circle").astype(object)}
        size = size * np.where(square, 0.92 if count <= SVG_UP_TO else 1.35, 1)

    if is_molecule:
        traces = list(_bonds(scene, MUTED if edge_colour == FAINT else edge_colour or FAINT))
    else:
        traces = list(_edges(scene, edge_colour)) if edge_colour else []
    if selected is not None and highlight and not is_molecule:  # a darker line would read as another kind of bond
        traces.append(_own_edges(scene, at))
    traces += under
    if not np.isscalar(opacity) and count <= SVG_UP_TO:  # so that edges do not show through pale nodes
        traces.append(points(xy, PAPER, size, **shape))
    if shape:
        shape["line"] = {"color": INK, "width": np.where(square, 2 if count <= SVG_UP_TO else 1, 0)}  # type: ignore[arg-type]
    traces.append(pickable(points(xy, colour, size, opacity=opacity, **shape), scene, tips, links=True))
    if is_molecule:
        traces.append(_symbols(scene, colour, opacity, None if shows_a_value else np.max(size)))
    elif captions and count <= SVG_UP_TO:
        traces.append(_captions(scene, colour, opacity, None if selected is None else at))
    if selected is not None:
        traces += selection(scene, selected, size)
    traces += over
    around = molecule.corners(graph, xy) if is_molecule else xy
    drawing = frame(traces, around, f"{graph.name} {count} {plain(graph.ids[0])}", 0.05 if count <= SVG_UP_TO else 0.02)
    drawing["layout"]["meta"]["stretch"] = 1 if is_molecule else MOST_STRETCH
    return drawing


@memo(1)
def _atom_size(scene: Scene) -> float:
    """In pixels: about half a bond."""
    pixels_per_unit = np.min(FIT / np.ptp(molecule.corners(scene.graph, scene.xy), axis=0))
    return float(np.clip(0.5 * molecule.bond_length(scene.graph, scene.xy) * pixels_per_unit, 8, 38))


@memo()
def _bonds(scene: Scene, colour: str) -> list[Trace]:
    def drawn(ends: np.ndarray, dash: str) -> Trace:
        trace = lines(ends.reshape(-1, 2), np.arange(2 * ends.shape[1]).reshape(2, -1), colour, 1.7, dash)
        return trace | {"type": kind(len(scene.nodes))}

    graph = scene.graph
    solid, dashed = molecule.bond_lines(graph, scene.xy)
    traces = [drawn(solid, "solid"), drawn(dashed, "dot")]
    if graph.virtual_edges is not None:
        traces.insert(0, lines(scene.xy, graph.edges[:, graph.virtual_edges], FAINT, 0.7, "dash"))
    return traces


def _symbols(scene: Scene, colour: Any, opacity: Any, size: float | None) -> Trace:
    """Each element inside its atom of this `size`. Where sizes vary or are small, it is written with a halo."""
    symbols = molecule.symbols(scene.graph)
    letters = np.array([max(len(symbol), 1) for symbol in symbols])
    if size is None or size < 16:
        font = {"color": INK, "size": 12, "shadow": f"0 0 3px {PAPER}, 0 0 2px {PAPER}"}
    else:
        font = {"color": _ink_on(colour, opacity, len(symbols)), "size": size * np.minimum(0.5, 0.7 / letters**0.7)}
    text = {"text": [plain(symbol) for symbol in symbols], "textfont": font | {"weight": 700}}
    return {"type": "scatter", "mode": "text", "x": scene.xy[:, 0], "y": scene.xy[:, 1], "hoverinfo": "skip", **text}


def _ink_on(colour: Any, opacity: Any, count: int) -> np.ndarray:
    """A colour of text that can be read on each node."""
    light = [is_light(each) for each in np.broadcast_to(np.asarray(colour, dtype=object), count)]
    ink = np.where(np.asarray(opacity) < 0.6, INK, np.where(light, "#101420", "#ffffff"))
    return np.where(np.isin(colour, THEME_PALES), INK, np.where(np.isin(colour, [INK]), PAPER, ink)).astype(object)


def _edge_trace(scene: Scene, edges: np.ndarray, colour: str, width: float) -> Trace:
    if scene.graph.directed:
        return arrows(scene.xy, edges, colour, width, node_size(len(scene.nodes)) / 2)
    return lines(scene.xy, edges, colour, width)


def _own_edges(scene: Scene, at: int) -> Trace:
    edges = scene.graph.edges
    trace = _edge_trace(scene, edges[:, (edges == at).any(axis=0)], INK, 1.5)
    places = {"nodes": scene.nodes, "x": scene.xy[:, 0], "y": scene.xy[:, 1]}
    return following(trace, kind="edges", **places, links=edges.T.ravel(), head=_head_size(1.5))


def _head_size(width: float) -> float:
    return 7 + 2 * width


@memo()
def _edges(scene: Scene, colour: str) -> list[Trace]:
    graph = scene.graph
    width = 1.1 if graph.num_edges < 600 else 0.6
    if graph.virtual_edges is None:
        return [_edge_trace(scene, graph.edges, colour, width)]
    return [
        lines(scene.xy, graph.edges[:, graph.virtual_edges], colour, 0.7 * width, "dash"),
        _edge_trace(scene, graph.edges[:, ~graph.virtual_edges], colour, width),
    ]


@memo(1)
def hover_titles(scene: Scene) -> np.ndarray:
    graph = scene.graph
    pairs = zip(graph.ids, graph.captions, strict=True)
    noun = graph.noun.capitalize()
    titles = [plain(f"{name} ({id})" if name != id else f"{noun} {id}" if id.isdigit() else id) for id, name in pairs]
    return np.array(titles, dtype=object)


def _captions(scene: Scene, colour: Any, opacity: Any, selected: int | None) -> Trace:
    """Short names go inside their nodes. Long ones go beside the best-connected nodes, where there is room."""
    xy = scene.xy
    names = scene.graph.captions
    count = len(scene.nodes)
    trace = {"type": "scatter", "mode": "text", "hoverinfo": "skip"}
    if max(map(len, names)) <= (3 if count <= 40 else 2) and count <= 70:
        font = {"color": _ink_on(colour, opacity, count), "size": 0.42 * node_size(count) + 1.5, "weight": 600}
        return trace | {"x": xy[:, 0], "y": xy[:, 1], "text": [plain(name) for name in names], "textfont": font}
    roomy = np.array(_roomy(scene), dtype=int)
    text = np.array([plain(name[:18]) for name in names[roomy]], dtype=object)
    kept = roomy != selected
    font = {"color": INK if count <= 80 else MUTED, "size": 12, "shadow": f"0 0 3px {PAPER}, 0 0 2px {PAPER}"}
    beside = _beside(xy[roomy[kept]], list(text[kept]), node_size(count), font, "other")
    if selected is None:
        return beside
    return following(beside, kind="others", nodes=scene.nodes[roomy], x=xy[roomy, 0], y=xy[roomy, 1], text=text)


def _beside(xy: np.ndarray, names: Any, size: Any, font: dict[str, Any], which: str) -> Trace:
    """`plain` names beside markers of this size. A small panel shows the "selected" one, and drops the "other"."""
    return {
        "type": "scatter",
        "mode": "markers+text",
        "marker": {"size": size, "opacity": 0},
        "x": xy[:, 0],
        "y": xy[:, 1],
        "text": names,
        "textposition": "top center",
        "textfont": font,
        "hoverinfo": "skip",
        "meta": {"caption": which},
    }


@memo(1)
def _roomy(scene: Scene) -> list[int]:
    names = scene.graph.captions
    if len(names) > 40 and all(name.isdigit() for name in names):
        return []
    pixels = scene.xy / np.maximum(np.ptp(scene.xy, axis=0), 1e-9) * FIT
    half = np.array([3.4 * len(name[:18]) + 8 for name in names])
    chosen: list[int] = []
    for node in np.argsort(-np.bincount(scene.graph.edges.ravel(), minlength=len(names)), kind="stable"):
        apart = abs(pixels[chosen] - pixels[node])
        if len(chosen) < 22 and ((apart[:, 0] > half[chosen] + half[node]) | (apart[:, 1] > 26)).all():
            chosen.append(int(node))
    return chosen


def is_light(colour: Any) -> bool:
    if not (isinstance(colour, str) and len(colour) == 7):
        return False
    red, green, blue = bytes.fromhex(colour[1:])
    return 0.3 * red + 0.59 * green + 0.11 * blue > 140
