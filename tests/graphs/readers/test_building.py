from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from explorer.errors import Refusal
from explorer.graphs import readers
from explorer.graphs.graph import Graph, Role, numbered

EDGES = "Source,Target\na,b\nb,c\nc,d\nd,e\ne,f\n"
NODES = """Id,Label,group,score,town,colour,team,is_red,split,x,y,bio,user_id
a,Ann,red,1,Rome,#f00,r,1,train,0,0,one,91
b,Bo,red,,Oslo,#f00,r,1,val,1,0,two,17
c,Cy,blue,3,Rome,#00f,b,0,test,2,0,three,55
d,Di,Blue,4,Oslo,#00f,b,0,train,0,1,four,23
e,,,2,,#ccc,,0,,1,1,five,68
f,Flo,NA,5,Rome,#ccc,,0,,2,1,six,40
"""


def noted(graph, *phrases):
    return any(all(phrase in note for phrase in phrases) for note in graph.notes)


@pytest.mark.parametrize("order", [(EDGES, NODES), (NODES, EDGES)])
def test_a_node_table_in_either_order(upload, order):
    graph = upload(*order)
    assert graph.captions.tolist() == ["Ann", "Bo", "Cy", "Di", "e", "Flo"]
    assert graph.node_labels.text().tolist() == ["red", "red", "blue", "blue", "", ""]
    assert graph.node_roles.tolist() == [Role.TRAIN, Role.VAL, Role.TEST, Role.TRAIN, Role.UNUSED, Role.UNUSED]
    assert graph.positions[5].tolist() == [2, 1]
    assert graph.feature_names == ("score", "town = Oslo", "town = Rome")
    assert graph.x.tolist() == [[1, 0, 1], [3, 1, 0], [3, 0, 1], [4, 1, 0], [2, 0, 0], [5, 0, 1]]
    assert noted(graph, "score", "line 3", "mean")
    assert noted(graph, "gives the label away", "team", "is_red")


def test_corrections():
    tables = readers.read([("edges.csv", EDGES.encode()), ("nodes.csv", NODES.encode())])
    guessed = readers.guess(tables)
    graph = readers.build(tables, replace(guessed, label="score", numeric_label=True, directed=True))
    assert graph.directed and graph.defaults == {"target": "number"}
    assert graph.node_labels.known.tolist() == [True, False, True, True, True, True]
    assert "score" not in graph.feature_names
    assert noted(readers.build(tables, replace(guessed, features=("team",))), "flatter", "team")
    with pytest.raises(Refusal, match="not numbers"):
        readers.build(tables, replace(guessed, numeric_label=True))
    with pytest.raises(Refusal, match="“nope”.*“town”"):
        readers.guess(tables, "nope")
    assert readers.guess(tables, "TOWN").label == "town"


def test_node_tables_without_a_header_or_an_id_column(upload):
    assert upload("0 1\n1 2\n2 3\n", "0 7\n1 7\n2 9\n3 9\n").node_labels.text().tolist() == ["7", "7", "9", "9"]
    graph = upload(EDGES, ",person,side\n" + "".join(f"{at},{n},{'xy'[at % 2]}\n" for at, n in enumerate("fedcba")))
    assert graph.ids.tolist() == list("fedcba")
    assert graph.node_labels.name == "side"


def test_a_node_table_beside_a_file_that_lists_its_nodes(upload):
    graph = upload("graph { a -- b; c }", "name,class\nc,x\na,y\nz,y\n")
    assert graph.node_labels.text().tolist() == ["y", "", "x"]
    assert noted(graph, "“z”") and noted(graph, "no row", "“b”")


def test_an_edge_to_a_missing_node_adds_it_and_names_the_line(upload):
    graph = upload("source,target\na,b\n\nB,ghost\n", "id,class,age\na,x,1\nb,y,3\n")
    assert graph.ids.tolist() == ["a", "b", "ghost"]
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert graph.node_labels.text().tolist() == ["x", "y", ""]
    assert noted(graph, "“ghost”", "line 4") and noted(graph, "“B” as “b”")


