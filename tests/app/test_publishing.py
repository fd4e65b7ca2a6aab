"""`gnn-explorer publish`, without a browser. tests/browser/test_site.py clicks through a site."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from explorer import load_graph, train
from explorer.app.export.site import job, of_run, privacy
from explorer.app.export.site.budget import Budget, Spending
from explorer.app.export.site.folder import write_site
from explorer.app.export.site.of_lessons import chosen_lessons, lessons_site
from explorer.app.export.site.page import Site
from explorer.app.export.site.store import Store, TooLarge
from explorer.app.headless import Viewer
from explorer.app.session.course import lessons
from explorer.cli import main
from explorer.errors import Refusal
from explorer.lessons.library import FOLDER
from tests.app.recorded import Recorded

HOMEWORK = Path(__file__).parents[2] / "examples" / "homework"


def small_site(text):
    store = Store()
    return Site("Title", store, {"run": store.put({"text": text}, {}, "only")}, "run").files()


def refusal(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(["publish", *map(str, words)])
    assert stop.value.code == 2
    return capsys.readouterr().err


def test_each_recorded_frame_is_the_apps_own(tmp_path):
    run = train("karate", layer="gat", heads=2, epochs=3)
    write_site(of_run.run_site(run, budget=Budget(20, 60, frames=20)).files(), tmp_path)
    site = Recorded(tmp_path / "index.html")
    recording = site.value(site.contents["run"])
    assert {"playground", "attention", "layer", "over-smoothing"} <= set(recording["pages"])
    headline = re.compile('<p class="headline".*?</p>', re.S)
    views = [view for view in recording["views"] if view["address"]["page"] in ("attention", "layer")]
    assert len(views) >= 6
    for view in views:
        controls = {key.removeprefix("show."): value for key, value in view["address"].items() if key != "page"}
        for epoch, frame in view["frames"].items():
            screen = Viewer.of(run, view["address"]["page"], epoch=int(epoch), controls=controls).screen()
            assert headline.search(site.markup(frame))[0] == headline.search(screen)[0], view["address"]


def test_a_question_is_untrained_and_its_result_has_every_head(tmp_path):
    lesson = lessons().lessons["attention"]
    lesson = replace(lesson, steps=lesson.steps[:1])
    write_site(lessons_site([lesson], budget=Budget(20, 60, frames=20)).files(), tmp_path)
    site = Recorded(tmp_path / "index.html")
    (step,) = site.contents["lessons"][0]["steps"]
    question, result = (site.value(step[state])["views"][0] for state in ("question", "result"))
    assert list(question["frames"]) == ["0"] and "--trained:0.0%" in site.markup(question["frames"]["0"])
    assert len(result["frames"]) >= 4 and sorted(result["moves"]["attention-head"]) == list("1234")


def test_lessons_are_chosen_by_name_number_or_as_ones_own(monkeypatch):
    monkeypatch.setenv(FOLDER, str(HOMEWORK))
    chosen = chosen_lessons(lessons(), ["own", "4", "two-labels"])
    assert [lesson.name for lesson in chosen] == ["two-labels", "attention", "own-clubs"]
    with pytest.raises(Refusal, match="no lesson 'atention'"):
        chosen_lessons(lessons(), ["atention"])


def test_cheap_jobs_finish_beside_a_costly_one():
    store = Store()
    spending = Spending(Budget(megabytes=0.001, seconds=60), store)
    done = {"cheap": 0, "costly": 0}

    def work(name, size, turns):
        for _ in range(turns):
            store.nbytes += size
            done[name] += 1
            yield name

    spending.add(work("costly", 300, 100), 1, 0)
    spending.add(work("cheap", 10, 10), 1, 0)
    spending.spend()
    assert done == {"cheap": 10, "costly": 3}


def test_a_chunk_is_kept_once_and_one_that_is_too_large_not_at_all():
    store = Store()
    numbers = {"numbers": str([k**3 for k in range(2000)])}
    with pytest.raises(TooLarge):
        store.put({"epoch": 0}, numbers, "group", most=1000)
    assert store.nbytes == 0
    store.put({"epoch": 0}, numbers, "group")
    first = store.nbytes
    store.put({"epoch": 1}, numbers, "another", most=1000)
    assert store.nbytes - first < 200 < first


def test_a_site_replaces_an_earlier_one_and_nothing_else(tmp_path):
    write_site(small_site("first"), tmp_path)
    for name in ("notes.txt", "site-data/mine.js"):
        (tmp_path / name).write_text("mine")
    second = small_site("second")
    write_site(second, tmp_path)
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert found == {*second, "notes.txt", "site-data/mine.js"}
    edited = (tmp_path / "index.html").read_bytes().replace(b"Title", b"My title")
    (tmp_path / "index.html").write_bytes(edited)
    with pytest.raises(Refusal, match="changed since"):
        write_site(second, tmp_path)
    assert (tmp_path / "index.html").read_bytes() == edited


def test_a_bad_command_is_refused_before_anything_is_written(tmp_path, capsys):
    out, broken = tmp_path / "site", tmp_path / "run.zip"
    broken.write_text("not a zip")
    assert "either a saved run or --lessons" in refusal(capsys, "--out", out)
    assert "either a saved run or --lessons" in refusal(capsys, broken, "--lessons", "--out", out)
    assert "goes with --lessons" in refusal(capsys, broken, "--only", "1", "--out", out)
    assert "is not a folder" in refusal(capsys, "--lessons", "--out", broken)
    assert len(refusal(capsys, broken, "--out", out).splitlines()) == 1
    assert not out.exists()


def test_only_the_gallerys_own_graphs_go_without_a_warning():
    karate = load_graph("karate")
    assert privacy.warning([karate, load_graph("ring:nodes=9")]) == ""
    posing = replace(karate, name="Staff", edges=karate.edges[:, 2:])  # it still names the gallery's recipe
    assert "your own data: “Staff” (34 nodes" in privacy.warning([karate, posing])


@pytest.mark.parametrize(("typed", "is_published"), [("\n", False), ("y\n", True)])
def test_a_terminal_is_asked_before_own_data_is_published(tmp_path, monkeypatch, capsys, typed, is_published):
    train(replace(load_graph("karate"), name="Staff", recipe=None), epochs=1).save(tmp_path / "run.zip")
    monkeypatch.setattr(of_run, "run_site", lambda run, progress: Site("", Store(), {}, "run"))
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    for stream in ("stdin", "stderr"):
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    words = tmp_path / "run.zip", "--out", tmp_path / "site"
    if is_published:
        main(["publish", *map(str, words)])
    said = capsys.readouterr().err if is_published else refusal(capsys, *words)
    assert "It has no password" in said and (tmp_path / "site").exists() == is_published


def test_a_graph_past_the_limit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(of_run, "MOST_NODES", 30)
    with pytest.raises(Refusal, match="up to 30 nodes"):
        of_run.run_site(train("karate", epochs=1))


@pytest.mark.slow
def test_the_zip_is_made_in_another_process_and_can_be_called_off():
    run = train("karate", epochs=2)

    def give_up(share, doing):
        if doing.startswith("Recording"):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        job.site_zip(run, give_up)
    assert "index.html" in zipfile.ZipFile(io.BytesIO(job.site_zip(run, lambda *_: None))).namelist()
