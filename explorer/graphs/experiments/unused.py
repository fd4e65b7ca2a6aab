"""Notes on settings that were given but have no effect, with this model or on this graph."""

import numpy as np
from scipy import sparse

from explorer.experiment import Experiment, shown
from explorer.graphs.experiments.defaults import defaults_for
from explorer.graphs.graph import Graph, Role
from explorer.graphs.splits.roles import given_splits, own_roles, split_of
from explorer.graphs.splits.targets import targets
from explorer.graphs.transforms.prepare import prepare, starting_features
from explorer.memo import memo


@memo(8)
def unused_notes(graph: Graph, experiment: Experiment) -> tuple[str, ...]:
    """One sentence for each setting that differs from its default and changes nothing, and for unread edge features."""
    settings = experiment.model_dump()
    notes = []
    for key, value in settings.items():
        others = {other: kept for other, kept in settings.items() if other != key}
        default = defaults_for(graph, others).get(key, Experiment.model_fields[key].default)
        if value != default and (reason := why_unused(graph, experiment, key)):
            text = ",".join(value) if isinstance(value, tuple) else str(value).lower()
            notes.append(f"{key}={text} has no effect: {reason}.")
    return (*notes, *_unread_edge_features(graph, experiment))


def _unread_edge_features(graph: Graph, experiment: Experiment) -> list[str]:
    if not graph.num_edge_features or experiment.uses_edge_features:
        return []
    if experiment.layer_spec.reads_edge_features:
        return ["This run ignores the graph's edge features, because edge_features=false."]
    readers = shown("edge_features").unmet(experiment)
    return [f"{experiment.layer_spec.short_title} ignores the graph's edge features. To read them, use {readers}."]


def why_unused(graph: Graph, experiment: Experiment, key: str) -> str | None:
    """Why this setting's value changes nothing, or None if it counts."""
    if need := shown(key).unmet(experiment):
        return f"it needs {need}"
    return (
        _on_this_graph(graph, experiment, key)
        or _in_the_stack(experiment, key)
        or _without_messages(graph, experiment, key)
        or _in_the_inputs(graph, experiment, key)
        or _in_training(graph, experiment, key)
    )


def _on_this_graph(graph: Graph, experiment: Experiment, key: str) -> str | None:
    if key in ("val_share", "test_share", "split_seed") and own_roles(graph, experiment) is not None:
        return "this graph has its own split. Set own_split=false to draw a new one"
    if key == "own_split" and (graph.graph_roles if experiment.level == "graph" else graph.node_roles) is None:
        return "this graph has no split of its own"
    if key == "given_split" and len(given_splits(graph, experiment)) < 2:
        return "it needs own_split=true, and a graph with several splits of its own"
    if key == "class_weights" and (labels := targets(graph, experiment)):
        counts = np.unique(labels.values[split_of(graph, experiment).roles == Role.TRAIN], return_counts=True)[1]
        return "every class has as many training labels as the others" if np.ptp(counts) == 0 else None
    if key == "edge_features" and not graph.num_edge_features:
        return "this graph has no edge features"
    if key == "inverse" and not (graph.directed and graph.relations):
        return "it needs a directed graph with relation types"
    return None


def _in_the_stack(experiment: Experiment, key: str) -> str | None:
    if key == "join" and experiment.heads == 1:
        return "there is only one head"
    if key == "before" and experiment.before == 1 and experiment.needs_one_width:
        return "this layer, skips or identity mapping already put one layer before"
    if key == "self_message" and experiment.loops and experiment.self_message == "none":
        return "a node still hears itself through its loop. Set self_loops=false as well"
    if experiment.depth > 1 or experiment.after:
        return None
    skipped = {"norm", "l2", "initial_share"}
    if (
        experiment.before or experiment.layer_spec.keeps_width
    ):  # otherwise a skip, or else identity mapping, still adds a layer before
        skipped |= {"skip", "identity"}
    elif experiment.skip != "none":
        skipped.add("identity")
    if not experiment.layers_before:
        skipped |= {"heads", "join", "activation"}
        if not experiment.layer_spec.has_inner_width(experiment):
            skipped.add("hidden")
        if experiment.concatenates and not experiment.attends:
            skipped.add("self_message")
    return "with depth=1 and after=0, the only layer gives the scores" if key in skipped else None


def _without_messages(graph: Graph, experiment: Experiment, key: str) -> str | None:
    if experiment.layer_spec.passes_messages:
        return None
    skipped = {"drop_edge", "fanout"}
    if not experiment.has_clusters:
        skipped.add("inverse")
        if experiment.augment == ("virtual-edges",):
            skipped.add("augment")
    each_alone = experiment.norm in ("none", "layer") and not (experiment.augment or experiment.subgraph)
    if experiment.level == "node" and graph.num_graphs == 1 and each_alone:
        skipped.add("split")
    return "this layer passes no messages" if key in skipped else None


def _in_the_inputs(graph: Graph, experiment: Experiment, key: str) -> str | None:
    if key == "augment" and experiment.augment == (experiment.features,):
        return f"features={experiment.features} already gives these columns"
    if key == "features" and experiment.features != "raw":
        x, _ = starting_features(graph, experiment.features)
        if x.shape == graph.x.shape and not (sparse.csr_array(x) != sparse.csr_array(graph.x)).nnz:
            return "this graph's features are like that already"
    return None


def _in_training(graph: Graph, experiment: Experiment, key: str) -> str | None:
    if key == "patience" and experiment.patience >= experiment.epochs:
        return f"training ends after {experiment.epochs} epochs anyway"
    if key == "patience":
        own = own_roles(graph, experiment)
        validates = experiment.val_share > 0 if own is None else Role.VAL in own
        return None if validates else "there is no validation set to watch"
    if key == "deep_decay" and not experiment.weight_decay:
        return "it multiplies weight_decay, which is 0"
    if key == "deep_decay" and experiment.depth == 1 and not experiment.layers_before:
        return "the only layer reads the features"
    if key == "fanout" and experiment.fanout:
        most = np.bincount(prepare(graph, experiment).arcs[0][1], minlength=1).max()
        return f"no node has more than {most:,} neighbours" if min(experiment.fanouts) >= most else None
    return None
