"""Cut edges and blank nodes, and see which predictions change. The edits are kept in the URL."""

import re
from collections.abc import Iterable

import numpy as np
from markupsafe import Markup

from explorer.analysis.predictions import number_text, predictions, score_text
from explorer.analysis.receptive_field import edited, reach
from explorer.analysis.scene import Scene
from explorer.app.pages.receptive_field.reach import field_drawing, name_of
from explorer.app.pages.stepping import capital, computed, counted
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import dropdown
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.receptive_field import reach as draw
from explorer.figures.theme import ACCENT, CLASSES, CLUSTERS, Figure, colours, palette, plain
from explorer.training.tasks.edge import EdgeTask

KEY = "reach.edits"
MOST_EDITS = 200
LISTED = 60
ROWS = 40
Edit = tuple[int, ...]  # a node that is blanked, or the two ends of an edge that is cut


class Edits:
    """The edges that are cut and the nodes that are blanked. Before any edit, the selected node is blanked."""

    def __init__(self, context: PageContext) -> None:
        self.graph = context.graph
        self.controls = context.visit.controls
        self.made = self._parsed(self.controls.get(KEY, str(context.node)))

    def _parsed(self, text: str) -> list[Edit]:
        found = (tuple(map(int, part.split("-"))) for part in re.findall(r"\d{1,9}(?:-\d{1,9})?", text)[:MOST_EDITS])
        ordered = dict.fromkeys(edit if self.graph.directed else tuple(sorted(edit)) for edit in found)
        return [e for e in ordered if max(e) < self.graph.num_nodes and (len(e) == 1 or self.graph.adjacency[e[::-1]])]

    def set(self, edits: Iterable[Edit]) -> None:
        self.made = list(edits)
        self.controls[KEY] = ",".join(map(_text, self.made)) or "none"

    def toggle(self, text: str) -> None:
        for edit in self._parsed(text):
            self.set([e for e in self.made if e != edit] if edit in self.made else [*self.made, edit])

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


def edit_and_see(context: PageContext) -> Board:
    edits = Edits(context)
    graph = context.graph
    toggle = context.on("reach.toggle", edits.toggle)
    edges = {_text(e): _edge_name(context, e) for e in _near_edges(context, graph.edges, LISTED).T}
    nearest = np.argsort(reach.hops(graph, context.node), kind="stable")[:LISTED]
    toolbar = [
        dropdown(toggle, {"": "Cut an edge…"} | edges, "", "Cut an edge"),
        dropdown(toggle, {"": "Blank a node…"} | {str(n): name_of(context, n) for n in nearest}, "", "Blank a node"),
        context.button("reach.undo", "Undo all", lambda: edits.set([]), "Put every edge and node back"),
    ]
    change = computed(context, 2, edited.change, edits.cut, edits.blank)
    figure, layout, note = field_drawing(
        context, reach.radius(context.view.info), lambda scene: _drawing(context, scene, edits, change)
    )
    legend = "Larger: moved more · pale: unmoved · hollow: blanked"
    if _of_nodes(context):
        legend += " · ◇ changed class"
    title = "Click a node to blank it, or an edge's dot to cut it"
    picture = Card("edited", title, figure, layout, " · ".join(filter(None, [legend, note])), 1.5)
    chips = joined(
        html(
            '<button class="edit-made" data-send="{}" data-value="{}" title="Undo">{} ✕</button>',
            toggle,
            _text(e),
            name,
        )
        for e in edits.made
        for name in [f"blank {name_of(context, e[0])}" if len(e) == 1 else f"cut {_edge_name(context, e)}"]
    )
    made = Card(
        "edits",
        "Edits",
        html('<div class="edits-made">{}</div>', chips or "None"),
        "same weights, no retraining",
        grow=0,
    )
    if change is None:
        headline = "Running the model on the edited graph…"
        changes = Card("changes", body=message("Working…"))
    else:
        headline = _headline(context, edits, change)
        changes = _changes(context, change)
    return Board(headline, [Row([picture, Column([made, changes])])], toolbar)


def _of_nodes(context: PageContext) -> bool:
    return context.experiment.level == "node" and context.experiment.target == "class"


def _drawing(context: PageContext, scene: Scene, edits: Edits, change: edited.Change | None) -> Figure:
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
    near = _near_edges(context, at[scene.graph.edges], draw.MOST_HANDLES)
    handle = context.on("reach.handle", lambda text: edits.toggle(_text(near.T[-1 - int(text) :][:1].ravel())))
    titles = [f"Cut or mend {plain(_edge_name(context, edge))}" for edge in near.T]
    return draw.with_handles(draw.restyled(figure, "reach.toggle"), scene, scene.local(near), titles, handle)


def _palette(context: PageContext) -> tuple[str, ...]:
    return CLUSTERS if context.experiment.task == "cluster" else CLASSES


def _headline(context: PageContext, edits: Edits, change: edited.Change) -> str:
    if not edits.made:
        return "Cut an edge or blank a node, and see how far the change travels."
    cut, blank = edits.pairs.shape[1], edits.blank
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
            name = html('<span data-node="{}">{}</span>', number - first, capital(name_of(context, number - first)))
        cells = [name, _answer(context, change, 0, item), _answer(context, change, 1, item)]
        rows.append([html("<b>{}</b>", cell) for cell in cells] if change.flipped[item] else cells)
    body = table(["", "Before", "After"], rows) if rows else message("No prediction has moved.")
    return Card("changes", "Predictions that moved most", body, "bold: another class" if change.flipped.any() else "")
