"""With the split fixed, nothing that is held out may change the weights."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from explorer.graphs import readers
from explorer.graphs.catalog.friends import friends_and_foes
from explorer.graphs.catalog.triangles import triangles
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Labels, Role
from explorer.graphs.splits import roles
from explorer.graphs.splits.targets import own_labels
from explorer.training.trainer import Trainer

# Everything through which one node or edge can reach another.
PORES = {"augment": "degree,cycles,clustering,pagerank,virtual-node,virtual-edges", "norm": "batch", "dropout": 0.2}


def single(target="class"):
    graph = friends_and_foes(60)
    if target == "class":
        return graph
    random = np.random.default_rng(0)
    weights = random.random(graph.num_edges, dtype=np.float32)
    return replace(graph, relations=None, weights=weights, node_labels=Labels(random.random(60, dtype=np.float32)))


def collection(target="class"):
    graph = triangles(15, 10, 3)
    x = np.random.default_rng(0).random((150, 3), dtype=np.float32)
    weights = np.float32(np.arange(graph.num_edges) % 3 + 1)
    return replace(graph, x=x, feature_names=(), weights=weights)


def featureless(target="class"):
    return readers.complete(replace(single(), x=np.zeros((60, 0), dtype=np.float32), feature_names=(), relations=None))


def featureless_collection(target="class"):
    return readers.complete(replace(collection(), x=np.zeros((150, 0), dtype=np.float32)))


def weights_after(graph, experiment, split, monkeypatch):
    monkeypatch.setattr(roles, "_split", lambda *_: split)
    return Trainer(graph, experiment, torch.device("cpu")).advance(3).snapshots[3]


def relabelled(graph, task, which):
    labels = own_labels(graph, task)
    values = labels.values.copy()
    values[which] = (values[which] + 1) % len(labels.classes) if labels.classes else np.roll(values[which], 1)
    if task != "edge":
        return replace(graph, **{f"{task}_labels": replace(labels, values=values)})
    return (
        replace(graph, relations=replace(labels, values=values)) if graph.relations else replace(graph, weights=values)
    )


def rewired(graph, which):
    """These edges trade targets within their own graph, and what is derived from edges follows."""
    edges = graph.edges.copy()
    owner = np.zeros(graph.num_edges) if graph.graph_of is None else graph.graph_of[edges[0]]
    for member in np.unique(owner[which]):
        chosen = which & (owner == member)
        edges[1, chosen] = np.roll(edges[1, chosen], 3)
    graph = replace(graph, edges=edges)
    return replace(graph, x=readers.structural_features(graph)) if readers.has_structural_features(graph) else graph


SPLITS, TARGETS = ("transductive", "inductive"), ("class", "number")
CASES = [
    *product([single], ("node", "edge"), SPLITS, TARGETS),
    *product([single, featureless, collection], ["link"], SPLITS, ["class"]),
    *product([collection], ("node", "edge", "graph"), ["inductive"], TARGETS),
    (collection, "node", "transductive", "number"),
    (featureless, "node", "inductive", "class"),
    (featureless_collection, "graph", "inductive", "number"),
]


@pytest.mark.parametrize(("make", "task", "kind", "target"), CASES)
def test_held_out_data_leave_the_weights_unchanged(make, task, kind, target, monkeypatch):
    graph = make(target)
    layer = "rgcn" if graph.relations else "gcn"
    experiment = experiment_for(graph, {"task": task, "split": kind, "target": target, "layer": layer, **PORES})
    split = roles.split_of(graph, experiment)
    held, other = split.roles >= Role.VAL, graph
    if task != "link":
        other = relabelled(other, task, held)
    if kind == "inductive":
        away = split.sides != Role.TRAIN
        other = replace(other, x=other.x + 5 * away[:, None].astype(np.float32))
        for role in (Role.VAL, Role.TEST):
            other = rewired(other, (split.sides[graph.edges] == role).all(axis=0))
    elif task == "link":
        other = rewired(other, held)
    assert other.digest != graph.digest

    before = weights_after(graph, experiment, split, monkeypatch)
    np.testing.assert_array_equal(weights_after(other, experiment, split, monkeypatch), before)

    taught = split.roles == Role.TRAIN
    control = rewired(graph, taught) if task == "link" else relabelled(graph, task, taught)
    assert not np.array_equal(weights_after(control, experiment, split, monkeypatch), before)


def test_supervision_edges_carry_no_messages_and_negatives_ignore_held_out_edges():
    graph = replace(single(), relations=None)
    task = Trainer(graph, experiment_for(graph, {"task": "link", "supervision_share": 0.4}), torch.device("cpu")).task
    heard = set(map(frozenset, task.batch.wiring.edge_index.T.tolist()))
    assert not heard & set(map(frozenset, task.pairs[:, task.roles != Role.UNUSED].T.tolist()))

    drawn = set()
    for epoch in range(20):
        drawn |= set(map(frozenset, task.corrupt(task.supervising, np.random.default_rng(epoch))[0].T.tolist()))
    held = task.split.roles >= Role.VAL
    assert not drawn & set(map(frozenset, graph.edges[:, ~held].T.tolist()))
    assert drawn & set(map(frozenset, graph.edges[:, held].T.tolist()))


def test_a_column_standardised_over_all_nodes_does_not_leak(monkeypatch):
    graph = single()
    experiment = experiment_for(graph, {"split": "inductive"})
    split = roles.split_of(graph, experiment)
    found = []
    for shift in (0, 40):
        x = graph.x + shift * (split.sides != Role.TRAIN)[:, None]
        x = ((x - x.mean(axis=0)) / x.std(axis=0)).astype(np.float32)
        found.append(weights_after(replace(graph, x=x), experiment, split, monkeypatch))
    np.testing.assert_allclose(*found, atol=1e-4)


@pytest.mark.parametrize("norm", ["pair", "batch"])
def test_inductive_sides_are_scored_as_separate_graphs(norm, monkeypatch):
    graph = single()
    experiment = experiment_for(graph, {"split": "inductive", "norm": norm, "augment": "virtual-node"})
    tested = roles.split_of(graph, experiment).sides == Role.TEST
    first, second = (
        Trainer(replace(graph, x=x), experiment, torch.device("cpu")).advance(2).metrics[-1]
        for x in (graph.x, graph.x + np.float32(3) * tested[:, None])
    )
    assert first["val_loss"] == second["val_loss"] and first["test_loss"] != second["test_loss"]
