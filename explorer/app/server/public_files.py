"""The scripts, styles and fonts that every visitor loads. The front keeps them, so that newcomers slow nobody down.

A page server would read each again for each newcomer, and compress plotly.js again.
"""

import asyncio
import re

from explorer.app.server.request import Request

MOST_BYTES = 64 * 2**20
_PATH = re.compile(r"/(static|component)/[\w./-]+", re.ASCII)  # under names that change when the content does
_PUBLIC = re.compile(rb"\r\ncache-control: public\b")
_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)")


class PublicFiles:
    def __init__(self) -> None:
        self._responses: dict[tuple[str, bool], asyncio.Task[bytes | None]] = {}
        self._size = 0

    @staticmethod
    def may_hold(request: Request) -> bool:
        return request.method == "GET" and request.length == 0 and bool(_PATH.fullmatch(request.path))

    async def response(self, request: Request, port: int) -> bytes | None:
        """The whole response, asked of the server at `port` if nobody has asked yet. None if it is not public."""
        key = request.path, "gzip" in request.headers.get("accept-encoding", "")
        if key not in self._responses:
            self._responses[key] = asyncio.create_task(self._fetch(key, port))
        return await asyncio.shield(self._responses[key])

    async def _fetch(self, key: tuple[str, bool], port: int) -> bytes | None:
        try:
            response = await _public_response(*key, port)
        except (OSError, EOFError):
            response = None
        if response is None or self._size + len(response) > MOST_BYTES:
            del self._responses[key]
        else:
            self._size += len(response)
        return response


async def _public_response(path: str, gzip: bool, port: int) -> bytes | None:
    """The request holds nothing of the visitor's, so neither can the response."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        encoding = "gzip" if gzip else "identity"
        writer.write(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nAccept-Encoding: {encoding}\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        lower = head.lower()
        length = _LENGTH.search(lower)
        if not (lower.startswith(b"http/1.1 200") and length and _PUBLIC.search(lower)) or b"\nset-cookie" in lower:
            return None
        return head + await reader.readexactly(int(length[1]))
    finally:
        writer.close()
