"""A browser tab that draws nothing. It speaks to the server as the stage does (assets/stage/stage.js)."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

PATIENCE = 180  # seconds for any answer
REST = 0.12  # seconds on a frame, before its arrays are asked for


class Tab:
    """It asks for frames while something moves, for a frame's arrays once it rests, and has Streamlit run when told."""

    def __init__(self, query: str, check: Callable[[dict[str, Any]], None] = lambda frame: None) -> None:
        self.query = query
        self.check = check  # is given every frame
        self.frame: dict[str, Any] = {}
        self.count = 0
        self.reruns = 0
        self._handled = 0
        self._sent_at = 0.0
        self._picks = None
        self._chunks: set[str] = set()
        self._asking: asyncio.Task[None] | None = None
        self._heard = asyncio.Event()
        self._secret: asyncio.Future[str]
        self._page_hash = ""

    @asynccontextmanager
    async def opened(self, url: str) -> AsyncIterator[None]:
        """The block begins with the first frame. A fault on either socket ends it."""
        headers = await asyncio.to_thread(_cookie, url)
        address = url.replace("http", "ws", 1)

        def socket(path: str) -> connect:
            options: dict[str, Any] = {"max_size": None, "ping_interval": None, "compression": None, "proxy": None}
            return connect(f"{address}/{path}", additional_headers=headers, open_timeout=PATIENCE, **options)

        self._secret = asyncio.get_running_loop().create_future()
        async with socket("_stcore/stream") as self._streamlit, asyncio.TaskGroup() as group:
            readers = [group.create_task(self._read_streamlit())]
            await self._rerun()
            secret = await asyncio.wait_for(self._secret, PATIENCE)
            async with socket("_stage") as self._stage:
                await self._stage.send(secret)
                readers.append(group.create_task(self._read_stage(self._stage)))
                await self.until(lambda: bool(self.frame))
                yield
                for task in filter(None, (*readers, self._asking)):
                    task.cancel()

    async def click(self, key: str, value: object = "") -> float:
        """Seconds until the whole frame that answers it is here. If Streamlit has to run, that is the one after."""
        start = time.perf_counter()
        number = await self._send(key, value)
        await self.until(lambda: self.frame["handled"] >= number and not self.frame.get("rerun"))
        return time.perf_counter() - start

    async def until(self, condition: Callable[[], bool]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self._heard.clear()
                await self._heard.wait()

    async def _send(self, key: str, value: object = "") -> int:
        self.count += 1
        number = self.count
        self._sent_at = time.perf_counter()
        await self._stage.send(json.dumps([[number, key, str(value)]]))
        return number

    async def _ask(self, key: str, seconds: float) -> None:
        await asyncio.sleep(seconds)
        if self._handled == self.count:
            await self._send(key)

    async def _read_stage(self, socket: ClientConnection) -> None:
        while True:
            message = json.loads(await socket.recv(decode=False))
            self._handled = message["handled"]
            self._chunks.update(message.get("chunks", ()))
            assert self._chunks.issuperset(message.get("uses", ())), "a chunk is missing"
            if message.get("rerun"):
                await self._rerun()
            if "html" in message:
                self._show(message)
            else:
                self._picks = message.get("picks")

    def _show(self, frame: dict[str, Any]) -> None:
        self.frame = frame
        self.check(frame)
        self._heard.set()
        if self._asking:
            self._asking.cancel()
        if frame["tick"] is not None:
            self._asking = asyncio.create_task(self._ask("tick", self._sent_at + frame["tick"] - time.perf_counter()))
        elif frame["picks"] not in (None, self._picks):
            self._asking = asyncio.create_task(self._ask("arrays", REST))

    async def _rerun(self) -> None:
        self.reruns += 1
        message = BackMsg()
        message.rerun_script.query_string = self.query
        message.rerun_script.page_script_hash = self._page_hash
        await self._streamlit.send(message.SerializeToString())

    async def _read_streamlit(self) -> None:
        while True:
            reply = ForwardMsg.FromString(await self._streamlit.recv(decode=False))
            element = reply.delta.new_element
            assert not element.HasField("exception"), element.exception.message
            self._page_hash = reply.navigation.page_script_hash or self._page_hash
            if element.bidi_component.component_name == "stage" and not self._secret.done():
                self._secret.set_result(json.loads(json.loads(element.bidi_component.json))["secret"])


def _cookie(url: str) -> dict[str, str]:
    """Loading the page gives a visitor their seat, and with it their server."""
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)) as connection:
        connection.request("GET", "/", headers={"Accept": "text/html"})
        response = connection.getresponse()
        response.read()
        assert response.status == 200, response.status
        cookies = [text.partition(";")[0] for text in response.headers.get_all("Set-Cookie", [])]
    return {"Cookie": "; ".join(cookies)} if cookies else {}
