"""A tile for each lesson. They are the same for everyone: the browser marks how far its student has come."""

import json
from collections.abc import Sequence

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
    return tiles_board(list(found.lessons.values()), found.faults)


def tiles_board(listed: Sequence[Lesson], faults: Sequence[str] = ()) -> Board:
    tiles = (_tile(lesson, number) for number, lesson in enumerate(listed, start=1))
    notices = joined(html('<div class="notice" role="alert"><span>{}</span></div>', fault) for fault in faults)
    headline = html(
        "<b>{}</b> of about five minutes. In each step you predict, run a real model, and see why."
        '<span class="finished"></span> <button class="link your-work" data-work>Your work…</button>',
        "1 lesson" if len(listed) == 1 else f"{len(listed)} lessons",
    )
    body = html('{}<div class="lesson-tiles">{}</div>', notices, joined(tiles))
    return Board(headline, [Row([Card("lessons", body=body)], 0)], picker=RINGS)
