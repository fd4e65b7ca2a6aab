"""A large graph's frames: what they show meanwhile, and that none waits for work on the whole graph."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import explorer
from explorer.analysis import scene
from explorer.analysis.part import part_of
from explorer.analysis.view import view_of
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import listed_pages, page_named
from explorer.app.session.events import handle
from explorer.app.ui import backstage, large_board
from explorer.app.ui.frame import compose
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.graphs.splits.roles import split_of
from explorer.lazy import cached_property
from explorer.nn.stack import Stack
from tests.lessons.student import AtOnce

NODES = 600
DRAWN = 60


class Held:
    """In place of a pool of threads. Its work is done when the test says so, or else `at_once`."""

    def __init__(self, at_once=False):
        self.at_once = at_once
        self.jobs = []

    def submit(self, function, *args):
        self.jobs.append((future := Future(), function, args))
        if self.at_once:
            self.finish()
        return future

    def finish(self):
        while self.jobs:
            future, function, args = self.jobs.pop(0)
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)


@cache
def trained(**settings):
    random = np.random.default_rng(0)
    edges = np.unique(np.sort(random.integers(NODES, size=(2, 4 * NODES)), axis=0), axis=1)
    x = random.standard_normal((NODES, 4), dtype=np.float32)
    graph = Graph("Large", numbered(NODES), edges, x, node_labels=Labels(np.arange(NODES) % 3, ("a", "b", "c")))
    return explorer.train(graph, epochs=2, device="cpu", **settings)


class Visitor:
    def __init__(self, run, page, tab=None):
        self.run = run
        self.visit = Viewer.of(run, page, tab, epoch=2).visit
        self.registry = AtOnce()

    def frame(self):
        assert backstage.is_large(self.visit)
        spec = page_named(self.visit.page)
        self.board, context, waiting = backstage.draw(spec, self.visit, self.registry, self.run)
        self.last = replace(compose(self.visit, self.run, self.board, context), waiting=waiting)
        return self.last

    def send(self, key, value=""):
        handle(self.visit, self.last.events, key, str(value))
        return self.frame()

    def settled(self, boards):
        for _ in range(8):
            boards.finish()
            if not self.frame().waiting:
                return self.last
        raise AssertionError("The page never comes to rest.")


@pytest.fixture
def boards(monkeypatch):
    """The whole graph's boards, held back. First looks are made at once, so a frame includes their work."""
    monkeypatch.setattr(scene, "MOST_NODES", DRAWN)
    monkeypatch.setattr(backstage, "LARGE", NODES)
    monkeypatch.setattr(backstage, "QUICK", 0)
    monkeypatch.setattr(large_board, "first_looks", Held(at_once=True))
    monkeypatch.setattr(large_board, "boards", held := Held())
    return held


@pytest.fixture
def passes(monkeypatch):
    """The number of nodes in each pass through a model."""
    sizes, forward = [], Stack.forward

    def counted(stack, batch, *probe):
        sizes.append(batch.wiring.num_nodes)
        return forward(stack, batch, *probe)

    monkeypatch.setattr(Stack, "forward", counted)
    return sizes


def fresh(run):
    """The same run with nothing worked out yet."""
    return replace(run)


def tabs():
    others = ({"layer": "gat"}, {"task": "link"}, {"split": "inductive", "augment": "virtual-node"})
    for url, spec in listed_pages(None).items():
        for tab in spec.tabs:
            is_quick = tab is spec.tabs[0] and url != "explain"
            yield pytest.param(url, tab.key, {}, marks=() if is_quick else pytest.mark.slow)
            yield from (pytest.param(url, tab.key, settings, marks=pytest.mark.slow) for settings in others)


@pytest.mark.parametrize(("url", "tab", "settings"), list(tabs()), ids=str)
def test_a_first_frame_shows_its_tab_with_no_pass_over_the_whole_graph(url, tab, settings, boards, passes, capsys):
    visitor = Visitor(fresh(trained(**settings)), url, tab)
    passes.clear()
    frame = visitor.frame()
    assert "Traceback" not in capsys.readouterr().err
    assert url == "explain" or all(size <= DRAWN + 3 for size in passes)  # which runs many copies side by side
    assert NODES not in passes
    assert f"{DRAWN} of {NODES} nodes" in visitor.board.headline and "First look" in visitor.board.headline
    assert visitor.board.inert and frame.waiting and "<progress" in frame.markup
    assert 'data-search="node"' in frame.markup


@pytest.mark.parametrize("url", ["playground", "over-smoothing"])
def test_in_the_end_the_page_is_the_one_that_is_drawn_directly(url, boards):
    visitor = Visitor(trained(), url)
    visitor.frame()
    frame = visitor.settled(boards)
    direct = Viewer.of(trained(), url, epoch=2, registry=AtOnce())
    assert frame.markup == direct.screen() and frame.events.keys() == direct.events.keys()


def test_the_last_board_stays_and_says_what_it_is_of(boards, passes):
    visitor = Visitor(fresh(trained()), "layer")
    visitor.frame()
    visitor.settled(boards)
    rows = visitor.board.rows
    passes.clear()
    assert "Still node" in visitor.send("node", 7).markup
    assert "Still epoch 2" in visitor.send("epoch", 1).markup and "Epoch <b>1</b>" in visitor.last.markup
    assert visitor.board.rows is rows and not passes
    assert "Still" not in visitor.settled(boards).markup


def test_stop_calls_off_the_work_and_keeps_the_first_look(boards, passes):
    visitor = Visitor(fresh(trained()), "playground")
    visitor.frame()
    passes.clear()
    frame = visitor.send("whole")
    boards.finish()
    assert not frame.waiting and "First look" in frame.markup and NODES not in passes
    visitor.send("whole")
    assert "First look" not in visitor.settled(boards).markup


def test_while_playing_each_drawing_may_finish(boards):
    visitor = Visitor(trained(), "tasks")
    head = visitor.visit.playhead
    head.playing = True
    for head.epoch in (0, 1, 2):
        visitor.frame()
    assert len(boards.jobs) == 1
    boards.finish()
    assert "Still epoch 0" in visitor.frame().markup


def test_weights_that_fit_no_part_show_the_graph_alone(boards):
    visitor = Visitor(trained(features="one-hot"), "playground")
    frame = visitor.frame()
    assert list(frame.figures) == ["untrained"] and f"{DRAWN} of {NODES} nodes" in frame.markup


@pytest.mark.parametrize("task", ["node", "link"])
def test_in_a_part_nothing_that_was_trained_on_counts_as_held_out(task, boards):
    run = trained(task=task)
    drawn = scene.scene_of(run.graph)
    task_of_part = view_of(part_of(run, drawn), 2).task
    roles = split_of(run.graph, run.experiment).roles
    if task == "node":
        assert np.array_equal(task_of_part.roles, roles[drawn.nodes])
    else:
        by_ends = dict(zip(map(tuple, run.graph.edges.T), roles, strict=True))
        assert [by_ends[tuple(ends)] for ends in drawn.nodes[drawn.graph.edges].T] == list(task_of_part.split.roles)


def test_slow_work_on_one_object_does_not_hold_up_the_same_work_on_another():
    began, gate = threading.Event(), threading.Event()

    class Pass:
        def __init__(self, slow):
            self.slow = slow

        @cached_property
        def result(self):
            began.set()
            return gate.wait(5) if self.slow else gate.is_set()

    slow = Pass(True)
    thread = threading.Thread(target=lambda: slow.result)
    thread.start()
    began.wait()
    assert Pass(False).result is False
    gate.set()
    thread.join()
    assert slow.result is True
