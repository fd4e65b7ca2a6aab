"""Keep the answers of task=edge out of the edge features."""

from dataclasses import replace

import numpy as np

from explorer.graphs.graph import Graph, Labels


def without_label_columns(graph: Graph, labels: Labels | None) -> Graph:
    """Drop each edge feature that restates the labels: it marks one of their classes, or follows their numbers."""
    if graph.edge_features is None or labels is None or not labels.known.any():
        return graph
    values = labels.values[labels.known]
    kept = [not _restates(column, values, bool(labels.classes)) for column in graph.edge_features[labels.known].T]
    if all(kept):
        return graph
    names = tuple(name for name, keep in zip(graph.edge_feature_names, kept, strict=True) if keep)
    return replace(graph, edge_features=graph.edge_features[:, kept] if names else None, edge_feature_names=names)


def _restates(column: np.ndarray, values: np.ndarray, classes: bool) -> bool:
    if np.ptp(column) == 0 or np.ptp(values) == 0:
        return False
    if not classes:
        return bool(abs(np.corrcoef(column, values)[0, 1]) > 0.9999)
    of_class = np.zeros(values.max() + 1, dtype=column.dtype)
    of_class[values] = column
    return bool((of_class[values] == column).all())
