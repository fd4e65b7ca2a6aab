"""A board that comes from the cache is the one that would have been drawn for this very visitor."""

import base64
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from html import unescape

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from explorer.app.lenses.catalog import page_named
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui import shared_boards
from explorer.app.ui.board import Board
from explorer.app.ui.context import PageContext
from explorer.app.ui.picking import Picking
from explorer.app.ui.shared_boards import SharedBoard
from explorer.app.ui.tabs import draw_board
from explorer.app.ui.wire import packed
from explorer.training.registry import Registry
from explorer.training.run import Run
from explorer.training.trainer import Trainer
from tests.app.stages import Stage, use_registry
from tests.lessons.student import AtOnce

PAGES = ("playground", "attention", "receptive-field", "over-smoothing", "layer", "pooling", "tasks")


@pytest.fixture(scope="module")
def registry():
    return AtOnce()


def clicks(most):
    """Who clicks, and on what. "any" presses one of the buttons that their frame offers."""
    few = st.integers(0, 2)
    what = st.one_of(
        st.tuples(st.just("page"), st.sampled_from(PAGES)),
        st.tuples(st.sampled_from(["node", "epoch"]), few),
        st.tuples(st.just("any"), st.integers(0, 60)),
        st.tuples(st.just("change"), st.sampled_from([{"seed": 1}, {"seed": 0}, {"layer": "gcn"}, {"layer": "gat"}])),
    )
    return st.lists(st.tuples(st.sets(few, min_size=1), what), min_size=most // 2, max_size=most)


def act(stage, key, value):
    if key == "change":
        stage.visit.change(**value)
        stage.run_script()
    elif key == "any":
        board = stage.frame["html"].partition('data-key="headline"')[2]
        if offered := re.findall(r'data-send="([^"]+)"(?: data-value="([^"]*)")?', board):
            stage.send(*map(unescape, offered[value % len(offered)]))
    else:
        stage.send(key, value)


def assert_as_if_drawn(stage, registry):
    """The cache's board and arrays, beside those of a drawing that knows nothing of it."""
    spec, run = page_named(stage.visit.page), stage.visit.run
    plain = PageContext(stage.visit.copy(), registry, run, patient=True)
    figures, board = {}, draw_board(spec, plain)
    markup = board.render(figures)
    shared = SharedBoard(spec, PageContext(stage.visit.copy(), registry, run, patient=True))
    drawn = shared.drawn()
    if plain.waiting:
        assert shared.board is not None
        return
    assert (drawn.markup, drawn.figures) == (markup, packed(figures))
    assert {key: type(event) for key, event in drawn.events.items()} == {
        key: type(e) for key, e in plain.events.items()
    }
    assert drawn.follow_ups == tuple(plain.follow_ups)
    assert shared.arrays(False) == packed({"arrays": Picking(board, plain).arrays()})


def walk(registry, steps):
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_registry(monkeypatch, registry)
        stages = [Stage("receptive-field", layer="gat", epochs=2, epoch=2) for _ in range(3)]
        for who, click in steps:
            for stage in (stages[index] for index in sorted(who)):
                act(stage, *click)
                if stage.session.showing.board:
                    assert_as_if_drawn(stage, registry)


def test_two_visitors_who_part_and_meet_again_each_get_their_own_board(registry):
    walk(registry, [({0, 1}, ("page", "attention")), ({0}, ("any", 7)), ({0, 1}, ("node", 1)), ({1}, ("any", 7))])


@pytest.mark.slow
@settings(max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(clicks(20))
def test_whatever_three_visitors_do_each_gets_their_own_board(registry, steps):
    walk(registry, steps)


@pytest.mark.parametrize("page", PAGES[:5])
def test_a_second_visitor_draws_nothing_even_with_other_controls_set(registry, monkeypatch, page):
    use_registry(monkeypatch, registry)
    first = Stage(page, layer="gat", epochs=2, epoch=2, node=7)
    while not first.send("tick")["idle"]:  # a board whose companion grew while it was drawn is not kept
        pass
    second = Stage(page, layer="gat", epochs=2, epoch=2, node=7, **{"show.explain.method": "gradient"})
    assert not second.drew and second.frame["html"] == first.frame["html"]


def test_a_card_of_a_shared_board_can_be_saved(registry, monkeypatch):
    use_registry(monkeypatch, registry)
    stages = [Stage(epochs=2, epoch=2, node=9) for _ in range(2)]
    files = [stage.send("take", json.dumps(["loss", "csv", "loss.csv", False]))["download"] for stage in stages]
    assert not stages[1].drew and files[0] == files[1] and b"train" in base64.b64decode(files[0]["data"])


@dataclass
class Notes(State):
    owner = Owner.VISITOR
    texts: list[str] = field(default_factory=list)


@pytest.fixture
def headline(monkeypatch):
    """headline(say, visit) is what a visitor gets from a page whose headline is `say(context)`."""
    registry = Registry([])
    monkeypatch.setattr(registry, "resume", lambda run, *_: run)
    run = Run(Visit().graph, Visit(settings={"epochs": 2}).experiment)
    run.add(Trainer(run.graph, run.experiment, torch.device("cpu")).advance(2))

    def get(say, visit=None):
        monkeypatch.setattr(shared_boards, "draw_board", lambda spec, context: Board(str(say(context)), []))
        context = PageContext(visit or Visit(), registry, run)
        return SharedBoard(page_named("playground"), context).drawn().markup.striptags()

    return get


@pytest.mark.parametrize(
    ("say", "differing"),
    [
        (lambda context: context.visit.id, {}),
        (lambda context: context.visit.notice, {"notice": "mine"}),
        (lambda context: context.visit.experiment.depth, {"settings": {"depth": 3}}),
        (lambda context: context.controls.get("layer"), {"controls": {"layer": "2"}}),
        (lambda context: list(context.controls), {"controls": {"layer": "2"}}),
        (lambda context: context.state(Notes).texts, {"states": {Notes: Notes(["mine"])}}),
        (lambda context: context.cache(Notes).texts, {"caches": {Notes: Notes(["mine"])}}),
    ],
)
def test_nothing_of_one_visitor_reaches_another(headline, say, differing):
    assert headline(say, Visit(**differing)) != headline(say)


def test_a_state_that_is_changed_in_place_is_another_state(headline):
    visit = Visit()
    for texts in (["a"], ["a", "b"]):
        visit.kept(Notes).texts.append(texts[-1])
        assert headline(lambda context: len(context.state(Notes).texts), visit) == str(len(texts))


def test_a_board_that_waits_is_not_kept(headline):
    def wait(context):
        context.waiting = True
        return "waiting"

    assert [headline(wait), headline(lambda context: "done"), headline(lambda context: "again")] == [
        "waiting",
        "done",
        "done",
    ]


def test_a_board_is_drawn_again_once_its_run_or_a_companion_has_grown(headline):
    runs = {}

    def say(context):
        runs.update(own=context.run, other=context.companion(seed=5, until=0))
        context.waiting = False  # for the companion to start
        return context.run.epoch, runs["other"].epoch

    assert headline(say) == headline(lambda context: "not drawn") == "(2, -1)"
    runs["other"].metrics = [{}]
    assert headline(say) == "(2, 0)"
    runs["own"].metrics = [*runs["own"].metrics, {}]
    assert headline(say) == "(3, 0)"


def test_forty_who_ask_at_once_draw_once(headline):
    drawings, everyone = [], threading.Barrier(40)

    def say(context):
        drawings.append(1)
        time.sleep(0.02)
        return len(drawings)

    def ask(_):
        everyone.wait()
        return headline(say)

    with ThreadPoolExecutor(40) as threads:
        assert set(threads.map(ask, range(40))) == {"1"}
