"""No work is lost: to another link, to Clear, or to a restart of the server."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.serving import EXPLORER
from explorer.lessons.library import library
from tests.browser.driver import App, serving


@pytest.fixture
def page(browser):
    """A tab that needs no shared server."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context.new_page()


def click_canvas(app, x, y):
    box = app.page.locator("graph-editor svg").bounding_box()
    app.page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


@pytest.mark.slow
def test_an_open_tab_carries_on_where_it_was_after_the_server_restarts(page, tmp_path, data_dir):
    with serving(EXPLORER, tmp_path / "first") as url:
        app = App(page, url).open("/?depth=3")
        app.choose("Layer", "GAT")
        app.settle().seek(5)
        app.press("Export")  # after a run of the whole page, Streamlit asks nothing of a new connection
        expect(app.page.get_by_role("button", name="run.zip")).to_be_visible()
        app.page.keyboard.press("Escape")
        expect(app.page.get_by_role("dialog")).to_have_count(0)
        app.settle()

    with serving(EXPLORER, tmp_path / "second", port=urlsplit(url).port):
        expect(app.page.locator(".notice")).to_contain_text("The server has restarted")
        assert app.settle().epoch == 5
        assert set(urlsplit(app.page.url).query.split("&")) == {"depth=3", "layer=gat", "epoch=5"}
        epoch = app.page.locator(".stage .epoch b")
        app.press("Step")
        expect(epoch).to_have_text("6")
        app.press("Reset")
        expect(epoch).to_have_text("0")
        app.press("Export")
        expect(app.page.get_by_role("button", name="run.zip")).to_be_visible()
    assert not app.errors
    assert "Traceback" not in (tmp_path / "second").read_text()


@pytest.mark.slow
def test_pins_and_finished_lessons_outlive_another_address_in_their_tab_and_reach_no_other(visitor):
    app = visitor().open("/compare?epochs=3&layer=gin")
    app.press("Pin this run")
    steps = library().lessons["two-labels"].steps
    last_step = f"show.lesson.step={len(steps)}&show.lesson.ran=1&show.lesson.guess=0"
    app.settle().open(f"/?graph={steps[-1].setup.graph}&epochs=3&show.lesson=two-labels&{last_step}")
    app.press("Finish")
    done = app.page.locator(".stage").get_by_text("✓")
    expect(done).to_have_count(1)
    app.open("/lessons?depth=3")
    expect(done).to_have_count(1)
    app.open("/attention")
    expect(app.page.get_by_label("Beside", exact=True)).to_contain_text("GIN")
    assert not visitor().open("/attention").page.get_by_label("Beside", exact=True).count()


@pytest.mark.slow
def test_classes_are_renamed_and_removed_and_clear_keeps_the_last_drawing(app):
    app.open("/graph?show.graph-tab=draw&epochs=2")
    editor = app.page.locator("graph-editor")
    app.press("Clear")
    expect(editor.locator(".node")).to_have_count(0)
    for x in (0.3, 0.7):
        click_canvas(app, x, 0.5)
    for label, x in (("A", 0.3), ("B", 0.7)):
        app.press(label)
        click_canvas(app, x, 0.5)
    expect(app.headline).to_contain_text("2 training nodes")
    app.press("Classes")
    name = editor.get_by_label("Name of class 1")
    name.fill("cats")
    name.press("Enter")
    app.press("Delete class 2")
    expect(app.headline).to_contain_text("Paint a second label")
    app.press("Nodes")
    expect(editor.get_by_label("Label in row 1")).to_have_value("cats")
    expect(editor.get_by_label("Label in row 2")).to_have_value("")

    app.press("Clear")
    expect(app.headline).to_contain_text("Your drawing stays")
    click_canvas(app, 0.5, 0.5)
    expect(app.headline).to_contain_text("1 node")
    app.settle().choose("Graph", "Your drawing")
    expect(editor.locator(".node")).to_have_count(2)
    expect(editor.get_by_label("Label in row 1")).to_have_value("cats")
