"""How alike embeddings have become, measured exactly, in float64 and without an N × N matrix."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.inspection.seam import WHOLE, names
from explorer.memo import memo

Embedding: TypeAlias = np.ndarray | sparse.csr_array
RANKED_UP_TO = 2_048  # the lesser of nodes and features; the time for a rank grows as its cube
COLLAPSED = 0.9  # from this mean cosine, embeddings count as collapsed


class Measures(NamedTuple):
    """How alike one layer's embeddings are. A measure that does not exist is NaN."""

    cosine: float
    within: float  # the mean cosine of pairs in one class
    between: float
    energy: float
    rank: float
    zero_rows: float

    @property
    def separation(self) -> float:
        """How many times further apart two unit embeddings are between classes than within one, in squared distance.

        Unlike the difference of the two cosines, it does not shrink when all embeddings share one large component.
        """
        if self.between > 1 - 1e-3:  # what is left does not show in three decimals
            return 1.0
        return (1 - self.between) / max(1 - self.within, 1e-12) if np.isfinite(self.within) else np.nan


def unit_rows(h: Embedding) -> tuple[Embedding, np.ndarray]:
    """Rows of length 1 in float64, where tiny and huge ones survive squaring, and which rows are not zero."""
    h = h.astype(np.float64)
    length = np.sqrt((h * h).sum(axis=1))
    return sparse.diags_array(1 / np.where(length > 0, length, 1)) @ h, length > 0


def mean_cosine(h: Embedding) -> float:
    """The mean cosine over all pairs of distinct non-zero rows. NaN where there is no pair."""
    return cosines(h, np.full(h.shape[0], -1))[0]


def cosines(h: Embedding, classes: np.ndarray) -> tuple[float, float, float]:
    """Means over all pairs, those within a class and those between classes; −1 is in no class.

    The cosines among n unit vectors sum to ‖Σu‖² − n, over n(n − 1) ordered pairs.
    """
    unit, alive = unit_rows(h)

    def pairs(group: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(alive & (group >= 0))
        members = sparse.csr_array((np.ones(len(rows)), (group[rows], rows)), (group.max() + 2, len(group)))
        sums = members @ unit
        sizes = np.bincount(group[rows]).astype(np.float64)
        return np.array([(sums * sums).sum() - len(rows), sizes @ (sizes - 1)])

    within = pairs(classes)
    totals = pairs(np.zeros_like(classes)), within, pairs(np.minimum(classes, 0)) - within
    a, b, c = (float(np.clip(total / count, -1, 1)) if count else np.nan for total, count in totals)
    return a, b, c


@memo(2)
def propagation(graph: Graph, both_ways: bool) -> sparse.csr_array:
    """GCN's Â = D̂^(−1/2) (A + I) D̂^(−1/2). Row v holds what v hears, and a loop that was there keeps its weight."""
    (source, target), edge = graph.arcs
    weight = np.ones(len(edge)) if graph.weights is None else graph.weights[edge].astype(np.float64)
    a = sparse.csr_array((weight, (target.astype(np.int32), source.astype(np.int32))), shape=(graph.num_nodes,) * 2)
    a = a.maximum(a.T) if both_ways else a
    a = a + sparse.diags_array(1.0 - np.isin(np.arange(graph.num_nodes), source[source == target]))
    degree = a.sum(axis=1)
    scale = np.where(degree > 0, degree, 1) ** -0.5
    a.data *= np.repeat(scale, np.diff(a.indptr))
    a.data *= scale[a.indices]
    return a


def energy(h: Embedding, graph: Graph) -> float:
    """Σ_edges w_ij ‖h_i/√d̂_i − h_j/√d̂_j‖² / ‖H‖², which is 1 − ⟨H, ÂH⟩/‖H‖². Edges count without their direction."""
    h = h.astype(np.float64)
    size = (h * h).sum()
    return float(max(1 - (h * (propagation(graph, graph.directed) @ h)).sum() / size, 0)) if size > 0 else np.nan


def effective_rank(h: Embedding) -> float:
    """exp of the entropy of the singular values, scaled to sum to 1 (Roy and Vetterli 2007)."""
    if min(h.shape) > RANKED_UP_TO:
        return np.nan
    h = h.astype(np.float64)
    gram = h.T @ h if h.shape[1] <= h.shape[0] else h @ h.T
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    if not (np.isfinite(gram).all() and gram.any()):
        return np.nan
    squares = np.linalg.eigvalsh(gram)
    values = np.sqrt(squares[squares > 1e-14 * squares[-1]])
    return float(np.exp(entr(values / values.sum()).sum()))


def classes_of(graph: Graph) -> np.ndarray:
    labels = graph.node_labels
    return labels.values if labels and labels.classes else np.full(graph.num_nodes, -1)


def real_rows(h: Embedding, graph: Graph) -> tuple[Embedding, np.ndarray]:
    """The rows and classes of the nodes that are not virtual."""
    if graph.virtual_nodes is None:
        return h, classes_of(graph)
    own = np.flatnonzero(~graph.virtual_nodes)
    return h[own], classes_of(graph)[own]


def measure(h: Embedding, graph: Graph) -> Measures:
    """A virtual node counts in the energy alone, which is of the graph as the model sees it."""
    own, classes = real_rows(h, graph)
    zeros = int(((own != 0).sum(axis=1) == 0).sum())
    return Measures(*cosines(own, classes), energy(h, graph), effective_rank(own), zeros)


@memo(1)
def by_layer(view: ModelView) -> dict[int, Measures]:
    """The measures of layers 1 to L. Those of the input never change, and come from `propagated`."""
    return {layer: measure(view.embedding(layer), view.graph) for layer in range(1, view.info.depth + 1)}


@memo(1)
def last_cosine(view: ModelView) -> float:
    """The mean cosine at the last layer."""
    return mean_cosine(real_rows(view.embedding(view.info.depth), view.graph)[0])


def collapsed_layers(view: ModelView) -> dict[int, float]:
    """The layers whose embeddings have collapsed, with their mean cosine. A single number has no direction to lose."""
    layers = enumerate(view.all_embeddings()[1:], start=1)
    found = {layer: mean_cosine(h) for layer, h in layers if h.shape[1] > 1}
    return {layer: cosine for layer, cosine in found.items() if cosine >= COLLAPSED}


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`smoothing.csv`, over all the graphs of a collection."""
    graph = view.task.graph
    outputs = names(range(1, view.info.depth + 1), "output")
    trace = view.model.trace(WHOLE, outputs)
    frame = pd.DataFrame([measure(h, graph) for h in (graph.x, *(trace[name] for name in outputs))])
    return {"smoothing.csv": frame.rename_axis("layer").reset_index()}
