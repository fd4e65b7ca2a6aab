"""A receptive field: its rings, the influence within it, two of them at once, and what an edit changes."""

from functools import cache
from typing import Any

import numpy as np

from explorer.analysis.receptive_field.reach import farthest
from explorer.analysis.scene import Scene
from explorer.figures.network import (
    SVG_UP_TO,
    arrows,
    caption,
    frame,
    lines,
    network,
    node_size,
    pickable,
    points,
    ring,
)
from explorer.figures.profiles import unstretched
from explorer.figures.theme import ACCENT, CLASSES, FAINT, GRID, INK, MUTED, PAPER, WARM, Figure, Trace, axis, figure

HOPS = ("#5b4fe9", "#2b9bd6", "#25b58b", "#a9c837", "#f2ae2b", "#ea7440", "#c8508a")
HEAT = ("#f6e3a1", "#f5b455", "#e8723f", "#bf3a6b", "#7a2ea3")
NO_ROUTE = "#8c6d5a"  # a node that is heard although no edge leads from it
FIRST = CLASSES[4]
SECOND = CLASSES[1]
BOTH = "#9545c8"
DECADES = 5  # of influence, from all of it down to where the colours end
MOST_HANDLES = 250


@cache
def shades(stops: tuple[str, ...]) -> np.ndarray:
    """A scale through `stops`, in 120 steps."""
    rgb = np.array([list(bytes.fromhex(stop[1:])) for stop in stops])
    steps = np.stack([np.interp(np.linspace(0, 1, 121), np.linspace(0, 1, len(stops)), part) for part in rgb.T], axis=1)
    return np.array(["#" + bytes(step).hex() for step in steps.round().astype(np.uint8)], dtype=object)


def ramp(stops: tuple[str, ...], at: np.ndarray) -> np.ndarray:
    """The colour at each position from 0 to 1 on a scale through `stops`."""
    return shades(stops)[np.round(120 * np.clip(at, 0, 1)).astype(int)]


