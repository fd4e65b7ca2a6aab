"""How far away the farthest node is that can reach a node."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from explorer.graphs.graph import Graph
from explorer.memo import memo

MOST_BYTES = 4 * 10**8  # read by `farthest_of_all`, which is about a fifth of a second


@memo()
def farthest(graph: Graph, node: int) -> tuple[int, int]:
    """The most hops from any node that reaches this one, and how many never do."""
    hops = csgraph.dijkstra(sparse.csr_array(graph.adjacency, dtype=np.float64), indices=node, unweighted=True)
    return int(hops[np.isfinite(hops)].max()), int(np.isinf(hops).sum())


@memo(1)
def farthest_of_all(graph: Graph) -> list[tuple[int, int]] | None:
    """`farthest` for every node, or None if that takes too long. A row of bits holds who reaches each node."""
    count = graph.num_nodes
    links = sparse.csr_array(graph.adjacency + sparse.eye_array(count))
    bits = np.packbits(np.eye(count, 64 * (count // 64 + 1), dtype=bool), axis=1).view(np.uint64)
    hops = np.zeros(count, dtype=int)
    for _ in range(MOST_BYTES // (links.nnz * bits[0].nbytes)):
        wider = np.bitwise_or.reduceat(bits[links.indices], links.indptr[:-1])
        if not (grew := (wider != bits).any(axis=1)).any():
            cut_off = count - np.unpackbits(bits.view(np.uint8), axis=1).sum(axis=1)
            return list(zip(hops.tolist(), cut_off.tolist(), strict=True))
        hops += grew
        bits = wider
    return None
