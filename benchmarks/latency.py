"""What a person feels, in Chromium: from a click or a scrub to the painted result, beside a bare Streamlit page."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.serving import EXPLORER, QUIET_CHROMIUM, started
from explorer import train

PAGES = ("", "graph", "layer", "attention", "receptive-field", "over-smoothing", "pooling", "tasks", "relations")
ROUNDS = 7
SETTLED = ".stage[data-busy=false]"

# Do something, and give the milliseconds until `mark` has changed and the browser has painted.
TIMED = """async ([selector, value, marker]) => {
  const mark = () => { const e = document.querySelector(marker); return e?.dataset.frame ?? e?.textContent; };
  const frame = () => new Promise(requestAnimationFrame);
  const control = document.querySelector(selector), before = mark(), start = performance.now();
  if (value === null) control.click();
  else {
    control.value = value;
    for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind, { bubbles: true }));
  }
  do await frame(); while ([before, undefined].includes(mark()));
  await frame();
  return performance.now() - start;
}"""


@contextmanager
def chromium(patience: int = 180) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(1000 * patience)
        yield page


def median_ms(page: Page, selector: str, values: list[int | None], marker: str, rest: str) -> float:
    times = []
    for value in values:
        times.append(page.evaluate(TIMED, [selector, value, marker]))
        page.wait_for_selector(rest)
        page.wait_for_timeout(150)
    return statistics.median(times[1:])


def clicks(page: Page, ours: str, bare: str, graph: str) -> None:
    page.goto(f"{bare}/?graph={graph}")
    page.wait_for_selector(".gtitle")
    theirs = median_ms(page, ".stButton button", [None] * ROUNDS, ".gtitle", ".gtitle")
    print(f"| {graph} | bare page | {theirs:.0f} | | |")
    for number, name in enumerate(PAGES):
        page.goto(f"{ours}/{name}?graph={graph}&layer=gat&epoch=60")
        page.wait_for_selector(SETTLED)
        fresh: list[int | None] = [2 + 7 * k + number % 7 for k in range(ROUNDS)]  # none is still cached
        scrub = median_ms(page, "[data-send=epoch]", fresh, ".stage[data-frame]", SETTLED)
        nodes: list[int | None] = list(range(20, 20 + ROUNDS))
        click = median_ms(page, "[aria-label='Selected node']", nodes, ".stage[data-frame]", SETTLED)
        print(f"| {graph} | /{name} | {click:.0f} | {scrub:.0f} | {theirs / max(click, scrub):.1f}× |", flush=True)


def watched_speed(page: Page, ours: str) -> None:
    """Seeking to the end trains as fast as it can, while the page redraws."""
    epochs = 2000
    alone = train("cora", preset="gcn-paper", epochs=epochs, device="cpu").seconds
    page.goto(f"{ours}/over-smoothing?graph=cora&preset=gcn-paper&epochs={epochs}&seed={time.time_ns() % 10**6}")
    page.wait_for_selector(SETTLED)
    start = time.perf_counter()
    page.fill("[data-send=epoch]", str(epochs))
    page.wait_for_selector(SETTLED)
    print(f"\nWith a page open, training on Cora keeps {alone / (time.perf_counter() - start):.0%} of its speed.")


def main() -> None:
    streamlit = [sys.executable, "-m", "streamlit", "run", Path(__file__).with_name("bare_page.py")]
    tuned = ["--runner.postScriptGC=false", "--server.fileWatcherType=none", "--browser.gatherUsageStats=false"]
    streamlit += [*tuned, "--server.headless=true", "--server.address=127.0.0.1", "--server.port"]
    with (
        tempfile.TemporaryDirectory() as logs,
        started(EXPLORER, Path(logs) / "ours") as (ours, _),
        started(streamlit, Path(logs) / "bare") as (bare, _),
        chromium() as page,
    ):
        print("| Graph | Page | Click, ms | Scrub, ms | Slower of the two, against bare |\n|---|---|---|---|---|")
        for graph in ("karate", "cora"):
            clicks(page, ours, bare, graph)
        watched_speed(page, ours)


if __name__ == "__main__":
    main()
