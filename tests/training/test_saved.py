import io
import json
import struct
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from scipy import sparse

import explorer
from explorer.analysis.export import write_tables
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels
from explorer.graphs.packing import pack, unpack
from explorer.training.run import Run
from explorer.training.saved import from_bytes, read, to_bytes
from explorer.training.trainer import Trainer

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def paused():
    """Stopped at epoch 6 of 12, with a checkpoint at epoch 4."""
    graph = gallery_graph("karate")
    run = Run(graph, experiment_for(graph, {"epochs": 12, "layer": "gat", "norm": "batch", "dropout": 0.3}))
    trainer = Trainer(graph, run.experiment, CPU)
    run.add(trainer.advance(4, checkpoint=True))
    run.add(trainer.advance(6))
    return run


def edited(data, name, edit):
    """The file, after `edit` has changed one part's dict in place."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    text = name.endswith("json")
    content = json.loads(parts[name]) if text else {k: v.copy() for k, v in safetensors.numpy.load(parts[name]).items()}
    edit(content)
    return zipped(parts | {name: json.dumps(content) if text else safetensors.numpy.save(content)})


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_graph_with_every_field_set_keeps_its_digest():
    def labels(*values):
        return Labels(np.array(values), tuple(np.array(["=a", "é"])), "kind")

    graph = Graph(
        name="<all>",
        ids=np.array(["007", "7", "NA", ""], dtype=object),
        edges=np.array([[0, 1], [3, 2]]).T,
        x=sparse.csr_array(np.eye(4, 2, dtype=np.float32)),
        directed=True,
        feature_names=("a", "b"),
        names=np.array(list("wxyz"), dtype=object),
        positions=np.arange(8.0).reshape(2, 4).T,
        node_labels=Labels(np.array([0.5, np.nan, 1, 2], dtype=np.float32)),
        node_types=labels(0, 1, -1, 0),
        node_roles=np.arange(4, dtype=np.int8),
        graph_of=np.array([0, 0, 1, 1]),
        planted_groups=np.array([0, 1, 1, 0]),
        virtual_nodes=np.zeros(4, dtype=bool),
        weights=np.array([0, 2.5], dtype=np.float32),
        edge_features=np.array([[0.5, 1, 0], [2, 0, 1]], dtype=np.float32),
        edge_feature_names=("km", "road", "rail"),
        node_splits=np.array([[0, 1, 2, 3], [3, 2, 1, 0]], dtype=np.int8).T,
        graph_roles=np.array([1, 3], dtype=np.int8),
        graph_names=np.array(["methanol", ""], dtype=object),
        smiles=np.array(["CO", "C=O"], dtype=object),
        atoms=labels(0, 1, 0, 1),
        bonds=labels(0, 1),
        edge_labels=labels(-1, 1),
        relations=labels(1, 0),
        planted_edges=np.array([True, False]),
        virtual_edges=np.array([False, False]),
        graph_labels=labels(0, 1),
        defaults={"augment": ("degree",), "lr": 1.0, "depth": 1},
        notes=("A note.",),
        recipe="ring",
    )
    assert all(getattr(graph, item.name) is not None for item in fields(graph))
    again = unpack(*pack(graph))
    assert again.digest == graph.digest and again.defaults == graph.defaults
    assert replace(again, ids=again.ids[::-1]).digest != graph.digest


@pytest.mark.parametrize(
    ("name", "settings"),
    [("les-miserables", {"layer": "sage", "augment": "degree,virtual-node"}), ("barbell", {"task": "cluster"})],
)
def test_an_opened_run_writes_the_same_tables(name, settings, tmp_path):
    run = explorer.train(name, epochs=3, device="cpu", **settings)
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
    write_tables(run, tmp_path / "first")
    opened = explorer.open_run(tmp_path / "first" / "run.zip")
    write_tables(opened, tmp_path / "second")
    assert (opened.experiment, opened.graph.digest) == (run.experiment, run.graph.digest)
    assert (opened.metrics, opened.summary(), opened.stops) == (run.metrics, run.summary(), run.stops)
    tables = list((tmp_path / "first").glob("*.csv"))
    assert tables and all(table.read_bytes() == (tmp_path / "second" / table.name).read_bytes() for table in tables)


def test_an_unfinished_run_carries_on_as_if_unbroken(paused):
    opened, shown = read(to_bytes(paused, "epoch=5"))
    assert (opened.epoch, opened.finished, shown) == (6, False, "epoch=5")
    assert np.array_equal(view_of(opened, 5).outputs, view_of(paused, 5).outputs)
    trainer = Trainer(opened.graph, opened.experiment, CPU)
    trainer.restore(opened.checkpoint)
    opened.add(trainer.advance(12))
    assert opened.metrics == Trainer(paused.graph, paused.experiment, CPU).advance(12).metrics


def test_the_sample_of_version_1_still_predicts_what_it_did_and_carries_on():
    run = explorer.open_run(Path(__file__).with_name("samples") / "run-v1.zip")
    assert (run.experiment.layer, run.experiment.norm, run.epoch, run.finished) == ("gat", "batch", 6, False)
    view = view_of(run, 6)
    assert np.allclose(view.outputs[[0, 2, 33]], [[-0.3697, 0.105], [-0.9741, 0.5995], [-1.6926, 1.052]], atol=2e-4)
    assert np.flatnonzero(view.outputs.argmax(axis=1) == 0).tolist() == [12]
    assert view.model.evaluate()["test_loss"] == pytest.approx(run.metrics[6]["test_loss"], abs=1e-4)
    trainer = Trainer(run.graph, run.experiment, CPU)
    trainer.restore(run.checkpoint)
    run.add(trainer.advance(12))
    assert run.finished and run.metrics[12]["train_loss"] < run.metrics[6]["train_loss"]


def test_a_run_that_was_unpacked_and_zipped_again_opens(paused):
    with zipfile.ZipFile(io.BytesIO(to_bytes(paused))) as archive:
        parts = {f"run/{name}": archive.read(name) for name in archive.namelist()}
    assert from_bytes(zipped(parts | {"__MACOSX/run/._run.json": b"\0"})).metrics == paused.metrics


@pytest.mark.parametrize(
    ("part", "edit", "words"),
    [
        ("run.json", lambda c: c.update(version=99, metrics=None), "newer GNN Explorer"),
        ("run.json", lambda c: c.update(format="other"), "not a saved run"),
        ("run.json", lambda c: c["settings"].update(depth=10**6), "depth cannot be"),
        ("run.json", lambda c: c["settings"].update(hidden=3), "weights do not fit"),
        ("run.json", lambda c: c["settings"].update(epochs=2), "epochs do not fit"),
        ("run.json", lambda c: c.update(best=7), "epochs do not fit"),
        ("run.json", lambda c: c["metrics"][2].update(train=float("nan")), "metrics.2 is not valid"),
        ("run.json", lambda c: [row.pop("test") for row in c["metrics"]], "another task"),
        ("graph.json", lambda c: c["ids"].append("extra"), "wrong number of x"),
        ("graph.json", lambda c: c["node_labels"]["classes"].pop(), "node_labels are out of range"),
        ("graph.json", lambda c: c.update(weights=["0", "1"]), "wrong type"),
        ("graph.safetensors", lambda c: c["edges"].put(3, 34), "node that does not exist"),
        ("graph.safetensors", lambda c: c["edges"].put(3, -1), "node that does not exist"),
        ("graph.safetensors", lambda c: c["x.indices"].put(3, 99), "damaged"),
        ("weights.safetensors", lambda c: c.pop("3"), "does not hold the weights"),
        ("weights.safetensors", lambda c: c["3"].put(0, np.inf), "not numbers"),
        ("checkpoint.safetensors", lambda c: c.update({"adam.0.exp_avg": c["weights"]}), "checkpoint does not fit"),
        ("checkpoint.safetensors", lambda c: c.update({"random.cpu": c["weights"]}), "damaged"),
    ],
)
def test_a_changed_file_is_refused_with_the_cause(paused, part, edit, words):
    with pytest.raises(Refusal, match=words):
        from_bytes(edited(to_bytes(paused), part, edit))


def test_a_file_that_is_cut_short_or_has_a_wrong_byte_is_refused_or_unharmed(paused):
    data, random = to_bytes(paused), np.random.default_rng(0)
    for damaged in (b"", b"source,target\n", data[: len(data) // 2], zipped({"edges.csv": "a,b"})):
        with pytest.raises(Refusal, match="not a saved run"):
            from_bytes(damaged)
    for place in [*random.integers(len(data), size=20), *range(len(data) - 120, len(data), 2)]:
        try:
            opened = from_bytes(data[:place] + bytes([data[place] ^ 0xFF]) + data[place + 1 :])
        except Refusal:
            continue
        assert opened.metrics == paused.metrics and np.array_equal(opened.snapshots[6], paused.snapshots[6])


def test_a_file_that_unpacks_past_the_limit_is_refused_even_if_it_says_otherwise(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_FILE_MB", "1")
    bomb = zipped({"run.json": b" " * 2**21})
    with pytest.raises(Refusal, match="more than 1 MB"):
        from_bytes(bomb)
    with pytest.raises(Refusal, match="damaged"):
        from_bytes(bomb.replace(struct.pack("<I", 2**21), struct.pack("<I", 100)))
