"""Refuse a run that would not fit in memory, or whose numbers would overflow, before any of it is allocated.

Sizes are counted in numbers of 4 bytes. `python -m benchmarks.memory` holds the estimate to measured peaks.
"""

import numpy as np
from scipy import sparse

from explorer.errors import Refusal
from explorer.experiment import Experiment, bounds
from explorer.experiment.fields import one_of
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.graph import Graph
from explorer.graphs.splits.targets import targets
from explorer.graphs.transforms.virtual import two_hop_edges
from explorer.limits import limit
from explorer.memo import memo

MB = 2**18  # numbers
BURST_MB = 32  # of weights that the trainer holds until their metrics are read
FREED_MB = 128  # the most that the allocator keeps of what was freed
VIEWS = 6  # of one run, that the server keeps
PER_MESSAGE = 24  # the indices of the sparse matrices and of their transposes
PER_MESSAGE_AND_HEAD = 8
OFFERED = 20_000  # nodes in a subgraph
LARGEST = 1e24  # float32 ends at 3e38, and weights grow in training


def check_memory(graph: Graph, experiment: Experiment, served: bool = True) -> None:
    _check_all_pairs(graph, experiment)
    _check_growth(graph, experiment)
    needed = megabytes(graph, experiment, served)
    if needed <= limit("run_mb"):
        return
    lower = [f"hidden ({experiment.hidden})"]
    if experiment.attends:
        lower.append(f"heads ({experiment.heads})")
    if experiment.level == "edge":
        lower.append(f"embedding ({experiment.embedding})")
    remedy = f"Lower {', '.join(lower)} or depth ({experiment.depth})"
    if "bases" in experiment.layer_spec.settings and graph.relations and not experiment.bases:
        remedy += ", or set bases"
    sampled = experiment.model_copy(update={"subgraph": OFFERED})
    if "subgraph" in experiment.task_spec.settings and megabytes(graph, sampled, served) <= limit("run_mb"):
        remedy += f". Or train on samples, with subgraph={OFFERED}"
    raise Refusal(
        f"This run would need about {needed:,} MB of memory, and the limit is {limit('run_mb'):,} MB. {remedy}."
    )


def megabytes(graph: Graph, experiment: Experiment, served: bool) -> int:
    """About how much memory a run takes at its peak. One that is `served` lives in a worker and in the server."""
    inputs, messages, relations = _prepared_size(graph, experiment)
    weights = _weights(experiment, inputs, relations, graph.num_edge_features)
    passes = _of_passes(graph, experiment, inputs, messages, relations, served)
    return (_of_weights(experiment, weights, served) + passes) // MB


def _networks(experiment: Experiment) -> int:
    """DiffPool has a second network, which assigns the nodes."""
    return 2 if experiment.level == "graph" and experiment.has_clusters else 1


def _weights(experiment: Experiment, inputs: int, relations: int, edge_inputs: int = 0) -> int:
    spec = experiment.layer_spec
    width = experiment.width
    depth = experiment.depth
    before = width * (inputs + (experiment.layers_before - 1) * width) if experiment.layers_before else 0
    read = (width if before else inputs) + (depth - 1) * width
    layers = spec.matrices(experiment, relations) * read * _sent(experiment) + depth * spec.inner_weights(experiment)
    if experiment.uses_edge_features:
        layers += depth * edge_inputs * _sent(experiment)
    gates = depth * width**2 if experiment.skip == "gated" else 0
    embedding = depth * width if experiment.skip == "jumping" else width
    after = experiment.hidden * (embedding + (experiment.after - 2) * experiment.hidden) if experiment.after > 1 else 0
    return _networks(experiment) * (before + layers + gates + after)


def _sent(experiment: Experiment) -> int:
    """The width of a message, with all its heads."""
    return experiment.hidden * (experiment.heads if experiment.attends else 1)


def _of_weights(experiment: Experiment, weights: int, served: bool) -> int:
    """Every copy of the weights."""
    every_epoch = (experiment.epochs + 1) * weights
    training = 7 * weights  # themselves, their gradients, Adam's two moments, and a slice's best, last and next
    burst = min(every_epoch, max(BURST_MB * MB, weights))
    snapshots = min(every_epoch, max(limit("snapshot_mb") * MB, 4 * weights))
    if not served:
        return training + burst + snapshots
    checkpoint = 3 * weights  # with both moments
    slice_sent = checkpoint + max(burst, 2 * weights)
    on_their_way = 4 * slice_sent  # pickled in the worker; received, and unpickled, in the server
    shown = 2 * weights  # the server's own model, and what is loaded into it
    return training + burst + snapshots + 3 * checkpoint + on_their_way + shown


