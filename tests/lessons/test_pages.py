"""Every step of every lesson beside its page, without a browser."""

import pytest

from explorer.app.lenses.catalog import check_place
from explorer.lessons.library import library
from tests.lessons.agreement import SAME, check_agreement, words
from tests.lessons.student import Student

pytestmark = pytest.mark.xdist_group("lessons")  # they share runs with the tests of the claims
LESSONS = library(check_place).lessons
SLOW = {"explanations"}  # its page runs GNNExplainer many times
STEPS = [(name, index) for name, steps in SAME.items() for index in range(len(steps))]


def test_every_step_is_listed():
    assert [(name, index) for name, lesson in LESSONS.items() for index in range(len(lesson.steps))] == STEPS


@pytest.mark.parametrize(
    ("name", "index"), [pytest.param(*step, marks=[pytest.mark.slow] if step[0] in SLOW else []) for step in STEPS]
)
def test_a_step_agrees_with_the_page_beside_it(name, index):
    student = Student(LESSONS[name], index)
    lesson, page = student.run(student.course.step.right[0]).screen()
    check_agreement(name, index, lesson, page, student.visit.playhead.epoch)


def test_the_page_does_not_give_away_how_far_a_virtual_node_reaches():
    student = Student(LESSONS["changing-the-graph"], 1)
    assert "2 hops" not in words(student.screen()[1])
    assert "2 hops" in words(student.run().screen()[1])


def test_a_wrong_guess_stands_apart_from_the_answer():
    lesson, _ = Student(LESSONS["two-labels"], 0).run(0).screen()
    assert "Not what you predicted You said: About half, as a coin would The answer: Nearly all" in words(lesson)


def test_a_lesson_says_when_the_page_has_moved_and_brings_it_back():
    student = Student(LESSONS["receptive-fields"], 1).run()
    visit = student.visit
    visit.node = 3
    assert "shows member 3, and these numbers are about member 16" in words(student.screen()[0])
    visit.playhead.seek(4)
    assert "shows epoch 4, and these numbers are from epoch 30" in words(student.screen()[0])
    student.viewer.send("lesson.back")
    assert (visit.node, visit.playhead.epoch) == (16, 30) and "now shows" not in student.screen()[0]


def test_every_built_in_lesson_names_pages_and_controls_that_exist():
    assert library(check_place).faults == []
