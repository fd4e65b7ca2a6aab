import pytest
from playwright.sync_api import expect

from explorer.lessons.library import library
from tests.lessons.agreement import SAME, check_agreement


@pytest.mark.slow
def test_from_the_first_visit_to_the_end_of_a_lesson(app):
    page, lesson = app.open().page, app.page.get_by_role("complementary", name="Lesson")
    rows = page.locator(".stage .rows").bounding_box()
    assert rows["y"] + rows["height"] <= 768

    page.get_by_role("button", name="Take the first lesson").click()
    app.press("Nearly all")
    app.press("Run it")
    expect(lesson).to_contain_text("As you predicted")
    right = int(app.settle().headline.inner_text().split(" of 32 held-out")[0].split()[-1])
    expect(lesson).to_contain_text(f"to {right / 32:.0%}.")

    app.press("Settings")
    app.choose("Layer", "MLP (no graph)")
    expect(lesson).to_contain_text("Not true of this run")
    app.go("Attention")
    lesson.get_by_role("button", name="Step 3").click()
    expect(page).to_have_title("Playground · GNN Explorer")
    app.press("Run it")
    app.press("Finish")
    expect(page.locator(".lesson-tile.done")).to_contain_text("Learning from two labels")
    expect(lesson).to_have_count(0)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAME)
def test_every_step_agrees_with_the_page_beside_it(app, name):
    page, steps = app.page, library().lessons[name].steps
    page.goto(f"{app.base}/?show.lesson={name}")
    lesson = page.get_by_role("complementary", name="Lesson")
    for index, step in enumerate(steps):
        expect(lesson.locator("h2")).to_have_text(step.title)
        answer = lesson.locator(".answers button").nth(step.right[0])
        answer.click()
        expect(answer).to_have_attribute("aria-pressed", "true")
        app.press("Run it" if step.setup.train else "Show me")
        expect(lesson.locator(".verdict")).to_contain_text("As you predicted")
        shown = "".join(app.settle().page.locator(f".stage .{part}").inner_html() for part in ("headline", "rows"))
        check_agreement(name, index, lesson.inner_html(), shown, app.epoch)
        app.press("Next step" if index + 1 < len(steps) else "Finish")
    expect(page.locator(".lesson-tile.done")).to_have_count(1)
