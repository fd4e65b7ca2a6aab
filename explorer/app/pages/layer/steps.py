"""The Steps tab: the equation, the graph and the flow."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.analysis.layer.steps import Steps, steps_of
from explorer.analysis.scene import Scene, around
from explorer.app.pages.layer.equation import Focus, numeric, symbolic
from explorer.app.pages.layer.flow import flow
from explorer.app.pages.layer.strips import MOST_CELLS, scale, sentences
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.experiment.model import DEFAULT_LAYER, LAYERS
from explorer.figures.network import SVG_UP_TO, network
from explorer.figures.theme import MUTED, Figure, colours
from explorer.graphs.graph import Graph

FOLLOW = "Which of the numbers in the vector to follow. A click on a cell picks it too."


@dataclass
class Followed(State):
    """The entry that each tab follows until one is picked."""

    owner = Owner.MODEL
    entries: dict[str, int] = field(default_factory=dict)


def board(context: PageContext, number: int) -> Board:
    steps, graph = steps_of(context.view, number, context.node), context.graph
    heads = range(1, steps.heads + 1)
    head = context.choice("flow-head", "Head", heads, "Whose messages and weights to show")
    toolbar: list[Any] = [head] * (steps.heads > 1)
    relation = None
    if graph.relations and len(present := steps.by_relation()) > 1:
        names = {-1: "All", **{r: graph.relations.classes[r] for r in present}}
        chosen = context.choice("flow-relation", "Relation", names, "Whose messages to show first")
        relation = None if chosen.value < 0 else chosen.value
        toolbar.append(chosen)
    if not context.experiment.layer_spec.passes_messages:
        toolbar.append(context.switch(f"Use {LAYERS[DEFAULT_LAYER]}", layer=DEFAULT_LAYER))
    focus = focus_on(context, steps, head.value - 1)

    def pick(cell: str) -> None:
        """A cell of a vector that is wider than a message: it holds every head, or the self message too."""
        part, entry = divmod(int(cell) - 1, focus.width)
        context.visit.controls["entry"] = str(entry + 1)
        if steps.heads > 1 and context.experiment.join == "concat":
            context.visit.controls["flow-head"] = str(part % steps.heads + 1)

    context.on("flow-cell", pick)
    body = flow(focus, graph, colours_of(graph, steps.sources), relation)
    picture = Card("layer-graph", body=neighbours(context, steps.sources))
    rows = [
        Row([equation_card(context, focus), picture], 0.36),
        Row([Card("flow", body=body, footer=_notes(context, steps) + scale())], 0.64),
    ]
    return Board(_headline(context, focus), rows, toolbar)


def focus_on(context: PageContext, steps: Steps, head: int = 0, prefix: str = "") -> Focus:
    """Until an entry is picked, the output's largest is followed. It holds still while training plays."""
    focus, visit = Focus(steps, head, prefix=prefix), context.visit
    width = focus.width
    followed = visit.kept(Followed).entries
    if not visit.playhead.playing or prefix not in followed:
        output = np.abs(focus.chain["output"])
        output = output.reshape(2, -1).sum(axis=0) if steps.concatenates else output
        start = focus.entries("output")[0]
        followed[prefix] = int(output[start : start + width].argmax())
    entry = context.number(f"{prefix}entry", "Entry", FOLLOW, min(followed[prefix] + 1, width), 1, width)
    step = visit.controls.get(f"{prefix}term", "output")
    context.check(f"{prefix}term", "", step in focus.terms, ", ".join(focus.terms))
    return replace(focus, entry=entry.value - 1, step=step if step in focus.terms else "output")


