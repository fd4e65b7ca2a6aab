"""A field that finds a node as one types. The server searches, so a graph of any size works alike.

The browser's half is assets/stage/search.js.
"""

from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from explorer.app.session.events import Event
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html, joined
from explorer.app.ui.controls import Controls
from explorer.graphs.graph import Graph
from explorer.graphs.names import distinct_names, search
from explorer.memo import memo

MOST_LISTED = 200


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
        matches=_matches(key, graph, node, typed[key]) if key in typed else "",
    )


@memo(1)
def _longest_name(graph: Graph) -> int:
    return max(map(len, distinct_names(graph)))


def _matches(key: str, graph: Graph, current: int, text: str) -> Markup:
    """The list under the field. Enter takes the marked entry: the best match, or with no text the current node."""
    found = search(graph, text)
    marked = 0 if text.strip() else int(np.argmax(found == current))
    first = max(0, min(marked - MOST_LISTED // 2, len(found) - MOST_LISTED))
    names = distinct_names(graph)
    options = []
    for place, node in enumerate(found[first : first + MOST_LISTED], start=first):
        has_own_name = names[node] == graph.captions[node] != graph.ids[node]
        options.append(
            html(
                '<span role="option" id="{key}-{node}" data-value="{node}" aria-selected="{marked}">'
                "<span>{name}</span><small>{id}</small></span>",
                key=key,
                node=node,
                marked=str(place == marked).lower(),
                name=names[node],
                id=graph.ids[node] if has_own_name else "",
            )
        )
    if not len(found):
        options.append(html("<em>No {} has this name or id.</em>", graph.noun))
    elif len(found) > MOST_LISTED:
        options.append(html("<em>{} of {:,}. Type to find the others.</em>", MOST_LISTED, len(found)))
    entries = joined(options)
    template = '<span role="listbox" id="{}-matches" tabindex="-1" data-text="{}" data-version="{}">{}</span>'
    return html(template, key, text, hash((text, entries)), entries)
