"""What a frame tells the browser, so that it can show another node by itself (assets/stage/select.js)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from explorer.analysis.scene import MOST_NODES, scene_of
from explorer.app.ui.board import Board
from explorer.app.ui.node_search import search_arrays
from explorer.app.ui.picker import RINGS, SERVER, Picker
from explorer.graphs.graph import Graph
from explorer.graphs.names import distinct_names
from explorer.memo import memo

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext


@dataclass(frozen=True)
class Job:
    """One picker, and the part of the page that it answers for."""

    picker: Picker
    cards: list[str]
    prefix: str = ""  # of its cards' keys, on one side of two runs
    is_board: bool = False  # it also answers for the headline and the toolbar


class Picking:
    """The `plan` is small, and goes with every frame. The `arrays` may follow later, or never."""

    def __init__(self, board: Board, context: "PageContext") -> None:
        self._context = context
        self._jobs = list(_jobs(board))
        self.plan = {
            "node": context.node,
            "count": context.graph.num_nodes,
            "jobs": [
                {"draw": job.picker.draw, "cards": job.cards, "prefix": job.prefix, "isBoard": job.is_board}
                for job in self._jobs
            ],
            "isInert": board.inert,
            "isPart": context.graph.num_nodes > MOST_NODES,
        }

    @property
    def needs_python(self) -> bool:
        """Whether some part is sure to be stale at another node. A picker may still find that one is."""
        given = zip(self._jobs, self.arrays()["jobs"], strict=True)
        return any(job.picker is not RINGS and (job.picker is SERVER or own is None) for job, own in given)

    @property
    def drawn_whole(self) -> list[str]:
        """The cards whose figures the browser can make from the arrays alone."""
        given = zip(self._jobs, self.arrays()["jobs"], strict=True)
        return [job.prefix + key for job, own in given if own is not None for key in job.picker.draws]

    def arrays(self) -> dict[str, Any]:
        """They are the same whichever node is selected, unless only a part of the graph is drawn."""
        return self._arrays

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        from explorer.analysis.node_facts import facts_of  # it imports torch, which the first paint does not wait for

        context = self._context
        is_part = self.plan["isPart"]
        nodes = context.scene.nodes
        return {
            "nodes": nodes,
            "names": distinct_names(context.graph)[nodes],
            "ids": context.graph.ids[nodes],
            "called": None if is_part else node_names(context),
            "search": None if is_part else search_arrays(context.graph),
            "noun": context.graph.noun,
            "facts": list(facts_of(context.view, nodes).lines.items()),
            # Any other part of a large graph gives way as soon as a node of the first part is selected.
            "keepsScene": not is_part or nodes is scene_of(context.graph, None, context.original).nodes,
            "jobs": [None if is_part else job.picker.arrays() for job in self._jobs],
        }


def node_names(context: "PageContext") -> np.ndarray:
    """`context.node_name` for every node."""
    return _in_a_sentence(context.graph, context.source.num_graphs > 1)


@memo(2)
def _in_a_sentence(graph: Graph, in_collection: bool) -> np.ndarray:
    def called(id: str, name: str) -> str:
        if in_collection and name != id:
            return f"{graph.noun} {id} ({name})"
        return f"{graph.noun} {name}" if name.isdigit() else name

    return np.array(list(map(called, graph.ids, graph.captions)), dtype=object)


def _jobs(board: Board) -> Iterator[Job]:
    if not board.sides:
        yield from _jobs_of_side(board, "")
    for prefix, side in board.sides.items():
        yield from _jobs_of_side(side, prefix)


def _jobs_of_side(board: Board, prefix: str) -> Iterator[Job]:
    cards = list(board.cards())
    yield Job(board.picker, [card.key for card in cards if card.picker is None], prefix, is_board=True)
    for picker in (RINGS, SERVER):
        if keys := [card.key for card in cards if card.picker is picker]:
            yield Job(picker, keys, prefix)
    for card in cards:
        if card.picker is not None and card.picker not in (RINGS, SERVER):
            yield Job(card.picker, [card.key], prefix)
