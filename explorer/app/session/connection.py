"""What the server knows of one connection to a tab. A reload begins another session, but keeps the visit.

Two threads use a session: Streamlit's, for the sidebar and the dialogs, and one that answers the stage.
Whichever reads or changes the visit holds the session's `lock`.
"""

import secrets
import threading
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import streamlit as st

from explorer.app.session.visit import Visit
from explorer.app.ui.wire import Packed
from explorer.inspection.sources import ForeignRun

if TYPE_CHECKING:
    from explorer.app.ui.drawing import Showing
    from explorer.app.ui.navigation import Surroundings

UNASKED = ("tick", "arrays")  # the keys of what the browser asks for by itself


class Report(NamedTuple):
    """Something that the visitor did. The browser repeats it on a new socket, until a message confirms its number."""

    number: int
    key: str
    value: str


class Message(NamedTuple):
    content: dict[str, Any]
    figures: Packed | None = None


@dataclass(eq=False)
class Session:
    arrival: dict[str, str]  # the query of the address that it came by
    lock: threading.RLock = field(default_factory=threading.RLock)
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))  # the key to its visit: see reloads.py
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24))  # opens its stage's socket
    settled: bool = False  # the tab has said which token it had before
    lost: bool = False  # the tab was open, and the server no longer has its visit
    own: ForeignRun | None = None  # the one run that this server shows, in its owner's process
    visit: Visit | None = None  # the one on the stage, once the visitor has been let in
    surroundings: "Surroundings | None" = None  # as Streamlit last drew them
    showing: "Showing | None" = None
    replayed: bool = False  # since then, the browser has gone to another epoch by itself
    watched: bool = False  # it was drawn for a visitor who waits for somebody's own loop
    changes: int = 0  # counts all that may change a page, but for the playhead and the selected node
    fault: Exception | None = None  # raised while the stage was answered, for Streamlit to show

    inbox: deque[Report] = field(default_factory=deque)
    handled: int = 0  # the number of the browser's last report
    frames: int = 0  # how many have been posted
    last_frame: Message | None = None  # for a socket that opens later
    deliver: Callable[[Message | None], object] | None = None  # to the open socket, which None closes

    def has_clicked(self) -> bool:
        return any(report.key not in UNASKED for report in self.inbox.copy())

    def post(self, content: dict[str, Any], figures: Packed | None = None) -> None:
        message = Message(content | {"handled": self.handled}, figures)
        if "html" in content:
            self.frames += 1
            message.content["number"] = self.frames
            self.last_frame = message
        if deliver := self.deliver:
            deliver(message)


_admitted: weakref.WeakValueDictionary[str, Session] = weakref.WeakValueDictionary()


def session_lock() -> threading.RLock:
    """It is there before the session, as it is taken before the script's first run."""
    return st.session_state.setdefault("lock", threading.RLock())


def session() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session(st.query_params.to_dict(), session_lock())
    return st.session_state.session


def current() -> Visit:
    return st.session_state.visit


def admit(session: Session, visit: Visit) -> None:
    """From now on, the session's secret opens a socket to this visit."""
    session.visit = visit
    _admitted[session.secret] = session


def admitted(secret: str) -> Session | None:
    return _admitted.get(secret)
