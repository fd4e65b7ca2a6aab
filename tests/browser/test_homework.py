"""A student's work outlasts their tab, and is handed in as one file."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.serving import EXPLORER
from tests.browser.driver import App, serving

HOMEWORK = Path(__file__).parents[2] / "examples" / "homework"
WORDS = "Zoë's </p><script>alert(1)</script> & more\nA second line"
PINNED = '{"lines": ["graph=karate&layer=gin"], "stored": ["graph=karate&layer=gin"]}'


def another_tab(app):
    return App(app.page.context.new_page(), app.base)


def handed_in(app, name, folder):
    """The file, opened in a tab of its own, and the requests that it made."""
    app.press("Hand in")
    app.page.get_by_label("Your name").fill(name)
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Save the file to hand in").click()
    app.page.keyboard.press("Escape")
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    page, asked = app.page.context.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(path.as_uri())
    return page, [url for url in asked if url != path.as_uri()]


def colours_in(picture):
    return picture.evaluate(
        """image => {
            const context = new OffscreenCanvas(200, 200).getContext("2d");
            context.drawImage(image, 0, 0, 200, 200);
            return new Set(new Uint32Array(context.getImageData(0, 0, 200, 200).data.buffer)).size;
        }"""
    )


def test_an_answer_and_its_step_outlast_the_tab_until_they_are_forgotten(visitor):
    first = visitor().open("/?show.lesson=two-labels&show.lesson.step=2&layer=mlp&pin1=graph%3Dkarate%26layer%3Dgin")
    first.press("A little worse")
    app = another_tab(first)
    first.page.close()
    app.open("/lessons").page.get_by_role("button", name="Learning from two labels").click()
    expect(app.page.get_by_role("button", name="A little worse")).to_have_attribute("aria-pressed", "true")
    expect(app.page.locator("[data-pins]")).to_have_attribute("data-pins", PINNED)
    app.press("Hand in")
    app.page.get_by_role("button", name="Forget everything").click()
    app.page.get_by_role("button", name="Yes, forget everything").click()
    expect(app.page.locator("[data-pins]")).to_have_attribute("data-pins", '{"lines": [], "stored": []}')
    assert not app.page.evaluate("Object.keys(localStorage).filter(key => key.startsWith('gnn-explorer/'))")
    assert not app.errors


def test_the_hand_in_holds_the_answer_its_picture_and_its_link_and_nothing_that_runs(app, tmp_path):
    app.open("/?show.lesson=two-labels").press("Nearly all")
    page, asked = handed_in(app, "<i>Zoë</i>", tmp_path)
    assert page.locator("h1").inner_text() == "<i>Zoë</i>" and not asked and not page.locator("script").count()
    assert page.locator(".question").inner_text().startswith("After training, how many")
    assert page.locator(".answer").all_inner_texts() == ["Nearly all"] and page.locator(".missing").count() == 2
    assert page.locator("a").get_attribute("href") == app.page.url and colours_in(page.locator("img")) > 100


@pytest.mark.slow
def test_homework_outlasts_a_restart_two_tabs_and_an_edit(browser, tmp_path, data_dir):
    folder = shutil.copytree(HOMEWORK, tmp_path / "lessons")
    command = [*EXPLORER[:-1], "--lesson-dir", str(folder), "--port"]
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        with serving(command, tmp_path / "first") as url:
            app = App(context.new_page(), url).open("/?show.lesson=own-clubs")
            other = another_tab(app).open("/?show.lesson=own-clubs")
            other.press("One that also hears the friends of friends")
            other.press("Run it")
            expect(other.page.locator(".verdict")).to_contain_text("As you predicted")
            other.settle().press("Next step")
            app.page.get_by_role("button", name="Step 2").click()
            app.settle().press("Run it")
            expect(app.page.locator(".lesson .result")).to_be_attached()
            app.settle().seek(7).page.get_by_label("Your answer").fill(WORDS)
            expect(other.page.get_by_label("Your answer")).to_have_value(WORDS)
            expect(app.page.locator(".work img")).to_be_visible()
            app.page.close()
            other.page.close()

        lesson = folder / "clubs.md"
        lesson.write_text(lesson.read_text("utf-8").replace("will beat", "will lose to"), "utf-8")
        with serving(command, tmp_path / "second", port=urlsplit(url).port):
            app = App(context.new_page(), url).open("/?show.lesson=own-clubs")
            expect(app.page.locator(".work")).to_contain_text("This step has changed since you answered")
            expect(app.page.locator(".answers [aria-pressed=true]")).to_have_count(0)
            app.press("Carry on there")
            expect(app.page.get_by_label("Your answer")).to_have_value(WORDS)
            page, asked = handed_in(app, "Zoë", tmp_path)
            assert page.locator(".answer").all_inner_texts() == [WORDS, "One that also hears the friends of friends"]
            assert "will beat" in page.locator(".question").last.inner_text() and not asked
            assert [colours_in(picture) > 100 for picture in page.locator("img").all()] == [True] * 3
            link = page.locator("a").first.get_attribute("href")
            with browser.new_context() as elsewhere:
                marker = App(elsewhere.new_page(), "").open(link)
                assert marker.epoch == 7 and "csv" not in link and not marker.page.locator(".notice").count()
                expect(marker.page.get_by_label("Your answer")).to_have_value("")
            assert not app.errors


@pytest.mark.slow
def test_pins_of_two_tabs_add_up_and_an_unpinned_one_stays_away(visitor):
    app = visitor().open("/compare?epochs=2&layer=gin")
    other = another_tab(app).open("/compare?epochs=2&layer=sage")
    app.press("Pin this run")
    other.settle().press("Pin this run")
    for tab in (app, other):
        expect(tab.page.locator("[aria-label^='Unpin ']")).to_have_count(2)
    app.settle().press("Unpin GIN")
    expect(other.page.locator("[aria-label^='Unpin ']")).to_have_count(1)
    link = other.settle().page.url
    assert "gin" not in link
    receiver = visitor().open("/compare?epochs=2&layer=mlp")
    receiver.press("Pin this run")
    receiver.settle().page.close()
    expect(App(receiver.page.context.new_page(), "").open(link).page.locator("[aria-label^='Unpin ']")).to_have_count(2)


@pytest.mark.slow
def test_without_storage_a_student_is_told_and_can_still_hand_in(app, tmp_path):
    app.page.add_init_script(
        """const refuse = () => { throw new DOMException("No", "SecurityError"); };
        const { setItem } = Storage.prototype;
        Storage.prototype.setItem = function (key, value) {
            key.startsWith("gnn-") ? refuse() : setItem.call(this, key, value);
        };
        IDBFactory.prototype.open = refuse;"""
    )
    app.open("/?show.lesson=two-labels").press("Nearly all")
    expect(app.page.locator(".stage-troubles")).to_contain_text("does not let the page keep anything")
    page, _ = handed_in(app, "Zoë", tmp_path)
    assert page.locator(".answer").inner_text() == "Nearly all" and colours_in(page.locator("img")) > 100
