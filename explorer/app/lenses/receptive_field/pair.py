"""What two nodes' fields share."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing.embedding_maps import similarity
from explorer.app.lenses.receptive_field.reach import after_layers, layer_slider, name_of
from explorer.app.lenses.stepping import counted, percent
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control, labelled
from explorer.app.ui.node_search import node_search
from explorer.figures.profiles import Series, bars, profile
from explorer.figures.receptive_field import reach as draw
from explorer.figures.theme import CLASSES, MUTED

OTHER = "reach.other"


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


def _second(context: PageContext) -> Control[int]:
    graph = context.graph
    text = context.controls.get(OTHER, "")
    chosen = text.isdecimal() and len(text) < 10 and int(text) < graph.num_nodes
    context.check(OTHER, "Second node", chosen, f"a number from 0 to {graph.num_nodes - 1}")
    other = int(text) if chosen else reach.partner(graph, context.node, reach.radius(context.view.info))
    field = node_search(context, OTHER, "Second node", graph, other, ChooseOther())
    picker = labelled("Compare with", "The second node. Clicking one in the picture picks it too.", field)
    swap = context.button("reach.swap", "Swap", SwapNodes(context.node, other), "Select the second node")
    return Control(other, html("{} {}", picker, swap), OTHER)


def two_nodes(context: PageContext) -> Board:
    graph = context.graph
    other = _second(context)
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
        remark = f"By {counted(nearly[0], 'layer')} they share {percent(share[nearly[0]])}."
    elif radii[-1] < max(reach.farthest(first), reach.farthest(second)):
        remark = f"Up to {last} layers they share at most {percent(share.max())}."
    else:
        remark = f"They never share more than {percent(share.max())}."
    text = "{}, <b>{}</b> and <b>{}</b> share <b>{:,} of the {:,}</b> nodes that they hear. {}"
    headline = html(text, after_layers(context, now, radii[now]), *names, counts[1, now], counts[:, now].sum(), remark)

    groups = [
        ("both", counts[1], draw.BOTH),
        (f"only {names[0]}", counts[0], draw.FIRST),
        (f"only {names[1]}", counts[2], draw.SECOND),
    ]
    legend = joined([*(swatch(colour, f"{name}: {n[now]:,}") for name, n, colour in groups), context.scene.note])
    figure = draw.restyled(draw.two_fields(context.scene, first, second, radii[now], pair), OTHER)
    fields = Card("fields", "Two fields", figure, "click a node to compare with it", legend, 1.5)
    stack = Card("shared", "Nodes heard", bars(groups, "layers", stacked=True))
    cosines = {k: similarity(context.view.embedding(k), np.array(pair))[0, 1] for k in range(depth + 1)}
    usual = radii if reach.sides(context.view) is None else radii[np.isfinite(radii)]  # it knows nothing of sides
    lines = [
        Series("usual overlap", dict(enumerate(reach.usual_overlap(graph, tuple(usual)))), MUTED, "dot"),
        Series("cosine", {k: value for k, value in cosines.items() if k <= last}, CLASSES[2], "dash", "diamond"),
        Series("overlap", dict(enumerate(share)), draw.BOTH),
    ]
    low = -1 if any(value < -0.02 for value in cosines.values()) else 0
    curve = profile(lines, last, (low, 1), "layers", now=now, send="reach.hops")
    footer = f"Overlap is shared ÷ heard; cosine is of the two embeddings at epoch {context.epoch}"
    overlap = Card("overlap", "Overlap, and likeness", curve, footer=footer, grow=1.15)
    return Board(headline, [Row([fields, Column([stack, overlap])])], [layers, other])
