"""The examples run as they are, each with its server."""

import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import explorer

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BROWSER", "true")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def output_of(script):
    done = subprocess.run([sys.executable, ROOT / "examples" / script], capture_output=True, text=True, timeout=300)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert done.stdout.startswith("GNN Explorer is at http://127.0.0.1:") and "Ctrl-C" not in done.stdout
    return done.stdout


def test_open_a_model():
    assert "weight" in output_of("open_a_model.py")


def test_watch_training():
    output_of("watch_training.py")
    summary = explorer.open_run("graph-classifier.zip").summary()
    assert summary["epochs"] == 30 and summary["test"] > 0.8


def test_the_notebook_shows_the_live_app_once():
    notebook = nbformat.read(ROOT / "examples" / "notebook.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("explorer.explore(model, data)"))
    notebook.cells.append(nbformat.v4.new_code_cell("run"))
    NotebookClient(notebook, timeout=300).execute()
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = ["".join(out.get("data", {}).get("text/html", "") for out in cell.outputs) for cell in code]
    assert [html.count('<iframe src="http://127.0.0.1:') for html in shown] == [0, 1, 0, 0, 1, 1]
    assert "unused-layer" in shown[3] and shown[5] == shown[1] != shown[4]
