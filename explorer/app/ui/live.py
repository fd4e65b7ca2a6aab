"""A page in the browser. It is drawn again after each event, and at each tick while something moves.

The browser's half is assets/stage/stage.js.
"""

import time
from typing import Any

from explorer.app.lenses.catalog import HOME, page_named
from explorer.app.server import engine
from explorer.app.server.pacing import Pacer
from explorer.app.session import connection, links, reloads
from explorer.app.session.connection import Report, Session
from explorer.app.session.course import resume_course
from explorer.app.session.events import handle
from explorer.app.session.visit import Visit
from explorer.app.ui import navigation
from explorer.app.ui.drawing import Showing, draw, turns
from explorer.app.ui.reads import stage_of
from explorer.app.ui.wire import Packed

PLAYING_TICK = 0.11  # seconds between frames, at the least
WAITING_TICK = 0.3
WATCHING_TICK = 1.0  # while somebody's own loop may add epochs
RERUN_TICK = 2.0  # in case Streamlit never hears that it is to run
LARGEST_ARRAYS = 16 * 2**20  # bytes; past this, only the server can show another node
TRANSPORT = ("tick", "play", "step", "nudge", "reset", "epoch")  # the keys that move only the playhead
_pacer = Pacer()


def show_page(url: str) -> None:
    """The whole of a page's script: a frame for the stage, and the open tab's widgets under it."""
    session = connection.session()
    visit = connection.current()
    if fault := session.fault:
        session.fault = None
        raise fault
    with turns.turn(lambda: True):
        _show(session, visit, in_script=True)
    if (around := session.surroundings) and around.ready and around.widgets:
        page_named(url).function(around.widgets[1])(visit)


def answer(session: Session) -> None:
    """Apply all that the browser has reported, and post what it is to show."""
    with session.lock, turns.turn(session.has_clicked):
        reports = [session.inbox.popleft() for _ in range(len(session.inbox))]
        try:
            _answer(session, [report for report in reports if report.number > session.handled])
        except Exception as fault:
            session.fault = fault
            session.handled = max([session.handled, *(report.number for report in reports)])
            session.post({"rerun": True})


def _answer(session: Session, reports: list[Report]) -> None:
    visit = session.visit
    assert visit is not None
    asks_for_frame = not reports  # they were repeated, so the answer to them may have been lost
    for number, key, value in reports:
        session.handled = number
        if key == "replayed":
            asks_for_frame = not _follow_replay(session, visit, value)
        elif key != "arrays":
            _apply(session, visit, key, value)
            asks_for_frame = True
    if asks_for_frame:
        _show(session, visit, unchanged=bool(reports) and all(report.key == "tick" for report in reports))
    elif reports[-1].key == "arrays":
        _send_arrays(session, visit)
    else:
        session.post({"query": None if visit.playhead.playing else links.query(visit)})


def _apply(session: Session, visit: Visit, key: str, value: str) -> None:
    if key == "page":  # the menu works whatever has become of the frame
        visit.next_page = value
    elif showing := session.showing:
        if session.replayed and key not in (*TRANSPORT, "node"):  # its events may be those of another epoch
            showing = _draw(session, visit)
        handle(visit, showing.frame.events, key, value)
    if key not in (*TRANSPORT, "node"):
        session.changes += 1


def _follow_replay(session: Session, visit: Visit, value: str) -> bool:
    """The browser shows a frame that it had kept: "scene epoch playing". False if that frame is out of date."""
    scene, epoch, playing = [*value.split(), "", "", ""][:3]
    showing = session.showing
    if showing is None or scene != _scene(session, visit, showing) or not epoch.isdecimal():
        return False
    visit.playhead.seek(showing.run.snap(int(epoch[:9])))
    visit.playhead.playing = playing == "true"
    visit.playhead.moved = time.monotonic()
    session.replayed = True
    reloads.keep(session.token, visit)
    return True


