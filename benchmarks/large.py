"""A very large graph in the real app: uploaded as CSV, trained, and opened on every page, with time and memory."""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page

from benchmarks.latency import SETTLED, chromium
from benchmarks.scale import planted_graph
from benchmarks.serving import EXPLORER, megabytes, started

FEATURES = 8


def write(edges: int, folder: Path) -> list[Path]:
    graph = planted_graph(edges)
    assert graph.node_labels is not None
    pd.DataFrame(graph.edges.T, columns=["source", "target"]).to_csv(folder / "edges.csv", index=False)
    nodes = pd.DataFrame(graph.x[:, :FEATURES]).add_prefix("x").assign(label=graph.node_labels.text())
    nodes.to_csv(folder / "nodes.csv", index_label="id", float_format="%.2f")
    return [folder / "edges.csv", folder / "nodes.csv"]


@contextmanager
def step(title: str, page: Page, pid: int) -> Iterator[None]:
    """Time the block until the stage has drawn its outcome and waits for nothing."""
    done, readings = threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.2):
            readings.append(megabytes(pid))

    threading.Thread(target=watch, daemon=True).start()
    before, start = page.get_attribute(".stage", "data-frame"), time.perf_counter()
    yield
    page.wait_for_selector(f"{SETTLED}:not([data-frame='{before}']), [data-testid=stException]")
    done.set()
    faults = page.locator(".stage .notice, [data-testid=stException]").all_inner_texts()
    assert not faults, faults
    print(f"| {title} | {time.perf_counter() - start:.1f} | {max(*readings, megabytes(pid)):,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10**7)
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each page")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        started(EXPLORER, Path(folder) / "log") as (url, pid),
        chromium(patience=900) as page,
    ):
        files = write(args.edges, Path(folder))
        page.goto(f"{url}/graph?show.graph-tab=upload&epochs=5")
        page.wait_for_selector(SETTLED)
        print("| Step | Seconds | Peak memory of server and workers, MB |\n|---|---|---|")
        with step("Upload and draw", page, pid):
            page.locator("input[type=file]").first.set_input_files(files)
            page.wait_for_selector(".card[data-key=assumed]")
        with step("Train 5 epochs", page, pid):
            page.fill("[data-send=epoch]", "5")
        links = page.get_by_test_id("stSidebarNavLink")
        for link in links.all():
            with step(title := link.inner_text(), page, pid):
                link.click()
            if args.pictures:
                page.screenshot(path=args.pictures / f"{title}.png")


if __name__ == "__main__":
    main()
