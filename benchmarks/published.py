"""The published lessons: their size, what a browser asks for, and each step's numbers beside the running app's."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Page

from benchmarks.latency import SETTLED, chromium, new_page
from benchmarks.serving import EXPLORER, started

MOST_MB = 25
MOST_FIRST_MB = 3
OTHER_NODE = 1

# The words of the result and of the board, and the coordinates of every mark in each figure.
SHOWN = """async (plotScript) => {
  const loaded = performance.getEntriesByType("resource").map((entry) => entry.name);
  const { plots } = await import(plotScript ?? loaded.find((url) => url.endsWith("/plot.js")));
  const numbers = (value) => (value instanceof Object ? Object.values(value).flatMap(numbers) : [value]);
  const shown = {};
  for (const part of document.querySelectorAll(".stage :is(.lesson .result, .epoch, .about, .headline, .card)")) {
    if (part.matches("[data-stale], :has([data-stale])")) continue;
    const traces = plots.get(part.querySelector(".plot"))?.data ?? [];
    const texts = part.matches(".card") ? [...part.querySelectorAll(":scope > :not(.plot)")] : [part];
    const marks = numbers(traces.map(({ x, y, z }) => [x, y, z])).filter((each) => typeof each === "number");
    shown[part.dataset.key ?? part.className] = [texts.map((text) => text.textContent).join(), marks];
  }
  return shown;
}"""

Shown = dict[str, tuple[str, list[float]]]


def shown(page: Page) -> Shown:
    page.wait_for_selector(SETTLED)
    return page.evaluate(SHOWN, "stage/plot.js" if page.locator("html.site").count() else None)


def differences(site: Shown, app: Shown) -> list[str]:
    """The parts that the site shows otherwise. One that says that it needs Python is not compared."""

    def is_equal(key: str) -> bool:
        (our_words, ours), (words, numbers) = site[key], app.get(key, ("", []))
        return our_words == words and len(ours) == len(numbers) and np.allclose(ours, numbers, 1e-4, 1e-4, True)

    return [key for key in site if not is_equal(key)]


def select(page: Page, node: int) -> None:
    """As a click in a figure does, whatever the node is called."""
    page.evaluate(
        """node => {
            const mark = Object.assign(document.createElement("button"), { hidden: true });
            Object.assign(mark.dataset, { send: "node", value: node });
            document.querySelector(".stage").appendChild(mark).click();
        }""",
        node,
    )


def step_results(page: Page, count: int) -> list[Shown]:
    """Go through the open lesson. Each step gives its result, and the same for another node."""
    results = []
    for index in range(count):
        page.wait_for_selector(f"{SETTLED} .lesson nav .reached:nth-child({index + 1})")
        page.click("[data-send='lesson.run']")
        page.wait_for_selector(f"{SETTLED} .lesson .result", state="attached")
        results.append(shown(page))
        select(page, OTHER_NODE)
        results.append(shown(page))
        page.click("[data-send='lesson.next'], [data-send='lesson.finish']")
    return results


def megabytes_of(urls: list[str]) -> float:
    return sum(Path(url.removeprefix("file://").partition("#")[0]).stat().st_size for url in set(urls)) / 1e6


def walk(folder: Path, app: str) -> dict[str, Any]:
    index = folder / "index.html"
    contents = re.search(r'id="contents">(.*?)</script>', index.read_text(encoding="utf-8"))
    assert contents
    lessons = json.loads(contents[1])["lessons"]
    asked: list[str] = []
    faults = []
    compared = 0
    with chromium() as site:
        assert site.context.browser
        ours = new_page(site.context.browser)
        site.context.set_offline(True)
        site.on("request", lambda request: None if re.match("data:|blob:", request.url) else asked.append(request.url))
        site.on("pageerror", lambda error: faults.append(error.message))
        site.goto(index.as_uri())
        site.wait_for_selector(SETTLED)
        first = megabytes_of(asked)
        site.locator(".lesson-tile").first.click()
        site.wait_for_selector(f"{SETTLED} .plot")
        first_step = megabytes_of(asked)
        for lesson in lessons:
            site.goto(f"{index.as_uri()}#")
            site.wait_for_selector(f"{SETTLED} .lesson-tile")
            site.goto(f"{index.as_uri()}#{urlencode({'lesson': lesson['name']})}")
            ours.goto(f"{app}/?{urlencode({'show.lesson': lesson['name']})}")
            pairs = zip(*(step_results(page, len(lesson["steps"])) for page in (site, ours)), strict=True)
            for turn, (published, served) in enumerate(pairs):
                compared += len(published)
                where = f"{lesson['name']}, step {turn // 2 + 1}{', another node' if turn % 2 else ''}"
                faults += [f"{where}: {key}" for key in differences(published, served)]
    outside = [url for url in asked if not url.startswith(folder.as_uri())]
    return {"first": first, "first_step": first_step, "outside": outside, "compared": compared, "faults": faults}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", type=Path, help="lessons that have been published already")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = (args.site or Path(name) / "site").resolve()
        if not args.site:
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "explorer", "publish", "--lessons", "--out", folder], check=True)
            print(f"\nPublishing took {time.perf_counter() - start:.0f} s.\n")
        whole = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
        with started(EXPLORER, Path(name) / "log") as (app, _):
            found = walk(folder, app)
    print(
        "| What | Measured | Target |\n|---|---|---|",
        f"| The folder | {whole:.1f} MB | {MOST_MB} MB |",
        f"| The first page | {found['first']:.2f} MB | {MOST_FIRST_MB} MB |",
        f"| With the first lesson's first step | {found['first_step']:.2f} MB | |",
        f"| Requests that leave the folder | {len(found['outside'])} | 0 |",
        f"| Parts that differ from the app's | {len(found['faults'])} of {found['compared']:,} | 0 |",
        *found["outside"],
        *found["faults"],
        sep="\n",
    )
    sys.exit(bool(found["outside"] or found["faults"] or whole > MOST_MB or found["first"] > MOST_FIRST_MB))


if __name__ == "__main__":
    main()
