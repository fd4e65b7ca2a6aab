"""A graph's counts, and what about it will trouble a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from explorer.graphs.graph import Graph, Labels
from explorer.memo import memo


def summary(graph: Graph) -> dict[str, Any]:
    """What `gnn-explorer inspect` reports."""
    low, high = np.sort(graph.edges, axis=0)
    labels = graph.graph_labels or graph.node_labels or graph.edge_labels
    return {
        "nodes": graph.num_nodes,
        "edges": graph.num_edges,
        "pairs": len(np.unique((low * graph.num_nodes + high)[low != high])),
        "directed": graph.directed,
        "features": graph.num_features,
        "edge_features": graph.num_edge_features,
        "classes": len(labels.classes) if labels else 0,
        "relations": len(graph.relations.classes) if graph.relations else 1,
        "graphs": graph.num_graphs,
        "notes": list(graph.notes),
    }


@dataclass(frozen=True)
class Description:
    degrees: np.ndarray  # [N]: the edges that bring each node a message
    components: np.ndarray  # their sizes, largest first, whichever way the edges point
    labels: Labels | None  # those that the graph's own task predicts
    balance: np.ndarray  # the members of each class
    homophily: float | None  # the share of edges between labelled nodes that join one class
    chance: float | None  # what that would be if the same edge ends were paired at random
    warnings: tuple[str, ...]


def predicted(graph: Graph) -> Labels | None:
    own = {"node": graph.node_labels, "edge": graph.edge_labels}.get(graph.defaults.get("task", ""))
    return own or graph.graph_labels or graph.node_labels or graph.edge_labels


@memo(1)
def describe(graph: Graph) -> Description:
    degrees = np.bincount(graph.arcs[0][1], minlength=graph.num_nodes)
    component = csgraph.connected_components(graph.adjacency, directed=False)[1]
    sizes = np.bincount(component)
    labels = predicted(graph)
    balance = np.zeros(0, dtype=np.int64)
    if labels and labels.classes:
        balance = np.bincount(labels.values[labels.known], minlength=len(labels.classes))
    homophily, chance = _homophily(graph)
    warnings = [*_edge_warnings(graph, degrees, sizes[component] == 1), *_class_warnings(labels, balance)]
    if homophily is not None and chance is not None and chance < 1 and homophily < chance + 0.05 * (1 - chance):
        warnings.append(
            "Neighbours share a class about as rarely as strangers, or more so. Averaging them blurs a node's own "
            "features: compare with the MLP, or use SAGE, which keeps the two apart."
        )
    if graph.num_nodes > 1 and _all_alike(graph.x):
        warnings.append(
            "Every node has the same features, so a mean cannot tell them apart. Augment with degree or cycle counts."
        )
    return Description(degrees, np.sort(sizes)[::-1], labels, balance, homophily, chance, tuple(warnings))


def _homophily(graph: Graph) -> tuple[float | None, float | None]:
    if not (graph.node_labels and graph.node_labels.classes):
        return None, None
    ends = graph.node_labels.values[graph.edges[:, graph.edges[0] != graph.edges[1]]]
    ends = ends[:, (ends >= 0).all(axis=0)]
    if not ends.size:
        return None, None
    return float(np.mean(ends[0] == ends[1])), float(((np.bincount(ends.ravel()) / ends.size) ** 2).sum())


def _all_alike(x: np.ndarray | sparse.csr_array) -> bool:
    spread = x.max(axis=0) - x.min(axis=0)
    return not spread.sum()


def _listed(names: np.ndarray) -> str:
    first = ", ".join(f"“{name[:40]}”" for name in names[:3])
    return f"{first} and {len(names) - 3:,} more" if len(names) > 3 else first


def _edge_warnings(graph: Graph, degrees: np.ndarray, isolated: np.ndarray) -> list[str]:
    warnings = []
    if isolated.any():
        warnings.append(f"Isolated, and so judged by their own features alone: {_listed(graph.captions[isolated])}.")
    deaf = (degrees == 0) & ~isolated & (graph.node_labels.known if graph.node_labels else True)
    if deaf.any():
        warnings.append(f"No edge points at {_listed(graph.captions[deaf])}, so no message reaches them.")
    return warnings


def _class_warnings(labels: Labels | None, balance: np.ndarray) -> list[str]:
    if not (labels and balance.any()):
        return []
    names, warnings = np.array(labels.classes, dtype=object), []
    if np.count_nonzero(balance) == 1:
        return [f"Every label is {_listed(names[balance > 0])}, so there is nothing to tell apart."]
    if (balance == 1).any():
        warnings.append(f"A class of one cannot be both trained on and tested: {_listed(names[balance == 1])}.")
    if (share := balance.max() / balance.sum()) >= 0.75:
        warnings.append(f"Always answering {_listed(names[[balance.argmax()]])} already scores {share:.0%}.")
    return warnings
