"""The Draw tab: the editor in the browser, and the visitor's drawing with its history here."""

import json
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from typing import Any
from uuid import uuid4

import numpy as np
import streamlit as st
from scipy.special import softmax

from explorer.analysis.scene import around
from explorer.app.board import Board, Card, Row, html, message
from explorer.app.graph_page.showing import counted, graph_card, held_out, size
from explorer.app.moment import Moment
from explorer.app.stage import _served
from explorer.app.visit import Visit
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


@dataclass
class Editor:
    history: History
    base: Graph | None  # what the drawing started from
    shows: tuple[Graph, int]  # the visit's graph, and its member, for which this is the editor
    source: str = ""  # its name among the visitor's graphs, from the first edit on
    sources: dict[str, str] = field(default_factory=dict)  # a cleared canvas takes another, and undo goes back
    token: str = field(default_factory=lambda: uuid4().hex)  # tells the browser that this is another editor
    public: bool = False  # it did not start from an upload, so it may travel in a link
    answered: int = 0  # the number of the browser's last message


@cache
def _script() -> tuple[Any, str]:
    return st.components.v2.component("editor", js=BOOT), _served("editor", ASSETS / "drawing")


def widgets(visit: Visit) -> None:
    """Define <graph-editor> in the browser."""
    component, folder = _script()
    component(data=folder, key="editor-script")


def _start(moment: Moment, graph: Graph | None) -> Editor:
    visit, task = moment.visit, moment.view.task
    in_use = graph is visit.graph and moment.experiment.task == "node"
    roles = task.roles[: visit.graph.num_nodes] if in_use else None
    begun = Drawing() if graph is None else drawing.from_graph(graph, roles)
    editor = visit.state["editor"] = Editor(History(begun), graph, (visit.graph, moment.member))
    editor.public = visit.graph.recipe is not None or visit.source in visit.drawn
    return editor


def _editor(moment: Moment) -> Editor | None:
    visit = moment.visit
    for editor in (visit.state.get("editor"), visit.state.get("editors", {}).get(visit.source)):
        if editor and editor.shows == (visit.graph, moment.member):
            return editor
    return _start(moment, moment.original) if drawing.drawable(moment.original) else None


def _receive(visit: Visit, editor: Editor, text: str) -> None:
    sent, history = json.loads(text), editor.history
    editor.answered, before = int(sent["number"]), history.now
    try:
        match sent["action"]:
            case "edit":
                history.push(drawing.parse(sent["text"]))
            case "list":
                history.push(drawing.with_edge_list(before, sent["text"]))
            case "tidy":
                history.push(drawing.tidied(before))
            case "clear":
                history.push(Drawing())
            case "undo":
                history.undo()
            case "redo":
                history.redo()
    except Refusal as refusal:
        visit.notice = str(refusal)
    if history.now != before and history.now.nodes:
        _retrain(visit, editor, moved=drawing.only_moved(before, history.now))


def _retrain(visit: Visit, editor: Editor, moved: bool) -> None:
    """Moving a node changes nothing that the model sees, so the playhead stays where it was."""
    now, head = editor.history.now, replace(visit.playhead)
    base = editor.base if any(node.row >= 0 for node in now.nodes) else None
    name = f"{base.name.removesuffix(' (edited)')} (edited)" if base else BLANK
    if name not in editor.sources:
        names = (f"{name} {number}" if number > 1 else name for number in count(1))
        editor.sources[name] = next(free for free in names if free not in visit.uploads)
    editor.source = editor.sources[name]
    if not visit.use_graph(editor.source, drawing.to_graph(now, name, base)):
        return
    if base is None or editor.public:
        visit.drawn.add(editor.source)
    editor.shows = visit.graph, 0
    kept = {source: other for source, other in visit.state.get("editors", {}).items() if source in visit.uploads}
    visit.state["editors"] = kept | {editor.source: editor}
    visit.playhead.epoch, visit.playhead.playing = (head.epoch, head.playing) if moved else (0, True)


