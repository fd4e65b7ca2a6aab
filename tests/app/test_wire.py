import base64
import json

import numpy as np

from explorer.app.ui.wire import FRAMES_KEPT, Wire

POSITIONS = np.arange(100, dtype=np.float32)


def frame(wire, shade):
    figure = {"x": POSITIONS, "shade": np.full(100, shade), "low": float("nan"), "n": np.int64(3)}
    return json.loads(wire.pack({"figures": {"graph": figure}}))


def test_only_what_changed_since_the_last_frames_is_sent():
    wire = Wire()
    first = frame(wire, 0.0)
    figure = json.loads(first["chunks"][first["figures"]["graph"]["$"]])
    positions = figure["x"]["$"]
    assert base64.b64decode(json.loads(first["chunks"][positions])["data"]) == POSITIONS.tobytes()
    assert (figure["low"], figure["n"]) == (None, 3)

    assert not frame(wire, 0.0)["chunks"]
    changed = frame(wire, 2.0)
    assert len(changed["chunks"]) == 2 and positions in changed["uses"] and positions not in changed["chunks"]
    for _ in range(FRAMES_KEPT):
        wire.pack({"figures": {}})
    assert positions in frame(wire, 2.0)["chunks"]
