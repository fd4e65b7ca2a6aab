"""Our weights, under the names and in the shapes of the script's model."""

from typing import Any

import torch
from torch import Tensor

from explorer.analysis.view import View
from explorer.code.plan import Plan, plan_of
from explorer.experiment import Experiment

Weights = dict[str, Tensor]


def weights_of(view: View) -> Weights:
    experiment, plan = view.experiment, plan_of(view)
    with view.model() as model:
        found = _under("gnn", _stack(model.stack, plan)) | _under("head", _mlp(model.head))
        if experiment.level == "edge":
            found |= _under("pair", _pair(model.pair, experiment))
        if plan.diffpool:
            found |= _under("assign", _stack(model.assign.stack, plan)) | _under("assign_head", _mlp(model.assign.head))
            for name in ("embed_pooled", "assign_pooled"):
                for level, layer in enumerate(getattr(model, name)):
                    found |= _under(f"{name}.{level}.lin", _linear(layer.w))
            for level, linear in enumerate(model.choose):
                found |= _under(f"choose.{level}", _linear(linear))
        return {name: value.clone(memory_format=torch.contiguous_format) for name, value in found.items()}


def _under(prefix: str, weights: Weights) -> Weights:
    return {f"{prefix}.{name}": value for name, value in weights.items()}


def _linear(linear: Any) -> Weights:
    return {"weight": linear.weight.T} | ({} if linear.bias is None else {"bias": linear.bias})


def _mlp(mlp: Any) -> Weights:
    """One layer is a Linear in the script, and more are PyG's MLP."""
    if len(mlp.linears) == 1:
        return _linear(mlp.linears[0])
    return {f"lins.{i}.{name}": w for i, linear in enumerate(mlp.linears) for name, w in _linear(linear).items()}


def _pair(head: Any, experiment: Experiment) -> Weights:
    if experiment.edge_head == "dot":
        return {}
    return _linear(head.w) if experiment.edge_head == "concat" else {"weight": head.w, "bias": head.bias}


def _stack(stack: Any, plan: Plan) -> Weights:
    found = {} if stack.before is None else _under("before", _mlp(stack.before))
    for index, block in enumerate(stack.blocks):
        found |= _under("last" if block.gives_scores else f"convs.{index}", _layer(block.layer, stack.experiment, plan))
        if block.norm is not None:
            found |= _under(f"norms.{index}", block.norm.state_dict())
        if block.gate is not None:
            found |= _under(f"gates.{index}", _linear(block.gate))
    return found


def _layer(layer: Any, experiment: Experiment, plan: Plan) -> Weights:
    bias = {"bias": layer.bias}
    match experiment.layer:
        case "mlp":
            return _linear(layer.w) | bias
        case "gcn" if layer.w.beta is not None:
            return {"conv.weight1": layer.w.weight} | bias
        case "gcn" | "gcn-mean":
            return _under("lin", _linear(layer.w)) | bias
        case "custom":
            own = {} if layer.own is None else _under("lin_self", _linear(layer.own))
            return _under("lin", _linear(layer.w)) | own | bias
        case "sage":
            return _sage(layer, plan)
        case "gin":
            return (
                _under("nn.0", _linear(layer.w) | bias) | _under("nn.2", _linear(layer.second)) | {"eps": layer.epsilon}
            )
        case "rgcn":
            return (
                {"weight": layer.w, "root": layer.own.weight} | bias | ({"comp": layer.mix} if experiment.bases else {})
            )
        case "gat":
            conv = {"lin.weight": layer.w.weight.T, "att_dst": layer.a[None, :, 0], "att_src": layer.a[None, :, 1]}
        case "gatv2":
            conv = {"lin_l.weight": layer.w.weight.T, "lin_r.weight": layer.u.weight.T, "att": layer.a[None]}
        case "dot-attention":
            parts = {"query": layer.q, "key": layer.k, "value": layer.w}
            conv = {f"lin_{name}.weight": linear.weight.T for name, linear in parts.items()}
            conv["lin_skip.weight"] = layer.bias.new_zeros(len(layer.bias), len(layer.w.weight))  # never used
    return (conv if plan.stock else _under("conv", conv)) | bias


def _sage(layer: Any, plan: Plan) -> Weights:
    heard, own = layer.w.weight.chunk(2, dim=1) if layer.commutes else (layer.a.weight, layer.own.weight)
    left, right = ("lin_rel", "lin_root") if plan.weighted else ("lin_l", "lin_r")
    conv = {f"{left}.weight": heard.T, f"{left}.bias": layer.bias, f"{right}.weight": own.T}
    if plan.stock:
        return conv
    sent = {} if layer.commutes else _under("lin", _linear(layer.p))
    if layer.kind == "lstm":
        return conv | sent | _under("lstm", layer.reader.lstm.state_dict())
    return _under("conv", conv) | sent
