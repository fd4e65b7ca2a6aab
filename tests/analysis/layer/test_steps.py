"""What the page that opens a layer shows: it adds up to the model's own output, for every layer."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy.special import softmax

from benchmarks.layers import CHOICES
from explorer import load_graph, train
from explorer.analysis.layer.anatomy import parts_of
from explorer.analysis.layer.steps import steps_of
from explorer.analysis.layer.toys import TINY_LAYERS, aggregates, neighbourhood, tiny
from explorer.analysis.layer.what_if import Question, movement
from explorer.analysis.predictions import predictions
from explorer.analysis.view import view_of
from explorer.app.lenses.layer.equation import Focus, numeric, symbolic
from explorer.app.lenses.layer.flow import flow
from explorer.app.lenses.layer.strips import number, strip
from explorer.errors import Refusal
from explorer.graphs.graph import Labels
from explorer.inspection.builtin import BuiltinModel
from explorer.inspection.inside import flat
from explorer.inspection.seam import WHOLE
from explorer.nn.parts import ACTIVATIONS

KINDS = [
    *CHOICES,
    {"layer": "gat", "join": "mean", "skip": "residual"},
    {"layer": "gatv2", "join": "sum", "after": 0},
    {"layer": "gat", "self_loops": False, "self_message": "concat"},
    {"layer": "gatv2", "self_loops": False},
    {"layer": "dot-attention", "self_message": "concat", "join": "mean", "after": 0},
    {"layer": "sage", "l2": True, "skip": "gated"},
    {"layer": "custom", "self_message": "concat", "skip": "initial"},
    {"layer": "custom", "self_message": "none", "norm": "pair"},
    {"layer": "rgcn", "bases": 2, "norm": "batch"},
    {"layer": "gps", "after": 0, "heads": 1},
    *({"layer": layer, "edge_features": False} for layer in ("gine", "gat")),
    {"layer": "gcn", "identity": 0.5, "skip": "jumping"},
]
kinds = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: "-".join(map(str, kind.values())))
HUB, LEAF, ALONE = 11, 2, 0


@cache
def graph():
    """Weighted, typed, with sparse and edge features, a hub, a node that hears nobody, and markup for names."""
    whole = load_graph("les-miserables")
    hub = int(np.bincount(whole.edges.ravel()).argmax())
    order = np.arange(whole.num_nodes)
    order[[hub, HUB]] = order[[HUB, hub]]
    whole = whole.subgraph(order)
    whole = whole.with_edges((whole.edges != ALONE).all(axis=0))
    relations = Labels(np.arange(whole.num_edges) % 5, tuple(f"<script>{r}" for r in range(5)))
    marks = np.eye(3, dtype=np.float32)[np.arange(whole.num_edges) % 3]
    whole = replace(whole, edge_features=marks, edge_feature_names=("<script>a", "kind = <script>b", "c"))
    return replace(whole, relations=relations, names="<script>" + whole.ids)


@cache
def viewed(**settings):
    return view_of(train(graph(), epochs=2, features="one-hot", hidden=6, **settings), 2)


def worked_out(view, steps):
    """The node's new vector, from nothing but what is shown, and each step checked on the way."""
    experiment, chain = view.experiment, steps.chain()

    def shown(name, value):
        np.testing.assert_allclose(chain[name], value, rtol=1e-3, atol=1e-4, err_msg=name)
        return value

    weights = next(part for part in parts_of(view) if part.key == str(steps.number)).weights
    total, heads = 0, []
    for head in range(steps.heads if "aggregate" in chain else 0):
        rows, rest = steps.largest(5, head)
        parts = [flat(steps.messages[head][[k]]) * steps.weights[k, head] for k in rows]
        parts += [steps.together(rest, head)] if len(rest) else []
        if not parts:
            heads.append(np.zeros_like(chain["aggregate"]))
        elif steps.reduce == "lstm":
            with view.model.network() as model:
                lstm = model.stack.blocks[steps.number - 1].layer.reader.lstm
                heads.append(lstm(torch.tensor(steps.messages[0]))[0][-1].numpy())
        else:
            heads.append(np.max(parts, axis=0) if steps.reduce == "max" else np.sum(parts, axis=0))
    if heads:
        total = shown("aggregate", heads[0])
    if "mapped" in chain:
        join = {"concat": np.concatenate, "sum": np.sum, "mean": np.mean}[experiment.join]
        total = join(heads, axis=0)
        if steps.has_matrix_after:
            total = weights[{"sage": "A", "gine": "W₁", "gps": "O"}[experiment.layer]] @ total
        shown("mapped", total)
    if steps.local:
        local = steps.local
        heard = weights["Local W"] @ local.together(np.arange(len(local.sources))) + local.chain()["self"]
        local_part = weights["Local W₂"] @ np.maximum(heard + weights["Local b"], 0) + weights["Local b₂"]
        np.testing.assert_allclose(local.chain()["output"], local_part, rtol=1e-3, atol=1e-3)
        shown("self", local_part + 2 * steps.own)
    if experiment.layer == "gine" and steps.edge_features is not None:
        sent = np.maximum(steps.vectors + steps.edge_features @ weights["E"].T + weights["c"], 0)
        np.testing.assert_allclose(steps.messages[0], sent, atol=1e-5)
    total = np.concatenate([total, chain["self"]]) if steps.concatenates else total + chain.get("self", 0)
    total = total + chain["bias"]
    if "summed" in chain:
        shown("summed", total)
    if "combined" in chain and experiment.layer == "gps":
        inner = np.maximum(weights["MLP 1"] @ total + weights["Bias of MLP 1"], 0)
        total = total + weights["MLP 2"] @ inner + weights["Bias of MLP 2"]
        total = shown("combined", weights["S"] @ total + weights["Bias of S"] if steps.gives_scores else total)
    elif "combined" in chain and experiment.layer in ("gin", "gine"):
        total = shown("combined", weights["W₂"] @ np.maximum(total, 0) + weights["b₂"])
    elif "combined" in chain:
        total = shown("combined", total / np.linalg.norm(total))
    if "norm" in chain and experiment.norm == "layer":
        scaled = (total - total.mean()) / np.sqrt(total.var() + 1e-5)
        total = shown("norm", scaled * weights["Norm's scale"] + weights["Norm's shift"])
    total = chain.get("norm", total)  # the other norms read every node
    if "activation" in chain:
        total = shown("activation", ACTIVATIONS[experiment.activation](torch.tensor(total)).numpy())
    if "carried" in chain:
        new, old = {"residual": (1, 1), "initial": (0.9, 0.1)}.get(experiment.skip) or (
            chain["gate"],
            1 - chain["gate"],
        )
        total = new * total + old * chain["carried"]
    return shown("output", total)