def equation_card(context: PageContext, focus: Focus, grow: float = 2.3) -> Card:
    order, prefix = list(focus.terms), focus.prefix
    at, term = order.index(focus.step), focus.terms[focus.step]

    def move(by: int) -> None:
        now = context.visit.controls.get(f"{prefix}term")
        context.visit.controls[f"{prefix}term"] = order[((order.index(now) if now in order else -1) + by) % len(order)]

    onward = "Step through" if at == len(order) - 1 else "Next"
    buttons = [
        context.button(f"{prefix}term-back", "Back", lambda: move(-1), "The step before this one"),
        context.button(f"{prefix}term-next", onward, lambda: move(1), "Go through the layer one step at a time", True),
    ]
    entry = context.number(f"{prefix}entry", "Entry", FOLLOW, focus.entry + 1, 1, focus.width)
    body = html(
        '<div class="equations"><div class="maths symbols">{}</div><div class="numbers">{}</div></div>',
        *(symbolic(focus), numeric(focus)),
    )
    footer = html(
        '<span class="explained t-{}"><b>{} of {}. {}.</b> {}</span>',
        focus.step,
        at + 1,
        len(order),
        term.title,
        term.text,
    )
    return Card(f"{prefix}equation", "The equation, and its numbers", body, joined([entry, *buttons]), footer, grow)


def colours_of(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    labels = graph.node_labels if graph.node_labels and graph.node_labels.classes else graph.node_types
    return colours(labels.values[nodes]) if labels else np.full(len(nodes), MUTED, dtype=object)


def neighbours(context: PageContext, sources: np.ndarray) -> Figure:
    """The graph, or on a large one the node's surroundings, with those that it does not hear faded."""
    scene: Scene = context.scene if context.graph.num_nodes <= SVG_UP_TO else _near(context, sources)
    heard = np.isin(scene.nodes, sources) | (scene.nodes == context.node)
    colour = colours_of(context.graph, scene.nodes)
    short = max(map(len, scene.graph.captions)) <= 3  # longer names would cover so small a picture
    figure = network(scene, colour, opacity=np.where(heard, 1, 0.25), selected=context.node, captions=short)
    low, high = figure["layout"]["yaxis"]["range"]
    figure["layout"]["yaxis"]["range"] = [low - 0.03 * (high - low), high + 0.03 * (high - low)]
    figure["layout"]["meta"] = {"fit": (540, 340)}
    return figure


def _near(context: PageContext, sources: np.ndarray) -> Scene:
    return around(context.graph, context.node, int(np.clip(len(sources) + 4, 10, SVG_UP_TO)))


def _headline(context: PageContext, focus: Focus) -> str:
    steps, graph = focus.steps, context.graph
    start = html("In layer {}, <b>{}</b>", steps.number, context.node_name)
    others = steps.sources != steps.node
    count = len(np.unique(steps.sources[others]))
    if not context.experiment.layer_spec.passes_messages:
        return start + " hears nobody: an MLP transforms each node's own vector and ignores the edges."
    if not count:
        return start + " hears no other node, because no edge leads into it."
    start += html(" hears <b>{:,} neighbour{}</b>{}", count, "s" * (count > 1), " and itself" * (not others.all()))
    shares = steps.shares(focus.head)
    if steps.reduce == "lstm":
        return start + html(". The LSTM reads <b>{}</b> last.", name_of(graph, steps.sources[-1]))
    if not shares.any():
        return start + ", but every message is zero."
    top = steps.sources[shares.argmax()]
    who = "its own message" if top == steps.node else name_of(graph, top)
    if steps.reduce == "max":
        return start + html(". The most entries, <b>{:.0%}</b>, are won by <b>{}</b>.", shares.max(), who)
    head = f" in head {focus.head + 1}" * (steps.heads > 1)
    return start + html(". The largest part{}, <b>{:.0%}</b>, comes from <b>{}</b>.", head, shares.max(), who)


def name_of(graph: Graph, node: int) -> str:
    id, name = graph.ids[node], graph.captions[node]
    if name != id and (graph.captions == name).sum() > 1:
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else name


def _notes(context: PageContext, steps: Steps) -> str:
    experiment, graph = context.experiment, context.graph
    weighted = (
        "Edge weights are part of the weights." if experiment.uses_weights else "This layer ignores edge weights."
    )
    width = len(steps.own)
    return sentences(
        f"{width:,} numbers in, {len(steps.recorded['output']):,} out.",
        "A cell of a long strip shows the largest of several."
        * (max(width, len(steps.recorded["output"])) > MOST_CELLS),
        weighted * (graph.weights is not None),
        "Messages follow the arrows." * (graph.directed and experiment.layer_spec.passes_messages),
        "Dropout is off, as in evaluation." * bool(experiment.dropout or experiment.drop_edge),
    )
