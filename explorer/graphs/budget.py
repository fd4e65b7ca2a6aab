"""Refuse a run that would not fit in memory, or whose numbers would overflow, before any of it is allocated."""

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.experiment import Experiment, bounds
from explorer.experiment.model import ATTENTION
from explorer.graphs.graph import Graph
from explorer.graphs.virtual import two_hop_edges
from explorer.limits import limit
from explorer.memo import memo

MATRICES = {"gatv2": 2, "dot-attention": 3, "sage": 2, "custom": 2}  # that read the layer's input
OFFERED = 20_000  # nodes in a subgraph
LARGEST = 1e24  # float32 ends at 3e38, and weights grow in training


def check_memory(graph: Graph, experiment: Experiment) -> None:
    _check_growth(graph, experiment)
    if (megabytes := 4 * _floats(graph, experiment) >> 20) > limit("run_mb"):
        lower = [f"hidden ({experiment.hidden})"] + [f"heads ({experiment.heads})"] * (experiment.layer in ATTENTION)
        bases = experiment.layer == "rgcn" and not experiment.bases and graph.relations is not None
        sampled = 4 * _floats(graph, experiment.model_copy(update={"subgraph": OFFERED})) >> 20
        offer = f" Or train on samples, with subgraph={OFFERED}."
        raise Refusal(
            f"This run would need about {megabytes:,} MB, and the limit is {limit('run_mb'):,} MB. "
            f"Lower {', '.join(lower)} or depth ({experiment.depth}){', or set bases' if bases else ''}."
            + offer
            * (experiment.task == "node" and sampled <= limit("run_mb"))
        )


def _floats(graph: Graph, experiment: Experiment) -> int:
    """A rough count of what training holds: activations, values on edges, and weights with Adam's state."""
    layer, depth = experiment.layer, experiment.depth
    heads = experiment.heads if layer in ATTENTION else 0
    width = experiment.hidden * max(heads, 1) * (1 + (layer == "custom" and experiment.self_message == "concat"))
    inputs, messages, relations = _prepared_size(graph, experiment)
    matrices = 1 + (experiment.bases or relations) if layer == "rgcn" else MATRICES.get(layer, 1)

    on_edges = 6 * messages * heads
    if layer == "gatv2" or experiment.aggregate == "lstm":
        on_edges += messages * width * (2 if layer == "gatv2" else 20)
    elif layer == "rgcn":
        on_edges += 2 * min(messages, graph.num_nodes * relations) * (width + experiment.bases)
    one_layer = (3 + min(matrices, 3)) * graph.num_nodes * width + on_edges
    activations = (depth + 1) * one_layer
    if experiment.subgraph:  # scores and views still pass over the whole graph, and keep each layer's output
        sampled = activations * experiment.subgraph // graph.num_nodes + one_layer + depth * graph.num_nodes * width
        activations = min(activations, sampled)
    return activations + 8 * matrices * width * (inputs + (depth - 1) * width) + 12 * messages


def _prepared_size(graph: Graph, experiment: Experiment) -> tuple[int, int, int]:
    """The feature columns, messages and relations that the model will see."""
    augment, largest = experiment.augment, int(np.diff(graph.starts).max())
    inputs = largest if experiment.features == "one-hot" else graph.num_features + largest * ("one-hot" in augment)
    inverses = 1 + (experiment.inverse and graph.directed and graph.relations is not None)
    edges = inverses * graph.num_edges + (two_hop_edges(graph).shape[1] if "virtual-edges" in augment else 0)
    messages = edges * (1 if graph.directed else 2) + graph.num_nodes * (3 if "virtual-node" in augment else 1)
    return inputs, messages, inverses * len(graph.relations.classes) if graph.relations else 1


def _check_growth(graph: Graph, experiment: Experiment) -> None:
    rescaled = experiment.norm in ("layer", "pair") or (experiment.layer == "sage" and experiment.l2)
    if experiment.sums and not rescaled and experiment.depth > 2 and experiment.depth > _deepest_sum(graph):
        raise Refusal(
            f"Sums grow with every layer, and on {graph.name} they would overflow past depth={_deepest_sum(graph)}. "
            "Lower the depth, or use norm=layer or norm=pair."
        )


@memo(1)
def _deepest_sum(graph: Graph) -> int:
    """How many times every node can add up its neighbours before some number passes LARGEST."""
    (source, target), edge = graph.arcs
    weight = np.ones(len(edge)) if graph.weights is None else graph.weights[edge]
    hears = sparse.csr_array((weight, (target, source)), shape=(graph.num_nodes,) * 2)
    size, most = np.ones(graph.num_nodes), int(bounds("depth")[1])
    for depth in range(most):
        size = size + hears @ size
        if size.max() > LARGEST:
            return max(depth, 2)
    return most
