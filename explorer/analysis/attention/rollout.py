"""Attention multiplied through the layers, back from one node (Abnar and Zuidema 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explorer.analysis.attention.weights import Attention, Changes
from explorer.analysis.view import ModelView
from explorer.experiment import Experiment
from explorer.inspection.seam import LayerInfo, ModelInfo, names
from explorer.memo import memo


@dataclass(frozen=True)
class Route:
    """How a model joins its layers."""

    steps: tuple[tuple[int, ...], ...]  # the layers of each step, which run side by side
    own_message: bool = False  # a node reaches itself through a term of its own, rather than along a loop
    skip: str = "none"
    initial_share: float = 0
    last_skips: bool = True  # the last layer has the skip too
    assumptions: tuple[str, ...] = ()  # what cannot be known of the model, and is taken for granted


@dataclass(frozen=True)
class Flow:
    """How much of the node's answer travels in each of one step's messages."""

    source: np.ndarray
    target: np.ndarray
    share: np.ndarray


@dataclass(frozen=True)
class Rollout:
    held: np.ndarray  # [S + 1, N]: how much of the node's answer each node holds after each step; row 0 sums to 1
    flows: dict[int, Flow]  # by step, from 1


def has_own_message(experiment: Experiment) -> bool:
    return experiment.own_message and experiment.layer_spec.passes_messages


def route_of(experiment: Experiment) -> Route:
    """A built-in model's route, from its settings and its layer's description."""
    steps = tuple((layer,) for layer in range(1, experiment.depth + 1))
    return Route(steps, has_own_message(experiment), experiment.skip, experiment.initial_share, experiment.after > 0)


@memo(1)
def local_parts(view: ModelView, changes: Changes) -> dict[int, Attention]:
    """For each layer that has one, the local layer that runs beside its global attention."""
    layers = [layer.number for layer in view.info.layers if layer.sees_all]
    trace = view.record(names(layers, "local.edges", "local.weights"), changes.edits()) if layers else {}
    found = {}
    for layer in layers:
        edges, weights = map(trace.get, names([layer], "local.edges", "local.weights"))
        if edges is not None and weights is not None:
            found[layer] = Attention(edges[0], edges[1], weights, None)
    return found


def guessed_route(info: ModelInfo, layers: Mapping[int, Attention]) -> Route:
    """The route of a model whose code we cannot read: one layer after another, but for the parts of one block."""
    steps: list[tuple[int, ...]] = []
    for number, attention in layers.items():
        if steps and _same_block(info.layer(steps[-1][-1]), info.layer(number), attention):
            steps[-1] += (number,)
        else:
            steps.append((number,))
    assumptions = ["Your model's skips and its layers' terms for a node's own vector cannot be seen, and are left out."]
    if together := [step for step in steps if len(step) > 1]:
        listed = ", ".join(f"{step[0]}–{step[-1]}" for step in together)
        assumptions.append(f"Layers {listed} are taken to run side by side, and to count equally.")
    if hidden := [str(layer.number) for layer in info.layers if layer.number not in layers]:
        assumptions.append(f"Layers whose messages cannot be seen are passed over: {', '.join(hidden)}.")
    if not info.sees_all and info.hops > len(steps):
        assumptions.append(f"The model reaches {info.hops} hops, and rollout takes one for each step.")
    if any(attention.signed for attention in layers.values()):
        assumptions.append("A negative weight counts by its size.")
    return Route(tuple(steps), assumptions=tuple(assumptions))


def _same_block(earlier: LayerInfo, layer: LayerInfo, attention: Attention) -> bool:
    """Whether they are two edge types of one typed layer, or the local and global halves of a transformer's."""
    block, _, name = layer.name.rpartition(".")
    if not block or block != earlier.name.rpartition(".")[0] or name.isdigit() or layer.name == earlier.name:
        return False
    return " " in name or attention.is_global


def rollout(
    layers: Mapping[int, Attention],
    route: Route,
    count: int,
    node: int,
    even: bool = False,
    local: Mapping[int, Attention] | None = None,
) -> Rollout:
    """Row `node` of Â_S ⋯ Â_1, where Â is the mean of a step's heads with each row scaled to sum to 1.

    An own message counts as a loop of weight 1. A residual or gated skip keeps half at the node, an
    initial skip sends its share straight to the input, and jumping knowledge reads all layers equally.
    Parts that run side by side, such as a `local` layer, count equally.
    What reaches a node that hears nobody stays with it.
    """
    depth = len(route.steps)
    held = np.zeros((depth + 1, count))
    flows = {}
    direct = np.zeros(count)
    read = range(1, depth + 1) if route.skip == "jumping" else range(depth, depth + 1)
    held[read, node] = 1 / len(read)
    for step in range(depth, 0, -1):
        here = held[step]
        parts = parts_of(route.steps[step - 1], layers, local or {})
        source, target, weights = _messages(parts, np.flatnonzero(here), even)
        total = np.bincount(target, weights, count) + route.own_message
        skip = route.skip if step < depth or route.last_skips else "none"
        if skip == "initial":
            direct = direct + route.initial_share * here
            here = (1 - route.initial_share) * here
        passed = here / 2 if skip in ("residual", "gated") else here
        shares = weights * (passed / np.maximum(total, 1e-30))[target]
        flows[step] = Flow(source, target, shares)
        stays = here - np.bincount(target, shares, count)
        held[step - 1] += np.bincount(source, shares, count) + np.where(stays > 1e-9 * here, stays, 0)
    held[0] += direct
    return Rollout(held, flows)


def parts_of(step: tuple[int, ...], layers: Mapping[int, Attention], local: Mapping[int, Attention]) -> list[Attention]:
    """What runs side by side in a step."""
    return [each[layer] for each in (layers, local) for layer in step if layer in each]


@memo(2)
def mean_weights(attention: Attention, is_alone: bool, even: bool) -> np.ndarray:
    """[M]: the mean of the heads. It is in float32, as the browser gets it, so that both rank the nodes alike."""
    mean = abs(attention.weights if is_alone else attention.shares).mean(axis=1, dtype=np.float64)
    if even:
        mean = attention.totals(mean)[attention.group] / attention.senders
    return mean.astype(np.float32)


def _messages(parts: list[Attention], listeners: np.ndarray, even: bool) -> tuple[np.ndarray, ...]:
    """The senders, listeners and mean weights of the messages to these listeners."""
    columns = []
    for part in parts:
        heard = part.to(listeners)
        columns.append((part.source[heard], part.target[heard], mean_weights(part, len(parts) == 1, even)[heard]))
    return tuple(map(np.concatenate, zip(*columns, strict=True)))
