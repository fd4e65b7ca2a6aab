"""The private names of Plotly that assets/stage/internals.js reads, held to what Plotly really draws."""

import pytest

from explorer.figures.plotly_internals import plotly_script
from explorer.resources import ASSETS

FIGURE = {
    "data": [{"x": [2], "y": [100], "mode": "markers"}],
    "layout": {
        "width": 500,
        "height": 300,
        "font": {"size": 17},
        "dragmode": "pan",
        "xaxis": {"range": [0, 8]},
        "yaxis": {"range": [0, 3], "type": "log"},
    },
}


@pytest.fixture
def page(browser):
    """A page with one Plotly figure, `graph`, and the stage's modules. Its requests are answered from files."""
    page = browser.new_page()
    page.route("**/*.js", lambda route: route.fulfill(path=ASSETS / "stage" / route.request.url.rpartition("/")[2]))
    page.route("**/", lambda route: route.fulfill(body='<div id="graph"></div>', content_type="text/html"))
    page.goto("http://localhost/")
    page.add_script_tag(path=plotly_script())
    page.evaluate("figure => Plotly.newPlot(graph, figure).then(() => null)", FIGURE)
    page.evaluate("async () => { window.stage = { ...await import('/internals.js'), ...await import('/canvas.js') }; }")
    yield page
    page.close()


def test_the_canvas_knows_where_plotly_draws_and_when_it_is_dragged(page):
    layout = page.evaluate("stage.drawnLayout(graph)")
    assert (layout["width"], layout["height"], layout["font"]["size"]) == (500, 300, 17)
    panel, dot = page.locator("#graph").bounding_box(), page.locator(".point").bounding_box()
    x, y = dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2
    ours = page.evaluate("() => { const { x, y } = stage.project({ graph }); return [x(2), y(100)]; }")
    assert ours == pytest.approx([x - panel["x"], y - panel["y"]], abs=0.5)

    assert not page.evaluate("stage.isDragged(graph)")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y, steps=3)
    assert page.evaluate("stage.isDragged(graph)")
    assert page.evaluate("stage.drawnLayout(graph).xaxis.range[0]") < 0  # the painting follows a drag
    page.mouse.up()
    assert not page.evaluate("stage.isDragged(graph)")

    for styled in (".main-svg", ".nsewdrag", ".modebar"):
        assert page.locator(styled).count()
