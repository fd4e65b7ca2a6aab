"""A run's weights on a graph that it was not trained on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.view import ModelView, view_of
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.experiments.budget import check_memory
from explorer.graphs.experiments.defaults import check_clusters
from explorer.graphs.graph import Graph, Labels, Role
from explorer.graphs.splits.roles import Split, split_of
from explorer.graphs.splits.targets import own_labels, targets, without_answers
from explorer.inspection.builtin import AppliedRun
from explorer.memo import memo
from explorer.training.run import Run

ASKED = 0.2  # the share of the new graph's edges that are hidden and asked about, for links


def applied_view(run: Run, graph: Graph, epoch: int, member: int = 0) -> ModelView:
    """Every labelled item of `graph` is a test item. A Refusal says why the weights do not fit it."""
    applied = _applied(run, graph)
    applied.snapshots = run.snapshots
    applied.metrics = run.metrics
    applied.best = run.best
    return view_of(applied, epoch, member)


@memo(2)
def _applied(run: Run, graph: Graph) -> AppliedRun:
    experiment = run.experiment
    graph = _aligned(run.graph, graph, experiment)
    split = _unseen(graph, experiment)
    return AppliedRun(graph, experiment, schedule=run.schedule, metric=run.metric, device=run.device, split=split)


def check_fit(trained: Graph, graph: Graph, experiment: Experiment) -> None:
    """Refuse a graph whose inputs do not mean what the weights have learnt them to mean."""
    if experiment.features == "one-hot" or "one-hot" in experiment.augment:
        raise Refusal("These weights belong to particular nodes, through one-hot features. Train on other features.")
    if experiment.features != "constant":
        if trained.feature_names and graph.feature_names:
            for one, other in ((trained, graph), (graph, trained)):
                if missing := sorted(set(one.feature_names) - set(other.feature_names)):
                    raise Refusal(f"{one.name} has the feature {missing[0]!r}, and {other.name} does not.")
        if graph.num_features != trained.num_features:
            raise Refusal(
                f"The weights read {trained.num_features:,} features, and {graph.name} has {graph.num_features:,}."
            )
    names = without_answers(trained, experiment).edge_feature_names if experiment.uses_edge_features else ()
    if missing := [name for name in names if name not in graph.edge_feature_names]:
        raise Refusal(f"The weights read the edge feature {missing[0]!r}, and {graph.name} does not have it.")
    if graph.directed != trained.directed:
        one, other = (graph, trained) if graph.directed else (trained, graph)
        raise Refusal(f"{one.name} is directed and {other.name} is not, so their edges do not mean the same.")
    if _reads_types(trained, experiment):
        assert trained.relations is not None
        if graph.relations is None:
            raise Refusal(f"The weights need each edge's type, and {graph.name} has none.")
        if unknown := [name for name in graph.relations.classes if name not in trained.relations.classes]:
            raise Refusal(f"{graph.name} has the relation {unknown[0]!r}, for which there are no weights.")
    if experiment.task_spec.finds_clusters and graph.num_graphs > 1:
        raise Refusal(f"task={experiment.task} works on a single graph, and {graph.name} is a collection.")
    check_clusters(graph, experiment)
    check_memory(graph, experiment)


def _reads_types(trained: Graph, experiment: Experiment) -> bool:
    by_model = experiment.layer_spec.reads_relations or experiment.task_spec.draws_non_edges
    reads = by_model or (experiment.inverse and trained.directed)
    return reads and without_answers(trained, experiment).relations is not None


def _aligned(trained: Graph, graph: Graph, experiment: Experiment) -> Graph:
    """Columns, relations and classes are matched by name. A class that training never met counts as unknown."""
    check_fit(trained, graph, experiment)
    known = targets(trained, experiment)
    labels = own_labels(graph, experiment.task)
    on_edges = _edge_columns(graph, without_answers(trained, experiment).edge_feature_names, experiment)
    plain = without_answers(graph, experiment) if labels else graph
    relations = None
    if _reads_types(trained, experiment):
        assert trained.relations is not None
        relations = _renamed(graph.relations, trained.relations, graph.num_edges)
    graph = replace(plain, relations=relations, weights=None if trained.weights is None else plain.weights, **on_edges)
    names = trained.feature_names
    if names != graph.feature_names and sorted(names) == sorted(graph.feature_names):
        graph = replace(graph, x=graph.x[:, [graph.feature_names.index(name) for name in names]], feature_names=names)
    if known is None:
        return graph
    if experiment.level == "graph" and graph.graph_of is None:
        graph = replace(graph, graph_of=np.zeros(graph.num_nodes, dtype=np.int64))
    count = {"node": graph.num_nodes, "edge": graph.num_edges, "graph": graph.num_graphs}[experiment.level]
    return replace(graph, **{f"{experiment.level}_labels": _renamed(labels, known, count)})  # type: ignore[arg-type]


def _edge_columns(graph: Graph, names: tuple[str, ...], experiment: Experiment) -> dict[str, Any]:
    """The edge features that the weights read, in their order."""
    if not (names and experiment.uses_edge_features) or graph.edge_features is None:
        return {"edge_features": None, "edge_feature_names": ()}
    columns = [graph.edge_feature_names.index(name) for name in names]
    return {"edge_features": graph.edge_features[:, columns], "edge_feature_names": names}


def _renamed(labels: Labels | None, like: Labels, count: int) -> Labels:
    text = np.full(count, "", dtype=object) if labels is None else labels.text()
    if not like.classes:
        return replace(like, values=pd.to_numeric(text, errors="coerce").astype(np.float32))
    if labels is not None and not labels.classes:
        text = np.array([np.format_float_positional(number, trim="-") for number in labels.values], dtype=object)
    return replace(like, values=pd.Index(like.classes).get_indexer(text))


def _unseen(graph: Graph, experiment: Experiment) -> Split:
    if experiment.task_spec.draws_non_edges:
        split = split_of(
            graph, Experiment(task=experiment.task, val_share=0, test_share=ASKED, split_seed=experiment.split_seed)
        )
        assert split.negatives is not None
        negatives = replace(split.negatives, roles=_tested(split.negatives.roles == Role.TEST))
        return replace(split, roles=_tested(split.roles == Role.TEST), negatives=negatives)
    labels = targets(graph, experiment)
    known = labels.known if labels else np.zeros(graph.num_nodes, dtype=bool)
    return Split(_tested(known), np.ones(graph.num_edges, dtype=bool))


def _tested(chosen: np.ndarray) -> np.ndarray:
    return np.where(chosen, Role.TEST, Role.UNUSED).astype(np.int8)
