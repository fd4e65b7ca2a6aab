"""What the pickers of the pages about one node send to the browser: markup with gaps, matrices and the graph."""

import math
import re
from typing import Any

import numpy as np
from markupsafe import Markup
from scipy import sparse

from explorer.analysis.receptive_field import reach, unrolled
from explorer.analysis.scene import Scene
from explorer.app.ui.board import html
from explorer.app.ui.controls import dropdown, labelled
from explorer.figures import theme
from explorer.figures.network import pickable
from explorer.figures.receptive_field import reach as draw
from explorer.graphs.graph import Graph
from explorer.inspection.seam import Matrix
from explorer.memo import memo

MOST_EDGES = 300_000


def gap(name: str) -> Markup:
    """It stands in for a value, while the page's own functions write the markup around it. No escaped text has one."""
    return Markup(f"<?{name}>")


def template(markup: str) -> str:
    """For the browser's `html`, with a named field for each `gap`."""
    return re.sub(r"<\?(\w+)>", r"{\1}", str(markup).replace("{", "{{").replace("}", "}}"))


def with_gaps(control: str, *attributes: str) -> str:
    """The `template` of a control, with a field for each of these attributes. A slider writes out its value too."""
    for name in attributes:
        control = re.sub(f' {name}="[^"]*"', f' {name}="{gap(name)}"', str(control))
    return template(re.sub(r"<b>\d+</b>", f"<b>{gap('value')}</b>", control))


def choice_with_gaps(key: str, label: str, help: str) -> dict[str, str]:
    """The two forms of `Controls.choice`, each with a field for its options."""
    buttons = html('<span class="segments" role="group" aria-label="{}">{}</span>', label, gap("options"))
    listed = dropdown(key, {}, None, label).replace(Markup("</select>"), gap("options") + Markup("</select>"))
    return {"buttons": template(labelled(label, help, buttons)), "list": template(labelled(label, help, listed))}


def is_number(text: str) -> bool:
    """Whether `Controls.number` takes this text, and not its default."""
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def rows(matrix: Matrix) -> dict[str, Any]:
    """A matrix for the browser's `rowOf`. One that is mostly zeros goes without them."""
    width = matrix.shape[1]
    if isinstance(matrix, np.ndarray) and (width <= 64 or 3 * np.count_nonzero(matrix) > matrix.size):
        return {"width": width, "values": matrix.ravel()}
    matrix = sparse.csr_array(matrix)
    return {"width": width, "values": matrix.data, "columns": matrix.indices, "starts": matrix.indptr}


def links(heard: sparse.csr_array) -> dict[str, np.ndarray]:
    """Row v marks the nodes that v hears."""
    return {"starts": heard.indptr, "senders": heard.indices}


@memo(2)
def drawable(scene: Scene, graph: Graph, loops: bool) -> dict[str, Any]:
    """What the browser needs to walk the graph, and to draw it as this whole scene or in rings."""
    return {
        "name": graph.name,
        "noun": graph.noun,
        "nounFirst": graph.noun.capitalize(),
        "ids": graph.ids,
        "captions": graph.captions,
        "titles": pickable({}, scene)["hovertext"],
        "directed": graph.directed,
        "isMolecule": graph.bonds is not None and graph.atoms is not None,
        "heard": links(unrolled.senders(graph, loops)),
        "edges": graph.edges.T.ravel(),
        "virtual": graph.virtual_edges,
        "drawnVirtual": scene.graph.virtual_edges,
        "note": scene.note,
        "layout": theme.figure([])["layout"],
        "noRoute": draw.NO_ROUTE,
        "shades": draw.shades(draw.HOPS),
        "mostInRings": reach.MOST_IN_RINGS,
    }
