"""The Steps tab: the equation, the graph and the flow."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.steps import has_steps, steps_of
from explorer.app.lenses.layer import own_model, picker
from explorer.app.lenses.layer.common import colours_of, layer_choice, name_of, neighbours
from explorer.app.lenses.layer.equation import Focus, both_lines, numeric
from explorer.app.lenses.layer.flow import flow
from explorer.app.lenses.layer.strips import MOST_CELLS, scale, sentences
from explorer.app.lenses.shipping import choice_with_gaps, is_number, with_gaps
from explorer.app.lenses.stepping import counted
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import Picker, slot
from explorer.app.ui.tabs import switch_to_offer
from explorer.inspection.inside import Steps
from explorer.inspection.seam import Offer

FOLLOW = "Which of the numbers in the vector to follow. A click on a cell picks it too."
RELATION = "flow-relation"
FAVOUR = "Whose messages to show first"
PARTS = {"global": "Global attention", "local": "Local layer"}


@dataclass
class Followed(State):
    """The entry that each tab follows until one is picked."""

    owner = Owner.MODEL
    entries: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Follow(Event):
    prefix: str
    entry: int

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Followed).entries[self.prefix] = self.entry


@dataclass(frozen=True)
class PickCell(Event):
    """A cell of a vector that is wider than a message, as it holds several heads or the self message too."""

    width: int
    heads: int  # that stand end to end

    def apply(self, visit: Visit, value: str) -> None:
        part, entry = divmod(int(value) - 1, self.width)
        visit.set_controls({"entry": str(entry + 1)})
        if self.heads > 1:
            visit.set_controls({"flow-head": str(part % self.heads + 1)})


@dataclass(frozen=True)
class MoveStep(Event):
    key: str
    order: tuple[str, ...]
    by: int

    def apply(self, visit: Visit, value: str) -> None:
        now = visit.controls.get(self.key)
        at = self.order.index(now) if now in self.order else -1
        visit.set_controls({self.key: self.order[(at + self.by) % len(self.order)]})


def board(context: PageContext) -> Board:
    layer = layer_choice(context)
    if not has_steps(context.view):
        return own_model.board(context, layer)
    graph = context.graph
    steps = steps_of(context.view, layer.value, context.node)
    toolbar: list[Any] = [layer]
    if steps.local is not None:
        part = context.choice("flow-part", "Part", PARTS, "This layer has two parts, whose results are added")
        toolbar.append(part)
        if part.value == "local":
            steps = steps.local
    head = 0
    if steps.heads > 1:
        heads = context.choice("flow-head", "Head", range(1, steps.heads + 1), "Whose messages and weights to show")
        toolbar.append(heads)
        head = heads.value - 1
    relation = None
    if graph.relations and steps.relation is not None:
        chosen = _relation_choice(context, steps)
        relation = None if chosen.value < 0 else chosen.value
        toolbar.append(replace(chosen, markup=slot("relation", chosen.markup)))
    if not context.view.info.offers(Offer.MESSAGES):
        toolbar.append(switch_to_offer(context, Offer.MESSAGES))
    focus = focus_on(context, steps, head)
    context.on("flow-cell", PickCell(focus.width, steps.heads if steps.heads_end_to_end else 1))
    body = flow(focus, graph, colours_of(graph, steps.sources), relation)
    picture = Card("layer-graph", body=neighbours(context, steps.sources))
    rows = [
        Row([equation_card(context, focus), picture], 0.36),
        Row([Card("flow", body=body, footer=_notes(context, steps) + scale())], 0.64),
    ]
    return Board(_headline(context, focus), rows, toolbar, _picker(context, focus))


def _relation_choice(context: PageContext, steps: Steps) -> Control[int]:
    """It is empty where there is nothing to choose between."""
    assert context.graph.relations is not None and steps.relation is not None
    present = np.unique(steps.relation).tolist()
    if len(present) < 2:
        return Control(-1, Markup(), RELATION)
    names = {-1: "All", **{r: context.graph.relations.classes[r] for r in present}}
    return context.choice(RELATION, "Relation", names, FAVOUR)


def _picker(context: PageContext, focus: Focus) -> Picker:
    view = context.view
    field = _entry_field(context, focus)
    entry_is_chosen = is_number(context.controls.get("entry", ""))
    sent = context.controls.get(RELATION)

    def arrays() -> dict[str, Any] | None:
        more = {
            "says": _sentences(focus),
            "seesAll": focus.steps.experiment.layer_spec.sees_all,
            "entryField": with_gaps(field.markup, "value"),
        }
        if view.graph.relations and focus.steps.relation is not None:
            more["relationChoice"] = choice_with_gaps(RELATION, "Relation", FAVOUR) | {"sent": sent}
        return picker.arrays(view, context.scene, focus, entry_is_chosen, **more)

    return Picker("layer:steps", arrays)


def _entry_field(context: PageContext, focus: Focus) -> Control[int]:
    return context.number(f"{focus.prefix}entry", "Entry", FOLLOW, focus.entry + 1, 1, focus.width)


def focus_on(context: PageContext, steps: Steps, head: int = 0, prefix: str = "") -> Focus:
    """Until an entry is picked, the output's largest is followed. It holds still while training plays."""
    focus = Focus(steps, head, prefix=prefix)
    width = focus.width
    followed = context.state(Followed).entries.get(prefix) if context.playing else None
    if followed is None:
        followed = int(focus.largest_entries(focus.chain["output"][None])[0])
        context.follow_up(Follow(prefix, followed))
    entry = context.number(f"{prefix}entry", "Entry", FOLLOW, min(followed + 1, width), 1, width)
    step = context.controls.get(f"{prefix}term", "output")
    context.check(f"{prefix}term", "", step in focus.terms, ", ".join(focus.terms))
    return replace(focus, entry=entry.value - 1, step=step if step in focus.terms else "output")


