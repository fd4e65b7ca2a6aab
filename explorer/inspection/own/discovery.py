"""Find a model's layers from one pass in which everything is watched."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch_geometric.nn import Linear

from explorer.inspection.own import attention
from explorer.inspection.own.data import Part
from explorer.inspection.own.layers import GlobalLayer, Layer, MessageLayer
from explorer.inspection.own.places import heard, node_rows
from explorer.inspection.own.recorder import OUTSIDE, Call, Operation, Recording, Site, Wishes

PRODUCTS = ("matmul", "__matmul__", "mm", "bmm", "spmm", "_sparse_mm")
ACTIVATIONS = ("relu", "relu_", "leaky_relu", "elu", "gelu", "silu", "tanh", "sigmoid", "prelu", "selu")
MOST_GLOBAL_NODES = 1_500  # in one graph, for global attention's weights to be listed


def _worth_keeping(site: Site, result: Tensor) -> bool:
    return site.operation in PRODUCTS + ACTIVATIONS or attention.could_be_attention(result)


EVERYTHING = Wishes(call=lambda site: True, operation=_worth_keeping, messages=True)


@dataclass(frozen=True)
class _Found:
    layer: Layer
    start: int
    end: int


def layers_in(recording: Recording, part: Part) -> tuple[list[Layer], list[str]]:
    """The layers that work on the graph's own nodes, in order; and the names of those on a pooled graph."""
    calls = list(recording.calls.values())
    found = [_Found(layer, call.start, call.end) for call in calls if (layer := _as_layer(call, recording, part))]
    found += _dense_layers(recording, part, found)
    if not found:  # a model that never uses the graph still has embeddings
        linear = (call for call in calls if isinstance(call.module, nn.Linear | Linear))
        found = [_Found(Layer(call.site, type(call.module).__name__), call.start, call.end) for call in linear]
    found.sort(key=lambda each: each.end)
    pooled = [each.layer.site.path for each in found if each.layer.output(recording, part) is None]
    found = [each for each in found if each.layer.output(recording, part) is not None]
    starts = [each.start for each in found[1:]] + [None]
    return [_with_activation(*pair, recording, part) for pair in zip(found, starts, strict=False)], pooled


def _as_layer(call: Call, recording: Recording, part: Part) -> Layer | None:
    kind = type(call.module).__name__
    if isinstance(call.module, nn.MultiheadAttention):
        return GlobalLayer(call.site, kind, None, call.module.num_heads, int(part.position.max()) < MOST_GLOBAL_NODES)
    if not call.propagations:
        return None
    inside = [each for each in recording.operations.values() if call.start < each.index <= call.end]
    inside = [each for each in inside if attention.could_be_attention(each.result)]
    sites = []
    for _, ends in heard(call, part):
        if (found := attention.find(call, ends[1], inside)) is None:
            return MessageLayer(call.site, kind)
        sites.append(found)
        inside = _after_last_use(inside, recording.operations[found.weights])
    return MessageLayer(call.site, kind, None, tuple(sites) if len({each.heads for each in sites}) == 1 else ())


def _after_last_use(operations: list[Operation], weights: Operation) -> list[Operation]:
    """Those that the next propagation's attention may be among: not these weights again, in another shape."""
    values = weights.result.flatten()

    def repeats(each: Operation) -> bool:
        return each.site.operation != weights.site.operation and torch.equal(each.result.flatten(), values)

    return [each for each in operations if each.index > weights.index and not repeats(each)]


def _dense_layers(recording: Recording, part: Part, others: list[_Found]) -> list[_Found]:
    """Each module that multiplies by the adjacency matrix; or the product itself, where the model does so."""
    found: dict[Site, _Found] = {}
    first_pooling = min(
        (each.index for each in recording.operations.values() if _pools(each, recording)), default=float("inf")
    )
    for product in recording.operations.values():
        inside_another = any(each.start < product.index <= each.end for each in others)
        if product.index < first_pooling and not inside_another and _by_adjacency(product, part):
            site = Site(product.site.path, product.site.call)
            if site.path and site != OUTSIDE:
                call = recording.calls[site]
                found[site] = _Found(Layer(site, type(call.module).__name__), call.start, call.end)
            else:
                found[product.site] = _Found(Layer(product.site, "adj @ h"), product.index - 1, product.index)
    return list(found.values())


def _pools(operation: Operation, recording: Recording) -> bool:
    """Whether it is a product of a pooling's own, Sᵀ·X, after which no row is a node any more."""
    if operation.site.operation not in PRODUCTS or not recording.poolings:
        return False
    return operation.args[0].shape == recording.poolings[0].assignment.mT.shape


def _by_adjacency(product: Operation, part: Part) -> bool:
    """Whether its left side is square and filled where the graph has edges. One-hot features are square too."""
    if product.site.operation not in PRODUCTS or None not in part.nodes or "edge_index" not in part.data:
        return False
    left, rows = product.args[0].detach(), int(part.position.max()) + 1
    if left.dim() < 2 or not left.shape[-1] == left.shape[-2] >= rows or isinstance(product.args[1], nn.Parameter):
        return False
    if left.layout != torch.strided:
        return True
    source, target = part.data.edge_index.cpu()
    left = left.reshape(-1, *left.shape[-2:])
    graph, ends = part.graph_of, part.position
    if len(left) < part.num_graphs:  # one block-diagonal matrix
        graph, ends = torch.zeros_like(graph), torch.arange(part.num_nodes, device="cpu")
    filled = (left[graph[source], ends[source], ends[target]] != 0) | (
        left[graph[source], ends[target], ends[source]] != 0
    )
    return bool(filled.float().mean() > 0.5)


def _with_activation(found: _Found, next_start: int | None, recording: Recording, part: Part) -> Layer:
    output = found.layer.output(recording, part)
    for each in recording.operations.values():
        if found.end < each.index <= (next_start or each.index) and each.site.operation in ACTIVATIONS:
            rows = node_rows(each.result, part)
            if rows is not None and output is not None and rows.shape == output.shape:
                return replace(found.layer, activation=each.site)
    return found.layer
