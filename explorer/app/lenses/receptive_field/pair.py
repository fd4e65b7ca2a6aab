"""What two nodes' fields share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing.embedding_maps import similarity
from explorer.analysis.view import ModelView
from explorer.app.lenses.receptive_field.picker import picker
from explorer.app.lenses.receptive_field.reach import (
    HOPS,
    after_layers,
    all_names,
    in_slot,
    layer_slider,
    name_of,
    slider_arrays,
)
from explorer.app.lenses.shipping import rows, with_gaps
from explorer.app.lenses.stepping import counted, percent
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control, labelled
from explorer.app.ui.node_search import Searches, node_search
from explorer.figures.network import selection
from explorer.figures.profiles import Series, bars, profile
from explorer.figures.receptive_field import reach as draw
from explorer.figures.theme import CLASSES, MUTED, Figure

OTHER = "reach.other"
COLOURS = (draw.BOTH, draw.FIRST, draw.SECOND)
SAYS = {  # the browser fills these too
    "share": "{}, <b>{}</b> and <b>{}</b> share <b>{:,} of the {:,}</b> nodes that they hear. {}",
    "nearly": "By {} they share {}.",
    "atMost": "Up to {last} layers they share at most {most}.",
    "never": "They never share more than {most}.",
}
MOST_NUMBERS = 1_000_000  # in the embeddings that are sent to the browser


@dataclass(frozen=True)
class ChooseOther(Event):
    """The value is the second node's number."""

    def apply(self, visit: Visit, value: str) -> None:
        visit.set_controls({OTHER: value})


@dataclass(frozen=True)
class SwapNodes(Event):
    selected: int
    other: int

    def apply(self, visit: Visit, value: str) -> None:
        visit.node = self.other
        visit.set_controls({OTHER: str(self.selected)})


def _chosen(context: PageContext) -> int | None:
    """The second node, if the visitor has picked one."""
    count = context.graph.num_nodes
    text = context.controls.get(OTHER, "")
    is_valid = text.isdecimal() and len(text) < 10 and int(text) < count
    context.check(OTHER, "Second node", is_valid, f"a number from 0 to {count - 1}")
    return int(text) if is_valid else None


def _second(context: PageContext, chosen: int | None) -> Control[int]:
    graph = context.graph
    other = reach.partner(graph, context.node, reach.radius(context.view.info)) if chosen is None else chosen
    field = node_search(context, OTHER, "Second node", graph, other, ChooseOther())
    search = labelled("Compare with", "The second node. Clicking one in the picture picks it too.", field)
    swap = context.button("reach.swap", "Swap", SwapNodes(context.node, other), "Select the second node")
    return Control(other, html("{} {}", search, swap), OTHER)


def two_nodes(context: PageContext) -> Board:
    graph = context.graph
    view = context.view
    chosen = _chosen(context)
    other = _second(context, chosen)
    depth = context.view.info.depth
    pair = context.node, other.value
    first, second = (reach.distances_to(context.view, node) for node in pair)
    layers, radii = layer_slider(context, first, second)
    now = layers.value
    last = len(radii) - 1
    counts = reach.overlap(first, second, radii)
    names = [name_of(context, node) for node in pair]
    share = counts[1] / counts.sum(axis=0)
    nearly = np.flatnonzero(share >= 0.9)
    if share[now] >= 0.9:
        remark = ""
    elif len(nearly):
        remark = SAYS["nearly"].format(counted(nearly[0], "layer"), percent(share[nearly[0]]))
    elif radii[-1] < max(reach.farthest(first), reach.farthest(second)):
        remark = SAYS["atMost"].format(last=last, most=percent(share.max()))
    else:
        remark = SAYS["never"].format(most=percent(share.max()))
    start = after_layers(context, now, radii[now])
    headline = html(SAYS["share"], start, *names, counts[1, now], counts[:, now].sum(), remark)

    groups = [
        ("both", counts[1], draw.BOTH),
        (f"only {names[0]}", counts[0], draw.FIRST),
        (f"only {names[1]}", counts[2], draw.SECOND),
    ]
    legend = joined([*(swatch(colour, f"{name}: {n[now]:,}") for name, n, colour in groups), context.scene.note])
    figure = draw.restyled(draw.two_fields(context.scene, first, second, radii[now], pair), OTHER)
    fields = Card("fields", "Two fields", figure, "click a node to compare with it", legend, 1.5)
    stack = Card("shared", "Nodes heard", bars(groups, "layers", stacked=True))
    cosines = np.array([similarity(view.embedding(k), np.array(pair))[0, 1] for k in range(depth + 1)])
    footer = f"Overlap is shared ÷ heard; cosine is of the two embeddings at epoch {context.epoch}"
    curve = _curves(_usual(view), cosines, share, now)
    overlap = Card("overlap", "Overlap, and likeness", curve, footer=footer, grow=1.15)
    sent = context.controls.get(HOPS, "")

    def arrays() -> dict[str, Any] | None:
        embeddings = [rows(view.embedding(k)) for k in range(depth + 1)]
        is_searching = OTHER in context.state(Searches).typed
        if is_searching or sum(len(each["values"]) for each in embeddings) > MOST_NUMBERS:
            return None
        return {
            "says": SAYS,
            "colours": COLOURS,
            "other": chosen,
            "otherField": with_gaps(other.markup, "value"),
            "degrees": np.diff(graph.adjacency.indptr),
            "mentions": all_names(context),
            "written": selection(context.scene, 0, 0)[1]["meta"]["follow"]["text"],
            "slider": slider_arrays(context, layers, sent),
            "embeddings": embeddings,
            "usual": _usual(view),
            "overlap": _curves(np.ones(2), np.ones(2), np.ones(2), 0),
        }

    toolbar = [in_slot("layers", layers), in_slot("other", other)]
    return Board(headline, [Row([fields, Column([stack, overlap])])], toolbar, picker(context, "twoNodes", arrays))


def _usual(view: ModelView) -> np.ndarray:
    """The usual overlap at every step of the longest slider."""
    radii = reach.radii(view.info, reach.MOST_HOPS)
    if reach.sides(view) is not None:  # it knows nothing of sides
        radii = radii[np.isfinite(radii)]
    return reach.usual_overlap(view.graph, tuple(radii))


def _curves(usual: np.ndarray, cosines: np.ndarray, share: np.ndarray, now: int) -> Figure:
    steps = len(share)
    lines = [
        Series("usual overlap", dict(enumerate(usual[:steps])), MUTED, "dot"),
        Series("cosine", dict(enumerate(cosines[:steps])), CLASSES[2], "dash", "diamond"),
        Series("overlap", dict(enumerate(share)), draw.BOTH),
    ]
    low = -1 if (cosines < -0.02).any() else 0
    return profile(lines, steps - 1, (low, 1), "layers", now=now, send=HOPS)
