"""Stands in for a page server. It answers with its process id and a digest of the body, and echoes on a socket."""

import hashlib
import itertools
import os
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COUNT = itertools.count()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        if self.headers["Upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\n\r\n%d\n" % os.getpid())
            self.close_connection = True
            with suppress(OSError):
                while data := self.rfile.read1():
                    self.wfile.write(data)
            return
        answer = f"{os.getpid()} {hashlib.sha256(self.body()).hexdigest()}".encode()
        answer += f" {next(COUNT)} {self.headers['Cookie']}".encode() if "/static/" in self.path else b""
        self.send_response(200)
        self.send_header("Cache-Control", "no-cache" if "private" in self.path else "public, max-age=9")
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", len(answer))
        self.end_headers()
        self.wfile.write(answer)

    do_PUT = do_GET

    def body(self):
        if not self.headers["Transfer-Encoding"]:
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        parts = []
        while len(part := self.rfile.read(int(self.rfile.readline(), 16) + 2)) > 2:
            parts.append(part[:-2])
        return b"".join(parts)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
