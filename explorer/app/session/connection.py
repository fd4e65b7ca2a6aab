"""What the server knows of one connection to a tab. A reload begins another session, but keeps the visit."""

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.wire import Wire
from explorer.inspection.sources import ForeignRun

if TYPE_CHECKING:
    from explorer.app.ui.frame import Frame


@dataclass
class Session:
    arrival: dict[str, str]  # the query of the address that it came by
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))  # the key to its visit: see reloads.py
    settled: bool = False  # the tab has said which token it had before
    lost: bool = False  # the tab was open, and the server no longer has its visit
    wire: Wire = field(default_factory=Wire)
    events: dict[str, Event] = field(default_factory=dict)  # of the frame that the browser shows
    frame: "Frame | None" = None  # of a live run: it is sent again until an event or an epoch comes
    own: ForeignRun | None = None  # the one run that this server shows, in its owner's process
    handled: int = 0  # the number of the browser's last event


def session() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session(st.query_params.to_dict())
    return st.session_state.session


def current() -> Visit:
    return st.session_state.visit
