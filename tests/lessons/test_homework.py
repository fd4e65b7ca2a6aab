"""A lecturer's lesson with a graph file, an open question and several right answers."""

import os
import shutil
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from explorer.app.lenses.catalog import check_place
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.lessons.library import FOLDER, library
from tests.lessons.student import Student


@pytest.fixture
def folder(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(__file__).parents[2] / "examples" / "homework", tmp_path / "lessons")
    monkeypatch.setenv(FOLDER, str(copy))
    return copy


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")
    os.utime(file, ns=(0, file.stat().st_mtime_ns + 10**9))


def clubs():
    found = library(check_place)
    assert not found.faults
    return found.lessons["own-clubs"]


def test_the_example_has_its_own_graph_two_right_answers_and_open_questions(folder):
    steps = clubs().steps
    assert (steps[0].graph.num_nodes, steps[0].graph.node_labels.classes) == (48, ("chess", "choir", "rowing"))
    assert [(step.right, step.setup.open) for step in steps] == [((0, 1), False), ((), True), ((), True)]


@pytest.mark.parametrize(("guess", "is_right"), [(0, True), (1, True), (2, False)])
def test_any_ticked_answer_is_accepted(folder, guess, is_right):
    panel, _ = Student(clubs(), 0).run(guess).screen()
    assert ("As you predicted" in panel) == is_right and ("Not what you predicted" in panel) != is_right


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"friends.csv"', '"../secret.csv"', "files elsewhere are not read"),
        ('"friends.csv"', '"link.csv"', "files elsewhere are not read"),
        ('"friends.csv"', '"."', "files elsewhere are not read"),
        ('"friends.csv"', '"freinds.csv"', "no graph 'freinds.csv'"),
        ('"friends.csv"', '"https://localhost/friends.csv"', "fetches nothing"),
        ('"friends.csv"', '"karate"', "goes with a graph file"),
        ('"pupils.csv"', '"../secret.csv"', "no nodes file"),
        ('label = "club"', 'label = "team"', "team"),
        ("runs.alone", "open = true\nruns.alone", "An open question lists no answers"),
        ("open = true", "", "put open = true"),
    ],
)
def test_a_fault_is_named_without_the_servers_paths(folder, old, new, cause):
    shutil.copy(folder / "friends.csv", folder.parent / "secret.csv")
    (folder / "link.csv").symlink_to(folder.parent / "secret.csv")
    edit(folder / "clubs.md", old, new)
    (fault,) = library(check_place).faults
    assert cause in fault and str(folder) not in fault


def test_a_link_finds_the_lessons_graph_until_its_file_changes(folder):
    student = Student(clubs(), 0)
    query = dict(parse_qsl(links.query(student.visit)))
    assert query["graph"].startswith("lesson-") and "csv" not in str(query)
    marker = Visit()
    links.restore(marker, query)
    assert marker.graph is student.visit.graph and marker.experiment == student.visit.experiment

    edit(folder / "pupils.csv", "chess", "choir")
    late = Visit()
    links.restore(late, query)
    assert "has been changed since" in late.notice


def test_a_step_keeps_its_answers_while_its_question_stays(folder):
    before = clubs().ids
    edit(folder / "clubs.md", "Set the depth to 1", "Try a depth of 1")
    assert clubs().ids == before
    edit(folder / "clubs.md", "will beat", "will lose to")
    assert clubs().ids[0] != before[0] and clubs().ids[1:] == before[1:]


def test_hard_spaces_and_decomposed_accents_give_the_same_steps(folder):
    edit(folder / "clubs.md", "Each pupil", "Zo\u00eb")
    before = clubs()
    for old, new in (
        ("Zo\u00eb", "Zoe\u0308"),
        ("## A", "##\xa0A"),
        ("### ", "###\xa0"),
        ("- [ ] ", "-\xa0[\xa0]\xa0"),
    ):
        edit(folder / "clubs.md", old, new)
    assert clubs().ids == before.ids and clubs().steps[0].right == (0, 1)
