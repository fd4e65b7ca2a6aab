import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.cli import main


def report(capsys, *argv):
    main([*argv, "--json"])
    return json.loads(capsys.readouterr().out)


def test_help_needs_no_torch():
    code = "import sys, explorer.cli as cli\ntry: cli.main(['train', '--help'])\nfinally: print('torch' in sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "KEY=VALUE" in output and output.endswith("False\n")


def test_the_first_paint_needs_no_torch():
    code = "import sys, explorer.app.ui.shell; print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_inspect(capsys):
    counts = {"nodes": 34, "edges": 78, "pairs": 78, "features": 34, "classes": 2, "relations": 1, "graphs": 1}
    assert report(capsys, "inspect", "karate") == counts | {"edge_features": 0, "directed": False, "notes": []}


def test_train_writes_tables_of_the_epoch_that_it_reports(capsys, tmp_path):
    out = tmp_path / "new" / "folder"
    scores = report(capsys, "train", "les-miserables", "layer=gat", "--out", str(out), "epochs=15", "--device", "cpu")
    assert (scores["metric"], scores["epochs"], scores["device"]) == ("accuracy", 15, "cpu")
    nodes = pd.read_csv(out / "nodes.csv")
    assert list(nodes)[:6] == ["node", "label", "role", "prediction", "confidence", "name"]
    assert "Valjean" in set(nodes.node)
    for role, rows in nodes.groupby("role"):
        assert (rows.label == rows.prediction).mean() == pytest.approx(scores[role], abs=1e-5)
    sums = pd.read_csv(out / "attention.csv").groupby(["layer", "head", "target"]).weight.sum()
    np.testing.assert_allclose(sums, np.ones(2 * 4 * 77), atol=1e-5)
    with np.load(out / "embeddings.npz") as layers:
        assert {name: h.shape for name, h in layers.items()} == {
            "layer0": (77, 77),
            "layer1": (77, 32),
            "layer2": (77, 32),
        }
    assert (out / "receptive_field.csv").exists() and (out / "smoothing.csv").exists()

    main(["export", str(out / "run.zip"), "--out", str(tmp_path / "again")])
    for table in out.glob("*.csv"):
        assert (tmp_path / "again" / table.name).read_bytes() == table.read_bytes()


@pytest.fixture
def unlabelled(tmp_path):
    path = tmp_path / "друзья.csv"
    rows = "".join(f"Женя {i},Женя {(i + 1) % 20},1,{i}\n" for i in range(20))
    path.write_text("source,target,weight,заметка\n" + rows, encoding="utf-8")
    return path


def test_train_tells_the_readers_notes_and_the_runs(capsys, unlabelled):
    read = report(capsys, "inspect", str(unlabelled))["notes"]
    main(["train", str(unlabelled), "epochs=1", "heads=3", "--device", "cpu", "--json"])
    out, error = capsys.readouterr()
    notes, warnings = (json.loads(out)[key] for key in ("notes", "warnings"))
    heads, edge_features = sorted(notes[len(read) : len(notes) - len(warnings)], key=lambda note: "heads" not in note)
    assert read and notes[: len(read)] == read and notes[len(read) + 2 :] == warnings
    assert heads.startswith("heads=3") and "ignores the graph's edge features" in edge_features
    assert all(error.count(note) == 1 for note in notes)


def test_the_api_tells_each_note_once(caplog, unlabelled):
    for seed in range(2):
        run = explorer.train(unlabelled, epochs=1, heads=5, seed=seed, device="cpu")
    assert run.notes and all(caplog.text.count(note) == 1 for note in (*run.graph.notes, *run.notes))


def test_names_that_the_outputs_encoding_lacks_are_escaped(monkeypatch, unlabelled):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "cp1252", write_through=True))
    main(["inspect", str(unlabelled)])
    assert "заметка".encode("ascii", "backslashreplace") in printed.getvalue()


def test_the_reading_options_reach_the_reader(monkeypatch):
    karate, asked = explorer.load_graph("karate"), []
    monkeypatch.setattr("explorer.graphs.loading.load", lambda source, **choices: asked.append(choices) or karate)
    choices = {"read_as": "edges", "ends": ["a", "b"], "weight": "", "features": ["x, cm", "y"], "no_label": []}
    choices |= {"exact_names": True, "edge_features": ["cost"]}
    flags = ["--read-as=edges", "--ends=a, b", "--weight=", '--features="x, cm",y', "--no-label=", "--exact-names"]
    main(["inspect", "f", *flags, "--edge-features=cost"])
    explorer.load_graph("f", **choices)
    assert [each.items() >= choices.items() for each in asked] == [True, True]


@pytest.mark.parametrize("command", ["train karate", "serve"])
@pytest.mark.parametrize(("device", "words"), [("mps", "no MPS device"), ("gpu", "GNN_EXPLORER_DEVICE is 'gpu'")])
def test_the_device_comes_from_the_environment_unless_it_is_given(capsys, monkeypatch, command, device, words):
    monkeypatch.setattr("explorer.training.devices.fault", lambda name: "There is no MPS device.")
    monkeypatch.setenv("GNN_EXPLORER_DEVICE", device)
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert words in capsys.readouterr().err
    assert report(capsys, "train", "karate", "epochs=1", "--device", "cpu")["device"] == "cpu"


def test_clustering_has_no_scores(capsys):
    scores = report(capsys, "train", "karate", "task=cluster", "epochs=2")
    assert [scores[key] for key in ("metric", "train", "val", "test")] == [None] * 4


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train karate layr=gat", "depth"),
        ("train karate preset=gcn-paper", "no setting 'preset'"),
        ("train karate layer=gta", "gcn-mean"),
        ("train karate depth=65", "from 1 to 64"),
        ("train karate lr=nan", "a number from"),
        ("train karate gat", "KEY=VALUE"),
        ("train karate task=graph", "collection"),
        ("train karate layer=gat heads=16 hidden=1024 depth=64", "Lower hidden"),
        ("train karate --preset gcn", "gcn-paper"),
        ("train karate --device tpu", "cuda"),
        ("train karate lr=10 depth=32 activation=none", "stopped being a number"),
        ("inspect karat", "les-miserables"),
        ("fetch kora", "cora"),
        ("tarin karate", "inspect"),
        ("train", "GRAPH"),
    ],
)
def test_a_refusal_is_short_and_names_what_is_valid(capsys, line, words):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    out, error = capsys.readouterr()
    assert words in error and len(error.splitlines()) <= 2 and not out
