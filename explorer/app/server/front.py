"""The one port that visitors see. It keeps each on their own page server, and keeps the line when the room is full.

It reads the head of each request, and passes all else on as bytes.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol

from explorer.app.server.public_files import PublicFiles
from explorer.app.server.relay import Relay
from explorer.app.server.request import Request, response, set_cookie
from explorer.app.server.seats import Seats, Visitor
from explorer.resources import ASSETS

LINE_PATH = "/_line"  # where the waiting page hears of its place
SWEEP_SECONDS = 1.0
HEARTBEAT_SECONDS = 15.0  # a proxy ends a connection that stays silent
IDLE_SECONDS = 120.0  # that a connection may take to send a request
REPLACEMENT_SECONDS = 20.0  # that a visitor waits for their own server to be replaced, before trying another


class Server(Protocol):
    """A page server on the loopback address."""

    port: int
    ready: bool


class Front:
    def __init__(self, servers: Sequence[Server], seats: Seats) -> None:
        self.servers = servers
        self.seats = seats
        self._waiting_page = (ASSETS / "waiting.html").read_bytes()
        self._files = PublicFiles()
        self._swept = asyncio.Event()

    async def keep_line(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self.seats.sweep()
            self._swept.set()
            self._swept = asyncio.Event()

    async def attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve one connection. A proxy before this one may send the requests of many visitors down it, in turn."""
        relay = Relay(writer)
        try:
            while True:
                async with asyncio.timeout(None if relay.connected else IDLE_SECONDS):  # a page server has its own
                    head = await reader.readuntil(b"\r\n\r\n")
                try:
                    request = Request.parse(head)
                except ValueError:
                    writer.write(response("400 Bad Request", "text/plain", body=b"That is not an HTTP request.\n"))
                    return
                if not await self._answer(request, reader, writer, relay):
                    return
        except asyncio.LimitOverrunError:
            writer.write(response("431 Request Header Fields Too Large", "text/plain", body=b"The link is too long.\n"))
        except (OSError, EOFError, asyncio.CancelledError):  # one end has gone, or the front is stopping
            pass
        finally:
            relay.close()
            writer.close()

    async def _answer(
        self, request: Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, relay: Relay
    ) -> bool:
        """Whether the connection can carry another request."""
        name = request.seat
        if request.path.endswith(LINE_PATH):
            await self._tell_place(name, reader, writer)
            return False
        cookie = b""
        if name is None and request.opens_page:
            name = secrets.token_hex(16)
            cookie = set_cookie(name)
        visitor = self.seats.visitor(name or _name_without_cookie(request, writer))
        if request.opens_page and not self.seats.ask(visitor):
            page = self._waiting_page.replace(b"{place}", b"%d" % visitor.place)
            writer.write(response("503 Service Unavailable", "text/html", cookie, page))
            return False
        if not cookie and self._files.may_hold(request):
            port = await self._port_of(visitor, reader)
            if whole := await self._files.response(request, port):
                await relay.answer(whole)
                return request.headers.get("connection", "").lower() != "close"
        if not request.opens_socket:
            await self._connect(visitor, reader, relay)
            relay.send(request.head if request.length is not None else request.head_as_last, cookie)
            await relay.send_body(reader, request.length)
            return request.length is not None
        with self._present(visitor):
            async for _ in self._places(visitor, reader):  # a tab that slept through its seat connects in its turn
                pass
            await self._connect(visitor, reader, relay)
            relay.send(request.head)
            await relay.send_body(reader, None)
        return False

    @contextmanager
    def _present(self, visitor: Visitor) -> Iterator[None]:
        visitor.connections += 1
        try:
            yield
        finally:
            visitor.connections -= 1
            self.seats.touch(visitor)

    async def _places(self, visitor: Visitor, reader: asyncio.StreamReader) -> AsyncIterator[int]:
        """The visitor's place after each sweep, until they have a seat."""
        while not self.seats.ask(visitor):
            yield visitor.place
            await self._swept.wait()
            _check_open(reader)

    async def _tell_place(self, name: str | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Server-sent events, which a browser hears even in a hidden tab."""
        writer.write(response("200 OK", "text/event-stream", b"X-Accel-Buffering: no\r\n"))
        if name is None:
            writer.write(b"data: no cookie\n\n")
            return
        visitor = self.seats.visitor(name)
        told = 0
        told_at = 0.0
        with self._present(visitor):
            async for place in self._places(visitor, reader):
                if place != told or time.monotonic() - told_at > HEARTBEAT_SECONDS:
                    writer.write(b"data: %d\n\n" % place)
                    told = place
                    told_at = time.monotonic()
        writer.write(b"data: come in\n\n")

    async def _connect(self, visitor: Visitor, reader: asyncio.StreamReader, relay: Relay) -> None:
        while True:
            with suppress(ConnectionError):  # the server has only just died
                return await relay.connect(await self._port_of(visitor, reader))
            await _pause(reader)

    async def _port_of(self, visitor: Visitor, reader: asyncio.StreamReader) -> int:
        """It waits for the visitor's own server. Moving them all at once would leave its replacement with nobody."""
        began = time.monotonic()
        while visitor.server is None or not self.servers[visitor.server].ready:
            ready = [index for index, server in enumerate(self.servers) if server.ready]
            if ready and (visitor.server is None or time.monotonic() - began > REPLACEMENT_SECONDS):
                visitor.server = self.seats.least_busy(ready)
            else:
                await _pause(reader)
        return self.servers[visitor.server].port


async def _pause(reader: asyncio.StreamReader) -> None:
    await asyncio.sleep(0.1)
    _check_open(reader)


def _check_open(reader: asyncio.StreamReader) -> None:
    if reader.at_eof() or reader.exception():
        raise EOFError


def _name_without_cookie(request: Request, writer: asyncio.StreamWriter) -> str:
    """A frame in another site's page may be denied cookies. It stays on one server, with all who look like it."""
    peer = writer.get_extra_info("peername") or [""]
    return f"{hash((peer[0], request.headers.get('x-forwarded-for'), request.headers.get('user-agent')))}"
