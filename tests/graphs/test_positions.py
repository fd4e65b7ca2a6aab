"""Positional encodings, against PyG and against the Laplacian itself."""

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.transforms import AddRandomWalkPE

from explorer.graphs.graph import Graph, numbered
from explorer.graphs.transforms import positions

PARTS = [nx.karate_club_graph(), nx.path_graph(3), nx.empty_graph(1), nx.lollipop_graph(5, 9), nx.cycle_graph(3)]


def graph_of(network):
    return Graph("made", numbered(len(network)), np.array(network.edges).T, np.ones((len(network), 1), np.float32))


def test_random_walk_equals_pyg():
    graph = graph_of(nx.disjoint_union_all(PARTS))
    data = AddRandomWalkPE(8)(Data(edge_index=torch.tensor(graph.arcs[0]), num_nodes=graph.num_nodes))
    np.testing.assert_allclose(positions.random_walk(graph), data.random_walk_pe[:, 1:], atol=1e-6)


@pytest.mark.parametrize("dense_up_to", [500, 20])
def test_laplacian_gives_each_component_its_slowest_eigenvectors(monkeypatch, dense_up_to):
    monkeypatch.setattr(positions, "DENSE_UP_TO", dense_up_to)
    found = positions.laplacian(graph_of(nx.disjoint_union_all(PARTS)))
    for part, vectors in zip(PARTS, np.split(found, np.cumsum([len(part) for part in PARTS])[:-1]), strict=True):
        matrix = nx.normalized_laplacian_matrix(part, weight=None).toarray()
        values = np.linalg.eigvalsh(matrix)[1:9]
        used = vectors[:, : len(values)]
        np.testing.assert_allclose(matrix @ used, used * values, atol=1e-3)
        np.testing.assert_allclose((used**2).mean(axis=0), 1)
        assert not vectors[:, len(values) :].any()
