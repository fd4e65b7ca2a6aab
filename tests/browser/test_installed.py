"""The built wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from explorer.app.lenses.catalog import listed_pages
from tests.browser.driver import serving

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_serves_every_page_cold_under_plain_streamlit(visitor, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    pages = listed_pages(None)
    assert len(list((site / "explorer" / "pages").glob("*.py"))) == len(list((ROOT / "pages").glob("*.py")))

    entry = site / "explorer" / "app" / "main.py"
    command = [sys.executable, "-m", "streamlit", "run", entry, "--server.address=127.0.0.1", "--server.headless=true"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    with serving([*command, "--server.port"], tmp_path / "log", cwd=tmp_path, env=environment) as url:
        app = visitor(url)
        for name in pages:
            app.open("/?epoch=3" if name == "playground" else f"/{name}?epoch=3")
            assert app.page.title() == f"{pages[name].title} · GNN Explorer"
            assert app.epoch == 3 and app.page.locator(".stage .card").count()
    assert "Traceback" not in (tmp_path / "log").read_text()
