"""A tile for each lesson. They are the same for everyone: the browser marks how far its student has come."""

import json

from markupsafe import Markup

from explorer.app.session.course import Begin, lessons
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.lesson_panel import outline
from explorer.app.ui.picker import RINGS
from explorer.lessons.model import Lesson
from explorer.lessons.prose import prose
from explorer.memo import memo


@memo(1)
def _tile(lesson: Lesson, number: int) -> Markup:
    return html(
        '<button class="lesson-tile" data-send="lesson.start" data-value="{name}" data-lesson="{outline}">'
        '<i>{number}</i><b>{title}</b><span>{summary}</span><span class="formula">{formula}</span></button>',
        name=lesson.name,
        outline=json.dumps(outline(lesson), ensure_ascii=False),
        number=number,
        title=lesson.front.title,
        summary=prose(lesson.front.summary, True),
        formula=prose(lesson.front.formula, True),
    )


def board(context: PageContext) -> Board:
    found = lessons()
    context.on("lesson.start", Begin())
    tiles = (_tile(lesson, number) for number, lesson in enumerate(found.lessons.values(), start=1))
    faults = joined(html('<div class="notice" role="alert"><span>{}</span></div>', fault) for fault in found.faults)
    headline = html(
        "<b>{} lessons</b> of about five minutes. In each step you predict, run a real model, and see why."
        '<span class="finished"></span> <button class="link your-work" data-work>Your work…</button>',
        len(found.lessons),
    )
    body = html('{}<div class="lesson-tiles">{}</div>', faults, joined(tiles))
    return Board(headline, [Row([Card("lessons", body=body)], 0)], picker=RINGS)
