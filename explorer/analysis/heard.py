"""What each relation tells a node in a relational layer."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.analysis.view import ModelView
from explorer.memo import memo


@dataclass(frozen=True)
class Heard:
    """The terms of one node's sum in one relational layer. There is a row for each relation that reaches it."""

    relations: np.ndarray  # [R]
    neighbours: np.ndarray  # [R]: |N_r(v)|, which is c_{v,r} where edges have no weights
    terms: np.ndarray  # [R, F]: Σ_u W_r h_u / c_{v,r}
    own: np.ndarray  # [F]: W_0 h_v
    bias: np.ndarray  # [F]

    @property
    def total(self) -> np.ndarray:
        return self.terms.sum(axis=0) + self.own + self.bias


@dataclass(frozen=True)
class HeardByAll:
    """As `Heard`, with a row for each node and relation that reaches it, in order of node."""

    nodes: np.ndarray
    relations: np.ndarray
    neighbours: np.ndarray
    terms: np.ndarray
    own: np.ndarray  # [N, F]
    bias: np.ndarray


@memo(2)
def heard_by_all(view: ModelView, layer: int) -> HeardByAll | None:
    """None if the layer does not say which relation each of its messages is of."""
    wanted = [f"layers.{layer}.{name}" for name in ("edges", "relation", "weights", "messages", "self", "bias")]
    trace = view.record(wanted)
    if len(trace) < len(wanted):
        return None
    edges, relation, weights, messages, own, bias = (trace[name] for name in wanted)
    kinds = int(relation.max(initial=0)) + 1
    pairs, row, neighbours = np.unique(edges[1] * kinds + relation, return_inverse=True, return_counts=True)
    adding = sparse.csr_array((weights[:, 0], (row, np.arange(len(row)))), shape=(len(pairs), len(row)))
    return HeardByAll(pairs // kinds, pairs % kinds, neighbours, adding @ messages[:, 0], own, bias)


def heard(view: ModelView, layer: int, node: int) -> Heard | None:
    if (every := heard_by_all(view, layer)) is None:
        return None
    mine = slice(*np.searchsorted(every.nodes, [node, node + 1]))
    return Heard(every.relations[mine], every.neighbours[mine], every.terms[mine], every.own[node], every.bias)
