"""One layer's embeddings as things to draw, on scales that are the same at every layer and epoch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.analysis.projection import anchors, project
from explorer.analysis.scene import Scene
from explorer.analysis.smoothing.measures import Embedding, Measures, classes_of, measure, propagation, unit_rows
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.memo import memo

MAPPED = 140  # nodes in a heat map
PROPAGATED_CELLS = 16_000_000  # past this, features are mixed at random into fewer before they are propagated


@dataclass(frozen=True)
class EmbeddingMap:
    similarity: np.ndarray  # [m, m] cosines of the scene's nodes `by_class`; NaN for a zero embedding
    xy: np.ndarray  # [n, 2]; their root mean square is that of the unit embeddings' distances from their mean
    alive: np.ndarray  # [n]: the embedding is not zero


def similarity(h: Embedding, nodes: np.ndarray) -> np.ndarray:
    """[n, n] cosines between these nodes."""
    unit, alive = unit_rows(h[nodes])
    cosines = unit @ unit.T
    cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
    return np.where(alive & alive[:, None], cosines, np.nan)


@memo()
def by_class(graph: Graph, most: int = MAPPED) -> np.ndarray:
    """The nodes of a heat map, ordered by label. A large graph gives a sample, of labelled nodes if it has enough."""
    nodes = np.random.default_rng(0).permutation(graph.num_nodes)
    nodes = nodes if graph.virtual_nodes is None else nodes[~graph.virtual_nodes[nodes]]
    if graph.node_labels is None:
        return np.sort(nodes[:most])
    labelled = nodes[graph.node_labels.known[nodes]]
    nodes = np.sort((labelled if len(labelled) >= most else nodes)[:most])
    return nodes[np.argsort(graph.node_labels.values[nodes], kind="stable")]


def embedding_map(h: Embedding, scene: Scene) -> EmbeddingMap:
    """The map shows directions: the first two principal components of the unit rows, spread as far as those are."""
    h = h[scene.nodes]
    unit, alive = unit_rows(np.nan_to_num(h, posinf=0, neginf=0) if isinstance(h, np.ndarray) else h)
    xy = np.zeros((len(alive), 2), dtype=np.float32)
    rows = np.flatnonzero(alive)
    spread = np.sqrt(max(1 - ((unit.sum(axis=0) / max(len(rows), 1)) ** 2).sum(), 0))
    if len(rows) > 1 and spread > 1e-5:
        flat = project(unit[rows], anchors(scene.xy, scene.graph.node_labels)[rows])
        flat = flat - flat.mean(axis=0)
        xy[rows] = flat * spread / (np.sqrt((flat**2).sum(axis=1).mean()) or 1)
    return EmbeddingMap(similarity(h, by_class(scene.graph)).astype(np.float32), xy, alive)


@memo(8)
def of_layer(view: ModelView, scene: Scene, layer: int) -> EmbeddingMap:
    return embedding_map(view.embedding(layer), scene)


def cosine_table(graph: Graph, cosines: np.ndarray, most: int = MAPPED) -> pd.DataFrame:
    """A row for each cell of a heat map of `by_class(graph, most)`, with its two nodes."""
    nodes = by_class(graph, most)
    row, column = np.indices(cosines.shape).reshape(2, -1)
    table = pd.DataFrame({"row": row, "column": column, "value": cosines.ravel()})
    table = table.assign(row_node=graph.ids[nodes[row]], column_node=graph.ids[nodes[column]])
    return table.assign(row_name=graph.captions[nodes[row]], column_name=graph.captions[nodes[column]])


def is_mixed(graph: Graph) -> bool:
    return graph.num_nodes * graph.num_features > PROPAGATED_CELLS


def _dense_features(graph: Graph) -> Embedding:
    h = graph.x
    if is_mixed(graph):
        width = int(np.clip(PROPAGATED_CELLS // max(h.shape), 8, 256))
        h = h @ np.random.default_rng(0).standard_normal((graph.num_features, width), dtype=np.float32)
    elif sparse.issparse(h):
        h = sparse.csr_array(h).toarray()
    return h


@memo(1)
def _furthest(graph: Graph) -> dict[int, Embedding]:
    """The last result, by its steps. Later steps go on from it."""
    return {}


def propagate(graph: Graph, steps: int) -> Embedding:
    """Â^steps X: a GCN with neither weights nor activations."""
    if not steps:
        return graph.x
    known = _furthest(graph)
    earlier = [pair for pair in list(known.items()) if pair[0] <= steps]
    done, h = earlier[-1] if earlier else (0, _dense_features(graph))
    for _ in range(steps - done):
        h = propagation(graph, False) @ h
    known.clear()
    known[steps] = h
    return h


def propagated(graph: Graph, scene: Scene, steps: int) -> tuple[Measures, EmbeddingMap]:
    h = propagate(graph, steps)
    return measure(h, graph), embedding_map(h, scene)


def blocks(graph: Graph, nodes: np.ndarray) -> list[tuple[int, int, int]]:
    """Each class among these ordered nodes, with the position where it starts and where the next does."""
    kinds, first, count = np.unique(classes_of(graph)[nodes], return_index=True, return_counts=True)
    return [(int(kind), int(at), int(at + n)) for kind, at, n in zip(kinds, first, count, strict=True) if kind >= 0]
