"""The label and the prediction of nodes, in words, as the transport bar shows them."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.predictions import answers_for, number_text, scores_of_member
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Labels

PERCENTS = np.array([*(f", {percent}%" for percent in range(101)), ""], dtype=object)


@dataclass(frozen=True)
class NodeFacts:
    lines: dict[
        str, list[np.ndarray]
    ]  # each line in pieces, such as the class and ", 61%", with an entry for each node
    longest: int  # letters that a line may need, for any node at any epoch

    def of(self, index: int) -> dict[str, str]:
        """Such as {"label": "Officer", "predicted": "Mr. Hi, 61%"}."""
        lines = {name: "".join(piece[index] for piece in pieces) for name, pieces in self.lines.items()}
        return {name: text for name, text in lines.items() if text}


def facts_of(view: ModelView, nodes: np.ndarray) -> NodeFacts:
    """The labels of these nodes of the graph shown, and their predictions where nodes are what the model predicts."""
    graph = view.graph
    is_virtual = np.zeros(len(nodes), dtype=bool) if graph.virtual_nodes is None else graph.virtual_nodes[nodes]
    label = graph.node_labels[nodes] if graph.node_labels else None
    answer = None
    if view.experiment.level == "node":
        items = view.task.graph.starts[view.member] + nodes
        answer = answers_for(view, scores_of_member(view)[nodes], items)
        label = answer.truth or label
    lines = {}
    longest = 0
    if label is not None:
        lines["label"] = [np.where(is_virtual, "none", _texts(label))]
        longest = _longest(label)
    if answer is not None:
        has_chance = answer.predicted.known & bool(answer.predicted.classes) & np.isfinite(answer.confidence)
        percent = np.where(has_chance, np.round(100 * answer.confidence), -1).astype(int)
        lines["predicted"] = [
            np.where(is_virtual, "", piece) for piece in (_texts(answer.predicted), PERCENTS[percent])
        ]
        longest = max(longest, _longest(answer.predicted) + len(", 100%"))
    return NodeFacts(lines, longest)


def _texts(labels: Labels) -> np.ndarray:
    texts = labels.text() if labels.classes else np.array(list(map(number_text, labels.values)), dtype=object)
    return np.where(labels.known, texts, "none")


def _longest(labels: Labels) -> int:
    return max(map(len, [*labels.classes, "none"])) if labels.classes else len("-0.0123")
