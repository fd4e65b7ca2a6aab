"""Scores of pairs that the task never asked about. Nodes are numbered as in the view's graph."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit

from explorer.analysis.scene import member_of
from explorer.analysis.view import CPU, ModelView
from explorer.graphs.graph import Graph
from explorer.graphs.splits.negatives import link_kinds
from explorer.memo import memo
from explorer.training.batches import tensor

AT_ONCE = 2**21  # scores held at a time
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
    others = np.arange(_original(view).num_nodes)
    with view.network() as model, torch.no_grad():
        pairs = tensor(np.stack([np.full_like(others, node), others]), CPU)
        scores = model.score(tensor(view.node_outputs, CPU), pairs).numpy()
    if view.experiment.task == "link" and view.experiment.edge_head == "dot":  # one score serves every relation
        return np.repeat(scores[:, -1:], view.task.width, axis=1)
    return scores


def edges_between(view: ModelView, u: int, v: int) -> np.ndarray:
    """The positions, among the task's items, of the real edges from u to v."""
    graph = view.task.original
    u, v = (node + graph.starts[view.member] for node in (u, v))
    found = (graph.edges[0] == u) & (graph.edges[1] == v)
    return np.flatnonzero(found if graph.directed else found | ((graph.edges[0] == v) & (graph.edges[1] == u)))


def search_size(view: ModelView) -> int:
    return _original(view).num_nodes ** 2 * view.task.width


def missing_links(view: ModelView, count: int, node: int | None = None) -> Suggestions:
    """The best-scored pairs, of this node or of all, that no edge joins, whether held out or not.

    A relation is only offered between node types that it already joins.
    """
    graph, kinds = _original(view), view.task.width
    total = graph.num_nodes
    sources = np.arange(total) if node is None else np.array([node])
    if len(sources) * total * kinds > MOST_SCORES:
        sources = np.random.default_rng(0).permutation(total)[: max(1, MOST_SCORES // (total * kinds))]
    taken, joins = _known(graph, kinds)
    h, best = tensor(view.node_outputs[:total], CPU), []
    for rows in np.array_split(sources, min(len(sources), 1 + len(sources) * total * kinds // AT_ONCE)):
        with view.network() as model, torch.no_grad():
            table = model.pair.table(h, tensor(rows, CPU)).numpy()  # [rows, kinds, N]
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
