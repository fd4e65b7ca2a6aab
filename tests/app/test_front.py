"""The front and its line, before mock page servers."""

import asyncio
import hashlib
import os
import socket
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from explorer.app.server import children, launch, seats
from explorer.app.server import front as module
from explorer.app.server.children import PageServer
from explorer.app.server.seats import Seats
from explorer.cli import main
from explorer.errors import Refusal

MOCK = (sys.executable, "-S", str(Path(__file__).with_name("mock_server.py")))


class Browser:
    """It keeps its cookie, and opens a new connection for each request unless it is given one."""

    def __init__(self, port, stack, cookies=True):
        self.port, self.stack, self.cookies, self.headers = port, stack, cookies, {}

    def get(self, path="/", accept="text/html", method="GET", body=None, connection=None):
        connection = connection or self.connection()
        connection.request(method, path, body, self.headers | {"Accept": accept})
        response = connection.getresponse()
        if self.cookies and (cookie := response.getheader("Set-Cookie")):
            self.headers["Cookie"] = f"other=1; {cookie.partition(';')[0]}; more=2"
        return response

    def connection(self):
        return self.stack.enter_context(closing(HTTPConnection("127.0.0.1", self.port, timeout=30)))

    def server(self, **options):
        return int(self.get(**options).read().split()[0])

    def raw(self, text):
        with socket.create_connection(("127.0.0.1", self.port), timeout=30) as connection:
            stream = self.stack.enter_context(connection.makefile("rwb", buffering=0))
        stream.write(text.encode())
        return stream

    def ask_for_socket(self):
        cookie = self.headers.get("Cookie", "")
        return self.raw(f"GET /_stage HTTP/1.1\r\nUpgrade: websocket\r\nCookie: {cookie}\r\n\r\n")

    def tab(self, asked=None):
        """An open socket, and the server that it leads to."""
        stream = asked or self.ask_for_socket()
        assert b"101" in stream.readline() and stream.readline() == b"\r\n"
        return stream, int(stream.readline())

    def wait(self):
        """What the waiting page shows, and the events that it then hears."""
        page = self.get()
        assert page.status == 503
        return page.read().decode(), self.get("/_line", "text/event-stream")


def heard(events):
    said = events.readline().decode().removeprefix("data: ").strip()
    events.readline()
    return said


@pytest.fixture
def hall(monkeypatch):
    """hall(servers, most) starts a front, and gives a way to make browsers."""
    monkeypatch.setattr(module, "SWEEP_SECONDS", 0.02)
    monkeypatch.setattr(children, "POLL_SECONDS", 0.02)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def cancel_all():
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        loop.stop()

    def start(count, most=100):
        monkeypatch.setattr(launch, "Seats", lambda _: Seats(most, lambda: start.now))
        start.servers += [PageServer(f"Server {n}", MOCK, {}) for n in range(count)]
        door = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        asyncio.run_coroutine_threadsafe(launch.keep_open(door, start.servers, [], lambda: None), loop)
        return lambda **options: Browser(door.getsockname()[1], stack, **options)

    start.servers, start.now = [], 0
    with ExitStack() as stack:
        yield start
        asyncio.run_coroutine_threadsafe(cancel_all(), loop)
        thread.join()
    loop.close()
    children.stop(start.servers)


def let_time_pass(hall, until):
    """Move the seats' clock on, a grace at a time, until an event has come."""
    done = threading.Event()

    def tick():
        while not done.wait(0.05):
            hall.now += seats.GRACE_SECONDS + 1

    ticking = threading.Thread(target=tick)
    ticking.start()
    try:
        return until()
    finally:
        done.set()
        ticking.join()


def test_a_class_from_one_address_is_spread_evenly_and_each_stays_on_their_server(hall):
    browser = hall(3)
    students = [browser() for _ in range(9)]
    homes = [student.server() for student in students]
    assert sorted(homes.count(home) for home in set(homes)) == [3, 3, 3]
    shared = students[0].connection()  # as a proxy in front would use one for everybody
    upload = os.urandom(1_000_000)
    for student, home in zip(students, homes, strict=True):
        assert student.server() == student.tab()[1] == home
        assert student.server(path="/media/a.zip", accept="*/*", connection=shared) == home
        for body in (upload, iter([upload[:5], upload[5:]])):  # the second goes in chunks
            answer = student.get("/upload", "*/*", "PUT", body, shared if body is upload else None).read()
            assert answer.decode() == f"{home} {hashlib.sha256(upload).hexdigest()}"
    stream, _ = students[0].tab()
    stream.write(b"GET / HTTP/1.1\r\n\r\n")
    assert stream.readline() == b"GET / HTTP/1.1\r\n", "a socket's bytes are not read as requests"

    frame = browser(cookies=False)
    assert len({frame.tab()[1] for _ in range(4)}) == 1
    for nonsense in ("hello\r\n\r\n", "GET / HTTP/1.1\r\nContent-Length: -1\r\n\r\n"):
        assert b"400" in frame.raw(nonsense).readline()
    assert students[0].server() == homes[0]


