"""What the model answers for each of the task's items."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from explorer.analysis.view import ModelView
from explorer.experiment.metrics import METRIC_SPECS
from explorer.graphs.graph import Labels, Role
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
    return _answers(view, view.outputs, slice(None))


def _answers(view: ModelView, scores: np.ndarray, items: slice | list[int]) -> Predictions:
    truth = view.task.labels[items] if view.task.labels else None
    roles = view.task.roles[items]
    if truth and not truth.classes:
        return Predictions(Labels(scores[:, 0], name=truth.name), scores, truth, roles)
    classes = truth.classes if truth else tuple(f"cluster {k + 1}" for k in range(scores.shape[1]))
    return Predictions(Labels(scores.argmax(axis=1), classes), scores, truth, roles)


@dataclass(frozen=True)
class NodeFacts:
    lines: dict[str, str]  # such as {"label": "Officer", "predicted": "Mr. Hi, 61%"}
    longest: int  # letters that a line may need, for any node at any epoch


def node_facts(view: ModelView, node: int) -> NodeFacts:
    """The label of a node of the graph shown, and its prediction where nodes are what the model predicts."""
    graph = view.graph
    if graph.virtual_nodes is not None and graph.virtual_nodes[node]:
        return NodeFacts({"label": "none"}, len("none"))
    label = graph.node_labels[[node]] if graph.node_labels else None
    answer = None
    if view.experiment.level == "node":
        item = view.task.graph.starts[view.member] + node
        answer = _answers(view, view.node_outputs[[node]], [item])
        label = answer.truth or label
    lines, longest = {}, 0
    if label is not None:
        lines["label"], longest = _label_text(label), _longest(label)
    if answer is not None:
        sure = f", {answer.confidence[0]:.0%}" if answer.predicted.classes else ""
        lines["predicted"] = _label_text(answer.predicted) + sure
        longest = max(longest, _longest(answer.predicted) + len(", 100%"))
    return NodeFacts(lines, longest)


def _label_text(label: Labels) -> str:
    if not label.known[0]:
        return "none"
    return label.text()[0] if label.classes else number_text(label.values[0])


def _longest(labels: Labels) -> int:
    return max(map(len, [*labels.classes, "none"])) if labels.classes else len("-0.0123")


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`nodes.csv`, and `edges.csv` or `graphs.csv` where those are what is predicted. Virtual nodes are in none."""
    task, answers = view.task, predictions(view)
    graph = task.original
    nodes = {"node": graph.ids, "label": graph.node_labels.text() if graph.node_labels else ""}
    names = {"name": graph.captions}
    chances = _probability_columns(answers)
    said = {
        "role": ROLE_NAMES[answers.roles],
        "prediction": _cells(answers.predicted),
        "confidence": answers.confidence if answers.predicted.classes else np.full(len(answers.roles), np.nan),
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
    return {f"p_{name}": answers.probabilities[:, k] for k, name in enumerate(answers.predicted.classes)}


def _rows(columns: dict[str, np.ndarray], rows: np.ndarray | None) -> dict[str, np.ndarray]:
    return {name: column[rows] for name, column in columns.items()}


def _cells(labels: Labels) -> np.ndarray:
    return labels.text() if labels.classes else labels.values


def _edges(task: EdgeTask, answers: Predictions) -> pd.DataFrame:
    """`score` is a link's probability, the predicted class's, or the predicted number."""
    graph, role = task.original, ROLE_NAMES[task.roles]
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
