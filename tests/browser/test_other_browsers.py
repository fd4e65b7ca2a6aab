"""The main story in Firefox and in WebKit, Safari's engine. Selenium drives the system's own builds of them."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.driver import PATIENCE_MS, node_place, on_figure, program

pytestmark = pytest.mark.slow

WATCH_ERRORS = """window.errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));"""
# In Firefox the driver's scripts would import their own copies of the stage's modules.
IN_THE_PAGE = """const script = document.createElement("script");
script.text = `window.answer = (async () => (${arguments[0]}))()`;
document.head.appendChild(script).remove();
return window.answer;"""
INKED_PIXELS = """({ canvas }) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.filter((value, index) => index % 4 === 3 && value).length"""
PICTURE_SIZE = """(async () => {
    const url = performance.getEntriesByType("resource").find(r => r.name.endsWith("/picture.js")).name;
    const png = await (await import(url)).pngOf(document.querySelector(".card[data-key=answers]"));
    return png.size;
})()"""
PAGES = ("Graph", "Inside a layer", "Attention", "Receptive field", "Over-smoothing", "Pooling", "Playground")


@contextmanager
def firefox():
    launcher = Path(program("firefox", "firefox-esr"))
    behind_script = launcher.with_name("FirefoxApp") / "firefox"  # conda-forge's launcher is a shell script
    options = webdriver.FirefoxOptions()
    options.binary_location = str(behind_script if behind_script.exists() else launcher)
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    executable = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            environment["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # a virtual screen has no GPU
            service = webdriver.WebKitGTKService(executable, env=environment)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            screen.terminate()


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def value(self, expression):
        return self.driver.execute_script(IN_THE_PAGE, expression)

    def until(self, expression):
        WebDriverWait(self.driver, PATIENCE_MS / 1000, 0.2).until(
            lambda _: self.value(f"Boolean({expression})"), expression
        )

    def settle(self):
        self.until("document.querySelector('.stage[data-busy=false]')")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click_at(self, x, y):
        actions = ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(round(x), round(y)).click()
        actions.perform()


@pytest.fixture(params=[firefox, webkit])
def tab(request):
    with request.param() as driver:
        driver.set_window_size(1366, 860)
        driver.set_script_timeout(PATIENCE_MS / 1000)
        yield Tab(driver)


def test_train_pick_search_save_and_see_every_page(tab, server):
    tab.driver.get(f"{server}/?graph=les-miserables&layer=gat&epochs=20")
    tab.driver.execute_script(f"performance.setResourceTimingBufferSize(5000); {WATCH_ERRORS}")
    tab.settle()
    assert tab.value(on_figure("answers", INKED_PIXELS)) > 5000

    tab.find(".play").click()
    tab.until("document.querySelector('.epoch b').textContent === '20'")
    tab.settle()
    tab.click_at(*tab.value(on_figure("answers", node_place(0))))
    tab.until("document.querySelector('.search input').value === 'Napoleon'")

    field = tab.find(".search input")
    field.click()
    field.send_keys("thenard")
    tab.until("document.querySelectorAll('.search [role=option]').length === 2")
    field.send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    tab.until("document.querySelector('.search input').value === 'MmeThenardier'")
    tab.settle()
    assert tab.value(PICTURE_SIZE) > 50_000

    for title in PAGES:
        headline = tab.find(".headline").text
        tab.driver.find_element("link text", title).click()
        WebDriverWait(tab.driver, PATIENCE_MS / 1000).until(
            lambda _, before=headline: tab.value("document.querySelector('.headline')?.innerText") not in (before, None)
        )
        tab.settle()
        assert tab.value("document.querySelector('.search input').value") == "MmeThenardier"
        assert tab.value("[...document.querySelectorAll('.plot')].every(plot => plot.querySelector('.main-svg'))")
    assert tab.value("errors") == []

    tab.driver.refresh()
    tab.until("document.querySelector('.stage[data-busy=false] .epoch b')?.textContent === '20'")
