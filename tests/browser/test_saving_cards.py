from pathlib import Path
from xml.etree import ElementTree

import pytest


def saved(app, card, item):
    app.card(card).get_by_label("Save this figure").press("Enter")
    with app.page.expect_download() as download:
        app.page.get_by_role("menuitem", name=item).press("Enter")
    return Path(download.value.path()).read_bytes()


def words(svg):
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")}


@pytest.mark.slow
def test_a_curve_is_saved_with_axis_titles_and_a_table_with_its_cells(app):
    app.open("/?graph=karate&layer=gat&epochs=3")
    assert {"epoch", "Loss", "train"} <= words(saved(app, "loss", "SVG"))
    assert saved(app, "loss", "PDF").startswith(b"%PDF")
    app.open("/attention?graph=karate&layer=gat&epochs=3&show.attention.tab=measures")
    assert {"Entropy", "L1 head 1"} <= words(saved(app, "measures", "SVG"))
    assert saved(app, "measures", "CSV").startswith(b"layer,head")
