import json
from pathlib import Path

import networkx as nx
import pytest

from explorer.errors import Refusal
from explorer.graphs import readers, writers
from explorer.graphs.loading import load
from explorer.graphs.summary import summary

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


@pytest.fixture
def loaded(tmp_path):
    def graph(text, nodes=None, **choices):
        (tmp_path / "e.csv").write_text(text, "utf-8")
        (tmp_path / "n.csv").write_text(nodes or "", "utf-8")
        return load(tmp_path / "e.csv", nodes=nodes and tmp_path / "n.csv", **choices)

    return graph


def noted(graph, *phrases):
    return any(all(phrase in note for phrase in phrases) for note in graph.notes)


@pytest.mark.parametrize("name", EXPECTED)
def test_tables_as_people_type_them_whatever_the_file_is_called(upload, name):
    facts = {key: value for key, value in EXPECTED[name].items() if key != "quirk"}
    if facts.get("refused"):
        with pytest.raises(Refusal, match="measurement|matrix is empty"):
            upload((SAMPLES / name).read_bytes())
    else:
        assert facts.items() <= summary(upload((SAMPLES / name).read_bytes())).items()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann Lee: Bo, Cy\nBo: Cy\nCy:\n", {"Ann Lee Bo", "Ann Lee Cy", "Bo Cy"}),
        ("node,neighbours\na,b,c\nb,c\nc\n", {"a b", "a c", "b c"}),
        ("id,friend1,friend2\n1,2,3\n2,3,none\n3,,\n", {"1 2", "1 3", "2 3"}),
        ('id,neighbors\n0,"[1, 2]"\n1,[2]\n2,[]\n', {"0 1", "0 2", "1 2"}),
        ('source,target\n"Lee, Ann","Wu, Bo"\n"Wu, Bo","Li, Cy"\n', {"Lee, Ann Wu, Bo", "Li, Cy Wu, Bo"}),
        ("id,node1,node2\n1,2,3\n2,3,1\n3,1,4\n4,4,2\n", {"2 3", "1 3", "1 4", "2 4"}),
        ("user_id,friend_id\n1,2\n2,3\n", {"1 2", "2 3"}),
        ("actor,movie\nAnn,Up\nBo,Up\n", {"Ann Up", "Bo Up"}),
        ("home,away\n1,2\n1,3\n1,4\n", {"1 2", "1 3", "1 4"}),
        ("id,knows\n0,1 2\n1,2\n2,\n", {"0 1", "0 2", "1 2"}),
        ("3 2\n1 2 7\n2 3 9\n", {"1 2", "2 3"}),
        (",0,1,2,3,4\n0,0,1,2,3,4\n1,1,2,3,4,5\n", {"0 1", "1 2", "2 3", "3 4", "4 5"}),
        ("c,b,a,who\nNA,1,NA,a\n1,NA,1,b\nNA,1,NA,c\n", {"a b", "b c"}),
        ("Who,,Tie\nleft,right,n\na,b,1\nb,c,2\n", {"a b", "b c"}),
    ],
)
def test_shapes_and_their_look_alikes(upload, links, text, expected):
    assert set(links(upload(text))) == expected


def test_an_adjacency_list_from_networkx(upload, links):
    club = nx.karate_club_graph()
    graph = upload("\n".join(nx.generate_adjlist(club)))
    assert set(links(graph)) == {" ".join(sorted(map(str, edge))) for edge in club.edges}


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("4 3\n1 2\n1 3\n1 4\n", {"edges": 4, "counted-edges": 3}),
        ("0,1,2\n1,2,3\n", {"edges": 2, "edge-index": 3}),
        ("0 1 2\n1 3\n2 3\n3 4\n", {"edges": 4, "adjacency-list": 5}),
        ("shopId,brandId\n1,1\n1,2\n2,3\n", {"edges": 2, "two-mode": 3}),
    ],
)
def test_where_two_shapes_fit_the_user_chooses(loaded, text, pairs):
    with pytest.raises(readers.UnclearShape, match="could be .* because .*--read-as.*: " + " or ".join(pairs)):
        loaded(text)
    assert {shape: summary(loaded(text, read_as=shape))["pairs"] for shape in pairs} == pairs


@pytest.mark.parametrize(
    "text",
    [
        "age,height,weight\n23,170,65\n31,181,80\n23,165,59\n",
        "name,city,job\nAnn,Rome,cook\nBo,Oslo,vet\nCy,Rome,vet\n",
        "date,sales\n2020-01-01,4\n2020-01-02,7\n",
        "species,island,bill,mass\n" + "".join(f"s{n % 2},i{n % 3},{n}.5,{n}00\n" for n in range(20)),
        "q1,q2,q3\n" + "".join(f"{n % 3},{n // 2 % 3},{n % 5}\n" for n in range(30)),
    ],
)
def test_a_table_that_is_no_graph_is_read_only_when_told(loaded, text):
    with pytest.raises(readers.UnclearShape, match="does not look like"):
        loaded(text)
    assert loaded(text, ends=text.split("\n")[0].split(",")[:2]).num_edges


