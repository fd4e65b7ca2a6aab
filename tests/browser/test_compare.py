import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_from_nothing_pinned_to_two_runs_on_one_slider(app):
    app.open("/compare?epochs=6&show.compare.seeds=3").press("GCN beside GAT")
    expect(app.page.locator(".stage .toolbar")).to_contain_text("9 of 9 runs")
    expect(app.headline).to_contain_text("the noise")
    expect(app.card("scores").locator("tbody tr")).to_have_count(2)
    expect(app.card("disagree")).to_contain_text("of 34 members")

    app.press("Playground")
    app.play_past(6)
    app.settle().seek(3)
    expect(app.card("a-said")).to_contain_text("GCN epoch 3")
    expect(app.card("b-said")).to_contain_text("GAT epoch 3")
    assert app.click_node("b-answers", 16).node == "16"

    app.page.get_by_label("Beside", exact=True).select_option("")
    expect(app.card("answers")).to_be_visible()
