"""The lesson beside the page, and the line that offers the first one."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markupsafe import Markup

from explorer.app.board import html, joined
from explorer.app.controls import Controls
from explorer.app.course import GUESS, MENU, OFFERED, STARTED, Course, begin, leave
from explorer.app.visit import FIRST_GRAPH, Visit
from explorer.errors import Refusal
from explorer.lessons.library import library, planned

if TYPE_CHECKING:
    from explorer.app.moment import Moment
    from explorer.lessons.measures import Findings

_MARKDOWN = MarkdownIt("js-default").disable("image")  # HTML in a lesson stays text, and nothing is fetched


@lru_cache(256)
def prose(text: str, inline: bool = False) -> Markup:
    """Markdown, in which $h_v$ and $h_{uv}$ are maths."""

    def maths(found: re.Match[str]) -> str:
        return "<var>" + re.sub(r"_(?:\{(.*?)\}|(\w))", r"<sub>\1\2</sub>", found[1]) + "</var>"

    rendered = _MARKDOWN.renderInline(text) if inline else _MARKDOWN.render(text)
    return Markup(re.sub(r'\$(?=\S)([^$<>"]+)(?<=\S)\$', maths, rendered))


def offer(visit: Visit) -> Markup:
    """For a visitor who has not yet set out on their own."""
    if OFFERED in visit.state or visit.presenting or visit.settings or visit.preset or visit.source != FIRST_GRAPH:
        return Markup("")
    controls, first = Controls(visit), next(iter(library().lessons.values()))
    return html(
        '<p class="lesson-offer" data-key="lesson-offer">New to graph neural networks? '
        '<button class="link" data-send="{}">Take the first lesson: {} →</button>'
        '<button class="link" data-send="{}">No thanks</button></p>',
        controls.on("lesson.first", lambda _: begin(visit, first)),
        first.front.title,
        controls.on("lesson.decline", lambda _: visit.state.update({OFFERED: True})),
    )


def frame_classes(course: Course) -> str:
    """On a wide screen the lesson takes the sidebar's place, unless the student asks for both."""
    return "in-lesson" + " alone" * (MENU not in course.visit.controls)


def panel(course: Course, moment: "Moment | None") -> Markup:
    visit, lesson, step, controls = course.visit, course.lesson, course.step, Controls(course.visit)
    controls.on("lesson.go", lambda text: course.go(min(max(int(text), 0), len(lesson.steps) - 1)))
    dot = '<button data-send="lesson.go" data-value="{0}" aria-label="Step {1}: {2}" title="{2}" class="{3}"></button>'
    dots = (html(dot, k, k + 1, each.title, "reached" * (k <= course.index)) for k, each in enumerate(lesson.steps))
    if not course.on_its_graph:
        body = html("<p class='aside'>This step is about another graph.</p>")
        action = controls.button("lesson.again", "Set it up again", lambda: course.go(course.index), primary=True)
    elif course.ran:
        body, action = _outcome(course, moment), _onward(course)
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


def _outcome(course: Course, moment: "Moment | None") -> Markup:
    from explorer.lessons.measures import Findings

    visit, step = course.visit, course.step
    asked = html('<p class="question">{}</p>', prose(step.question, True))
    again = Controls(visit).button("lesson.again", "Set it up again", lambda: course.go(course.index))
    if moment is None:
        return html("{}<p class='aside'>The page has no model to show yet. {}</p>", asked, again)
    try:
        experiments = step.experiments(visit.graph, visit.settings, visit.preset)
        changed = experiments[""] != planned(course.lesson, step)[1][""]
    except Refusal as refusal:
        return html("<p class='aside'>{} {}</p>", str(refusal), again)
    registry, trains = moment.registry, step.setup.train
    runs = {name: registry.want(visit.graph, e, e.epochs * trains, who=id(visit)) for name, e in experiments.items()}
    left = sum(run.end * trains - run.epoch for run in runs.values() if not run.stopped and (trains or run.epoch < 0))
    if left or STARTED in visit.state:
        moment.waiting = True
        others = f", and {len(runs) - 1} more to compare with" * (len(runs) > 1)
        done = 1 - left / sum(run.end + 1 for run in runs.values())
        return html('{}<p>Training this model{}…</p><progress value="{:.2f}"></progress>', asked, others, done)
    note = html("<p class='aside'>You changed the settings, and these are your run's numbers. {}</p>", again)
    return asked + note * changed + _explained(course, Findings(step, runs))


def _explained(course: Course, findings: "Findings") -> Markup:
    step, guess = course.step, course.guess
    held = [findings.holds(claim) for claim in step.claims]
    expected = prose(step.options[step.expected], True)
    if not all(held):
        kind, lead, answer = "surprise", "Not this time", html("The usual answer, “{}”, fails on this run.", expected)
    elif guess == step.expected:
        kind, lead, answer = "right", "As you predicted", expected
    else:
        kind, lead, answer = "", "The answer" if guess is None else "Not what you predicted", expected
    claims = (
        html(
            '<li class="{}">{}{} <small>{}</small></li>',
            "holds" if holds else "fails",
            "" if holds else "Not true of this run: ",
            prose(claim.says, True),
            " against ".join(map(findings.text, claim.names)),
        )
        for claim, holds in zip(step.claims, held, strict=True)
    )
    checked = html('<h4>Checked on this run</h4><ul class="claims">{}</ul>', joined(claims)) if held else Markup("")
    verdict = html('<p class="verdict {}"><b>{}</b>{}</p>', kind, lead, answer)
    if all(held):
        return verdict + prose(findings.explanation) + checked
    return verdict + checked + html("<h4>The usual story, in your numbers</h4>") + prose(findings.explanation)
