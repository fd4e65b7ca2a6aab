import csv
import io
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from explorer.graphs import readers, writers
from explorer.graphs.graph import Graph, Labels

IDS = ["=1+1", "007", "-1", "NA", '<img src=x onerror="a">', "'=x", "# 5", "a,b"]
FULL = Graph(
    "full",
    np.array(IDS, dtype=object),
    np.array([[0, 0, 1, 2, 6], [1, 1, 0, 3, 7]]),
    np.arange(16, dtype=np.float32).reshape(8, 2) * 10.1,
    directed=True,
    feature_names=("x", "label"),
    names=np.array([f"@{n}" for n in range(8)], dtype=object),
    positions=np.arange(16).reshape(8, 2) / 4,
    node_labels=Labels(np.array([0, 1, -1, 0, 1, 0, 1, 0]), ("+a", "b"), "weight"),
    node_types=Labels(np.arange(8) % 2, ("p", "q"), "type"),
    node_roles=np.arange(8, dtype=np.int8) % 4,
    weights=np.array([0.1, 2, 3, 0, 5], dtype=np.float32),
    relations=Labels(np.array([0, 1, 0, 0, 1]), ("r", "s"), "relation"),
    edge_labels=Labels(np.array([0.5, 1, np.nan, 2, 3], dtype=np.float32), name="rating"),
)
GRAPHS = {
    "full": FULL,
    "sparse": replace(FULL, x=sparse.eye_array(8, 500, dtype=np.float32, format="csr"), feature_names=()),
    "collection": replace(FULL, graph_of=np.arange(8) // 4, graph_labels=Labels(np.array([1, 0]), ("no", "yes"))),
    "plain": readers.from_networkx(nx.path_graph(5), "path"),
}


def test_spreadsheets_see_text():
    frame = pd.DataFrame({"=id": ["=1+1", "@a", "-2+3", "-1", "007", "a\r=b", None], "score": -1.5})
    rows = list(csv.reader(io.StringIO(writers.csv_bytes(frame).decode(), newline="")))
    assert [row[0] for row in rows] == ["'=id", "'=1+1", "'@a", "'-2+3", "-1", "007", "a\r=b", ""]
    assert rows[1][1] == "-1.5"


def comparable(value):
    if isinstance(value, Labels):
        return value.name, value.text().tolist()
    value = value.toarray() if sparse.issparse(value) else value
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("write", [writers.csv_tables, lambda graph: {"g.graphml": writers.graphml(graph)}])
def test_a_download_reads_back_the_same(name, write):
    graph = GRAPHS[name]
    tables = readers.read(list(write(graph).items()))
    back = readers.build(tables, readers.guess(tables))
    parts = "ids edges x directed names positions node_labels node_roles graph_of graph_labels weights relations"
    for part in (*parts.split(), "edge_labels"):
        assert comparable(getattr(back, part)) == comparable(getattr(graph, part)), part
    assert not graph.feature_names or back.feature_names == graph.feature_names
    assert not graph.node_types or back.node_types.text().tolist() == graph.node_types.text().tolist()


def test_networkx_reads_the_graphml():
    network = nx.read_graphml(io.BytesIO(writers.graphml(FULL)))
    assert list(network) == IDS and network.is_directed() and network.number_of_edges() == 5
    assert network.nodes["007"]["class: weight"] == "b"