def hop_colours(distances: np.ndarray) -> np.ndarray:
    """[N]: a colour for each node's hop. The first four rings have their own, and the others share the rest."""
    last = max(farthest(distances), len(HOPS))
    hop = np.arange(1, last + 1)
    steps = np.where(hop <= 4, 20 * (hop - 1), 60 + 60 * (hop - 4) // (last - 4))
    by_hop = np.array([INK, *shades(HOPS)[steps], NO_ROUTE], dtype=object)
    return by_hop[np.fmin(distances, last + 1).astype(int)]


def heat(share: np.ndarray) -> np.ndarray:
    return ramp(HEAT, 1 + np.log10(np.maximum(share, 1e-30)) / DECADES)


def _standing_out(inside: np.ndarray) -> np.ndarray:
    """Sizes that let a small field be seen in a large graph."""
    usual = node_size(len(inside))
    if len(inside) <= SVG_UP_TO:
        return np.full(len(inside), usual)
    return np.where(inside, max(usual, min(node_size(max(inside.sum(), 1)), 10)), 0.75 * usual)


def _field(scene: Scene, colour: np.ndarray, inside: np.ndarray, selected: int | None, **options: Any) -> Figure:
    """The graph, with the nodes outside the field drawn faint."""
    options = {"size": _standing_out(inside), "opacity": np.where(inside, 1, 0.5), "highlight": False, **options}
    edge_colour = GRID if len(inside) > SVG_UP_TO and not inside.all() else FAINT
    return network(scene, np.where(inside, colour, FAINT), selected=selected, edge_colour=edge_colour, **options)


def as_rings(drawing: Figure, scene: Scene, selected: int) -> Figure:
    """A drawing of a scene `in_rings`, on its guide circles."""
    last = max(1, round(float(np.hypot(*scene.xy.T).max())))
    turn = np.append(np.exp(np.linspace(0, 2j * np.pi, 73)), np.nan)
    z = (np.arange(1, last + 1)[:, None] * turn).ravel()
    guides = lines(scene.xy, np.zeros((2, 0), dtype=int), GRID, 1.5) | {"x": z.real, "y": z.imag}
    corners = np.array([[-last, -last], [last, last]], dtype=float)
    return unstretched(frame([guides, *drawing["data"]], corners, f"{scene.graph.name} {selected} {last}", 0.045))


def rings(scene: Scene, distances: np.ndarray, radius: float, selected: int) -> Figure:
    """Nodes within `radius` hops, with a colour for each hop, and arrows where a message comes a hop nearer."""
    hops = distances[scene.nodes]
    colour = hop_colours(distances)[scene.nodes]
    inside = hops <= radius
    size = _standing_out(inside)
    arcs, edge = scene.graph.arcs
    flow = []
    virtual = np.zeros(len(edge), dtype=bool) if scene.graph.virtual_edges is None else scene.graph.virtual_edges[edge]
    inward = inside[arcs[0]] & np.isfinite(hops[arcs[0]]) & (hops[arcs[0]] == hops[arcs[1]] + 1)
    width = 1.6 if inward.sum() < 200 else 0.7
    for shade in dict.fromkeys(colour[arcs[0, inward]]):
        these = inward & (colour[arcs[0]] == shade)
        flow.append(arrows(scene.xy, arcs[:, these & ~virtual], shade, width, size.max() / 2))
        if (these & virtual).any():
            flow.append(lines(scene.xy, arcs[:, these & virtual], shade, 0.7 * width, "dash"))
    flow = [trace | {"meta": trace.get("meta", {}) | {"flow": True}} for trace in flow]  # the browser draws these anew
    return _field(scene, colour, inside, selected, tips=_hops_tip(hops), under=flow)


def _hops_tip(hops: np.ndarray, label: str = "hops away") -> dict[str, np.ndarray]:
    return {label: np.where(np.isfinite(hops), hops, np.nan)}


def influence_map(
    scene: Scene, distances: np.ndarray, radius: float, share: np.ndarray, selected: int, gate: int | None
) -> Figure:
    """Colour and size show each node's share of the influence. A node in the field with none is hollow."""
    hops = distances[scene.nodes]
    share = share[scene.nodes]
    inside = (hops <= radius) | (share > 0)
    strength = np.sqrt(share / (share.max() or 1))
    size = _standing_out(inside) * np.where(inside, 0.8 + (0.45 if len(hops) <= 70 else 1.1) * strength, 0.8)
    silent = inside & (share == 0)
    marks = [points(scene.xy[silent], MUTED, size[silent], among=len(hops), symbol="circle-open", line={"width": 1.2})]
    if gate is not None and (at := int(scene.local(gate))) >= 0:
        marks.append(points(scene.xy[[at]], INK, size[at] + 12, among=1, symbol="square-open", line={"width": 2}))
    tips = _hops_tip(hops) | {"influence, %": 100 * share}
    return _field(scene, np.where(silent, PAPER, heat(share)), inside, selected, size=size, tips=tips, over=marks)


def influence_by_node(scene: Scene, distances: np.ndarray, depth: int, share: np.ndarray) -> Figure:
    """A dot for each node, at its distance and the logarithm of its share."""
    hops = distances[scene.nodes]
    share = share[scene.nodes]
    shown = (hops <= depth) & (share > 0)
    logs = np.log10(np.where(shown, share, np.nan))
    low = min(-DECADES, np.floor(logs[shown].min(initial=0)))
    xy = np.stack([np.where(shown, hops, np.nan) + 0.5 * (scene.nodes * 0.618 % 1 - 0.5) * (hops > 0), logs], axis=1)
    cloud = points(xy, heat(share), 8 if shown.sum() < 200 else 4, opacity=0.9)
    trace = pickable(cloud, scene, {"influence, %": 100 * share})
    trace |= {key: trace[key][shown] for key in ("x", "y", "customdata", "hovertext")}
    trace["marker"]["color"] = heat(share[shown])
    trace["meta"]["tips"][0]["values"] = 100 * share[shown]
    powers = np.arange(0, low - 1, -np.ceil(-low / 5))
    text = [f"{100 * 10**p:g}%" if p >= -4 else f"10<sup>−{-p:.0f}</sup>" for p in powers]
    title = {"text": "hops away", "standoff": 2}
    across = {"range": [-0.5, depth + 0.5], "dtick": 2 ** max(0, int(np.log2((depth + 1) / 6))), "automargin": False}
    return figure(
        [trace],
        xaxis=axis(title=title, **across),
        yaxis=axis(range=[1.05 * low, -0.05 * low], tickvals=powers, ticktext=text, showgrid=True, automargin=False),
        margin={"l": 44, "r": 10, "t": 8, "b": 36},
    )


def two_fields(scene: Scene, first: np.ndarray, second: np.ndarray, radius: float, nodes: tuple[int, int]) -> Figure:
    """Two nodes' fields, from their `hops`. Nodes that both hear are square as well as dark."""
    a, b = first[scene.nodes] <= radius, second[scene.nodes] <= radius
    colour = np.where(a & b, BOTH, np.where(a, FIRST, SECOND)).astype(object)
    size = _standing_out(a | b)
    places = [(int(scene.local(node)), shade) for node, shade in zip(nodes, (FIRST, SECOND), strict=True)]
    marks = [ring(scene.xy[[at]], size[at] + extra, shade) for at, shade in places if at >= 0 for extra in (0, 4)]
    marks += [caption(scene, at, size[at] + 4, colour=shade) for at, shade in places if at >= 0]
    tips = _hops_tip(first[scene.nodes], "hops to the first") | _hops_tip(second[scene.nodes], "hops to the second")
    drawing = _field(scene, colour, a | b, None, tips=tips, over=marks)
    return restyled(drawing, symbol=np.where(a & b, "square", "circle").astype(object))


def restyled(drawing: Figure, send: str | None = None, **marker: Any) -> Figure:
    """A copy of the drawing, with other markers for its nodes, or with their clicks going to `send`."""

    def changed(trace: Trace) -> Trace:
        return trace | {"marker": trace["marker"] | marker, "meta": trace["meta"] | ({"send": send} if send else {})}

    return drawing | {"data": [changed(t) if t.get("meta", {}).get("nodes") else t for t in drawing["data"]]}


def edited(
    scene: Scene,
    colour: np.ndarray,
    moved: np.ndarray,
    flipped: np.ndarray,
    cut: np.ndarray,
    blank: np.ndarray,
    selected: int,
    tips: dict[str, np.ndarray],
) -> Figure:
    """Nodes grow with how far their output moved, and the unmoved are pale. Arrays are of the scene's own nodes."""
    xy = scene.xy
    count = len(scene.nodes)
    touched = (moved > 0) | blank
    size = _standing_out(touched) * (0.8 + (0.45 if count <= 70 else 1) * np.sqrt(moved / (moved.max() or 1)))
    marks = [
        points(xy[flipped], WARM, size[flipped] + 5, among=1, symbol="diamond-open", line={"width": 2.2}),
        points(xy[cut].mean(axis=0), WARM, 9, among=1, symbol="x-thin", line={"width": 2.5, "color": WARM}),
        points(xy[blank], INK, size[blank], among=1, symbol="circle-open", line={"width": 1.8}),
    ]
    severed = [lines(xy, cut, PAPER, 3), lines(xy, cut, WARM, 2, "dot")]
    options: dict[str, Any] = {
        "size": size,
        "opacity": np.where(touched, 1, 0.3),
        "tips": tips,
        "under": severed,
        "over": marks,
    }
    return network(scene, np.where(blank, PAPER, colour), selected=selected, highlight=False, **options)


def with_handles(drawing: Figure, scene: Scene, edges: np.ndarray, titles: list[str], send: str) -> Figure:
    """A dot to click half way along each of these [2, K] edges of the scene. It sends −1 − its position."""
    dots = points(scene.xy[edges].mean(axis=0), ACCENT, 5, among=len(scene.nodes), opacity=0.55)
    meta = {"nodes": True, "send": send}
    handles = dots | {"customdata": -1 - np.arange(len(titles)), "hovertext": titles, "meta": meta}
    first = next(at for at, trace in enumerate(drawing["data"]) if trace.get("meta", {}).get("nodes"))
    return drawing | {"data": [*drawing["data"][: first + 1], handles, *drawing["data"][first + 1 :]]}
