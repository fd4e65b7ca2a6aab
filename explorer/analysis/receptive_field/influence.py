"""Which nodes do reach a node: the size of the gradient of its output by each node's input (Xu et al. 2018)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from explorer.analysis.receptive_field import reach
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.memo import memo

MOST_PASSES = 16  # a wider output is mixed at random into this many, which leaves squared norms unbiased
SEARCHED_UP_TO = 50_000  # nodes in a field, for a bottleneck


@dataclass(frozen=True, eq=False)
class Influence:
    norms: np.ndarray  # [N]: ‖∂ output_node / ∂ x_j‖, the Frobenius norm over outputs and features, for each node j
    only_non_zero: bool  # the features are so many that their zeros were left out


@memo(64)
def measure(view: ModelView, node: int) -> Influence:
    """It needs GRADIENTS. Slopes are squared in float64: through many layers they are too small for float32."""
    squares = np.zeros(view.graph.num_nodes)
    only_non_zero = False
    for slopes in view.model.gradients(view.inputs, node, _mixes(view.node_outputs.shape[1])):
        if isinstance(slopes, sparse.csr_array):
            only_non_zero = True
            squares += slopes.astype(np.float64).power(2).sum(axis=1)
        else:
            rows = np.flatnonzero(slopes.any(axis=1))  # most nodes are out of reach
            squares[rows] += np.einsum("nf,nf->n", slopes[rows], slopes[rows], dtype=np.float64)
    return Influence(np.sqrt(np.nan_to_num(squares, posinf=0)), only_non_zero)


def influence(view: ModelView, node: int) -> np.ndarray:
    """[N]: each node's influence on this one."""
    return measure(view, node).norms


def _mixes(outputs: int) -> np.ndarray:
    if outputs <= MOST_PASSES:
        return np.eye(outputs)
    return np.random.default_rng(0).choice([-1, 1], (MOST_PASSES, outputs)) / MOST_PASSES**0.5


def shares(norms: np.ndarray) -> np.ndarray:
    return norms / (norms.sum() or 1)


def by_hop(share: np.ndarray, distances: np.ndarray, depth: int) -> np.ndarray:
    """[depth + 2]: the sum at 0, 1 … depth hops, and then from outside the field."""
    return np.bincount(np.fmin(distances, depth + 1).astype(int), share, depth + 2)


def carriers(share: np.ndarray, part: float = 0.9) -> int:
    """The fewest nodes that together bring this part of the influence."""
    return int(np.searchsorted(np.cumsum(np.sort(share)[::-1]), part - 1e-12)) + 1


@dataclass(frozen=True)
class Bottleneck:
    gate: int
    behind: np.ndarray  # the nodes of the field whose every route passes through the gate


@memo(64)
def gates(graph: Graph, node: int, depth: int) -> list[Bottleneck]:
    """Nodes that are the only route from part of the field. Only the ten on most shortest routes are tried."""
    field = np.flatnonzero(reach.hops(graph, node) <= depth)
    if len(field) > SEARCHED_UP_TO:
        return []
    traffic = reach.followers(graph, node, field, np.ones(len(field)))
    links = graph.adjacency[field][:, field].astype(np.float64)
    senders = links.indices
    start = int(np.searchsorted(field, node))
    found = []
    others = field[field != node]
    for gate in others[np.argsort(-traffic[others], kind="stable")[:10]]:
        links.indices = np.where(senders == np.searchsorted(field, gate), start, senders)  # nobody hears the gate
        heard = csgraph.breadth_first_order(links, start, return_predecessors=False)
        if len(behind := np.setdiff1d(np.delete(field, heard), gate)):
            found.append(Bottleneck(int(gate), behind))
    return found


def bottleneck(graph: Graph, node: int, depth: int, share: np.ndarray) -> Bottleneck | None:
    """The tightest gate: a fifth or more of the field lies behind it, and brings under a third of its even share."""
    size = int((reach.hops(graph, node) <= depth).sum())

    def shortfall(each: Bottleneck) -> float:
        return len(each.behind) / size / max(share[each.behind].sum(), 1e-12)

    tight = [each for each in gates(graph, node, depth) if len(each.behind) >= max(size / 5, 3) and shortfall(each) > 3]
    return max(tight, key=lambda each: len(each.behind) * np.log(shortfall(each)), default=None)
