"""A field that finds a node as one types. The server can search a graph of any size.

The browser's half is assets/stage/search.js. Given `search_arrays`, it searches by itself.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html, joined
from explorer.app.ui.controls import Controls
from explorer.graphs.graph import Graph
from explorer.graphs.names import PLAIN_LETTERS, distinct_names, search
from explorer.memo import memo

MOST_LISTED = 200
OPTION = (
    '<span role="option" id="{key}-{node}" data-value="{node}" aria-selected="{marked}">'
    "<span>{name}</span><small>{id}</small></span>"
)
NO_MATCH = "<em>No {} has this name or id.</em>"
MORE = "<em>{} of {:,}. Type to find the others.</em>"
LIST = '<span role="listbox" id="{}-matches" tabindex="-1" data-text="{}" data-version="{}">{}</span>'


@dataclass
class Searches(State):
    owner = Owner.NODES
    typed: dict[str, str] = field(default_factory=dict)  # by the key of each field whose list is open


@dataclass(frozen=True)
class Typing(Event):
    key: str

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Searches).typed[self.key] = value


@dataclass(frozen=True)
class CloseList(Event):
    key: str

    def apply(self, visit: Visit, value: str) -> None:
        visit.kept(Searches).typed.pop(self.key, None)


@dataclass(frozen=True)
class PickListed(CloseList):
    graph: Graph
    choose: Event

    def apply(self, visit: Visit, value: str) -> None:
        super().apply(visit, value)
        if 0 <= int(value) < self.graph.num_nodes:
            self.choose.apply(visit, value)


@dataclass(frozen=True)
class FindTyped(CloseList):
    graph: Graph
    choose: Event

    def apply(self, visit: Visit, value: str) -> None:
        super().apply(visit, value)
        if not value.strip():
            return
        if len(found := search(self.graph, value)):
            visit.notice = ""
            self.choose.apply(visit, str(found[0]))
        else:
            visit.notice = f"{self.graph.name} has no {self.graph.noun} called {value.strip()!r}."


def node_search(controls: Controls, key: str, label: str, graph: Graph, node: int, choose: Event) -> Markup:
    """Shows `node`. `choose` is given the number of the node that the visitor picks."""
    typed = controls.state(Searches).typed
    controls.on(f"{key} typing", Typing(key))
    controls.on(f"{key} close", CloseList(key))
    controls.on(f"{key} pick", PickListed(key, graph, choose))
    return html(
        '<span class="search" data-search="{key}" style="--letters:{letters}">'
        '<input type="text" role="combobox" aria-label="{label}"'
        ' aria-autocomplete="list" aria-expanded="false" aria-controls="{key}-matches" autocomplete="off"'
        ' autocapitalize="off" spellcheck="false" data-send="{find}" value="{name}">'
        "{matches}</span>",
        key=key,
        letters=_longest_name(graph),
        label=label,
        find=controls.on(f"{key} find", FindTyped(key, graph, choose)),
        name=distinct_names(graph)[node],
        matches=_matches(key, graph, node, typed[key]) if key in typed else html(LIST, key, "", "closed", ""),
    )


@memo(1)
def search_arrays(graph: Graph) -> dict[str, Any]:
    """What assets/stage/names.js needs besides the names and ids."""
    return {
        "order": search(graph, ""),
        "shownIds": _shows_id(graph, np.arange(graph.num_nodes)),
        "plainLetters": PLAIN_LETTERS,
        "most": MOST_LISTED,
        "says": {"option": OPTION, "none": NO_MATCH, "more": MORE},
    }


def _shows_id(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """For the nodes with a name of their own, which does not hold the id already."""
    names = graph.captions[nodes]
    return (distinct_names(graph)[nodes] == names) & (names != graph.ids[nodes])


@memo(1)
def _longest_name(graph: Graph) -> int:
    return max(map(len, distinct_names(graph)))


def _matches(key: str, graph: Graph, current: int, text: str) -> Markup:
    """The list under the field. Enter takes the marked entry: the best match, or with no text the current node."""
    found = search(graph, text)
    marked = 0 if text.strip() else int(np.argmax(found == current))
    first = max(0, min(marked - MOST_LISTED // 2, len(found) - MOST_LISTED))
    listed = found[first : first + MOST_LISTED]
    names = distinct_names(graph)[listed]
    ids = np.where(_shows_id(graph, listed), graph.ids[listed], "")
    options = [
        html(OPTION, key=key, node=node, marked=str(node == found[marked]).lower(), name=name, id=id)
        for node, name, id in zip(listed, names, ids, strict=True)
    ]
    if not len(found):
        options.append(html(NO_MATCH, graph.noun))
    elif len(found) > MOST_LISTED:
        options.append(html(MORE, MOST_LISTED, len(found)))
    entries = joined(options)
    return html(LIST, key, text, hash((text, entries)), entries)
