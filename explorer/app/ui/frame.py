"""All that is on the stage at one time: the transport bar, the lesson, the notices and a page's board."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.app.lenses.catalog import HOME
from explorer.app.session.course import course_of
from explorer.app.session.events import Event
from explorer.app.session.transport_events import FollowLink, Tick
from explorer.app.session.visit import Visit
from explorer.app.ui import keeping, lesson_panel, takeaway
from explorer.app.ui.board import Board, joined
from explorer.app.ui.controls import Controls
from explorer.app.ui.transport import notices, transport
from explorer.figures.theme import Figure
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


@dataclass(frozen=True)
class Frame:
    markup: Markup
    events: dict[str, Event]  # by the key under which the browser reports each
    waiting: bool  # it lacks something that is on its way
    epochs: int  # how many the run had
    figures: dict[str, Figure] = field(default_factory=dict)


def compose(visit: Visit, run: Run, board: Board, context: "PageContext | None", newcomer: bool = False) -> Frame:
    """Put the board in its frame, and apply the drawing's follow-ups. There is no `context` until there is a model."""
    figures: dict[str, Figure] = {}
    take = takeaway.Take(board, context.graph if context else visit.graph)
    return replace(framed(visit, run, board.render(figures), take, context, newcomer), figures=figures)


def framed(
    visit: Visit, run: Run, board: Markup, take: Event, context: "PageContext | None", newcomer: bool = False
) -> Frame:
    """The same for a board that is rendered already. `take` answers the menus of its cards."""
    controls = context or Controls(visit)
    controls.on("tick", Tick(run))
    controls.on("page", FollowLink())
    controls.on("take", take)
    bar = transport(controls, run, context)
    lesson = Markup()
    if course := course_of(visit):
        lesson = lesson_panel.panel(controls, course, None if context is None or context.hurried else context)
    elif newcomer and visit.page == HOME:
        lesson = lesson_panel.offer(controls)
    controls.apply_follow_ups()  # before the notices, to which they may add
    said = notices(controls, run, context.registry.device_notes if context else ())
    markup = joined([bar, lesson, said, board, keeping.pins_marker(controls)])
    if context is None:
        return Frame(markup, controls.events, visit.playhead.seeking(run), run.epoch)
    return Frame(markup, controls.events, context.waiting, context.latest_epoch)
