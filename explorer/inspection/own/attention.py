"""Attention is recognised by what it is, not by its name, and changed where it is computed."""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from explorer.inspection.own.data import Part
from explorer.inspection.own.recorder import Call, Operation, Site
from explorer.inspection.seam import Edits

MOST_HEADS = 64


@dataclass(frozen=True)
class AttentionSites:
    """The operations that give one propagation's weights, and the scores that they are the softmax of."""

    weights: Site
    scores: Site | None
    heads: int


def could_be_attention(result: Tensor) -> bool:
    return result.layout == torch.strided and 0 < result.dim() <= 3 and result.shape[1:].numel() <= MOST_HEADS


def find(call: Call, target: Tensor, operations: list[Operation]) -> AttentionSites | None:
    """The first of these operations that is learnt, has a row for each message, and sums to one at each receiver.

    Where a layer's own `return_attention_weights` names other numbers, as FAConv's does, it is believed.
    """
    candidates = [each for each in operations if each.learnt and len(each.result) == len(target) > 0]
    values = [per_message(each.result) for each in candidates]
    declared = _declared(call)

    def is_attention(weights: Tensor) -> bool:
        if declared is not None and len(declared) == len(weights):
            return declared.shape == weights.shape and torch.allclose(declared, weights, rtol=1e-6, atol=1e-9)
        sums = scatter(weights, target)[target]
        return bool((weights >= 0).all() and torch.allclose(sums, torch.ones_like(sums), atol=1e-4))

    for at, weights in enumerate(values):
        if is_attention(weights):
            before = (k for k in range(at) if values[k].shape == weights.shape)
            scores = next((k for k in before if torch.allclose(softmax(values[k], target), weights, 1e-5, 1e-7)), None)
            return AttentionSites(
                candidates[at].site, None if scores is None else candidates[scores].site, len(weights.T)
            )
    return None


def _declared(call: Call) -> Tensor | None:
    if "return_attention_weights" not in inspect.signature(call.module.forward).parameters:
        return None
    given = inspect.signature(call.module.forward).bind(*call.args, **call.kwargs)
    given.arguments["return_attention_weights"] = True
    with torch.no_grad():
        result = call.module.forward(*given.args, **given.kwargs)
    alpha = result[1] if isinstance(result, tuple) else None
    alpha = alpha[-1] if isinstance(alpha, tuple) else alpha
    return per_message(alpha) if isinstance(alpha, Tensor) and alpha.layout == torch.strided else None


def per_message(result: Tensor) -> Tensor:
    """[M, H] on the CPU."""
    return result.detach().reshape(len(result), result.shape[1:].numel()).float().cpu()


def log_weights(weights: Tensor) -> Tensor:
    """Stands for the scores where no operation holds them."""
    return weights.abs().clamp(min=1e-30).log()


def edited(weights: Tensor, scores: Tensor, target: Tensor, edits: Edits, layer: int) -> tuple[Tensor, Tensor]:
    """[M, H] weights and scores after this layer's edits. New scores share out each receiver's old total."""
    if edit := edits.get(f"layers.{layer}.scores"):
        before, scores = scores, edit(scores)
        shared_out = softmax(scores, target) * scatter(weights, target)[target]
        evened = (scores == 0).all(0) & (weights != shared_out).any(0)
        weights = torch.where((scores != before).any(0) | evened, shared_out, weights)
    if edit := edits.get(f"layers.{layer}.weights"):
        weights = edit(weights)
    return weights, scores


def all_pairs(part: Part) -> Tensor:
    """[2, M]: every sender and receiver within one graph, in the order of `dense_weights`."""
    inside = torch.zeros(part.num_graphs, int(part.position.max()) + 1, dtype=torch.bool, device="cpu")
    inside[part.graph_of, part.position] = True
    graph, receiver, sender = (inside[:, :, None] & inside[:, None, :]).nonzero().T
    return torch.stack([sender, receiver]) + torch.searchsorted(part.graph_of, graph.contiguous())


def dense_weights(call: Call) -> Tensor:
    """[B, H, rows, rows]: the weights of a call of nn.MultiheadAttention, which it seldom returns itself."""
    given = inspect.signature(call.module.forward).bind(*call.args, **call.kwargs)
    given.arguments.update(need_weights=True, average_attn_weights=False)
    weights = call.module.forward(*given.args, **given.kwargs)[1]
    return weights if weights.dim() == 4 else weights[None]


def dense_output(call: Call, weights: Tensor, output: tuple[Tensor, Any]) -> tuple[Tensor, Any]:
    """What that call would have returned with these weights."""
    module: Any = call.module
    value = inspect.signature(module.forward).bind(*call.args, **call.kwargs).arguments["value"]
    matrix = module.v_proj_weight if module.in_proj_weight is None else module.in_proj_weight.chunk(3)[2]
    bias = None if module.in_proj_bias is None else module.in_proj_bias.chunk(3)[2]
    v = F.linear(batch_first(value, module), matrix, bias).unflatten(-1, (module.num_heads, -1))  # [B, rows, H, F]
    out = F.linear(torch.einsum("bhij,bjhf->bihf", weights, v).flatten(2), module.out_proj.weight, module.out_proj.bias)
    return (batch_first(out, module) if value.dim() == 3 else out[0]), output[1]


def batch_first(value: Tensor, module: nn.Module) -> Tensor:
    """[B, rows, F], from however nn.MultiheadAttention has it; and back."""
    if value.dim() == 2:
        return value[None]
    return value if module.batch_first else value.transpose(0, 1)
