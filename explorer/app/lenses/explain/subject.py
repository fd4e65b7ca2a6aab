"""Which prediction the page is about, and the words and cards that every tab uses for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from markupsafe import Markup
from scipy.special import softmax

from explorer.analysis.explain.answer import Answer
from explorer.analysis.explain.neighbourhood import Neighbourhood, neighbourhood
from explorer.analysis.predictions import ROLE_NAMES, number_text, predictions
from explorer.analysis.tasks.results import whereabouts
from explorer.analysis.view import ModelView
from explorer.app.lenses.explain.answer import MOST_CLASSES, NUMBER_BARS, TICKED, class_note
from explorer.app.session.events import Event, Open
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, SERVER
from explorer.app.ui.work import Computed
from explorer.figures.explain.charts import named_bars
from explorer.figures.explain.graphs import PLANTED, weighed_graph
from explorer.figures.predictions import label_colours, span_of
from explorer.figures.theme import FAINT, palette
from explorer.graphs.graph import Graph
from explorer.inspection.local.region import message_hops, region_of
from explorer.training.tasks.edge import EdgeTask

MOST_PAIRS = 40  # in the list of a node's pairs


@dataclass(frozen=True)
class Explain(Event):
    """Open the tab that explains one item."""

    member: int
    node: int | None
    pair: int | None

    def apply(self, visit: Visit, value: str) -> None:
        visit.show_member(self.member)
        if self.node is not None:
            visit.node = self.node
        Open("explain", "prediction", {"explain.pair": None if self.pair is None else str(self.pair)}).apply(visit, "")


def explain_event(view: ModelView, item: int) -> Explain:
    member, nodes = whereabouts(view.task, item)
    return Explain(member, nodes[0] if nodes else None, item if len(nodes) == 2 else None)


def item_name(view: ModelView, item: int) -> str:
    """As in a list: "Valjean", "paper 12", "3 – 8", "graph 4"."""
    task, graph = view.task, view.task.graph
    if isinstance(task, EdgeTask):
        return pair_name(task.original, task.pairs[:, item])
    if view.experiment.level == "graph":
        return f"graph {item}" if graph.graph_names is None else str(graph.graph_names[item])
    id, name = graph.ids[item], graph.captions[item]
    if graph.num_graphs > 1 and name != id:
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else name


def pair_name(graph: Graph, ends: np.ndarray) -> str:
    """Where names repeat, as a molecule's atoms do, each has its id too."""
    names = graph.captions[ends]
    if graph.graph_of is not None and graph.names is not None:
        names = [f"{name} {id}" for name, id in zip(names, graph.ids[ends], strict=True)]
    return (" → " if graph.directed else " – ").join(names)


def items_noun(view: ModelView) -> str:
    return {"node": "nodes", "edge": "pairs", "graph": "graphs"}[view.experiment.level]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


