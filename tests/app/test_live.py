from streamlit.testing.v1 import AppTest

from explorer import train
from explorer.app.server import engine
from explorer.app.ui import live
from explorer.training.registry import Registry


def test_a_model_that_arrives_while_the_wait_is_being_drawn_is_asked_for(monkeypatch):
    registry, frames, untrained = Registry([]), [], live._untrained
    run = train("karate", epochs=1, device="cpu")
    metrics, run.metrics = run.metrics, []

    def slowly(visit, headline):
        run.metrics = metrics
        return untrained(visit, headline)

    monkeypatch.setattr(registry, "want", lambda *_, **__: run)
    monkeypatch.setattr(registry, "resume", lambda *_: run)
    monkeypatch.setattr(registry, "wait", lambda *_: False)
    (ready := engine.Future()).set_result(registry)
    monkeypatch.setattr(engine, "start", lambda: ready)
    monkeypatch.setattr("explorer.app.session.reloads._component", lambda: lambda **_: None)
    monkeypatch.setattr(live, "_untrained", slowly)
    monkeypatch.setattr(live, "stage", lambda markup, _, tick, idle, query: frames.append((markup, tick)))
    assert not AppTest.from_file(engine.ENTRY_POINT, default_timeout=60).run().exception
    markup, tick = frames[0]
    assert "Building the model" in markup and tick is not None