def test_two_kinds_with_a_table_of_one(loaded, links):
    graph = loaded((SAMPLES / "ratings.csv").read_text(), "movieId,class\n1,drama\n2,comedy\n3,drama\n4,comedy\n")
    assert links(graph)["movie 3 user 1"] == 4.5
    assert graph.node_types.text().tolist() == ["movie"] * 4 + ["user"] * 3
    assert graph.node_labels.text().tolist() == ["drama", "comedy", "drama", "comedy", "", "", ""]


def test_a_surveys_other_columns_describe_its_nodes(upload):
    graph = upload("Name,class,Friend 1,Friend 2\nAda,x,Ben,Cy\nBen,x,Cy,\nCy,y,Di,\nDi,y,,\n")
    assert (graph.num_edges, graph.node_labels.text().tolist()) == (4, ["x", "x", "y", "y"])


def test_weights(loaded, links):
    text = "protein1,protein2,combined_score,year\na,b,900,2001\nb,c,0,2002\nc,d,150,2003\n"
    assert links(loaded(text)) == {"a b": 900, "c d": 150}
    assert noted(loaded(text), "weight 0", "line 3") and noted(loaded(text), "not used", "year")
    assert links(loaded(text, weight="")) == {"a b": None, "b c": None, "c d": None}
    assert loaded(text, weight="Year").weights.tolist() == [2001, 2002, 2003]
    assert loaded("source,target,km,fare\na,b,1,2\nb,c,3,4\n").weights is None


def test_spellings_of_a_name_are_one_node(loaded):
    text = "source,target\nAnn Lee,Bo\nann.lee,Cy\nAnn Lee,1.5\n15,Bo\n"
    assert loaded(text).ids.tolist() == ["Ann Lee", "Bo", "Cy", "1.5", "15"]
    assert noted(loaded(text), "“ann.lee” as “Ann Lee”")
    assert loaded(text, exact_names=True).num_nodes == 6
    assert loaded("source,target\nAnn,ann\n", "id,age\nAnn,1\nann,2\n").num_edges == 1


@pytest.mark.parametrize(
    ("written", "no_label", "read"),
    [
        ("0 1 -1 -99", None, ["0", "1", "", ""]),
        ("red Unknown blue red", None, ["red", "", "blue", "red"]),
        ("1 -1 -1 1", None, ["1", "-1", "-1", "1"]),
        ("0.5 1.5 -99 2.5", None, ["0.5", "1.5", "", "2.5"]),
        ("0 1 -1 2", [], ["0", "1", "-1", "2"]),
        ("0 1 -1 2", ["0"], ["", "1", "-1", "2"]),
    ],
)
def test_values_that_mean_no_label(loaded, written, no_label, read):
    nodes = "id,y\n" + "".join(f"{id},{value}\n" for id, value in zip("abcd", written.split(), strict=True))
    graph = loaded("source,target\na,b\nc,d\n", nodes, label="y", no_label=no_label)
    assert graph.node_labels.text().tolist() == read
    assert noted(graph, "mean no label") == ("" in read)


def test_chosen_features():
    files = {"source": SAMPLES / "edges.csv", "nodes": SAMPLES / "nodes.csv"}
    assert load(**files, features=["x", "AGE"]).feature_names == ("x", "age")
    assert readers.has_structural_features(load(**files, features=[]))
    with pytest.raises(Refusal, match="no node column “iq”"):
        load(**files, features=["iq"])


def test_what_was_not_understood_is_mentioned(upload):
    assert noted(upload("Source,Target,Type\na,b,Suunnattu\nb,c,Suunnattu\n"), "“Suunnattu” was not understood")
    assert noted(upload("from,to,type\na,b,directed\nb,c,directed\nc,d,drected\n"), "“drected” was not understood")
    assert noted(upload("1 2\n# 2 3\n3 4\n"), "1 comment", "line 2")


def test_stand_in_labels_are_still_called_so_after_a_download(upload):
    graph = upload(writers.graphml(upload("a b\nb c\nd e\n")))
    assert readers.has_stand_in_labels(graph) and noted(graph, "stand in")


def test_gdf(upload, links):
    graph = upload(
        "nodedef>name VARCHAR,label VARCHAR,class VARCHAR default 'x'\na,'Lee, O'Ann',y\nb,\"Bo\",\nc,Cy\n"
        "edgedef>node1 VARCHAR,node2 VARCHAR,directed BOOLEAN,weight DOUBLE\nb,a,true,2.5\n"
    )
    assert (graph.captions.tolist(), links(graph)) == (["Lee, O'Ann", "Bo", "Cy"], {"b a": 2.5})
    assert graph.node_labels.text().tolist() == ["y", "x", "x"]


def test_matrix_market_halves(upload, links):
    assert links(upload("%%MatrixMarket matrix array real symmetric\n3 3\n0\n2\n0\n0\n5\n0\n")) == {"1 2": 2, "2 3": 5}
    assert links(upload((SAMPLES / "dense.mtx").read_bytes())) == {"2 1": 1, "1 2": 2}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("UCINET DL", "DL n=3\nformat = edgelist1\ndata:\n1 2\n"),
        ("DIMACS", "c a graph\np edge 3 2\ne 1 2\ne 2 3\n"),
        ("Trivial Graph", "1 Ann\n2 Bo\n#\n1 2\n"),
    ],
)
def test_a_format_that_is_not_read_is_named(upload, name, text):
    with pytest.raises(Refusal, match=name):
        upload(text)
