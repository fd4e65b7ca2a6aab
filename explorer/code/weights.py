"""Our weights, under the names and in the shapes of the script's model."""

from typing import Any

import torch

from explorer.analysis.view import ModelView
from explorer.code.plan import Plan, network_of, plan_of
from explorer.experiment import Experiment
from explorer.nn.parts import Weights, under


def weights_of(view: ModelView) -> Weights:
    experiment, plan = view.experiment, plan_of(view)
    with network_of(view) as model:
        found = under("gnn", _stack(model.stack, plan)) | under("head", _mlp(model.head))
        if experiment.level == "edge":
            found |= under("pair", _pair(model.pair, experiment))
        if plan.diffpool:
            found |= under("assign", _stack(model.assign.stack, plan)) | under("assign_head", _mlp(model.assign.head))
            for name in ("embed_pooled", "assign_pooled"):
                for level, layer in enumerate(getattr(model, name)):
                    found |= under(f"{name}.{level}.lin", layer.w.pyg_weights())
            for level, linear in enumerate(model.choose):
                found |= under(f"choose.{level}", linear.pyg_weights())
        return {name: value.clone(memory_format=torch.contiguous_format) for name, value in found.items()}


def _mlp(mlp: Any) -> Weights:
    """One layer is a Linear in the script, and more are PyG's MLP."""
    if len(mlp.linears) == 1:
        return mlp.linears[0].pyg_weights()
    return {f"lins.{i}.{name}": w for i, linear in enumerate(mlp.linears) for name, w in linear.pyg_weights().items()}


def _pair(head: Any, experiment: Experiment) -> Weights:
    if experiment.edge_head == "dot":
        return {}
    return head.w.pyg_weights() if experiment.edge_head == "concat" else {"weight": head.w, "bias": head.bias}


def _stack(stack: Any, plan: Plan) -> Weights:
    found = {} if stack.before is None else under("before", _mlp(stack.before))
    for index, block in enumerate(stack.blocks):
        layer = block.layer.pyg_weights(plan.stock, plan.weighted)
        found |= under("last" if block.gives_scores else f"convs.{index}", layer)
        if block.norm is not None:
            found |= under(f"norms.{index}", block.norm.state_dict())
        if block.gate is not None:
            found |= under(f"gates.{index}", block.gate.pyg_weights())
    return found
