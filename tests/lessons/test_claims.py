"""Every built-in lesson is run, and every claim in it checked, on three seeds."""

import math

import pytest

from explorer.lessons.library import BUILT_IN, library, planned
from explorer.lessons.measures import FUNCTIONS, Findings
from explorer.lessons.model import MEASURES
from tests.lessons.student import AtOnce

LESSONS = {name: lesson for name, lesson in library().lessons.items() if (BUILT_IN / lesson.file).exists()}


def findings(lesson, step, **changes):
    graph, _ = planned(lesson, step)
    experiments = step.experiments(graph, step.setup.settings | changes, step.setup.preset)
    assert len(set(experiments.values())) == len(experiments), "a companion is the same as another run"
    runs = {
        name: AtOnce().want(graph, each, each.epochs if step.setup.train else 0) for name, each in experiments.items()
    }
    return Findings(step, runs)


def test_every_file_is_a_lesson_and_every_name_is_known():
    assert len(LESSONS) == len(list(BUILT_IN.glob("*.md"))) >= 13
    assert set(FUNCTIONS) == set(MEASURES)


@pytest.mark.xdist_group("lessons")  # they share runs
@pytest.mark.parametrize("name", LESSONS)
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow)])
def test_claims_hold_on_three_seeds(name, seed):
    lesson = LESSONS[name]
    assert any(step.claims for step in lesson.steps)
    for step in lesson.steps:
        found = findings(lesson, step, seed=seed)
        numbers = {name: found.value(name) for name in step.names}
        assert all(map(math.isfinite, numbers.values())), (step.title, numbers)
        assert not [claim.says for claim in step.claims if not found.holds(claim)], (step.title, numbers)


def test_numbers_follow_the_run_and_a_claim_can_fail():
    lesson = LESSONS["two-labels"]
    found = findings(lesson, lesson.steps[0], layer="mlp")
    assert f"to **{found.runs[''].scores()['test']:.0%}**" in found.explanation
    assert not found.holds(lesson.steps[0].claims[0])
    assert [found.text(name) for name in ("nodes", "edges", "nmi", "planted")] == ["34", "78", "none", "none"]
    assert all(isinstance(found.value(name), float) for name in MEASURES)
