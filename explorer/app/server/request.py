"""The little that the front has to know of an HTTP request."""

import re
from dataclasses import dataclass

COOKIE = "gnn_explorer_seat"
_SEAT = re.compile(rf"(?:^|;)\s*{COOKIE}=([0-9a-f]{{32}})\s*(?:;|$)")


@dataclass(frozen=True)
class Request:
    head: bytes  # as it came
    method: str
    path: str
    headers: dict[str, str]  # by names in lower case
    length: int | None  # of the body. None if it comes in chunks

    @classmethod
    def parse(cls, head: bytes) -> "Request":
        """Raises ValueError for what is not HTTP. The page server checks the rest."""
        first, *lines = head.decode("latin-1").strip().split("\r\n")
        method, target, _ = first.split(" ")
        headers: dict[str, str] = {}
        for line in lines:
            name, value = line.split(":", 1)
            name = name.lower()
            headers[name] = f"{headers[name]}; {value.strip()}" if name in headers else value.strip()
        length = int(headers.get("content-length", 0))
        if length < 0:
            raise ValueError("a negative length")
        return cls(head, method, target.partition("?")[0], headers, None if "transfer-encoding" in headers else length)

    @property
    def seat(self) -> str | None:
        """The name in the visitor's cookie."""
        found = _SEAT.search(self.headers.get("cookie", ""))
        return found[1] if found else None

    @property
    def head_as_last(self) -> bytes:
        """The head, changed so that the connection ends with this request."""
        return self.head[:-2] + b"Connection: close\r\n\r\n"

    @property
    def opens_page(self) -> bool:
        return self.method == "GET" and "text/html" in self.headers.get("accept", "")

    @property
    def opens_socket(self) -> bool:
        return self.headers.get("upgrade", "").lower() == "websocket"


def set_cookie(name: str) -> bytes:
    """A header line."""
    return f"Set-Cookie: {COOKIE}={name}; Path=/; HttpOnly; SameSite=Lax\r\n".encode()


def response(status: str, kind: str, headers: bytes = b"", body: bytes = b"") -> bytes:
    """One of the front's own. It ends when the connection does."""
    head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\n".encode()
    return head + b"Cache-Control: no-store\r\nConnection: close\r\n" + headers + b"\r\n" + body
