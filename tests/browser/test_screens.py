import pytest
from playwright.sync_api import expect

SPILLING = "buttons => buttons.filter(b => b.scrollWidth > b.clientWidth + 1).map(b => b.textContent)"


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/pooling", "/relations?graph=friends-and-foes"])
def test_on_a_phone_every_button_is_whole_and_on_the_screen(visitor, path):
    page = visitor(viewport={"width": 390, "height": 844}).open(path).page
    buttons = page.locator(".transport button, .toolbar button, [data-testid=stExpandSidebarButton]")
    assert buttons.count() > 9
    assert buttons.evaluate_all(SPILLING) == []
    for button in buttons.all():
        expect(button).to_be_in_viewport(ratio=0.99, timeout=3000)


def test_a_painted_curve_tells_its_value_when_pointed_at(app):
    app.open("/?epochs=6&epoch=6").card("loss").locator(".plot").hover()
    expect(app.card("loss").locator(".plot.whole")).to_be_visible()
    box = app.card("loss").locator(".nsewdrag").bounding_box()
    app.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=5)
    expect(app.card("loss").locator(".hoverlayer")).to_contain_text("train", timeout=10_000)
