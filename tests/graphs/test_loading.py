import json

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Batch, Data, HeteroData

import explorer
from explorer.errors import Refusal
from explorer.graphs.graph import Role
from explorer.graphs.loading import load


@pytest.fixture(scope="module")
def wild(real):
    folder = real("wild")
    expected = json.loads((folder / "expected.json").read_text())["files"]
    return {
        name: (load(folder / name, nodes=folder / facts["nodes_file"] if "nodes_file" in facts else None), facts)
        for name, facts in expected.items()
    }


def test_real_files_have_their_known_counts(wild):
    counts = {name: (g.num_nodes, len(set(map(frozenset, g.edges.T.tolist())))) for name, (g, _) in wild.items()}
    assert counts == {name: (facts["nodes"], facts["pairs"]) for name, (_, facts) in wild.items()}


def test_real_files_train(wild):
    for name, (graph, _) in wild.items():
        run = explorer.train(graph, epochs=3, device="cpu")
        assert (run.failure, run.epoch) == (None, 3), name


def test_real_files_keep_names_classes_and_positions(wild):
    assert "NA" in wild["jean-complete-edge.csv"][0].ids
    assert "v_NewNoteView" in wild["NotesList.graphml"][0].names
    novel = wild["Les Miserables.gexf"][0]
    assert (novel.names[0], novel.node_labels.name) == ("Valjean", "modularity_class")
    assert novel.positions[0] == pytest.approx([-87.93029, 6.8120565])


@pytest.mark.parametrize(("name", "classes"), [("football", 12), ("polbooks", 3)])
def test_true_communities_are_the_label_and_never_a_feature(real, name, classes):
    graph = load(real(f"classic/{name}.gml"))
    assert (graph.node_labels.name, len(graph.node_labels.classes)) == ("gt", classes)
    assert all(name.startswith("structure: ") for name in graph.feature_names)


def test_triples_and_a_collection_in_a_folder(real):
    nations = load(real("kg/nations/train.txt"))
    assert (nations.num_nodes, nations.num_edges, len(nations.relations.classes)) == (14, 1592, 55)
    mutag = load(real("pyg/MUTAG/raw"))
    assert (mutag.num_graphs, mutag.num_edges, mutag.num_features) == (188, 3721, 7)


def test_sources_that_cannot_be_loaded(tmp_path):
    (path := tmp_path / "e.csv").write_text("a,b\n")
    for cause, source, options in [
        ("neither a file.*karate", "karat", {}),
        ("missing.csv cannot be opened", path, {"nodes": tmp_path / "missing.csv"}),
        ("no node column “age”", path, {"label": "age"}),
        ("Choose from.*club", nx.karate_club_graph(), {"label": "age"}),
        ("node table", "karate", {"nodes": path}),
        ("list cannot be loaded", [1], {}),
    ]:
        with pytest.raises(Refusal, match=cause):
            load(source, **options)


def test_networkx_keeps_ids_isolated_nodes_and_partial_attributes():
    network = nx.DiGraph([(2, 0), (0, 1)])
    network.add_node("alone", x=np.array([3.0, 4.0, 0.0]), y=1)
    network.add_node(2, x=torch.tensor([1.0, 2.0, 2.0]), y=0)
    graph = load(network)
    assert (graph.ids.tolist(), graph.edges.tolist()) == (["2", "0", "1", "alone"], [[0, 1], [1, 2]])
    assert graph.directed and graph.node_labels.text().tolist() == ["0", "", "", "1"]
    assert graph.x.tolist() == [[1, 2, 2], [2, 3, 1], [2, 3, 1], [3, 4, 0]]


def test_pyg_data():
    data = Data(torch.eye(4), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), y=torch.tensor([0, 1, -1, 1]))
    data.train_mask, data.test_mask = torch.arange(4) < 2, torch.arange(4) == 3
    graph = load(data)
    assert (graph.directed, graph.edges.tolist(), graph.num_nodes) == (False, [[0, 1], [1, 2]], 4)
    assert graph.node_labels.values.tolist() == [0, 1, -1, 1]
    assert graph.node_roles.tolist() == [Role.TRAIN, Role.TRAIN, Role.UNUSED, Role.TEST]
    assert load(Data(edge_index=torch.tensor([[0], [1]]), num_nodes=3)).directed
    with pytest.raises(Refusal, match="node 7"):
        load(Data(torch.eye(2), torch.tensor([[0], [7]])))


def test_pyg_batch():
    pair = torch.tensor([[0, 1], [1, 0]])
    graph = load(Batch.from_data_list([Data(torch.eye(2), pair, y=torch.tensor([c])) for c in (1, 0)]))
    assert (graph.graph_of.tolist(), graph.graph_labels.values.tolist()) == ([0, 0, 1, 1], [1, 0])


def test_pyg_types_have_their_own_columns():
    data = HeteroData()
    data["actor"].num_nodes = 1
    data["film"].x, data["film"].y = torch.tensor([[2.0, 3.0], [4.0, 5.0]]), torch.tensor([1, 0])
    data["film"].train_mask = torch.tensor([False, True])
    data["actor", "plays", "film"].edge_index = torch.tensor([[0], [1]])
    graph = load(data)
    assert graph.x.tolist() == [[1, 0, 0], [0, 2, 3], [0, 4, 5]]
    assert graph.node_types.text().tolist() == ["actor", "film", "film"]
    assert (graph.node_labels.values.tolist(), graph.node_roles.tolist()) == ([-1, 1, 0], [0, 0, Role.TRAIN])
    assert (graph.directed, graph.edges.tolist(), graph.relations.classes) == (True, [[0], [2]], ("actor plays film",))
    data["film", "stars", "actor"].edge_index = torch.tensor([[1], [0]])
    assert (load(data).directed, load(data).num_edges) == (False, 1)