@kinds
def test_the_steps_add_up_to_the_models_own_output(kind):
    view = viewed(**kind)
    for layer in (1, 2):
        for node in (HUB, LEAF, ALONE):
            steps = steps_of(view, layer, node)
            np.testing.assert_allclose(worked_out(view, steps), view.embedding(layer)[node], rtol=1e-3, atol=1e-4)
            if steps.scores is not None and len(steps.sources):
                np.testing.assert_allclose(steps.weights, softmax(steps.scores, axis=0), rtol=1e-4)
            if steps.by_relation():
                np.testing.assert_allclose(sum(steps.by_relation().values()), steps.chain()["aggregate"], atol=1e-5)


@kinds
def test_the_written_numbers_add_up_and_names_stay_text(kind):
    view = viewed(**kind)
    for layer, node in ((1, HUB), (2, LEAF), (1, ALONE)):
        steps = steps_of(view, layer, node)
        for entry in range(3):
            focus = Focus(steps, steps.heads - 1, entry)
            text = (
                re.sub(r"<small>.*?</small>|<.*?>", "", numeric(focus))
                .replace("−", "-")
                .replace("·", "*")
                .replace("×", "*")
            )
            text = text.replace("&nbsp;", " ")
            if "…" not in text and "‖" not in text:  # every number that the entry depends on is written
                names = {"ReLU": lambda x: max(x, 0), "ELU": lambda x: max(x, 0) + np.expm1(min(x, 0))}
                left, right = (eval(side, names | {"max": lambda *x: max(x)}) for side in text.split("="))
                assert left == pytest.approx(right, rel=0.03, abs=0.06), text
        page = flow(focus, view.graph, np.full(len(steps.sources), "red")) + symbolic(focus)
        assert "<script>" not in page and len(re.findall('class="line[" ]', page)) <= 11
        assert all(f'data-value="{name}"' in page for name in focus.terms)


def test_a_hub_shows_its_largest_contributors():
    steps = steps_of(viewed(**CHOICES[0]), 1, HUB)
    shown, rest = steps.largest(11)
    size = np.linalg.norm(steps.messages[0] * steps.weights, axis=1)
    assert len(shown) == 10 and sorted([*shown, *rest]) == list(range(len(size)))
    assert size[shown].min() >= size[rest].max()


@pytest.mark.parametrize("kind", CHOICES, ids=lambda kind: "-".join(kind.values()))
def test_what_if(kind):
    view = viewed(**kind)
    heard = graph().adjacency[[HUB]].indices
    stranger = next(u for u in range(1, 77) if u != HUB and u not in heard)
    question, passes = Question(view, 1, HUB, heard[0]), kind["layer"] != "mlp"
    now = question.as_it_is()
    np.testing.assert_allclose(now.answer, predictions(view).probabilities[HUB], rtol=1e-4)
    assert bool(movement(now.vector, question.adding(stranger, 3, 100).vector)) == view.info.sees_all
    if passes:
        steps = steps_of(view, 1, HUB)
        loud = max(heard, key=lambda u: steps.shares()[steps.sources == u].sum())
        loud = steps.sources[-1] if steps.reduce == "lstm" else loud
        assert movement(now.vector, question.adding(loud, 3, 5).vector) and movement(
            now.vector, question.without(loud).vector
        )
        order, shuffled = question.shuffled(0)
        assert sorted(order) == sorted(steps.sources) and list(order) != list(steps.sources)
        assert bool(movement(now.vector, shuffled.vector)) == (kind["aggregate"] == "lstm")
    else:
        assert not movement(now.vector, question.without(heard[0]).vector)


