import base64
import gzip
import html
import json
import re
from pathlib import Path

import pytest

import explorer
from explorer.errors import Refusal

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


def frames_of(page):
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'id="frames">([^<]*)', page)[1])))[1:]


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    run = names["again"]
    (frame,) = frames_of((tmp_path / "attention.html").read_text(encoding="utf-8"))
    assert frame["epoch"] == 30 and frame["figures"]
    drawn = [trace for trace in run.figures(epoch=12)["loss"].data if trace.name == "train" and trace.opacity == 1]
    assert list(drawn[0].y) == list(run.curve("train_loss")[:13])


def test_a_run_displays_every_epoch_with_its_own_numbers():
    run = explorer.train("karate", epochs=3)
    frames = frames_of(html.unescape(run._repr_html_()))
    assert (frames[0]["epoch"], frames[-1]["epoch"]) == (0, 3)
    for frame in frames:
        assert f"{round(32 * run.metrics[frame['epoch']]['test'])} of 32" in frame["html"]
    with pytest.raises(Refusal, match="no member called"):
        run.show(node="nobody")
    with pytest.raises(Refusal, match="Choose from"):
        run.show("../cli")
