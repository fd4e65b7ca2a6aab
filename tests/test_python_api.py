import html
import re
from pathlib import Path

import pytest

import explorer
from explorer.errors import Refusal
from tests.app.recorded import Recorded

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    run = names["again"]
    page = Recorded(tmp_path / "attention.html")
    first = page.value(page.contents["run"])["views"][0]
    assert list(first["frames"]) == ["30"] and "Whom member 33 hears" in page.markup(first["frames"]["30"])
    assert len(first["moves"]["attention-head"]) == 4
    drawn = [trace for trace in run.figures(epoch=12)["loss"].data if trace.name == "train" and trace.opacity == 1]
    assert list(drawn[0].y) == list(run.curve("train_loss")[:13])


def test_a_run_displays_every_epoch_with_its_own_numbers(tmp_path):
    run = explorer.train("karate", epochs=3)
    (tmp_path / "shown.html").write_text(html.unescape(run._repr_html_()), encoding="utf-8")
    page = Recorded(tmp_path / "shown.html")
    frames = page.value(page.contents["run"])["views"][0]["frames"]
    assert sorted(frames) == list("0123")
    for epoch, frame in frames.items():
        assert f"{round(32 * run.metrics[int(epoch)]['test'])} of 32" in page.markup(frame)
    with pytest.raises(Refusal, match="no member called"):
        run.show(node="nobody")
    with pytest.raises(Refusal, match="Choose from"):
        run.show("../cli")
