"""Which node each row of a module's output is about, and which two nodes each message joins."""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.utils import to_edge_index

from explorer.inspection.own.data import NodeType, Part
from explorer.inspection.own.recorder import Call, Propagation


def node_rows(value: Any, part: Part, node_type: NodeType = None) -> Tensor | None:
    """[N, F] from a tensor with a row for each node, a padded batch, or a dict by node type.

    Nodes of a type that it does not cover get zeros. None if its rows are not the graph's nodes.
    """
    blocks = value if isinstance(value, dict) else {node_type: value}
    found = {kind: _rows(block, part, kind) for kind, block in blocks.items()}
    rows = {kind: block for kind, block in found.items() if block is not None}
    if not rows:
        return None
    if None in rows:
        return rows[None]
    first = next(iter(rows.values()))
    out = first.new_zeros(part.num_nodes, max(block.shape[1] for block in rows.values()))
    for kind, block in rows.items():
        out[part.nodes[kind], : block.shape[1]] = block
    return out


def _rows(value: Any, part: Part, node_type: NodeType) -> Tensor | None:
    if not (isinstance(value, Tensor) and value.is_floating_point() and value.dim() and node_type in part.nodes):
        return None
    value = value.to_dense()
    if node_type is None and is_padded(value, part):
        return value[part.graph_of, part.position]
    return value.reshape(len(value), -1) if len(value) == len(part.nodes[node_type]) > 0 else None


def is_padded(value: Tensor, part: Part) -> bool:
    """Whether it is [B, rows, F], with a row for each node of the largest graph."""
    return value.dim() == 3 and len(value) == part.num_graphs and value.shape[1] > int(part.position.max())


def with_rows(value: Any, rows: Tensor, part: Part, node_type: NodeType = None) -> Any:
    """The reverse of `node_rows`: what a module returned, with these [N, F] rows in place of its own."""
    if isinstance(value, tuple):
        return (with_rows(value[0], rows, part, node_type), *value[1:])
    if isinstance(value, dict):
        return {kind: with_rows(block, rows, part, kind) for kind, block in value.items()}
    if _rows(value, part, node_type) is None:
        return value
    if node_type is None and is_padded(value, part):
        return value.index_put((part.graph_of.to(value.device), part.position.to(value.device)), rows)
    return rows[part.nodes[node_type], : value.shape[1:].numel()].reshape(value.shape)


def edge_type_of(values: list[Any], part: Part) -> Any:
    """The edge type whose own edges are among these values; None in a plain graph, or if there is none."""
    if not isinstance(part.data, HeteroData):
        return None
    for store in part.data.edge_stores:
        if any(value is store.get(key) for value in values for key in ("edge_index", "adj_t") if key in store):
            return store._key
    return None


def target_type(call: Call, part: Part) -> NodeType:
    """The node type that a call over one edge type writes to."""
    edge_type = edge_type_of(call.arguments, part)
    return edge_type[-1] if edge_type else None


def message_ends(call: Call, propagation: Propagation, part: Part) -> Tensor | None:
    """[2, M] senders and receivers, as node numbers. None if they cannot be told."""
    edges = propagation.edges
    if not isinstance(edges, Tensor):
        return None
    if edges.layout != torch.strided:
        edges = to_edge_index(edges)[0].flip(0)  # a sparse matrix has a row for each receiver
    elif getattr(call.module, "flow", "") == "target_to_source":
        edges = edges.flip(0)
    edges = edges.as_tensor() if hasattr(edges, "as_tensor") else edges
    if not isinstance(part.data, HeteroData):
        return edges.cpu().long() if not edges.numel() or edges.max() < part.num_nodes else None
    if edge_type := edge_type_of([propagation.edges], part) or edge_type_of(call.arguments, part):
        return part.ends(edge_type, edges)
    for by_type in (value for value in call.arguments if isinstance(value, dict)):  # HGTConv joins all its types
        if all(edge_type_of([each], part) for each in by_type.values()):
            joined = torch.cat([part.ends(edge_type, each) for edge_type, each in by_type.items()], dim=1)
            return joined if joined.shape == edges.shape else None
    return None


def heard(call: Call, part: Part) -> list[tuple[Propagation, Tensor]]:
    """A call's propagations, with their ends.

    A layer that takes several steps over the same edges is shown by its first. One that propagates each
    relation by itself is shown by them all.
    """
    steps = [(each, ends) for each in call.propagations if (ends := message_ends(call, each, part)) is not None]
    repeats = any(torch.equal(ends, steps[0][1]) and ends.numel() for _, ends in steps[1:])
    return steps[:1] if repeats else steps
