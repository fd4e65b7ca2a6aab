"""How a board or a card tells the browser to redraw it for another node. The browser's half is select.js."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup, escape


@dataclass(frozen=True)
class Picker:
    """A function in the browser, and the arrays from which it draws any node.

    `draw` is "module:function", in assets/stage/pick-<module>.js. `arrays` is called only when they are to be sent.
    It gives a dict of numpy arrays and plain JSON, which must not depend on the selected node,
    or None if they cannot be had now, such as when they would be too large.
    """

    draw: str
    arrays: Callable[[], Mapping[str, Any] | None] = dict
    draws: tuple[str, ...] = ()  # the cards whose figures it makes whole, without reading the old ones


RINGS = Picker("rings")  # only the ring and the name of the selected node move
SERVER = Picker("server")  # it depends on the node, and only Python can draw it


def slot(name: str, content: Any) -> Markup:
    """A piece of markup that a picker can replace by its name. It takes no room of its own."""
    return Markup('<span data-slot="{}">{}</span>').format(name, content)


def chosen_with(node: int, selected: int) -> Markup:
    """The attributes of a row that has the class "chosen" while this node is the selected one."""
    return Markup('class="{}" data-chosen-with="{}"').format("chosen" if node == selected else "", node)


def texts(**parts: Callable[[], Any]) -> Picker:
    """A picker that needs no script: each function gives a text or markup for every node.

    A name is that of a part ("headline", "title", "note", "footer" or "body"), or else of a slot.
    A function may give None, as a picker's `arrays` may.
    """

    def arrays() -> dict[str, np.ndarray] | None:
        columns = {name: part() for name, part in parts.items()}
        if any(column is None for column in columns.values()):
            return None
        return {name: np.array([str(escape(text)) for text in each], dtype=object) for name, each in columns.items()}

    return Picker("texts:lookUp", arrays)


def by_node(nodes: np.ndarray, count: int, **columns: np.ndarray) -> dict[str, np.ndarray]:
    """Rows grouped by the node that each belongs to, in their order. In the browser, `rowsOf` gives one node's."""
    order = np.argsort(nodes, kind="stable")
    starts = np.searchsorted(nodes[order], np.arange(count + 1))
    return {"starts": starts} | {name: column[order] for name, column in columns.items()}
