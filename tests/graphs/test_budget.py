from dataclasses import replace

import numpy as np
import pytest

from explorer import train
from explorer.errors import Refusal
from explorer.experiment import Experiment, options
from explorer.graphs.experiments import budget
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.nn.models import NodeModel


def ring(nodes):
    here = np.arange(nodes)
    edges, x = np.stack([here, (here + 1) % nodes]), np.ones((nodes, 1), dtype=np.float32)
    return Graph("Ring", numbered(nodes), edges, x, node_labels=Labels(here % 2, ("a", "b")))


def test_a_matrix_for_each_of_many_relations_is_refused_naming_bases():
    graph = replace(ring(50_000), relations=Labels(np.arange(50_000) % 2000, tuple(map(str, range(2000)))))
    with pytest.raises(Refusal, match=r"Lower hidden \(32\) or depth \(2\), or set bases"):
        experiment_for(graph, {"layer": "rgcn", "features": "one-hot"})
    assert experiment_for(graph, {"layer": "rgcn", "features": "one-hot", "bases": 4}).bases == 4


def test_added_one_hot_columns_count_as_much_as_given_ones():
    graph, wide, needs = ring(50_000), {"layer": "gat", "hidden": 1024, "heads": 16, "depth": 1}, []
    for inputs in ({}, {"features": "one-hot"}, {"augment": "one-hot"}):
        with pytest.raises(Refusal, match="would need about") as refusal:
            experiment_for(graph, wide | inputs)
        needs.append(int(str(refusal.value).split()[5].replace(",", "")))
    assert needs[0] < 0.6 * needs[1] and needs[2] == pytest.approx(needs[1], rel=0.001)


def test_sampling_is_offered_only_where_it_would_fit():
    graph, deep = ring(500_000), {"hidden": 128, "depth": 16}
    with pytest.raises(Refusal, match="subgraph=20000"):
        experiment_for(graph, deep, served=False)
    assert experiment_for(graph, deep | {"subgraph": 20_000}, served=False).subgraph == 20_000
    with pytest.raises(Refusal, match=r"depth \(16\)\.$"):  # the app's views still hold every layer of every node
        experiment_for(graph, deep)


def test_the_copies_of_the_weights_count_in_the_app_but_not_in_python(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_RUN_MB", "1000")
    wide = {"depth": 64, "hidden": 512}  # measured: 2.3 GB over worker and server
    with pytest.raises(Refusal, match=r"about 2,\d{3} MB of memory, and the limit is 1,000 MB"):
        experiment_for(ring(34), wide)
    assert experiment_for(ring(34), wide, served=False).depth == 64


@pytest.mark.parametrize("layer", options("layer"))
@pytest.mark.parametrize("stack", [{}, {"skip": "gated", "before": 2, "after": 3, "self_message": "concat"}])
def test_the_weights_are_counted_as_the_model_has_them(layer, stack):
    experiment = Experiment(layer=layer, hidden=64, depth=3, **stack)
    real = sum(weights.numel() for weights in NodeModel(experiment, 50, 2, relations=3).parameters())
    assert budget._weights(experiment, 50, 3) == pytest.approx(real, rel=0.05)


@pytest.mark.parametrize(
    ("what", "change", "settings"),
    [
        ("edge weights", {"weights": np.full(20, 1e30, dtype=np.float32)}, {"layer": "gin"}),
        ("labels", {"node_labels": Labels(np.linspace(1e29, 1e30, 20, dtype=np.float32))}, {}),
        ("features", {"x": np.full((20, 1), 1e30, dtype=np.float32)}, {"norm": "layer"}),
    ],
)
def test_huge_values_are_named_as_the_cause_of_an_overflow(what, change, settings):
    with pytest.raises(Refusal, match=rf"before any training: the {what} reach 1e\+30"):
        train(replace(ring(20), **change), device="cpu", **settings)
