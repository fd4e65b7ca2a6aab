import pytest
from streamlit.testing.v1 import AppTest

from explorer import train
from explorer.app.server import engine
from explorer.app.ui import drawing
from explorer.training.registry import Registry
from tests.app.stages import Stage, use_registry
from tests.lessons.student import AtOnce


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


@pytest.fixture(scope="module")
def registry():
    return AtOnce()


@pytest.fixture
def stage(registry, monkeypatch):
    use_registry(monkeypatch, registry)
    return Stage("receptive-field", epochs=4, epoch=4)


def test_streamlit_runs_only_when_what_is_around_the_stage_changes(stage):
    for key, value in [("node", 3), ("epoch", 2), ("page", "over-smoothing"), ("page", "nowhere")]:
        assert "rerun" not in stage.send(key, value)
    assert stage.frame["page"] == "over-smoothing"
    for key, value in [("page", "graph"), ("page", "attention"), ("switch Use GAT", ""), ("share", "")]:
        assert stage.send(key, value)["rerun"]
        stage.run_script()
    assert "rerun" not in stage.frame


def test_a_lesson_goes_from_step_to_step_without_streamlit(registry, monkeypatch):
    use_registry(monkeypatch, registry)
    stage = Stage(show_lesson="over-smoothing")
    stage.run_script()
    assert "rerun" not in stage.send("lesson.go", 1) and stage.frame["page"] == "layer"
    assert stage.send("lesson.settings")["rerun"]


def test_a_replayed_epoch_moves_the_playhead_and_draws_nothing(stage):
    frame = stage.frame
    assert stage.send("epoch", 1)["replay"]["scene"] == frame["replay"]["scene"]
    showing = stage.session.showing
    answer = stage.send("replayed", f"{frame['replay']['scene']} 4 false")
    assert "html" not in answer and answer["query"] == frame["query"] and stage.session.showing is showing
    assert "Epoch <b>4</b>" in stage.send("node", 2)["html"]


@pytest.mark.parametrize("value", ["{scene} 1 false", "", "x y z"])
def test_a_replay_of_another_scene_is_answered_with_the_true_frame(stage, value):
    scene = stage.frame["replay"]["scene"]
    stage.send("node", 5)
    assert "Epoch <b>4</b>" in stage.send("replayed", value.format(scene=scene))["html"]


def test_the_arrays_keep_their_name_from_node_to_node_but_not_from_epoch_to_epoch(stage):
    picks = stage.frame["picks"]
    assert stage.send("arrays")["picks"] == picks and "arrays" in stage.messages[-1].figures.names
    assert stage.send("node", 5)["picks"] == picks != stage.send("epoch", 1)["picks"]
    assert stage.send("play", "true")["picks"] is None


def test_a_fault_is_handed_to_streamlit_and_the_stage_goes_on(stage):
    with pytest.raises(TypeError):
        stage.send("take", "7")
    assert stage.messages[-1].content == {"rerun": True, "handled": stage.session.handled}
    stage.session.fault = None
    assert stage.send("node", 5)["plan"]["node"] == 5
