"""A visit outlives a reload of its tab, under a random token that only that tab holds.

Streamlit starts a new session on a reload. The tab keeps its token in `sessionStorage`, never in the URL,
and hands it over the new connection. If the server has lost the visit, it begins again at the tab's address.
"""

import threading
import time
import weakref
from collections import OrderedDict
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import streamlit as st

from explorer.app.server import engine
from explorer.app.session import links
from explorer.app.session.connection import session
from explorer.app.session.visit import Visit
from explorer.limits import limit
from explorer.resources import ASSETS
from explorer.training.heap import give_back

LOST = (
    "The server has restarted, or was out of reach for too long, so this page was set up again from its address. "
    "Your pins and answers are kept in this browser. Uploads are not, and need uploading again."
)


class VisitStore:
    """A visit is kept while its session lives, and for `grace` seconds after its last use."""

    def __init__(self, grace: float = 120, most: int = 200) -> None:
        self.grace = grace
        self.most = most
        self._visits: weakref.WeakValueDictionary[str, Visit] = weakref.WeakValueDictionary()
        self._recent: OrderedDict[str, tuple[float, Visit]] = OrderedDict()
        self._lock = threading.Lock()

    def keep(self, token: str, visit: Visit) -> None:
        with self._lock:
            self._visits[token] = visit
            self._recent[token] = time.monotonic(), visit
            self._recent.move_to_end(token)
            while len(self._recent) > self.most:
                self._recent.popitem(last=False)

    def take(self, token: str) -> Visit | None:
        """A copy, since a duplicated tab holds the same token as one that is still open."""
        with self._lock:
            held = self._visits.get(token)
        return held.copy() if held else None

    def sweep(self) -> None:
        with self._lock:
            since = time.monotonic() - self.grace
            self._recent = OrderedDict((token, kept) for token, kept in self._recent.items() if kept[0] > since)


@cache
def _keeper() -> VisitStore:
    keeper = VisitStore(most=2 * limit("visitors"))

    def sweep() -> None:
        while True:
            time.sleep(30)
            keeper.sweep()
            if not engine.is_guest():  # a collection would hold up its owner's training
                give_back()

    threading.Thread(target=sweep, daemon=True, name="visits").start()
    return keeper


@cache
def _component() -> Any:
    return st.components.v2.component("keep", js=(ASSETS / "keep.js").read_text(encoding="utf-8"))


def keep(token: str, visit: Visit) -> None:
    """Note that a session's visit is in use."""
    _keeper().keep(token, visit)


def greet() -> None:
    """Give the tab this session's token, and hear of the one that it had before."""
    data = {"token": session().token, "settled": session().settled}
    _component()(data=data, key="keep", on_former_change=_receive, on_connected_change=lambda: None)


def arrive(former: Visit | None = None) -> None:
    """Begin at the link that this session came by, with what belongs to the visitor of this tab's `former` visit."""
    visit = _fresh_visit(former)
    links.restore(visit, session().arrival)
    if session().lost:
        visit.notice = f"{LOST} {visit.notice}".strip()
    st.session_state.visit = visit


def _fresh_visit(former: Visit | None) -> Visit:
    if own := session().own:
        return Visit.of(own, hosted=True)
    return former.afresh() if former else Visit()


def _receive() -> None:
    state = st.session_state
    former = state.keep.get("former")
    if not isinstance(former, dict) or session().settled:
        return
    session().settled = True
    visit = _keeper().take(str(former.get("token")))
    if visit is not None and (visit.opened if visit.hosted else None) is session().own:
        state.admitted = True  # only a visitor who has been let in has a visit
        if former.get("how") == "linked":
            arrive(visit)
        else:
            visit.playhead.playing = False
            state.visit = visit
    elif former.get("how") == "reconnected":
        session().arrival = dict(parse_qsl(str(former.get("query")).removeprefix("?")))
        session().lost = True
        if "visit" in state:  # else the passcode comes first
            arrive()
