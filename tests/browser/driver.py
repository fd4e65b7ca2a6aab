"""The real app, started by its command, and a visitor's ways of using it."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.serving import started

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


def program(*names):
    """The path of the first of these that is installed. Without one, the test is skipped."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]} on PATH")


@contextmanager
def serving(command, log, **options):
    with started(command, log, **options) as (url, _):
        yield url


def on_figure(key, script):
    """JavaScript that calls `script(plot, pixel)`. `pixel(x, y)` is where a point of the figure is in the window."""
    return f"""(async () => {{
        const url = performance.getEntriesByType("resource").find(r => r.name.endsWith("/plot.js"))?.name;
        const script = name => import(url ? new URL(name, url) : `stage/${{name}}`);  // a site has an import map
        const plot = (await script("plot.js")).plots.get(document.querySelector('.plot[data-figure="{key}"]'));
        const {{ project }} = await script("canvas.js");
        const pixel = (x, y) => {{
            const box = plot.graph.getBoundingClientRect(), to = project(plot);
            return [box.left + to.x(x), box.top + to.y(y)];
        }};
        return ({script})(plot, pixel);
    }})()"""


def node_place(node):
    return f"({{ nodes: [t] }}, pixel) => pixel(t.x[t.customdata.indexOf({node})], t.y[t.customdata.indexOf({node})])"


class App:
    def __init__(self, page, base):
        self.page, self.base, self.errors = page, base, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.add_init_script("performance.setResourceTimingBufferSize(5000)")  # `figure` looks the stage up there
        self.headline = page.locator(".stage .headline")
        self.sidebar = page.get_by_test_id("stSidebar")

    def open(self, path="/"):
        self.page.goto(self.base + path)
        return self.settle()

    def settle(self):
        """Wait until the stage has drawn, is not playing, and waits for nothing."""
        self.page.locator(".stage[data-busy=false], [data-testid=stException]").first.wait_for()
        assert not self.page.get_by_test_id("stException").all_inner_texts()
        self.page.evaluate("document.fonts.ready.then(() => null)")  # a stand-in font may wrap the headline
        return self

    @contextmanager
    def redrawn(self):
        """Wait for the frame that follows what is done in the block."""
        before = self.page.locator(".stage[data-frame]").get_attribute("data-frame")
        yield
        self.page.locator(
            f".stage[data-frame]:not([data-frame='{before}']), [data-testid=stException]"
        ).first.wait_for()

    def go(self, title):
        with self.redrawn():
            self.sidebar.get_by_role("link", name=title, exact=True).click()
        return self.settle()

    def choose(self, label, option):
        """Pick from a list in the sidebar."""
        with self.redrawn():
            field = self.sidebar.get_by_role("combobox", name=label)
            field.click()
            field.fill(option)  # a long list holds only the options that are in view
            self.page.get_by_role("option", name=option, exact=True).click()

    def press(self, name):
        self.page.locator(".stage").get_by_role("button", name=name, exact=True).first.click()

    def seek(self, epoch):
        self.page.get_by_role("slider", name="Epoch", exact=True).fill(str(epoch))
        return self.settle()

    def play_past(self, epoch):
        self.page.wait_for_function("n => +document.querySelector('.stage .epoch b')?.textContent >= n", arg=epoch)

    @property
    def epoch(self):
        return int(self.page.locator(".stage .epoch b").inner_text())

    @property
    def node(self):
        return self.page.get_by_label("Selected node", exact=True).input_value()

    def card(self, key):
        return self.page.locator(f".stage .card[data-key='{key}']")

    def figure(self, key, script):
        """Evaluate `script`, a function of the stage's record of that figure: `.graph`, `.nodes`, `.painted`."""
        return self.page.evaluate(on_figure(key, script))

    def place_of(self, key, node):
        return self.figure(key, node_place(node))

    def click_node(self, key, node):
        self.page.mouse.click(*self.place_of(key, node))
        return self.settle()
