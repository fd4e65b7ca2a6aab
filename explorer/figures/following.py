"""Traces that follow the selected node. Each holds what the browser needs to move it (assets/stage/follow.js)."""

from typing import Any

import numpy as np

from explorer.figures.theme import Trace


def following(trace: Trace, **follow: Any) -> Trace:
    return trace | {"meta": trace.get("meta", {}) | {"follow": follow}}


def mark(trace: Trace, nodes: np.ndarray, selected: int) -> Trace:
    """Of a trace with a marker for each of `nodes`, only the selected node's. Its size and text may vary by node."""
    here = np.flatnonzero(nodes == selected)
    columns = {key: trace[key] for key in ("x", "y", "text") if key in trace}
    size = trace["marker"]["size"]
    own_size = float(size[here].sum()) if np.ndim(size) else size
    shown = {key: column[here] for key, column in columns.items()} | {"marker": trace["marker"] | {"size": own_size}}
    if "text" in shown:
        shown["text"] = shown["text"].tolist()
    return following(trace | shown, kind="mark", nodes=nodes, size=size, **columns)


def outline(trace: Trace, nodes: np.ndarray, selected: int) -> Trace:
    """Of a line or a filled shape, only the points that belong to the selected node. `nodes` has each point's node."""
    shown = {key: trace[key][nodes == selected] for key in "xy"}
    return following(trace | shown, kind="outline", nodes=nodes, x=trace["x"], y=trace["y"])