def _of_passes(graph: Graph, experiment: Experiment, inputs: int, messages: int, relations: int, served: bool) -> int:
    """The values on nodes, edges and pairs, and the indices that route them."""
    spec = experiment.layer_spec
    nodes = graph.num_nodes
    depth = experiment.depth
    heads = experiment.heads if experiment.attends else 0
    indices = messages * (PER_MESSAGE + PER_MESSAGE_AND_HEAD * heads + 3 * graph.num_edge_features)
    vectors = 3 + min(spec.matrices(experiment, relations), 3)
    vectors += 2 * (experiment.dropout > 0) + 2 * (experiment.norm != "none") + 3 * (experiment.skip == "gated")
    one_layer = vectors * nodes * max(experiment.width, _sent(experiment))
    one_layer += spec.numbers_on_edges(experiment, nodes, messages, relations)
    if graph.num_edge_features and experiment.uses_edge_features:
        one_layer += messages * spec.numbers_for_edge_features(experiment)
    if spec.sees_all:
        one_layer += _of_padded_graphs(graph, experiment)
    outputs = depth * nodes * experiment.width
    kept = _networks(experiment) * (depth + 1) * one_layer
    if not experiment.layers_before:
        kept += messages * inputs * spec.numbers_per_input(experiment)
    if experiment.subgraph:  # scoring still passes over the whole graph
        kept = min(kept, kept * experiment.subgraph // nodes + one_layer)
    passes = [indices + kept + _of_pairs(graph, experiment)]
    if served:
        passes.append(indices + one_layer + VIEWS * outputs + _of_all_pairs(graph, experiment))
    return sum(size + min(size // 3, FREED_MB * MB) for size in passes)


def _of_padded_graphs(graph: Graph, experiment: Experiment) -> int:
    """Global attention pads the graphs of a batch to one size. It holds every weight only to drop some of them."""
    largest = int(np.diff(graph.starts).max())
    together = min(graph.num_graphs, experiment.batch_size) if experiment.level == "graph" else graph.num_graphs
    weights = 4 * largest * experiment.heads if experiment.attention_dropout else 0
    return together * largest * (5 * experiment.width + weights)


def _of_all_pairs(graph: Graph, experiment: Experiment) -> int:
    """To show global attention, each pair of nodes gets a message, with its score and weight in every layer."""
    if not experiment.layer_spec.sees_all:
        return 0
    pairs = int(np.square(np.diff(graph.starts)).sum())
    return pairs * (PER_MESSAGE + experiment.heads * (4 + 2 * experiment.depth))


def _of_pairs(graph: Graph, experiment: Experiment) -> int:
    if experiment.level != "edge":
        return 0
    labels = targets(graph, experiment) or graph.relations
    kinds = len(labels.classes) if labels else 1
    if experiment.task_spec.draws_non_edges:  # each edge and a non-edge; each node is transformed once for each kind
        drawn = PER_MESSAGE * graph.num_edges
        return drawn + (10 * graph.num_edges + 2 * graph.num_nodes * kinds) * experiment.embedding
    return (4 + 2 * kinds) * graph.num_edges * experiment.embedding


def _prepared_size(graph: Graph, experiment: Experiment) -> tuple[int, int, int]:
    """The feature columns, messages and relations that the model will see."""
    augment, largest = experiment.augment, int(np.diff(graph.starts).max())
    inputs = largest if experiment.features == "one-hot" else graph.num_features + largest * ("one-hot" in augment)
    inverses = 1 + (experiment.inverse and graph.directed and graph.relations is not None)
    edges = inverses * graph.num_edges + (two_hop_edges(graph).shape[1] if "virtual-edges" in augment else 0)
    messages = edges * (1 if graph.directed else 2) + graph.num_nodes * (3 if "virtual-node" in augment else 1)
    return inputs, messages, inverses * len(graph.relations.classes) if graph.relations else 1


def _check_all_pairs(graph: Graph, experiment: Experiment) -> None:
    spec = experiment.layer_spec
    if spec.sees_all and (largest := int(np.diff(graph.starts).max())) > limit("global_nodes"):
        local = [name for name, other in LAYER_SPECS.items() if other.attends and not other.sees_all]
        raise Refusal(
            f"{spec.short_title} attends to every pair of nodes, so it takes graphs of up to {limit('global_nodes'):,} "
            f"nodes, and this one has {largest:,}. Attend to neighbours only, with {one_of('layer', local)}."
        )


def _check_growth(graph: Graph, experiment: Experiment) -> None:
    rescaled = experiment.norm in ("layer", "pair") or experiment.unit_length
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
