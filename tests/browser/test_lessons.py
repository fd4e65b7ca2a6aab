from playwright.sync_api import expect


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
