"""What travels to a worker, and what stays there."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from explorer.analysis.remote import on_view
from explorer.errors import Refusal
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels, numbered
from explorer.training import resident
from explorer.training.registry import Registry
from explorer.training.tasks.base import Task


class Metered(ThreadPoolExecutor):
    """A worker behind a wire, which notes the bytes of each call."""

    def __init__(self):
        super().__init__(1)
        self.sent = []

    def submit(self, function, *args):
        self.sent.append(len(wire := pickle.dumps(args)))
        return super().submit(function, *pickle.loads(wire))

    def graphs_sent(self, graph):
        return sum(size > graph.edges.nbytes for size in self.sent)


def ring(count=4_000, name="Ring"):
    nodes = np.arange(count)
    x = np.ones((count, 2), dtype=np.float32)
    labels = Labels(nodes % 2, ("a", "b"))
    return Graph(name, numbered(count), np.stack([nodes, np.roll(nodes, 1)]), x, node_labels=labels)


def edges_of(graphs):
    return [graph.num_edges for graph in graphs["nested"]]


def scores(view):
    return view.outputs.shape


def refuse(graph):
    raise Refusal(graph.name)


@pytest.fixture
def worker():
    resident._kept.clear()
    with Metered() as executor:
        yield executor
    resident._kept.clear()


def ask(worker, *graphs):
    return resident.submit(worker, edges_of, {"nested": graphs})


def test_a_graph_is_sent_once_however_many_calls_want_it_at_once(worker):
    graph, gate = ring(), threading.Event()
    ThreadPoolExecutor.submit(worker, gate.wait)
    calls = [ask(worker, graph) for _ in range(8)]
    gate.set()
    assert [call.result(10) for call in calls] == [[4_000]] * 8
    assert worker.graphs_sent(graph) == 1


def test_a_worker_that_has_lost_a_graph_gets_it_again(worker):
    graph = ring()
    ask(worker, graph).result(10)
    resident._kept.clear()
    assert ask(worker, graph, ring(10)).result(10) == [4_000, 10]
    assert worker.graphs_sent(graph) == 2


def test_the_least_recently_used_goes_when_the_budget_is_spent(worker, monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_WORKER_MB", "2")
    a, b, c = (ring(name=name) for name in "abc")
    for graph in (a, b, a, c):
        ask(worker, graph).result(10)
    ask(worker, a).result(10)
    assert worker.graphs_sent(a) == 3
    ask(worker, b).result(10)
    assert worker.graphs_sent(a) == 4


def test_a_graph_larger_than_the_budget_stays_while_it_is_the_one_in_use(worker, monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_WORKER_MB", "0")
    graph = ring()
    for _ in range(3):
        ask(worker, graph).result(10)
    assert worker.graphs_sent(graph) == 1


def test_an_error_comes_back_as_it_was_raised(worker):
    with pytest.raises(Refusal, match="Ring"):
        resident.submit(worker, refuse, ring()).result(10)


def test_training_and_analyses_share_one_copy_of_the_graph_and_one_task(worker, monkeypatch):
    made, build = [], Task.__init__
    monkeypatch.setattr(Task, "__init__", lambda *args: made.append(build(*args)))
    graph, registry = ring(), Registry([worker], "cpu")
    run = registry.want(graph, experiment_for(graph, {"epochs": 2}), 2)
    assert registry.wait(run, 2, 30)
    for epoch in (1, 2):
        assert registry.submit(on_view, scores, run.at(epoch), 0, ()).result(10) == (4_000, 2)
    assert (worker.graphs_sent(graph), len(made)) == (1, 1)
    registry.close()
