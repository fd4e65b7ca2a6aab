"""Published sites, opened from the disk with the network off."""

import io
import re
import zipfile
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import explorer
from benchmarks.published import differences, select, shown
from explorer.app.export.site.budget import Budget
from explorer.app.export.site.folder import write_site
from explorer.app.export.site.of_lessons import lessons_site
from explorer.app.export.site.of_run import run_site
from explorer.app.session.course import lessons
from explorer.graphs.graph import Labels
from explorer.lessons.library import FOLDER
from explorer.training.saved import to_bytes
from tests.browser.driver import App
from tests.browser.test_homework import HOMEWORK, WORDS, colours_in, handed_in
from tests.browser.test_sharing import button, downloaded, open_saved

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def reader(browser):
    """reader(path) has that page open. A script error, or a request that leaves its folder, fails the test."""
    with browser.new_context(viewport={"width": 1366, "height": 768}, offline=True) as context:
        apps, outside = [], []

        def arrive(path):
            apps.append(app := App(context.new_page(), path.as_uri()))
            inside = ("data:", "blob:", path.parent.as_uri())
            app.page.on("request", lambda request: request.url.startswith(inside) or outside.append(request.url))
            return app.open("")

        yield arrive
    assert not outside and not [error for app in apps for error in app.errors]


def private_run(**settings):
    karate = explorer.load_graph("karate")
    labels = Labels(karate.node_labels.values, (HOSTILE, "Other"))
    return explorer.train(replace(karate, name=HOSTILE, node_labels=labels, recipe=None), device="cpu", **settings)


def test_homework_is_done_and_handed_in_on_a_site(reader, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER, str(HOMEWORK))
    lesson = lessons().lessons["own-clubs"]
    site = lessons_site([replace(lesson, steps=lesson.steps[:2])], budget=Budget(20, 60, frames=1))
    write_site(site.files(), tmp_path)
    app = reader(tmp_path / "index.html")
    app.page.locator(".lesson-tile").click()
    app.press("One that averages over a pupil's friends")
    app.press("Play")
    expect(app.page.locator(".verdict")).to_contain_text("As you predicted")
    story = app.page.locator(".result > p").first.inner_text()
    app.settle().press("Next step")
    app.page.get_by_label("Your answer").fill(WORDS)
    expect(app.page.locator(".work img")).to_be_visible()
    app.page.close()

    app = reader(tmp_path / "index.html")
    app.page.locator(".lesson-tile").click()
    expect(app.page.get_by_label("Your answer")).to_have_value(WORDS)
    page, asked = handed_in(app, "Zoë", tmp_path)
    assert page.locator(".answer").all_inner_texts() == ["One that averages over a pupil's friends", WORDS]
    expect(page.locator("section").first).to_contain_text(story)
    assert not asked and colours_in(page.locator("img").last) > 100
    assert "#lesson=own-clubs&step=2" in page.locator("a").last.get_attribute("href")


def test_a_notebooks_page_is_clickable_and_keeps_text_as_text(reader, tmp_path):
    run = private_run(layer="gat", heads=2, depth=1, epochs=2)
    run.show("attention", epoch=2).save(tmp_path / "page.html")
    app = reader(tmp_path / "page.html")
    app.click_node("enlarged", 33)
    expect(app.card("senders")).to_contain_text("Whom member 33 hears")
    weights = run.table("attention", 2).query("target == 33 and head == 1").weight
    assert f"{weights.max():.2f}" in app.card("senders").inner_text()
    expect(app.page.locator(".about")).to_contain_text("Other")
    select(app.page, 0)
    expect(app.page.locator(".about")).to_contain_text("</script><img")
    assert not app.page.locator("img[src=x]").count()


def test_a_site_follows_the_systems_dark_mode_until_the_reader_chooses(reader, tmp_path):
    site = lessons_site([], budget=Budget(1, 1))
    write_site(site.files(), tmp_path)
    page = reader(tmp_path / "index.html").page
    expect(page.locator(".headline")).to_have_css("color", "rgb(29, 36, 51)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".headline")).to_have_css("color", "rgb(232, 234, 242)")
    page.get_by_role("button", name="Light or dark").click()
    expect(page.locator(".headline")).to_have_css("color", "rgb(29, 36, 51)")


@pytest.mark.slow
def test_a_runs_site_shows_what_the_app_does_and_says_what_needs_python(reader, app, tmp_path):
    run = explorer.train("karate", layer="gat", heads=2, epochs=6, device="cpu")
    write_site(run_site(run, budget=Budget(20, 120, frames=400)).files(), tmp_path)
    site = reader(tmp_path / "index.html")
    for page in ("layer", "receptive-field", "over-smoothing", "attention"):
        site.page.locator(f".site-menu [data-page={page}]").click()
        site.settle().seek(0)
        select(site.page, 9)
        app.open(f"/{page}?layer=gat&heads=2&epochs=6&epoch=6").seek(0)
        select(app.page, 9)
        ours = shown(site.page)
        assert len(ours) >= 5 and not differences(ours, shown(app.page)), page
        if page == "over-smoothing":
            expect(site.page.get_by_role("button", name="Depth sweep")).to_be_disabled()
    assert "headline" in differences(ours, shown(app.seek(6).page))  # so the comparison can fail

    site.press("Play")
    site.play_past(6)
    site.settle().page.locator("[data-send=attention-head][data-value='2']").click()
    expect(site.card("enlarged")).to_contain_text("head 2")
    link = site.settle().page.url
    site.page.goto("about:blank")
    site.page.goto(link)
    assert (site.settle().epoch, site.node) == (6, "9") and "head 2" in site.card("enlarged").inner_text()
    site.page.locator("[data-send=attention-showcase]").click(force=True)
    expect(site.page.locator(".site-said")).to_contain_text("needs Python")

    for pack in (tmp_path / "site-data").iterdir():
        pack.unlink()
    site.page.reload()
    expect(site.page.locator(".site-said")).to_contain_text("unpack a zip")


@pytest.mark.slow
def test_export_publishes_own_data_only_after_its_warning(reader, app, tmp_path):
    open_saved(app.open(), to_bytes(private_run(epochs=3))).press("Export")
    button(app, "Publish").click()
    expect(app.page.get_by_role("dialog")).to_contain_text(f"This publishes your own data: “{HOSTILE}”")
    assert not button(app, "site.zip").count()
    button(app, "Publish it, with my data").click()
    button(app, "site.zip").wait_for(timeout=240_000)
    zipfile.ZipFile(io.BytesIO(downloaded(app, button(app, "site.zip").click))).extractall(tmp_path)
    site = reader(tmp_path / "index.html")
    expect(site.page).to_have_title(re.compile(re.escape(HOSTILE)))
    assert site.seek(3).headline.inner_text().startswith("At epoch 3")
