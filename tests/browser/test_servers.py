"""Several page servers behind the front, and several machines behind the proxies as docs/serving.md sets them up."""

import os
import re
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.serving import EXPLORER, started
from explorer.app.server.classroom import PASS_COOKIE
from explorer.resources import ASSETS
from tests.browser.driver import App, program
from tests.browser.test_graph import EDGES, NODES, upload
from tests.browser.test_proxy import CERTIFICATE, MANUAL

pytestmark = pytest.mark.slow

LONG_RUN = "/?layer=gat&depth=4&epochs=1000&epoch=1000"  # long enough to be kept in the data folder
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    {}
}}"""
CADDY = """{{
    admin off
    default_bind 127.0.0.1
    auto_https disable_redirects
    skip_install_trust
}}
{}"""


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def newcomer(browser, stack):
    """newcomer(url) is a person in a browser of their own."""

    def arrive(url):
        context = browser.new_context(viewport={"width": 1366, "height": 768}, ignore_https_errors=True)
        stack.callback(context.close)
        return App(context.new_page(), url)

    return arrive


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(stack, command, folder, **options):
    log = stack.enter_context((folder / "others.log").open("a"))
    process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, **options))
    stack.callback(process.kill)
    return psutil.Process(process.pid)


def serve(stack, folder, name, *flags, **options):
    command = [*EXPLORER[:-1], "--device", "cpu", "--data-dir", folder / "data", *flags, "--port"]
    url, pid = stack.enter_context(started(command, folder / f"{name}.log", **options))
    return url, psutil.Process(pid)


def from_manual(heading, replacements):
    """The block of text under a heading, with names of this test's own for hosts and files."""
    block = re.search(rf"### {heading}\n.*?\n((?:    [^\n]*\n)+)", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    for old, new in replacements.items():
        assert old in block
        block = block.replace(old, new)
    return textwrap.dedent(block)


def caddy(path, stack, folder, port, machines):
    text = from_manual("Caddy", machines | {"gnn.example.edu": f"https://127.0.0.1:{port}"})
    (folder / "Caddyfile").write_text(CADDY.format(text))
    homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    run(stack, [path, "run"], folder, cwd=folder, env=os.environ | homes)
    eventually(lambda: list(folder.rglob("127.0.0.1.crt")))  # from its own authority, which asks nobody


def nginx(path, stack, folder, port, machines):
    subprocess.run([program("openssl"), *CERTIFICATE.split()], cwd=folder, check=True, capture_output=True)
    text = from_manual("nginx", machines | {"443": f"127.0.0.1:{port}", "/etc/ssl/gnn/": ""})
    (folder / "nginx.conf").write_text(NGINX.format(text))
    run(stack, [path, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder)


@contextmanager
def paused(workers):
    assert workers
    for worker in workers:
        worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.resume()


def shows_epoch(app, epoch):
    expect(app.page.locator(".stage .epoch b")).to_have_text(re.compile(rf"^({epoch}|{epoch:,})$"))


def a_finished_run_needs_no_worker(first, second, workers, data):
    first.open(LONG_RUN)
    shows_epoch(first, 1000)
    eventually(lambda: list(data.glob("runs/*.zip")))
    with paused(workers):
        second.page.goto(second.base + LONG_RUN)
        shows_epoch(second, 1000)
    second.settle()


def an_upload_is_trained_downloaded_and_outlasts_a_reload(app, data):
    before = set(data.rglob("*"))
    app.open("/graph?show.graph-tab=upload&epochs=12")
    upload(app, edges=EDGES.encode(), nodes=NODES.encode() + b"\n" * 2**21)
    expect(app.headline).to_contain_text("10 nodes, 21 edges")
    assert app.settle().seek(12).epoch == 12
    app.page.reload()
    expect(app.settle().headline).to_contain_text("10 nodes, 21 edges")
    app.press("Describe")
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Nodes CSV").click()
    assert "n2," in download.value.path().read_text()
    assert not [path for path in set(data.rglob("*")) - before if path.suffix != ".zip" and path.is_file()]


def steps_on(app):
    epoch = app.settle().epoch
    app.press("Step")
    shows_epoch(app, epoch + 1)


def test_two_servers_share_runs_keep_their_visitors_and_outlive_a_kill(newcomer, stack, tmp_path):
    lessons = tmp_path / "lessons"
    lessons.mkdir()
    lesson = (ASSETS / "lessons" / "01-two-labels.md").read_text(encoding="utf-8")
    (lessons / "mine.md").write_text(lesson.replace("Learning from two labels", "My own lesson"), encoding="utf-8")
    url, front = serve(stack, tmp_path, "front", "--servers", "2", "--passcode", "orchid", "--lesson-dir", lessons)
    first, second = newcomer(url), newcomer(url)

    for app in (first, second):
        app.page.goto(f"{url}/lessons")
        app.page.get_by_label("Passcode", exact=True).fill("orchid")
        app.page.get_by_role("button", name="Enter").click()
        expect(app.settle().page.get_by_text("My own lesson")).to_be_visible()
    stranger = newcomer(url)
    stranger.page.context.add_cookies([{"name": PASS_COOKIE, "value": "orchid", "url": url}])
    stranger.page.goto(url)
    expect(stranger.page.get_by_label("Passcode", exact=True)).to_be_visible()
    stranger.page.close()
    (hub,) = (child for child in front.children() if "hub" in child.cmdline())
    servers = [child for child in front.children() if child != hub]
    assert len(servers) == 2 and not any(server.children() for server in servers), "only the hub has workers"

    a_finished_run_needs_no_worker(first, second, hub.children(), tmp_path / "data")
    an_upload_is_trained_downloaded_and_outlasts_a_reload(second, tmp_path / "data")
    first.open("/?depth=3&epoch=4")
    assert "10 nodes" not in first.page.inner_text("body")

    hub.kill()
    steps_on(first)
    min(servers, key=lambda server: (server.create_time(), server.pid)).kill()  # the first newcomer's
    expect(first.page.locator(".notice")).to_contain_text("The server has restarted")
    shows_epoch(first, 5)
    steps_on(first)
    second.press("Upload")
    expect(second.headline).to_contain_text("10 nodes, 21 edges")
    assert not second.errors and "Traceback" not in (tmp_path / "front.log").read_text()


def test_the_waiting_page_lets_its_visitor_in_when_a_tab_is_closed(newcomer, stack, tmp_path):
    url, _ = serve(stack, tmp_path, "front", "--max-visitors", "1")
    inside = newcomer(url).open()
    first, second = newcomer(url), newcomer(url)
    for place, app in enumerate((first, second), 1):
        app.page.goto(f"{url}/attention?layer=gat")
        expect(app.page.get_by_role("status")).to_have_text(f"Your place in line is {place}")
    inside.page.reload()
    steps_on(inside)
    inside.page.close()
    assert "/attention?layer=gat" in first.settle().page.url
    expect(second.page.get_by_role("status")).to_have_text("Your place in line is 1")
    assert not first.errors + second.errors


@pytest.mark.parametrize("proxy", [caddy, nginx])
def test_two_machines_behind_a_proxy_with_dask_behind_them(proxy, newcomer, stack, tmp_path):
    path = program(proxy.__name__, f"/usr/sbin/{proxy.__name__}")
    distributed = pytest.importorskip("distributed")
    scheduler = f"tcp://127.0.0.1:{free_port()}"
    dask = [sys.executable, "-m", "dask"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    run(stack, [*dask, "scheduler", "--host", scheduler, *quiet], tmp_path)
    options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *quiet]
    worker = run(stack, [*dask, "worker", scheduler, *options], tmp_path)
    waits = f"import {distributed.__name__} as d; d.Client({scheduler!r}, timeout=120).wait_for_workers(1, 120)"
    subprocess.run([sys.executable, "-c", waits], check=True)  # Playwright holds this thread's event loop

    fronts, addresses = {}, {}
    for name, servers in (("machine-1", "1"), ("machine-2", "2")):
        named = os.environ | {"STREAMLIT_CLIENT_ALLOWED_ORIGINS": f"https://{name}"}  # which /host-config gives back
        url, fronts[name] = serve(stack, tmp_path, name, "--servers", servers, "--scheduler", scheduler, env=named)
        addresses[f"{name}:8501"] = url.removeprefix("http://")
    port = free_port()
    proxy(path, stack, tmp_path, port, addresses)
    eventually(lambda: listens(port))
    url = f"https://127.0.0.1:{port}"

    def machine_of(app):
        return app.page.request.get(f"{url}/_stcore/host-config").json()["allowedOrigins"][0].removeprefix("https://")

    visitors = {}
    for _ in range(40):
        app = newcomer(url)
        (machine,) = {machine_of(app) for _ in range(6)}
        visitors.setdefault(machine, app)
        if len(visitors) == 2:
            break
    first, second = visitors["machine-1"], visitors["machine-2"]

    a_finished_run_needs_no_worker(first, second, [worker], tmp_path / "data")
    an_upload_is_trained_downloaded_and_outlasts_a_reload(second, tmp_path / "data")
    first.open("/?depth=3&epoch=4")
    assert [machine_of(first), machine_of(second)] == ["machine-1", "machine-2"]

    for process in (fronts["machine-1"], *fronts["machine-1"].children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    first.page.reload()
    assert first.settle().epoch == 4 and machine_of(first) == "machine-2"
    steps_on(first)
    second.press("Upload")
    expect(second.headline).to_contain_text("10 nodes, 21 edges")
    assert not second.errors and "Traceback" not in (tmp_path / "machine-2.log").read_text()
