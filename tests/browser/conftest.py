import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.serving import EXPLORER, QUIET_CHROMIUM
from tests.browser.driver import App, serving


@pytest.fixture(scope="session")
def server(data_dir, tmp_path_factory):
    """The app's address. GNN_EXPLORER_TEST_URL names one that is already running on this machine."""
    if url := os.environ.get("GNN_EXPLORER_TEST_URL"):
        yield url
        return
    log = tmp_path_factory.mktemp("server") / "log"
    with serving(EXPLORER, log) as url:
        yield url
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), None) or playwright.chromium.executable_path
        if not os.path.exists(path):
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        yield playwright.chromium.launch(
            executable_path=path, args=[*QUIET_CHROMIUM, "--disable-gpu", "--disable-3d-apis"]
        )


@pytest.fixture
def visitor(browser, server):
    """visitor() is a new person in a browser of their own, without WebGL. A script error fails the test."""
    apps = []

    def arrive(base=server, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options)
        apps.append(App(context.new_page(), base))
        return apps[-1]

    yield arrive
    for app in apps:
        app.page.context.close()
    assert not [error for app in apps for error in app.errors]


@pytest.fixture
def app(visitor):
    return visitor()
