import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_from_a_mistake_to_its_explanation(app):
    app.open("/explain?graph=communities&layer=gat&show.explain.tab=mistakes")
    with app.redrawn():
        app.card("confusion").locator("button:enabled").first.click()
    expect(app.card("items").locator("h3")).to_contain_text("called")
    row = app.card("items").locator("tbody tr").first
    name = row.locator("td").first.inner_text()
    row.click()
    expect(app.card("method-attention")).to_be_visible(timeout=60_000)
    expect(app.headline).to_contain_text(name)
    app.press("What would change it?")
    expect(app.card("before")).to_be_visible(timeout=60_000)
    assert not app.errors
