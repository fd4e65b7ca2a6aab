"""The Pooling and Relations pages."""

import pytest
from playwright.sync_api import expect

HEAT = "plot => Array.from(plot.graph.data[0].z, row => Array.from(row))"


def show(app, tab):
    with app.redrawn():
        app.press(tab)
    return app.settle()


@pytest.mark.slow
def test_a_collection_through_every_view_of_pooling(app):
    app.open("/pooling?graph=community-shapes&levels=2&epochs=4&epoch=4&batch_size=64")
    expect(app.card("pool-quality")).to_contain_text("of 40 held-out graphs")
    expect(app.card("pooled-2")).to_contain_text("2 clusters")

    trained = show(app, "Assignments").figure("assignment", HEAT)
    assert all(abs(sum(row) - 1) < 1e-4 for row in trained)
    expect(app.card("sankey")).to_contain_text("Prediction")
    assert app.seek(0).figure("assignment", HEAT) != trained

    show(app, "Collection").card("member-3").click()
    expect(app.card("clustered")).to_contain_text("Graph 3")
    show(app, "Against global pooling")
    expect(app.headline).to_contain_text("On 40 test graphs DiffPool scores")
    expect(app.card("readouts-table").locator("tbody tr")).to_have_count(4)


@pytest.mark.slow
def test_the_toy_can_be_edited_and_a_plain_graph_leads_on(app):
    app.open("/pooling?show.pool.view=toy")
    expect(app.headline).to_have_text(
        "The global sum gives both graphs 0. Pooling the groups first tells them apart: 3 and 30."
    )
    field = app.card("toy-B").get_by_role("textbox")
    for text, where, answer in (("4 | 5, -1", app.headline, "0 and 8"), ("4, x", app.card("toy-B"), "'x' is not")):
        field.fill(text)
        field.press("Enter")
        expect(where).to_contain_text(answer)
    show(app, "Beside Louvain")
    expect(app.card("louvain")).to_contain_text("4 in use, modularity 0.4")

    app.go("Relations")
    expect(app.headline).to_contain_text("one kind of edge")
    app.press("Open Friends and foes")
    expect(app.headline).to_contain_text("100% of “friend” edges stay within a class")


@pytest.mark.slow
def test_friends_and_foes_through_every_view_of_relations(app):
    app.open("/relations?graph=friends-and-foes&layer=rgcn&epochs=25&epoch=25")
    app.card("relation-list").get_by_role("button", name="foe").click()
    expect(app.headline).to_contain_text("edges, 50.0% of all")

    *terms, total = show(app, "A node's messages").figure("terms", HEAT)
    assert len(terms) == 4 and abs(sum(row[0] for row in terms) - total[0]) < 1e-4
    expect(show(app, "Matrices").headline).to_contain_text("“friend” and “foe”")
    expect(show(app, "Do types matter?").headline).to_contain_text("types ignored")
    expect(app.card("removals")).to_contain_text("points")
