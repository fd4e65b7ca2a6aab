"""The server for people's own models. It is a thread of their process, so a model is never pickled or sent."""

import concurrent.futures.process  # noqa: F401  Libraries import it late, and it cannot be once the script has ended.
import os
import socket
import threading
from contextlib import suppress
from functools import cache

import streamlit as st
import uvicorn

from explorer.analysis.scene import member_of, scene_of
from explorer.app.server import engine, guest, stage_socket
from explorer.app.server.own_display import wait_on_a_terminal
from explorer.app.server.own_gate import HEADER, Gate
from explorer.app.ui import streamlit_internals
from explorer.app.ui.work import own_models_thread
from explorer.errors import Refusal
from explorer.inspection.sources import ForeignRun
from explorer.training.registry import Registry

HOST = "127.0.0.1"
PORTS = range(8501, 8601)
STOP_SECONDS = 5  # that the end of the program waits for a page that is being drawn
OPTIONS = {
    "logger.level": "error",
    "server.headless": True,
    "server.baseUrlPath": "",
    "server.enableXsrfProtection": False,  # its cookie is blocked in a notebook's frame, and the token does its job
}
_starting = threading.Lock()


class _Server:
    def __init__(self) -> None:
        from explorer.app.own_main import main

        if streamlit_internals.is_serving():
            raise Refusal("This program runs a Streamlit server already, and there can be one only. Use serve=False.")
        listener = _listen()
        self.port = listener.getsockname()[1]
        self.gate = Gate(st.App(main, routes=[stage_socket.route("")]), _prepare)
        self._process = os.getpid()
        streamlit_internals.set_options(OPTIONS | {"server.address": HOST, "server.port": self.port})
        streamlit_internals.keep_figures_open()
        streamlit_internals.skip_component_search()
        engine.start_with(Registry([own_models_thread]))
        config = uvicorn.Config(
            self.gate,
            log_config=None,  # its own would close every log handler of the program
            access_log=False,
            ws_ping_interval=None,  # each ping would take a number from Python's random stream
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],), daemon=True, name="explorer")
        self._thread.start()
        while not self._uvicorn.started:
            self._thread.join(0.005)
            if not self._thread.is_alive():
                raise Refusal("The app's server could not start, for the reason above. serve=False needs none.")
        # `atexit` is too late: by then Python starts no more threads, and each page is drawn in a new one.
        threading._register_atexit(self._at_exit)  # type: ignore[attr-defined]

    def _at_exit(self) -> None:
        if os.getpid() != self._process:  # a DataLoader's forked worker is ending
            return
        wait_on_a_terminal()
        self._uvicorn.should_exit = True
        own_models_thread.shutdown(wait=False, cancel_futures=True)
        with suppress(KeyboardInterrupt):
            self._thread.join(STOP_SECONDS)
            for thread in threading.enumerate():
                if thread.name.startswith("ScriptRunner"):  # one that is inside torch would abort the process
                    thread.join(STOP_SECONDS)


@cache
def _server() -> _Server:
    with guest.environment_restored():
        return _Server()


def serve(run: ForeignRun) -> str:
    """The run's address. The first call starts the server."""
    with _starting:
        server = _server()
    return f"http://{HOST}:{server.port}/{server.gate.add(run)}/checkup"


def requested_run() -> ForeignRun | None:
    """The run whose token is in the address of the page that is being drawn."""
    with _starting:
        return _server().gate.run(st.context.headers.get(HEADER, ""))


def _prepare(run: ForeignRun) -> None:
    """Lay the graph out while the browser is still loading its scripts."""
    own_models_thread.submit(scene_of, member_of(run.source.task.graph, 0), None, member_of(run.graph, 0))


def _listen() -> socket.socket:
    wanted = os.environ.get("GNN_EXPLORER_PORT", "")
    if wanted:
        try:
            return socket.create_server((HOST, int(wanted)))
        except (OSError, OverflowError, ValueError) as error:
            raise Refusal(f"Cannot listen on port {wanted}, which GNN_EXPLORER_PORT names: {error}.") from None
    for port in PORTS:
        with suppress(OSError):
            return socket.create_server((HOST, port))
    return socket.create_server((HOST, 0))
