"""One score beside what it must beat, and sentences on whatever makes it doubtful."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.analysis.predictions import Predictions, predictions, predictions_from, score_text
from explorer.analysis.scores.interval import interval
from explorer.analysis.scores.leaks import Restatement, restating_feature
from explorer.analysis.view import ModelView
from explorer.experiment.metrics import METRIC_SPECS, MetricSpec
from explorer.graphs.graph import Role
from explorer.graphs.readers import has_structural_features
from explorer.inspection.builtin import AppliedRun
from explorer.inspection.seam import Inputs, Offer, scored
from explorer.memo import memo
from explorer.training.tasks import Task

PARTS = {Role.TRAIN: "training", Role.VAL: "validation", Role.TEST: "test"}
TIE = 1e-6


class Baseline(NamedTuple):
    label: str  # heads its number
    phrase: str  # follows "no better than"
    score: float


class Doubt(NamedTuple):
    label: str  # a few words
    sentence: str


@dataclass(frozen=True)
class Judgement:
    metric: MetricSpec
    role: Role  # the part that is scored: the test set, or else the last that there is
    size: int
    score: float
    interval: tuple[float, float]  # 95%
    majority: Baseline
    without_edges: Baseline | None
    only_class: str | None  # what it calls every item of that part, if it calls them all the same
    restatement: Restatement | None

    @property
    def baselines(self) -> list[Baseline]:
        return [self.majority, *([self.without_edges] if self.without_edges else [])]

    def text(self, score: float) -> str:
        return score_text(self.metric.name, score)

    @property
    def doubts(self) -> list[Doubt]:
        """The gravest first."""
        found = []
        if self.restatement:
            found.append(Doubt("a feature restates the label", self.restatement.sentence))
        if self.only_class is not None:
            sentence = f"The model predicts one class, “{self.only_class}”, for the whole {PARTS[self.role]} set."
            found.append(Doubt("predicts one class", sentence))
        return found + [doubt for baseline in self.baselines if (doubt := self._against(baseline))]

    def _against(self, baseline: Baseline) -> Doubt | None:
        ours, theirs = self.text(self.score), self.text(baseline.score)
        numbers = f"{PARTS[self.role]} {self.metric.phrase} {ours} against {theirs}"
        if self.metric.sign * (self.score - baseline.score) <= TIE:
            label = f"no better than {baseline.phrase}"
            return Doubt(label, f"The model is {label}: {numbers}.")
        if self.interval[0] <= baseline.score <= self.interval[1]:
            label = f"not clearly better than {baseline.phrase}"
            return Doubt(label, f"The model is {label}: {numbers}, which is inside its 95% interval.")
        return None


def scored_role(task: Task) -> Role:
    """UNUSED if nothing is scored."""
    return Role(task.roles.max()) if task.labels is not None and task.metric else Role.UNUSED


def judge(view: ModelView, without_edges: float | None = None) -> Judgement | None:
    """The view's score on the last part of its split. None if it has no score.

    `without_edges` is the score there of the model without edges, which the caller trains or cuts: see `retrains`.
    """
    task = view.task
    role = scored_role(view.task)
    if not role:
        return None
    answers = predictions(view)[task.roles == role]
    return Judgement(
        METRIC_SPECS[task.metric or ""],
        role,
        size=len(answers.roles),
        score=view.metrics[role.name.lower()],
        interval=interval_of(view, role),
        majority=majority(task, role),
        without_edges=None if without_edges is None else Baseline(*edgeless_names(view), without_edges),
        only_class=None if view.experiment.task_spec.draws_non_edges else _only_class(answers),
        restatement=restating_feature(task),
    )


@memo(3)
def interval_of(view: ModelView, role: Role) -> tuple[float, float]:
    answers = predictions(view)[view.task.roles == role]
    return interval(view.task.metric or "", view.metrics[role.name.lower()], answers)


def _only_class(answers: Predictions) -> str | None:
    said = answers.predicted
    if not said.classes or len(said.values) < 2 or np.ptp(said.values):
        return None
    return said.classes[said.values[0]]


@memo(3)
def majority(task: Task, role: Role) -> Baseline:
    """The score of one answer for all: the commonest training class, or the training mean.

    On a graph that nothing was trained on, the scored items themselves give that answer.
    """
    labels = task.labels
    assert labels is not None
    known = labels.values[task.roles == (Role.TRAIN if Role.TRAIN in task.roles else role)]
    if labels.classes:
        answer = np.arange(len(labels.classes)) == np.bincount(known).argmax()
        names = ("commonest class", "the commonest class")
    else:
        answer = np.array([known.mean(dtype=np.float64)])
        names = ("the mean", "guessing the mean")
    if task.experiment.task_spec.draws_non_edges:
        names = ("chance", "chance")
    answers = np.tile(answer.astype(np.float32), (len(task.roles), 1))
    return Baseline(*names, scored(task, answers)[role.name.lower()])


def retrains(view: ModelView) -> bool:
    """Whether the model without edges is trained anew. Otherwise it is this model, with the edges cut."""
    return view.info.offers(Offer.RETRAINING) and not isinstance(view.run, AppliedRun)


def edgeless_names(view: ModelView) -> tuple[str, str]:
    """A label and a phrase. A model that passes no messages may still learn of the edges by other ways."""
    if not retrains(view):
        return "same weights, edges cut", "its own weights with the edges cut"
    settings = view.settings
    derived = settings.augment or has_structural_features(view.task.original)
    if derived or settings.has_clusters or settings.level == "edge":
        return "without message passing", "the model without message passing"
    return "without edges", "the model without edges"


def why_no_edgeless(view: ModelView) -> str:
    """Why there is no model without edges to compare with. Empty if there may be one."""
    if not view.info.offers(Offer.RETRAINING):
        return view.info.why_not(Offer.CUTS)
    return "" if view.settings.layer_spec.passes_messages else "This is itself the model without edges."


@memo(1)
def with_edges_cut(view: ModelView) -> Predictions | None:
    """What these weights answer when every edge is gone. None if the model cannot run so."""
    if why_no_edgeless(view):
        return None
    try:
        scores = view.model.predict(Inputs(cut=np.arange(view.task.graph.num_edges)))
    except (RuntimeError, IndexError, ValueError):  # somebody's own code may need at least one edge
        return None
    return predictions_from(view, scores) if np.isfinite(scores).all() else None


def score_with_edges_cut(view: ModelView) -> float | None:
    role = scored_role(view.task)
    if not role or (answers := with_edges_cut(view)) is None:
        return None
    return scored(view.task, answers.scores)[role.name.lower()]