def test_public_files_are_asked_for_once_and_nothing_else_is_kept(hall):
    browser = hall(2)
    students = [browser(), browser()]
    homes = [student.server() for student in students]
    connection = students[0].connection()

    def answers(path):
        return [student.get(path, "*/*", connection=connection).read() for student in students]

    first, second = answers("/static/index.js")
    assert first == second and first.endswith(b" 0 None"), "the first request for it, and with nobody's cookie"
    for path in ("/static/private.js", "/media/run.zip", "/media/static/run.zip"):
        assert [int(answer.split()[0]) for answer in answers(path)] == homes


def test_a_killed_server_is_replaced_and_the_others_visitors_notice_nothing(hall, capsys):
    browser = hall(2)
    unlucky, lucky = browser(), browser()
    dead, other = unlucky.server(), lucky.server()
    (lost, _), (kept, _) = unlucky.tab(), lucky.tab()
    psutil.Process(dead).kill()
    with suppress(ConnectionError):
        assert lost.read() == b""
    assert unlucky.server() not in (dead, other)
    kept.write(b"still here\n")
    assert kept.readline() == b"still here\n"
    assert "is being replaced" in capsys.readouterr().out


def test_visitors_move_on_if_their_server_cannot_be_replaced(hall, monkeypatch):
    monkeypatch.setattr(module, "REPLACEMENT_SECONDS", 0.1)
    browser = hall(2)
    unlucky, lucky = browser(), browser()
    dead, other = unlucky.server(), lucky.server()
    hall.servers[0]._command = (sys.executable, "-S", "-c", "raise SystemExit(1)")
    psutil.Process(dead).kill()
    while hall.servers[0].ready:
        time.sleep(0.01)
    assert unlucky.server() == unlucky.tab()[1] == other


def test_past_the_limit_newcomers_wait_and_are_let_in_in_order(hall):
    browser = hall(1, most=1)
    inside, first, leaver, last = (browser() for _ in range(4))
    inside.server()
    tab, _ = inside.tab()
    lines = []
    for place, visitor in enumerate((first, leaver, last), 1):
        page, events = visitor.wait()
        assert f'<b id="place">{place}</b>' in page and heard(events) == str(place)
        lines.append(events)
    assert '<b id="place">2</b>' in leaver.get().read().decode(), "a reload keeps the place"
    assert browser().get("/_stcore/health", "*/*").status == 200
    assert heard(browser(cookies=False).get("/_line", "text/event-stream")) == "no cookie"

    tab.close()
    assert inside.get().status == 200, "a reload keeps the seat"
    tab, _ = inside.tab()
    lines[1].close()
    assert let_time_pass(hall, lambda: heard(lines[2])) == "2"
    tab.close()
    while first.get().status == 503:
        hall.now += seats.GRACE_SECONDS / 2
        time.sleep(0.03)
    assert heard(lines[0]) == "come in" and heard(lines[2]) == "1"
    assert last.get().status == inside.get().status == 503


def test_a_socket_cannot_pass_the_line_and_connects_in_its_turn(hall):
    browser = hall(1, most=1)
    inside, sleeper = browser(), browser()
    sleeper.headers["Cookie"] = f"gnn_explorer_seat={'a' * 32}"
    home = inside.server()
    tab, _ = inside.tab()
    asked = sleeper.ask_for_socket()
    assert '<b id="place">2</b>' in browser().wait()[0]
    tab.close()
    assert let_time_pass(hall, lambda: sleeper.tab(asked))[1] == home


def test_seats_are_freed_after_the_grace_and_those_who_left_are_forgotten():
    now = 0
    room = Seats(2, lambda: now)
    staying, leaving, waiting = (room.visitor(name) for name in "abc")
    assert [room.ask(each) for each in (staying, leaving, waiting)] == [True, True, False]
    staying.connections = waiting.connections = 1
    staying.server, leaving.server = 0, 0
    assert room.least_busy([0, 1]) == 1
    now = seats.GRACE_SECONDS - 1
    room.sweep()
    assert room.line == [waiting]
    now += 2
    room.sweep()
    assert room.inside == {staying, waiting} and not room.line
    now += seats.MEMORY_SECONDS
    room.sweep()
    assert room.visitor("a") is staying and room.visitor("b") is not leaving


def test_a_server_that_cannot_start_ends_the_others():
    servers = [PageServer("Good", MOCK, {}), PageServer("Bad", (sys.executable, "-S", "-c", "pass"), {})]
    with socket.create_server(("127.0.0.1", 0)) as door, pytest.raises(Refusal, match="could not start"):
        launch.run(door, servers, [], lambda: None)
    assert not any(server.alive for server in servers)


@pytest.mark.parametrize("flag", ["--servers", "--max-visitors"])
@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5", "", "²"])
def test_a_bad_count_is_refused(capsys, flag, value):
    with pytest.raises(SystemExit, match="2"):
        main([f"{flag}={value}"])
    assert f"{flag}: {value!r} is not a whole number from 1" in capsys.readouterr().err


@pytest.mark.parametrize("value", ["0", "many"])
def test_a_bad_limit_is_refused(capsys, monkeypatch, value):
    monkeypatch.setenv("GNN_EXPLORER_MAX_VISITORS", value)
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert f"GNN_EXPLORER_MAX_VISITORS is {value!r}" in capsys.readouterr().err
