"""State goes when its owner goes, and nothing goes unannounced."""

from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl

import numpy as np
import pytest

from explorer import load_graph, train
from explorer.app.session import links, pins
from explorer.app.session.events import Event, handle
from explorer.app.session.own_graphs import GENERATED, MOST_UPLOADS
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.errors import Refusal


def followed(query):
    visit = Visit()
    links.restore(visit, dict(parse_qsl(query)))
    return visit


def own(name):
    return replace(load_graph("karate"), name=name, recipe=None)


def test_heads_augmentations_and_nodes_stay_with_their_graph():
    shown = "show.attention-off=1.2&show.partner=3&show.cell=0,1&show.attention-view=matrix"
    visit = followed(f"layer=gat&augment=degree&node=5&{shown}")
    assert visit.use_graph("informants")
    assert links.query(visit) == "graph=informants&layer=gat&show.attention.tab=matrix"
    assert "Augment (degree) was chosen for" in visit.notice


def test_switched_off_heads_stay_with_their_model():
    visit = followed("layer=gat&show.attention-off=1.2&show.partner=3")
    visit.change(lr=0.003)
    assert visit.controls == {"attention-off": "1.2", "partner": "3"}
    visit.change(heads=2)
    assert visit.controls == {"partner": "3"}


def test_a_pages_layer_is_not_taken_to_the_next_page_unless_it_was_set_for_it():
    visit = followed("show.layer=1")
    visit.enter("attention")
    visit.enter("attention")
    assert visit.controls == {"layer": "1"}
    visit.enter("over-smoothing")
    assert visit.controls == {}
    visit.controls["layer"] = "2"
    visit.open("layer")
    visit.enter("over-smoothing")  # the page that is being left runs once more
    visit.next_page = None
    visit.enter("layer")
    assert visit.controls == {"layer": "2"}


def test_a_regenerated_graph_keeps_its_augmentations_and_only_a_node_that_it_has():
    visit = followed("graph=blocks:size=41&augment=degree&node=90&show.partner=95")
    assert (visit.node, visit.notice) == (90, "")
    links.use_named(visit, "blocks:size=31")
    assert (visit.node, visit.controls) == (90, {})
    links.use_named(visit, "blocks:size=7")
    assert "node=" not in links.query(visit) and visit.experiment.augment == ("degree",)
    assert followed(links.query(visit)).notice == ""


def test_the_selection_follows_its_node_through_an_edit():
    visit, graph = Visit(), own("Mine")
    visit.use_graph("Mine", graph)
    visit.node = 7
    visit.use_graph("Mine", graph.subgraph(np.arange(2, 34)))
    assert visit.graph.ids[visit.node] == graph.ids[7]


def test_the_virtual_node_is_selected_only_while_there_is_one():
    assert "numbered 0 to 33" in followed("node=34").notice
    visit = followed("augment=virtual-node&node=34")
    assert (visit.node, visit.notice) == (34, "")
    visit.change(augment=())
    assert visit.node is None


def test_node_numbers_go_with_the_member_and_with_the_graph_that_weights_are_applied_to():
    visit = followed("graph=community-shapes&node=1&show.reach.other=2&show.pool.page=2")
    visit.show_member(3)
    assert (visit.node, visit.controls) == (None, {"pool.page": "2"})
    assert "node cannot be 500" in followed("graph=community-shapes&node=500").notice
    visit = Visit()
    visit.apply_to(load_graph("communities"))
    visit.node = 100
    assert links.query(visit) == ""
    visit.apply_to(None)
    assert visit.node is None


@pytest.mark.parametrize(
    ("owner", "left"),
    [(Owner.VISITOR, 4), (Owner.GRAPH, 2), (Owner.NODES, 2), (Owner.MODEL, 1), (Owner.PAGE, 0)],
)
def test_a_pages_own_state_lasts_as_long_as_its_owner(owner, left):
    @dataclass
    class Marks(State):
        seen: list[int] = field(default_factory=list)

    Marks.owner, visit = owner, Visit(page="layer")
    visit.kept(Marks).seen.append(1)
    visit.copy().kept(Marks).seen.append(2)
    assert visit.kept(Marks).seen == [1]
    seen = []
    for step in (lambda: visit.enter("graph"), lambda: visit.change(depth=3), lambda: visit.use_graph("informants")):
        step()
        seen += visit.kept(Marks).seen
    assert len(seen + visit.afresh().kept(Marks).seen) == left


def test_another_link_starts_afresh_but_for_the_visitors_graphs_and_pins():
    visit = followed("layer=gat&node=3")
    pins.pin(visit, pins.this_run(visit))
    visit.use_graph("Mine", own("Mine"))
    other = visit.afresh()
    assert (links.query(other), pins.pins(other), list(other.uploads)) == ("", pins.pins(visit), ["Mine"])


def test_an_upload_too_many_is_announced_before_and_after_and_costs_no_drawing():
    visit = Visit()
    visit.use_drawing("Sketch", own("Sketch"), edited=False, public=False)
    links.use_named(visit, "blocks:size=7")
    for number in range(MOST_UPLOADS):
        assert not visit.notice
        visit.use_graph(f"file {number}", own(f"file {number}"))
    assert "take the place of file 0" in visit.notice and "file 0" in visit.uploads
    visit.use_graph("last", own("last"))
    assert "file 0, was removed" in visit.notice and "file 0" not in visit.uploads
    assert {"Sketch", GENERATED, "file 1", "last"} <= set(visit.uploads)


def test_a_setting_or_preset_that_stops_fitting_is_announced_with_its_cause():
    visit = followed("graph=community-shapes&task=graph&depth=3")
    visit.use_graph("karate")
    assert visit.settings == {"depth": "3"}
    assert "Task (graph) no longer fits" in visit.notice and "needs a collection" in visit.notice
    visit.change(depth=4)
    assert visit.notice == ""


def test_a_saved_run_opens_without_the_heads_that_were_switched_off_in_another():
    visit = followed("layer=gat&show.attention-off=1.2")
    links.open_saved(visit, train("karate", layer="gat", epochs=1), "epoch=1&show.attention-even=1.1")
    assert visit.controls == {"attention-even": "1.1"}


def test_an_action_that_is_refused_says_why():
    class Refuse(Event):
        def apply(self, visit, value):
            raise Refusal(f"Not {value}.")

    visit = Visit()
    handle(visit, {"act": Refuse()}, "act", "this")
    assert visit.notice == "Not this."


def test_a_link_past_the_memory_limit_says_so(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_RUN_MB", "300")
    visit = followed("depth=64&hidden=1024")
    assert "hidden=1024: This run would need about" in visit.notice and "300 MB" in visit.notice
    assert visit.experiment.depth == 64


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("epochs=20&epoch=50", "training ends at epoch 20"),
        ("member=2", "is a single graph"),
        ("node=x", "whole number from 0 to 33"),
        ("preset=gone", "no preset 'gone'"),
        ("split=inductive&features=one-hot", "features=one-hot: One-hot features cannot serve"),
        ("a=1&b=1&c=1&d=1&e=1", "2 more"),
        ("present=yes", "0 or 1"),
        ("drawn=" + "A" * 6001, "6,001 characters"),
        ("drawn=AAAA&graph=informants", "both a drawing and a graph"),
    ],
    ids=lambda text: text[:20],
)
def test_each_part_of_a_link_that_is_left_out_names_its_cause(query, cause):
    assert cause in followed(query).notice
