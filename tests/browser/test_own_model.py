"""`explore` in a script of its own, with the app open in a browser."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.driver import App

ROOT = Path(__file__).parents[2]
ENVIRONMENT = os.environ | {"BROWSER": "true", "PYTHONPATH": str(ROOT)}
fetch = build_opener(ProxyHandler({})).open


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context.new_page()


@pytest.fixture
def script(tmp_path):
    command = [sys.executable, Path(__file__).with_name("own_script.py")]
    with (tmp_path / "errors").open("w") as errors:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen(command, env=ENVIRONMENT, text=True, bufsize=1, **pipes) as process:
            yield process
            process.kill()
    assert "Traceback" not in (tmp_path / "errors").read_text(), (tmp_path / "errors").read_text()


def check_the_gate(url, pid):
    address = urlsplit(url)
    listening = [each.laddr for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", address.port)]
    wrong = "/" + "0" * 32
    for path in ("/", "/attention", "/_stcore/health", f"{wrong}/", address.path[:32]):
        with pytest.raises(HTTPError, match="403"):
            fetch(f"http://{address.netloc}{path}")
    for path in ("", wrong):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://{address.netloc}{path}/_stcore/stream", proxy=None)


@pytest.mark.slow
def test_the_app_follows_a_script_and_does_it_no_harm(script, page):
    url, other_url = (script.stdout.readline().split()[-1] for _ in range(2))
    assert urlsplit(url).port == urlsplit(other_url).port
    check_the_gate(url, script.pid)

    app = App(page, url.removesuffix("/checkup")).open("/checkup")
    expect(app.card("checkup")).to_contain_text("Layer 1 (conv1) has 10 dead units of 16")
    expect(app.sidebar.get_by_role("list", name="Layers")).to_contain_text("16 wide · 4 heads · 1 hop")
    script.stdin.write("20\n")
    app.play_past(20)
    with app.redrawn():
        app.card("checkup").get_by_role("button", name="Inside a layer").first.click()
    assert urlsplit(app.settle().page.url).path.endswith("/layer")

    menu = app.sidebar.get_by_role("link").all_inner_texts()
    assert menu[0] == "Check-up" and not {"Graph", "Compare", "Lessons"} & set(menu)
    for title in menu:
        script.stdin.write("10\n")
        app.go(title)
    page.wait_for_timeout(21_000)  # a websocket is pinged after 20 seconds, with a random number
    page.reload()
    app.settle().play_past(20 + 10 * len(menu))

    app.base = other_url.removesuffix("/checkup")
    expect(app.open("/attention?graph=cora&layer=gcn").sidebar).to_contain_text("GATConv")
    expect(app.sidebar.get_by_role("list", name="Layers").get_by_role("listitem")).to_have_count(1)

    report = json.loads(script.communicate(timeout=120)[0])
    assert report == {"same weights": True, "changed": []}
    assert script.returncode == 0 and not app.errors


@pytest.mark.slow
def test_on_a_terminal_the_app_outlives_the_script_until_ctrl_c(page):
    pty = pytest.importorskip("pty")
    code = """
import torch, explorer
from tests.inspection import own_models as models
explorer.explore(models.gat(), models.karate())
list(torch.utils.data.DataLoader(range(4), num_workers=1))
"""
    ours, theirs = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", code], env=ENVIRONMENT, stdin=theirs, stdout=theirs) as process:
        os.close(theirs)
        try:
            with open(ours, closefd=False) as terminal:
                url = terminal.readline().split()[-1]
                assert "Press Ctrl-C" in terminal.readline()
            app = App(page, url.removesuffix("/checkup")).open("/checkup")
            expect(app.go("Over-smoothing").headline).not_to_be_empty()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            assert "Ctrl-C" not in remaining(ours)  # the forked worker did not wait too
        finally:
            process.kill()
            os.close(ours)


def remaining(terminal):
    """Linux reports the end of a terminal's output as an error."""
    try:
        return os.read(terminal, 4096).decode()
    except OSError:
        return ""
