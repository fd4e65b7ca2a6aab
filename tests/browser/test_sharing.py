import csv
import io
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

import explorer
from explorer.graphs.graph import Labels
from explorer.training.run import Run
from explorer.training.saved import to_bytes
from explorer.training.trainer import Trainer

NODES = "plot => [plot.nodes[0].marker.color, ...plot.nodes[0].meta.tips.map(tip => Array.from(tip.values))]"
CURVES = "plot => plot.data.filter(trace => trace.opacity === 1).map(trace => Array.from(trace.y))"


def numbers(app):
    return app.headline.inner_text(), app.epoch, app.node, app.figure("answers", NODES), app.figure("loss", CURVES)


def button(app, name):
    return app.page.get_by_role("button", name=name, exact=True)


def downloaded(app, action):
    with app.page.expect_download() as download:
        action()
    return download.value.path().read_bytes()


def taken(app, card, item):
    app.card(card).get_by_label("Save this figure").press("Enter")
    return downloaded(app, lambda: app.page.get_by_role("menuitem", name=item).press("Enter"))


def open_saved(app, content):
    app.press("Export")
    file = {"name": "run.zip", "mimeType": "application/zip", "buffer": content}
    app.page.get_by_role("dialog").locator("input[type=file]").set_input_files(file)
    expect(app.page.locator(".stage .device")).to_contain_text("saved run")
    return app.settle()


def test_a_link_shows_the_same_numbers_in_a_new_browser_and_embeds(visitor):
    one = visitor().open("/?layer=sage&epochs=8&seed=3").seek(6).click_node("answers", 5)
    one.press("Share")
    link, frame = (one.page.get_by_label(name, exact=True).input_value() for name in ("Link", "Embed"))
    assert link == f"{one.base}/?layer=sage&epochs=8&seed=3&epoch=6&node=5"
    other = visitor(base="").open(link)
    assert numbers(other) == numbers(one)

    other.page.goto(f"{one.base}/_stcore/health".replace("127.0.0.1", "localhost"))  # a page of another origin
    other.page.evaluate("frame => (document.body.innerHTML = frame)", frame)
    embedded = other.page.frame_locator("iframe")
    expect(embedded.locator(".presenting .headline")).to_have_text(one.headline.inner_text())
    expect(embedded.get_by_test_id("stSidebar")).to_be_hidden()
    embedded.locator(".play").press("PageDown")
    expect(embedded.locator(".epoch b")).to_have_text("7")


@pytest.mark.slow
def test_a_run_saved_elsewhere_shows_its_own_numbers_to_its_visitor_alone(visitor):
    """This server has never trained it, as after a restart. Its loss is marked, so a retrained run would show."""
    run = explorer.train("karate", epochs=6, seed=41, device="cpu")
    honest = run.curve("train_loss").tolist()
    run.metrics[2]["train_loss"] = 0.125
    one = open_saved(visitor().open(), to_bytes(run, "epoch=4&node=9"))
    before = numbers(one)
    assert before[1:3] == (4, "9") and before[4][0] == run.curve("train_loss")[:5].tolist()
    assert np.allclose(visitor(base="").open(one.page.url).figure("loss", CURVES)[0], honest[:5], atol=1e-5)
    one.page.reload()
    assert numbers(one.settle()) == before


@pytest.mark.slow
def test_an_unfinished_run_on_a_private_graph_survives_a_reload_carries_on_and_is_exported(app, tmp_path):
    karate = explorer.load_graph("karate")
    labels = Labels(karate.node_labels.values, ("=1+1", "</script><b>"))
    whole = explorer.train(replace(karate, name="Private", node_labels=labels, recipe=None), epochs=5, device="cpu")
    run = Run(whole.graph, whole.experiment)
    run.add(Trainer(run.graph, run.experiment, torch.device("cpu")).advance(2, checkpoint=True))
    open_saved(app.open(), to_bytes(run))
    assert app.page.url.startswith(f"{app.base}/?graph=own")
    app.page.reload()
    app.settle().press("Play")
    app.play_past(5)
    assert np.allclose(app.settle().figure("loss", CURVES)[0], whole.curve("train_loss"), atol=1e-5)
    rows = list(csv.DictReader(io.StringIO(taken(app, "answers", "CSV").decode())))
    assert len(rows) == 34 and {row["true"] for row in rows} == {"'=1+1", "</script><b>"}

    headline = app.headline.inner_text()
    app.press("Share")
    button(app, "Save the run…").click()
    (tmp_path / "run.zip").write_bytes(downloaded(app, button(app, "run.zip").click))
    assert explorer.open_run(tmp_path / "run.zip").finished
    assert "nodes.csv" in zipfile.ZipFile(io.BytesIO(downloaded(app, button(app, "tables.zip").click))).namelist()
    code = zipfile.ZipFile(io.BytesIO(downloaded(app, button(app, "code.zip").click)))
    assert code.namelist() == ["train.py", "train.ipynb", "graph.npz", "weights.safetensors"]
    app.page.get_by_text("Read train.py").click()
    expect(app.page.get_by_test_id("stCode")).to_contain_text("EPOCHS = 5")
    button(app, "Record").click()
    (tmp_path / "training.html").write_bytes(downloaded(app, button(app, "training.html").click))
    app.page.context.set_offline(True)
    app.page.goto((tmp_path / "training.html").as_uri())
    app.page.locator("body[data-epoch='5'] .main-svg").first.wait_for()
    expect(app.headline).to_have_text(headline)
    expect(app.card("answers")).to_contain_text("</script><b>")


@pytest.mark.slow
def test_a_graph_painted_on_the_canvas_is_exported_as_it_looks(app, tmp_path):
    app.open("/?graph=grid:rows=13,columns=13&epochs=1")
    assert app.figure("answers", "plot => plot.painted.length")
    screen = Image.open(io.BytesIO(app.card("answers").screenshot())).convert("RGB")
    picture = Image.open(io.BytesIO(taken(app, "answers", "PNG"))).convert("RGB")
    small = picture.reduce(round(picture.width / screen.width)).crop((0, 0, *screen.size))
    seen, saved = (np.asarray(image.reduce(6), dtype=float)[1:-1, 1:-1].ravel() for image in (screen, small))
    assert np.corrcoef(seen, saved)[0, 1] > 0.95

    svg = ElementTree.fromstring(taken(app, "answers", "SVG"))
    assert len(svg.findall(".//{*}path")) > 169 and "Predictions" in [text.text for text in svg.findall("{*}text")]
    (tmp_path / "figure.html").write_bytes(taken(app, "answers", "HTML"))
    app.page.goto((tmp_path / "figure.html").as_uri())
    app.page.wait_for_function("document.querySelector('.plot canvas')?.width > 1000")
