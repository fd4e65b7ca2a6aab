"""Typed graphs: their schema, each relation's matrix, and what the model loses without it."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph, Labels
from explorer.inspection.relations import RelationMatrices, relation_matrices
from explorer.inspection.seam import Inputs, scored
from explorer.memo import memo

MOST_REMOVED = 120  # relations, the commonest first: each costs an evaluation


@memo(1)
def relations_of(graph: Graph) -> Labels:
    """A plain graph has one relation."""
    return graph.relations or Labels(np.zeros(graph.num_edges, dtype=np.int64), ("edge",), "relation")


@memo(1)
def types_of(graph: Graph) -> Labels:
    return graph.node_types or Labels(np.zeros(graph.num_nodes, dtype=np.int64), (graph.noun,), "type")


@memo(1)
def sizes(labels: Labels) -> np.ndarray:
    return np.bincount(labels.values[labels.known], minlength=len(labels.classes))


def commonest(labels: Labels) -> np.ndarray:
    return np.argsort(-sizes(labels), kind="stable")


@memo(1)
def schema(graph: Graph) -> np.ndarray:
    """[S, 4]: each source type, relation and target type that occurs, and its edges; the commonest first."""
    ends = types_of(graph).values[graph.edges]
    source, target = ends if graph.directed else np.sort(ends, axis=0)
    shape = (len(types_of(graph).classes), len(relations_of(graph).classes), len(types_of(graph).classes))
    triples = np.stack([source, relations_of(graph).values, target])
    keys, counts = np.unique(np.ravel_multi_index(tuple(triples[:, (triples >= 0).all(0)]), shape), return_counts=True)
    return np.column_stack([*np.unravel_index(keys, shape), counts])[np.argsort(-counts, kind="stable")]


@memo(1)
def same_class(graph: Graph) -> np.ndarray:
    """For each relation, the share of its edges between labelled nodes that stay in one class; NaN if it has none."""
    relations = relations_of(graph)
    labels = graph.node_labels
    count = len(relations.classes)
    if not (labels and labels.classes):
        return np.full(count, np.nan)
    ends = labels.values[graph.edges]
    known = (ends >= 0).all(axis=0) & relations.known
    alike, total = (
        np.bincount(relations.values[each], minlength=count) for each in (known & (ends[0] == ends[1]), known)
    )
    return np.where(total > 0, alike / np.maximum(total, 1), np.nan)


@memo(2)
def matrices(view: ModelView, layer: int) -> RelationMatrices | None:
    """None if this layer has no matrix for each relation."""
    return relation_matrices(view.model, view.info.layer(layer), view.task.relations)


def likeness(weights: np.ndarray) -> np.ndarray:
    """The cosine between each pair of matrices."""
    flat = weights.reshape(len(weights), -1).astype(np.float64)
    flat /= np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-300)
    return flat @ flat.T


def multiple(weights: np.ndarray) -> tuple[int, int, float]:
    """Of two matrices made from one basis: which is the smaller, which the larger, and the first over the second."""
    smaller, larger = np.argsort(np.linalg.norm(weights, axis=(1, 2))).tolist()
    return smaller, larger, float((weights[smaller] * weights[larger]).sum() / max((weights[larger] ** 2).sum(), 1e-30))


def with_inverse(view: ModelView, relation: int) -> list[int]:
    """One of the graph's own relations and, where the model has it, its inverse."""
    graph = view.task.original
    if view.experiment.inverse and graph.directed and graph.relations is not None:
        return [relation, relation + len(graph.relations.classes)]
    return [relation]


@dataclass(frozen=True)
class Removals:
    epoch: int
    split: str  # on which the scores are taken
    whole: float
    without: dict[int, float]  # by relation


def removals(view: ModelView) -> Removals | None:
    """The score when the edges of one relation, and of its inverse, are cut. The weights stay as they are."""
    split = next((name for name in ("test", "val", "train") if name in view.metrics), None)
    if split is None:
        return None
    kinds = relations_of(view.task.graph).values

    def score(relation: int) -> float:
        cut = np.flatnonzero(np.isin(kinds, with_inverse(view, relation)))
        return scored(view.task, view.model.predict(Inputs(cut=cut)))[split]

    chosen = commonest(relations_of(view.task.original))[:MOST_REMOVED]
    without = {relation: score(relation) for relation in chosen.tolist()}
    return Removals(view.epoch, split, view.model.evaluate()[split], without)
