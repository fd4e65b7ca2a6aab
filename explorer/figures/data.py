"""The numbers that a figure shows, as a table."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.figures.paper import axis_title, for_paper, text_of
from explorer.figures.theme import Figure, Trace


def named_table(figure: Figure, title: str, ids: np.ndarray, names: np.ndarray | None = None) -> pd.DataFrame:
    """`table_of`, with the columns named for the axes. `title` is the card's, and names a heat map's values."""
    layout = for_paper(figure, title)["layout"]
    table = table_of(figure, ids, names)
    x, y = (axis_title(layout.get(name, {})) for name in ("xaxis", "yaxis"))
    value = (layout.get("meta") or {}).get("titles", {}).get("z", title)
    for old, new in {"x": x, "y": y, "column": x, "row": y, "value": value}.items():
        if new and new not in table:
            table = table.rename(columns={old: new})
    return table


def table_of(figure: Figure, ids: np.ndarray, names: np.ndarray | None = None) -> pd.DataFrame:
    """A row for each node, point or cell. Nodes go by `ids`, and `names` if given. What only decorates is left out."""
    traces = [trace for trace in figure["data"] if trace.get("hoverinfo") != "skip"] or figure["data"]
    parts = []
    for trace in traces:
        if trace.get("meta", {}).get("nodes"):
            if np.min(trace["customdata"], initial=0) >= 0:  # negative numbers mark handles on edges, not nodes
                parts.append(_nodes(trace, ids, names))
        elif "z" in trace:
            parts.append(_cells(trace, figure["layout"], panel=len(parts) + 1 if len(traces) > 1 else None))
        elif "x" in trace and "y" in trace:
            parts.append(_points(trace))
        elif trace.get("type") == "bar":
            parts.append(_points(_with_places(trace, figure["layout"])))
    table = pd.concat(parts or [pd.DataFrame()], ignore_index=True).drop_duplicates()
    if "series" in table and pd.api.types.is_numeric_dtype(table["x"]) and "node" not in table:
        order = pd.factorize(table["series"])[0]
        table = table.iloc[np.lexsort([table["x"], order])]
    return table


def _nodes(trace: Trace, ids: np.ndarray, names: np.ndarray | None) -> pd.DataFrame:
    nodes = np.asarray(trace["customdata"])
    facts = {tip["label"]: tip["values"] for tip in trace["meta"].get("tips", ())}
    if not facts and np.ndim(colour := trace["marker"].get("color")):
        facts["colour"] = colour
    known = nodes.max(initial=0) < len(ids)
    table = pd.DataFrame({"node": ids[nodes] if known else nodes, **facts, "x": trace["x"], "y": trace["y"]})
    if "name" in trace:
        table["panel"] = text_of(trace["name"])
    if known and names is not None:
        table["name"] = names[nodes]
    return table


def _cells(trace: Trace, layout: dict[str, Any], panel: int | None) -> pd.DataFrame:
    z = np.asarray(trace["z"])
    rows, columns = np.indices(z.shape[:2]).reshape(2, -1)

    def along(axis: str, at: np.ndarray) -> np.ndarray:
        """Each cell's name on this axis, or else its place."""
        if axis in trace:
            return np.array(_texts(trace[axis]), dtype=object)[at]
        ticks = layout.get(trace.get(f"{axis}axis", axis).replace(axis, f"{axis}axis"), {})
        if len(ticks.get("ticktext", ())) == at.max(initial=0) + 1 and f"d{axis}" not in trace:
            return np.array(_texts(ticks["ticktext"]), dtype=object)[at]
        return at

    table = pd.DataFrame({"row": along("y", rows), "column": along("x", columns), "value": z[rows, columns].tolist()})
    if z.dtype == np.float32:
        table["value"] = table["value"].astype(np.float32)
    if panel:
        names = layout.get(f"xaxis{trace.get('xaxis', 'x')[1:]}", {}).get("ticktext", ())
        table.insert(0, "panel", text_of(trace.get("name") or (names[0] if len(names) == 1 else panel)))
    return table


def _with_places(bars: Trace, layout: dict[str, Any]) -> Trace:
    """Bars that give only their lengths go by the names on the other axis, or else by their places."""
    given, missing = ("x", "y") if "x" in bars else ("y", "x")
    names = layout.get(f"{missing}axis", {}).get("ticktext", ())
    return bars | {missing: names if len(names) == len(bars[given]) else np.arange(len(bars[given]))}


def _points(trace: Trace) -> pd.DataFrame:
    table = pd.DataFrame({axis: _texts(trace[axis]) for axis in "xy"})
    if "unclipped" in trace.get("meta", {}):  # a value off the scale is drawn at its edge
        table["y"] = trace["meta"]["unclipped"]
    if "name" in trace:
        table.insert(0, "series", text_of(trace["name"]))
    if (notes := trace.get("hovertext", trace.get("text"))) is not None:
        table["note"] = text_of(notes) if isinstance(notes, str) else _texts(notes)
    return table.dropna(subset=["x", "y"])


def _texts(values: Any) -> Any:
    return values if np.asarray(values).dtype.kind in "fiub" else [text_of(value) for value in values]
