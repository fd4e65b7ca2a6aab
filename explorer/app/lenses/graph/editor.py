"""The Draw tab: the editor in the browser, and the visitor's drawing with its history here."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import Any, Self

import numpy as np
import streamlit as st
from scipy.special import softmax

from explorer.analysis.scene import around
from explorer.app.lenses.graph import download
from explorer.app.lenses.graph.showing import counted, graph_card, held_out, size
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, SERVER
from explorer.app.ui.streamlit_internals import serve_folder
from explorer.errors import Refusal
from explorer.figures.theme import palette
from explorer.graphs import drawing
from explorer.graphs.drawing import Drawing, History
from explorer.graphs.graph import Graph
from explorer.resources import ASSETS

BLANK = "Your drawing"
NEIGHBOURHOOD = 40
BOOT = """export default function ({ data }) {
  import(new URL(`./component/${data}/editor.js`, location.href));
}"""


@dataclass(eq=False)
class Editor:
    history: History
    base: Graph | None  # what the drawing started from
    shows: tuple[Graph, int]  # the visit's graph, and its member, for which this is the editor
    token: str  # tells the browser that this is another editor
    public: bool  # it did not start from an upload, so it may travel in a link
    source: str = ""  # its name among the visitor's graphs, from the first edit on
    sources: dict[int, str] = field(default_factory=dict)  # by sheet: Clear takes another name, and undo goes back
    answered: int = 0  # the number of the browser's last message


@dataclass
class Editors(State):
    """Those in which the visitor has done something, the latest first. Each keeps its own undo history."""

    owner = Owner.VISITOR
    used: list[Editor] = field(default_factory=list)
    begun: int = 0  # how many there have been

    def copy(self) -> Self:
        used = [replace(each, history=each.history.copy(), sources=dict(each.sources)) for each in self.used]
        return replace(self, used=used)


@cache
def _script() -> tuple[Any, str]:
    return st.components.v2.component("editor", js=BOOT), serve_folder("editor", ASSETS / "drawing")


def widgets(visit: Visit) -> None:
    """Define <graph-editor> in the browser."""
    component, folder = _script()
    component(data=folder, key="editor-script")
    download.widgets(visit)


def _next_token(visit: Visit) -> str:
    return f"{visit.id}-{visit.state(Editors).begun}"


def _labels_nodes(context: PageContext) -> bool:
    experiment = context.experiment
    return experiment.level == "node" and not experiment.task_spec.finds_clusters


def _fresh(context: PageContext, graph: Graph | None) -> Editor:
    visit = context.visit
    in_use = graph is visit.graph and _labels_nodes(context)
    roles = context.view.task.roles[: visit.graph.num_nodes] if in_use else None
    begun = Drawing() if graph is None else drawing.from_graph(graph, roles)
    public = visit.graph.recipe is not None or visit.source in visit.own_graphs.public
    return Editor(History(begun), graph, (visit.graph, context.member), _next_token(visit), public)


def _remember(visit: Visit, editor: Editor) -> None:
    """Put it first, and let go of the editors whose graph is gone."""
    editors = visit.kept(Editors)
    if editor.token == _next_token(visit):
        editors.begun += 1
    others = [each for each in editors.used if each is not editor and each.shows[0] is visit.uploads.get(each.source)]
    editors.used = [editor, *others]


@dataclass(frozen=True)
class Start(Event):
    editor: Editor

    def apply(self, visit: Visit, value: str) -> None:
        _remember(visit, self.editor)


@dataclass(frozen=True)
class Edit(Event):
    """The value is a message of the browser's editor, as JSON."""

    editor: Editor

    def apply(self, visit: Visit, value: str) -> None:
        _receive(visit, self.editor, value)


def _editor(context: PageContext) -> Editor | None:
    for editor in context.state(Editors).used:
        if editor.shows == (context.visit.graph, context.member):
            return editor
    return _fresh(context, context.original) if drawing.drawable(context.original) else None


def _receive(visit: Visit, editor: Editor, text: str) -> None:
    sent = json.loads(text)
    history = editor.history
    before = history.now
    editor.answered = int(sent["number"])
    _remember(visit, editor)
    try:
        match sent["action"]:
            case "edit":
                history.push(drawing.parse(sent["text"]))
            case "list":
                history.push(drawing.with_edge_list(before, sent["text"]))
            case "tidy":
                history.push(drawing.tidied(before))
            case "clear" if before.nodes:
                history.push(Drawing(sheet=editor.answered))
            case "undo":
                history.undo()
            case "redo":
                history.redo()
    except Refusal as refusal:
        visit.notice = str(refusal)
    if history.now != before and history.now.nodes:
        _retrain(visit, editor, moved=drawing.only_moved(before, history.now))


def _free_source(visit: Visit, name: str) -> str:
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(free for free in names if free not in visit.uploads)


