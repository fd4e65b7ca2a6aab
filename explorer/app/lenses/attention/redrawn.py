"""What the browser needs to draw the Attention page's cards for any node (assets/stage/pick-attention.js).

Each head's weights are an array of their own. Arrays are named by their content, so a head at an epoch is sent or
published once, however many tabs, cards and curves show it.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from explorer.analysis.attention.scenes import fixed_places
from explorer.analysis.attention.weights import Attention, planted
from explorer.analysis.scene import Scene
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, Picker
from explorer.figures.attention.graphs import STEPS, Backdrop, informants, node_colours
from explorer.figures.network import pickable
from explorer.figures.theme import figure
from explorer.graphs.graph import Graph
from explorer.memo import memo

WHOLE_UP_TO = 150  # nodes
EDGES_UP_TO = 1_500
MOST_WEIGHTS = 600_000  # of one epoch; the server draws more than these
Spec = Callable[[], Mapping[str, Any]]


def is_small(context: PageContext) -> bool:
    """Whether pictures show the whole graph, rather than the part round the selected node."""
    return context.graph.num_nodes <= WHOLE_UP_TO and context.graph.num_edges <= EDGES_UP_TO


def is_plain(graph: Graph) -> bool:
    """Whether the browser can draw a part of it, which it does without bonds and dashes."""
    return graph.bonds is None and graph.virtual_edges is None


class Redrawn:
    """The cards that depend on the selected node. Each is added where Python draws it."""

    def __init__(self, context: PageContext) -> None:
        self.graph = context.graph
        self.whole = context.scene if is_small(context) else None
        self._layers: dict[int, Attention] = {}
        self._cards: dict[str, tuple[str, Spec] | None] = {}

    def add(self, key: str, function: str, spec: Spec, layers: Mapping[int, Attention] | None = None) -> None:
        """The browser's `function` draws this card, from what `spec` gives and from the weights of `layers`."""
        self._cards[key] = function, spec
        self._layers |= layers or {}

    def leave_to_python(self, key: str) -> None:
        self._cards[key] = None

    def add_on_scene(
        self, key: str, function: str, spec: Spec, layers: Mapping[int, Attention], backdrop: Backdrop | None
    ) -> None:
        """`add`, for a picture of the graph. Without a `backdrop`, the browser makes one."""
        if backdrop is not None:
            self.add(key, function, lambda: {**spec(), "backdrop": vars(backdrop)}, layers)
        elif is_plain(self.graph):
            self.add(key, function, spec, layers)
        else:
            self.leave_to_python(key)

    def picker(self, function: str = "board") -> Picker:
        if not self._cards:
            return RINGS
        drawn = tuple(key for key, card in self._cards.items() if card and key != "senders")
        return Picker(f"attention:{function}", self._arrays, drawn)

    def _arrays(self) -> dict[str, Any] | None:
        if sum(attention.weights.size for attention in self._layers.values()) > MOST_WEIGHTS:
            return None
        return {
            "graph": graph_arrays(self.graph, self.whole),
            "layers": {str(number): _layer(attention, self.graph) for number, attention in self._layers.items()},
            "cards": {key: card and {"draw": card[0], **card[1]()} for key, card in self._cards.items()},
        }


def by_head(values: np.ndarray) -> list[np.ndarray]:
    return list(np.ascontiguousarray(values.T))


@memo(2)
def graph_arrays(graph: Graph, whole: Scene | None) -> dict[str, Any]:
    tiles, xy = (None, whole.xy) if whole else fixed_places(graph)
    return {
        "name": graph.name,
        "noun": graph.noun,
        "ids": graph.ids,
        "captions": graph.captions,
        "titles": pickable({}, Scene(graph, np.arange(graph.num_nodes), xy))["hovertext"],
        "colours": node_colours(graph),
        "links": graph.edges.T.ravel(),
        "directed": graph.directed,
        "tiles": tiles,
        "x": xy[:, 0],
        "y": xy[:, 1],
        "steps": [[step, *look] for step, look in STEPS.items()],
        "layout": figure([])["layout"],
    }


@memo(1)
def _layer(attention: Attention, graph: Graph) -> dict[str, Any]:
    return {
        "source": attention.source,
        "target": attention.target,
        "senders": attention.senders,
        "weights": by_head(attention.weights),
        "shares": None if attention.sums_to_one else by_head(attention.shares),
        "planted": None if graph.planted_edges is None else planted(attention, graph),
        "informants": informants(attention, graph),
        "isGlobal": attention.is_global,
    }
