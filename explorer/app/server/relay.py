"""Passing bytes between a visitor and a page server."""

import asyncio
from contextlib import suppress

CHUNK = 2**18


class Relay:
    """The connection to a page server on behalf of one client's connection. Either end closes the other."""

    def __init__(self, client: asyncio.StreamWriter) -> None:
        self._client = client
        self._port: int | None = None
        self._header = b""  # to add to the next response

    @property
    def connected(self) -> bool:
        return self._port is not None

    async def connect(self, port: int) -> None:
        if port != self._port:
            self.close()
            reader, self._server = await asyncio.open_connection("127.0.0.1", port, limit=CHUNK)
            self._answers = asyncio.create_task(self._pass_back(reader))
            self._port = port

    def send(self, head: bytes, header: bytes = b"") -> None:
        self._header = header
        self._server.write(head)

    async def send_body(self, reader: asyncio.StreamReader, length: int | None) -> None:
        """Pass on `length` bytes, or all that come."""
        while length != 0:
            data = await reader.read(min(length or CHUNK, CHUNK))
            if not data:
                raise EOFError
            self._server.write(data)
            await self._server.drain()
            if length:
                length -= len(data)

    async def _pass_back(self, reader: asyncio.StreamReader) -> None:
        with suppress(OSError):
            while data := await reader.read(CHUNK):
                if self._header and b"\r\n" in data:
                    data = data.replace(b"\r\n", b"\r\n" + self._header, 1)
                    self._header = b""
                self._client.write(data)
                await self._client.drain()
        self._client.close()

    async def answer(self, response: bytes) -> None:
        """In the page server's place, a piece at a time, so that a slow client holds no copy of it."""
        self.close()
        for start in range(0, len(response), CHUNK):
            self._client.write(response[start : start + CHUNK])
            await self._client.drain()

    def close(self) -> None:
        if self.connected:
            self._answers.cancel()
            self._server.close()
            self._port = None
