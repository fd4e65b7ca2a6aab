"""Inside a layer, as a student uses it."""

import pytest
from playwright.sync_api import expect

LIT_PIXELS = "({ overlay: o }) => o.width && o.getContext('2d').getImageData(0, 0, o.width, o.height).data.some(v => v)"


@pytest.mark.slow
def test_step_through_a_layer_ask_what_if_and_check_one_on_paper(app):
    page = app.open("/layer?layer=gat&node=0&epoch=3").page
    expect(app.headline).to_contain_text("member 0 hears 16 neighbours and itself")
    expect(app.card("flow").locator(".rest")).to_contain_text("7 more")
    box = app.card("flow").bounding_box()
    assert box["y"] + box["height"] <= 768
    assert app.card("flow").locator(".prose").evaluate("e => e.scrollWidth <= e.clientWidth")

    app.press("Step through")
    expect(app.card("equation")).to_contain_text("1 of 9")
    app.press("Next")
    expect(app.card("equation").locator(".symbols .now")).to_have_text("W hu")
    expect(app.card("flow").locator(".heading.now")).to_contain_text("Messages")
    cell = app.card("flow").locator(".vector.t-output i").nth(18)
    cell.click()
    expect(page.get_by_label("Entry", exact=True)).to_have_value("3")
    expect(app.headline).to_contain_text("head 3")
    value = cell.get_attribute("title").split(": ")[1]
    expect(app.card("equation").locator(".numbers .t-output")).to_have_text(value)

    row = app.card("flow").locator(".line[data-node]").last
    row.hover()
    assert app.figure("layer-graph", LIT_PIXELS)
    neighbour = row.get_attribute("data-node")
    page.mouse.move(*app.place_of("layer-graph", neighbour))
    expect(app.card("flow").locator(".line.lit")).to_have_attribute("data-node", neighbour)

    app.press("Model")
    expect(app.headline).to_contain_text("2,370 parameters")  # (34 + 32) × 32 + 2 × (64 + 32) + 66
    trained = app.settle().figure("matrix-0", "plot => plot.graph.data[0].z[0][0]")
    assert app.seek(0).figure("matrix-0", "plot => plot.graph.data[0].z[0][0]") != trained
    app.card("diagram").get_by_text("After").click()
    expect(app.card("matrix-0")).to_contain_text("2 × 32")

    app.press("What if")
    expect(app.card("removed")).to_contain_text("moves by")
    expect(app.card("shuffled")).to_contain_text("does not move")
    page.get_by_label("Add", exact=True).fill("0")
    expect(app.card("changed")).to_contain_text("does not move")

    app.press("Aggregators")
    expect(app.headline).to_have_text("Only sum can tell {1, 2} from {1, 1, 2, 2}.")
    for text, card, says in (("<b>", "right", "'<b>' is not a number"), ("0, 3", "max", "Tells them apart")):
        page.get_by_label("The right node hears").fill(text)
        page.keyboard.press("Enter")
        expect(app.card(card)).to_contain_text(says)

    app.press("On paper")
    expect(app.headline).to_contain_text("comes out as (11, 0)")
    page.get_by_label("W, row 2, column 1").fill("3")
    page.keyboard.press("Enter")
    expect(app.headline).to_contain_text("comes out as (11, 3)")
    app.press("Restore")
    expect(app.headline).to_contain_text("comes out as (11, 0)")
