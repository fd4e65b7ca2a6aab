"""The app's own pages in a notebook, with no server. Nothing more is trained, so there are no companion runs."""

import os
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.app.export.animation import Film
from explorer.app.export.site.budget import Budget, Spending
from explorer.app.export.site.of_run import epochs_to_record
from explorer.app.export.site.page import Site
from explorer.app.export.site.recorder import Recorder
from explorer.app.export.site.store import Store
from explorer.app.headless import Viewer
from explorer.app.lenses.catalog import HOME, listed_pages
from explorer.app.ui.board import Board, html
from explorer.errors import Refusal
from explorer.figures.network import FIT
from explorer.files import write_whole
from explorer.inspection.sources import ForeignRun
from explorer.training.run import Run

BUDGET = Budget(megabytes=2, seconds=2)


@dataclass(frozen=True)
class Shown:
    page: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as one HTML file that works offline."""
        write_whole(path, self.page.encode())

    def _repr_html_(self) -> str:
        frame = '<iframe srcdoc="{}" title="GNN Explorer" style="width:100%;height:680px;border:0"></iframe>'
        return str(html(frame, self.page))


def shown(run: Run, page: str, epoch: int | None, node: str | None, tab: str | None = None) -> Shown:
    film = film_of(run, page, tab, node)
    store = Store()
    home = run.snap(run.epoch if epoch is None else epoch)
    spending = Spending(BUDGET, store)
    recorder = Recorder(spending, home, epochs_to_record(run) if epoch is None else (), [page])
    start = recorder.start(film.viewer.visit, None)
    if epoch is None:
        recorder.add_epoch(start, 0)
    recorder.add_layers()
    spending.spend()
    contents = {"run": store.put(recorder.index(), {}, "index")}
    return Shown(Site(film.title, store, contents, "notebook", theme="light").one_file())


def figures(run: Run, page: str, epoch: int, node: str | None, tab: str | None = None) -> dict[str, Any]:
    board = _offline(page, film_of(run, page, tab, node).board(epoch))
    look = {"template": "none", "paper_bgcolor": "white", "width": FIT[0], "height": FIT[1]}
    drawn = {card.key: card.body for card in board.cards() if isinstance(card.body, dict)}
    return {key: go.Figure(figure, skip_invalid=True).update_layout(look) for key, figure in drawn.items()}


def _offline(page: str, board: Board) -> Board:
    """The home page's second row leads to other pages, and a file has none."""
    return Board(board.headline, [replace(board.rows[0], height=1)]) if page == HOME else board


def film_of(run: Run, page: str, tab: str | None, node: str | None) -> Film:
    listed = listed_pages(run if isinstance(run, ForeignRun) else None)
    offered = [url for url, spec in listed.items() if spec.in_notebooks]
    if page not in offered:
        raise Refusal(f"There is no page {page!r} to show. Choose from: {', '.join(offered)}.")
    visit = Viewer.of(run, page, tab).visit
    if node is not None:
        graph = run.graph
        if not len(found := np.flatnonzero((graph.ids == str(node)) | (graph.captions == str(node)))):
            raise Refusal(f"{graph.name} has no {graph.noun} called {node!r}.")
        visit.member = 0 if graph.graph_of is None else int(graph.graph_of[found[0]])
        visit.node = int(found[0] - graph.starts[visit.member])
    return Film(visit, page, run)
