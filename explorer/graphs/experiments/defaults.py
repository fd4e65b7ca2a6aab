"""Settle an experiment for a graph, and refuse one that does not fit it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.errors import Refusal
from explorer.experiment import Experiment, shown, validated
from explorer.experiment.layers import LAYER_SPECS
from explorer.experiment.metrics import AUC
from explorer.experiment.model import model_defaults
from explorer.experiment.presets import PRESETS
from explorer.experiment.task import task_defaults
from explorer.experiment.task_specs import EDGE, GRAPH, LINK, NODE, TASK_SPECS
from explorer.graphs.experiments.budget import check_memory
from explorer.graphs.graph import Graph, Role
from explorer.graphs.splits.roles import own_roles, split_of
from explorer.graphs.splits.targets import own_labels, targets
from explorer.graphs.transforms.prepare import check_augment
from explorer.limits import DEFAULTS, limit
from explorer.memo import Shelf

SPLIT_AT_ONCE = 20_000  # nodes and edges; a larger graph is split, and perhaps refused, only when a run starts
EXPERIMENT_BYTES = 4_000

_settled: Shelf[Experiment] = Shelf(lambda _: EXPERIMENT_BYTES)  # each frame asks for its experiment several times


def experiment_for(
    graph: Graph, settings: Mapping[str, Any], preset: str | None = None, *, served: bool = True
) -> Experiment:
    """Later wins: the field's default, the layer's and the task's, the graph's, the preset, the settings.

    A run that is not `served` trains in the caller's own process, and so needs less memory.
    """
    if preset is not None and preset not in PRESETS:
        raise Refusal(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    asked = {**PRESETS.get(preset or "", {}), **settings}
    key = repr(asked), served, tuple(map(limit, DEFAULTS))
    return _settled.once(graph, key, lambda: _checked(graph, asked, served))


def _checked(graph: Graph, asked: dict[str, Any], served: bool) -> Experiment:
    experiment = validated(defaults_for(graph, asked) | asked)
    _check_task(graph, experiment)
    check_augment(graph, experiment)
    check_memory(graph, experiment, served)
    _check_pairs(graph, experiment)
    own_roles(graph, experiment)  # refuses a given_split that the graph lacks
    if graph.num_nodes + graph.num_edges <= SPLIT_AT_ONCE:
        check_metric(graph, experiment, split_of(graph, experiment).roles)
    return experiment


def defaults_for(graph: Graph, asked: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults that differ from the fields' own, on this graph and beside these settings.

    A graph's defaults were chosen for its own task, so for another task that task's defaults win.
    """
    own = {"task": _own_task(graph), **_of_the_graph(graph, asked)}
    chosen = {**own, **asked}
    suited = task_defaults(chosen) | own if chosen["task"] == own["task"] else own | task_defaults(chosen)
    if {**suited, **asked}.get("skip") == "jumping":
        suited["after"] = max(suited.get("after", 1), 1)
    return model_defaults({**suited, **asked}) | _read_off(graph, chosen["task"]) | suited


def _of_the_graph(graph: Graph, asked: Mapping[str, Any]) -> dict[str, Any]:
    """What a graph sets for an attention layer holds for every attention layer, and for no other; and the reverse."""
    theirs, chosen = (LAYER_SPECS.get(str(each.get("layer"))) for each in (graph.defaults, asked))
    unsuited = theirs.settings if theirs and chosen and theirs.attends != chosen.attends else ()
    return {key: value for key, value in graph.defaults.items() if key not in unsuited}


def _own_task(graph: Graph) -> str:
    if graph.num_graphs > 1 and graph.graph_labels:
        return GRAPH.name
    if graph.node_labels:
        return NODE.name
    return EDGE.name if graph.edge_labels else LINK.name


def _read_off(graph: Graph, task: str) -> dict[str, Any]:
    """What the graph itself settles: the kind of target, and a head and a split that suit it."""
    if (spec := TASK_SPECS.get(str(task))) is None:
        return {}
    labels = own_labels(graph, task)
    found = {}
    if labels is not None and not labels.classes:
        found["target"] = "number"
    if spec.level == "edge" and (spec.labelled or graph.directed or graph.relations):
        found["edge_head"] = "bilinear"
    if spec.labelled and graph.num_graphs > 1:
        found["split"] = "inductive"
    return found


def _check_task(graph: Graph, experiment: Experiment) -> None:
    spec = experiment.task_spec
    single = graph.num_graphs == 1
    if spec.labelled and (not own_labels(graph, spec.name) or (spec.level == "graph" and single)):
        raise Refusal(f"task={spec.name} {spec.without_labels.format(graph.name)}")
    identities = experiment.features == "one-hot" or "one-hot" in experiment.augment
    if identities and experiment.split == "inductive" and "split" in spec.settings and single:
        raise Refusal("One-hot features cannot serve the unseen nodes of split=inductive. Use other features.")
    if spec.level == "graph" and not experiment.after:
        raise Refusal(f"task={spec.name} needs after=1 or more, to turn the pooled vector into scores.")
    if spec.finds_clusters and not single:
        raise Refusal(f"task={spec.name} works on a single graph. For a collection, use task=graph pool=diffpool.")
    check_clusters(graph, experiment)


def check_clusters(graph: Graph, experiment: Experiment) -> None:
    if experiment.has_clusters and (largest := int(np.diff(graph.starts).max())) > limit("diffpool_nodes"):
        raise Refusal(
            f"DiffPool takes graphs of up to {limit('diffpool_nodes'):,} nodes, and this one has {largest:,}. "
            "Use global pooling: pool=mean, max or sum."
        )


def check_metric(graph: Graph, experiment: Experiment, roles: np.ndarray) -> None:
    """AUC ranks one class against the others, so each part of the split needs two."""
    labels = targets(graph, experiment)
    if labels is None or experiment.metric != AUC.name or not shown("metric").when(experiment):
        return
    for role, part in ((Role.TRAIN, "training"), (Role.VAL, "validation"), (Role.TEST, "test")):
        if len(np.unique(labels.values[roles == role])) == 1:
            raise Refusal(
                f"metric=auc needs two classes in every part of the split, and the {part} set has only one. "
                "Use another split, or metric=balanced-accuracy."
            )


def _check_pairs(graph: Graph, experiment: Experiment) -> None:
    if experiment.level != "edge":
        return
    labels = targets(graph, experiment) or graph.relations
    kinds = len(labels.classes) if labels else 1
    if experiment.task_spec.labelled and experiment.edge_head == "dot" and kinds > 2:
        raise Refusal(f"edge_head=dot gives one number, too few for {kinds} classes. Use bilinear or concat.")
