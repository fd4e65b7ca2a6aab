"""Scores of pairs that the task never asked about. Nodes are numbered as in the view's graph."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit

from explorer.analysis.scene import member_of
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.graphs.splits.negatives import link_kinds
from explorer.inspection import pairs
from explorer.memo import memo

AT_ONCE = 2**21  # scores held at a time
SLOWER = 50  # times, where each pair is scored on its own
MOST_SCORES = 5 * 10**8  # beyond, missing links are sought from a sample of the nodes


@dataclass(frozen=True)
class Suggestions:
    """Pairs that are not edges, the most likely first."""

    pairs: np.ndarray  # [2, P]
    kinds: np.ndarray  # [P]
    logits: np.ndarray  # [P]
    searched: int  # nodes whose pairs were all scored

    @property
    def probabilities(self) -> np.ndarray:
        return expit(self.logits.astype(np.float64))


def _original(view: ModelView) -> Graph:
    return member_of(view.task.original, view.member)


def scores_from(view: ModelView, node: int) -> np.ndarray:
    """[N, outputs]: the head's scores for the pair of this node with each of the graph's own."""
    h = view.node_outputs[: _original(view).num_nodes]
    if view.experiment.task_spec.draws_non_edges:
        return pairs.link_table(view.model, view.inputs, h, np.array([node]), view.task.width)[0].T
    return pairs.scores_from(view.model, view.inputs, h, node)


def edges_between(view: ModelView, u: int, v: int) -> np.ndarray:
    """The positions, among the task's items, of the real edges from u to v."""
    graph = view.task.original
    u, v = (node + graph.starts[view.member] for node in (u, v))
    found = (graph.edges[0] == u) & (graph.edges[1] == v)
    return np.flatnonzero(found if graph.directed else found | ((graph.edges[0] == v) & (graph.edges[1] == u)))


def search_size(view: ModelView) -> int:
    return _original(view).num_nodes * _cost_of_a_node(view)


def _cost_of_a_node(view: ModelView) -> int:
    """In scores of a built-in head."""
    return _original(view).num_nodes * view.task.width * (1 if pairs.is_quick(view.model) else SLOWER)


def missing_links(view: ModelView, count: int, node: int | None = None) -> Suggestions:
    """The best-scored pairs, of this node or of all, that no edge joins, whether held out or not.

    A relation is only offered between node types that it already joins.
    """
    graph = _original(view)
    kinds = view.task.width
    cost = _cost_of_a_node(view)
    total = graph.num_nodes
    sources = np.arange(total) if node is None else np.array([node])
    if len(sources) * cost > MOST_SCORES:
        sources = np.random.default_rng(0).permutation(total)[: max(1, MOST_SCORES // cost)]
    taken, joins = _known(graph, kinds)
    best = []
    for rows in np.array_split(sources, min(len(sources), 1 + len(sources) * cost // AT_ONCE)):
        table = pairs.link_table(view.model, view.inputs, view.node_outputs[:total], rows, kinds)
        table.reshape(len(rows), -1)[taken[rows].tocoo().coords] = -np.inf
        table[np.arange(len(rows)), :, rows] = -np.inf
        if graph.node_types:
            table[~joins[graph.node_types.values[rows]][:, :, graph.node_types.values]] = -np.inf
        flat = table.ravel()
        logits, top = (part.numpy() for part in torch.from_numpy(flat).topk(min(2 * count, len(flat))))
        row, kind, other = np.unravel_index(top, table.shape)
        best.append((rows[row], other, kind, logits))
    u, v, kind, logits = map(np.concatenate, zip(*best, strict=True))
    if not graph.directed and node is None:
        u, v = np.minimum(u, v), np.maximum(u, v)
    once = np.unique(np.stack([u, v, kind]), axis=1, return_index=True)[1]
    order = once[np.argsort(-logits[once], kind="stable")][:count]
    order = order[np.isfinite(logits[order])]
    return Suggestions(np.stack([u, v])[:, order], kind[order], logits[order], len(sources))


@memo(1)
def _known(graph: Graph, kinds: int) -> tuple[sparse.csr_array, np.ndarray]:
    """[N, kinds · N] marks of the true links, and [types, kinds, types] of what each relation joins."""
    (u, v), edge = graph.arcs
    relation = link_kinds(graph)
    kind = np.zeros_like(edge) if relation is None else relation[edge]
    taken = sparse.csr_array(
        (np.ones(len(u), dtype=bool), (u, kind * graph.num_nodes + v)), shape=(graph.num_nodes, kinds * graph.num_nodes)
    )
    types = len(graph.node_types.classes) if graph.node_types else 1
    joins = np.zeros((types, kinds, types), dtype=bool)
    if graph.node_types:
        joins[graph.node_types.values[u], kind, graph.node_types.values[v]] = True
    return taken, joins
