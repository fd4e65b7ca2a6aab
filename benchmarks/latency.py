"""What a person feels, in Chromium: from a click or a scrub to the painted result, beside a bare Streamlit page."""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.serving import EXPLORER, QUIET_CHROMIUM, started
from explorer import train
from explorer.app.lenses.catalog import HOME, listed_pages
from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.names import distinct_names

ROUNDS = 7  # the first is not counted
SETTLED = ".stage[data-busy=false]"
PAUSE_MS = 600  # between two clicks
TARGETS = {"karate": 3, "cora": 10}  # times as fast as the bare page
SCRIPT = Path(__file__).with_suffix(".js")
HEAD = ("Graph", "Page", "First answer", "Whole picture", "Drawn by", "Against bare", "New epoch", "Known epoch")


@contextmanager
def chromium(patience: int = 180) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)
        yield new_page(browser, patience)


def new_page(browser: Browser, patience: int = 180) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(1000 * patience)
    page.add_init_script("performance.setResourceTimingBufferSize(5000)")  # latency.js looks the stage up there
    return page


def timed(page: Page, action: str, values: Sequence[Any]) -> list[Any]:
    """What this function of latency.js gives for each value but the first."""
    actions = page.evaluate_handle(SCRIPT.read_text(encoding="utf-8"))
    results = []
    for value in values:
        page.wait_for_timeout(PAUSE_MS)
        results.append(actions.evaluate("(actions, [name, value]) => actions[name](value)", [action, value]))
    return results[1:]


def median(results: list[dict[str, float]], key: str) -> float:
    return statistics.median(result[key] for result in results)


def clicks(page: Page, ours: str, bare: str, graph: str) -> None:
    page.goto(f"{bare}/?graph={graph}")
    page.wait_for_selector(".gtitle")
    theirs = statistics.median(timed(page, "bare", range(ROUNDS)))
    print(f"| {graph} | bare page | {theirs:.0f} | {theirs:.0f} | server | | | |")
    names = distinct_names(gallery_graph(graph))
    for number, url in enumerate(listed_pages(None)):
        page.goto(f"{ours}/{'' if url == HOME else url}?graph={graph}&layer=gat&epochs=100&patience=0&epoch=100")
        page.wait_for_selector(SETTLED)
        epochs = [2 + 13 * turn + number for turn in range(ROUNDS)]  # no other page has shown these
        new, known = (median(timed(page, "scrub", epochs), "whole") for _ in range(2))
        selections = timed(page, "select", [names[20 + turn] for turn in range(ROUNDS)])
        whole = median(selections, "whole")
        where = "browser" if all(each["wasWhole"] for each in selections) else "server"
        ratio = f"{theirs / whole:.1f}×" + ("" if theirs / whole >= TARGETS[graph] else f" (under {TARGETS[graph]}×)")
        cells = [f"{median(selections, 'first'):.0f}", f"{whole:.0f}", where, ratio, f"{new:.0f}", f"{known:.0f}"]
        print(f"| {graph} | /{url} | {' | '.join(cells)} |", flush=True)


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
        print(f"Times are in ms.\n\n| {' | '.join(HEAD)} |\n|{'---|' * len(HEAD)}")
        for graph in TARGETS:
            clicks(page, ours, bare, graph)
        watched_speed(page, ours)


if __name__ == "__main__":
    main()
