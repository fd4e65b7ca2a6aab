"""The Augment tab: what can be added, and the graph before and after."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup
from scipy import sparse
from scipy.sparse import csgraph

from explorer.analysis.predictions import score_text
from explorer.analysis.scene import MOST_EDGES, Scene, scene_of
from explorer.app.lenses.graph.showing import counted, drawn, graph_card, legend, picture, size
from explorer.app.lenses.score_card import score_strip
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined, swatch
from explorer.app.ui.context import PageContext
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


@memo()
def _farthest(graph: Graph, node: int) -> tuple[int, int]:
    """The most hops from any node that reaches this one, and how many never do."""
    hops = csgraph.dijkstra(sparse.csr_array(graph.adjacency, dtype=np.float64), indices=node)
    return int(hops[np.isfinite(hops)].max()), int(np.isinf(hops).sum())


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


def _headline(context: PageContext, seen: Graph, node: int, columns: dict[str, np.ndarray]) -> str:
    name = context.node_name if node == context.node else context.original.captions[node]
    before, cut_off = _farthest(context.original, node)
    after, still = _farthest(seen, node)
    lost = f", and {counted(cut_off, 'node')} could not reach it at all" if cut_off else ""
    if seen.virtual_edges is not None and (after, still) != (before, cut_off):
        whom = "the farthest node" if still else "every node"
        return html(
            "Now {} hears {} within <b>{}</b>; before, it took {}{}.", name, whom, counted(after, "hop"), before, lost
        )
    if columns:
        gains = joined((html("{} <b>{}</b>", what, _number(values[node])) for what, values in columns.items()), ", ")
        return html("{} gains {}.", name[:1].upper() + name[1:], gains)
    if context.experiment.augment:
        return html("The model sees <b>{}</b>, with {} each.", size(seen), counted(seen.num_features, "feature"))
    return html(
        "Nothing is added yet. The farthest node takes <b>{}</b> to reach {}{}.", counted(before, "hop"), name, lost
    )


def _counts(graph: Graph, metrics: dict[str, Any] | None, metric: str | None) -> str:
    tested = f" · held out: {score_text(metric, metrics['test'])}" if metric and metrics and "test" in metrics else ""
    return f"{size(graph)}, {counted(graph.num_features, 'feature')}{tested}"


def board(context: PageContext) -> Board:
    graph = context.original
    augment = context.experiment.augment
    options = Card("augment", body=html('<div class="options">{}</div>', joined(_option(context, k) for k in AUGMENTS)))
    seen = prepare(graph, context.experiment)
    node = min(context.node, graph.num_nodes - 1)
    columns = {name: v for kind in augment if kind in MEASURES for name, v in _measured(graph, kind).items()}
    plain = context.in_step(context.companion(augment=())) if augment and context.epoch else None
    now = context.view.metrics if context.epoch else None
    before = graph_card(context)
    after = _after(context, seen, node, columns)
    before.title = "Before"
    before.note = _counts(graph, (plain.metrics if plain else None) if augment else now, context.run.metric)
    after.note = _counts(seen, now, context.run.metric)
    rows = [Row([options], 0), Row([before, after], 0.66), Row(score_strip(context), 0)]
    return Board(_headline(context, seen, node, columns), rows)
