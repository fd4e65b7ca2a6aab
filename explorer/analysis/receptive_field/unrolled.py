"""A node's computation tree: its senders, their senders, and so on, folded where it would not fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.inspection.seam import Offer
from explorer.memo import memo

MOST_LEVELS = 4
MOST_LEAVES = 90
MOST_CHILDREN = 16
COUNTLESS = 1e300


@dataclass(eq=False)
class Branch:
    node: int
    level: int = 0  # hops below the root
    children: list["Branch"] = field(default_factory=list)
    folded: int = 0  # children that are not drawn

    def walk(self) -> list["Branch"]:
        return [self, *(branch for child in self.children for branch in child.walk())]


def hears_itself(view: ModelView) -> bool:
    """Whether a layer reads a node's own embedding, by a loop, a self term or a skip. An own model is taken to."""
    if not view.info.offers(Offer.RETRAINING):
        return True
    settings = view.settings
    return settings.loops or settings.own_message or settings.skip in ("residual", "gated")


@memo(2)
def senders(graph: Graph, loops: bool) -> sparse.csr_array:
    """[N, N]: row v marks the embeddings that a layer reads to make v's."""
    heard = graph.adjacency + sparse.eye_array(graph.num_nodes, dtype=bool) if loops else graph.adjacency
    return heard if heard.has_sorted_indices else heard.sorted_indices()


@memo(64)
def widths(graph: Graph, node: int, depth: int, loops: bool = True) -> np.ndarray:
    """[depth + 1]: the size of each level of the whole tree, which is the number of walks of that length."""
    return walks([senders(graph, loops)] * depth, node, graph.num_nodes)


def walks(hops: Sequence[sparse.csr_array], node: int, nodes: int) -> np.ndarray:
    """`widths`, where each hop has its own `senders`."""
    copies = np.zeros(nodes)
    copies[node] = 1
    counts = [1.0]
    for heard in hops:
        front = np.flatnonzero(copies)
        few = 20 * len(front) < nodes  # in a large graph, reading only their rows is far quicker
        copies = np.minimum(copies[front] @ heard[front] if few else copies @ heard, COUNTLESS)
        counts.append(min(copies.sum(), COUNTLESS))
    return np.array(counts)


@memo(64)
def unroll(graph: Graph, node: int, depth: int, loops: bool = True) -> Branch:
    return tree([senders(graph, loops)] * depth, node, widths(graph, node, depth, loops))


def one_step(node: int, heard: np.ndarray) -> Branch:
    """The tree of one step that reads all these nodes. The node itself comes first."""
    ordered = heard[np.argsort(heard != node, kind="stable")]
    shown = ordered if len(heard) <= MOST_LEAVES else ordered[: 2 * MOST_CHILDREN]
    return Branch(node, 0, [Branch(int(child), 1) for child in shown], len(heard) - len(shown))


def tree(hops: Sequence[sparse.csr_array], node: int, sizes: np.ndarray) -> Branch:
    """The top MOST_LEVELS levels. Each takes its part of MOST_LEAVES, unless the whole tree fits."""
    levels = min(len(hops), MOST_LEVELS)
    whole = sizes[: levels + 1].max() <= MOST_LEAVES
    root = Branch(node)
    level = [root]
    room = MOST_LEAVES - 1
    for number, heard in enumerate(hops[:levels], start=1):
        allowed = room if whole or number == levels else max(room // (levels - number + 1), MOST_CHILDREN)
        most = MOST_LEAVES if whole else MOST_CHILDREN if number == 1 else MOST_CHILDREN // number + 2
        # A node's own copy repeats the level above, so it is the first to be folded.
        for branch in sorted(level, key=lambda branch: branch.node == node):
            children = heard.indices[heard.indptr[branch.node] : heard.indptr[branch.node + 1]]
            children = children[np.argsort(children != branch.node, kind="stable")]
            cost = min(len(children), most + 1) - 1
            if cost <= allowed:
                branch.children = [Branch(int(child), number) for child in children[:most]]
                allowed -= cost
                room -= cost
            branch.folded = len(children) - len(branch.children)
        level = [child for branch in level for child in branch.children]
    for branch in level if levels < len(hops) else []:
        branch.folded = int(hops[levels].indptr[branch.node + 1] - hops[levels].indptr[branch.node])
    return root
