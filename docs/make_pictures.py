"""One small picture of each page, in docs/pictures. Give pages' URLs to renew only those."""

import io
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qsl

import torch
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from torch_geometric.datasets import KarateClub
from torch_geometric.nn import GAT

from explorer.app.export.standalone import standalone
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import pages
from explorer.app.lenses.spec import PageSpec
from explorer.app.session import links
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board
from explorer.inspection.own.run import OwnRun
from explorer.training.registry import Registry

FOLDER = Path(__file__).with_name("pictures")
WIDTH = 840
MOST_SECONDS = 120  # to wait for one page's runs
QUERIES = {  # what each picture shows, as in a link; any other page shows the karate club
    "graph": "graph=les-miserables&show.graph.tab=describe",
    "attention": "graph=informants&layer=gat",
    "explain": "graph=houses",
    "receptive-field": "node=16",
    "over-smoothing": "depth=8",
    "pooling": "task=cluster",
    "tasks": "graph=communities",
    "relations": "graph=friends-and-foes&layer=rgcn",
    "compare": "graph=communities",
}
CLICKS = {"compare": ["compare.offer 0"]}


def own_run() -> OwnRun:
    torch.manual_seed(0)
    data = KarateClub()[0]
    model = GAT(data.num_features, 16, 2, 4, heads=4)
    run = OwnRun.of(model, data)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        scores = model(data.x, data.edge_index)
        loss = torch.nn.functional.cross_entropy(scores[data.train_mask], data.y[data.train_mask])
        loss.backward()
        optimiser.step()
        run.log(loss=loss)
    return run


def board_of(spec: PageSpec, registry: Registry) -> Board:
    if not spec.listed(None):
        return Viewer.of(own_run(), spec.url).draw()
    visit = Visit()
    links.restore(visit, dict(parse_qsl(QUERIES.get(spec.url, ""))))
    visit.playhead.seek(visit.experiment.epochs)
    viewer = Viewer(visit, spec.url, registry)
    for key in CLICKS.get(spec.url, []):
        viewer.send(key)
    deadline = time.monotonic() + MOST_SECONDS
    board = viewer.draw()
    while viewer.context.waiting and time.monotonic() < deadline:
        time.sleep(0.3)
        board = viewer.draw()
    return board


def photograph(tab: Page, title: str, board: Board) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "page.html")
        file.write_text(standalone(title, {0: board}), encoding="utf-8")
        tab.goto(file.as_uri())
        tab.locator("body[data-epoch]").wait_for()
        tab.wait_for_timeout(500)
        picture = Image.open(io.BytesIO(tab.screenshot(full_page=True))).convert("RGB")
    picture.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
    return picture.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def main(urls: list[str]) -> None:
    FOLDER.mkdir(exist_ok=True)
    registry = Registry([ThreadPoolExecutor(1)], "cpu")
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        tab = browser.new_page(viewport={"width": 1120, "height": 680})
        tab.set_default_timeout(1000 * MOST_SECONDS)
        for url in urls or pages():
            spec = pages()[url]
            photograph(tab, spec.title, board_of(spec, registry)).save(FOLDER / f"{url}.png", optimize=True)
            print(FOLDER / f"{url}.png", flush=True)
    registry.close()


if __name__ == "__main__":
    main(sys.argv[1:])
