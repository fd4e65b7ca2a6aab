"""The model without edges, for any page: trained beside a built-in run, or else the same weights with the edges cut."""

from typing import NamedTuple

from explorer.analysis.predictions import Predictions, predictions
from explorer.analysis.scores.judgement import retrains, score_with_edges_cut, scored_role, with_edges_cut
from explorer.analysis.view import view_of
from explorer.app.lenses.contest import train_to
from explorer.app.ui.context import PageContext
from explorer.graphs.experiments.related import without_edges
from explorer.training.run import Run


class TrainedScore(NamedTuple):
    score: float
    epoch: int
    is_best: bool  # validation chose that epoch


def edgeless_run(context: PageContext) -> Run | None:
    """The same experiment without edges. It trains as far as this run has, wherever the playhead is."""
    run = context.run
    if not (context.trains and retrains(context.view)):
        return None
    if (experiment := without_edges(run.graph, run.experiment)) is None:
        return None
    other = context.registry.want(run.graph, experiment, who=context.who)
    train_to(context, other, other.end if run.finished else run.epoch)
    return other


def _epoch_to_compare(context: PageContext, other: Run) -> tuple[int, bool]:
    """A result is set against a result, each at its own best epoch. Any other epoch is set against the same epoch."""
    run = context.run
    is_result = run.finished and other.finished and context.epoch == run.best
    return (other.best if is_result else min(context.epoch, other.epoch)), is_result


def trained_score(context: PageContext) -> TrainedScore | None:
    other = edgeless_run(context)
    if other is None or other.epoch < 0:
        return None
    epoch, is_best = _epoch_to_compare(context, other)
    return TrainedScore(other.metrics[epoch][scored_role(context.view.task).name.lower()], epoch, is_best)


def edgeless_score(context: PageContext) -> float | None:
    """None until it is ready, or where there is no such model."""
    run = context.run
    if not retrains(context.view):
        return context.compute(score_with_edges_cut, seconds=context.seconds(1, whole=True)).value
    if found := trained_score(context):
        return found.score if found.is_best or found.epoch == context.epoch or context.playing else None
    return run.edgeless_scores[0] if run.edgeless_scores and context.epoch == run.best else None


def edgeless(context: PageContext) -> Predictions | None:
    """Its answers for the same items as the view's. None until they are ready, or where there is no such model."""
    if not retrains(context.view):
        return context.compute(with_edges_cut, seconds=context.seconds(1, whole=True)).value
    other = edgeless_run(context)
    if other is None or other.epoch < 0:
        return None
    return predictions(view_of(other, other.snap(_epoch_to_compare(context, other)[0])))
