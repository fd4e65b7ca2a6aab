"""A run's repeats in the app. They train one after another, once the run itself has finished."""

from dataclasses import dataclass, field

import numpy as np

from explorer.analysis.scores.judgement import retrains
from explorer.app.lenses.contest import train_to
from explorer.app.session.owners import Owner, State
from explorer.app.ui.context import PageContext
from explorer.experiment import Experiment
from explorer.graphs.experiments.related import repeated_over, repeats_of, without_edges
from explorer.training.run import held_out


@dataclass
class FinishedRepeats(State):
    """Their scores, so that the server may forget the runs. A run that failed has NaN."""

    owner = Owner.GRAPH
    shareable = True
    scores: dict[tuple[str, Experiment], float] = field(default_factory=dict)  # by the graph's digest


@dataclass(frozen=True)
class Repeats:
    count: int
    over: str  # "seeds", "folds" or "given splits"
    scores: list[float]  # of those that have finished, each at its own best epoch
    edgeless: list[float]  # of the model without edges; empty until it has been through them all

    @property
    def complete(self) -> bool:
        return len(self.scores) == self.count

    @property
    def failed(self) -> int:
        return int(np.isnan(self.scores).sum())


def repeats(context: PageContext) -> Repeats | None:
    """None if the run is not repeated."""
    run = context.run
    if not retrains(context.view) or not (others := repeats_of(run.graph, run.experiment)):
        return None
    count = 1 + len(others)
    scores: list[float] = []
    edgeless = list(run.edgeless_scores)
    if run.finished:
        scores = [run.held_out_score, *map(held_out, run.repeat_scores)]
        scores += _scores(context, others[len(run.repeat_scores) :])
    if len(scores) == count and not edgeless and (first := without_edges(run.graph, run.experiment)):
        edgeless = _scores(context, [first, *repeats_of(run.graph, first)])
    has_edgeless = len(edgeless) == count and np.isfinite(edgeless).all()
    return Repeats(count, repeated_over(run.graph, run.experiment), scores, edgeless if has_edgeless else [])


def _scores(context: PageContext, experiments: list[Experiment]) -> list[float]:
    """Those of the first experiments that have finished. The next one is being trained."""
    graph = context.run.graph
    known = context.cache(FinishedRepeats).scores
    scores = []
    for experiment in experiments if context.trains else ():
        key = (graph.digest, experiment)
        if key not in known:
            run = context.registry.want(graph, experiment, scrubbable=False, who=context.who)
            train_to(context, run, run.end)
            if not run.stopped:
                break
            known[key] = np.nan if run.failure else run.held_out_score
        scores.append(known[key])
    return scores
