"""The Augment tab: what can be added, and the graph before and after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.farthest import farthest, farthest_of_all
from explorer.analysis.predictions import score_text
from explorer.analysis.scene import MOST_EDGES, Scene, scene_of
from explorer.app.lenses.graph.showing import counted, drawn, graph_card, legend, picture, size
from explorer.app.lenses.score_card import score_strip
from explorer.app.lenses.stepping import capital
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import texts
from explorer.app.ui.picking import node_names
from explorer.experiment.inputs import AUGMENTS
from explorer.figures.theme import FAINT
from explorer.graphs.graph import Graph
from explorer.graphs.transforms.prepare import added_features, prepare
from explorer.memo import memo

HELP = {
    "constant": "A 1 each, so that a sum can count",
    "one-hot": "Its identity, of no use for new nodes",
    "degree": "How many neighbours it has",
    "cycles": "Rings of 3 to 6 nodes that pass through it",
    "clustering": "How many of its neighbours are linked",
    "pagerank": "How often a random walk comes by",
    "laplacian": "Where it lies, by the slowest waves",
    "random-walk": "How often a short walk comes back",
    "virtual-node": "One more node, linked to all the others",
    "virtual-edges": "Links between nodes two hops apart",
}
ABOUT_VIRTUAL = "The virtual node hears every other node within one hop."
MEASURES = ("degree", "cycles", "clustering", "pagerank")
RAMP = ("#d9d8fb", "#bcb9f6", "#9d98f1", "#7e77ea", "#6058dc", "#453cbd")


@dataclass(frozen=True)
class SwitchAugment(Event):
    kind: str

    def apply(self, visit: Visit, value: str) -> None:
        others = set(visit.experiment.augment) - {self.kind}
        chosen = others | {self.kind} if value == "true" else others
        visit.change(augment=tuple(name for name in AUGMENTS if name in chosen))


def _option(context: PageContext, kind: str) -> Markup:
    send = context.on(f"augment-{kind}", SwitchAugment(kind))
    return html(
        '<label><input type="checkbox" data-send="{0}" aria-label="{1}"{2}><b>{1}</b><small>{3}</small></label>',
        *(send, AUGMENTS[kind], " checked" if kind in context.experiment.augment else "", HELP[kind]),
    )


@memo()
def _measured(graph: Graph, kind: str) -> dict[str, np.ndarray]:
    """Each added column as a person would count it."""
    x, names = added_features(graph, kind)
    columns = zip(names, np.asarray(x).T, strict=True)
    return {name.removeprefix("log "): np.expm1(v).round(6) if name.startswith("log ") else v for name, v in columns}


@memo(2)
def _beside(seen: Graph, before: Scene) -> Scene:
    """The same nodes in the same places, however large the graph, and the virtual node above them."""
    nodes = before.nodes
    xy = before.xy
    note = before.note
    if seen.virtual_nodes is not None:
        above = [xy[:, 0].mean(), xy[:, 1].max() + 0.12 * np.ptp(xy, axis=0).max()]
        nodes = np.append(nodes, seen.num_nodes - 1)
        xy = np.vstack([xy, above], dtype=np.float32)
    part = seen.subgraph(nodes)
    if (every := -(-part.num_edges // MOST_EDGES)) > 1:
        part = part.with_edges(np.arange(0, part.num_edges, every))
        note = f"{note} (one edge in {every})"
    return Scene(part, nodes, xy, note)


def _after(context: PageContext, seen: Graph, node: int, columns: dict[str, np.ndarray]) -> Card:
    scene = _beside(seen, scene_of(context.original, node))
    remarks = html("<span>{}</span>{}", "" if seen.virtual_edges is None else "dashed: virtual", scene.note)
    if not columns:
        return Card("after", "After", picture(scene, node), "", legend(seen) + remarks)
    telling = max(columns, key=lambda name: len(np.unique(columns[name])))
    shown = context.choice("augment-colour", "", list(columns), "The added feature to colour by", telling)
    tips = {name: np.append(values, np.nan)[scene.nodes] for name, values in columns.items()}
    values = columns[shown.value]
    low, high = np.log1p([values.min(), values.max()])
    level = np.rint((len(RAMP) - 1) * (np.log1p(tips[shown.value]) - low) / max(high - low, 1e-9))
    colour = np.array([*RAMP, FAINT], dtype=object)[np.nan_to_num(level, nan=-1).astype(int)]
    ends = joined(map(swatch, (RAMP[0], RAMP[-1]), map(_number, np.unique([values.min(), values.max()]))))
    figure = drawn(scene, colour, node, tips)
    return Card("after", "After", figure, "", html('<span class="note">{}</span>{}{}', shown, ends, remarks))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else f"{value:.2f}"


def _columns(graph: Graph, augment: tuple[str, ...]) -> dict[str, np.ndarray]:
    return {name: values for kind in augment if kind in MEASURES for name, values in _measured(graph, kind).items()}


def _sentence(
    seen: Graph,
    is_augmented: bool,
    name: str,
    gained: dict[str, float],
    before: tuple[int, int],
    after: tuple[int, int],
) -> str:
    """About one node. `before` and `after` are its `farthest`."""
    hops, cut_off = before
    lost = f", and {counted(cut_off, 'node')} could not reach it at all" if cut_off else ""
    if seen.virtual_edges is not None and after != before:
        whom = "the farthest node" if after[1] else "every node"
        text = "Now {} hears {} within <b>{}</b>; before, it took {}{}."
        return html(text, name, whom, counted(after[0], "hop"), hops, lost)
    if gained:
        gains = joined((html("{} <b>{}</b>", what, _number(value)) for what, value in gained.items()), ", ")
        return html("{} gains {}.", capital(name), gains)
    if is_augmented:
        return html("The model sees <b>{}</b>, with {} each.", size(seen), counted(seen.num_features, "feature"))
    text = "Nothing is added yet. The farthest node takes <b>{}</b> to reach {}{}."
    return html(text, counted(hops, "hop"), name, lost)


def _headline(context: PageContext, seen: Graph, columns: dict[str, np.ndarray]) -> str:
    node = context.node
    if node >= context.original.num_nodes:
        return ABOUT_VIRTUAL
    gained = {what: values[node] for what, values in columns.items()}
    reach = (farthest(graph, node) for graph in (context.original, seen))
    return _sentence(seen, bool(context.experiment.augment), context.node_name, gained, *reach)


@memo(1)
def _headlines(seen: Graph, original: Graph, augment: tuple[str, ...], names: tuple[str, ...]) -> list[str] | None:
    """`_headline` for every node."""
    before, after = farthest_of_all(original), farthest_of_all(seen)
    if before is None or after is None:
        return None
    columns = _columns(original, augment)
    said = [ABOUT_VIRTUAL] * len(names)
    for node in range(original.num_nodes):
        gained = {what: values[node] for what, values in columns.items()}
        said[node] = _sentence(seen, bool(augment), names[node], gained, before[node], after[node])
    return said


def _counts(graph: Graph, metrics: dict[str, Any] | None, metric: str | None) -> str:
    tested = f" · held out: {score_text(metric, metrics['test'])}" if metric and metrics and "test" in metrics else ""
    return f"{size(graph)}, {counted(graph.num_features, 'feature')}{tested}"


def board(context: PageContext) -> Board:
    graph = context.original
    augment = context.experiment.augment
    options = Card("augment", body=html('<div class="options">{}</div>', joined(_option(context, k) for k in AUGMENTS)))
    seen = prepare(graph, context.experiment)
    columns = _columns(graph, augment)
    plain = context.in_step(context.companion(augment=())) if augment and context.epoch else None
    now = context.view.metrics if context.epoch else None
    before = graph_card(context)
    after = _after(context, seen, context.node, columns)
    before.title = "Before"
    before.note = _counts(graph, (plain.metrics if plain else None) if augment else now, context.run.metric)
    after.note = _counts(seen, now, context.run.metric)
    rows = [Row([options], 0), Row([before, after], 0.66), Row(score_strip(context), 0)]
    picker = texts(headline=lambda: _headlines(seen, graph, augment, tuple(node_names(context))))
    return Board(_headline(context, seen, columns), rows, picker=picker)
