from streamlit.testing.v1 import AppTest

from explorer import train
from explorer.app.server import engine
from explorer.app.ui import drawing
from explorer.training.registry import Registry


def test_a_model_that_arrives_while_the_wait_is_being_drawn_is_asked_for(monkeypatch):
    registry, untrained = Registry([]), drawing._untrained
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
    monkeypatch.setattr(drawing, "_untrained", slowly)
    monkeypatch.setattr("explorer.app.ui.shell.stage", lambda session: None)
    app = AppTest.from_file(engine.ENTRY_POINT, default_timeout=60).run()
    frame = app.session_state["session"].last_frame.content
    assert not app.exception and "Building the model" in frame["html"] and frame["tick"] is not None
