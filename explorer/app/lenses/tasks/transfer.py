"""The New graph tab: the same weights on a graph that they were not trained on."""

from dataclasses import dataclass, replace

import streamlit as st

from explorer.analysis.predictions import METRICS, predictions, score_text, tables
from explorer.analysis.scene import default_node, member_of, scene_of
from explorer.analysis.scores.judgement import judge
from explorer.analysis.tasks.transfer import applied_view, check_fit
from explorer.analysis.view import ModelView, view_of
from explorer.app.lenses.playground.cards import answers_legend, scale, when
from explorer.app.lenses.playground.sentences import verdict_on_new_graph
from explorer.app.session.events import Event, Nothing
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.errors import Refusal
from explorer.experiment.task_specs import NODE
from explorer.figures.predictions import answers_figure
from explorer.graphs import readers, uploads
from explorer.graphs.catalog import gallery
from explorer.graphs.graph import Graph, Role
from explorer.memo import memo

DRAW = "a new draw"


@dataclass
class Upload(State):
    owner = Owner.PAGE
    asked_for: bool = False  # the dialog opens once, on the page's next run


@dataclass(frozen=True)
class AskForFile(Event):
    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Upload).asked_for = True
        visit.changed = True


@dataclass(frozen=True)
class ApplyTo(Event):
    graph: Graph

    def apply(self, visit: Visit, value: str) -> None:
        visit.apply_to(self.graph)


@memo(3)
def _redrawn(graph: Graph, number: int) -> Graph | None:
    other = gallery.redraw(graph, number)
    return other and replace(other, name=f"{graph.name}, draw {number}")


def side(context: PageContext, key: str, title: str, view: ModelView) -> Card:
    original = member_of(view.run.graph, view.member)
    shown = view.run is context.view.run
    scene = scene_of(view.graph, context.node if shown else default_node(original), original)
    figure = answers_figure(view, scene, context.node if shown else None, scale(context))
    for trace in figure["data"]:
        if not shown and trace.get("meta", {}).get("nodes"):  # its nodes are not those of the other pages
            trace |= {
                "customdata": -1 - trace["customdata"],
                "meta": trace["meta"] | {"send": context.on("nothing", Nothing())},
            }
    metric = view.task.metric
    graph = view.run.graph
    note = (
        html("<span>{} on test: <b>{}</b></span>", METRICS[metric], score_text(metric, view.metrics["test"]))
        if metric and "test" in view.metrics
        else ""
    )
    size = f"graph {view.member} of {graph.num_graphs:,}" if graph.num_graphs > 1 else f"{graph.num_nodes:,} nodes"
    footer = answers_legend(context, view) + html("<span>· {}</span>", scene.note or size)
    if found := judge(view):
        low, high = map(found.text, found.interval)
        text = '<span class="whole-line">{:,} scored, 95% interval {}–{}; {} {}</span>'
        footer += html(text, found.size, low.rstrip("%"), high, found.majority.label, found.text(found.majority.score))
    return Card(key, title, figure, note, footer, data=lambda: [*tables(view).values()][-1])  # of what is predicted


def own_model(context: PageContext) -> Board:
    text = "Your model is shown on the data that you gave. For another graph, call explore(model, other_data)."
    return Board(
        "The same weights can run on any graph with the same features.",
        [Row([Card("new", body=message(text))], 0.4)],
        picker=RINGS,
    )


def board(context: PageContext) -> Board:
    visit = context.visit
    run = context.run

    others = {name: graph for name, graph in visit.uploads.items() if graph is not visit.graph}
    toolbar = []
    if _redrawn(run.graph, 1):
        number = context.number("draw", "Draw", "Each number gives another graph from the same generator.", 1, 1, 9999)
        others = {DRAW: _redrawn(run.graph, number.value) or run.graph} | others
    other = None
    if others:
        choice = context.choice("apply to", "Apply to", others.keys(), "A graph with the same features")
        other = others[choice.value]
        toolbar = [choice, *([number] if choice.value == DRAW else [])]
    toolbar.append(context.button("upload", "Upload…", AskForFile(), "Apply the weights to a graph of your own"))

    trained = side(
        context,
        "trained",
        f"Trained on {run.graph.name}",
        view_of(run, context.epoch, min(visit.member, run.graph.num_graphs - 1)),
    )
    try:
        if other is None:
            raise Refusal(f"{run.graph.name} cannot be drawn again. Upload a graph with the same features.")
        view = applied_view(run, other, context.epoch, min(visit.member, other.num_graphs - 1))
    except Refusal as refusal:
        switch = context.switch("Try it on Communities", "communities", task=NODE.name, features="raw", augment="")
        headline = "The same weights can run on any graph with the same features, whatever its size."
        return Board(
            headline,
            [Row([trained, Card("applied", "Another graph", message(str(refusal), switch))])],
            toolbar,
            picker=RINGS,
        )

    if visit.applied_to is None:
        toolbar.append(
            context.button("apply", "Show it on every page", ApplyTo(other), "Until you go back", primary=True)
        )
    elif visit.applied_to.digest != other.digest:
        context.follow_up(ApplyTo(other))
        context.waiting = True
    count = sum(weights.size for weights in view.model.parameters().values())
    headline = html("Without retraining, the same {:,} weights ", count) + "give answers on a graph they never saw."
    if predictions(view).count(Role.TEST):
        said = verdict_on_new_graph(view)
        headline = html(
            "{}, with the same <b>{:,} weights</b> and no retraining, the model {}.", when(context), count, said
        )
    return Board(
        headline, [Row([trained, side(context, "applied", f"Applied to {other.name}", view)])], toolbar, picker=RINGS
    )


def widgets(visit: Visit) -> None:
    if (upload := visit.kept(Upload)).asked_for:
        upload.asked_for = False
        upload_dialog(visit)


@st.dialog("Apply the weights to your own graph")
def upload_dialog(visit: Visit) -> None:
    about = "Any graph file that the Graph page reads, or a table of edges with a table of nodes."
    files = st.file_uploader("A graph with the same features", accept_multiple_files=True, help=about)
    if not st.button("Apply", type="primary", disabled=not files):
        return
    try:
        tables, _ = uploads.read([(file.name, file.getvalue()) for file in files])
        labels = visit.graph.node_labels
        label = labels.name if labels and labels.name in tables.nodes.columns else None
        graph = uploads.build(tables, uploads.capped(readers.guess, tables, label))
        check_fit(visit.graph, graph, visit.experiment)
    except Refusal as refusal:
        visit.notice = str(refusal)
    else:
        name = graph.name
        while name in visit.uploads or name in gallery.GALLERY or name == DRAW:
            name += "′"
        visit.notice = ""
        visit.keep_graph(name, graph)
        visit.set_controls({"apply to": name})
    st.rerun()
