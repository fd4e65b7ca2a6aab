import re

from playwright.sync_api import expect


def tab(app, name):
    with app.redrawn():
        app.press(name)
    return app.settle()


def test_a_student_cuts_the_graph_finds_a_mistake_and_tries_another_graph(app):
    app.open("/tasks?graph=communities&epochs=20")
    expect(app.headline).to_contain_text("always sees the whole graph")
    tab(app, "Inductive")
    expect(app.headline).to_contain_text(re.compile(r"cuts \d+ of \d+ edges"))
    expect(app.card("phase-train")).to_contain_text("36 nodes")
    with app.redrawn():
        app.page.get_by_label("Test %", exact=True).fill("30")
        app.page.keyboard.press("Enter")
    expect(app.card("phase-train")).to_contain_text("60 nodes")

    tab(app.seek(20), "Results")
    worst = app.card("mistakes").locator("tbody tr").first
    worst.click()
    expect(worst).to_have_class("chosen")
    assert app.node == worst.locator("td").first.inner_text()
    corner = app.figure("confusion", "(plot, pixel) => pixel(0, 1)")
    app.page.mouse.click(*corner)
    expect(app.card("picked")).to_contain_text("B, called A")

    tab(app, "New graph")
    expect(app.headline).to_contain_text(re.compile(r"places \d+ of 120 new nodes"))
    right = re.search(r"\d+ of 120", app.headline.inner_text())[0]
    tab(tab(app, "Show it on every page"), "Results")
    expect(app.headline).to_contain_text(f"places {right} test nodes")


def test_weights_are_applied_to_an_upload(app):
    app.open("/tasks?graph=friends-and-foes&epochs=2&show.tab=new")
    app.press("Upload…")
    nodes = "id,hint 1,hint 2,hint 3,hint 4,camp\n" + "".join(
        f"p{k},{k - 2.5},{k / 7},{k % 3 / 2},{-k / 4},{'North' if k < 3 else 'South'}\n" for k in range(6)
    )
    edges = "source,target\np0,p1\np1,p2\np2,p3\np3,p4\np4,p5\n"
    files = [
        {"name": f"six-{part}.csv", "mimeType": "text/csv", "buffer": text.encode()}
        for part, text in (("nodes", nodes), ("edges", edges))
    ]
    dialog = app.page.get_by_role("dialog")
    dialog.locator("input[type=file]").set_input_files(files)
    expect(dialog).to_contain_text("six-edges.csv")
    dialog.get_by_role("button", name="Apply", exact=True).click()
    expect(app.headline).to_contain_text(re.compile(r"places \d of 6 new nodes"))


def test_a_missing_link_clicks_through_to_its_score(app):
    app.open("/tasks?graph=les-miserables&task=link&epoch=10&show.tab=pairs")
    row = app.card("missing").locator("tbody tr").nth(3)
    pair, _, chance = row.locator("td").all_inner_texts()
    row.click()
    expect(app.headline).to_contain_text(pair)
    expect(app.headline).to_contain_text("No edge joins them")
    expect(app.card("pair")).to_contain_text(chance)


def test_a_score_stands_beside_its_baselines_and_its_repeats(app):
    app.open("/?graph=communities&epochs=5&repeats=2&epoch=5")
    strip = app.card("score-strip")
    expect(strip).to_contain_text(re.compile(r"on \d+ nodes, 95% interval"))
    expect(strip).to_contain_text("mean of 2 seeds")
    expect(strip).to_contain_text(re.compile(r"commonest class \d+%\s*without edges \d+%"))
