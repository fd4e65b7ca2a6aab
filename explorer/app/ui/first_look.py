"""What stands in for a large graph's board while that is being drawn: the same tab, of the drawn part alone."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from explorer.analysis.part import has_parts, part_of
from explorer.analysis.scene import Scene
from explorer.app.lenses.catalog import owner_of
from explorer.app.lenses.graph.showing import legend, picture
from explorer.app.lenses.spec import PageSpec
from explorer.app.session.owners import Owner
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.tabs import draw_board
from explorer.app.ui.work import INLINE_SECONDS, Computed
from explorer.errors import Refusal
from explorer.training.run import Run

T = TypeVar("T")
OF_A_PART = "<b>First look</b> at {}, as if there were no others. Training curves are of all."


class _Brief(PageContext):
    """It leaves slow work to the board of the whole graph."""

    def compute(self, function: Callable[..., T], *args: Any, seconds: float = float("inf")) -> Computed[T]:
        return self.compute_once(function, self.view, *args, seconds=seconds)

    def compute_once(self, function: Callable[..., T], *args: Any, seconds: float = float("inf")) -> Computed[T]:
        return Computed(function(*args)) if seconds <= INLINE_SECONDS else Computed(None, pending=True, progress=0)


def graph_alone(scene: Scene, name: str) -> Board:
    """The picture that needs no model."""
    card = Card("untrained", name, picture(scene), "", legend(scene.graph) + scene.note)
    return Board("", [Row([card], 0.8)], inert=True)


def first_look(spec: PageSpec, visit: Visit, run: Run, scene: Scene) -> Board | None:
    """The open tab, with the run's weights on the scene alone. None where they cannot be used on a part."""
    if visit.applied_to is not None or not (scene.note and has_parts(run)):
        return None
    try:
        board = draw_board(spec, _context(visit, run, scene))
    except Refusal:
        return None
    toolbar = [item for item in board.toolbar if isinstance(item, Control) and owner_of(item.key) is not Owner.NODES]
    return Board(html(OF_A_PART, scene.note), board.rows, toolbar, inert=True)


def _context(visit: Visit, run: Run, scene: Scene) -> PageContext:
    """Nodes have other numbers in the part, so all that holds a node's number is left behind."""
    part = part_of(run, scene)
    node = int(scene.local(visit.node)) if visit.node is not None else -1
    twin = replace(
        visit.copy(),
        graph=part.graph,
        opened=part,
        settings=run.experiment.model_dump(),
        preset=None,
        node=node if node >= 0 else int(scene.local(scene.centre)),
        caches={},
    )
    twin.forget(Owner.NODES)
    return _Brief(twin, None, part)