class Subject:
    """The selected node; or one of its pairs, or the graph that is shown, where the task scores those."""

    def __init__(self, context: PageContext) -> None:
        self.context = context
        self.view = view = context.view
        self.toolbar: list[Any] = []
        if isinstance(view.task, EdgeTask):
            self.item = self._pick_pair(view.task)
        elif view.experiment.level == "graph":
            self.item = context.member
        else:
            self.item = int(view.task.graph.starts[context.member]) + context.node
        self.picker = RINGS if view.experiment.level == "graph" else SERVER  # an explanation takes the model
        self.region = region_of(view.task, self.item)
        self.name = item_name(view, self.item)
        self.classes = predictions(view).predicted.classes

    def seconds(self, passes: float) -> float:
        """For this many passes over the receptive field, and one for each of its edges. Never done while drawing."""
        edges = len(self.region.edges_within(message_hops(self.view.info)))
        return 0.2 + passes * 1e-3 * self.view.info.depth + edges**2 * 1e-6

    def outcome(self, answer: Answer) -> str:
        """What was predicted: a class's name, or a number."""
        return number_text(answer.value) if answer.is_number else self.classes[answer.chosen]

    def says(self, answer: Answer) -> Markup:
        """The start of a headline."""
        if answer.is_number:
            return html("For <b>{}</b> the model says <b>{}</b>", self.name, self.outcome(answer))
        return html("For <b>{}</b> the model says <b>{}</b> ({:.0%})", self.name, self.outcome(answer), answer.value)

    def answer_card(self, key: str, title: str, answer: Answer, grow: float = 1) -> Card:
        """Each class's probability, or the number beside the true one."""
        truth = self.truth
        note = ROLE_NAMES[self.view.task.roles[self.item]] if truth is not None else ""
        if answer.is_number:
            values = np.array([answer.value] if truth is None else [answer.value, truth])
            names = list(NUMBER_BARS)[: len(values)]
            figure = named_bars(names, values, list(map(number_text, values)), [NUMBER_BARS[name] for name in names])
            return Card(key, title, figure, note, grow=grow)
        chances = softmax(answer.scores.astype(np.float64))
        shown = np.sort(np.argsort(-chances - (np.arange(len(chances)) == truth), kind="stable")[:MOST_CLASSES])
        names = [TICKED.format(self.classes[k]) if k == truth else self.classes[k] for k in shown]
        colours = np.array(palette(len(chances)), dtype=object)[shown]
        figure = named_bars(names, chances[shown], [f"{chance:.0%}" for chance in chances[shown]], colours, most=1)
        return Card(key, title, figure, class_note(note), grow=grow)

    @cached_property
    def truth(self) -> Any:
        """The true class's position, or the true number; None if it is not known."""
        labels = self.view.task.labels
        return labels.values[self.item] if labels is not None and labels.known[self.item] else None

    def node_colours(self, around: Neighbourhood) -> Any:
        labels = around.scene.graph.node_labels
        return FAINT if labels is None else label_colours(labels, span_of(self.view.task.graph.node_labels))

    def legend(self, around: Neighbourhood) -> Markup:
        """What the nodes' colours and the gold mean."""
        graph, keys = around.scene.graph, []
        if (labels := graph.node_labels) is not None and labels.classes:
            present = np.unique(labels.values[labels.known])
            colours = palette(len(labels.classes))
            keys += [swatch(colours[k], labels.classes[k]) for k in present] if len(present) <= 4 else []
        if graph.planted_edges is not None and graph.planted_edges.any():
            keys.append(stroke_key(PLANTED, "planted edge"))
        if len(around.roots) == 2:
            keys.append(Markup('<span class="key">- - the pair</span>'))
        return html('<span class="note explain-legend">{}</span>', joined(keys))

    def waiting(self, work: Computed[Any], key: str, doing: str) -> Board:
        """What is known until the first result arrives: the prediction, and the nodes nearest to it."""
        answer = Answer(self.view.outputs[self.item])
        progress = Card(key, body=message(f"{doing}…", work.note), grow=2.4)
        rows = [Row([self.answer_card("answer", "Prediction", answer), progress], 0.4)]
        if len(edges := self.region.edges_within(message_hops(self.view.info))):
            around = neighbourhood(self.region, edges, [])
            figure = weighed_graph(around, np.zeros(len(edges)), self.node_colours(around))
            rows.insert(0, Row([Card("nearest", "Nearest to it", figure, footer=around.scene.note)], 0.6))
        return Board(self.says(answer) + ".", rows, self.toolbar, self.picker)

    def _pick_pair(self, task: EdgeTask) -> int:
        """Among the selected node's pairs, held-out ones come first. A node that has none gets any held-out pair."""
        context = self.context
        node = task.original.starts[context.member] + context.node
        items = np.flatnonzero((task.pairs == node).any(axis=0))
        if not len(items):
            items = np.arange(len(task.roles))
        items = items[np.argsort(-task.roles[items], kind="stable")]
        asked = context.controls.get("explain.pair", "")
        listed = [item for rank, item in enumerate(items.tolist()) if rank < MOST_PAIRS or str(item) == asked]
        names = {item: f"{item_name(self.view, item)} ({ROLE_NAMES[task.roles[item]]})" for item in listed}
        choice = context.choice("explain.pair", "Pair", names, "Which of the selected node's pairs to explain")
        self.toolbar.append(choice)
        return choice.value


def stroke_key(colour: str, text: str) -> Markup:
    return html('<span class="key"><i class="stroke" style="background:{}"></i>{}</span>', colour, text)
