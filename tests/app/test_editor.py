"""The Draw tab, without its browser half."""

import json
from urllib.parse import parse_qsl

from explorer.app.headless import Viewer
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.graphs.drawing import Edge, Node
from explorer.graphs.readers import has_stand_in_labels
from tests.lessons.student import AtOnce


def viewer(visit):
    visit.set_controls({"graph.tab": "draw"})
    shown = Viewer(visit, "graph", AtOnce())
    shown.draw()
    return shown


def opened(visit):
    return viewer(visit).events["drawing"].editor


def send(visit, action, **changes):
    shown = opened(visit)
    text = shown.history.now.model_copy(update=changes).model_dump_json()
    viewer(visit).send("drawing", json.dumps({"number": shown.answered + 1, "action": action, "text": text}))


def draw_path(visit, count):
    send(visit, "clear")
    nodes = tuple(Node(id=str(at), x=10 * at, y=at % 2) for at in range(count))
    send(visit, "edit", nodes=nodes, edges=tuple(Edge(source=at, target=at + 1) for at in range(count - 1)))


def sizes(visit):
    return {source: graph.num_nodes for source, graph in visit.uploads.items()}


def test_clear_begins_another_drawing_and_undo_goes_back_to_the_last():
    visit = Visit()
    draw_path(visit, 6)
    draw_path(visit, 1)
    assert sizes(visit) == {"Your drawing": 6, "Your drawing 2": 1}
    send(visit, "undo")
    send(visit, "undo")
    assert visit.source == "Your drawing" and sizes(visit) == {"Your drawing": 6, "Your drawing 2": 1}


def test_an_edit_keeps_the_augmentations_and_the_node_and_a_new_drawing_does_not():
    visit = Visit()
    visit.change(augment=("degree",))
    visit.node = 5
    send(visit, "edit", edges=opened(visit).history.now.edges[1:])
    assert (visit.graph.num_edges, visit.node, visit.experiment.augment) == (77, 5, ("degree",))
    draw_path(visit, 8)
    assert (visit.node, visit.experiment.augment) == (None, ())


def test_stand_in_communities_are_not_painted_labels_after_a_link():
    drawer, reader = Visit(), Visit()
    draw_path(drawer, 8)
    links.restore(reader, dict(parse_qsl(links.query(drawer))))
    assert reader.graph.node_labels.classes[0] == "Community 1"
    now = opened(reader).history.now
    assert now.classes == ("A", "B") and {(node.label, node.role) for node in now.nodes} == {("", "unused")}
    send(reader, "edit", edges=now.edges[1:])
    assert has_stand_in_labels(reader.graph)


def test_a_drawings_own_link_does_not_add_a_copy_of_it():
    visit = Visit()
    draw_path(visit, 4)
    again = visit.afresh()
    links.restore(again, dict(parse_qsl(links.query(visit))))
    assert sizes(again) == {"Your drawing": 4} and opened(again).history.past


def test_a_duplicated_tab_has_an_undo_history_of_its_own():
    visit = Visit()
    draw_path(visit, 4)
    send(visit.copy(), "clear")
    assert len(opened(visit).history.now.nodes) == 4
