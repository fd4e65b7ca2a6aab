"""The graph that a split lets the model see. Whatever is derived from edges is derived after the split."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from explorer.experiment import Experiment
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.readers import has_structural_features, structural_features
from explorer.graphs.splits.roles import Split
from explorer.graphs.splits.targets import without_answers
from explorer.graphs.transforms.prepare import prepare


def visible(graph: Graph, split: Split, experiment: Experiment) -> tuple[Graph, np.ndarray | None]:
    """The prepared graph, whose own nodes keep their order, and if inductive the side of each of its nodes."""
    graph = without_answers(graph, experiment)
    sides = split.sides
    if cut := not split.messages.all():
        graph = graph.with_edges(split.messages)
    if sides is not None:
        graph = _rescaled(graph, sides == Role.TRAIN)
    if sides is not None and graph.num_graphs == 1:
        return _side_by_side(graph, sides, experiment)
    graph = prepare(_restructured(graph) if cut else graph, experiment)
    if sides is None or graph.virtual_nodes is None:
        return graph, sides
    return graph, sides[np.maximum(np.cumsum(~graph.virtual_nodes) - 1, 0)]  # a virtual node follows its graph


def own_nodes(graph: Graph) -> np.ndarray:
    """Where the original's nodes are in a prepared graph."""
    return np.arange(graph.num_nodes) if graph.virtual_nodes is None else np.flatnonzero(~graph.virtual_nodes)


def _restructured(graph: Graph) -> Graph:
    return replace(graph, x=structural_features(graph)) if has_structural_features(graph) else graph


def _rescaled(graph: Graph, train: np.ndarray) -> Graph:
    """A column standardised over all nodes tells of the held-out ones. Standardise it over the training nodes."""
    x = graph.x
    mean, square = (np.asarray(part.sum(axis=0, dtype=np.float64)) / x.shape[0] for part in (x, x * x))
    columns = np.flatnonzero((abs(mean) < 1e-4) & (abs(square - 1) < 1e-3))
    if not len(columns) or not train.any():
        return graph
    values = (x[:, columns] if isinstance(x, np.ndarray) else x[:, columns].toarray()).astype(np.float64)
    deviation = values[train].std(axis=0)
    values = ((values - values[train].mean(axis=0)) / np.where(deviation > 1e-6, deviation, 1)).astype(np.float32)
    others = np.setdiff1d(np.arange(x.shape[1]), columns)
    if sparse.issparse(x):
        x = sparse.hstack([x[:, others], sparse.csr_array(values)], format="csr")
    else:
        x = np.hstack([x[:, others], values])
    return replace(graph, x=x[:, np.argsort(np.concatenate([others, columns]))])


def _side_by_side(graph: Graph, sides: np.ndarray, experiment: Experiment) -> tuple[Graph, np.ndarray]:
    """Each side is prepared as a graph of its own, with its own virtual node; then nodes return to their places."""
    roles = np.unique(sides)
    parts = [prepare(_restructured(graph.subgraph(np.flatnonzero(sides == role))), experiment) for role in roles]
    sizes = [part.num_nodes for part in parts]
    edges = np.hstack([part.edges + start for part, start in zip(parts, np.cumsum(sizes) - sizes, strict=True)])
    columns = [item.name for item in fields(Graph) if item.metadata.get("per") in ("node", "edge")]
    joined = replace(parts[0], edges=edges, **{name: _joined([getattr(p, name) for p in parts]) for name in columns})
    place = np.full(joined.num_nodes, graph.num_nodes)
    place[own_nodes(joined)] = np.argsort(sides, kind="stable")
    order = np.argsort(place, kind="stable")
    joined = joined.subgraph(order)
    sides = np.repeat(roles, sizes)[order]
    for node in range(graph.num_nodes, joined.num_nodes):
        joined.ids[node] += f" ({Role(sides[node]).name.lower()})"
    return joined, sides


def _joined(parts: list[Any]) -> Any:
    if parts[0] is None:
        return None
    if isinstance(parts[0], Labels):
        return replace(parts[0], values=np.concatenate([part.values for part in parts]))
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)
