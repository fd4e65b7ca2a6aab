"""An explanation as a table, for `run.explain`."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.explain.explanation import Explanation
from explorer.analysis.explain.methods import METHODS
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.graphs.graph import Graph
from explorer.training.tasks import Task
from explorer.training.tasks.edge import EdgeTask


def explanation_table(view: ModelView, node: Any, method: str = "occlusion") -> pd.DataFrame:
    """`source`, `target` and `weight` for each edge that can change the prediction, the greatest weight first.

    `node` is a node's id; a pair of ids where the task scores pairs; or a graph's number where it scores graphs.
    """
    if not isinstance(method, str) or method not in METHODS:
        raise Refusal(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    explanation = Explanation(view, _item(view.task, node))
    weights = explanation.weights(METHODS[method])
    graph = explanation.region.graph
    source, target = graph.ids[graph.edges[:, explanation.edges]]
    table = pd.DataFrame({"source": source, "target": target, "weight": weights})
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def _item(task: Task, asked: Any) -> int:
    graph = task.original
    if isinstance(task, EdgeTask):
        return _pair(task, asked)
    if task.experiment.level != "graph":
        return int(task.own[_node(graph, asked)])
    if not (str(asked).isdecimal() and int(asked) < graph.num_graphs):
        raise Refusal(f"This model scores whole graphs. Give a graph's number, from 0 to {graph.num_graphs - 1}.")
    return int(asked)


def _pair(task: EdgeTask, asked: Any) -> int:
    if not isinstance(asked, tuple | list) or len(asked) != 2:
        raise Refusal("This model scores pairs of nodes. Give two ids, as in explain((source, target)).")
    ends = np.array([[_node(task.original, end)] for end in asked])
    found = (task.pairs == ends).all(axis=0)
    if not task.original.directed:
        found |= (task.pairs == ends[::-1]).all(axis=0)
    if not found.any():
        raise Refusal(f"The task does not score the pair {asked[0]}, {asked[1]}. The table `edges` lists its pairs.")
    return int(found.argmax())


def _node(graph: Graph, asked: Any) -> int:
    name = str(asked.item() if getattr(asked, "ndim", None) == 0 else asked)
    found = np.flatnonzero(graph.ids == name)
    if not len(found):
        raise Refusal(f"{graph.name} has no node {name!r}. Its ids begin {', '.join(graph.ids[:3])}.")
    return int(found[0])
