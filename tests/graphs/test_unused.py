"""No setting is silently ignored: a change either changes the run or gets a note, and never both."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.experiment import Experiment, options
from explorer.experiment.model import ModelSettings
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.experiments.unused import unused_notes
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.training.run import Run
from explorer.training.trainer import Trainer

CHANGES = {
    **{key: options(key) for key in ("aggregate", "self_message", "features", "split")},
    "depth": [3],
    "heads": [3],
    "hidden": [5],
    "pool_by": ["mean"],
    "l2": [True],
    "join": ["mean"],
    "bases": [2],
    "self_loops": [False],
    "edge_features": [False],
    "activation": ["tanh"],
    "norm": ["pair"],
    "skip": ["residual"],
    "initial_share": [0.4],
    "identity": [0.5],
    "before": [1],
    "after": [2],
    "dropout": [0.5],
    "attention_dropout": [0.5],
    "drop_edge": [0.5],
    "augment": ["virtual-edges", "degree"],
    "inverse": [False],
    "target": ["number"],
    "metric": ["auc"],
    "class_weights": ["balanced"],
    "given_split": [2],
    "edge_head": ["concat"],
    "embedding": [3],
    "pool": ["max"],
    "clusters": [3],
    "levels": [2],
    "link_loss": [3],
    "entropy_loss": [2],
    "own_split": [False],
    "val_share": [0.4],
    "test_share": [0.4],
    "supervision_share": [0.4],
    "folds": [3],
    "fold": [2],
    "split_seed": [5],
    "epochs": [3],
    "patience": [5],
    "lr": [0.1],
    "weight_decay": [0.5],
    "deep_decay": [100],
    "batch_size": [2],
    "fanout": ["1", "50"],
    "subgraph": [10],
    "seed": [1],
}


def made(sizes):
    """Random graphs with labels on everything."""
    random, nodes = np.random.default_rng(0), sum(sizes)
    starts = np.cumsum(sizes) - sizes
    edges = np.hstack([random.integers(n, size=(2, 3 * n)) + start for n, start in zip(sizes, starts, strict=True)])

    def labels(count):
        return Labels(random.permutation(count) % 2, ("1", "2"))

    graph = Graph("made", numbered(nodes), edges, np.float32(random.normal(size=(nodes, 5))))
    graph = replace(graph, node_labels=labels(nodes), edge_labels=labels(edges.shape[1]))
    if len(sizes) == 1:
        return graph
    return replace(graph, graph_of=np.repeat(np.arange(len(sizes)), sizes), graph_labels=labels(len(sizes)))


PLAIN = made([30])
GRAPHS = {
    "plain": PLAIN,
    "typed": replace(PLAIN, directed=True, relations=Labels(np.arange(90) % 2, ("a", "b"), "type")),
    "featured": replace(PLAIN, edge_features=PLAIN.x[PLAIN.edges[0], :2], edge_feature_names=("a", "b")),
    "own-split": replace(PLAIN, node_roles=np.int8(1 + np.arange(30) % 3)),
    "many": made([7, 8] * 5),
}
TASKS = {"node": "plain", "edge": "plain", "link": "plain", "graph": "many", "cluster": "plain"}
OF_THE_MODEL = [key for key in CHANGES if key in ModelSettings.model_fields]
OTHERS = [key for key in CHANGES if key not in OF_THE_MODEL]
QUICK = {
    **{f"typed layer={layer}": OF_THE_MODEL for layer in options("layer")},
    **{f"{graph} task={task}": OTHERS for task, graph in TASKS.items()},
    "own-split": OTHERS,
    **{f"featured layer={layer}": ["edge_features"] for layer in options("layer")},
}
SLOW = [
    *(f"{graph} task={task} layer={layer}" for task, graph in TASKS.items() for layer in options("layer")),
    *(f"plain layer={layer} depth=1 after=0" for layer in options("layer")),
    *(f"plain depth=1 after=0 {extra}" for extra in ("before=1", "skip=residual", "layer=sage aggregate=pool")),
    "plain skip=initial",
    "plain layer=gat heads=1",
    "plain layer=gat self_loops=false",
    "typed layer=mlp",
    "own-split folds=4",
    "many task=graph pool=diffpool",
]


def outcome(graph, experiment):
    """Everything that a run gives."""
    part = Trainer(graph, experiment, torch.device("cpu"), scrubbable=False).advance(experiment.epochs)
    return np.append([value for row in part.metrics for value in row.values()], part.snapshots[experiment.epochs])


def same(a, b):
    """But for the rounding of sums that are taken over other rows."""
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-6, atol=1e-6)


def test_every_setting_is_tried():
    assert {*CHANGES, "layer", "task", "repeats"} == set(Experiment.model_fields)


@pytest.mark.parametrize("case", QUICK)
def test_a_change_either_changes_the_run_or_gets_a_note(case):
    assert not faults(case, QUICK[case])


@pytest.mark.slow
@pytest.mark.parametrize("case", SLOW)
def test_so_does_every_change_under_every_layer_and_task(case):
    assert not faults(case, CHANGES)


def faults(case, keys):
    name, *given = case.split()
    graph, settings = GRAPHS[name], {"epochs": 2, **dict(item.split("=") for item in given)}
    usual = experiment_for(graph, settings)
    before, wrong = outcome(graph, usual), []
    for key in keys:
        for value in CHANGES[key]:
            try:
                experiment = experiment_for(graph, settings | {key: value})
            except Refusal:
                continue
            if experiment != usual:
                noted = any(note.startswith(f"{key}=") for note in unused_notes(graph, experiment))
                if noted != same(outcome(graph, experiment), before):
                    wrong.append(f"{key}={value} {'is noted, but counts' if noted else 'is ignored'}")
    return wrong


def test_patience_counts_where_there_is_a_validation_set_and_time_to_run_out():
    def run(**settings):
        return train(PLAIN, device="cpu", lr=0, epochs=5, patience=2, **settings)

    assert run().epoch == 3 and not run().notes
    for settings in ({"val_share": 0}, {"task": "cluster"}):
        assert run(**settings).epoch == 5 and run(**settings).notes[0].startswith("patience=2 has no effect")


def test_a_graphs_own_split_is_named_with_the_way_round_it():
    karate = load_graph("karate")
    assert Run(karate, experiment_for(karate, {"split_seed": 3})).notes == (
        "split_seed=3 has no effect: this graph has its own split. Set own_split=false to draw a new one.",
    )
    assert not Run(karate, experiment_for(karate, {"split_seed": 3, "own_split": False})).notes


@pytest.mark.parametrize("name", ["karate", "les-miserables", "friends-and-foes"])
def test_defaults_get_no_note(name):
    graph = load_graph(name)
    for task in ("node", "link", "cluster"):
        for layer in options("layer"):
            assert not unused_notes(graph, experiment_for(graph, {"task": task, "layer": layer}))
