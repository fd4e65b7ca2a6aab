import re
from pathlib import Path

import pytest

from explorer.app.lenses.catalog import check_place
from explorer.app.session.course import course_of, resume_course
from explorer.app.session.visit import Visit
from explorer.cli import main
from explorer.lessons import library as library_module
from explorer.lessons.library import FOLDER, library, trained_in
from explorer.lessons.model import claim_from, filled
from explorer.lessons.prose import prose
from explorer.training import run_cache
from explorer.training.registry import run_key

MANUAL = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"````markdown\n(.*?)````", MANUAL, re.S)[1]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER, str(tmp_path))
    return tmp_path / "mine.md"


def test_the_manuals_example_reads_as_a_windows_editor_saves_it(mine):
    mine.write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"))
    found = library(check_place)
    assert not found.faults and list(found.lessons)[-1] == "own-mine"
    (step,) = found.lessons["own-mine"].steps
    assert step.options[step.right[0]] == "Two layers" and step.setup.then.controls == {"receptive-field.tab": "does"}
    assert [(e.depth, e.epochs) for _, e in trained_in(found.lessons["own-mine"])] == [(2, 40), (1, 40)]


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("+++", "---", "between two lines of +++"),
        ("title =", "titel =", "title: Field required"),
        ('"communities"', "communities", "TOML cannot be read"),
        ('"communities"', '"/etc/hosts"', "no graph '/etc/hosts'"),
        ('"receptive-field"', '"field"', "There is no page 'field'"),
        ("depth = 2", "depht = 2", "no setting 'depht'"),
        ("depth = 1", "depth = 0", "depth cannot be 0"),
        ("runs.one", "run.one", "no key 'run'"),
        ("{one.test}", "{two.test}", "needs a companion run"),
        ("{field}", "{fields}", "no measure 'fields'"),
        ("test > one.test", "__import__('os').getcwd()", "is not a comparison"),
        ("receptive-field.tab", "reach.tba", "control 'reach.tba'. Did you mean 'reach.tab'?"),
        ("then.show.receptive-field.tab", "show.attention_view", "No page has a control 'attention_view'"),
        ('"does"', '"dose"', "receptive-field.tab has no tab 'dose'"),
        ("[x]", "[ ]", "tick each right one"),
        ("### ", "", "asks nothing"),
    ],
)
def test_a_fault_names_the_file_and_the_cause_and_spares_the_others(mine, right, wrong, cause):
    assert right in EXAMPLE
    mine.write_text(EXAMPLE.replace(right, wrong), encoding="utf-8")
    found = library(check_place)
    (fault,) = found.faults
    assert fault.startswith("mine.md: ") and cause in fault
    assert len(found.lessons) == 14


def test_the_files_ending_may_be_in_capitals(mine):
    mine.with_name("UP.MD").write_text(EXAMPLE, encoding="utf-8")
    found = library(check_place)
    assert not found.faults and "own-UP" in found.lessons


@pytest.mark.parametrize("maths", ["$W^{k}$", "$h_{uv}^{k}$", "$W^{test}$", r"$\hat{y}$"])
def test_braces_in_maths_are_not_placeholders(mine, maths):
    mine.write_text(EXAMPLE.replace("$h_v$", maths).replace("Two layers hear", maths), encoding="utf-8")
    found = library(check_place)
    assert not found.faults
    assert found.lessons["own-mine"].steps[0].names == ["field", "test", "one.test", "test", "one.test"]


def test_maths_has_superscripts_and_no_emphasis():
    assert prose("$W^{k}_{r}$ $a*b*h_{u} < 1$", True) == (
        "<var>W<sup>k</sup><sub>r</sub></var> <var>a*b*h<sub>u</sub> &lt; 1</var>"
    )
    assert filled("$W^{k} = {test}$ and {test}", lambda name: "1") == "$W^{k} = 1$ and **1**"


def test_claims_compare():
    value = {"test": 0.75, "a.test": 0.25}.__getitem__
    true = ["test > 0.5", "test>=.75", "test == 3 * a.test", "test <= a.test + 0.5", "a.test < 2*test - 1", "test > -1"]
    false = ["test > 0.75", "test < a.test", "test > 2 * a.test + 0.25"]
    assert [text for text in true + false if claim_from("", text).holds(value)] == true


def test_a_lessons_text_stays_text():
    assert prose("<script> $h_{uv}$ **b**", True) == "&lt;script&gt; <var>h<sub>uv</sub></var> <strong>b</strong>"
    assert "<img" not in prose("![a](b.png)") and "<a" not in prose("[a](javascript:alert(1))")


def test_a_link_starts_a_lesson_afresh_and_an_unknown_one_is_a_notice():
    visit = Visit(settings={"depth": 5}, controls={"lesson": "attention", "layer": "4"})
    resume_course(visit)
    assert course_of(visit).index == 0
    assert (visit.source, visit.next_page, visit.experiment.depth) == ("informants", "attention", 1)
    assert visit.controls == {"lesson": "attention", "lesson.step": "1"}
    visit.controls["lesson"] = "gone"
    resume_course(visit)
    assert course_of(visit) is None and "no lesson 'gone'" in visit.notice


def test_fetch_puts_the_runs_where_the_server_looks(mine, tmp_path, monkeypatch):
    mine.write_text(EXAMPLE, encoding="utf-8")
    monkeypatch.setenv("GNN_EXPLORER_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(library_module, "BUILT_IN", tmp_path / "none")
    monkeypatch.setattr(run_cache, "WORTH_KEEPING", 0)
    main(["fetch", "--lessons", "--lesson-dir", str(tmp_path)])
    kept = [
        run_cache.RunCache().get(run_key(graph, e), graph)
        for graph, e in trained_in(library(check_place).lessons["own-mine"])
    ]
    assert [run.epoch for run in kept] == [40, 40]
