import gzip
import io
import json
import pickle
import random
import zipfile

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Role


def network():
    graph = nx.Graph()
    graph.add_nodes_from(
        (name, {"club": club, "age": age})
        for name, club, age in (("007", "x", 1.5), ("NA", "x", 2.0), ("Zoë <b>", "y", 1.0), ("alone", "y", 4.0))
    )
    graph.add_weighted_edges_from([("007", "NA", 2.0), ("NA", "Zoë <b>", 0.5)])
    return graph


def npz(**arrays):
    np.savez(out := io.BytesIO(), **arrays)
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


WRITTEN = {
    "graphml": "\n".join(nx.generate_graphml(network())),
    "gexf": "\n".join(nx.generate_gexf(network())).replace("http://www.gexf", "http://gexf"),
    "gml": "\n".join(nx.generate_gml(network())),
    "links": json.dumps(nx.node_link_data(network(), edges="links")),
    "edges": json.dumps(nx.node_link_data(network(), edges="edges")),
    "adjacency": json.dumps(nx.adjacency_data(network())),
    "cytoscape": json.dumps(nx.cytoscape_data(network())),
}
PAJEK = (
    '*Vertices 4\n1 "a b" 0.1 0.2\n2 "a b" 0.5 0.5\n3 c 0 0\n4 d 1 1\n*Arcs :1 "likes"\n1 2 3\n*Arcs :2 "pays"\n1 2\n'
)
DOT = """/* x */ digraph "G" { rankdir=LR; node [shape=box]
  subgraph cluster_one { a [label="First\\nnode"]; b }  subgraph cluster_two { "c d"; e }
  a:port -> b -> {"c d" e} [weight=2]  // y
}"""
MARKET = "%%MatrixMarket matrix coordinate real general\n% about\n4 4 2\n2 1 0.5\n1 3 2\n"
TU = {
    "T/T_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n4, 5\n5, 4\n",
    "T/T_graph_indicator.txt": "1\n1\n2\n2\n2\n",
    "T/T_graph_labels.txt": "1\n-1\n",
    "T/T_node_labels.txt": "0\n1\n0\n0\n1\n",
}


@pytest.mark.parametrize("form", WRITTEN)
@pytest.mark.parametrize("save", [str.encode, lambda text: gzip.compress(text.encode("utf-16"))])
def test_what_networkx_writes(upload, form, save):
    graph = upload(save(WRITTEN[form]))
    assert graph.captions.tolist() == list(network())
    assert (graph.edges.tolist(), graph.weights.tolist(), graph.directed) == ([[0, 1], [1, 2]], [2, 0.5], False)
    assert graph.node_labels.text().tolist() == ["x", "x", "y", "y"]
    assert (graph.feature_names, graph.x.ravel().tolist()) == (("age",), [1.5, 2, 1, 4])


def test_graphml_with_an_empty_number_and_a_default(upload):
    graph = upload(
        '<graphml><key id="a" for="node" attr.name="age" attr.type="int"><default>5</default></key><graph>'
        '<node id="x"><data key="a"/></node><node id="y"/><node id="z"><data key="a">1</data></node></graph></graphml>'
    )
    assert graph.x.ravel().tolist() == [3, 5, 1]


def test_gml_with_repeated_edges_and_labels(upload):
    nodes = "".join(f'node [ id {n} label "é" graphics [ x {n} y 2 ] ]' for n in (1, 2))
    graph = upload(f"graph [ directed 1 {nodes} edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]")
    assert (graph.num_nodes, graph.num_edges, graph.positions.tolist()) == (2, 1, [[1, 2], [2, 2]])


@pytest.mark.parametrize(
    "document",
    [
        {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1}]},
        {"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 0, "target": 1}]},
        {"Nodes": [{"ID": "a"}, {"ID": "b"}], "Edges": [{"From": "a", "To": "b"}]},
        {"nodes": ["a", "b"], "edges": [["a", "b"]]},
        {"graph": {"nodes": {"a": {}, "b": {}}, "edges": [{"source": "a", "target": "b"}]}},
        {"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": {"id": "a"}, "target": {"id": "b"}}]},
        [{"data": {"id": "a"}}, {"data": {"id": "b"}}, {"data": {"source": "a", "target": "b"}}],
        [{"source": "a", "target": "b"}],
        [["a", "b"]],
        {"a": ["b"], "b": []},
    ],
)
def test_json_shapes(upload, links, document):
    graph = upload(json.dumps(document))
    assert (graph.ids.tolist(), links(graph)) == (["a", "b"], {"a b": None})


def test_pajek(upload, links):
    graph = upload(PAJEK)
    assert graph.captions.tolist() == ["a b", "a b", "c", "d"]
    assert (graph.relations.text().tolist(), graph.weights.tolist()) == (["likes", "pays"], [3, 1])
    assert links(upload("*Vertices 3\n*Edgeslist\n1 2 3\n")) == {"1 2": None, "1 3": None}
    project = upload("*Network n\n*Vertices 2\n*Matrix\n0 1\n1 0\n*Partition p\n*Vertices 2\n1\n2\n")
    assert links(project) == {"1 2": None} and project.node_labels.text().tolist() == ["1", "2"]


def test_dot(upload, links):
    graph = upload(DOT)
    assert links(graph) == {"a b": 2, "b c d": 2, "b e": 2}
    assert graph.captions.tolist() == ["First node", "b", "c d", "e"]
    assert graph.node_labels.text().tolist() == ["one", "one", "two", "two"]


