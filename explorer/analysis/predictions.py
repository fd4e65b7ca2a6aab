"""What the model answers for each of the task's items."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from explorer.analysis.view import ModelView
from explorer.experiment.metrics import METRIC_SPECS
from explorer.graphs.graph import Labels, Role
from explorer.inspection.sources import ForeignRun
from explorer.lazy import cached_property
from explorer.memo import memo
from explorer.training.tasks.edge import EdgeTask

ROLE_NAMES = np.array(["unused", "train", "val", "test"], dtype=object)
METRICS = {name: spec.title for name, spec in METRIC_SPECS.items()}


def score_text(metric: str | None, value: float) -> str:
    spec = METRIC_SPECS.get(metric or "")
    if spec is None or not spec.of_classes:
        return number_text(value)
    return f"{value:.0%}" if spec.percent else f"{value:.2f}"


def number_text(value: float) -> str:
    """Three significant digits, or more where the number is whole and long."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


@dataclass(frozen=True)
class Predictions:
    """One entry for each node, pair (`view.task.pairs`) or graph: see `experiment.level`."""

    predicted: Labels  # classes, or numbers
    scores: np.ndarray  # [items, classes], or [items, 1] for a number
    truth: Labels | None
    roles: np.ndarray

    @cached_property
    def probabilities(self) -> np.ndarray:
        """[items, classes]. A number has one column of ones."""
        return softmax(self.scores.astype(np.float64), axis=1)

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(axis=1)

    @property
    def wrong(self) -> np.ndarray:
        """Only a class can be wrong; a number has an error, whose square is in `losses`."""
        if self.truth is None or not self.truth.classes:
            return np.zeros(len(self.roles), dtype=bool)
        return self.truth.known & (self.predicted.values != self.truth.values)

    @cached_property
    def losses(self) -> np.ndarray:
        """Each item's cross-entropy or squared error; 0 where the truth is unknown."""
        if self.truth is None:
            return np.zeros(len(self.roles))
        if self.truth.classes:
            logs = log_softmax(self.scores.astype(np.float64), axis=1)
            losses = -logs[np.arange(len(logs)), self.truth.values]
        else:
            losses = (self.predicted.values.astype(np.float64) - self.truth.values) ** 2
        return np.where(self.truth.known, losses, 0)

    def __getitem__(self, items: Any) -> "Predictions":
        truth = None if self.truth is None else self.truth[items]
        return Predictions(self.predicted[items], self.scores[items], truth, self.roles[items])

    def count(self, role: Role) -> int:
        return int((self.roles == role).sum())


@memo(1)
def predictions(view: ModelView) -> Predictions:
    return predictions_from(view, view.outputs)


def predictions_from(view: ModelView, scores: np.ndarray) -> Predictions:
    """These scores of all the task's items, as answers."""
    task = view.task
    if len(scores) != len(task.roles):  # without labels the items are nodes, so each takes its graph's row
        scores = np.repeat(scores, np.diff(task.graph.starts), axis=0)
    return answers_for(view, scores, slice(None))


def answers_for(view: ModelView, scores: np.ndarray, items: slice | np.ndarray) -> Predictions:
    truth = view.task.labels[items] if view.task.labels else None
    if classes := _classes(view, scores.shape[1]):
        predicted = Labels(np.where(_answered(view)[items], scores.argmax(axis=1), -1), classes)
    else:
        values = np.where(_answered(view)[items], scores[:, 0], np.float32(np.nan))
        predicted = Labels(values, name=truth.name if truth else "output")
    return Predictions(predicted, scores, truth, view.task.roles[items])


def _classes(view: ModelView, width: int) -> tuple[str, ...]:
    """What the columns of the scores stand for. None, if there is one number."""
    if view.task.labels:
        return view.task.labels.classes
    noun = "output" if isinstance(view.run, ForeignRun) else "cluster"
    return tuple(f"{noun} {k + 1}" for k in range(width)) if width > 1 else ()