def _retrain(visit: Visit, editor: Editor, moved: bool) -> None:
    """Moving a node changes nothing that the model sees, so the playhead stays where it was."""
    now = editor.history.now
    head = replace(visit.playhead)
    base = editor.base if any(node.row >= 0 for node in now.nodes) else None
    name = f"{base.name.removesuffix(' (edited)')} (edited)" if base else BLANK
    source = editor.sources.get(now.sheet) or _free_source(visit, name)
    edited = source == visit.source or (base is not None and not editor.source)
    graph = drawing.to_graph(now, name, base)
    if not visit.use_drawing(source, graph, edited=edited, public=base is None or editor.public):
        return
    editor.source = editor.sources[now.sheet] = source
    editor.shows = graph, 0
    visit.playhead.epoch = head.epoch if moved else 0
    visit.playhead.playing = head.playing or not moved


def _answers(context: PageContext, editor: Editor) -> dict[str, list[Any]]:
    """Each node's predicted class, its colour, and how sure the model is, from 0 for a guess to 1."""
    graph = context.visit.graph
    labels = graph.node_labels
    same = graph.num_nodes == len(editor.history.now.nodes) and context.visit.applied_to is None
    if not (same and context.epoch and _labels_nodes(context) and labels and len(labels.classes) > 1):
        return {}
    chance = softmax(context.view.outputs[: graph.num_nodes], axis=1)
    if chance.shape[1] != len(labels.classes):
        return {}
    sure = (chance.max(axis=1) * chance.shape[1] - 1) / (chance.shape[1] - 1)
    colour = palette(chance.shape[1])
    rows = zip(graph.ids, chance.argmax(axis=1), np.nan_to_num(sure).tolist(), strict=True)
    return {id: [labels.classes[best], colour[best], round(how, 2)] for id, best, how in rows}


def _headline(context: PageContext, editor: Editor) -> str:
    now = editor.history.now
    if not now.nodes and editor.source:
        return html("Click the canvas to start another drawing. <b>{}</b> stays in the list of graphs.", editor.source)
    if not now.nodes:
        return "Click the canvas to add nodes, and drag one onto another to link them."
    if not editor.source:
        return html("Edit <b>{}</b>, or clear the canvas and start your own. Every edit retrains.", context.source.name)
    labelled = [node for node in now.nodes if node.label]
    if not labelled:
        return html("<b>{}</b>. Until you paint labels, the model learns detected communities.", size(context.source))
    if len({node.label for node in labelled}) < 2:
        return html("<b>{}</b>. Paint a second label, so that there is something to tell apart.", size(context.source))
    trained = sum(node.role == "train" for node in labelled)
    marked = f", {counted(trained, 'training node')}" if trained else ", split at random as none is marked for training"
    return html("<b>{}</b>{}.{}", size(context.source), marked, held_out(context))


def _too_large(context: PageContext) -> Board:
    graph = context.original
    part = replace(around(graph, min(context.node, graph.num_nodes - 1), NEIGHBOURHOOD).graph, positions=None)
    offer = message(
        f"The canvas takes up to {drawing.MOST_NODES} nodes and {drawing.MOST_EDGES:,} edges.",
        context.button(
            "draw-part",
            f"Start from the {part.num_nodes} nodes around {context.node_name}",
            Start(_fresh(context, part)),
            primary=True,
        ),
        context.button("draw-blank", "Start from a blank canvas", Start(_fresh(context, None))),
    )
    headline = html("<b>{}</b> has {}: too many to edit by hand.", graph.name, size(graph))
    return Board(
        headline, [Row([graph_card(context, 1.6), Card("draw-start", body=offer, picker=SERVER)], 0.93)], picker=RINGS
    )


def board(context: PageContext) -> Board:
    if (editor := _editor(context)) is None:
        return _too_large(context)
    history = editor.history
    base = editor.base
    context.on("drawing", Edit(editor))
    state = {
        "name": editor.token,
        "answered": editor.answered,
        "drawing": history.now.model_dump(),
        "undo": bool(history.past),
        "redo": bool(history.future),
        "names": [] if base is None or base.names is None else base.names.tolist(),
        "palette": palette(max(len(history.now.classes), len(history.now.relations) + 5) + 8),
    }
    answers = _answers(context, editor)
    element = html(
        '<graph-editor data-state="{}" data-answers="{}"></graph-editor>', *map(json.dumps, (state, answers))
    )
    keys = ["fill: label", "■ training node", "halo: the model's answer, paler where less sure"]
    if drawing.NO_FEATURES in context.visit.graph.notes:
        keys.append("no features, so each node gets a one-hot identity")
    footer = joined(html("<span>{}</span>", key) for key in keys)
    return Board(_headline(context, editor), [Row([Card("editor", body=element, footer=footer)], 0.93)], picker=RINGS)
