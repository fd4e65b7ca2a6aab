"""Pins as lines of text: kept by the browser, and carried by links."""

from dataclasses import replace

import pytest

from explorer import load_graph
from explorer.app.session import links, pins
from explorer.app.session.link_pins import LONGEST_QUERY
from explorer.app.session.visit import Visit
from explorer.graphs.experiments import as_written
from tests.app.test_links import followed, with_own_graph


def pinned(visit, **settings):
    visit.change(**settings)
    pins.pin(visit, pins.this_run(visit))
    return visit


def lines(visit):
    return visit.state(pins.Pins).lines


def keys(visit):
    return [entry.key for entry in pins.pins(visit)]


def test_pins_on_several_graphs_travel_in_a_link_and_join_the_receivers_own():
    sender = pinned(Visit(), layer="gat", lr=0.003)
    sender.use_graph("barbell")
    pinned(sender, augment=("constant", "degree"))
    receiver = followed(links.query(sender, True))
    assert keys(receiver) == keys(sender) and len(keys(sender)) == 2 and not receiver.notice
    links.restore(receiver, {"pin1": "graph=karate&layer=sage"})
    assert keys(receiver)[:2] == keys(sender) and len(keys(receiver)) == 3


def test_a_pinned_drawing_travels_and_of_an_upload_not_even_the_name():
    drawer, uploader = (pinned(with_own_graph(drawn), depth=3) for drawn in (True, False))
    query = links.query(drawer, True)
    assert keys(followed(query)) == keys(drawer) and len(query) <= LONGEST_QUERY
    assert "pin" not in links.query(uploader, True) and "Mine" not in links.query(uploader, True)


def test_after_a_restart_a_pin_waits_for_its_upload_under_any_name():
    later = Visit()
    pins.take_stored(later, lines(pinned(with_own_graph(drawn=False), depth=3)))
    (waiting,) = pins.every_pin(later)
    assert "Upload this graph again" in waiting.waits_for
    later.use_graph("Renamed", replace(load_graph("karate"), name="Renamed", recipe=None))
    assert [entry.experiment.depth for entry in pins.pins(later)] == [3]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("graph=karate&depth=0", "depth cannot be"),
        ("graph=../notes.csv", "no graph"),
        ("layer=gat", "names no graph"),
        ("graph=own&name=x", "uploaded graph"),
        ("graph=karate&" + "x" * pins.LONGEST_PIN, "characters"),
    ],
    ids=range(5),
)
def test_a_bad_pin_in_a_link_is_named_and_spares_the_others(line, cause):
    visit = Visit()
    links.restore(visit, {"pin1": line, "pin2": "graph=karate&layer=gin"})
    assert "pin1" in visit.notice and cause in visit.notice and lines(visit) == ("graph=karate&layer=gin",)


def test_another_tabs_changes_and_this_ones_both_count():
    gat, gin, sage = (f"graph=karate&layer={name}" for name in ("gat", "gin", "sage"))
    visit = Visit()
    pins.take_stored(visit, [gat, gin])
    pins.remove_lines(visit, [gat])
    pins.take_stored(visit, [gat, gin, sage])  # the browser has not yet heard of the removal
    assert lines(visit) == (gin, sage)


def test_a_link_keeps_its_meaning_when_its_graph_gets_better_defaults(monkeypatch):
    monkeypatch.setitem(as_written.FIRST_DEFAULTS, "barbell", {"dropout": 0.25, "hidden": 12})
    graph = replace(load_graph("barbell"))
    monkeypatch.setattr("explorer.app.session.visit.from_gallery", lambda name: graph)
    visit = followed("graph=barbell&depth=3")
    assert (visit.experiment.dropout, visit.experiment.hidden, visit.experiment.depth) == (0.25, 12, 3)
    assert links.query(visit) == "graph=barbell&depth=3"
