"""DiffPool's clusters, and how good they are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.analysis.view import Trace, View
from explorer.graphs.graph import Graph
from explorer.memo import memo


@dataclass(frozen=True, eq=False)
class Clusters:
    """One level of one graph."""

    shares: np.ndarray  # [N, K]: how much of each of the graph's own nodes ends in each cluster
    adjacency: np.ndarray  # [K, K]: the pooled graph

    @cached_property
    def strongest(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

    @property
    def confidence(self) -> np.ndarray:
        return self.shares.max(axis=1)

    @cached_property
    def in_use(self) -> np.ndarray:
        return np.unique(self.strongest)


def _shares(trace: Trace, graph_of: np.ndarray) -> list[np.ndarray]:
    """For each level, S₁ S₂ … of each node's own graph."""
    levels = [trace["pool.1.assignment"]]
    while (name := f"pool.{len(levels) + 1}.assignment") in trace:
        levels.append(np.einsum("nk,nkl->nl", levels[-1], trace[name][graph_of]))
    return levels


@memo(1)
def by_level(view: View) -> list[Clusters]:
    shares = _shares(view.trace, np.zeros(view.graph.num_nodes, dtype=int))
    return [Clusters(s, view.trace[f"pool.{level}.adjacency"][0]) for level, s in enumerate(shares, start=1)]


def modularity(graph: Graph, cluster: np.ndarray) -> float:
    """Newman's, with weights and without direction."""
    weights = np.ones(graph.num_edges) if graph.weights is None else graph.weights.astype(np.float64)
    if not (total := weights.sum()):
        return 0.0
    ends = cluster[graph.edges]
    degree = np.bincount(ends.ravel(), np.tile(weights, 2))
    return float(weights[ends[0] == ends[1]].sum() / total - ((degree / (2 * total)) ** 2).sum())


def tables(view: View) -> dict[str, pd.DataFrame]:
    if not view.experiment.has_clusters:
        return {}
    graph, batch = view.task.graph, view.whole()
    graph_of = batch.graph_of.numpy()
    trace = view.forward(batch=batch, keep=lambda name: name.endswith("assignment"), readable=False)
    frames = [
        pd.DataFrame(
            {"graph": graph_of, "level": level, "node": graph.ids, "cluster": s.argmax(1) + 1, "weight": s.max(1)}
        )
        for level, s in enumerate(_shares(trace, graph_of), start=1)
    ]
    return {"clusters.csv": pd.concat(frames).sort_values(["graph", "level"], kind="stable")}
