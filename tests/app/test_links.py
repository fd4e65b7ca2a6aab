import base64
import zlib
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest

from explorer import load_graph, train
from explorer.app.session import links
from explorer.app.session.link_graphs import LONGEST_DRAWING
from explorer.app.session.reloads import VisitStore
from explorer.app.session.visit import Visit
from explorer.app.ui.share import address
from explorer.graphs.packing import pack
from explorer.training import saved


def followed(query):
    visit = Visit()
    links.restore(visit, dict(parse_qsl(query)))
    return visit


def with_own_graph(drawn):
    visit = Visit()
    visit.use_graph("Mine", replace(load_graph("karate"), name="Mine <b>", recipe=None))
    visit.own_graphs.public |= {"Mine"} if drawn else set()
    return visit


def test_a_link_holds_only_what_differs_from_the_defaults():
    visit = Visit()
    assert links.query(visit) == ""
    visit.change(layer="gat", seed=0, augment=("constant", "degree"), lr=0.003)
    visit.playhead.epoch, visit.node, visit.controls = 7, 0, {"layer": "2"}
    query = links.query(visit)
    assert query == "layer=gat&augment=constant,degree&lr=0.003&epoch=7&node=0&show.layer=2"
    other = followed(query)
    assert (other.experiment, other.notice, links.query(other)) == (visit.experiment, "", query)


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ("layer=retired", "layer cannot be"),
        ("renamed=1", "no setting 'renamed'"),
        ("graph=../notes.csv", "no graph"),
        ("node=99", "node cannot be"),
        ("epoch=-1", "epoch cannot be"),
        ("drawn=AAAA", "drawing cannot be read"),
    ],
)
def test_a_bad_value_falls_back_with_a_notice_and_the_rest_stays(part, words):
    visit = followed(f"{part}&depth=4")
    assert words in visit.notice and links.query(visit) == "depth=4"


def test_a_drawing_travels_and_an_upload_does_not():
    drawer, uploader = with_own_graph(drawn=True), with_own_graph(drawn=False)
    query = links.query(drawer)
    reader = followed(query)
    assert len(query) < 2000 and reader.graph.digest == drawer.graph.digest and links.query(reader) == query
    assert "cut short" in followed(query[:-20]).notice
    assert links.query(uploader) == "graph=own" and not links.travels(uploader)
    assert "saved run" in followed("graph=own&epoch=3").notice


def test_a_drawing_in_a_link_is_checked_and_bounded():
    karate = load_graph("karate")
    for graph in (replace(karate, edges=karate.edges + 1), replace(karate, notes=(" " * 2**20,))):
        text = base64.urlsafe_b64encode(zlib.compress(b"\n".join(pack(graph)))).decode()
        visit = followed(f"drawn={text}")
        assert len(text) < LONGEST_DRAWING and "cannot be read" in visit.notice and not visit.uploads


def test_a_saved_run_is_shown_until_a_setting_changes():
    run, visit = saved.from_bytes(saved.to_bytes(train("karate", layer="gat", epochs=5))), Visit()
    visit.change(depth=5)
    links.open_saved(visit, run, "epoch=3&node=4")
    assert visit.opened is run and visit.experiment == run.experiment
    assert links.query(visit) == "layer=gat&epochs=5&epoch=3&node=4"
    visit.change(seed=1)
    assert visit.opened is None and (visit.graph, visit.experiment.layer) == (run.graph, "gat")


def test_a_saved_graph_that_only_claims_to_be_the_gallerys_counts_as_an_upload():
    karate, visit = load_graph("karate"), Visit()
    other = replace(karate, name="karate", edges=np.ascontiguousarray(karate.edges[:, 1:]), weights=None)
    links.open_saved(visit, train(other, epochs=1), "")
    assert other.recipe == "karate" and not links.travels(visit)
    assert visit.use_graph("karate") and visit.graph is karate


def test_a_kept_visit_is_reached_by_its_own_token_until_its_grace_is_over():
    keeper, visit = VisitStore(), with_own_graph(drawn=False)
    keeper.keep("token", visit)
    copy = keeper.take("token")
    copy.playhead.seek(5)
    assert copy.graph is visit.graph and visit.playhead.epoch == 0 and keeper.take("other") is None
    keeper.grace = 0
    keeper.sweep()
    assert keeper.take("token"), "its session is still open"
    del visit
    assert keeper.take("token") is None


def test_a_link_names_an_address_that_others_can_reach(monkeypatch):
    monkeypatch.setattr("explorer.app.server.classroom.addresses", lambda host, port: [f"http://192.0.2.7:{port}"])
    assert address("http://localhost:8501/layer", "0.0.0.0", 8501) == ("http://192.0.2.7:8501/layer", False)
    assert address("http://localhost:8501", "127.0.0.1", 8501) == ("http://localhost:8501/", True)
    assert address("https://example.org/gnn/", "0.0.0.0", 8501) == ("https://example.org/gnn/", False)