def equation_card(context: PageContext, focus: Focus, grow: float = 2.3) -> Card:
    order = tuple(focus.terms)
    key = f"{focus.prefix}term"
    at = order.index(focus.step)
    term = focus.terms[focus.step]
    onward = "Step through" if at == len(order) - 1 else "Next"
    controls = [
        slot("entry", _entry_field(context, focus)),
        context.button(f"{key}-back", "Back", MoveStep(key, order, -1), "The step before this one"),
        context.button(f"{key}-next", onward, MoveStep(key, order, 1), "Go through the layer one step at a time", True),
    ]
    body = both_lines(focus, numeric(focus))
    template = '<span class="explained t-{}"><b>{} of {}. {}.</b> {}</span>'
    footer = html(template, focus.step, at + 1, len(order), term.title, term.text)
    return Card(f"{focus.prefix}equation", "The equation, and its numbers", body, joined(controls), footer, grow)


def _sentences(focus: Focus) -> dict[str, str]:
    """The parts of the headline, which the browser fills too."""
    steps = focus.steps
    spec = steps.experiment.layer_spec
    where = "the local part of layer" if steps.is_local else "layer"
    head = f" in head {focus.head + 1}" if steps.heads > 1 else ""
    says = {
        "start": f"In {where} {steps.number}, <b>{{name}}</b>",
        "nobody": " hears no other node, because no edge leads into it.",
        "hears": " hears <b>{heard}</b>{itself}",
        "zero": ", but every message is zero.",
        "most": {
            "sum": f". The largest part{head}, <b>{{share:.0%}}</b>, comes from <b>{{who}}</b>.",
            "max": ". The most entries, <b>{share:.0%}</b>, are won by <b>{who}</b>.",
            "lstm": ". The LSTM reads <b>{who}</b> last.",
        }[steps.reduce],
    }
    if not spec.passes_messages:
        says["nobody"] = " hears nobody: an MLP transforms each node's own vector and ignores the edges."
    if spec.sees_all:
        says["hears"] = " attends to <b>{heard}</b>, with or without an edge"
    return says


def _headline(context: PageContext, focus: Focus) -> str:
    steps = focus.steps
    says = _sentences(focus)
    sees_all = steps.experiment.layer_spec.sees_all
    others = steps.sources != steps.node
    count = len(np.unique(steps.sources[others]))
    if not (count or sees_all):
        return html(says["start"] + says["nobody"], name=context.node_name)
    shares = steps.shares(focus.head)
    in_order = steps.reduce == "lstm"
    top = steps.sources[-1 if in_order else shares.argmax()]
    return html(
        says["start"] + says["hears"] + says["most" if in_order or shares.any() else "zero"],
        name=context.node_name,
        heard=counted(count + 1, "node") if sees_all else counted(count, "neighbour"),
        itself="" if others.all() else " and itself",
        share=shares.max(),
        who="its own message" if top == steps.node and not in_order else name_of(context.graph, top),
    )


def _notes(context: PageContext, steps: Steps) -> str:
    experiment = steps.experiment
    spec = experiment.layer_spec
    graph = context.graph
    sizes = len(steps.own), len(steps.recorded["output"])
    notes = [f"{counted(sizes[0], 'number')} in, {sizes[1]:,} out."]
    if max(sizes) > MOST_CELLS:
        notes.append("A cell of a long strip shows the largest of several.")
    if steps.local is not None:
        read = "the edges" if steps.local.edge_features is None else "the edges and their features"
        notes.append(f"Only the local layer reads {read}.")
    else:
        if graph.weights is not None and experiment.uses_weights:
            notes.append("Edge weights are part of the weights.")
        elif graph.weights is not None:
            notes.append("This layer ignores edge weights.")
        if graph.num_edge_features and steps.edge_features is None:
            notes.append("This layer ignores edge features.")
        if graph.directed and spec.passes_messages:
            notes.append("Messages follow the arrows.")
    if experiment.dropout or experiment.drop_edge:
        notes.append("Dropout is off, as in evaluation.")
    return sentences(*notes)
