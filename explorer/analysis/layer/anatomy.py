"""A model's parts in order, with their shapes and their weights under the names that the equations use."""

from dataclasses import dataclass, field

import numpy as np
from torch import Tensor, nn

from explorer.analysis.view import ModelView
from explorer.experiment import Experiment
from explorer.experiment.model import ACTIVATIONS, NORMS
from explorer.memo import memo
from explorer.nn.parts import Linear
from explorer.nn.stack import Block


@dataclass(frozen=True)
class Part:
    key: str  # a message-passing layer's is its number
    title: str
    inside: tuple[str, ...]  # what it does, in order
    shape: tuple[int, int]  # of what comes out
    parameters: int = 0
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # a matrix is [out, in], as in W h


def layer_weights(block: Block, relations: tuple[str, ...] = ()) -> dict[str, Tensor]:
    """The layer's own weights. They share memory with it, except for matrices mixed from bases."""
    renamed = block.experiment.layer_spec.weight_names
    named = {renamed.get(letter, letter): value for letter, value in block.layer.lettered(relations).items()}
    return {name: value.detach() for name, value in sorted(named.items(), key=lambda item: item[0] in ("b", "a"))}


@memo(1)
def parts_of(view: ModelView) -> list[Part]:
    experiment, graph = view.experiment, view.graph
    nodes, relations = graph.num_nodes, graph.relations.classes if graph.relations else ()
    parts = [Part("input", "Features", (), (nodes, graph.num_features))]
    trace = view.trace

    def add(key: str, title: str, inside: list[str], shape: tuple[int, ...], *modules: nn.Module) -> None:
        weights: dict[str, Tensor] = {}
        for module in modules:
            weights |= _block_weights(module, relations) if isinstance(module, Block) else _weights(module, weights)
        count = sum(p.numel() for module in modules for p in module.parameters())
        arrays = {name: value.detach().numpy().copy() for name, value in weights.items()}
        parts.append(Part(key, title, tuple(inside), (shape[0], shape[1]), count, arrays))

    with view.network() as model:
        stack = model.stack
        if stack.before is not None:
            inside = [_linears(len(stack.before.linears)), *_activation(experiment)]
            add("before", "Before", inside, trace["before"].shape, stack.before)
        for number, block in enumerate(stack.blocks, start=1):
            add(str(number), f"Layer {number}", _inside(block), trace[f"layers.{number}.output"].shape, block)
        if experiment.skip == "jumping":
            add("jump", "Jump", ["concatenate"], trace["embedding"].shape)
        others = [module for name, module in model.named_children() if name not in ("stack", "head")]
        if experiment.level == "graph":
            how = ["DiffPool" if experiment.pool == "diffpool" else f"{experiment.pool} of nodes"]
            add("pool", "Pool", how, trace["pooled"].shape, *others)
        if experiment.after:
            add("after", "After", [_linears(experiment.after)], trace["output"].shape, model.head)
        if experiment.level == "edge":
            add("pairs", "Edge head", [experiment.edge_head], (len(view.task.roles), view.task.width), *others)
    return parts


def _linears(count: int) -> str:
    return "Linear" if count == 1 else f"{count} × Linear"


def _activation(experiment: Experiment) -> list[str]:
    return [ACTIVATIONS[experiment.activation]] * (experiment.activation != "none")


def _inside(block: Block) -> list[str]:
    experiment, heads = block.experiment, getattr(block.layer, "heads", 1)
    inside = [f"DropEdge {experiment.drop_edge:g}"] * (experiment.drop_edge > 0)
    inside += [f"Dropout {experiment.dropout:g}"] * (experiment.dropout > 0)
    name = experiment.layer_spec.short_title
    if len(experiment.layer_spec.aggregates) > 1:
        name += f", {experiment.aggregate}"
    inside.append(f"{name} × {heads}" if heads > 1 else name)
    if block.gives_scores:
        return inside
    inside += [NORMS[experiment.norm]] * (block.norm is not None) + _activation(experiment)
    return inside + ["Gate"] * (block.gate is not None)


def _block_weights(block: Block, relations: tuple[str, ...]) -> dict[str, Tensor]:
    named = layer_weights(block, relations)
    if block.norm is not None:
        named |= dict(zip(("Norm's scale", "Norm's shift"), block.norm.parameters(), strict=False))
    if block.gate is not None and block.gate.bias is not None:
        named |= {"Gate": block.gate.weight.T, "Gate's bias": block.gate.bias}
    return named


def _weights(module: nn.Module, earlier: dict[str, Tensor]) -> dict[str, Tensor]:
    """Matrices W 1, W 2, … and vectors b 1, b 2, …, numbered on from the `earlier` ones."""
    named: dict[str, Tensor] = {}
    for part in module.modules():
        for value in part.parameters(recurse=False):
            letter = "W" if value.ndim > 1 else "b"
            number = 1 + sum(name[0] == letter for name in [*earlier, *named])
            shaped = value if value.ndim < 2 else value.T if isinstance(part, Linear) else value.flatten(0, -2)
            named[f"{letter} {number}"] = shaped
    return named
