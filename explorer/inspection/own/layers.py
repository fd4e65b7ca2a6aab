"""The kinds of layer that a model can have, and how each one's values are read from a recorded pass."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric.utils import degree

from explorer.inspection.own import attention
from explorer.inspection.own.attention import AttentionSites
from explorer.inspection.own.data import Part
from explorer.inspection.own.places import heard, node_rows, target_type, with_rows
from explorer.inspection.own.recorder import Call, Propagation, Recording, Site
from explorer.inspection.seam import Edits


@dataclass(frozen=True)
class Layer:
    """A module's call, or a single product with the adjacency matrix, of which only the output can be seen."""

    site: Site
    kind: str
    activation: Site | None = None  # the non-linearity that follows it

    @property
    def operations(self) -> set[Site]:
        """Those that reading its messages needs."""
        return set()

    def output(self, recording: Recording, part: Part) -> Tensor | None:
        if self.site.operation:
            return node_rows(recording.operations[self.site].result, part)
        call = recording.calls[self.site]
        return node_rows(call.output, part, target_type(call, part))

    def with_output(self, call: Call, output: Any, edit: Any, part: Part) -> Any:
        """What the call returned, with an edit of its [N, F] rows."""
        first, node_type = output[0] if isinstance(output, tuple) else output, target_type(call, part)
        return with_rows(output, edit(node_rows(first, part, node_type)), part, node_type)

    def messages(self, recording: Recording, part: Part) -> dict[str, Tensor]:
        """`edges`, `weights` and so on, as far as it has them."""
        return {}


@dataclass(frozen=True)
class MessageLayer(Layer):
    """A call of one of PyG's MessagePassing modules."""

    attention: tuple[AttentionSites, ...] = ()  # one for each propagation, or none

    @property
    def operations(self) -> set[Site]:
        return {site for each in self.attention for site in (each.weights, each.scores) if site}

    def messages(self, recording: Recording, part: Part) -> dict[str, Tensor]:
        """`sent` holds the messages as `message` returned them, with their weights already applied."""
        call = recording.calls[self.site]
        if not (steps := heard(call, part)):
            return {}
        found = {"edges": torch.cat([ends for _, ends in steps], dim=1)}
        if self.attention:
            weights, scores = zip(*(_weights_and_scores(sites, recording) for sites in self.attention), strict=True)
            found |= {"weights": torch.cat(weights), "scores": torch.cat(scores)}
        else:
            found["weights"] = torch.cat([_fixed_weights(call, *step) for step in steps])[:, None]
        sent = [
            each.messages for each, ends in steps if each.messages is not None and len(each.messages) == len(ends.T)
        ]
        if len(sent) == len(steps) and len({each.shape[1:] for each in sent}) == 1:
            heads = found["weights"].shape[1]
            joined = torch.cat(sent).cpu()
            heads = heads if joined.shape[1:].numel() % heads == 0 else 1
            found["sent"] = joined.reshape(len(joined), heads, joined.shape[1:].numel() // heads)
        if len(steps) == 1 and (rows := node_rows(steps[0][0].aggregate, part, target_type(call, part))) is not None:
            found["aggregate"] = rows
        return found

    def attention_edits(self, plain: Recording, part: Part, edits: Edits, number: int) -> dict[Site, Any]:
        """For each operation that gives weights, its edit. A `plain` pass says who receives each message."""

        def edit_of(sites: AttentionSites, target: Tensor) -> Any:
            def edit(result: Tensor) -> Tensor:
                weights = attention.per_message(result)
                weights, _ = attention.edited(weights, attention.log_weights(weights), target, edits, number)
                return weights.to(result).view(result.shape)

            return edit

        steps = heard(plain.calls[self.site], part)
        return {sites.weights: edit_of(sites, ends[1]) for sites, (_, ends) in zip(self.attention, steps, strict=True)}


def _weights_and_scores(sites: AttentionSites, recording: Recording) -> tuple[Tensor, Tensor]:
    weights = attention.per_message(recording.operations[sites.weights].result)
    if sites.scores is None:
        return weights, attention.log_weights(weights)
    return weights, attention.per_message(recording.operations[sites.scores].result)


def _fixed_weights(call: Call, propagation: Propagation, ends: Tensor) -> Tensor:
    """[M]: the edge weights that the layer propagated with, shared out if it takes a mean."""
    weights = torch.ones(ends.shape[1], device="cpu")
    given = [propagation.given.get(name) for name in ("edge_weight", "norm")]
    if propagation.edges.layout != torch.strided:
        given.append(propagation.edges.to_sparse_coo().coalesce().values())
    for each in given:
        if isinstance(each, Tensor) and each.numel() == len(weights):
            weights = each.detach().flatten().float().cpu()
    if getattr(call.module, "aggr", None) == "mean" and len(weights):
        weights = weights / degree(ends[1])[ends[1]]
    return weights


@dataclass(frozen=True)
class GlobalLayer(Layer):
    """A call of nn.MultiheadAttention, in which every node of a graph hears every other."""

    heads: int = 1
    listed: bool = True  # there are few enough pairs of nodes to list each one's weight

    def output(self, recording: Recording, part: Part) -> Tensor | None:
        call = recording.calls[self.site]
        return node_rows(attention.batch_first(call.output, call.module), part)

    def with_output(self, call: Call, output: Any, edit: Any, part: Part) -> Any:
        padded = attention.batch_first(output[0], call.module)
        padded = with_rows(padded, edit(node_rows(padded, part)), part)
        return (attention.batch_first(padded, call.module) if output[0].dim() == 3 else padded[0]), output[1]

    def messages(self, recording: Recording, part: Part) -> dict[str, Tensor]:
        if not self.listed:
            return {}
        edges = attention.all_pairs(part)
        weights = attention.per_message(attention.dense_weights(recording.calls[self.site])[_cells(edges, part)])
        return {"edges": edges, "weights": weights, "scores": attention.log_weights(weights)}

    def with_attention(self, call: Call, output: Any, edits: Edits, number: int, part: Part) -> Any:
        edges, matrix = attention.all_pairs(part), attention.dense_weights(call)
        weights = attention.per_message(matrix[_cells(edges, part)])
        weights, _ = attention.edited(weights, attention.log_weights(weights), edges[1], edits, number)
        matrix[_cells(edges, part)] = weights.to(matrix)
        return attention.dense_output(call, matrix, output)


def _cells(edges: Tensor, part: Part) -> tuple[Any, ...]:
    """Picks [M, H] out of [B, H, rows, rows]."""
    return part.graph_of[edges[1]], slice(None), part.position[edges[1]], part.position[edges[0]]
