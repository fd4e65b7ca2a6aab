"""What the browser does by itself: pages, a picked node, known epochs, and a socket that drops."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_keeping import click_canvas

pytestmark = pytest.mark.slow


class Wiretap:
    """Stands between the stage and its server. It can hold the server's messages back, or cut the line."""

    def __init__(self, page):
        self.frames, self.held, self.runs = 0, None, 0
        page.route_web_socket("**/_stage", self._connect)
        page.on("websocket", lambda socket: "_stcore" in socket.url and socket.on("framesent", self._count_run))

    def _count_run(self, _):
        self.runs += 1

    def _connect(self, line):
        self.line = line
        line.connect_to_server().on_message(self._hear)

    def _hear(self, text):
        self.frames += "html" in json.loads(text)
        if self.held is None:
            self.line.send(text)
        else:
            self.held.append(text)

    def pass_one_on(self, app):
        while not self.held:
            app.page.wait_for_timeout(20)
        self.line.send(self.held.pop(0))


def test_the_menu_changes_the_page_without_streamlit_and_back_and_forward_retrace_it(app):
    tap = Wiretap(app.page)
    app.open("/?epochs=3&epoch=3")
    runs = tap.runs
    app.go("Receptive field").go("Over-smoothing")
    assert tap.runs == runs
    entries = app.page.evaluate("history.length")
    back, forward = app.page.go_back, app.page.go_forward
    way = [back, back, forward, forward, back]
    for move, page in zip(
        way, ["receptive-field", "", "receptive-field", "over-smoothing", "receptive-field"], strict=True
    ):
        with app.redrawn():
            move()
        app.page.wait_for_timeout(500)  # for Streamlit's own run, which must change nothing
        assert app.settle().page.url == f"{app.base}/{page}?epochs=3&epoch=3"
    assert app.page.evaluate("history.length") == entries
    assert app.page.title().startswith("Receptive field")
    expect(app.sidebar.locator("a[aria-current=page]")).to_have_text("Receptive field")

    app.choose("Layer", "GAT")  # Streamlit runs, and stays on the stage's page
    assert app.settle().page.url.startswith(f"{app.base}/receptive-field?") and "layer=gat" in app.page.url
    with app.redrawn():
        app.page.go_back()
    expect(app.sidebar.locator("a[aria-current=page]")).to_have_text("Playground")


def test_a_node_is_shown_before_the_server_answers_and_a_late_frame_does_not_take_it_back(app):
    tap = Wiretap(app.page)
    app.open("/?epochs=3&epoch=3")
    app.page.locator(".stage[data-picks]").wait_for()
    field = app.page.get_by_label("Selected node", exact=True)
    tap.held = []
    for node in (31, 5):
        app.page.mouse.click(*app.place_of("answers", node))
        expect(field).to_have_value(str(node))
    with app.redrawn():
        tap.pass_one_on(app)  # the frame of node 31
    assert app.node == "5"
    tap.pass_one_on(app)
    assert app.settle().node == "5" and "node=5" in app.page.url


def test_known_epochs_are_replayed_with_no_frame_from_the_server(app):
    tap = Wiretap(app.page)
    app.open("/?epochs=4&epoch=4")
    said = {epoch: app.seek(epoch).headline.inner_text() for epoch in range(5)}
    frames = tap.frames
    assert app.seek(2).headline.inner_text() == said[2] and "epoch=2" in app.page.url
    app.press("Reset")
    assert app.settle().headline.inner_text() == said[0]
    app.press("Play")
    app.play_past(4)
    assert app.settle().headline.inner_text() == said[4] and tap.frames == frames
    assert app.seek(1).click_node("answers", 31).epoch == 1 and tap.frames > frames


def test_a_click_made_while_the_socket_is_down_arrives_once_it_is_back(app):
    tap = Wiretap(app.page)
    app.open("/?epochs=4")
    tap.line.close()
    app.press("Step")
    assert app.settle().epoch == 1


def test_a_sidebar_that_lags_behind_the_stage_does_not_undo_what_was_done_there(app):
    held, lines = [], []

    def connect(line):
        line.connect_to_server().on_message(lambda data: held.append(data) if lines else line.send(data))
        held.append(line)

    app.page.route_web_socket("**/_stcore/stream", connect)
    app.open("/graph?show.graph-tab=draw&epochs=2").press("Clear")
    expect(app.headline).to_contain_text("Click the canvas")
    lines.append(held.pop())
    for x, size in ((0.2, "1 node"), (0.5, "2 nodes"), (0.8, "3 nodes")):
        click_canvas(app, x, 0.5)  # each asks Streamlit to run, with the sidebar still on the karate club
        app.page.wait_for_timeout(700)
        assert app.headline.inner_text().startswith(size)
    line = lines.pop()
    for data in held:
        line.send(data)
    expect(app.sidebar.get_by_role("combobox", name="Graph")).to_have_value("Your drawing")
    assert app.settle().headline.inner_text().startswith("3 nodes")
