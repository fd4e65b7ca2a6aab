"""Where do I start?"""

from explorer.app.session.course import Progress, begin
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.live import live
from explorer.lessons.library import library
from explorer.lessons.prose import prose

TILE = (
    '<button class="lesson-tile{}" data-send="lesson.start" data-value="{}">'
    "<i>{}</i><b>{}</b><span>{}</span><span class='formula'>{}</span></button>"
)


def draw(context: PageContext) -> Board:
    found, done = library(), context.visit.kept(Progress).done
    context.on("lesson.start", lambda name: name in found.lessons and begin(context.visit, found.lessons[name]))
    following = next((name for name in found.lessons if name not in done), None)
    tiles = (
        html(
            TILE,
            " done" if name in done else " following" * (name == following),
            name,
            "✓" if name in done else number,
            lesson.front.title,
            prose(lesson.front.summary, True),
            prose(lesson.front.formula, True),
        )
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


live(draw)
