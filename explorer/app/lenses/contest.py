"""Models that differ in one setting, trained to the end on the same split and set side by side."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.analysis.predictions import METRICS, score_text
from explorer.analysis.scores.judgement import interval_of
from explorer.analysis.view import view_of
from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Card, html, message, swatch, table
from explorer.app.ui.context import PageContext
from explorer.experiment import Experiment
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.curves import Line, curves
from explorer.figures.theme import ACCENT, CLASSES, WARM
from explorer.graphs.graph import Role
from explorer.training.run import Run

QUICK = 1_500_000  # nodes and edges, times epochs: up to this, a rival trains without being asked
COLOURS = (ACCENT, WARM, CLASSES[2], CLASSES[4])


@dataclass
class Asked(State):
    """For each slow contest that the visitor has started, the graph's digest and the experiment that it is about."""

    owner = Owner.GRAPH
    about: dict[str, tuple[str, Experiment]] = field(default_factory=dict)


@dataclass(frozen=True)
class StartContest(Event):
    key: str

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Asked).about[self.key] = visit.graph.digest, visit.experiment


@dataclass(frozen=True)
class CancelContest(Event):
    key: str

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Asked).about.pop(self.key, None)


def train_to(context: PageContext, run: Run, epoch: int) -> None:
    """Have a run trained to this epoch, and the page drawn again until it is."""
    if context.trains:
        context.registry.resume(run, epoch, context.who)
        context.waiting |= run.epoch < epoch and not run.stopped


def rivals(context: PageContext, key: str, changes: Mapping[str, Mapping[str, Any]]) -> dict[str, Run] | None:
    """A run for each name that can have one, or None until the visitor starts slow ones with `start_button`.

    A quick rival is the very run that the sidebar or a lesson would give. A slow one keeps fewer of its weights.
    """
    graph = context.run.graph
    experiment = context.experiment
    slow = (graph.num_nodes + graph.num_edges) * experiment.epochs > QUICK
    if slow and context.state(Asked).about.get(key) != (graph.digest, experiment):
        return None
    runs = {}
    for name, settings in changes.items():
        is_own = all(getattr(experiment, setting) == value for setting, value in settings.items())
        if run := context.run if is_own else context.companion(until=1 if slow else None, **settings):
            train_to(context, run, run.end)
            runs[name] = run
    return runs


def start_button(context: PageContext, key: str, text: str) -> str:
    return message(text, context.button(key, "Train and compare", StartContest(key), primary=True))


def progress(context: PageContext, key: str, runs: Mapping[str, Run]) -> Any:
    """A bar while any is training, with a way to stop those that were started by the button."""
    if all(run.stopped for run in runs.values()):
        return ""
    done = np.mean([1 if run.stopped else max(run.epoch, 0) / run.end for run in runs.values()])
    stop = context.button(key, "Cancel", CancelContest(key)) if key in context.state(Asked).about else ""
    return html('<progress value="{:.3f}" aria-label="Training"></progress>{}', done, stop)


def held_out(runs: Mapping[str, Run]) -> dict[str, float]:
    """Each one's test score at its best validation epoch; empty until all have finished."""
    if not all(run.stopped for run in runs.values()):
        return {}
    return {name: score for name, run in runs.items() if run.finished and (score := run.scores()["test"]) is not None}


def curves_card(key: str, runs: Mapping[str, Run], note: Any) -> Card:
    first = next(iter(runs.values()))
    split = "val" if len(first.curve("val")) else "test" if len(first.curve("test")) else "train"
    lines = [Line(name, run.curve(split), colour) for (name, run), colour in zip(runs.items(), COLOURS, strict=False)]
    metric = METRIC_SPECS[first.metric or "accuracy"]  # a run names its metric once it has begun
    span = (0, 1) if metric.of_classes else None
    end = max(run.end for run in runs.values())
    figure = curves(lines, end, y_range=span, percent=metric.percent, x_title="epoch")
    side = {"val": "validation", "test": "test", "train": "training"}[split]
    return Card(key, f"{METRICS.get(first.metric or '', 'Score')} on the {side} set", figure, note, grow=1.5)


def scores_table(runs: Mapping[str, Run]) -> str:
    def cells(run: Run) -> list[str]:
        scores = run.scores()
        if run.failure:
            return ["failed", "", "", "", ""]
        each = ("–" if scores[side] is None else score_text(run.metric, scores[side]) for side in ("val", "test"))
        weights = f"{run.snapshots[0].size:,}" if run.snapshots else ""
        return [weights, str(run.best) if run.stopped else f"{max(run.epoch, 0)} of {run.end}…", *each, _interval(run)]

    rows = ([swatch(colour, name), *cells(run)] for (name, run), colour in zip(runs.items(), COLOURS, strict=False))
    return table(["", "weights", "best epoch", "validation", "test", "95% interval"], rows)


def _interval(run: Run) -> str:
    """Of the test score, once that is final."""
    if not run.finished or "test" not in run.metrics[run.best]:
        return "–"
    low, high = (score_text(run.metric, end) for end in interval_of(view_of(run, run.best), Role.TEST))
    return f"{low.rstrip('%')}–{high}"
