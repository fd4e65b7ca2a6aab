"""What the browser needs to draw this page's tabs for any node (assets/stage/pick-reach.js)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.analysis.receptive_field import reach, unrolled
from explorer.app.lenses.shipping import MOST_EDGES, drawable
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import Picker


def picker(context: PageContext, function: str, more: Callable[[], dict[str, Any] | None]) -> Picker:
    """The graph, which the browser walks, and whatever `more` this function of the script reads."""
    view = context.view

    def arrays() -> dict[str, Any] | None:
        if view.graph.num_edges > MOST_EDGES or (own := more()) is None:
            return None
        return own | {
            "graph": drawable(context.scene, view.graph, unrolled.hears_itself(view)),
            "sides": reach.sides(view),
            "radius": np.array([reach.radius(view.info)], dtype=float),  # JSON has no infinity, but an array does
        }

    return Picker(f"reach:{function}", arrays)
