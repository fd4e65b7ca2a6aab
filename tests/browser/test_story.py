"""A first visit, from the karate club to a molecule."""

import re

import pytest
from playwright.sync_api import expect

COLOURS = "plot => Array.from(plot.nodes[0].marker.color)"
X_RANGE = "plot => plot.graph.layout.xaxis.range"


def test_train_scrub_and_carry_the_run_through_every_view(app):
    app.open()
    expect(app.headline).to_contain_text("Untrained")
    app.choose("Layer", "GAT")
    with app.redrawn():
        app.sidebar.get_by_role("slider", name="Depth").press("ArrowRight")
    app.settle()
    expect(app.card("embeddings")).to_contain_text("layer 3")
    untrained = app.figure("answers", COLOURS)

    app.card("answers").hover()
    app.card("answers").get_by_label("Zoom in").click()
    zoomed = app.figure("answers", X_RANGE)
    app.page.evaluate("window.mounted = [...document.querySelectorAll('.js-plotly-plot .main-svg')]")
    app.press("Play")
    app.play_past(20)
    app.press("Pause")
    paused = app.settle().epoch
    assert app.page.evaluate("mounted.length >= 8 && mounted.every(svg => svg.isConnected)")
    assert app.figure("answers", X_RANGE) == zoomed
    assert app.figure("answers", COLOURS) != untrained
    assert int(re.search(r"(\d+) of 32", app.headline.inner_text())[1]) >= 27
    assert app.figure("loss", "plot => Math.max(...plot.data.map(line => line.x.at(-1)))") >= paused

    app.card("answers").get_by_label("Reset axes").click()
    assert app.seek(0).figure("answers", COLOURS) == untrained
    app.seek(11)
    app.press("Step")
    assert app.settle().epoch == 12
    assert app.click_node("answers", 31).node == "31"

    for page in ("Attention", "Receptive field", "Over-smoothing", "Pooling", "Playground"):
        app.go(page)
        assert (app.epoch, app.node) == (12, "31")
        assert app.page.locator(".stage .main-svg").count()
        assert "layer=gat&depth=3" in app.page.url

    with app.redrawn():
        app.card("reach").click()
    assert "/receptive-field" in app.page.url
    app.press("Reset")
    assert app.settle().epoch == 0


@pytest.mark.slow
def test_cora_is_live_and_mutag_shows_its_clusters(app, real):
    real("pyg/Cora"), real("pyg/MUTAG")
    app.open("/?layer=gat&depth=3")
    app.choose("Graph", "Cora")
    app.settle().press("Play")
    app.play_past(15)
    app.press("Pause")
    epoch = app.settle().epoch
    assert int(re.search(r"(\d+) of 1,000", app.headline.inner_text())[1]) > 600
    assert app.figure("answers", "plot => plot.nodes[0].x.length") == 2708
    node = app.click_node("answers", 1358).node
    for page in ("Attention", "Receptive field", "Over-smoothing"):
        assert (app.go(page).epoch, app.node) == (epoch, node)

    app.choose("Graph", "MUTAG")
    app.settle().choose("Pooling", "DiffPool")
    app.settle().go("Pooling").seek(3)
    assert set(app.figure("clustered", "plot => plot.painted.find(trace => trace.text).text")) == {"", "N", "O"}
    assert app.figure("clustered", "plot => plot.nodes[0].x.length") == 17


def test_a_bad_link_and_a_diverging_loss_are_explained(app):
    app.open("/?graph=/etc/passwd&depth=900&layer=sage&epoch=x")
    expect(app.page.locator(".stage .notice")).to_contain_text("depth cannot be '900'")
    expect(app.card("answers")).to_contain_text("Mr. Hi")
    assert app.page.url.endswith("?layer=sage")

    app.open("/?lr=10&depth=32&activation=none&epoch=30")
    expect(app.page.locator(".stage .notice")).to_contain_text("stopped being a number")
    assert app.epoch < 30


def test_hovering_names_a_node_in_the_dark(visitor):
    app = visitor(color_scheme="dark").open("/?graph=les-miserables")
    assert "dark" in app.page.locator(".stage[data-frame]").get_attribute("class")
    app.page.mouse.move(*app.place_of("answers", 10))
    expect(app.page.locator(".stage-tip")).to_contain_text("Valjean")


def test_the_bar_shows_the_whole_prediction_beside_a_lesson(app):
    whole = "cells => cells.length > 0 && cells.every(cell => cell.scrollWidth <= cell.clientWidth)"
    cells = app.open("/?show.lesson=two-labels").page.locator(".stage .about b")
    assert cells.evaluate_all(whole)
    with app.redrawn():
        app.press("Settings")
    app.settle()
    assert cells.evaluate_all(whole)
