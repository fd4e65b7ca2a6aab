import json
from dataclasses import replace

import numpy as np
import pytest

from explorer.api import train
from explorer.errors import Refusal
from explorer.graphs import drawing
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.drawing import Drawing, Edge, History, Node, from_graph, to_graph, with_edge_list
from explorer.graphs.graph import Labels, Role
from explorer.graphs.layout import layout


def path(*labels, **more):
    nodes = [Node(id=f"n{v}", x=100 * v, label=label, role="train") for v, label in enumerate(labels)]
    return Drawing(nodes=nodes, edges=[Edge(source=v, target=v + 1) for v in range(len(labels) - 1)], **more)


def places(document):
    return {node.id: (node.x, node.y) for node in document.nodes}


@pytest.mark.parametrize("name", ["karate", "les-miserables", "barbell"])
def test_a_graph_survives_the_canvas_with_its_layout(name):
    graph = gallery_graph(name)
    again = to_graph(drawing.parse(from_graph(graph).model_dump_json()), name, graph)
    assert (again.ids == graph.ids).all() and (again.edges == graph.edges).all() and abs(again.x - graph.x).sum() == 0
    assert (again.node_labels.text() == graph.node_labels.text()).all()
    assert np.array_equal(again.weights, graph.weights) and np.array_equal(again.node_roles, graph.node_roles)
    before, after = (xy - xy.mean(axis=0) for xy in (layout(graph), layout(again)))
    assert before / abs(before).max() == pytest.approx(after / abs(after).max(), abs=1e-3)
    assert again.recipe is None


def test_what_the_canvas_cannot_edit_follows_its_node_and_edge():
    base = replace(
        to_graph(path("A", "B", "A"), "base"),
        x=np.arange(60, dtype=np.float32).reshape(3, 20),
        names=np.array(["Ann", "Bo", "Cy"], dtype=object),
        node_types=Labels(np.array([0, 1, 1]), ("cat", "dog")),
        edge_labels=Labels(np.array([0, 1]), ("weak", "strong")),
    )
    start = from_graph(base)
    edges = [Edge(source=0, target=1, row=1), Edge(source=1, target=2)]
    edited = to_graph(Drawing(nodes=[*start.nodes[1:], Node(id="new")], edges=edges), "edited", base)
    assert edited.captions.tolist() == ["Bo", "Cy", "new"]
    assert edited.x.toarray()[:, 0].tolist() == [20, 40, 0]
    assert edited.node_types.text().tolist() == ["dog", "dog", "new"]
    assert edited.edge_labels.text().tolist() == ["strong", ""]


@pytest.mark.parametrize("labels", [[""], ["A"], ["", "", ""], ["A", "", ""], ["A", "", "", "B"]])
def test_every_drawing_trains(labels):
    assert train(to_graph(path(*labels), "drawn"), epochs=30).scores()["train"] == 1


def test_only_labelled_nodes_are_trained_on_and_an_edge_counts_once():
    twice = path("A", "", "B").model_copy(update={"edges": (Edge(source=0, target=1), Edge(source=1, target=0))})
    assert to_graph(twice, "").node_roles.tolist() == [Role.TRAIN, Role.UNUSED, Role.TRAIN]
    assert to_graph(twice, "").num_edges == 1
    assert to_graph(twice.model_copy(update={"directed": True}), "").num_edges == 2


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"nodes": [{"id": "a"}, {"id": "a "}]}, "an id of its own"),
        ({"nodes": [{"id": "a"}], "edges": [{"source": 0, "target": 1}]}, "must join two nodes"),
        ({"nodes": [{"id": "a"}], "edges": [{"source": 0, "target": 0, "weight": -2}]}, "cannot be negative"),
        ({"nodes": [{"id": "a", "values": [1e99]}], "features": ["x"]}, "nodes, 1, values, 1"),
        ({"nodes": [{"id": "a", "label": "tall"}], "classes": []}, "labels are numbers"),
        ({"nodes": [{"id": str(v)} for v in range(201)]}, "up to 200 nodes"),
    ],
)
def test_a_bad_edit_is_refused(document, message):
    with pytest.raises(Refusal, match=message):
        drawing.parse(json.dumps(document))


def test_a_pasted_list_keeps_the_nodes_that_stay():
    before = path("A", "", "B", "")
    after = with_edge_list(before, "source,target,weight\nn0,n1,2\nn2,n1,1\nn2,007,1\n")
    assert [(node.id, node.label) for node in after.nodes] == [("n0", "A"), ("n1", ""), ("n2", "B"), ("007", "")]
    assert [(edge.source, edge.target, edge.weight) for edge in after.edges] == [(0, 1, 2), (2, 1, 1), (2, 3, 1)]
    assert all(places(after)[id] == places(before)[id] for id in ("n0", "n1", "n2"))
    assert len(set(places(with_edge_list(Drawing(), "a b\nb c\nc a\nc d")).values())) == 4


def test_undo_and_redo():
    one, two, three = path("A"), path("A", "B"), path("B")
    history = History(one)
    history.push(two)
    history.push(two)
    history.undo()
    history.undo()
    assert history.now == one
    history.redo()
    assert history.now == two
    history.undo()
    history.push(three)
    history.redo()
    assert history.now == three
    assert drawing.only_moved(two, drawing.tidied(two)) and not drawing.only_moved(one, three)
