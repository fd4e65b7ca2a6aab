import csv
import io

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
CAPTIONS = "plot => plot.painted.filter(trace => trace.meta?.caption === 'selected').map(trace => trace.text[0])"
COVERED_BY_SAVE = """() => [...document.querySelectorAll(".take")].flatMap((button) => {
  const a = button.getBoundingClientRect();
  const touches = (b) =>
    b.width && a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const others = button.parentElement.querySelectorAll("h3, .note, footer, .plot");
  return [...others].filter((other) => touches(other.getBoundingClientRect())).map((other) => other.textContent);
})"""


def field(app):
    return app.page.get_by_role("combobox", name="Selected node", exact=True)


def options(app):
    return app.page.locator(".search [role=option]")


def test_a_node_is_found_by_keyboard_and_named_everywhere(app):
    app.open("/?graph=les-miserables")
    field(app).click()
    expect(options(app)).to_have_count(77)
    expect(options(app).first).to_have_text("Anzelma")

    app.page.keyboard.type("THÉNARD")
    expect(options(app)).to_have_text(["Thenardier", "MmeThenardier"])
    app.page.keyboard.press("ArrowDown")
    expect(field(app)).to_have_attribute("aria-activedescendant", options(app).last.get_attribute("id"))
    app.page.keyboard.press("Enter")
    assert app.settle().node == "MmeThenardier" and not options(app).count()
    assert app.figure("answers", CAPTIONS) == app.figure("embeddings", CAPTIONS) == ["MmeThenardier"]
    told = app.figure("answers", "({ nodes: [t] }) => t.meta.tips[0].values[t.hovertext.indexOf('MmeThenardier')]")
    expect(app.page.locator(".about b").last).to_contain_text(told)

    field(app).fill("javert")
    app.page.keyboard.press("Escape")
    assert app.settle().node == "MmeThenardier"
    field(app).fill("valj")
    app.page.keyboard.press("Enter")  # sooner than the list
    assert app.settle().node == "Valjean"
    field(app).fill("<b>nobody")
    app.page.keyboard.press("Enter")
    assert app.settle().node == "Valjean"
    expect(app.page.locator(".stage .notice")).to_contain_text("called '<b>nobody'")

    app.card("answers").hover()
    app.card("answers").get_by_role("button", name="Save this figure").click()
    with app.page.expect_download() as download:
        app.page.get_by_role("menuitem", name="Data as CSV").click()
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text())))
    assert list(rows[0])[-1] == "name" and rows[10]["name"] == "Valjean"


@pytest.mark.slow
def test_a_large_graph_is_searched_while_it_trains(app):
    app.open("/?graph=grid:rows=20,columns=20&epochs=5000").press("Play")
    field(app).fill("39")
    expect(options(app)).to_have_text(["39", *map(str, range(390, 400)), "139", "239", "339"])
    app.page.keyboard.press("ArrowDown")
    app.play_past(app.epoch + 3)
    expect(app.page.locator(".search [aria-selected=true]")).to_have_text("390")
    expect(field(app)).to_have_value("39")
    options(app).last.click()
    app.press("Pause")
    assert app.settle().node == "339"


@pytest.mark.slow
def test_the_bar_holds_long_labels_and_a_useful_slider_at_any_width(app):
    page = app.open("/?graph=les-miserables").page
    for width in (1366, 1181, 1024, 861, 390):
        page.set_viewport_size({"width": width, "height": 768})
        for part in page.locator(".transport > :is(.button, .control, .about, input)").all():
            expect(part).to_be_in_viewport(ratio=0.99, timeout=15_000)
        assert page.get_by_role("slider", name="Epoch", exact=True).bounding_box()["width"] >= 150


@pytest.mark.slow
def test_on_a_phone_nothing_is_under_a_save_button_and_the_closed_sidebar_takes_no_focus(visitor):
    page = visitor(**PHONE).open("/").page
    assert page.locator(".take").count() > 4 and page.evaluate(COVERED_BY_SAVE) == []
    for _ in range(4):
        page.keyboard.press("Tab")
        assert not page.evaluate("Boolean(document.activeElement.closest('[data-testid=stSidebar]'))")
    page.get_by_test_id("stExpandSidebarButton").tap()
    expect(page.get_by_role("link", name="Attention", exact=True)).to_be_in_viewport()
