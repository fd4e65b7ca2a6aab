from concurrent.futures import Future

from streamlit.testing.v1 import AppTest

from explorer.app.server import engine


def test_the_passcode_guards_a_deep_link_and_then_leads_to_it(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_PASSCODE", "graphs")
    monkeypatch.setattr(engine, "start", Future)  # the engine never gets ready
    monkeypatch.setattr("explorer.app.session.reloads._component", lambda: lambda **_: None)
    monkeypatch.setattr("explorer.app.ui.shell.stage", lambda session: None)
    app = AppTest.from_file(engine.ENTRY_POINT, default_timeout=60)
    app.query_params.update(layer="gat", epoch="7")
    for typed in ("wrong", "graphs"):
        app.run()
        assert not app.exception and "visit" not in app.session_state and not app.sidebar.selectbox
        app.text_input[0].set_value(typed)
        app.button[0].click()
    visit = app.run().session_state["visit"]
    assert (visit.experiment.layer, visit.playhead.epoch) == ("gat", 7) and app.sidebar.selectbox


def test_streamlit_finds_no_pages_of_its_own_beside_the_entry_point():
    """It would answer a cold server's first deep link with "Page not found"."""
    assert not engine.ENTRY_POINT.with_name("pages").exists()
