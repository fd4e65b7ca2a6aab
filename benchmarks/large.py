"""A very large graph in the real app, in the last release and today: uploaded, trained, and opened on every page.

A page's first picture is the first painted frame with one of that page's own cards that holds more than a message.
Today that may be a first look, which is of the drawn part alone, so the first picture of the whole graph is given too.
"""

import argparse
import io
import os
import subprocess
import tarfile
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Page

from benchmarks.latency import SETTLED, chromium
from benchmarks.scale import planted_graph
from benchmarks.serving import EXPLORER, megabytes, started

RELEASE = "04727a7"
ROOT = Path(__file__).parents[1]
FEATURES = 8
LINKS = "[data-testid=stSidebarNavLink], nav.menu a"  # the release's menu, and today's
LAST = "Why this prediction"  # its work may outlast the patience, and would then slow the pages after it

# Click the link, and give the seconds until each moment. The stage counts a frame once all its figures are drawn.
OPENED = """async (link, patience) => {
  const stage = () => document.querySelector(".stage");
  const cards = () => [...document.querySelectorAll(".stage .card")];
  const keys = () => cards().map((card) => card.dataset.key).join();
  const hasContent = (card) => card.dataset.key !== "untrained" && !card.querySelector(".message");
  const frame = () => new Promise(requestAnimationFrame);
  const former = keys(), start = performance.now(), seconds = () => (performance.now() - start) / 1000, times = {};
  let counted = stage().dataset.frame;
  link.click();
  while (times.complete === undefined && seconds() < patience) {
    await frame();
    const now = stage()?.dataset;
    if (!now || keys() === former) counted = now?.frame ?? counted;
    if (!now || now.frame === counted) continue;
    const isComplete = now.busy === "false";
    const hasPicture = isComplete || cards().some(hasContent);
    const isWhole = hasPicture && !document.querySelector(".stage .rows[inert]");
    const moments = { first: hasPicture, whole: isWhole, complete: isComplete };
    const reached = Object.keys(moments).filter((name) => moments[name] && !(name in times));
    if (reached.length) await new Promise((painted) => setTimeout(painted));
    for (const name of reached) times[name] = seconds();
    if (times.first && !isComplete) await new Promise((rested) => setTimeout(rested, 30));
  }
  return times;
}"""


@dataclass
class Step:
    """Seconds. None is a moment that did not come within the patience, or that the step does not have."""

    first: float | None = None
    whole: float | None = None
    complete: float | None = None
    peak_mb: int = 0


def write(edges: int, folder: Path) -> list[Path]:
    graph = planted_graph(edges)
    assert graph.node_labels is not None
    pd.DataFrame(graph.edges.T, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
    nodes = pd.DataFrame(graph.x[:, :FEATURES]).add_prefix("x").assign(label=graph.node_labels.text())
    nodes.to_csv(folder / "nodes.csv", index_label="id", float_format="%.2f")
    return [folder / "edges.csv", folder / "nodes.csv"]


def unpack_release(folder: Path) -> Path | None:
    """None without git, or without the history."""
    try:
        archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


@contextmanager
def watched(page: Page, pid: int) -> Iterator[Step]:
    """Note the peak memory of the server and its workers, and fail on any notice or error."""
    step = Step(peak_mb=megabytes(pid))
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.3):
            with suppress(psutil.NoSuchProcess):
                step.peak_mb = max(step.peak_mb, megabytes(pid))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield step
    finally:
        done.set()
    faults = page.locator(".stage .notice, [data-testid=stException]").all_inner_texts()
    assert not faults, faults


@contextmanager
def until_settled(page: Page, step: Step) -> Iterator[None]:
    before = page.get_attribute(".stage", "data-frame")
    start = time.perf_counter()
    yield
    page.wait_for_selector(f"{SETTLED}:not([data-frame='{before}']), [data-testid=stException]")
    step.complete = time.perf_counter() - start


def walk(code: Path, files: list[Path], log: Path, patience: float, pictures: Path | None) -> dict[str, Step]:
    """Each step, with the app in the folder `code`."""
    steps = {}
    environment = os.environ | {"PYTHONPATH": str(code)}
    with started(EXPLORER, log, cwd=code, env=environment) as (url, pid), chromium(patience=900) as page:
        page.goto(f"{url}/graph?show.graph-tab=upload&epochs=5")
        page.wait_for_selector(SETTLED)
        with watched(page, pid) as steps["Upload and draw"], until_settled(page, steps["Upload and draw"]):
            page.locator("input[type=file]").first.set_input_files(files)
            page.wait_for_selector(".card[data-key=assumed]")
        with watched(page, pid) as steps["Train 5 epochs"], until_settled(page, steps["Train 5 epochs"]):
            page.fill("[data-send=epoch]", "5")
        links = {link.inner_text(): link for link in page.locator(LINKS).all()}
        for title in sorted(links, key=lambda title: title == LAST):
            page.wait_for_timeout(1000)  # a visitor looks at a page before they leave it
            with watched(page, pid) as steps[title]:
                vars(steps[title]).update(links[title].evaluate(OPENED, patience))
            if pictures:
                page.screenshot(path=pictures / f"{code.name} {title}.png")
    return steps


def table(then: dict[str, Step], now: dict[str, Step], patience: float) -> str:
    def seconds(value: float | None) -> str:
        return f"over {patience:.0f}" if value is None else f"{value:.2f}"

    def ratio(old: float | None, new: float | None) -> str:
        return "" if new is None else f"{'over ' if old is None else ''}{(old or patience) / new:.1f}×"

    rows = []
    for place, (title, new) in enumerate(now.items()):
        old = then.get(title)
        is_page = place >= 2
        rows.append(
            {
                "Step": title,
                f"First picture at {RELEASE}, s": seconds(old.first) if old and is_page else "",
                "Today, s": seconds(new.first) if is_page else "",
                "Sooner by": ratio(old.first, new.first) if old else "",
                "Today, of the whole graph, s": seconds(new.whole) if is_page else "",
                f"Complete at {RELEASE}, s": seconds(old.complete) if old else "",
                "Complete today, s": seconds(new.complete),
                f"Peak at {RELEASE}, MB": f"{old.peak_mb:,}" if old else "",
                "Peak today, MB": f"{new.peak_mb:,}",
            }
        )
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10**7)
    parser.add_argument("--patience", type=float, default=75, help="seconds to wait for a page")
    parser.add_argument("--today", action="store_true", help="leave the last release out")
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each page")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = write(args.edges, folder)
        release = None if args.today else unpack_release(folder / RELEASE)
        if not (release or args.today):
            print(f"There is no git history with {RELEASE} here, so only today's code is measured.\n")
        now = walk(ROOT, files, folder / "log", args.patience, args.pictures)
        then = walk(release, files, folder / "log", args.patience, args.pictures) if release else {}
    print(table(then, now, args.patience))


if __name__ == "__main__":
    main()
