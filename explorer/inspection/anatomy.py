"""A built-in network's parts in order, with their shapes and their weights under the equations' letters."""

from typing import Any

from torch import Tensor, nn

from explorer.experiment import Experiment
from explorer.experiment.model import ACTIVATIONS, NORMS
from explorer.inspection.inside import Part
from explorer.nn.parts import Linear
from explorer.nn.stack import Block
from explorer.training.tasks import Task


def layer_weights(block: Block, relations: tuple[str, ...] = ()) -> dict[str, Tensor]:
    """The layer's own weights. They share memory with it, except for matrices mixed from bases."""
    renamed = block.experiment.layer_spec.weight_names
    named = {renamed.get(letter, letter): value for letter, value in block.layer.lettered(relations).items()}
    return {name: value.detach() for name, value in sorted(named.items(), key=lambda item: item[0] in ("b", "a"))}


def parts_of(network: Any, task: Task, nodes: int) -> list[Part]:
    """The shapes are those of a pass over one graph with this many nodes."""
    experiment = task.experiment
    stack = network.stack
    relations = task.graph.relations.classes if task.graph.relations else ()
    parts = [Part("input", "Features", (), (nodes, task.graph.num_features))]

    def add(key: str, title: str, inside: list[str], shape: tuple[int, int], *modules: nn.Module) -> None:
        weights: dict[str, Tensor] = {}
        for module in modules:
            weights |= _block_weights(module, relations) if isinstance(module, Block) else _weights(module, weights)
        count = sum(p.numel() for module in modules for p in module.parameters())
        arrays = {name: value.detach().numpy().copy() for name, value in weights.items()}
        parts.append(Part(key, title, tuple(inside), shape, count, arrays))

    if stack.before is not None:
        inside = [_linears(len(stack.before.linears)), *_activation(experiment)]
        add("before", "Before", inside, (nodes, experiment.width), stack.before)
    for number, block in enumerate(stack.blocks, start=1):
        add(str(number), f"Layer {number}", _inside(block), (nodes, block.width), block)
    if experiment.skip == "jumping":
        add("jump", "Jump", ["concatenate"], (nodes, stack.width))
    others = [module for name, module in network.named_children() if name not in ("stack", "head")]
    if experiment.level == "graph":
        how = "DiffPool" if experiment.has_clusters else f"{experiment.pool} of nodes"
        add("pool", "Pool", [how], (1, stack.width), *others)
    if experiment.after:
        shape = parts[-1].shape[0], network.head.linears[-1].weight.shape[1]
        add("after", "After", [_linears(experiment.after)], shape, network.head)
    if experiment.level == "edge":
        add("pairs", "Edge head", [experiment.edge_head], (len(task.roles), task.width), *others)
    return parts


def _linears(count: int) -> str:
    return "Linear" if count == 1 else f"{count} × Linear"


def _activation(experiment: Experiment) -> list[str]:
    return [] if experiment.activation == "none" else [ACTIVATIONS[experiment.activation]]


def _inside(block: Block) -> list[str]:
    experiment = block.experiment
    dropped = {"DropEdge": experiment.drop_edge, "Dropout": experiment.dropout}
    inside = [f"{name} {share:g}" for name, share in dropped.items() if share]
    name = experiment.layer_spec.short_title
    if len(experiment.layer_spec.aggregates) > 1:
        name += f", {experiment.aggregate}"
    heads = getattr(block.layer, "heads", 1)
    inside.append(f"{name} × {heads}" if heads > 1 else name)
    if block.norm is not None:
        inside.append(NORMS[experiment.norm])
    if not block.gives_scores:
        inside += _activation(experiment)
    if block.gate is not None:
        inside.append("Gate")
    return inside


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
