"""The Playground's own cards: the answers on the graph, the curves, and the embedding map."""

import numpy as np

from explorer.analysis.predictions import METRICS, number_text, predictions
from explorer.analysis.projection import anchors, project
from explorer.analysis.tasks.results import error_of_the_mean, placed
from explorer.analysis.view import ModelView
from explorer.app.pages.stepping import counted
from explorer.app.ui.board import Card, html, joined, swatch
from explorer.app.ui.context import PageContext
from explorer.figures.curves import Line, curves
from explorer.figures.predictions import RAMP, RANKS, Span, answers_figure, embedding_map, span_of
from explorer.figures.theme import ACCENT, CLASSES, CLUSTERS, MUTED, WARM, palette
from explorer.graphs.graph import Labels, Role
from explorer.graphs.splits.targets import targets
from explorer.training.run import Run

TEAL = CLASSES[2]
LEGEND_UP_TO = 10
KINDS = {Role.TRAIN: "training", Role.VAL: "validation", Role.TEST: "held-out"}
SPLITS = {"train": ("train", MUTED), "val": ("validation", TEAL), "test": ("held out", ACCENT)}


def baseline(context: PageContext) -> Run | None:
    """The same experiment without edges. It trains as far as this run has, wherever the playhead is."""
    run = context.run
    if context.experiment.layer == "mlp" or run.metric is None or context.visit.applied_to:
        return None
    no_graph = context.companion(layer="mlp")
    if no_graph is not None:
        train_to(context, no_graph, no_graph.end if run.finished else run.epoch)
    return no_graph


def train_to(context: PageContext, run: Run, epoch: int) -> None:
    """Have a run trained to this epoch, and the page drawn again until it is."""
    context.registry.resume(run, epoch, context.who)
    context.waiting |= run.epoch < epoch and not run.stopped


def when(context: PageContext) -> str:
    """The opening of a sentence about the weights that are shown."""
    return f"At epoch {context.epoch}" if context.epoch else "Untrained"


def things(view: ModelView, count: int = 2) -> str:
    """What the task is about: "members", "edges", "graphs"."""
    noun = view.graph.noun if view.experiment.level == "node" else view.experiment.level
    return (
        noun if count == 1 else "people" if noun == "person" else f"{noun[:-1]}ies" if noun == "entity" else f"{noun}s"
    )


def verdict(view: ModelView, role: Role, kind: str) -> str:
    """How well the model does on these items, to follow "the model"."""
    answers, score = predictions(view), view.metrics[role.name.lower()]
    count = answers.count(role)
    if view.task.metric == "auc":
        return html("ranks a {} edge above a non-edge <b>{:.0%}</b> of the time", kind, score)
    if view.task.metric == "rmse":
        return html("is off by <b>{}</b> (RMSE) on {:,} {} {}", number_text(score), count, kind, things(view, count))
    return html("places <b>{:,} of {:,}</b> {} {} correctly", round(score * count), count, kind, things(view, count))


def headline(context: PageContext, no_graph: Run | None) -> str:
    view, metric = context.view, context.run.metric
    answers = predictions(view)
    if not (role := Role(answers.roles.max())):
        return f"{context.source.name} has no labels that the model knows, so there are predictions but no score."
    if context.visit.applied_to is not None:
        said = verdict(view, role, "hidden" if metric == "auc" else "new")
        return html("{}, on a graph that it never saw, the model {}.", when(context), said)
    said = verdict(view, role, KINDS[role])
    if context.epoch == 0:
        return html("Untrained, the model {}. Press <b>Play</b> to train it.", said)
    if role == Role.TRAIN:
        return html("{}, the model {}; none is held out.", when(context), said)
    text = html("{}, the model {}.", when(context), said)
    if metric == "accuracy":
        labels = counted(answers.count(Role.TRAIN), "label")
        text = html("{}, from <b>{}</b>, the model {}.", when(context), labels, said)
    if metric == "rmse":
        return text + f" Always guessing the mean gives {number_text(error_of_the_mean(answers, role))}."
    if no_graph is not None and no_graph.epoch > 0:
        return text + _without_edges(context, no_graph, role)
    return text


def _without_edges(context: PageContext, no_graph: Run, role: Role) -> str:
    """A result is set against a result, each at its own best epoch. Any other epoch is set against the same epoch."""
    run = context.run
    is_result = run.finished and no_graph.finished and context.epoch == run.best
    epoch = no_graph.best if is_result else min(context.epoch, no_graph.epoch)
    score = no_graph.metrics[epoch][role.name.lower()]
    said = f"{score:.0%}" if run.metric == "auc" else f"{round(score * predictions(context.view).count(role)):,}"
    if epoch != context.epoch:
        said += f" (validation chose epoch {epoch})" if is_result else f" at epoch {epoch}"
    return f" Without {'the edges' if context.experiment.level != 'edge' else 'message passing'}, {said}."


