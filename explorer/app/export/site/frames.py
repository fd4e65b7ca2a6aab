"""One drawn frame, cut into chunks: its markup card by card, and its figures and pickers array by array."""

import json
import math
import re
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

from explorer.app.export.site.store import Ref, Store, name_of
from explorer.app.ui.wire import packed
from explorer.figures.theme import Figure

if TYPE_CHECKING:
    from explorer.app.ui.picking import Picking

SEAMS = re.compile(r'(?=<section class="card|<aside class="lesson|<p class="headline")|(?<=</aside>)')
HARMLESS_CLICKS = (None, "node", "nothing")


def keep_frame(
    store: Store,
    group: Hashable,
    markup: str,
    figures: Mapping[str, Figure],
    picking: "Picking | None" = None,
    most_bytes: float = math.inf,
) -> Ref:
    """With `picking`, the browser can show it for other nodes, and the figures that it makes itself are left out."""
    pieces = [json.dumps(piece) for piece in SEAMS.split(str(markup)) if piece]
    names = list(map(name_of, pieces))
    left_out = picking.drawn_whole if picking else []
    kept = packed({key: figure for key, figure in figures.items() if key not in left_out})
    chunks = dict(zip(names, pieces, strict=True)) | kept.chunks
    frame: dict[str, Any] = {
        "html": names,
        "figures": kept.names,
        "clickable": [key for key, figure in figures.items() if _sends_clicks(figure)],
    }
    if picking:
        arrays = packed({"arrays": picking.arrays()})
        chunks |= arrays.chunks
        frame |= arrays.names | {"plan": picking.plan, "needsPicker": bool(left_out)}
    return store.put(frame, chunks, group, most_bytes)


def _sends_clicks(figure: Figure) -> bool:
    """Whether a click in it does something other than select a node."""
    return any((trace.get("meta") or {}).get("send") not in HARMLESS_CLICKS for trace in figure["data"])
