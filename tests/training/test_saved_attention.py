"""Attention did not always read self_loops and self_message. Runs saved with them, then and now, open as they were."""

import io
import json
import zipfile

import numpy as np

from explorer import train
from explorer.analysis.view import view_of
from explorer.training import saved

APART = {"self_loops": False, "self_message": "concat"}


def assert_opens_as(data, run):
    opened = saved.from_bytes(data)
    assert opened.experiment == run.experiment
    np.testing.assert_array_equal(view_of(opened, 2).outputs, view_of(run, 2).outputs)


def test_a_run_of_version_1_is_the_model_that_ignored_them():
    run, rewritten = train("karate", layer="gat", epochs=2, device="cpu"), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved.to_bytes(run))) as new, zipfile.ZipFile(rewritten, "w") as old:
        header = json.loads(new.read("run.json"))
        header |= {"version": 1, "settings": header["settings"] | APART}
        for name in new.namelist():
            old.writestr(name, json.dumps(header) if name == "run.json" else new.read(name))
    assert_opens_as(rewritten.getvalue(), run)


def test_a_run_saved_now_keeps_them():
    run = train("karate", layer="gat", epochs=2, device="cpu", **APART)
    assert run.experiment.own_message and not run.experiment.loops
    assert_opens_as(saved.to_bytes(run), run)
