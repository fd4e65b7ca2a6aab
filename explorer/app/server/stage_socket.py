"""The stage's own WebSocket, beside Streamlit's: clicks come in by it, and frames go out.

The browser's first message is its session's secret, which only a visitor who has been let in is given.
Each later one is a list of reports, `[number, key, value]`.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Annotated

from pydantic import Field, TypeAdapter
from starlette.routing import WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from explorer.app.session import connection
from explorer.app.session.connection import Message, Report, Session
from explorer.app.ui import live, streamlit_internals
from explorer.app.ui.wire import Wire

PATH = "_stage"
GREETING_SECONDS = 30
LONGEST_MESSAGE = 2**20  # characters
MOST_WAITING = 100  # reports of one visitor

_reports = TypeAdapter(Annotated[list[tuple[int, str, str]], Field(max_length=MOST_WAITING)])
_answering = ThreadPoolExecutor(512, "stage")  # a thread for each visitor who is in line for a frame


def route(base_path: str) -> WebSocketRoute:
    """For `st.App`, whose `server.baseUrlPath` this is."""
    _guard_visits()
    return WebSocketRoute("/" + f"{base_path.strip('/')}/{PATH}".lstrip("/"), _serve)


@cache
def _guard_visits() -> None:
    streamlit_internals.around_each_run(connection.session_lock)


async def _serve(socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        # In a thread, as Streamlit may look this machine's addresses up.
        origin = socket.headers.get("origin")
        if await asyncio.to_thread(streamlit_internals.origin_allowed, origin, socket.headers.get("host")):
            await socket.accept()
            with suppress(ValueError, TimeoutError):
                if session := connection.admitted(await asyncio.wait_for(_receive(socket), GREETING_SECONDS)):
                    await _Line(socket, session).serve()
        with suppress(RuntimeError):  # the server is stopping, and has closed it
            await socket.close(WS_1008_POLICY_VIOLATION)


async def _receive(socket: WebSocket) -> str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    text = message.get("text")
    if text is None or len(text) > LONGEST_MESSAGE:
        raise ValueError("The stage sends only short texts.")
    return text


class _Line:
    """One open socket. A session has one at a time."""

    def __init__(self, socket: WebSocket, session: Session) -> None:
        self.socket = socket
        self.session = session
        self.outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self.heard = asyncio.Event()

    async def serve(self) -> None:
        session = self.session
        if session.deliver:
            session.deliver(None)
        deliver = session.deliver = partial(self._deliver, asyncio.get_running_loop())
        if session.last_frame:
            self.outbox.put_nowait(session.last_frame)
        tasks = [asyncio.create_task(work) for work in (self._listen(), self._answer(), self._send())]
        try:
            await next(asyncio.as_completed(tasks))
        finally:
            if session.deliver is deliver:
                session.deliver = None
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _deliver(self, loop: asyncio.AbstractEventLoop, message: Message | None) -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(self.outbox.put_nowait, message)

    async def _listen(self) -> None:
        inbox = self.session.inbox
        while True:
            reports = _reports.validate_json(await _receive(self.socket))
            if len(inbox) + len(reports) > MOST_WAITING:
                return
            inbox.extend(Report(*report) for report in reports)
            self.heard.set()

    async def _answer(self) -> None:
        while True:
            self.heard.clear()
            if not self.session.inbox:
                await self.heard.wait()
            await asyncio.get_running_loop().run_in_executor(_answering, live.answer, self.session)
            await self.outbox.join()  # nothing more is drawn for a browser that does not read

    async def _send(self) -> None:
        wire = Wire()
        while message := await self.outbox.get():
            try:
                await self.socket.send_text(wire.text(*message))
            except RuntimeError:  # it closed meanwhile
                return
            self.outbox.task_done()
