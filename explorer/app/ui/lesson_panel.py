"""The lesson beside the page, and the line that offers the first one."""

import json
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from explorer.app.session.course import (
    MENU,
    Course,
    Decline,
    Finish,
    GoToStep,
    Leave,
    Playing,
    Progress,
    RunStep,
    ToggleMenu,
    lessons,
)
from explorer.app.session.visit import FIRST_GRAPH
from explorer.app.ui.board import html, joined
from explorer.app.ui.controls import Controls
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.lessons.library import first_settings, planned
from explorer.lessons.model import Lesson
from explorer.lessons.prose import plain, prose
from explorer.memo import memo

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


def offer(controls: Controls) -> Markup:
    """For a visitor who has not yet set out on their own."""
    visit = controls.visit
    has_set_out = visit.settings or visit.preset or visit.source != FIRST_GRAPH or visit.own_run
    if has_set_out or visit.presenting or visit.state(Progress).offered:
        return Markup("")
    first = next(iter(lessons().lessons.values()))
    return html(
        '<p class="lesson-offer" data-key="lesson-offer">New to graph neural networks? '
        '<button class="link" data-send="{}">Take the first lesson: {} →</button>'
        '<button class="link" data-send="{}">No thanks</button></p>',
        controls.on("lesson.first", GoToStep(first, 0)),
        first.front.title,
        controls.on("lesson.decline", Decline()),
    )


def frame_classes(course: Course) -> str:
    """On a wide screen the lesson takes the sidebar's place, unless the student asks for both."""
    return "in-lesson" if MENU in course.visit.controls else "in-lesson alone"


def panel(controls: Controls, course: Course, context: "PageContext | None") -> Markup:
    lesson = course.lesson
    step = course.step
    controls.on("lesson.go", GoToStep(lesson))
    dot = '<button data-send="lesson.go" data-value="{0}" aria-label="Step {1}: {2}" title="{2}" class="{3}"></button>'
    dots = (
        html(dot, k, k + 1, each.title, "reached" if k <= course.index else "") for k, each in enumerate(lesson.steps)
    )
    if not course.on_its_graph:
        body = html("<p class='aside'>This step is about another graph.</p>")
        action = controls.button("lesson.again", "Set it up again", GoToStep(course.lesson, course.index), primary=True)
    elif course.ran:
        body = _outcome(controls, course, context)
        action = _onward(controls, course)
    else:
        body = _question(course)
        action = controls.button("lesson.run", "Run it" if step.setup.train else "Show me", RunStep(step), primary=True)
    menu = "Hide settings" if MENU in controls.controls else "Settings"
    return html(
        '<aside class="lesson {}" data-key="lesson" aria-label="Lesson" data-step="{}" data-ran="{}">'
        '<header><span>{}</span><button class="link hand-in" data-work>Hand in</button>'
        '<button class="link" data-send="{}" aria-label="Leave the lesson" title="Leave the lesson">×</button></header>'
        '<nav>{}</nav><div class="lesson-text" data-key="{}" aria-live="polite"><h2>{}</h2>{}</div>'
        "<footer>{}{}</footer></aside>",
        frame_classes(course),
        _about(lesson, course.index),
        str(course.ran).lower(),
        lesson.front.title,
        controls.on("lesson.leave", Leave()),
        joined(dots),
        f"lesson {lesson.name} {course.index} {course.ran}",  # a new element starts at the top
        step.title,
        body,
        controls.button("lesson.settings", menu, ToggleMenu(), "The menu and the model's settings"),
        action,
    )


def outline(lesson: Lesson) -> dict[str, Any]:
    """What the browser needs to know of a lesson, to keep a student's place and answers."""
    steps = [{"id": id, "title": step.title} for id, step in zip(lesson.ids, lesson.steps, strict=True)]
    return {"name": lesson.name, "title": lesson.front.title, "steps": steps}


@memo(32)
def _about(lesson: Lesson, index: int) -> str:
    step = lesson.steps[index]
    asked = {"text": plain(step.text), "question": plain(step.question, True), "open": step.setup.open}
    return json.dumps({"lesson": outline(lesson), "index": index, **asked}, ensure_ascii=False)


def work(course: Course) -> Markup:
    """The browser fills this with the student's own words and picture, and later frames leave it alone."""
    id = f"{course.lesson.name} {course.lesson.ids[course.index]}"
    return html('<div class="work" data-key="work {0}" data-version="{0}"></div>', id)


def _question(course: Course) -> Markup:
    step = course.step
    asked = html('<p class="question">{}</p>', prose(step.question, True))
    if step.setup.open:
        return html("{}<h4>In your own words</h4>{}{}", prose(step.text), asked, work(course))
    template = '<button data-answer="{}" {}>{}</button>'
    linked = Markup('class="linked" aria-pressed="true"')  # the guess of whoever made the link
    unpressed = Markup('aria-pressed="false"')
    guess = course.guess
    options = (
        html(template, plain(option, True), linked if index == guess else unpressed, prose(option, True))
        for index, option in enumerate(step.options)
    )
    answers = html('<div class="answers" role="group" aria-label="Answers">{}</div>', joined(options))
    return html("{}<h4>Predict</h4>{}{}{}", prose(step.text), asked, answers, work(course))


def _onward(controls: Controls, course: Course) -> Markup:
    if course.index + 1 == len(course.lesson.steps):
        return controls.button("lesson.finish", "Finish", Finish(), primary=True)
    return controls.button("lesson.next", "Next step", GoToStep(course.lesson, course.index + 1), primary=True)


def _experiments(course: Course) -> tuple[dict[str, Experiment], bool]:
    """The step's experiments as this student has them, and whether they have changed the settings."""
    visit = course.visit
    step = course.step
    graph, written = planned(course.lesson, step)
    if (visit.settings, visit.preset) == (first_settings(step, graph), step.setup.preset):
        return written, False
    own = step.experiments(visit.graph, visit.settings, visit.preset)
    return (written, False) if own[""] == written[""] else (own, True)


def _outcome(controls: Controls, course: Course, context: "PageContext | None") -> Markup:
    from explorer.app.ui.lesson_result import result
    from explorer.lessons.measures import Findings

    visit = course.visit
    step = course.step
    asked = html('<p class="question">{}</p>', prose(step.question, True))
    if step.setup.open:  # it is still being answered
        asked = _question(course)
    again = controls.button("lesson.again", "Set it up again", GoToStep(course.lesson, course.index))
    if context is None:
        return html("{}<p class='aside'>The page has no model to show yet. {}</p>", asked, again)
    try:
        experiments, changed = _experiments(course)
    except Refusal as refusal:
        return html("<p class='aside'>{} {}</p>", str(refusal), again)
    registry = context.registry
    trains = step.setup.train
    runs = {
        name: registry.want(visit.graph, e, who=context.who) if name else context.run for name, e in experiments.items()
    }
    for run in runs.values():
        registry.resume(run, run.end if trains else 0, context.who)
    left = sum(max((run.end if trains else 0) - run.epoch, 0) for run in runs.values() if not run.stopped)
    if left or visit.state(Playing).since is not None:
        context.waiting = True
        others = f", and {len(runs) - 1} more to compare with" if len(runs) > 1 else ""
        done = 1 - left / sum(run.end + 1 for run in runs.values())
        return html('{}<p>Training this model{}…</p><progress value="{:.2f}"></progress>', asked, others, done)
    note = html("<p class='aside'>You changed the settings, and these are your run's numbers. {}</p>", again)
    return joined([asked, note if changed else "", result(course, context, Findings(step, runs))])
