"""Cut edges and blank nodes, and see which predictions change. The edits are kept in the URL."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from explorer.analysis.predictions import number_text, predictions, score_text
from explorer.analysis.receptive_field import edited, reach
from explorer.analysis.scene import Scene
from explorer.app.lenses.receptive_field.reach import field_drawing, name_of
from explorer.app.lenses.score_card import score_strip
from explorer.app.lenses.stepping import capital, counted, percent
from explorer.app.session.events import Event, SetControls
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import dropdown
from explorer.errors import Refusal
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.receptive_field import reach as draw
from explorer.figures.theme import ACCENT, CLASSES, CLUSTERS, Figure, colours, palette, plain
from explorer.graphs.graph import Graph
from explorer.inspection.seam import Offer
from explorer.training.tasks.edge import EdgeTask

KEY = "reach.edits"
TOGGLE = "reach.toggle"
MOST_EDITS = 200
LISTED = 60
ROWS = 40
Edit = tuple[int, ...]  # a node that is blanked, or the two ends of an edge that is cut


@dataclass(frozen=True)
class Edits:
    """The edges that are cut and the nodes that are blanked."""

    graph: Graph
    made: list[Edit]

    @property
    def blank(self) -> tuple[int, ...]:
        return tuple(sorted(edit[0] for edit in self.made if len(edit) == 1))

    @property
    def pairs(self) -> np.ndarray:
        """[2, K]: the ends of the edges that are cut."""
        return np.array([edit for edit in self.made if len(edit) == 2], dtype=np.int64).reshape(-1, 2).T

    @property
    def cut(self) -> tuple[int, ...]:
        """The numbers of the edges that are cut. Where several relations join two nodes, all are cut."""
        arcs, edge = self.graph.arcs
        code = np.array([self.graph.num_nodes, 1])
        return tuple(np.unique(edge[np.isin(code @ arcs, code @ self.pairs)]).tolist())


def _parsed(graph: Graph, text: str) -> list[Edit]:
    """The edits in a text such as "3,0-1", leaving out those that the graph has no node or edge for."""
    found = (tuple(map(int, part.split("-"))) for part in re.findall(r"\d{1,9}(?:-\d{1,9})?", text)[:MOST_EDITS])
    ordered = dict.fromkeys(edit if graph.directed else tuple(sorted(edit)) for edit in found)
    return [e for e in ordered if max(e) < graph.num_nodes and (len(e) == 1 or graph.adjacency[e[::-1]])]


@dataclass(frozen=True)
class ToggleEdit(Event):
    """Make the edit that the value names, or undo it if it is made."""

    graph: Graph
    default: str  # the edits before the visitor makes any

    def apply(self, visit: Visit, value: str) -> None:
        made = _parsed(self.graph, visit.controls.get(KEY, self.default))
        for edit in _parsed(self.graph, value):
            made = [other for other in made if other != edit] if edit in made else [*made, edit]
        visit.set_controls({KEY: ",".join(map(_text, made)) or "none"})


@dataclass(frozen=True)
class ClickHandle(Event):
    """Cut or mend an edge by its dot. The value is −1 − the dot's position among `edges`."""

    toggle: ToggleEdit
    edges: tuple[str, ...]

    def apply(self, visit: Visit, value: str) -> None:
        if 0 <= (at := -1 - int(value)) < len(self.edges):
            self.toggle.apply(visit, self.edges[at])


def _text(edit: Iterable[int]) -> str:
    return "-".join(map(str, edit))


def _edge_name(context: PageContext, edit: Iterable[int]) -> str:
    names = context.graph.ids if context.source.num_graphs > 1 else context.graph.captions
    return (" → " if context.graph.directed else " – ").join(names[list(edit)])


def _near_edges(context: PageContext, edges: np.ndarray, most: int) -> np.ndarray:
    """[2, K]: the edges that carry messages to the selected node, nearest first."""
    ends = reach.hops(context.graph, context.node)[edges]
    away = ends[1] if context.graph.directed else ends.min(axis=0)
    near = np.flatnonzero((away < max(context.view.info.hops, 1)) & (edges[0] != edges[1]))
    return edges[:, near[np.argsort(away[near], kind="stable")[:most]]]


