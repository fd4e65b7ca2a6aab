"""The clusters that a model pools its nodes into, and how good they are."""

from collections.abc import Iterator
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph, Labels, Role
from explorer.inspection.seam import Inputs, Offer, Trace, pool_names
from explorer.lazy import cached_property
from explorer.memo import memo

TOGETHER = 64  # graphs in one pass over a collection
UNDECIDED = 0.1  # of the way from an even assignment to a certain one


@dataclass(frozen=True, eq=False)
class Clusters:
    """One level of one graph."""

    assignment: np.ndarray  # S: [N, K] at the first level, and from the clusters below at later ones
    shares: np.ndarray  # [N, K] = S₁ S₂ …: how much of each of the graph's nodes ends in each cluster
    adjacency: np.ndarray  # [K, K]: the pooled graph

    @property
    def count(self) -> int:
        return self.shares.shape[1]

    @cached_property
    def strongest(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

    @property
    def confidence(self) -> np.ndarray:
        return self.shares.max(axis=1)

    @cached_property
    def in_use(self) -> np.ndarray:
        return np.unique(self.strongest)

    @property
    def undecided(self) -> bool:
        """Whether the assignment is so nearly even that a node's strongest cluster means little."""
        return bool(self.confidence.mean() < 1 / self.count + UNDECIDED * (1 - 1 / self.count))


def _levels(trace: Trace, nodes: slice, index: int) -> list[Clusters]:
    """Of the graph that has this index and these nodes in the pass that was recorded."""
    s = trace["pool.1.assignment"][nodes]
    levels = [Clusters(s, s, trace["pool.1.adjacency"][index])]
    while (name := f"pool.{len(levels) + 1}") + ".assignment" in trace:
        s = trace[f"{name}.assignment"][index]
        if len(s) != levels[-1].count:  # it pools something other than the level before
            break
        levels.append(Clusters(s, levels[-1].shares @ s, trace[f"{name}.adjacency"][index]))
    return levels


@memo(1)
def by_level(view: ModelView) -> list[Clusters]:
    return _levels(view.trace, slice(None), 0)


def of_members(view: ModelView, members: np.ndarray) -> Iterator[list[Clusters]]:
    """The levels of each of these graphs of the collection, which are in ascending order."""
    graph = view.task.graph
    for part in np.array_split(members, -(-len(members) // TOGETHER)):
        trace = view.model.trace(Inputs(tuple(part.tolist())), pool_names())
        bounds = np.cumsum([0, *np.diff(graph.starts)[part]])
        yield from (_levels(trace, slice(*bounds[at : at + 2]), at) for at in range(len(part)))


def modularity(graph: Graph, cluster: np.ndarray) -> float:
    """Newman's, with weights, without direction, and without virtual edges."""
    weights = _real_weights(graph)
    if not (total := weights.sum()):
        return 0.0
    ends = cluster[graph.edges]
    degree = np.bincount(ends.ravel(), np.tile(weights, 2))
    return float(weights[ends[0] == ends[1]].sum() / total - ((degree / (2 * total)) ** 2).sum())


def _real_weights(graph: Graph) -> np.ndarray:
    weights = np.ones(graph.num_edges) if graph.weights is None else graph.weights.astype(np.float64)
    return weights if graph.virtual_edges is None else weights * ~graph.virtual_edges


def known_groups(graph: Graph) -> Labels | None:
    """The groups that were planted, or else the nodes' classes."""
    labels = graph.node_labels
    planted = graph.planted_groups
    if planted is not None and not (labels and np.array_equal(labels.values, planted)):
        return Labels(planted, tuple(f"group {k + 1}" for k in range(planted.max() + 1)), "planted group")
    return labels if labels and labels.classes and labels.known.any() else None


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many nodes each pair of groups shares. A node that is −1 in either is left out."""
    known = (first >= 0) & (second >= 0)
    shape = (max(first.max(), 0) + 1, max(second.max(), 0) + 1)
    return sparse.coo_array((np.ones(known.sum()), (first[known], second[known])), shape=shape).toarray()


def nmi(first: np.ndarray, second: np.ndarray) -> float:
    """Mutual information over the mean of the two entropies: 1 for the same grouping, 0 for unrelated ones."""
    joint = overlap(first, second)
    joint /= max(joint.sum(), 1)
    apart = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return float(np.clip(2 - 2 * entr(joint).sum() / apart, 0, 1)) if apart > 1e-12 else 1.0


@dataclass(frozen=True)
class Quality:
    in_use: int
    modularity: float
    nmi: float | None  # against the known groups


def quality(graph: Graph, cluster: np.ndarray) -> Quality:
    groups = known_groups(graph)
    return Quality(len(np.unique(cluster)), modularity(graph, cluster), nmi(groups.values, cluster) if groups else None)


@dataclass(frozen=True)
class Survey:
    """The first level, over the test graphs of a collection, or over all if it has none."""

    graphs: int
    held_out: bool
    several: float  # the share of them with more than one cluster in use
    in_use: float  # this and the rest are means
    modularity: float
    nmi: float | None


def survey(view: ModelView) -> Survey:
    graph = view.task.graph
    held_out = np.flatnonzero(view.task.roles == Role.TEST) if view.experiment.level == "graph" else np.arange(0)
    members = held_out if len(held_out) else np.arange(graph.num_graphs)
    found = zip(members.tolist(), of_members(view, members), strict=True)
    each = [quality(graph.member(member), levels[0].strongest) for member, levels in found]
    used = np.array([q.in_use for q in each])
    scores = [q.nmi for q in each if q.nmi is not None]
    mean_nmi = float(np.mean(scores)) if scores else None
    mean_modularity = float(np.mean([q.modularity for q in each]))
    return Survey(len(each), len(held_out) > 0, (used > 1).mean(), used.mean(), mean_modularity, mean_nmi)


def why_collapsed(view: ModelView, clusters: Clusters) -> str:
    """The likeliest reason why one cluster is in use, or why every node is spread evenly; empty if neither is so."""
    if len(clusters.in_use) > 1 and not clusters.undecided:
        return ""
    x = sparse.csr_array(view.graph.x)
    if not _real_weights(view.graph).any():
        return "there are no edges to cluster by"
    if not (x.max(axis=0) - x.min(axis=0)).count_nonzero():
        return "all nodes have the same features, so little tells them apart"
    if not view.info.offers(Offer.RETRAINING):  # its epoch 0 may be a trained model, and its losses are not known
        return "it may be untrained, or lack the pooling's own losses"
    experiment = view.settings
    if view.epoch == 0:
        return "it is untrained"
    if not experiment.link_loss:
        return "the link loss is off, and nothing else objects"
    if experiment.entropy_loss > experiment.link_loss and view.epoch > experiment.epochs // 2:
        return "the entropy loss outweighs the link loss, and one cluster is perfectly crisp"
    if view.epoch < max(10, experiment.epochs / 4):
        return "training has only begun"
    return "the assigning network gives all nodes nearly the same scores; try more features or fewer layers"


@memo(1)
def louvain(graph: Graph) -> np.ndarray:
    """Each node's community by Louvain's method (Blondel et al. 2008), the largest first."""
    weights = sparse.coo_array((_real_weights(graph), tuple(np.sort(graph.edges, axis=0))), (graph.num_nodes,) * 2)
    community = np.zeros(graph.num_nodes, dtype=np.int64)
    if weights.sum() > 0:
        found = nx.community.louvain_communities(nx.from_scipy_sparse_array(weights.tocsr()), seed=0)
        for number, members in enumerate(sorted(found, key=len, reverse=True)):
            community[list(members)] = number
    return community


def renumbered(groups: np.ndarray, like: np.ndarray, count: int) -> np.ndarray:
    """`groups`, numbered as the one of `count` clusters in `like` that each best matches; the rest follow those."""
    from scipy.optimize import linear_sum_assignment

    shared = overlap(groups, like)
    mine, theirs = linear_sum_assignment(shared, maximize=True)
    number = np.full(len(shared), -1)
    number[mine] = np.where(shared[mine, theirs] > 0, theirs, -1)
    number[number < 0] = count + np.arange((number < 0).sum())
    return number[groups]


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`clusters.csv`, for a model that has clusters."""
    if not view.info.offers(Offer.CLUSTERS):
        return {}
    graph = view.task.graph
    own = view.task.own
    graph_of = np.repeat(np.arange(graph.num_graphs), np.diff(graph.starts))
    frames = []
    for level, each in enumerate(zip(*of_members(view, np.arange(graph.num_graphs)), strict=True), start=1):
        s = np.vstack([clusters.shares for clusters in each])
        columns = {"graph": graph_of, "level": level, "node": graph.ids, "cluster": s.argmax(1) + 1, "weight": s.max(1)}
        frames.append(pd.DataFrame(columns | {"name": graph.captions}).iloc[own])
    return {"clusters.csv": pd.concat(frames).sort_values(["graph", "level"], kind="stable")}