def _draw(session: Session, visit: Visit) -> Showing:
    resume_course(visit)
    navigation.move_on(visit)
    session.showing = draw(visit, newcomer=not session.arrival)
    session.replayed = False
    return session.showing


def _show(session: Session, visit: Visit, unchanged: bool = False, in_script: bool = False) -> None:
    began = time.thread_time()
    showing = session.showing
    is_still = showing and visit.watching and showing.frame.epochs == showing.run.epoch and not showing.frame.waiting
    if showing is None or not (unchanged and is_still and session.watched):
        showing = _draw(session, visit)
    session.watched = visit.watching
    reloads.keep(session.token, visit)
    page = visit.page or HOME
    content = {
        "html": showing.frame.markup,
        "page": page,
        "title": navigation.title(page),
        "query": None if visit.playhead.playing else links.query(visit),
        "download": visit.download,
        "presenting": visit.presenting,
        "resumed": session.settled,
        "plan": showing.plan,
        "picks": _picks(session, visit, showing),
        "replay": _replay(session, visit, showing),
    }
    visit.download = None
    pace = _pace(visit, showing, time.thread_time() - began)
    if _surroundings_changed(
        session, visit
    ):  # Streamlit's run brings the next frame, but never follows its own at once
        pace = (
            {"tick": WAITING_TICK, "idle": False} if in_script else {"tick": RERUN_TICK, "idle": False, "rerun": True}
        )
    session.post(content | pace, showing.figures)


def _pace(visit: Visit, showing: Showing, cost: float) -> dict[str, Any]:
    """With a `tick`, the browser asks for the next frame after that many seconds, once it has drawn this one.

    An `idle` frame waits for nothing, even if it ticks.
    """
    tick = None
    if visit.playhead.playing and showing.frame.epochs >= 0:
        tick = PLAYING_TICK
    elif showing.frame.waiting:
        tick = WAITING_TICK
    paced = _pacer.pause(id(visit), cost, tick)
    return {"tick": WATCHING_TICK if tick is None and visit.watching else paced, "idle": tick is None}


def _surroundings_changed(session: Session, visit: Visit) -> bool:
    around = navigation.Surroundings.of(visit, engine.start().done())
    visit.changed = visit.changed and around.shows_visit
    return visit.changed or around != session.surroundings or visit.next_page is not None


def _state(session: Session, visit: Visit, showing: Showing, *more: object) -> str:
    """A name for all that a frame depends on, but for the playhead and the selected node."""
    state = session.changes, id(showing.run), stage_of(showing.run), visit.notice, *visit.controls.items(), *more
    return f"{hash(state):x}"


def _scene(session: Session, visit: Visit, showing: Showing) -> str:
    return _state(session, visit, showing, visit.node)


def _replay(session: Session, visit: Visit, showing: Showing) -> dict[str, Any] | None:
    """Frames of one `scene` differ only by their epoch, so the browser may keep them, and replay them by itself."""
    frame = showing.frame
    run = showing.run
    if showing.board is None or frame.waiting or visit.is_live or frame.epochs != run.epoch:
        return None
    return {
        "scene": _scene(session, visit, showing),
        "epoch": showing.board.context.epoch,
        "playing": showing.board.context.playing,  # such a frame may leave slow cards out
        "stops": run.stops,
    }


def _picks(session: Session, visit: Visit, showing: Showing) -> str | None:
    """The name of the arrays with which the browser can show any node of this frame, if it may ask for them."""
    if showing.board is None or showing.plan is None or showing.frame.waiting or visit.playhead.playing:
        return None
    context = showing.board.context
    return _state(session, visit, showing, context.epoch, context.node if showing.plan["isPart"] else None)


def _send_arrays(session: Session, visit: Visit) -> None:
    showing = session.showing
    picks = None if showing is None or session.replayed else _picks(session, visit, showing)
    arrays = Packed()
    if picks and showing and showing.board and showing.plan:
        arrays = showing.board.arrays(bool(showing.plan["isPart"]))
    session.post({"picks": picks}, arrays if arrays.nbytes <= LARGEST_ARRAYS else Packed())
