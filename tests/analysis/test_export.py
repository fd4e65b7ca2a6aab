import errno
import os
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import explorer
from explorer.analysis.export import MANIFEST, write_tables
from explorer.analysis.tables import table_files, table_names
from explorer.cli import main
from explorer.training import run_cache
from explorer.training.trainer import Trainer
from tests.training.every_task import EVERY_TASK

GCN = {"nodes.csv", "receptive_field.csv", "smoothing.csv", "curves.csv", "embeddings.npz", "run.zip", MANIFEST}


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def train(*words):
    main(["train", *map(str, words), "epochs=1", "--device", "cpu"])


@pytest.fixture
def refused(capsys, monkeypatch):
    """Runs a command that must stop before any training and change nothing, and returns what it said."""

    def run(folder, *words):
        before = contents(folder)
        advance = Trainer.advance

        def untrained(trainer, until, *args, **options):
            assert until == 0, "it trained first"
            return advance(trainer, until, *args, **options)

        with monkeypatch.context() as patch, pytest.raises(SystemExit, match="2"):
            patch.setattr(Trainer, "advance", untrained)
            train(*words, "--out", folder)
        assert contents(folder) == before
        return capsys.readouterr().err

    return run


@pytest.fixture
def own(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"n{i},n{(i + 1) % 20}\n" for i in range(20)))
    (tmp_path / "nodes.csv").write_text("id,label\n" + "".join(f"n{i},{'ab'[i // 10]}\n" for i in range(20)))
    return tmp_path


@pytest.fixture
def first_release(tmp_path):
    """Three folders as the first release wrote them, with no manifest: gat, mlp and link."""
    with zipfile.ZipFile(Path(__file__).with_name("samples") / "out-v1.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def runs():
    return [explorer.train("karate", layer=layer, epochs=1, device="cpu") for layer in ("gat", "gcn")]


def test_an_input_is_not_replaced(own, refused):
    said = refused(own, own / "edges.csv", "--nodes", own / "nodes.csv", "--label", "label")
    assert "nodes.csv, which this run reads" in said
    assert "nodes.csv, which this run reads" in refused(own, own)


def test_a_file_of_the_users_is_not_replaced(own, refused):
    assert "nodes.csv, which GNN Explorer did not write" in refused(own, "karate")
    (own / "nodes.csv").rename(own / "run.zip")
    assert "run.zip, which GNN Explorer did not write" in refused(own, "karate")


def test_a_file_whose_name_is_not_needed_stays(own):
    (own / "nodes.csv").rename(own / "attention.csv")
    before = contents(own)
    for _ in range(2):
        train(own / "edges.csv", "--out", own)
        assert contents(own).items() >= before.items() and set(contents(own)) == GCN | set(before)


def test_a_second_run_leaves_nothing_of_the_first(tmp_path):
    train("karate", "layer=gat", "task=link", "--out", tmp_path)
    (tmp_path / "run.zip").unlink()
    train("karate", "--out", tmp_path)
    assert set(contents(tmp_path)) == GCN


def test_an_earlier_output_that_is_now_an_input_stays(tmp_path, refused):
    train("karate", "task=link", "--out", tmp_path)
    assert "which this run reads" in refused(tmp_path, tmp_path / "edges.csv", "task=link")


def test_an_edited_table_stays(tmp_path, refused, capsys):
    train("karate", "layer=gat", "--out", tmp_path)
    with (tmp_path / "attention.csv").open("a") as file:
        file.write("my remark")
    assert "attention.csv" in refused(tmp_path, "karate", "layer=gat")
    train("karate", "--out", tmp_path)
    assert (tmp_path / "attention.csv").read_text().endswith("my remark") and "it stays" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["gat", "mlp", "link"])
