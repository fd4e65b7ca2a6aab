"""Each run's address begins with a token of its own. No page, file or websocket is served without one."""

import secrets
from collections import deque
from collections.abc import Callable
from weakref import WeakSet, WeakValueDictionary

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from explorer.inspection.sources import ForeignRun

HEADER = "x-gnn-explorer-run"  # tells a page which token it was reached by
MOST_HELD = 8  # runs that stay open although their owner's code has let go of them
NO_TOKEN = "GNN Explorer has no run at this address. Use the whole address that explore gave, which is in run.url."


class Gate:
    """An ASGI app around Streamlit's. `on_first_request` is told when somebody starts to look at a run."""

    def __init__(self, app: ASGIApp, on_first_request: Callable[[ForeignRun], object]) -> None:
        self._app = app
        self._on_first_request = on_first_request
        self._runs: WeakValueDictionary[str, ForeignRun] = WeakValueDictionary()
        self._held: deque[ForeignRun] = deque(maxlen=MOST_HELD)
        self._requested: WeakSet[ForeignRun] = WeakSet()

    def add(self, run: ForeignRun) -> str:
        """The run's new token."""
        token = secrets.token_hex(16)
        self._runs[token] = run
        self._held.append(run)
        return token

    def run(self, token: str) -> ForeignRun | None:
        return self._runs.get(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        token = scope["path"].removeprefix("/").partition("/")[0]
        if (run := self.run(token)) is None:
            refusal = PlainTextResponse(NO_TOKEN, 403) if scope["type"] == "http" else WebSocketClose()
            await refusal(scope, receive, send)
            return
        if run not in self._requested:
            self._requested.add(run)
            self._on_first_request(run)
        # The token replaces Streamlit's check of the origin, which fails behind some port forwarders,
        # and which would ask a web service for this machine's address.
        headers = [(name, value) for name, value in scope["headers"] if name not in (HEADER.encode(), b"origin")]
        headers.append((HEADER.encode(), token.encode()))
        await self._app({**scope, "root_path": f"/{token}", "headers": headers}, receive, send)