@memo(1)
def _answered(view: ModelView) -> np.ndarray:
    """Somebody's model of a typed graph answers for the type of node that has labels, and for no other."""
    labels = view.task.labels
    types = view.task.graph.node_types
    if isinstance(view.run, ForeignRun) and view.experiment.level == "node" and labels and types:
        return np.isin(types.values, types.values[labels.known])
    return np.ones(len(view.task.roles), dtype=bool)


@memo(1)
def scores_of_member(view: ModelView) -> np.ndarray:
    """[N, C] for the nodes of the graph shown, without a pass over the whole collection where that can be helped."""
    starts = view.task.graph.starts
    if view.graph is view.task.graph or view.task.labels is None:
        return predictions(view).scores[starts[view.member] : starts[view.member + 1]]
    return view.model.predict(view.inputs)


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`nodes.csv`, and `edges.csv` or `graphs.csv` where those are what is predicted. Virtual nodes are in none."""
    task = view.task
    answers = predictions(view)
    graph = task.original
    nodes = {"node": graph.ids, "label": graph.node_labels.text() if graph.node_labels else ""}
    names = {"name": graph.captions}
    has_chances = answers.truth is not None or not isinstance(view.run, ForeignRun)  # or it may be an embedding
    chances = _probability_columns(answers) if has_chances else {}
    said = {
        "role": ROLE_NAMES[answers.roles],
        "prediction": _cells(answers.predicted),
        "confidence": np.where(answers.predicted.known & bool(answers.predicted.classes), answers.confidence, np.nan),
    }
    if isinstance(task, EdgeTask):
        side = "unused" if task.split.sides is None else ROLE_NAMES[task.split.sides]
        frame = pd.DataFrame(nodes | {"role": side, "prediction": "", "confidence": np.nan} | names)
        return {"nodes.csv": frame, "edges.csv": _edges(task, answers)}
    if view.experiment.level == "node":
        label = {"label": _cells(answers.truth[task.own])} if answers.truth else {}
        own = _rows(said, task.own)
        return {"nodes.csv": pd.DataFrame(nodes | label | own | names | _rows(chances, task.own))}
    assert answers.truth is not None
    return {
        "nodes.csv": pd.DataFrame(nodes | _rows(said, graph.graph_of) | names | _rows(chances, graph.graph_of)),
        "graphs.csv": pd.DataFrame({"graph": range(graph.num_graphs), "label": _cells(answers.truth)} | said | chances),
    }


def _probability_columns(answers: Predictions) -> dict[str, np.ndarray]:
    chances = np.where(answers.predicted.known[:, None], answers.probabilities, np.nan)
    return {f"p_{name}": chances[:, k] for k, name in enumerate(answers.predicted.classes)}


def _rows(columns: dict[str, np.ndarray], rows: np.ndarray | None) -> dict[str, np.ndarray]:
    return {name: column[rows] for name, column in columns.items()}


def _cells(labels: Labels) -> np.ndarray:
    return labels.text() if labels.classes else labels.values


def _edges(task: EdgeTask, answers: Predictions) -> pd.DataFrame:
    """`score` is a link's probability, the predicted class's, or the predicted number."""
    graph = task.original
    role = ROLE_NAMES[task.roles]
    unscored = np.flatnonzero(task.split.roles == Role.UNUSED)
    role[unscored] = np.where(task.split.messages[unscored], "message", "cut")
    columns: dict[str, Any] = {"source": graph.ids[task.pairs[0]], "target": graph.ids[task.pairs[1]], "role": role}
    if task.experiment.task_spec.draws_non_edges:
        columns |= {"label": task.labels.values, "score": answers.probabilities[:, 1]}
    else:
        score = answers.confidence if task.labels.classes else answers.predicted.values
        columns |= {"label": _cells(task.labels), "score": score, "prediction": _cells(answers.predicted)}
    if graph.relations and task.kinds is not None:
        columns["relation"] = np.array(graph.relations.classes, dtype=object)[task.kinds]
    columns["source_name"], columns["target_name"] = graph.captions[task.pairs]
    return pd.DataFrame(columns)