def _can_blank(context: PageContext) -> bool:
    """A model whose output has no gradient by the features does not read them."""
    return context.view.info.offers(Offer.GRADIENTS)


def _can_cut(context: PageContext) -> bool:
    return context.view.info.offers(Offer.CUTS)


def edit_and_see(context: PageContext) -> Board:
    """Before any edit, the selected node is blanked."""
    graph = context.graph
    info = context.view.info
    if not (_can_blank(context) or _can_cut(context)):
        raise Refusal(f"{info.why_not(Offer.GRADIENTS)} {info.why_not(Offer.CUTS)}")
    toggle = ToggleEdit(graph, str(context.node))
    context.on(TOGGLE, toggle)
    asked = _parsed(graph, context.controls.get(KEY, toggle.default))
    edits = Edits(graph, [edit for edit in asked if (_can_blank(context) if len(edit) == 1 else _can_cut(context))])
    change = context.compute(edited.change, edits.cut, edits.blank, seconds=context.seconds(2)).value

    def drawing(scene: Scene) -> Figure:
        return _drawing(context, scene, edits, change, toggle)

    figure, layout, note = field_drawing(context, reach.radius(info), drawing)
    legend = "Larger: moved more · pale: unmoved · hollow: blanked"
    if _of_nodes(context):
        legend += " · ◇ changed class"
    clicks = {"a node to blank it": _can_blank(context), "an edge's dot to cut it": _can_cut(context)}
    title = "Click " + ", or ".join(click for click, possible in clicks.items() if possible)
    picture = Card("edited", title, figure, layout, " · ".join(filter(None, [legend, note])), 1.5)
    if change is None:
        headline = "Running the model on the edited graph…"
        changes = Card("changes", body=message("Working…"))
    else:
        headline = _headline(context, edits, change)
        changes = _changes(context, change) if edited.predicts(context.view) else _moves(context, change)
    rows = [Row([picture, Column([_made(context, edits), changes])]), Row(score_strip(context), 0)]
    return Board(headline, rows, _toolbar(context))


def _toolbar(context: PageContext) -> list[Markup]:
    tools = []
    if _can_cut(context):
        edges = {_text(e): _edge_name(context, e) for e in _near_edges(context, context.graph.edges, LISTED).T}
        tools.append(dropdown(TOGGLE, {"": "Cut an edge…"} | edges, "", "Cut an edge"))
    if _can_blank(context):
        nearest = np.argsort(reach.hops(context.graph, context.node), kind="stable")[:LISTED]
        nodes = {str(node): name_of(context, node) for node in nearest}
        tools.append(dropdown(TOGGLE, {"": "Blank a node…"} | nodes, "", "Blank a node"))
    undo = context.button("reach.undo", "Undo all", SetControls({KEY: "none"}), "Put every edge and node back")
    return [*tools, undo]


def _made(context: PageContext, edits: Edits) -> Card:
    """A button for each edit, which undoes it."""

    def chip(edit: Edit) -> Markup:
        name = f"blank {name_of(context, edit[0])}" if len(edit) == 1 else f"cut {_edge_name(context, edit)}"
        template = '<button class="edit-made" data-send="{}" data-value="{}" title="Undo">{} ✕</button>'
        return html(template, TOGGLE, _text(edit), name)

    body = html('<div class="edits-made">{}</div>', joined(map(chip, edits.made)) or "None")
    lacking = context.view.info.why_not(Offer.GRADIENTS, Offer.CUTS)
    return Card("edits", "Edits", body, "same weights, no retraining", lacking, grow=0)


def _of_nodes(context: PageContext) -> bool:
    """Whether each node gets a class."""
    return context.experiment.level == "node" and context.experiment.target == "class" and edited.predicts(context.view)