def test_removing_a_neighbour_equals_the_model_on_the_graph_without_that_edge():
    view, u = viewed(**CHOICES[0]), graph().adjacency[[HUB]].indices[0]
    cut = graph().with_edges(~np.isin(graph().edges, [u, HUB]).all(axis=0))
    other = view_of(train(cut, view.experiment, epochs=1), 0)
    expected = BuiltinModel(other.model.source, view.model.weights).trace(WHOLE, ["layers.2.output"])[
        "layers.2.output"
    ][HUB]
    np.testing.assert_allclose(Question(view, 2, HUB, u).without(u).vector, expected, atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"source": "karate", "task": "link"},
        {"source": "friends-and-foes", "task": "link", "layer": "rgcn"},
        {"source": "friends-and-foes", "task": "edge"},
        {"source": "karate", "task": "cluster", "skip": "jumping"},
        {"source": "triangles", "task": "graph", "pool": "diffpool", "skip": "gated", "norm": "batch"},
    ],
    ids=lambda settings: settings["task"],
)
def test_every_task_has_an_answer_and_parts_that_hold_every_parameter(settings):
    view = view_of(train(settings.pop("source"), epochs=1, **settings), 1)
    u, v = map(int, view.graph.edges[:, 0])
    question, answers = Question(view, 1, v, u), predictions(view)
    item = v if view.experiment.level == "node" else 0
    if view.experiment.level == "edge":
        item = np.flatnonzero(([u, v] == view.task.pairs.T).all(axis=1))[0]
    expected = (answers.probabilities if question.classes else answers.scores)[item]
    np.testing.assert_allclose(question.as_it_is().answer, expected, rtol=1e-4)
    with view.model.network() as model:
        total = sum(parameter.numel() for parameter in model.parameters())
    parts = parts_of(view)
    traced = view.record(["layers.1.output", "output"])
    shapes = {part.key: part.shape for part in parts}
    assert (
        shapes["1"] == traced["layers.1.output"].shape
        and shapes.get("after", traced["output"].shape) == traced["output"].shape
    )
    assert sum(part.parameters for part in parts) == total == sum(w.size for p in parts for w in p.weights.values())


def test_the_tiny_layer_by_hand():
    """A = (1, 0) hears (0, 2), (2, 1) and (1, 3). W h = (h₁ + h₂, h₁ − h₂), and B h = (2 h₁, h₂)."""
    steps = tiny("sum", 0).steps
    assert steps.messages[0].tolist() == [[2, -2], [3, 1], [4, -2]]
    assert steps.recorded["summed"].tolist() == [11, -3] and steps.recorded["output"].tolist() == [11, 0]
    edits = {("W", 1, 0): 3, ("x", 3, 1): 0, ("b", 0, 0): -1}
    assert tiny("max", 0, lambda *place: edits.get(place[:3], place[3])).steps.recorded["output"].tolist() == [4, 5]


@pytest.mark.parametrize("kind", TINY_LAYERS)
def test_every_tiny_weight_can_be_edited(kind):
    usual = tiny(kind, 0)
    assert not tiny(kind, 0, lambda name, row, column, value: value * (name == "x")).steps.recorded["output"].any()
    assert usual.steps.recorded["output"].any()


def test_aggregators_on_typed_neighbourhoods():
    assert neighbourhood("{1; −2,  2.5 1e1,}") == [1, -2, 2.5, 10]
    assert aggregates([1, 2]) == {"sum": 3, "mean": 1.5, "max": 2}
    assert aggregates([1, 1, 2, 2]) == {"sum": 6, "mean": 1.5, "max": 2}
    assert aggregates([-3, -1])["max"] == -1 and aggregates([]) == {"sum": 0, "mean": 0, "max": 0}
    for text, cause in {"1, two": "'two' is not", "nan": "between", "1e99": "between", "1 " * 13: "13 neigh"}.items():
        with pytest.raises(Refusal, match=cause):
            neighbourhood(text)


def test_numbers_and_long_strips():
    values = (3, -0.0, -0.256, 0.004, 12.34, 1e-9, 123456, 0.999)
    assert [number(value) for value in values] == ["3", "0", "−0.26", "0.004", "12.3", "0", "1.2e5", "1.00"]
    cells = strip(np.eye(1433)[700])
    assert cells.count("<i") <= 64 and "entry 701: 1" in cells
