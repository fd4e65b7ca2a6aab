"""How well the model does, in words."""

from explorer.analysis.predictions import number_text, predictions, score_text
from explorer.analysis.scores.judgement import majority, scored_role
from explorer.analysis.view import ModelView
from explorer.app.lenses.edgeless import trained_score
from explorer.app.lenses.playground.cards import things, when
from explorer.app.lenses.stepping import counted
from explorer.app.ui.board import html
from explorer.app.ui.context import PageContext
from explorer.experiment.metrics import ACCURACY, METRIC_SPECS, RMSE
from explorer.graphs.graph import Role

KINDS = {Role.TRAIN: "training", Role.VAL: "validation", Role.TEST: "held-out"}


def verdict(view: ModelView, role: Role, kind: str) -> str:
    """How well the model does on these items, to follow "the model"."""
    metric = METRIC_SPECS[view.task.metric or ""]
    score = view.metrics[role.name.lower()]
    count = predictions(view).count(role)
    items = f"{kind} {things(view, count)}"
    if view.experiment.task_spec.draws_non_edges:
        return html("ranks a {} edge above a non-edge <b>{:.0%}</b> of the time", kind, score)
    if metric is RMSE:
        return html("is off by <b>{}</b> (RMSE) on {:,} {}", number_text(score), count, items)
    if metric is ACCURACY:
        return html("places <b>{:,} of {:,}</b> {} correctly", round(score * count), count, items)
    return html("scores <b>{}</b> ({}) on {:,} {}", score_text(metric.name, score), metric.phrase, count, items)


def verdict_on_new_graph(view: ModelView) -> str:
    return verdict(view, Role.TEST, "hidden" if view.experiment.task_spec.draws_non_edges else "new")


def no_score(context: PageContext) -> str:
    if context.own_run:
        return "Your data has no labels that fit the model's output, so there are outputs and embeddings but no score."
    return f"{context.source.name} has no labels that the model knows, so there are predictions but no score."


def headline(context: PageContext) -> str:
    view = context.view
    if not (role := scored_role(view.task)):
        return no_score(context)
    if context.visit.applied_to is not None:
        return html("{}, on a graph that it never saw, the model {}.", when(context), verdict_on_new_graph(view))
    said = verdict(view, role, KINDS[role])
    if context.epoch == 0 and not context.own_run:
        return html("Untrained, the model {}. Press <b>Play</b> to train it.", said)
    if role == Role.TRAIN:
        return html("{}, the model {}; none is held out.", when(context), said)
    text = html("{}, the model {}.", when(context), said)
    if view.task.metric == RMSE.name:
        return text + f" Always guessing the mean gives {number_text(majority(view.task, role).score)}."
    if view.task.metric == ACCURACY.name and not context.own_run:
        labels = counted(predictions(view).count(Role.TRAIN), "label")
        text = html("{}, from <b>{}</b>, the model {}.", when(context), labels, said)
    return text + _without_edges(context, role)


def _without_edges(context: PageContext, role: Role) -> str:
    """In the same units as the verdict."""
    found = trained_score(context)
    if found is None or not found.epoch:
        return ""
    view = context.view
    if view.experiment.task_spec.draws_non_edges:
        said = f"{found.score:.0%}"
    elif view.task.metric == ACCURACY.name:
        said = f"{round(found.score * predictions(view).count(role)):,}"
    else:
        said = score_text(view.task.metric, found.score)
    if found.epoch != context.epoch:
        said += f" (validation chose epoch {found.epoch})" if found.is_best else f" at epoch {found.epoch}"
    return f" Without {'message passing' if view.experiment.level == 'edge' else 'the edges'}, {said}."
