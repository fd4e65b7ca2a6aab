"""Who may open the stage's socket, and what it takes."""

import json
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from starlette.applications import Starlette
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from explorer.app.server import stage_socket
from explorer.app.session.connection import Session
from tests.app.stages import Stage, use_registry
from tests.lessons.student import AtOnce


@pytest.fixture(scope="module")
def address():
    listener = socket.create_server(("127.0.0.1", 0))
    app = Starlette(routes=[stage_socket.route("/class/")])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    yield f"127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="module")
def registry():
    return AtOnce()


@pytest.fixture
def session(registry, monkeypatch):
    use_registry(monkeypatch, registry)
    return Stage("receptive-field", epochs=1).session


@pytest.fixture
def opened(address, monkeypatch):
    for name in ("get_internal_ip", "get_external_ip"):  # Streamlit would ask the network
        monkeypatch.setattr(f"streamlit.net_util.{name}", lambda: None)

    @contextmanager
    def open_with(secret, origin=f"http://{address}"):
        with connect(f"ws://{address}/class/_stage", origin=origin, proxy=None) as line:
            line.send(secret)
            yield line

    return open_with


def heard(line):
    return json.loads(line.recv(30))


def test_a_click_is_answered_once_even_if_a_new_socket_repeats_it(session, opened):
    step = json.dumps([[session.handled + 1, "step", ""]])
    with opened(session.secret) as first:
        assert "Epoch <b>0</b>" in heard(first)["html"]
        first.send(step)
        assert "Epoch <b>1</b>" in heard(first)["html"]
        session.visit.playhead.seek(0)
        with opened(session.secret) as second:
            frame = heard(second)
            assert set(frame["chunks"]) == set(frame["uses"])
            second.send(step)
            assert "Epoch <b>0</b>" in heard(second)["html"]
            with pytest.raises(ConnectionClosed):
                heard(first)


def test_only_the_secret_of_a_visitor_who_was_let_in_opens_it(session, opened):
    waiting = Session({})
    for secret in ("", session.token, waiting.secret):
        with opened(secret) as line, pytest.raises(ConnectionClosed):
            heard(line)


def test_a_page_of_another_site_cannot_open_it(session, opened):
    with pytest.raises(InvalidStatus, match="403"), opened(session.secret, "http://elsewhere.invalid"):
        pass


@pytest.mark.parametrize(
    "message",
    [
        b"[]",
        "{",
        '[[1, "node"]]',
        '[[9, "node", 3]]',
        json.dumps([[9, "tick", ""]] * 101),
        f'[[9, "node", "{"1" * 2**20}"]]',
    ],
    ids=["bytes", "no JSON", "short", "no text", "many", "long"],
)
def test_a_malformed_or_huge_message_closes_it_and_changes_nothing(session, opened, message):
    handled = session.handled
    with opened(session.secret) as line:
        heard(line)
        line.send(message)
        with pytest.raises(ConnectionClosed, match="1008"):
            heard(line)
    assert session.handled == handled


def test_a_click_waits_while_streamlit_has_the_visit(session, opened):
    with opened(session.secret) as line:
        heard(line)
        with session.lock:
            line.send(json.dumps([[session.handled + 1, "node", "5"]]))
            with pytest.raises(TimeoutError):
                line.recv(0.1)
            assert session.visit.node is None
        assert heard(line)["plan"]["node"] == 5
