"""A step's result: the verdict on the guess, the explanation, the claims, and where their numbers come from."""

import json
from typing import NamedTuple

from markupsafe import Markup

from explorer.analysis.predictions import predictions
from explorer.analysis.view import view_of
from explorer.app.lenses.playground.cards import things
from explorer.app.session.course import BackToResult, Course
from explorer.app.ui.board import html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.lesson_panel import work
from explorer.graphs.graph import Role
from explorer.lessons.measures import Findings
from explorer.lessons.model import MEASURES, Step, short_hash
from explorer.lessons.prose import plain, prose
from explorer.memo import Shelf

TEST_SCORES = {"test", "untrained", "made_even", "spread"}


class Told(NamedTuple):
    """What is the same for every student with these runs."""

    verdict: Markup
    story: Markup


_told: Shelf[Told] = Shelf(spare=1)


def result(course: Course, context: PageContext, findings: Findings) -> Markup:
    ends = tuple((run.experiment, run.epoch) for run in findings.runs.values())
    guess = course.guess
    told = _told.once(findings.runs[""], (course.step, ends, guess), lambda: _tell(findings, guess))
    own = "" if course.step.setup.open else work(course)  # an open question's stands under it
    return joined([told.verdict, own, _elsewhere(course, context, findings), told.story])


def _tell(findings: Findings, guess: int | None) -> Told:
    step = findings.step
    story = prose(findings.explanation)
    claims = _claims(findings)
    holds = all(map(findings.holds, step.claims))
    body = [story, claims] if holds else [claims, html("<h4>The usual story, in your numbers</h4>"), story]
    verdict = Markup() if step.setup.open else _verdicts(step, guess, holds)
    return Told(verdict, html('<div class="result">{}{}</div>', joined(body), _sources(findings)))


def _verdicts(step: Step, guess: int | None, holds: bool) -> Markup:
    """Only the browser knows the student's answer, so it gets the verdict on each. `guess` is a link's."""
    shown = _verdict_on(step, guess, holds)
    each = [(plain(option, True), _verdict_on(step, at, holds)) for at, option in enumerate(step.options)]
    table = [(None, shown), *each]
    template = '<div data-key="verdict" data-version="{}" data-verdicts="{}">{}</div>'
    return html(template, short_hash(table), json.dumps(table, ensure_ascii=False), shown)


def _verdict_on(step: Step, guess: int | None, holds: bool) -> Markup:
    expected = joined((prose(step.options[at], True) for at in step.right), "; or ")
    line = "<span><small>{}:</small> {}</span>"
    guessed = "" if guess is None else html(line, "You said", prose(step.options[guess], True))
    verdict = '<p class="verdict {}"><b>{}</b>{}{}</p>'
    if not holds:
        return html(
            verdict, "surprise", "Not this time", guessed, html(line, "The usual answer, untrue here", expected)
        )
    if guess is None:
        return html(verdict, "", "The answer", "", expected)
    if guess not in step.right:
        return html(verdict, "", "Not what you predicted", guessed, html(line, "The answer", expected))
    others = joined((prose(step.options[at], True) for at in step.right if at != guess), "; or ")
    also = html(line, "Also right", others) if others else ""
    return html(verdict, "right", "As you predicted", prose(step.options[guess], True), also)


def _claims(findings: Findings) -> Markup:
    items = []
    for claim in findings.step.claims:
        kind, lead = ("holds", "") if findings.holds(claim) else ("fails", "Not true of this run: ")
        says = prose(claim.says, True)
        evidence = findings.evidence(claim)
        items.append(html('<li class="{}">{}{} <small>{}</small></li>', kind, lead, says, evidence))
    return html('<h4>Checked on this run</h4><ul class="claims">{}</ul>', joined(items)) if items else Markup("")


def _measures(step: Step) -> set[str]:
    return {name.rpartition(".")[2] for name in step.names}


def _is_about_a_node(step: Step) -> bool:
    return any(MEASURES[measure].of_node for measure in _measures(step))


def _elsewhere(course: Course, context: PageContext, findings: Findings) -> Markup:
    """A warning, once the student has moved the page away from what the numbers are about."""
    epoch = findings.epoch()
    if not course.step.names:
        return Markup("")
    if context.visit.applied_to is not None:
        shown = "another graph"
    elif context.epoch != epoch:
        shown = f"epoch {context.epoch}, and these numbers are from epoch {epoch}"
    elif _is_about_a_node(course.step) and (context.member, context.node) != (0, findings.node):
        shown = f"{context.node_name}, and these numbers are about {_node_name(findings)}"
    else:
        return Markup("")
    back = context.on("lesson.back", BackToResult(course.step, epoch))
    template = '<p class="aside">The page now shows {}. <button class="link" data-send="{}">Go back</button></p>'
    return html(template, shown, back)


def _node_name(findings: Findings) -> str:
    graph = findings.runs[""].graph
    name = graph.captions[findings.node]
    return f"{graph.noun} {name}" if name.isdigit() else name


def _sources(findings: Findings) -> Markup:
    """Which epoch of which run, and which nodes, the step's numbers are about."""
    step = findings.step
    quoted = {name.rpartition(".")[0] for name in findings.step.names}
    if not quoted:
        return Markup("")
    lines = []
    for which, run in findings.runs.items():
        if which in quoted and run.epoch >= 0:
            why = (
                "untrained" if not step.setup.train else "best on validation" if "val" in run.metrics[0] else "its last"
            )
            name = f"With {findings.changes(which)}" if which else "This run"
            lines.append(f"{name}: epoch {findings.epoch(which)}, {why}.")
    view = view_of(findings.runs[""], findings.epoch(), 0)
    if _measures(step) & TEST_SCORES and "test" in view.metrics:
        count = predictions(view).count(Role.TEST)
        noun = "pairs" if view.experiment.task_spec.draws_non_edges else things(view, count)
        lines.append(f"This run is tested on {count:,} held-out {noun}.")
    if _is_about_a_node(step):
        lines.append(f"Measured at {_node_name(findings)}.")
    items = joined(html("<li>{}</li>", line) for line in lines)
    return html('<h4>Where the numbers come from</h4><ul class="sources">{}</ul>', items)
