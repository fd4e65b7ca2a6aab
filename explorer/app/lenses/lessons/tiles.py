"""A tile for each lesson."""

from markupsafe import Markup

from explorer.app.session.course import Begin, Progress, lessons
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.lessons.model import Lesson
from explorer.lessons.prose import prose


def _tile(number: int, lesson: Lesson, is_done: bool, is_next: bool) -> Markup:
    return html(
        '<button class="lesson-tile{done}{next}" data-send="lesson.start" data-value="{name}">'
        '<i>{mark}</i><b>{title}</b><span>{summary}</span><span class="formula">{formula}</span></button>',
        done=" done" if is_done else "",
        next=" following" if is_next else "",
        name=lesson.name,
        mark="✓" if is_done else number,
        title=lesson.front.title,
        summary=prose(lesson.front.summary, True),
        formula=prose(lesson.front.formula, True),
    )


def board(context: PageContext) -> Board:
    found = lessons()
    done = context.state(Progress).done
    context.on("lesson.start", Begin())
    following = next((name for name in found.lessons if name not in done), None)
    tiles = (
        _tile(number, lesson, name in done, name == following)
        for number, (name, lesson) in enumerate(found.lessons.items(), start=1)
    )
    faults = joined(html('<div class="notice" role="alert"><span>{}</span></div>', fault) for fault in found.faults)
    headline = html(
        "<b>{} lessons</b> of about five minutes. In each step you predict, run a real model, and see why.{}",
        len(found.lessons),
        f" You have finished {len(done)}." if done else "",
    )
    body = html('{}<div class="lesson-tiles">{}</div>', faults, joined(tiles))
    return Board(headline, [Row([Card("lessons", body=body)], 0)])
