"""`explore` without a server, and the numbers that every run gives."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import torch_geometric.nn as gnn
from torch_geometric.utils import to_dense_adj

import explorer
from explorer.cli import main
from explorer.errors import Refusal
from explorer.inspection.seam import Offer
from tests.inspection import own_models as models


@pytest.fixture(scope="module")
def logged():
    model, data = models.gat().eval(), models.karate()
    run = explorer.explore(model, data, serve=False)
    for epoch in range(3):
        model.conv2.bias.data[1] += 0.3
        run.log(epoch=epoch, loss=torch.tensor(1 / (epoch + 1)))
    return run, model, data


def test_tables_hold_the_models_own_numbers_under_row_numbers(logged):
    run, model, data = logged
    assert (run.url, run.end) == (None, 3)
    nodes = run.table("nodes")
    assert nodes.node.tolist() == list(range(34)) and nodes.label.tolist() == data.y.tolist()
    assert nodes.prediction.tolist() == model(data.x, data.edge_index).argmax(1).tolist()
    _, (edges, alpha) = model.conv1(data.x, data.edge_index, return_attention_weights=True)
    weights = run.table("attention").query("layer == 1 and head == 2").set_index(["source", "target"]).weight
    np.testing.assert_allclose(weights[list(map(tuple, edges.T.tolist()))], alpha[:, 1].detach(), atol=1e-6)
    np.testing.assert_allclose(run.table("curves").loss, [np.nan, 1, 1 / 2, 1 / 3])
    right = model(data.x, data.edge_index).argmax(1) == data.y
    assert run.summary()["test"] == pytest.approx(right[data.test_mask].float().mean().item(), abs=1e-5)


def test_embeddings_begin_with_the_input_and_are_copies(logged):
    run, model, data = logged
    first, hidden, last = run.embeddings()
    np.testing.assert_array_equal(first, data.x)
    np.testing.assert_array_equal(hidden, model.conv1(data.x, data.edge_index).detach())
    np.testing.assert_allclose((last - run.embeddings(0)[2])[:, 1], 0.9, atol=1e-5)
    first[:] = 0
    assert run.embeddings()[0].any()


@pytest.mark.parametrize(
    ("name", "epoch", "words"),
    [("nodes", 4, "0 to 3"), ("nodes", -1, "0 to 3"), ("nodes", 1.5, "whole"), ("x", 0, "attention.*checkup")],
)
def test_a_wrong_name_or_epoch_is_refused(logged, name, epoch, words):
    with pytest.raises(Refusal, match=words):
        logged[0].table(name, epoch)


def test_an_epoch_that_was_not_kept_is_refused_and_one_that_was_offered_is_not(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_SNAPSHOT_MB", "0")
    run = explorer.explore(models.TwoLayers(), models.karate(), serve=False)
    run.log()
    offered = run.snap(1)
    run.log()
    assert run.stops == [0, 2] and run.source.at(offered).predict().shape == (34, 4)
    with pytest.raises(Refusal, match="nearest that was kept is 0"):
        run.embeddings(1)


def test_a_recording_gives_the_same_in_python_and_on_the_command_line(logged, tmp_path):
    run = logged[0]
    run.save(tmp_path / "own.zip")
    again = explorer.open_run(tmp_path / "own.zip")
    assert again.summary()["test"] == run.summary()["test"] and again.figures("checkup")
    main(["export", str(tmp_path / "own.zip"), "--out", str(tmp_path / "out")])
    for name in ("nodes", "attention", "receptive_field", "smoothing", "curves"):
        pd.testing.assert_frame_equal(again.table(name, 2), run.table(name, 2))
        written = pd.read_csv(tmp_path / "out" / f"{name}.csv")
        numbers = list(run.table(name).select_dtypes("number"))
        np.testing.assert_allclose(written[numbers], run.table(name)[numbers], atol=1e-5)
    assert explorer.open_run(tmp_path / "out" / "run.zip").table("checkup").equals(run.table("checkup"))


def test_a_built_in_run_gives_its_best_epoch_and_keeps_text_as_text(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n007,1\n1,2\n2,3\n3,007\n")
    run = explorer.train(tmp_path / "edges.csv", epochs=2)
    assert sorted(run.table("nodes").node) == ["007", "1", "2", "3"]
    run = explorer.train("karate", epochs=3)
    assert run.table("nodes").equals(run.table("nodes", run.best)) and set(run.table("nodes").label) == {
        *run.graph.node_labels.classes
    }
    assert [h.shape for h in run.embeddings()] == [(34, 34), (34, 16), (34, 16)]


def test_global_attention_alone_sees_every_node():
    model = models.GraphClassifier(gnn.GPSConv(models.WIDTH, None, heads=2))
    info = explorer.explore(model, models.molecules(), serve=False).source.info
    assert info.sees_all and info.layer(1).sees_all


def test_a_model_that_draws_from_numpy_is_told_so():
    def forward(model, data):
        return model(data.x + np.random.rand(), data.edge_index)

    for way, is_noted in ((forward, True), (None, False)):
        notes = explorer.explore(models.TwoLayers(), models.karate(), way, serve=False).notes
        assert any("numpy.random" in note for note in notes) == is_noted


def test_hops_are_measured_for_models_that_are_particular_about_their_edges():
    data = models.karate().sort(sort_by_row=False)
    lstm = models.TwoLayers(gnn.SAGEConv(models.WIDTH, 16, aggr="lstm"))

    def densely(model, data):
        return model(data.x, to_dense_adj(data.edge_index)[0])

    for model, forward in ((lstm, None), (models.DenseGCN(), densely)):
        info = explorer.explore(model, data, forward, serve=False).source.info
        assert (info.hops, info.sees_all, info.offers(Offer.CUTS)) == (2, False, True)


def test_occlusion_is_the_fall_in_the_predicted_class(logged):
    run, model, data = logged
    source, target, weight = next(run.explain(0)[["source", "target", "weight"]].itertuples(index=False))
    is_cut = torch.isin(data.edge_index, torch.tensor([source, target])).all(0)
    before, after = (model(data.x, edges)[0].softmax(0) for edges in (data.edge_index, data.edge_index[:, ~is_cut]))
    assert weight == pytest.approx((before - after)[before.argmax()].item(), abs=1e-5)


IMPORT_EVERY_PAGE = """
import importlib, os, pkgutil, random, sys
import explorer
from explorer.app.server import guest
explorer.explore
guest.import_streamlit()
before = random.getstate(), dict(os.environ)
for module in pkgutil.walk_packages(explorer.app.__path__, "explorer.app."):
    if module.name != "explorer.app.main":
        importlib.import_module(module.name)
sys.exit(before != (random.getstate(), dict(os.environ)))
"""


@pytest.mark.slow
def test_importing_a_page_changes_neither_the_random_state_nor_the_environment():
    """Pages are imported when they are opened, in the middle of somebody's training."""
    subprocess.run([sys.executable, "-c", IMPORT_EVERY_PAGE], check=True)
