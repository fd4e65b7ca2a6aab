"""The generated code is run: with our weights it gives our outputs, and from our first weights it learns as we do."""

import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.testing import assert_close

import explorer
from explorer.analysis.view import view_of
from explorer.code import bundle, script
from explorer.code.weights import weights_of
from explorer.experiment import options
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.graph import Graph, Labels, numbered

EPOCHS = 3


def made(sizes, count, seed=0):
    """Random graphs, each with a loop, a repeated edge and an isolated node, and labels on everything."""
    random, starts = np.random.default_rng(seed), np.cumsum(sizes) - sizes
    parts = [random.integers(size - 1, size=(2, count)) + start for size, start in zip(sizes, starts, strict=True)]
    edges, nodes = np.hstack([np.hstack([part, part[:, :1], part[[0, 0], :1]]) for part in parts]), sum(sizes)

    def labels(length, name):
        return Labels(random.permutation(length) % 3, ("1", "2", "40"), name)

    graph = Graph("made", numbered(nodes), edges, np.float32(random.normal(size=(nodes, 5))))
    graph = replace(graph, node_labels=labels(nodes, "node"), edge_labels=labels(edges.shape[1], "edge"))
    if len(sizes) == 1:
        return graph
    return replace(graph, graph_of=np.repeat(np.arange(len(sizes)), sizes), graph_labels=labels(len(sizes), "graph"))


def enriched(graph):
    source, target = graph.edges
    weights = np.float32(np.where(source == target, 1.5, (source + 2 * target) % 5 / 2))
    return replace(graph, directed=True, weights=weights, relations=Labels((source + target) % 2, ("a", "b"), "type"))


def bonded(graph):
    features = np.float32(np.random.default_rng(1).normal(size=(graph.num_edges, 3)))
    return replace(graph, edge_features=features, edge_feature_names=("a", "b", "c"))


PLAIN, MANY = made([30], 90), made([7, 5, 9, 6, 8, 5, 9, 7, 6, 8, 7, 6], 7)
GRAPHS = {
    "plain": PLAIN,
    "rich": enriched(PLAIN),
    "typed": replace(enriched(PLAIN), directed=False, weights=None),
    "binary": replace(PLAIN, edge_labels=Labels(PLAIN.edge_labels.values % 2, ("no", "yes"))),
    "bonded": bonded(PLAIN),
    "rich-bonded": bonded(enriched(PLAIN)),
    "many-bonded": bonded(MANY),
    "many": MANY,
    "many-rich": enriched(MANY),
}
CASES = [
    *(f"{graph} layer={layer}" for layer in options("layer") for graph in ("plain after=0", "rich")),
    *(f"{graph} layer=sage aggregate={name}" for name in ("sum", "pool") for graph in ("plain", "rich")),
    *(f"rich layer=sage aggregate={name}" for name in ("max", "lstm")),
    "rich layer=sage aggregate=pool pool_by=mean l2=true after=0",
    "rich layer=gcn-mean self_loops=false identity=0.5 after=0 deep_decay=30",
    "rich layer=gcn identity=0.5 skip=initial depth=3 after=0 dropout=0.3 drop_edge=0.2",
    "plain layer=gat join=mean skip=residual norm=layer activation=gelu before=2 after=3",
    "plain layer=gat join=sum after=0 attention_dropout=0.5 drop_edge=0.2",
    "plain layer=gatv2 join=sum skip=gated norm=batch activation=tanh deep_decay=30",
    "plain layer=dot-attention join=mean skip=jumping norm=pair activation=leaky-relu",
    "plain layer=gat self_loops=false",
    "rich layer=gat self_loops=false self_message=concat after=0",
    "plain layer=gatv2 self_loops=false self_message=sum join=sum",
    "plain layer=gatv2 self_loops=false self_message=concat join=mean attention_dropout=0.2",
    "plain layer=dot-attention self_loops=false self_message=concat join=mean skip=residual",
    "rich layer=dot-attention self_message=concat",
    "typed layer=rgcn bases=2 activation=none features=one-hot",
    "rich layer=rgcn bases=2 dropout=0.2 drop_edge=0.2 before=2 after=2",
    "rich layer=custom aggregate=sum self_message=concat after=0 depth=3",
    "rich layer=custom aggregate=max self_message=none depth=1 after=0 deep_decay=0",
    "plain norm=layer deep_decay=0 after=0 val_share=0 features=normalised",
    "plain target=number folds=3 fold=2 patience=1",
    "plain patience=1 lr=0.3",
    "rich split=inductive norm=pair augment=virtual-node,virtual-edges,degree",
    "many task=node norm=pair target=number after=0 layer=sage aggregate=lstm",
    *(f"binary task=edge edge_head={head}" for head in options("edge_head")),
    *(f"rich task=edge edge_head={head} target=number after=1" for head in options("edge_head")),
    "plain task=edge split=inductive norm=batch augment=virtual-node",
    *(f"rich task=link edge_head={head}" for head in options("edge_head")),
    "plain task=link",
    "plain task=link edge_head=concat",
    "typed task=link layer=rgcn split=inductive supervision_share=0.3",
    "many task=link augment=virtual-node",
    *(f"many task=graph pool={pool}" for pool in options("pool")),
    "many-rich task=graph layer=rgcn target=number norm=pair augment=one-hot,virtual-node",
    "many task=graph layer=gin batch_size=3",
    "many-rich task=graph pool=diffpool levels=3 clusters=8 layer=gat skip=jumping target=number after=2",
    "many-rich task=graph pool=diffpool layer=sage aggregate=lstm dropout=0.1",
    *(f"bonded layer={layer}" for layer, spec in LAYER_SPECS.items() if spec.reads_edge_features),
    "bonded layer=gat edge_features=false",
    "bonded layer=gatv2 self_loops=false self_message=concat after=0 drop_edge=0.2 attention_dropout=0.2 join=mean",
    "rich-bonded layer=gine augment=virtual-node,virtual-edges,laplacian,random-walk",
    "rich-bonded layer=gps split=inductive attention_dropout=0.2 after=0",
    "many-bonded task=graph layer=gps norm=layer",
    "many-bonded task=graph layer=gine pool=diffpool norm=layer",
    "many-bonded task=node layer=gps join=mean",
    "plain metric=auc class_weights=balanced",
    "rich task=edge metric=macro-f1",
    "many task=graph metric=balanced-accuracy class_weights=balanced",
    "plain task=cluster",
    "rich task=cluster layer=gat after=0 norm=none",
]


