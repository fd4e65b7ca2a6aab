"""A phone and a tablet, used with fingers."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

FINGERS = {"has_touch": True, "is_mobile": True}
X_RANGE = "plot => plot.graph.layout.xaxis.range"
SCROLLED = "document.querySelector('[data-testid=stMain]').scrollTop"


def swipe(page, start, end, steps=8):
    screen = page.context.new_cdp_session(page)
    for step in range(steps + 1):
        x, y = (a + (b - a) * step / steps for a, b in zip(start, end, strict=True))
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_on_a_phone_one_taps_scrubs_searches_saves_and_scrolls(visitor):
    app = visitor(viewport={"width": 390, "height": 844}, **FINGERS).open("/?graph=les-miserables&epochs=10")
    page = app.page
    page.get_by_role("button", name="Play", exact=True).tap()
    app.play_past(10)
    bar = app.settle().page.get_by_role("slider", name="Epoch", exact=True).bounding_box()
    height = bar["y"] + bar["height"] / 2
    swipe(page, (bar["x"] + bar["width"] - 7, height), (bar["x"] + bar["width"] / 2, height))
    assert app.settle().epoch == 5

    x, y = app.place_of("answers", 0)
    page.touchscreen.tap(x - 6, y + 8)  # a finger is not exact
    assert app.settle().node == "Napoleon"

    page.get_by_label("Selected node", exact=True).tap()
    page.keyboard.type("cos")
    expect(page.locator(".search [role=option]")).to_have_count(1)
    expect(page.locator(".search [role=listbox]")).to_be_in_viewport(ratio=1)
    page.get_by_role("option", name="Cosette").tap()
    assert app.settle().node == "Cosette"

    app.card("answers").get_by_label("Save this figure").tap()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="PNG image").tap()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    before, (x, y) = app.figure("answers", X_RANGE), app.place_of("answers", 10)
    swipe(page, (x, y), (x, y - 150))  # the picture fills the screen, so it must not trap the finger
    page.wait_for_function(f"{SCROLLED} > 50", timeout=20_000)
    assert app.figure("answers", X_RANGE) == before and app.settle().node == "Cosette"


def test_on_a_tablet_one_draws_with_a_finger(visitor):
    app = visitor(viewport={"width": 1180, "height": 820}, **FINGERS).open("/graph?show.graph-tab=draw")
    editor = app.page.locator("graph-editor")
    expect(editor.locator(".node")).to_have_count(34)
    app.press("Clear")
    expect(editor.locator(".node")).to_have_count(0)
    box = editor.locator("svg").bounding_box()
    spots = [(box["x"] + share * box["width"], box["y"] + box["height"] / 2) for share in (0.3, 0.7)]
    for spot in spots:
        app.page.touchscreen.tap(*spot)
    swipe(app.page, *spots)
    expect(app.headline).to_contain_text("2 nodes, 1 edge")
