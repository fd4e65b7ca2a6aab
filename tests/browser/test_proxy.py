"""The app at https://…/gnn/, behind nginx with the `location` block that docs/serving.md gives."""

import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import program

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "serving.md"
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {{ return 404; }}
        {location}
    }}
}}"""
CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"


@pytest.fixture
def proxy(server, tmp_path):
    nginx = program("nginx", "/usr/sbin/nginx")
    subprocess.run([program("openssl"), *CERTIFICATE.split()], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    location = re.search(r"location /gnn/ \{.*?\}", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[0]
    location = location.replace("http://127.0.0.1:8501", server)
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, location=location))
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (tmp_path / "nginx.pid").exists():  # written once it listens
                assert process.poll() is None
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}/gnn"
        finally:
            process.terminate()


def test_links_training_downloads_and_uploads_work_under_a_prefix(visitor, proxy):
    app, asked = visitor(proxy, ignore_https_errors=True), []
    app.page.on("request", lambda request: asked.append(request.url))
    app.open("/attention?layer=gat&epochs=8").press("Play")
    app.play_past(8)
    app.settle().go("Playground")
    assert app.click_node("answers", 31).node == "31"
    assert app.page.url.startswith(f"{proxy}/?")

    app.press("Share")
    link = app.page.get_by_role("textbox", name="Link", exact=True).input_value()
    assert link.startswith(proxy)
    app.page.close()

    app = visitor(proxy, ignore_https_errors=True)
    app.page.on("request", lambda request: asked.append(request.url))
    app.open(link.removeprefix(proxy))
    assert (app.epoch, app.node) == (8, "31")
    app.press("Export")
    dialog = app.page.get_by_role("dialog")
    with app.page.expect_download() as download:
        dialog.get_by_test_id("stDownloadButton").get_by_role("button").first.click()
    saved = {"name": "run.zip", "mimeType": "application/zip", "buffer": download.value.path().read_bytes()}
    dialog.locator("input[type=file]").set_input_files(saved)
    expect(app.page.locator(".stage .device")).to_contain_text("saved run")

    app.open("/graph?show.graph-tab=draw")
    expect(app.page.locator("graph-editor .node").first).to_be_visible()
    assert [url for url in asked if url.startswith("http") and not url.startswith(proxy)] == []
