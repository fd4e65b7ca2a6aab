"""How alike embeddings have become, measured exactly and without an N × N matrix."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.analysis.view import View
from explorer.graphs.graph import Graph
from explorer.memo import memo

Embedding: TypeAlias = np.ndarray | sparse.csr_array


def unit_rows(h: Embedding) -> tuple[Embedding, np.ndarray]:
    """Rows of length 1 in float64, where tiny and huge ones survive squaring, and which rows are not zero."""
    h = h.astype(np.float64)
    length = np.sqrt((h * h).sum(axis=1))
    return sparse.diags_array(1 / np.where(length > 0, length, 1)) @ h, length > 0


def mean_cosine(h: Embedding) -> float:
    """Over all pairs of distinct non-zero rows: (‖Σu‖² − n) / n(n − 1). NaN where there is no pair."""
    unit, alive = unit_rows(h)
    n = int(alive.sum())
    return float(((unit.sum(axis=0) ** 2).sum() - n) / (n * (n - 1))) if n > 1 else np.nan


def similarity(h: Embedding, nodes: np.ndarray) -> np.ndarray:
    """[n, n] cosines between these nodes."""
    unit, _ = unit_rows(h[nodes])
    cosines = unit @ unit.T
    return cosines.toarray() if sparse.issparse(cosines) else cosines


@memo()
def by_class(graph: Graph, most: int) -> np.ndarray:
    """At most this many nodes, labelled ones first, ordered by class."""
    nodes = np.random.default_rng(0).permutation(graph.num_nodes)
    if graph.node_labels is None:
        return np.sort(nodes[:most])
    labelled = nodes[graph.node_labels.known[nodes]]
    nodes = np.sort((labelled if len(labelled) >= most else nodes)[:most])
    return nodes[np.argsort(graph.node_labels.values[nodes], kind="stable")]


@memo(1)
def cosine_by_layer(view: View) -> np.ndarray:
    return np.array([mean_cosine(view.embedding(layer)) for layer in range(view.experiment.depth + 1)])


def tables(view: View) -> dict[str, pd.DataFrame]:
    cosines = [mean_cosine(h) for h in view.all_embeddings()]
    return {"smoothing.csv": pd.DataFrame({"layer": range(len(cosines)), "cosine": cosines})}
