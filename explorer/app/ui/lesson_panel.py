"""The lesson beside the page, and the line that offers the first one."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.app.session.course import GUESS, MENU, Course, Playing, Progress, begin, leave
from explorer.app.session.visit import FIRST_GRAPH, Visit
from explorer.app.ui.board import html, joined
from explorer.app.ui.controls import Controls
from explorer.errors import Refusal
from explorer.lessons.library import library, planned
from explorer.lessons.prose import prose

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


def offer(visit: Visit) -> Markup:
    """For a visitor who has not yet set out on their own."""
    progress = visit.kept(Progress)
    if progress.offered or visit.presenting or visit.settings or visit.preset or visit.source != FIRST_GRAPH:
        return Markup("")
    controls, first = Controls(visit), next(iter(library().lessons.values()))
    return html(
        '<p class="lesson-offer" data-key="lesson-offer">New to graph neural networks? '
        '<button class="link" data-send="{}">Take the first lesson: {} →</button>'
        '<button class="link" data-send="{}">No thanks</button></p>',
        controls.on("lesson.first", lambda _: begin(visit, first)),
        first.front.title,
        controls.on("lesson.decline", lambda _: setattr(progress, "offered", True)),
    )


def frame_classes(course: Course) -> str:
    """On a wide screen the lesson takes the sidebar's place, unless the student asks for both."""
    return "in-lesson" if MENU in course.visit.controls else "in-lesson alone"


def panel(course: Course, context: "PageContext | None") -> Markup:
    visit, lesson, step, controls = course.visit, course.lesson, course.step, Controls(course.visit)
    controls.on("lesson.go", lambda text: course.go(min(max(int(text), 0), len(lesson.steps) - 1)))
    dot = '<button data-send="lesson.go" data-value="{0}" aria-label="Step {1}: {2}" title="{2}" class="{3}"></button>'
    dots = (html(dot, k, k + 1, each.title, "reached" * (k <= course.index)) for k, each in enumerate(lesson.steps))
    if not course.on_its_graph:
        body = html("<p class='aside'>This step is about another graph.</p>")
        action = controls.button("lesson.again", "Set it up again", lambda: course.go(course.index), primary=True)
    elif course.ran:
        body, action = _outcome(course, context), _onward(course)
    else:
        body = _question(course)
        action = controls.button("lesson.run", "Run it" if step.setup.train else "Show me", course.run, primary=True)
    menu = "Hide settings" if MENU in visit.controls else "Settings"
    return html(
        '<aside class="lesson {}" data-key="lesson" aria-label="Lesson"><header><span>{}</span>'
        '<button class="link" data-send="{}" aria-label="Leave the lesson" title="Leave the lesson">×</button></header>'
        '<nav>{}</nav><div class="lesson-text" data-key="{}" aria-live="polite"><h2>{}</h2>{}</div>'
        "<footer>{}{}</footer></aside>",
        frame_classes(course),
        lesson.front.title,
        controls.on("lesson.leave", lambda _: leave(visit)),
        joined(dots),
        f"lesson {lesson.name} {course.index} {course.ran}",  # a new element starts at the top
        step.title,
        body,
        controls.button("lesson.settings", menu, course.toggle_menu, "The menu and the model's settings"),
        action,
    )


def _question(course: Course) -> Markup:
    step, template = course.step, '<button data-send="{}" data-value="{}" aria-pressed="{}">{}</button>'
    options = (
        html(template, GUESS, index, str(index == course.guess).lower(), prose(option, True))
        for index, option in enumerate(step.options)
    )
    return html(
        '{}<h4>Predict</h4><p class="question">{}</p><div class="answers" role="group" aria-label="Answers">{}</div>',
        prose(step.text),
        prose(step.question, True),
        joined(options),
    )


def _onward(course: Course) -> Markup:
    controls = Controls(course.visit)
    if course.index + 1 == len(course.lesson.steps):
        return controls.button("lesson.finish", "Finish", course.finish, primary=True)
    return controls.button("lesson.next", "Next step", lambda: course.go(course.index + 1), primary=True)


def _outcome(course: Course, context: "PageContext | None") -> Markup:
    from explorer.app.ui.lesson_result import result
    from explorer.lessons.measures import Findings

    visit, step = course.visit, course.step
    asked = html('<p class="question">{}</p>', prose(step.question, True))
    again = Controls(visit).button("lesson.again", "Set it up again", lambda: course.go(course.index))
    if context is None:
        return html("{}<p class='aside'>The page has no model to show yet. {}</p>", asked, again)
    try:
        experiments = step.experiments(visit.graph, visit.settings, visit.preset)
        changed = experiments[""] != planned(course.lesson, step)[1][""]
    except Refusal as refusal:
        return html("<p class='aside'>{} {}</p>", str(refusal), again)
    registry, trains = context.registry, step.setup.train
    runs = {
        name: registry.want(visit.graph, e, who=context.who) if name else context.run for name, e in experiments.items()
    }
    for run in runs.values():
        registry.resume(run, run.end if trains else 0, context.who)
    left = sum(run.end * trains - run.epoch for run in runs.values() if not run.stopped and (trains or run.epoch < 0))
    if left or visit.kept(Playing).since is not None:
        context.waiting = True
        others = f", and {len(runs) - 1} more to compare with" if len(runs) > 1 else ""
        done = 1 - left / sum(run.end + 1 for run in runs.values())
        return html('{}<p>Training this model{}…</p><progress value="{:.2f}"></progress>', asked, others, done)
    note = html("<p class='aside'>You changed the settings, and these are your run's numbers. {}</p>", again)
    return joined([asked, note if changed else "", result(course, context, Findings(step, runs))])
