"""Layers in training: every kind trains, and learns what the curriculum says it does."""

import math
from itertools import cycle

import numpy as np
import pytest
import torch

from benchmarks.layers import CHOICES
from explorer import load_graph, train
from explorer.errors import Refusal
from explorer.experiment import options
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.catalog.lookup import lookup
from explorer.graphs.experiments.defaults import experiment_for
from explorer.training.trainer import Trainer

PARTS = [{"norm": norm, "skip": skip} for norm, skip in zip(cycle(options("norm")), options("skip") * 4)]
ON_LARGE_GRAPHS = [choice for choice in CHOICES if not LAYER_SPECS[choice["layer"]].sees_all]
EXTRAS = {"dropout": 0.2, "attention_dropout": 0.2, "drop_edge": 0.2}
KINDS = [choice | parts for choice, parts in zip(cycle(CHOICES), PARTS)] + [
    {"layer": "rgcn", "bases": 2},
    {"layer": "rgcn"},
    {"layer": "gcn", "identity": 0.5, "skip": "initial"},
    {"layer": "sage", "aggregate": "max", "l2": True, "after": 0},
    {"layer": "gatv2", "join": "mean", "skip": "residual", "after": 0},
    {"layer": "custom", "self_message": "concat", "skip": "gated", "after": 0},
]


def score(run):
    return run.metrics[run.best]["test"]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "-".join(map(str, kind.values())))
def test_every_kind_trains_with_no_tensor_left_to_the_default_device(kind):
    graph = load_graph("communities")
    experiment = experiment_for(graph, kind | EXTRAS | {"features": "one-hot"})  # sparse, then dense
    with torch.device("meta"):
        part = Trainer(graph, experiment, torch.device("cpu")).advance(1)
    assert not part.failure and len(part.metrics) == 2
    assert np.isfinite(part.snapshots[1]).all() and (part.snapshots[1] != part.snapshots[0]).mean() > 0.5


@pytest.mark.parametrize("kind", [{"layer": "gin", "norm": "none"}, {"layer": "custom", "aggregate": "sum"}])
def test_sums_train_up_to_the_depth_past_which_they_are_refused(kind):
    graph = load_graph("les-miserables")
    with pytest.raises(Refusal, match="overflow past depth=13"):
        experiment_for(graph, kind | {"depth": 14})
    assert not train(graph, depth=13, epochs=5, **kind).failure
    assert not train(graph, depth=64, epochs=1, **kind | {"norm": "layer"}).failure


def test_gin_counts_neighbours_before_any_training():
    trainer = Trainer(
        graph := load_graph("karate"), experiment_for(graph, {"layer": "gin", "depth": 1}), torch.device("cpu")
    )
    batch = trainer.task.batch
    out = trainer.model.stack(type(batch)(torch.ones(batch.x.shape), batch.wiring, batch.graph_of))
    assert math.dist(out[0].tolist(), out[11].tolist()) > 0.1  # 16 friends, and one


def test_a_querys_class_is_the_value_of_the_entry_with_its_key():
    graph = lookup(groups=4, keys=3, seed=1)
    entry, query = graph.edges[:, graph.planted_edges]
    assert np.array_equal(graph.x[query, :3], graph.x[entry, 3:6])
    assert np.array_equal(graph.x[entry, 6:].argmax(1), graph.node_labels.values[query])
    assert sorted(query) == np.flatnonzero(graph.node_labels.known).tolist()
    assert set(np.bincount(graph.edges[1])) == {0, 3}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_on_lookup_dynamic_attention_beats_gat_by_twenty_points(seed):
    gat, *dynamic = (
        score(train(lookup(seed=seed), layer=name, seed=seed)) for name in ("gat", "gatv2", "dot-attention")
    )
    assert min(dynamic) >= max(0.95, gat + 0.2)


@pytest.mark.slow
@pytest.mark.parametrize("choice", ON_LARGE_GRAPHS, ids=lambda choice: "-".join(choice.values()))
def test_on_cora_every_graph_layer_soon_beats_the_mlp(real, choice):
    """benchmarks/layers.py has the whole runs."""
    real("pyg/Cora")
    if choice["layer"] == "mlp":
        assert score(train("cora", **choice)) < 0.65
    else:
        epochs = 100 if choice["layer"] == "gine" else {"pool": 100, "lstm": 40}.get(choice["aggregate"], 20)
        assert score(train("cora", epochs=epochs, **choice)) >= 0.72
