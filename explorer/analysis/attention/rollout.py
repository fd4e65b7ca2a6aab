"""Attention multiplied through the layers, back from one node (Abnar and Zuidema 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explorer.analysis.attention.weights import Attention
from explorer.experiment import Experiment


@dataclass(frozen=True)
class Rollout:
    held: np.ndarray  # [L + 1, N]: how much of the node's answer each node holds after each layer; row 0 sums to 1
    flows: dict[int, np.ndarray]  # for each layer, [M]: how much of it travels in each message


def has_own_message(experiment: Experiment) -> bool:
    """Whether a node reaches itself through a term of its own, rather than along a loop."""
    return experiment.own_message and experiment.layer_spec.passes_messages


def rollout(
    layers: Mapping[int, Attention], experiment: Experiment, count: int, node: int, even: bool = False
) -> Rollout:
    """Row `node` of Â_L ⋯ Â_1, where Â is the mean of a layer's heads with each row scaled to sum to 1.

    An own message counts as a loop of weight 1. A residual or gated skip keeps half at the node, an
    initial skip sends its share straight to the input, and jumping knowledge reads all layers equally.
    What reaches a node that hears nobody stays with it.
    """
    depth = len(layers)
    skip = experiment.skip
    held = np.zeros((depth + 1, count))
    flows = {}
    direct = np.zeros(count)
    read = range(1, depth + 1) if skip == "jumping" else range(depth, depth + 1)
    held[read, node] = 1 / len(read)
    for layer in range(depth, 0, -1):
        attention = layers[layer]
        here = held[layer]
        weights = attention.weights.mean(axis=1, dtype=np.float64)
        if even:
            weights = np.bincount(attention.target, weights)[attention.target] / attention.senders
        total = np.bincount(attention.target, weights, count) + has_own_message(experiment)
        skips = layer < depth or experiment.after > 0
        if skips and skip == "initial":
            direct, here = direct + experiment.initial_share * here, (1 - experiment.initial_share) * here
        passed = here / 2 if skips and skip in ("residual", "gated") else here
        flows[layer] = weights * (passed / np.maximum(total, 1e-30))[attention.target]
        stays = here - np.bincount(attention.target, flows[layer], count)
        held[layer - 1] += np.bincount(attention.source, flows[layer], count) + np.where(stays > 1e-9 * here, stays, 0)
    held[0] += direct
    return Rollout(held, flows)