def trained(case):
    name, *settings = case.split()
    small = {"epochs": EPOCHS, "hidden": 6, "heads": 2, "embedding": 4, "weight_decay": 0.01}
    return explorer.train(GRAPHS[name], device="cpu", **small | dict(item.split("=") for item in settings))


def opened(run, epoch):
    """The script's names, its data and its model with the bundle's weights."""
    files, names = zipfile.ZipFile(io.BytesIO(bundle(run, epoch))), {"__name__": "train"}
    exec(text := files.read("train.py").decode(), names)
    assert max(map(len, text.splitlines())) <= 120
    names["DEVICE"], model = "cpu", names["Net"]()
    model.load_state_dict(safetensors.torch.load(files.read("weights.safetensors")))
    return SimpleNamespace(**names), names["load"](io.BytesIO(files.read("graph.npz"))), model


def assert_same_outputs(code, model, data, view, tolerance):
    theirs, ours = code.predict(model, data), torch.tensor(view.outputs)
    assert_close(theirs, ours[:, -1] if theirs.dim() == 1 else ours, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("case", CASES)
def test_the_script_is_the_same_model_and_trains_the_same_way(case):
    run = trained(case)
    e, view = run.experiment, view_of(run, run.epoch)
    code, data, model = opened(run, run.epoch)
    assert_same_outputs(code, model, data, view, 1e-4)
    scores = code.evaluate(model, data)
    rounding = 0.03 if e.task == "link" else 1e-4  # it may break a tie between two pairs
    assert scores == pytest.approx({name: view.metrics[name] for name in scores}, abs=rounding)
    assert set(scores) >= {"train", "val", "test"} & set(view.metrics)

    model.load_state_dict(weights_of(view_of(run, 0)))
    start = code.predict(model, data)
    code.fit(model, data)
    dropped = e.dropout or e.drop_edge or e.attention_dropout
    draws = dropped or e.aggregate == "lstm" or e.task == "link" or e.batch_size < 12
    if draws:
        assert code.predict(model, data).isfinite().all() and not code.predict(model, data).equal(start)
    elif e.norm == "batch":  # a bias before BatchNorm has only rounding for a gradient, which Adam magnifies
        ours = {name: w for name, w in weights_of(view_of(run, run.best)).items() if w.dim() > 1}
        assert_close({name: model.state_dict()[name] for name in ours}, ours, atol=2e-3, rtol=0)
    else:
        assert_same_outputs(code, model, data, view_of(run, run.best), 2e-3)


@pytest.mark.parametrize("case", ["rich task=link", "typed task=link split=inductive", "many task=link"])
def test_drawn_non_edges_follow_the_rules_of_ours(case):
    run = trained(case)
    (code, data, _), task = opened(run, 0), view_of(run, 0).task
    links, typed = task.supervising, task.kinds is not None
    asked = [data.pairs[:, links].repeat(1, 20), *([data.pair_type[links].repeat(20)] if typed else [])]
    found = code.non_edges(data, *asked)
    (u, v), ours = (found[0] if typed else found).numpy(), task.corrupt
    like = np.array([np.flatnonzero(ours.kinds == kind)[0] for kind in found[1].tolist()]) if typed else links[:0]
    assert len(u) > 5 * len(links) and (u != v).all() and (ours.first[u] == ours.first[v]).all()
    assert not np.isin(ours.keys(np.stack([u, v]), like), ours.taken).any()


@pytest.mark.slow
def test_the_link_script_learns_from_scratch():
    run = explorer.train("karate", task="link", epochs=30, device="cpu")
    code, data, _ = opened(run, 0)
    torch.manual_seed(0)
    code.fit(model := code.Net(), data)
    assert code.evaluate(model, data)["train"] == pytest.approx(run.metrics[run.best]["train"], abs=0.1)
    assert code.evaluate(model, data)["train"] > 0.8


def test_the_script_runs_without_this_project(tmp_path):
    run = trained("plain layer=gat")
    zipfile.ZipFile(io.BytesIO(bundle(run, 3))).extractall(tmp_path / "code")
    both_ways = (
        "import runpy, sys; sys.modules['explorer'] = None\n"
        "for sys.argv[1:] in ([], ['--weights', 'code/weights.safetensors']):\n"
        "    runpy.run_path('code/train.py', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-I", "-c", both_ways], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    own, ours = (dict(re.findall(r"(\w+) ([\d.]+)", line)) for line in done.stdout.splitlines())
    assert ours == {name: f"{run.metrics[3][name]:.4f}" for name in ("train", "val", "test", "val_loss")} != own


def test_the_notebook_runs_and_holds_the_scripts_code(tmp_path, monkeypatch):
    run = trained("many task=graph layer=gin")
    zipfile.ZipFile(io.BytesIO(bundle(run, 2))).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    notebook, names = json.loads((tmp_path / "train.ipynb").read_text()), {}
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    for cell in cells:
        exec(cell, names)
    assert all(cell in (tmp_path / "train.py").read_text() for cell in cells[1:-2]) and len(cells) == 7
    assert eval(cells[-1].splitlines()[-1], names)["val_loss"] == pytest.approx(run.metrics[2]["val_loss"], abs=1e-4)


def test_no_text_of_the_users_reaches_the_code():
    text = '"""\n{{ 7 * 7 }} mine'
    named = replace(
        GRAPHS["typed"],
        name=text,
        noun=text,
        names=np.full(30, text, dtype=object),
        feature_names=(text,) * 5,
        node_labels=Labels(PLAIN.node_labels.values, (text, "b", "c"), text),
        relations=Labels(GRAPHS["typed"].relations.values, (text, "b"), "mine too"),
    )
    plain, marked = (
        zipfile.ZipFile(io.BytesIO(bundle(explorer.train(graph, layer="rgcn", epochs=1, device="cpu"), 1)))
        for graph in (GRAPHS["typed"], named)
    )
    assert all(plain.read(name) == marked.read(name) for name in ("train.py", "train.ipynb"))


def test_an_ordinary_script_is_short_and_holds_only_what_it_uses():
    text = script(explorer.train("karate", epochs=1), 1)
    assert "GCNConv(" in text and not re.search("DROPOUT|HEADS|Norm|subgraph|class Conv", text)
    assert len([line for line in text.splitlines() if line]) <= 120


def test_a_sampled_runs_script_says_that_it_does_not_sample():
    text = " ".join(script(explorer.train("karate", fanout="3", epochs=1), 1).split())
    assert "this script trains on the whole graph" in text
