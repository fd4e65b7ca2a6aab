"""A computation tree, with the node on top and the inputs below."""

import numpy as np

from explorer.analysis.receptive_field.unrolled import COUNTLESS, Branch
from explorer.figures.network import is_light
from explorer.figures.theme import FAINT, INK, MUTED, PAPER, Figure, Trace, axis, figure, hidden_axis, plain
from explorer.graphs.graph import Graph

PIXELS = 880  # the width that sizes are worked out for


def count_text(count: float) -> str:
    if count < 1e7:
        return f"{count:,.0f}"
    power = int(np.log10(count))
    raised = str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"over 10{raised}" if count >= COUNTLESS else f"{np.floor(count / 10.0 ** (power - 1)) / 10} × 10{raised}"


def _place(branch: Branch, left: float, levels: int, at: dict[Branch, float], stubs: dict[Branch, float]) -> float:
    """Set a branch down from `left`, above the middle of its children, and give its right edge."""
    if not branch.children:
        width = 1 if branch.level == levels else 1.3 + 0.9 * (branch.level == 1)
        at[branch] = left + width / 2
        return left + width
    right = left + 0.2
    for child in branch.children:
        right = _place(child, right, levels, at, stubs)
    if branch.folded:
        stubs[branch] = right + 1
        right += 2
    at[branch] = (left + right + 0.2) / 2
    return right + 0.2


def computation_tree(root: Branch, graph: Graph, colour: np.ndarray, widths: np.ndarray, step: str = "layer") -> Figure:
    """A triangle stands for a folded subtree, and +n for more siblings.

    `widths` has the true size of every level, and `step` is what a level is called.
    """
    branches = root.walk()
    depth = len(widths) - 1
    levels = max(branch.level for branch in branches)
    at: dict[Branch, float] = {}
    stubs: dict[Branch, float] = {}
    width = _place(root, 0, levels, at, stubs)
    x = np.array([at[b] for b in branches])
    level = np.array([b.level for b in branches])
    nodes = np.array([b.node for b in branches])
    gaps = np.array([np.diff(np.sort(x[level == k])).min(initial=width) for k in range(levels + 1)])
    size = np.clip(0.95 * PIXELS * gaps / width, 6, 26 if levels <= 2 else 19)[level]

    links: list[tuple[float, ...]] = [(at[b], -b.level, at[c], -c.level) for b in branches for c in b.children]
    links += [(at[b], -b.level, stub, -b.level - 0.8) for b, stub in stubs.items()]
    path = np.full((len(links), 3, 2), np.nan)
    path[:, :2] = np.reshape(links, (-1, 2, 2))
    names = [plain(name) for name in graph.captions[nodes]]
    ink = [PAPER if c == INK else "#101420" if is_light(c) else "#ffffff" for c in colour[nodes]]
    fits = [name if max(5.2 * len(name) + 3, 13) <= room else "" for name, room in zip(names, size, strict=True)]
    folds = np.array([bool(b.folded and not b.children) for b in branches])
    folded = np.array([b.folded or np.nan for b in branches])
    fold = {"symbol": "triangle-up", "color": FAINT, "size": np.minimum(size[folds], 12), "opacity": 1}
    traces = [
        _trace("lines", path[..., 0].ravel(), path[..., 1].ravel(), line={"color": FAINT, "width": 1}),
        _trace("markers", x[folds], -level[folds] - 0.11 * (levels + 1), marker=fold | {"line": {"width": 0}}),
        _trace("text", [*stubs.values()], [-b.level - 1 for b in stubs], text=[f"+{b.folded}" for b in stubs])
        | {"textfont": {"size": 11, "color": MUTED}},
        _trace("markers", x, -level, marker={"color": colour[nodes], "size": size, "opacity": 1, "line": {"width": 0}})
        | {"customdata": nodes, "hovertext": [f"{plain(graph.noun.capitalize())} {name}" for name in names]}
        | {"meta": {"nodes": True, "tips": [{"label": "senders folded", "values": folded}]}},
        _trace("text", x, -level, text=fits, textfont={"color": ink, "size": np.minimum(0.4 * size + 3, 12)}),
    ]
    rows = {-k: _level_name(step, depth - k, widths[k]) for k in range(levels + 1)}
    if levels < depth:
        rows[-levels - 1] = "⋮ " + _level_name(step, 0, widths[-1])
    return figure(
        traces,
        xaxis=hidden_axis(-0.5, width + 0.5, fixedrange=True),
        yaxis=axis(range=[min(rows) - 0.35, 0.45], tickvals=list(rows), ticktext=list(rows.values())),
    )


def _level_name(step: str, number: int, count: float) -> str:
    return f"{f'{step} {number}' if number else 'inputs'}: <b>{count_text(count)}</b> "


def _trace(mode: str, x: object, y: object, **more: object) -> Trace:
    return {"type": "scatter", "mode": mode, "x": x, "y": y, "hoverinfo": "skip", "cliponaxis": False, **more}