def _answers(moment: Moment, editor: Editor) -> dict[str, list[Any]]:
    """Each node's predicted class, its colour, and how sure the model is, from 0 for a guess to 1."""
    graph, labels = moment.visit.graph, moment.visit.graph.node_labels
    same = graph.num_nodes == len(editor.history.now.nodes) and moment.visit.applied_to is None
    if not (same and moment.epoch and moment.experiment.task == "node" and labels and len(labels.classes) > 1):
        return {}
    chance = softmax(moment.view.outputs[: graph.num_nodes], axis=1)
    if chance.shape[1] != len(labels.classes):
        return {}
    sure, colour = (chance.max(axis=1) * chance.shape[1] - 1) / (chance.shape[1] - 1), palette(chance.shape[1])
    rows = zip(graph.ids, chance.argmax(axis=1), np.nan_to_num(sure).tolist(), strict=True)
    return {id: [labels.classes[best], colour[best], round(how, 2)] for id, best, how in rows}


def _headline(moment: Moment, editor: Editor) -> str:
    now = editor.history.now
    if not now.nodes:
        return "Click the canvas to add nodes, and drag one onto another to link them."
    if not editor.source:
        return html("Edit <b>{}</b>, or clear the canvas and start your own. Every edit retrains.", moment.source.name)
    labelled = [node for node in now.nodes if node.label]
    if not labelled:
        return html("<b>{}</b>. Until you paint labels, the model learns detected communities.", size(moment.source))
    if len({node.label for node in labelled}) < 2:
        return html("<b>{}</b>. Paint a second label, so that there is something to tell apart.", size(moment.source))
    trained = sum(node.role == "train" for node in labelled)
    marked = f", {counted(trained, 'training node')}" if trained else ", split at random as none is marked for training"
    return html("<b>{}</b>{}.{}", size(moment.source), marked, held_out(moment))


def _too_large(moment: Moment) -> Board:
    graph = moment.original
    part = replace(around(graph, min(moment.node, graph.num_nodes - 1), NEIGHBOURHOOD).graph, positions=None)
    offer = message(
        f"The canvas takes up to {drawing.MOST_NODES} nodes and {drawing.MOST_EDGES:,} edges.",
        moment.button(
            "draw-part",
            f"Start from the {part.num_nodes} nodes around {moment.node_name}",
            partial(_start, moment, part),
            primary=True,
        ),
        moment.button("draw-blank", "Start from a blank canvas", partial(_start, moment, None)),
    )
    headline = html("<b>{}</b> has {}: too many to edit by hand.", graph.name, size(graph))
    return Board(headline, [Row([graph_card(moment, 1.6), Card("draw-start", body=offer)], 0.93)])


def board(moment: Moment) -> Board:
    if (editor := _editor(moment)) is None:
        return _too_large(moment)
    history, base = editor.history, editor.base
    moment.on("drawing", partial(_receive, moment.visit, editor))
    state = {
        "name": editor.token,
        "answered": editor.answered,
        "drawing": history.now.model_dump(),
        "undo": bool(history.past),
        "redo": bool(history.future),
        "names": [] if base is None or base.names is None else base.names.tolist(),
        "palette": palette(max(len(history.now.classes), len(history.now.relations) + 5) + 8),
    }
    answers = _answers(moment, editor)
    element = html(
        '<graph-editor data-state="{}" data-answers="{}"></graph-editor>', *map(json.dumps, (state, answers))
    )
    featureless = drawing.NO_FEATURES in moment.visit.graph.notes
    notes = ["no features, so each node gets a one-hot identity"] * featureless
    keys = ["fill: label", "■ training node", "halo: the model's answer, paler where less sure", *notes]
    footer = html("<span>{}</span>" * len(keys), *keys)
    return Board(_headline(moment, editor), [Row([Card("editor", body=element, footer=footer)], 0.93)])
