from dataclasses import replace

import numpy as np
import pytest

from explorer.errors import Refusal
from explorer.graphs.fitting import experiment_for
from explorer.graphs.graph import Graph, Labels, numbered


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
        experiment_for(graph, deep)
    assert experiment_for(graph, deep | {"subgraph": 20_000}).subgraph == 20_000
    with pytest.raises(Refusal, match=r"depth \(64\)\.$"):
        experiment_for(graph, deep | {"depth": 64})
