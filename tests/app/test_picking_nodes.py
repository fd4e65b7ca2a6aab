"""On the pages about one node, the browser draws any other as Python does, and leaves nothing stale."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from explorer import load_graph, train
from explorer.app.headless import Viewer
from explorer.app.ui.picking import Picking
from explorer.graphs.graph import Labels
from tests.analysis.layer.test_steps import ALONE, HUB, KINDS, LEAF, viewed
from tests.app.parity import assert_parity
from tests.app.test_layer_page import OWN, own

slow = pytest.mark.slow


def stale(run, page, tab, nodes, **controls):
    """The arrays must not depend on the node, so the browser starts from both ends of the list."""
    viewer = Viewer.of(run, page, tab, epoch=run.epoch, controls={key: str(value) for key, value in controls.items()})
    return assert_parity(viewer, nodes) | assert_parity(viewer, [nodes[-1], nodes[0]])


@cache
def large(directed=False, named=False):
    """Past the size at which fields are drawn in rings, with a hub, a long tail and a node on its own."""
    graph = load_graph("erdos-renyi:nodes=260,degree=4")
    core = graph.edges[:, (graph.edges < 240).all(axis=0) & (graph.edges > 0).all(axis=0)]
    hub = np.stack([np.arange(1, 170), np.zeros(169, dtype=int)])
    tail = np.stack([np.arange(240, 259), np.arange(239, 258)])
    graph = replace(graph, edges=np.hstack([core, hub, tail]), directed=directed, recipe=None)
    if named:
        names = np.array([f"<b>{{}}{'é🙂' * (node % 20)} {node % 50}" for node in range(260)], dtype=object)
        relations = Labels(np.arange(graph.num_edges) % 11, tuple(f"{{kind}} <{r}>" for r in range(11)))
        graph = replace(graph, names=names, relations=relations)
    return graph


def marked(cases, quick):
    return [pytest.param(case, marks=() if index in quick else slow, id=str(case)) for index, case in enumerate(cases)]


@pytest.mark.parametrize("kind", marked(KINDS, quick=[len(KINDS) - 5]))
def test_the_steps_of_every_layer(kind):
    run = viewed(**kind).run
    nodes = [LEAF, HUB, ALONE, 30]
    assert not stale(run, "layer", "steps", nodes)
    chosen = {"inside.layer": 2, "flow-head": 2, "flow-part": "local", "flow-relation": 3, "term": "aggregate"}
    assert not stale(run, "layer", "steps", nodes, entry=2, **chosen)


@slow
@pytest.mark.parametrize("case", OWN)
def test_the_steps_of_an_own_model(case):
    run = own(case)[2]
    for layer in (1, 2):
        assert not stale(run, "layer", "steps", [0, 1, 3, 2], **{"inside.layer": layer, "flow-head": 2})


FIELDS = [
    ("named", {"depth": 3}),
    ("directed", {"layer": "gcn-mean", "self_loops": False, "fanout": "2"}),
    ("large", {"layer": "gcn-mean", "subgraph": 40}),
    ("large", {"augment": "virtual-node"}),
    ("large", {"layer": "mlp"}),
    ("large", {"layer": "gps", "split": "inductive"}),
    ("named", {"layer": "rgcn"}),
    ("les-miserables", {"depth": 8, "norm": "pair"}),
    ("karate", {"layer": "sage", "drop_edge": 0.3}),
    ("community-shapes", {"task": "graph"}),
]


@pytest.mark.parametrize("case", marked(FIELDS, quick=[0]))
def test_receptive_fields(case):
    name, settings = case
    is_large = name in ("large", "named", "directed")
    run = train(large(name == "directed", name == "named") if is_large else name, epochs=2, **settings)
    nodes = [5, 0, 258, 259, 200] if is_large else [2, 0, 11, 9]
    for tab in ("can", "two", "sampling"):
        assert not stale(run, "receptive-field", tab, nodes), tab
    assert not stale(run, "layer", "steps", nodes)
    assert "reach" not in stale(run, "playground", None, nodes[:2])


@slow
@pytest.mark.parametrize("layout", ["graph", "rings"])
@pytest.mark.parametrize("hops", [0, 1, 24, 99])
def test_every_length_of_the_slider(layout, hops):
    controls = {"reach.layout": layout, "reach.hops": hops, "reach.other": 7}
    for graph, nodes in ((large(), [5, 0, 258, 259]), ("les-miserables", [2, 0, 11, 40])):
        run = train(graph, epochs=1)
        for tab in ("can", "two"):
            assert not stale(run, "receptive-field", tab, nodes, **controls), tab


@slow
def test_cora(real):
    real("pyg/Cora")
    for layer in ("gcn", "gat", "sage"):
        run = train("cora", epochs=1, layer=layer)
        for page, tab in (("layer", "steps"), ("receptive-field", "can"), ("receptive-field", "two")):
            assert not stale(run, page, tab, [0, 1358, 3, 2707, 1701]), (layer, tab)


def test_what_is_the_same_in_every_epoch_is_in_arrays_of_its_own():
    run = train("karate", epochs=2)
    viewers = (Viewer.of(run, "layer", "steps", epoch=epoch) for epoch in (0, 2))
    first, last = (Picking(viewer.draw(), viewer.context).arrays()["jobs"][0]["heard"] for viewer in viewers)
    for name in ("starts", "sources", "weights", "row"):
        np.testing.assert_array_equal(first[name], last[name])
    assert len(first["messages"]["values"]) == 34 * first["messages"]["width"]  # one for each sender, not each edge
