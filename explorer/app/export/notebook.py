"""The app's own pages in a notebook, with no server. Nothing more is trained, so there are no companion runs."""

import os
import runpy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.app.export.animation import Draw, Film
from explorer.app.export.standalone import standalone
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, html
from explorer.app.ui.live import Offstage
from explorer.errors import Refusal
from explorer.figures.network import FIT
from explorer.files import write_whole
from explorer.resources import PAGES
from explorer.training.run import Run

SHOWN = ("playground", "layer", "attention", "receptive-field", "over-smoothing", "pooling", "tasks", "relations")
MOST_FRAMES, SECONDS = 25, 2


@dataclass(frozen=True)
class Shown:
    page: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as one HTML file that works offline."""
        write_whole(path, self.page.encode())

    def _repr_html_(self) -> str:
        frame = '<iframe srcdoc="{}" title="GNN Explorer" style="width:100%;height:620px;border:0"></iframe>'
        return str(html(frame, self.page))


def shown(run: Run, page: str, epoch: int | None, node: str | None) -> Shown:
    film = Film(_draw(page), _visit(run, node), None, run)
    boards = dict(film.boards(MOST_FRAMES, SECONDS)) if epoch is None else {run.snap(epoch): film.board(epoch)}
    return Shown(standalone(film.title, boards))


def figures(run: Run, page: str, epoch: int, node: str | None) -> dict[str, Any]:
    board = Film(_draw(page), _visit(run, node), None, run).board(epoch)
    look = {"template": "none", "paper_bgcolor": "white", "width": FIT[0], "height": FIT[1]}
    drawn = (card for card in board.cards() if isinstance(card.body, dict))
    return {card.key: go.Figure(card.body, skip_invalid=True).update_layout(look) for card in drawn}


def _draw(page: str) -> Draw:
    if page not in SHOWN:
        raise Refusal(f"There is no page {page!r} to show. Choose from: {', '.join(SHOWN)}.")
    try:
        runpy.run_path(str(PAGES / f"{page.replace('-', '_')}.py"))
    except Offstage as ended:
        (draw,) = ended.args

    def without_thumbnails(context: Any) -> Board:
        board = draw(context)
        return Board(board.headline, [replace(board.rows[0], height=1)])

    return without_thumbnails if page == "playground" else draw


def _visit(run: Run, node: str | None) -> Visit:
    visit = Visit(run.graph.name, run.graph, settings=run.experiment.model_dump())
    if node is not None:
        graph = run.graph
        if not len(found := np.flatnonzero((graph.ids == str(node)) | (graph.captions == str(node)))):
            raise Refusal(f"{graph.name} has no {graph.noun} called {node!r}.")
        visit.member = 0 if graph.graph_of is None else int(graph.graph_of[found[0]])
        visit.node = int(found[0] - graph.starts[visit.member])
    return visit