def _drawing(
    context: PageContext, scene: Scene, edits: Edits, change: edited.Change | None, toggle: ToggleEdit
) -> Figure:
    count = context.graph.num_nodes
    moved = np.zeros(count) if change is None else change.moved
    colour = np.full(count, ACCENT, dtype=object)
    flipped = np.zeros(count, dtype=bool)
    if change is not None and _of_nodes(context):
        nodes = change.after.items - context.view.task.graph.starts[context.member]
        colour[nodes] = colours(change.answers[1], _palette(context))
        flipped[nodes] = change.flipped
    cut = scene.local(edits.pairs)
    blank = np.isin(scene.nodes, edits.blank)
    at = scene.nodes
    shown = {"output moved, %": 100 * moved[at]}
    figure = draw.edited(
        scene, colour[at], moved[at], flipped[at], cut[:, (cut >= 0).all(axis=0)], blank, context.node, shown
    )
    if _can_blank(context):
        figure = draw.restyled(figure, TOGGLE)
    if not _can_cut(context):
        return figure
    near = _near_edges(context, at[scene.graph.edges], draw.MOST_HANDLES)
    handle = context.on("reach.handle", ClickHandle(toggle, tuple(map(_text, near.T))))
    titles = [f"Cut or mend {plain(_edge_name(context, edge))}" for edge in near.T]
    return draw.with_handles(figure, scene, scene.local(near), titles, handle)


def _palette(context: PageContext) -> tuple[str, ...]:
    return CLUSTERS if context.experiment.task_spec.finds_clusters else CLASSES


def _headline(context: PageContext, edits: Edits, change: edited.Change) -> str:
    if not edits.made:
        return "Cut an edge or blank a node, and see how far the change travels."
    cut = edits.pairs.shape[1]
    blank = edits.blank
    done = [f"cutting {counted(cut, 'edge')}"] if cut else []
    if blank:
        done.append(f"blanking {name_of(context, blank[0]) if len(blank) == 1 else counted(len(blank), 'node')}")
    moved = html("<b>{:,} of {:,}</b> nodes", (change.moved > 0).sum(), context.graph.num_nodes)
    text = html("{} moves the output of {}", capital(" and ".join(done)), moved)
    if context.experiment.level == "graph":
        before, after = (_answer(context, change, when, 0) for when in (0, 1))
        return text + html(". The graph's answer goes from <b>{}</b> to <b>{}</b>.", before, after)
    if change.classes:
        text += html(" and changes <b>{}</b>", counted(int(change.flipped.sum()), "prediction"))
    if (metric := context.run.metric) and change.before.test is not None and change.after.test is not None:
        was, now = score_text(metric, change.before.test), score_text(metric, change.after.test)
        name = METRIC_SPECS[metric].phrase
        if context.source.num_graphs > 1:
            name += " over all graphs"
        text += f". Test {name} stays at {now}" if was == now else f". Test {name} goes from {was} to {now}"
    return text + "."


def _answer(context: PageContext, change: edited.Change, when: int, item: int) -> Markup:
    answer = change.answers[when, item]
    if not change.classes:
        return html("{}", number_text(answer))
    text = f"{predictions(context.view).predicted.classes[answer][:16]} {change.probabilities[when, item, answer]:.0%}"
    return swatch(palette(answer + 1, _palette(context))[answer], text)


def _changes(context: PageContext, change: edited.Change) -> Card:
    task = context.view.task
    first = int(context.view.task.graph.starts[context.member])
    rows = []
    for item in change.most_changed(ROWS):
        number = change.after.items[item]
        if isinstance(task, EdgeTask):
            name = html("{}", _edge_name(context, task.own[task.pairs[:, number]] - first))
        elif context.experiment.level == "graph":
            name = html("Graph {}", number)
        else:
            name = _node_cell(context, number - first)
        cells = [name, _answer(context, change, 0, item), _answer(context, change, 1, item)]
        rows.append([html("<b>{}</b>", cell) for cell in cells] if change.flipped[item] else cells)
    body = table(["", "Before", "After"], rows) if rows else message("No prediction has moved.")
    return Card("changes", "Predictions that moved most", body, "bold: another class" if change.flipped.any() else "")


def _node_cell(context: PageContext, node: int) -> Markup:
    return html('<span data-node="{}">{}</span>', node, capital(name_of(context, node)))


def _moves(context: PageContext, change: edited.Change) -> Card:
    """For a model that gives embeddings, and no predictions."""
    nodes = np.argsort(-change.moved, kind="stable")[: min(ROWS, np.count_nonzero(change.moved))]
    rows = [[_node_cell(context, node), percent(change.moved[node])] for node in nodes]
    body = table(["", "Moved by"], rows) if rows else message("No output has moved.")
    return Card("changes", "Outputs that moved most", body, "of an output's usual length")
