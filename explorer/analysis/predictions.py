"""What the model answers for each of the task's items."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from explorer.analysis.view import View
from explorer.graphs.graph import Labels, Role
from explorer.memo import memo

ROLE_NAMES = np.array(["unused", "train", "val", "test"], dtype=object)


@dataclass(frozen=True)
class Predictions:
    """One entry for each node, or for each graph where the task is about graphs."""

    predicted: Labels
    probabilities: np.ndarray  # [items, classes]
    truth: Labels | None
    roles: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(axis=1)

    @property
    def wrong(self) -> np.ndarray:
        if self.truth is None:
            return np.zeros(len(self.roles), dtype=bool)
        return self.truth.known & (self.predicted.values != self.truth.values)

    def count(self, role: Role) -> int:
        return int((self.roles == role).sum())


@memo(1)
def predictions(view: View) -> Predictions:
    truth, scores = view.task.labels, view.outputs
    classes = truth.classes if truth else tuple(f"cluster {k + 1}" for k in range(scores.shape[1]))
    return Predictions(Labels(scores.argmax(axis=1), classes), softmax(scores, axis=1), truth, view.task.roles)


def tables(view: View) -> dict[str, pd.DataFrame]:
    """`nodes.csv`, and for a task about graphs `graphs.csv`, which then holds the predictions."""
    graph, answers = view.task.graph, predictions(view)
    nodes = {"node": graph.ids, "label": graph.node_labels.text() if graph.node_labels else ""}
    said = {
        "role": ROLE_NAMES[answers.roles],
        "prediction": answers.predicted.text(),
        "confidence": answers.confidence,
    }
    if view.experiment.task != "graph":
        return {"nodes.csv": pd.DataFrame(nodes | said)}
    assert answers.truth is not None
    return {
        "nodes.csv": pd.DataFrame(nodes | {name: column[graph.graph_of] for name, column in said.items()}),
        "graphs.csv": pd.DataFrame({"graph": range(graph.num_graphs), "label": answers.truth.text(), **said}),
    }
