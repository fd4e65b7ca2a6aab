import networkx as nx
import pytest
from playwright.sync_api import expect


def heard(node, hops):
    return len(nx.ego_graph(nx.karate_club_graph(), node, hops))


def test_a_click_moves_the_field_and_edits_it(app):
    app.open("/receptive-field?epoch=5").click_node("rings", 16)
    expect(app.headline).to_contain_text(f"After 2 layers, member 16 can hear {heard(16, 2)} of 34")
    app.press("Grow")
    expect(app.headline).to_contain_text("After 5 layers (the model has 2), member 16 can hear 34 of 34")
    app.settle().press("Does reach")
    expect(app.headline).to_contain_text(f"Member 16 can hear {heard(16, 2)} nodes")

    app.settle().press("Two nodes")
    app.settle().click_node("fields", 26)
    expect(app.headline).to_contain_text("member 16 and member 26 share 34 of the 34")

    app.press("What if")
    app.settle().press("Undo all")
    app.settle().click_node("edited", 25)
    expect(app.headline).to_contain_text("Blanking member 25 moves the output")
    dot = "({ nodes: [, dots] }, pixel) => pixel(dots.x[0], dots.y[0])"
    app.page.mouse.click(*app.figure("edited", dot))
    expect(app.card("edits")).to_contain_text("cut 5 – 16")


@pytest.mark.slow
def test_a_small_sweep_with_a_remedy(app):
    app.open("/over-smoothing?epochs=10&show.smooth.case=propagation&show.layer=64")
    expect(app.headline).to_contain_text("collapsed")
    app.press("Depth sweep")
    app.settle().press("4")
    app.settle().press("1")
    app.settle().page.get_by_label("Residual", exact=True).check()
    app.press("Train 6 runs")
    expect(app.page.locator(".stage .toolbar")).to_contain_text("6 of 6 runs")
    app.settle()
    for key in ("test", "train", "alike", "gradient"):
        lines = app.figure(key, "plot => plot.data.filter(t => t.name).map(t => [t.name, ...t.x])")
        assert lines == [["Plain", 1, 2, 4], ["Residual", 1, 2, 4]]