def test_loops_are_dropped_and_repeats_merged(upload, links):
    graph = upload("source,target,weight,type\n" + "".join(f"{r},undirected\n" for r in ("a,b,1", "b,a,2", "c,c,9")))
    assert links(graph) == {"a b": 3}
    assert graph.num_nodes == 3 and noted(graph, "1 loop") and noted(graph, "Merged 1")
    assert links(upload("a b 2\nb a 2\n")) == {"a b": 2}


def test_bad_weights_are_repaired_and_reported(upload, links):
    graph = upload("source,target,weight\na,b,2\nb,c,NaN\nc,d,inf\n")
    assert links(graph) == {"a b": 2, "b c": 1, "c d": 1}
    assert noted(graph, "line 3", "NaN")
    signed = upload("source,target,weight\na,b,2\nb,c,-1\n")
    assert signed.weights is None and signed.edge_labels.text().tolist() == ["positive", "negative"]
    assert noted(signed, "negative", "line 3")


def test_an_ambiguous_number_is_reported(upload):
    assert noted(upload("from;to;weight\na;b;1,234\n"), "1,234 was read as 1.234")
    assert noted(upload('from,to,weight\na,b,"1,234"\n'), "1,234 was read as 1234")


def test_large_features_are_scaled(upload):
    graph = upload("a b\n", "id,income,share\na,1000,0.5\nb,3000,2\n")
    assert graph.x.tolist() == [[-1, 0.5], [1, 2]]


def planted(size, groups, degree, seed):
    random = np.random.default_rng(seed)
    source = random.integers(size, size=size * degree // 2)
    inside = random.integers(size // groups, size=len(source)) * groups + source % groups
    target = np.where(random.random(len(source)) < 0.9, inside, random.integers(size, size=len(source)))
    return Graph("planted", numbered(size), np.array([source, target]), np.empty((size, 0), np.float32))


@pytest.mark.parametrize(("size", "seed"), [(200, 0), (200, 1), (6000, 0), (6000, 1)])
def test_defaults_find_planted_groups(size, seed):
    graph = readers.complete(planted(size, 4, 16, seed))
    truth = np.arange(size) % 4
    counts = np.zeros((len(graph.node_labels.classes), 4))
    np.add.at(counts, (graph.node_labels.values, truth), 1)
    assert counts.max(axis=1).sum() > 0.95 * size
    centres = np.array([graph.x[truth == group].mean(axis=0) for group in range(4)])
    assert (np.linalg.norm(graph.x[:, None] - centres, axis=2).argmin(axis=1) == truth).mean() > 0.75  # chance is 0.25
    assert readers.complete(planted(size, 4, 16, seed)).digest == graph.digest
    assert noted(graph, "structural") and noted(graph, "communities")


def test_structural_features_follow_the_edges_that_are_left():
    graph = readers.from_networkx(nx.barbell_graph(4, 1), "barbell")
    assert readers.has_structural_features(graph)
    assert np.array_equal(readers.structural_features(graph), graph.x)
    for kept in (np.arange(5), np.arange(0)):
        fewer = readers.structural_features(graph.with_edges(kept))
        assert fewer.shape == graph.x.shape and np.isfinite(fewer).all() and not np.array_equal(fewer, graph.x)


@pytest.mark.parametrize("count", [1, 3])
def test_a_graph_with_no_edges_is_completed(count):
    graph = readers.from_networkx(nx.empty_graph(count), "empty")
    assert np.isfinite(graph.x).all() and graph.node_labels.known.all()


def test_a_graphs_features_do_not_depend_on_the_rest_of_its_collection():
    edges = np.array([[0, 2, 3, 2], [1, 3, 4, 4]])
    both = Graph("two", numbered(5), edges, np.empty((5, 0), np.float32), graph_of=np.array([0, 0, 1, 1, 1]))
    fewer = both.with_edges(np.arange(2))
    assert np.array_equal(readers.structural_features(both)[:2], readers.structural_features(fewer)[:2])
