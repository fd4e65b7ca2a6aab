import socket
from types import SimpleNamespace

import psutil
import pytest

from explorer.app.server.classroom import welcome
from explorer.cli import main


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
