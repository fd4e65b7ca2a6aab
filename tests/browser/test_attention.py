"""The Attention page, as a student uses it."""

import re

import pytest
from playwright.sync_api import expect


def test_click_a_node_and_switch_a_head_off(app):
    app.open("/attention?graph=informants&layer=gat&epoch=40&show.attention-zoom=graph")
    expect(app.headline).to_contain_text("even attention would give 14%")
    assert app.page.evaluate("document.querySelector('.stage .rows').getBoundingClientRect().bottom <= innerHeight")

    assert app.click_node("enlarged", 14).node == "14"
    senders = app.card("senders")
    expect(senders).to_contain_text("Whom node 14 hears")
    expect(senders.locator("tbody tr")).to_have_count(7)
    weights = [float(text) for text in senders.locator("tbody td:nth-child(3)").all_inner_texts()]
    assert sum(weights) == pytest.approx(1, abs=0.035)
    assert "★" in senders.locator("tbody th").nth(weights.index(max(weights))).inner_text()

    app.card("head-1").click()
    expect(app.card("enlarged").locator("h3")).to_have_text("Head 2")
    app.page.get_by_label("Head 2 on").uncheck()
    expect(app.headline).to_contain_text(re.compile(r"With head 2 off, test accuracy .* of 300 predictions change"))
    expect(senders.locator("tbody td:nth-child(3)").first).to_have_text("–")
    assert "show.attention-off=1.2" in app.settle().page.url

    app.page.get_by_label("Every head even").check()
    app.press("What if")
    expect(app.headline).to_contain_text(re.compile(r"3 heads made even, test accuracy goes from \d+% to [1-5]\d%"))
    expect(app.card("changes").locator("tbody tr")).to_have_count(40)
    app.press("Restore heads")
    expect(app.page.get_by_label("Head 2 on")).to_be_checked()
    assert app.settle().epoch == 40 and "attention-off" not in app.page.url


@pytest.mark.slow
def test_the_playgrounds_thumbnail_opens_its_own_head(app):
    app.open("/?layer=gat&epochs=10&epoch=10")
    head = app.card("attention").locator("footer").inner_text().partition(":")[0]
    assert head != "Layer 1, head 1"
    app.card("attention").get_by_role("button", name="Open →").click()
    expect(app.card("enlarged").locator("h3")).to_have_text(head)


@pytest.mark.slow
def test_one_button_leads_to_heads_that_differ(app):
    app.open("/attention?depth=3&epochs=2")
    app.press("See heads that differ")
    app.play_past(60)
    expect(app.headline).to_contain_text("Head 1 prefers senders with “who”")
    app.settle().press("Measures")
    expect(app.card("measures")).to_contain_text("“when”")


@pytest.mark.slow
def test_global_attention_is_a_matrix_with_distances(app):
    app.open("/attention?graph=communities&layer=gps&depth=1&epochs=2&show.attention.tab=matrix")
    expect(app.headline).to_contain_text("hops away")
    expect(app.card("distances")).to_be_visible()
    app.press("Cluster")
    expect(app.card("matrix").locator("footer")).to_contain_text("cluster 1")


@pytest.mark.slow
def test_fixed_weights_lead_to_every_view_of_attention(app):
    app.open("/attention?epochs=3&heads=2")
    expect(app.headline).to_contain_text("GCN has no attention")
    app.press("Use GAT")
    app.play_past(3)
    for view, card in (
        ("Matrix", "matrix"),
        ("Measures", "overlap"),
        ("Rollout", "paths"),
        ("All layers", "all-heads"),
    ):
        app.settle().press(view)
        expect(app.card(card)).to_be_visible()
    app.settle().click_node("all-heads", "'2.2'")
    expect(app.card("enlarged").locator("h3")).to_have_text("Layer 2, head 2")