def test_matrix_market(upload, links):
    assert links(upload(MARKET)) == {"2 1": 0.5, "1 3": 2}
    loose = upload("%MatrixMarket matrix coordinate pattern symmetric \n% 4 4 2\n2 1\n3 1\n")
    assert links(loose) == {"1 2": None, "1 3": None} and loose.num_nodes == 4


def test_npz(upload, links):
    graph = upload(npz(edge_index=[[0, 1], [1, 2]], x=np.eye(4), y=[1, 0, -1, 1], train_mask=np.arange(4) < 1))
    assert links(graph) == {"0 1": None, "1 2": None}
    assert graph.node_labels.text().tolist() == ["1", "0", "", "1"] and np.array_equal(graph.x, np.eye(4))
    assert graph.node_roles.tolist() == [Role.TRAIN, 0, 0, 0]
    sparse.save_npz(out := io.BytesIO(), sparse.csc_array([[0, 2, 0], [0, 0, 0], [3, 0, 0]]))
    assert links(upload(out.getvalue())) == {"0 1": 2, "2 0": 3}


def test_a_tu_collection(upload):
    graph = upload(zipped(TU))
    assert (graph.graph_of.tolist(), graph.num_edges, graph.node_labels) == ([0, 0, 1, 1, 1], 3, None)
    assert graph.graph_labels.text().tolist() == ["1", "-1"]
    assert graph.x.argmax(axis=1).tolist() == [0, 1, 0, 0, 1]


BAD = {
    "is empty": [b"", b" \r\n", b"\xef\xbb\xbf"],
    "picture": [b"\x89PNG\r\n\x1a\n" + bytes(40), b"\xff\xd8\xff\xe0", "<svg/>"],
    "pickle": [pickle.dumps([1]), pickle.dumps([1], 0), npz(edges=np.array([{}])), zipped({"a/data.pkl": ""})],
    "not text": [random.Random(0).randbytes(3000)],
    "cut off": [
        *(text[: len(text) * 3 // 4] for text in (*WRITTEN.values(), DOT)),
        MARKET[:-7],
        '*Vertices 2\n1 "a',
        'a,b\nc,"d\n',
        gzip.compress(b"a b\n" * 99)[:-9],
        zipped(TU)[:-40],
        zipped(TU | {"T/T_node_labels.txt": "0\n"}),
        ",a,b,c,d\na,0,1,0,0\nb,1,0,0,0\n",
    ],
    "entities": ['<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><graphml>&b;</graphml>'],
    "nested": ["[" * 100_000, "graph {" + "{" * 500],
    "limit": ["*Vertices 9000000000\n*Edges\n", MARKET.replace("4 4 2", "9000000000 4 2"), npz(edges=[[0, 2**40]])],
    "Line 3 has 4 values": ["source,target\na,b\nb,c,d,e\n"],
    "Line 3 names vertex “9”": ["*Vertices 2\n*Edges\n1 9\n"],
    "list of edges": ["hello world this is not a graph"],
    "columns, and the limit": ["a," * 30_000],
    "one column": ["a\nb\nc\n"],
    "no edges": ["source,target\n", '{"nodes": [], "links": []}'],
    "node table": ["id,name,age\n1,Ann,30\n2,Bo,40\n", "id,kind,sort\na,x,x\nb,y,z\nc,x,x\n"],
    "other end": ["source,weight\na,1\n"],
    "Its keys": ['{"a": 1}'],
}


@pytest.mark.parametrize(
    ("cause", "content"), [pytest.param(c, f, id=f"{c} {at}") for c, files in BAD.items() for at, f in enumerate(files)]
)
def test_bad_input_is_refused_with_its_cause(upload, cause, content):
    with pytest.raises(Refusal, match=cause):
        upload(content)


def test_a_table_cut_inside_its_last_row_says_so(upload):
    assert "cut off" in upload("from,to,year\na,b,1\nb,c,2\nc,d").notes[0]


def test_tables_that_do_not_belong_together(upload):
    with pytest.raises(Refusal, match="both hold edges"):
        upload("source,target\na,b\n", "from,to\nb,c\n")
    with pytest.raises(Refusal, match="No column of file1"):
        upload("source,target\na,b\n", "id,class\nx,1\n")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"a.csv": data})])
def test_the_size_limit_holds_once_unpacked(upload, monkeypatch, pack):
    monkeypatch.setenv("GNN_EXPLORER_MAX_FILE_MB", "1")
    with pytest.raises(Refusal, match="larger than 1 MB"):
        upload(pack(b"a,b\n" * 300_000))


def test_a_damaged_file_gives_a_graph_or_a_refusal(upload):
    samples = [*WRITTEN.values(), PAJEK, DOT, MARKET, "from,to,weight\na,b,1\nb,c,2\n", ",a,b\na,0,1\nb,1,0\n"]
    chance, loaded = random.Random(0), 0
    for text in samples * 4:
        start = chance.randrange(len(text))
        try:
            graph = upload(
                text[:start] + chance.choice(["", "\n", '"', ",", "-1"]) + text[start + chance.randrange(9) :]
            )
        except Refusal:
            continue
        loaded += 1
        assert np.isfinite(graph.x).all() and graph.edges.max(initial=0) < graph.num_nodes
    assert loaded > 10
