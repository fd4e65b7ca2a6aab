import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data, HeteroData

from explorer.graphs import writers
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.leaks import without_leaking_edge_features
from explorer.graphs.loading import load
from explorer.graphs.summary import summary

COUNT = 30
RANDOM = np.random.default_rng(0)
ROADS = pd.DataFrame(
    {
        "source": [f"n{at}" for at in range(COUNT)],
        "target": [f"n{at + 1}" for at in range(COUNT)],
        "weight": RANDOM.integers(1, 9, COUNT),
        "slope": RANDOM.normal(size=COUNT).round(2),
        "surface": RANDOM.choice(["gravel", "tar"], COUNT),
    }
)
NAMES = ("slope", "surface = gravel", "surface = tar")


def saved(folder, frame, **choices):
    frame.to_csv(folder / "roads.csv", index=False)
    return load(folder / "roads.csv", **choices)


def test_extra_columns_are_edge_features(tmp_path):
    graph = saved(tmp_path, ROADS)
    assert graph.edge_feature_names == NAMES and summary(graph)["edge_features"] == 3
    assert graph.edge_features[:, 0] == pytest.approx(ROADS.slope.to_numpy())
    assert (graph.edge_features[:, 2] == (ROADS.surface == "tar")).all()
    assert saved(tmp_path, ROADS, edge_features=["slope"]).edge_feature_names == ("slope",)
    assert saved(tmp_path, ROADS, edge_features=[]).edge_features is None


def test_features_stay_with_their_edges_when_rows_are_dropped(tmp_path):
    junk = pd.DataFrame(
        [["n0", "n0", 1, 7, "tar"], ["n5", "", 1, 7, "tar"], ["n0", "n9", 0, 7, "tar"]], None, ROADS.columns
    )
    graph = saved(tmp_path, pd.concat([junk, ROADS, ROADS[:1]]))
    assert graph.edge_features[:, 0] == pytest.approx(ROADS.slope.to_numpy())


def test_leaks_ids_dates_and_the_ends_own_columns_are_left_out(tmp_path):
    score = RANDOM.normal(size=COUNT)
    label = np.where(score > 0, "friend", "foe")
    extra = {"score2": score, "copy": np.char.upper(label), "edge_id": range(COUNT), "source_party": ROADS.surface}
    graph = saved(tmp_path, ROADS.assign(**extra, label=label, timestamp=1_600_000_000 + ROADS.weight))
    assert graph.edge_feature_names == NAMES
    assert "Edge columns not used: “score2”, “copy” (it gives the edge label away)." in graph.notes


def test_a_leak_is_found_among_features_that_were_given(tmp_path):
    graph = saved(tmp_path, ROADS.assign(label=ROADS.surface), edge_features=["slope", "surface"])
    assert graph.edge_feature_names == NAMES
    assert without_leaking_edge_features(graph, graph.edge_labels).edge_feature_names == ("slope",)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, nx.write_gml])
def test_edge_attributes_of_graph_files(tmp_path, write):
    write(nx.from_pandas_edgelist(ROADS, edge_attr=True), tmp_path / "roads")
    graph = load(tmp_path / "roads")
    assert sorted(graph.edge_feature_names) == sorted(NAMES)


def test_downloads_read_back(tmp_path):
    graph = saved(tmp_path, ROADS.drop(columns="weight").assign(km=1000 * ROADS.slope**2))
    (tmp_path / "g.graphml").write_bytes(writers.graphml(graph))
    (tmp_path / "edges.csv").write_bytes(writers.csv_tables(graph)["edges.csv"])
    for again in (load(tmp_path / "g.graphml"), load(tmp_path / "edges.csv")):
        assert again.edge_feature_names == graph.edge_feature_names and again.weights is None
        assert np.array_equal(again.edge_features, graph.edge_features)


def test_edge_attr_and_several_splits(tmp_path):
    edges = np.array([[0, 1, 1, 2], [1, 0, 2, 1]])
    values = np.array([[1, 50], [1, 50], [2, 60], [2, 60]], dtype=np.float32)
    train = np.array([[1, 0], [0, 1], [0, 0]], dtype=bool)
    arrays = {
        "edge_index": edges,
        "edge_attr": values,
        "y": np.array([0, 1, 0]),
        "train_mask": train,
        "test_mask": ~train,
    }
    np.savez(tmp_path / "g.npz", **arrays)
    data = Data(num_nodes=3, **{name: torch.tensor(array) for name, array in arrays.items()})
    for graph in (load(data), load(tmp_path / "g.npz")):
        assert not graph.directed and graph.edge_features.tolist() == [[1, 50], [2, 60]]
        assert graph.node_splits.tolist() == [[1, 3], [3, 1], [3, 3]]
    data.edge_attr[1, 0] = -1
    assert load(data).directed and load(data).edge_features[:, 0].tolist() == [1, -1, 2, 2]


def test_each_relation_has_its_own_columns():
    data = HeteroData({"a": {"num_nodes": 2}, "b": {"num_nodes": 2}})
    data["a", "rates", "b"].update({"edge_index": torch.tensor([[0, 1], [1, 0]]), "edge_attr": torch.tensor([4.0, 5])})
    data["a", "knows", "a"].edge_index = torch.tensor([[0], [1]])
    graph = load(data)
    assert graph.edge_feature_names == ("a rates b 1",) and graph.edge_features.tolist() == [[4], [5], [0]]


def test_mutag_has_its_bonds(real):
    folder = real("pyg/MUTAG/raw")
    graph = gallery_graph("mutag")
    assert dict(zip(graph.edge_feature_names, graph.edge_features.sum(axis=0), strict=True)) == {
        "bond = single": 1004,
        "bond = double": 362,
        "bond = triple": 1,
        "bond = aromatic": 2354,
    }
    assert load(folder).num_edge_features == 4


def test_minesweeper_lies_on_its_grid_and_its_features_count_mines(real):
    real("pyg/minesweeper")
    graph = gallery_graph("minesweeper")
    assert (abs(np.diff(graph.positions[graph.edges], axis=0)).max(axis=2) == 1).all()
    assert graph.node_splits.shape == (10_000, 10)
    mines = graph.adjacency.astype(int) @ graph.node_labels.values
    for name, column in zip(graph.feature_names[1:], graph.x.T[1:], strict=True):
        assert {f"mines around = {count if count < 5 else '5+'}" for count in mines[column == 1]} == {name}