def scale(context: PageContext) -> Span:
    """A number's colour scale, which is that of the graph trained on."""
    return span_of(targets(context.run.graph, context.experiment))


def legend(labels: Labels, span: Span = (0, 1)) -> str:
    if not labels.classes:
        template = '<span>{} {} <i class="ramp" style="background:linear-gradient(90deg,{})"></i> {}</span>'
        return html(template, f"{labels.name}:", number_text(span[0]), ",".join(RAMP), number_text(span[1]))
    shown = labels.classes[:LEGEND_UP_TO]
    more = [f"and {len(labels.classes) - len(shown)} more"] if len(labels.classes) > len(shown) else []
    return joined([*map(swatch, palette(len(shown)), shown), *more])


def keys(*texts: str) -> str:
    return joined(html("<span>{}</span>", text) for text in texts)


def label_text(labels: Labels, item: int) -> str:
    if not labels[[item]].known[0]:
        return "unlabelled"
    return labels.classes[labels.values[item]] if labels.classes else number_text(labels.values[item])


def answers_legend(context: PageContext, view: ModelView) -> str:
    if context.experiment.task == "link":
        return joined(map(swatch, RANKS.values(), RANKS))
    if context.experiment.task == "cluster":
        names = predictions(view).predicted.classes[:LEGEND_UP_TO]
        return joined(map(swatch, palette(len(names), CLUSTERS), names))
    return legend(predictions(view).predicted, scale(context))


def answers_card(context: PageContext) -> Card:
    view, level, title = context.view, context.experiment.level, "Predictions"
    answers = predictions(view)
    kind = "class" if answers.predicted.classes else "number"
    mistakes = ["× wrong, in its true colour"] * (kind == "class")
    if level == "graph":
        assert answers.truth is not None
        sure = f", {answers.confidence[context.member]:.0%} sure" * (kind == "class")
        said, true = (label_text(labels, context.member) for labels in (answers.predicted, answers.truth))
        title, note = f"Graph {context.member}", keys(html("Predicted <b>{}</b>{}; it is {}", said, sure, true))
    elif context.experiment.task == "link":
        title, note = "Held-out edges", keys("colour: how its score ranks", "faint: edges that carry messages")
    elif context.experiment.task == "cluster":
        title, note = "Clusters", keys("paler: less sure")
    elif level == "edge":
        note = keys(f"colour: a held-out edge's predicted {kind}", *mistakes)
    else:
        note = keys(
            f"colour: predicted {kind}", *["paler: less sure"] * (kind == "class"), "■ training node", *mistakes
        )
    figure = answers_figure(view, context.scene, context.node, scale(context))
    return Card("answers", title, figure, note, answers_legend(context, view) + context.scene.note, grow=1.6)


def loss_card(context: PageContext, grow: float = 0.85) -> Card:
    losses = [Line(name, context.run.curve(f"{split}_loss"), colour) for split, (name, colour) in SPLITS.items()]
    return Card("loss", "Loss", curves(losses, context.run.end, now=context.epoch), grow=grow)


def curve_cards(context: PageContext, no_graph: Run | None) -> list[Card]:
    run = context.run
    if run.metric is None:
        return [
            Card(name, title, curves([Line(name, run.curve(f"{name}_loss"), ACCENT)], run.end, now=context.epoch))
            for name, title in (("link", "Link loss"), ("entropy", "Entropy of the assignments"))
        ]
    scores = [Line(name, run.curve(split), colour) for split, (name, colour) in SPLITS.items()]
    note = f"in training, on {run.graph.name}" if context.visit.applied_to else ""
    if no_graph is not None:
        scores.append(Line("no graph", no_graph.curve("test")[: run.epoch + 1], WARM, "dot"))
        note = "no graph: an MLP's held-out score"
    y_range = None if run.metric == "rmse" else (0, 1)
    figure = curves(scores, run.end, now=context.epoch, y_range=y_range, percent=run.metric == "accuracy")
    return [Card("score", METRICS[run.metric], figure, note), loss_card(context)]


def embeddings_card(context: PageContext) -> Card:
    view, scene, depth = context.view, context.scene, context.experiment.depth
    labels, square = scene.graph.node_labels, np.zeros(len(scene.nodes), dtype=bool)
    if context.experiment.task == "node":
        drawn = predictions(view)[placed(view, scene).items]
        labels, square = drawn.truth, drawn.roles == Role.TRAIN
    xy = project(view.embedding(depth)[scene.nodes], anchors(scene.xy, labels))
    note = f"layer {depth}, PCA" + (f", true {'classes' if labels.classes else 'values'}" if labels else "")
    return Card("embeddings", "Embeddings", embedding_map(xy, scene, labels, square, context.node), note, grow=1.2)
