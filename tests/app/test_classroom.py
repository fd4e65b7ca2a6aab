import asyncio
import socket
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser

from explorer.app.server import classroom, engine
from explorer.app.server.classroom import welcome
from explorer.cli import main
from explorer.training.registry import Registry


def test_a_class_is_given_the_network_address_and_its_qr_code(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.20", "eth0": "10.0.0.9"}
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in cards.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in cards})
    text = welcome("0.0.0.0", 8501)
    assert "at http://192.168.1.20:8501 (also http://172.17.0.1:8501)" in text
    assert len(text.splitlines()) > 25 and "--passcode" in text
    assert welcome("127.0.0.1", 8501) == "GNN Explorer is at http://127.0.0.1:8501"


def test_a_port_in_use_is_refused(capsys, monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_DEVICE", "auto")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="2"):
        main(["--port", str(taken.getsockname()[1])])
    assert "Choose another --port" in capsys.readouterr().err


def test_a_page_server_keeps_a_large_upload_off_the_disk(monkeypatch):
    async def body():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
        yield bytes(3 * 2**20) + b"\r\n--x--\r\n"

    async def size_of_upload():
        form = await MultiPartParser(Headers({"content-type": "multipart/form-data; boundary=x"}), body()).parse()
        return form["file"].size

    def run_server(*_):
        with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
            return thread.submit(asyncio.run, size_of_upload()).result()

    (ready := Future()).set_result(Registry([]))
    monkeypatch.setattr(MultiPartParser, "spool_max_size", MultiPartParser.spool_max_size)  # to be put back
    monkeypatch.setattr(engine, "start", lambda make: ready)
    monkeypatch.setattr(engine, "run_server", run_server)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: pytest.fail("it went to a file"))
    with pytest.raises(SystemExit, match=str(3 * 2**20)):
        engine.serve(0, engine.own_registry)


def test_a_shared_link_names_the_fronts_port_and_not_the_page_servers(monkeypatch):
    monkeypatch.setenv(classroom.FRONT, ":: 8600")
    assert classroom.listening() == ("::", 8600)
