"""How far a model sees is measured, since one layer is not one hop: APPNP and ChebConv take several.

One node's features are shaken hard, and the farthest node whose output moves gives the hops. Gradients would
understate it wherever a ReLU is off.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from scipy.sparse import csgraph
from torch import Tensor, nn

from explorer.inspection.own.data import Part

Outputs = Callable[[Part, Tensor | None], list[Tensor]]  # every layer's [N, F], with these [N] nodes shaken
MOST_HOPS = 64


class Reach(NamedTuple):
    hops: int
    sees_all: bool  # it moved where no edge leads


def measure(outputs: Outputs, part: Part, follows_edges: bool) -> list[Reach]:
    """For each of `outputs`. Where the model follows the edges that it is given, they become one long path."""
    if (
        follows_edges
        and None in part.nodes
        and "edge_index" in part.data
        and not {"adj", "adj_t"} & set(part.data.keys())
    ):
        part, sources = _on_a_path(part)
    else:
        sources = list(_far_corners(part))
    plain, again = outputs(part, None), outputs(part, None)
    noise = [10 * (a - b).abs().max() for a, b in zip(plain, again, strict=True)]  # a GPU sums in no fixed order
    found = [Reach(0, False)] * len(plain)
    for source in sources:
        distance = csgraph.dijkstra(_sends(part), unweighted=True, indices=source)
        moved_rows = outputs(part, torch.arange(part.num_nodes, device="cpu") == source)
        for at, (before, after) in enumerate(zip(plain, moved_rows, strict=True)):
            moved = distance[~((after - before).abs() <= noise[at]).all(dim=1).cpu().numpy()]
            hops = int(moved[np.isfinite(moved)].max(initial=0))
            found[at] = Reach(
                max(found[at].hops, min(hops, MOST_HOPS)), found[at].sees_all or bool(np.isinf(moved).any())
            )
    return found


@contextmanager
def shaken(replica: nn.Module, part: Part, nodes: Tensor | None) -> Iterator[Part]:
    """The part with these [N] nodes shaken: their features, and their rows of each nn.Embedding's result."""
    if nodes is None:
        yield part
        return

    def shake_rows(module: nn.Module, args: Any, output: Tensor) -> Tensor:
        rows = next((rows for rows in part.nodes.values() if len(rows) == len(output)), None)
        return output if rows is None else _shake(output, nodes[rows])

    tables = [module for module in replica.modules() if isinstance(module, nn.Embedding)]
    with ExitStack() as stack:
        for table in tables:
            stack.enter_context(table.register_forward_hook(shake_rows))
        yield part.with_x(lambda kind, x: _shake(x, nodes[part.nodes[kind]]))


def _shake(x: Tensor, rows: Tensor) -> Tensor:
    random = torch.Generator().manual_seed(int(rows.nonzero().sum()))
    noise = torch.randn(x[rows].shape, generator=random, device="cpu")
    return x.index_put((rows.to(x.device),), x[rows] + 1e3 * noise.to(x))


def _on_a_path(part: Part) -> tuple[Part, list[int]]:
    """The largest graph's nodes in a row, but for one left alone; and nodes to shake near either end."""
    nodes = torch.nonzero(part.graph_of == part.graph_of.bincount().argmax())[:, 0][:-1][: 2 * MOST_HOPS]
    if len(nodes) < 2:
        return part, list(_far_corners(part))
    steps = torch.stack([nodes[:-1], nodes[1:]])
    last = torch.full((2, 1), part.num_nodes - 1, device="cpu")  # `to_dense_adj` counts the nodes by their edges
    path = torch.cat([steps, steps.flip(0), last], dim=1)
    path = path[:, path[1].argsort(stable=True)]  # an LSTM aggregator needs its edges in the order of their targets
    borrowed = torch.arange(path.shape[1], device="cpu") % part.data.edge_index.shape[1]  # their edge features
    return part.with_edges(lambda store: borrowed, path), nodes[[0, 1, -2, -1]].tolist()


def _sends(part: Part) -> sparse.csr_array:
    """[N, N]: row j marks the nodes that j sends to."""
    stores = (store for store in part.data.edge_stores if "edge_index" in store)
    ends = np.hstack([np.zeros((2, 0), dtype=int), *(part.ends(s._key, s.edge_index).numpy() for s in stores)])
    return sparse.csr_array((np.ones(ends.shape[1]), tuple(ends.astype(np.int32))), shape=(part.num_nodes,) * 2)


def _far_corners(part: Part) -> Iterator[int]:
    """For each node type, its best connected node and some that lie far from that."""
    sends = _sends(part)
    for nodes in (each.numpy() for each in part.nodes.values() if len(each)):
        hub = nodes[np.diff(sends.indptr)[nodes].argmax()]
        distance = csgraph.dijkstra(sends, directed=False, unweighted=True, indices=hub)[nodes]
        yield from {int(hub), *nodes[np.argsort(-np.where(np.isfinite(distance), distance, -1))[:3]].tolist()}
