"""The Graph page: from a blank canvas, and from files, to a trained model."""

import re

import pytest
from playwright.sync_api import expect

EVIL = "<img src=x onerror=window.hacked=1>"
NAMES = ["Ann", "Bo", "=1+1", EVIL, "Eve", "Flo", "Gus", "Hal", "Ida", "Jo"]
PAIRS = [(a, b) for b in range(10) for a in range(b) if a // 5 == b // 5] + [(4, 5)]
EDGES = "Source,Target,Type,Weight\n" + "".join(f"n{a},n{b},Undirected,1\n" for a, b in PAIRS)
NODES = "Id,Label,class,shift\n" + "".join(
    f"n{v},{name},{EVIL if v < 5 else 'blue'},{'abc'[v % 3]}\n" for v, name in enumerate(NAMES)
)


def upload(app, **files):
    payload = [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": data} for name, data in files.items()]
    app.page.locator("input[type=file]").first.set_input_files(payload)


def place(app, x, y):
    box = app.page.locator("graph-editor svg").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(app, start, end):
    app.page.mouse.move(*place(app, *start))
    app.page.mouse.down()
    app.page.mouse.move(*place(app, *end), steps=2)
    app.page.mouse.up()


@pytest.mark.slow
def test_draw_paint_and_train_then_upload_a_gephi_pair_and_train(app):
    app.open("/graph?show.graph-tab=draw&epochs=12&lr=0.05")
    editor, spots = app.page.locator("graph-editor"), [(0.2, 0.3), (0.4, 0.6), (0.6, 0.4), (0.8, 0.7)]
    expect(editor.locator(".node")).to_have_count(34)
    app.press("Clear")
    expect(editor.locator(".node")).to_have_count(0)
    for spot in spots:
        app.page.mouse.click(*place(app, *spot))
    for start, end in zip(spots, spots[1:], strict=False):
        drag(app, start, end)
    places = editor.locator(".node").evaluate_all("nodes => nodes.map(node => node.getAttribute('transform'))")
    for label, spot in (("A", spots[0]), ("B", spots[3])):
        app.press(label)
        app.page.mouse.click(*place(app, *spot))
    expect(app.headline).to_contain_text("4 nodes, 3 edges, 2 training nodes. Training accuracy: 100%")
    app.settle()
    assert app.epoch == 12
    said = editor.locator(".node title").all_text_contents()
    assert (said[0], said[3]) == ("0\nlabel: A\npredicted: A", "3\nlabel: B\npredicted: B")
    assert editor.locator(".node").evaluate_all("nodes => nodes.map(node => node.getAttribute('transform'))") == places

    app.press("Undo")
    expect(editor.get_by_label("Label in row 4")).to_have_value("")
    app.press("Redo")
    expect(editor.get_by_label("Label in row 4")).to_have_value("B")
    editor.get_by_label("Id in row 2").fill(EVIL)
    app.press("Edge list")
    expect(editor.get_by_label("Edge list")).to_have_value(f'source,target\n0,"{EVIL}"\n"{EVIL}",2\n2,3')
    editor.get_by_label("Edge list").fill(editor.get_by_label("Edge list").input_value() + "\n3,Zed")
    app.press("Use these edges")
    expect(app.headline).to_contain_text("5 nodes, 4 edges, 2 training nodes")
    expect(editor.locator(".node text").nth(1)).to_have_text(EVIL[:16])

    app.press("Upload")
    upload(app, edges=EDGES.encode(), nodes=NODES.encode())
    expect(app.headline).to_contain_text("10 nodes, 21 edges, 3 features and 2 classes")
    app.page.get_by_label("Use of shift in nodes").select_option("not used")
    expect(app.headline).to_contain_text("structural features")
    app.settle().seek(12)
    expect(app.headline).to_contain_text("Held-out accuracy: 100%")

    upload(app, photo=b"\x89PNG\r\n\x1a\n" + bytes(64))
    expect(app.page.locator(".stage .notice")).to_contain_text(re.compile("photo.csv is a picture"))
    expect(app.headline).to_contain_text("10 nodes, 21 edges")
    assert app.settle().epoch == 12
    assert app.page.evaluate("window.hacked") is None


def test_a_hostile_name_stays_text_in_figures_and_downloads(app):
    app.open("/graph?show.graph-tab=upload")
    upload(app, edges=EDGES.encode(), nodes=NODES.encode())
    expect(app.card("upload-nodes")).to_contain_text(EVIL)
    app.press("Describe")
    expect(app.card("balance")).to_contain_text(EVIL)
    app.settle()
    app.page.mouse.move(*app.place_of("graph", 3))
    expect(app.page.locator(".stage-tip")).to_contain_text(EVIL)
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Nodes CSV").click()
    assert f"n2,'=1+1,{EVIL}" in download.value.path().read_text()

    app.click_node("graph", 3).press("Augment")
    app.page.get_by_label("Cycle counts").check()
    expect(app.headline).to_have_text(f"{EVIL} gains 3-cycles 6, 4-cycles 12, 5-cycles 12, 6-cycles 0.")
    assert app.page.locator("img[src=x]").count() == 0 and app.page.evaluate("window.hacked") is None


def test_a_table_that_fits_two_shapes_is_read_as_the_visitor_chooses(app):
    app.open("/graph?show.graph-tab=upload")
    upload(app, star=b"4 3\n1 2\n1 3\n1 4\n")
    expect(app.headline).to_contain_text("How should this table be read?")
    expect(app.card("upload-file").locator("tr")).to_have_count(4)
    app.page.get_by_label("Read as").select_option("counted-edges")
    expect(app.headline).to_contain_text("4 nodes, 3 edges")
    app.page.get_by_label("Read as").select_option("edges")
    expect(app.headline).to_contain_text("4 nodes, 4 edges")


@pytest.mark.slow
def test_a_generated_graph_travels_in_its_link(app):
    app.open("/graph?graph=ring:nodes=12&show.graph-tab=generate")
    app.page.get_by_role("slider", name="Nodes").press("ArrowRight")
    expect(app.headline).to_contain_text("Ring has 13 nodes, 13 edges")
    expect(app.page).to_have_url(re.compile("graph=ring:.*nodes%3D13"))