def test_the_first_releases_output_is_replaced(first_release, name):
    train("karate", "--out", first_release / name)
    assert set(contents(first_release / name)) == GCN


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: pd.DataFrame({"id": ["ann"], "label": ["a"]}),
        lambda table: table.assign(remark="mine"),
        lambda table: table.assign(label=["Officer", *table.label[1:]]),
        lambda table: table.assign(confidence=["0.9", *table.confidence[1:]]),
        lambda table: table.sort_values("confidence"),
        lambda table: table[:-1],
    ],
)
def test_a_users_table_beside_the_first_releases_run_stays(first_release, refused, edit):
    path = first_release / "gat" / "nodes.csv"
    edit(pd.read_csv(path, dtype=str)).to_csv(path, index=False, lineterminator="\r\n")
    assert "nodes.csv, which GNN Explorer did not write" in refused(path.parent, "karate")


def test_a_mixture_left_by_the_first_release_is_set_aside(first_release):
    folder = first_release / "link"
    left = Path(shutil.copy(first_release / "gat" / "attention.csv", folder)).read_bytes()
    train("karate", "layer=gat", "--out", folder)
    assert set(contents(folder)) == GCN | {"attention.csv", "attention.csv.1.bak"}
    assert (folder / "attention.csv.1.bak").read_bytes() == left


def test_export_leaves_the_run_that_it_reads(first_release):
    folder = first_release / "gat"
    before = contents(folder)
    (folder / "nodes.csv").unlink()
    for _ in range(2):
        main(["export", str(folder / "run.zip"), "--out", str(folder)])
        assert contents(folder)["run.zip"] == before["run.zip"] and set(contents(folder)) == {*before, MANIFEST}


def failing(function, at, error):
    """`function`, but for its call number `at`."""
    calls = iter(range(1, 1000))

    def call(*args):
        if next(calls) == at:
            raise error
        return function(*args)

    return call


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")], ids=repr)
@pytest.mark.parametrize(("step", "calls"), [("fsync", (1, 4, 7)), ("replace", (1, 5, 9, 15))])
def test_a_failure_at_any_step_leaves_the_folder_as_it_was(tmp_path, monkeypatch, runs, error, step, calls):
    write_tables(runs[0], tmp_path)
    before = contents(tmp_path)
    for at in calls:
        with monkeypatch.context() as patch, pytest.raises(type(error)):
            patch.setattr(os, step, failing(getattr(os, step), at, error))
            write_tables(runs[1], tmp_path)
        assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_failed_save_leaves_the_file_as_it_was(tmp_path, monkeypatch, runs):
    monkeypatch.setattr(run_cache, "WORTH_KEEPING", 0)
    path = tmp_path / "kept"
    path.write_text("before")
    page = runs[0].show(epoch=0)
    for save in (runs[0].save, page.save):
        monkeypatch.setattr(os, "fsync", failing(os.fsync, 1, OSError(errno.ENOSPC, "No space left on device")))
        with pytest.raises(OSError, match="No space left on device: .*kept"):
            save(path)
    monkeypatch.setattr(os, "fsync", failing(os.fsync, 1, OSError(errno.ENOSPC, "No space left on device")))
    run_cache.RunCache(tmp_path).put("0" * 64, runs[0])
    assert contents(tmp_path) == {"kept": b"before"}


def test_saving_follows_a_link_and_keeps_permissions(tmp_path, runs):
    (tmp_path / "private.zip").touch(0o600)
    (tmp_path / "link.zip").symlink_to("private.zip")
    runs[0].save(tmp_path / "link.zip")
    assert explorer.open_run(tmp_path / "private.zip").summary() == runs[0].summary()
    assert (tmp_path / "private.zip").stat().st_mode & 0o777 == 0o600


def test_a_full_shelf_removes_only_its_own_files(tmp_path, monkeypatch, runs):
    monkeypatch.setattr(run_cache, "WORTH_KEEPING", 0)
    monkeypatch.setattr(run_cache, "limit", lambda name: 0)
    (tmp_path / "thesis.zip").write_text("mine")
    run_cache.RunCache(tmp_path).put("0" * 64, runs[0])
    assert set(contents(tmp_path)) == {"thesis.zip"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), [("karate", {"layer": "gat"}), *EVERY_TASK], ids=str)
def test_the_names_are_known_before_training(name, settings):
    run = explorer.train(name, **settings | {"epochs": 1})
    assert table_names(run.experiment) == [name for name, _ in table_files(run, 1)]
