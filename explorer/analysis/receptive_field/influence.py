"""Which nodes do reach a node: the size of the gradient of its output by each node's input (Xu et al. 2018)."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csgraph

from explorer.analysis.receptive_field import reach
from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.memo import memo
from explorer.nn.probe import Probe
from explorer.nn.sparse import SparseMatrix, dense

MOST_PASSES = 16  # a wider output is mixed at random into this many, which leaves squared norms unbiased
DENSE_CELLS = 16_000_000  # past this, sparse features are differentiated only where they are not zero
SEARCHED_UP_TO = 50_000  # nodes in a field, for a bottleneck


def outputs_name(view: ModelView) -> str:
    return "embedding" if view.experiment.level == "graph" else "output"


def only_stored(view: ModelView) -> bool:
    x = view.batch.x
    return isinstance(x, SparseMatrix) and x.shape[0] * x.shape[1] > DENSE_CELLS


@memo(4)
def influence(view: ModelView, node: int) -> np.ndarray:
    """[N]: ‖∂ output_node / ∂ x_j‖, the Frobenius norm over outputs and features, for each node j."""
    x = view.batch.x
    name = outputs_name(view)
    kept = []
    if isinstance(x, SparseMatrix) and only_stored(view):
        leaf = x.values.clone().requires_grad_()
        x = SparseMatrix(x.pattern, leaf)
    else:
        x = leaf = dense(x).clone().requires_grad_()

    def tap(value: torch.Tensor) -> torch.Tensor:
        kept.append(value[node])
        return value

    squares = np.zeros(view.graph.num_nodes)
    with view.network() as model, torch.enable_grad():
        model(replace(view.batch, x=x), Probe(readable=False, edits={name: tap}, keep=lambda name: False))
        for mix in _mixes(len(kept[0])):
            (gradient,) = torch.autograd.grad(kept[0], leaf, leaf.new_tensor(mix), retain_graph=True)
            slopes = gradient.numpy()  # squared in float64: through many layers they are too small for float32
            if isinstance(x, SparseMatrix):
                squares += np.bincount(x.pattern.row.numpy(), slopes.astype(np.float64) ** 2, len(squares))
            else:
                squares += np.einsum("nf,nf->n", slopes, slopes, dtype=np.float64)
    return np.sqrt(np.nan_to_num(squares, posinf=0))


def _mixes(outputs: int) -> np.ndarray:
    if outputs <= MOST_PASSES:
        return np.eye(outputs)
    return np.random.default_rng(0).choice([-1, 1], (MOST_PASSES, outputs)) / MOST_PASSES**0.5


def shares(norms: np.ndarray) -> np.ndarray:
    return norms / (norms.sum() or 1)


def by_hop(share: np.ndarray, distances: np.ndarray, depth: int) -> np.ndarray:
    """[depth + 2]: the sum at 0, 1 … depth hops, and then from outside the field."""
    return np.bincount(np.minimum(distances, depth + 1).astype(int), share, depth + 2)


def carriers(share: np.ndarray, part: float = 0.9) -> int:
    """The fewest nodes that together bring this part of the influence."""
    return int(np.searchsorted(np.cumsum(np.sort(share)[::-1]), part - 1e-12)) + 1


@dataclass(frozen=True)
class Bottleneck:
    gate: int
    behind: np.ndarray  # the nodes of the field whose every route passes through the gate


@memo(4)
def gates(graph: Graph, node: int, depth: int) -> list[Bottleneck]:
    """Nodes that are the only route from part of the field. Only the ten on most shortest routes are tried."""
    field = np.flatnonzero(reach.hops(graph, node) <= depth)
    if len(field) > SEARCHED_UP_TO:
        return []
    traffic = reach.followers(graph, node, field, np.ones(len(field)))
    found = []
    others = field[field != node]
    for gate in others[np.argsort(-traffic[others], kind="stable")[:10]]:
        rest = field[field != gate]
        start = np.searchsorted(rest, node)
        heard = csgraph.breadth_first_order(graph.adjacency[rest][:, rest], start, return_predecessors=False)
        if len(heard) < len(rest):
            found.append(Bottleneck(int(gate), np.delete(rest, heard)))
    return found


def bottleneck(graph: Graph, node: int, depth: int, share: np.ndarray) -> Bottleneck | None:
    """The tightest gate: a fifth or more of the field lies behind it, and brings under a third of its even share."""
    size = int((reach.hops(graph, node) <= depth).sum())

    def shortfall(each: Bottleneck) -> float:
        return len(each.behind) / size / max(share[each.behind].sum(), 1e-12)

    tight = [each for each in gates(graph, node, depth) if len(each.behind) >= max(size / 5, 3) and shortfall(each) > 3]
    return max(tight, key=lambda each: len(each.behind) * np.log(shortfall(each)), default=None)
