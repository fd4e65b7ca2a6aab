"""DiffPool's assignments, as a heat map and as a Sankey diagram."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.figures.following import outline
from explorer.figures.theme import (
    ACCENT,
    CLUSTERS,
    INK,
    SEQUENTIAL,
    Figure,
    Trace,
    axis,
    figure,
    hidden_axis,
    palette,
    plain,
)

NAMED_UP_TO = 40  # rows
BAR = 0.035  # half a bar's width, where columns are 1 apart
THINNEST = 0.0005  # band, as a share of the height
MOST_BANDS = 400


def row_labels(names: Iterable[str]) -> list[str]:
    return [plain(name[:18]) for name in names]


def assignment_map(s: np.ndarray, names: Sequence[str], selected: int | None = None) -> Figure:
    """S, with a row for each of `names`, on a scale that is always 0 to 1."""
    count, k = s.shape
    labels = row_labels(names)
    heat = {
        "type": "heatmap",
        "z": s,
        "x0": 1,
        "zmin": 0,
        "zmax": 1,
        "colorscale": SEQUENTIAL,
        "colorbar": {"thickness": 8, "outlinewidth": 0, "tickformat": ".0%", "tickvals": [0, 0.5, 1], "xpad": 4},
        "xgap": 2 if k <= 24 else 0,
        "ygap": 1 if count <= 80 else 0,
        "hovertemplate": "%{z:.0%} to cluster %{x}<extra></extra>",
    }
    if count * k <= 4000:
        heat |= {"text": [[label] * k for label in labels], "hovertemplate": f"%{{text}}: {heat['hovertemplate']}"}
    numbers = [f'<b><span style="color:{colour}">{at + 1}</span></b>' for at, colour in enumerate(palette(k, CLUSTERS))]
    rows = list(range(count)) if count <= NAMED_UP_TO else [] if selected is None else [selected]
    box = {"type": "rect", "x0": 0.5, "x1": k + 0.5, "line": {"color": INK, "width": 1.5}}
    return figure(
        [heat],
        xaxis=axis(side="top", **({"tickvals": list(range(1, k + 1)), "ticktext": numbers} if k <= 16 else {})),
        yaxis=axis(
            range=[count - 0.5, -0.5], tickvals=rows, ticktext=[labels[row] for row in rows], tickfont={"size": 12}
        ),
        shapes=[] if selected is None else [box | {"y0": selected - 0.5, "y1": selected + 0.5}],
    )


@dataclass(frozen=True)
class Stage:
    """A column of bars. `flow` is [bars before, bars here]: what reaches each from the column before."""

    title: str
    names: Sequence[str]
    colours: Sequence[str]
    flow: np.ndarray
    by_source: bool = False  # colour the bands by where they start


def sankey(stages: Sequence[Stage], nodes: np.ndarray | None = None, selected: int = -1) -> Figure:
    """Bars keep their order, which Plotly's own Sankey trace would shuffle from epoch to epoch.

    Where the first stage has a bar for each of `nodes`, the selected node stands out.
    """
    total = stages[0].flow.sum()
    sizes = [stage.flow.sum(axis=0) / total for stage in stages]
    tall = 0.8  # of the height; the rest is gaps
    tops = [tall * (np.cumsum(size) - size) + (1 - tall) * (np.arange(len(size)) + 0.5) / len(size) for size in sizes]
    traces: list[Trace] = []
    for at in range(1, len(stages)):
        flow = tall * stages[at].flow / total
        leaves = tops[at - 1][:, None] + flow.cumsum(axis=1) - flow
        arrives = tops[at] + flow.cumsum(axis=0) - flow
        source, target = np.nonzero(flow >= max(THINNEST, np.sort(flow, axis=None)[-MOST_BANDS:][0]))
        bands = _bands(at, leaves[source, target], arrives[source, target], flow[source, target])
        colour = (
            np.take(stages[at - 1].colours, source) if stages[at].by_source else np.take(stages[at].colours, target)
        )
        traces += [_filled(bands[colour == each], each, 0.38) for each in dict.fromkeys(colour.tolist())]
        if at == 1 and nodes is not None:
            traces.append(outline(_filled(bands, INK, 0.45), np.repeat(nodes[source], bands.shape[1]), selected))

    notes = []
    for at, (stage, top, size) in enumerate(zip(stages, tops, sizes, strict=True)):
        bar = {"type": "bar", "x": np.full(len(top), at), "y": tall * size, "base": top, "width": 2 * BAR}
        names = [plain(name) for name in stage.names]
        colour = np.array([*stage.colours], dtype=object)
        if at == 0 and nodes is not None:
            colour[nodes == selected] = ACCENT
        tips = [f"{name}: {share * total:.3g} of {total:.0f} nodes" for name, share in zip(names, size, strict=True)]
        traces.append(bar | {"marker": {"color": colour, "line": {"width": 0}}, "hovertext": tips, "hoverinfo": "text"})
        notes.append({"text": f"<b>{stage.title}</b>", "x": at, "y": 0, "yanchor": "bottom", "showarrow": False})
        roomy = np.flatnonzero(tall * size + (1 - tall) / len(size) >= 0.999 / NAMED_UP_TO)
        traces.append(_names(at, (top + tall * size / 2)[roomy], [plain(stage.names[k][:24]) for k in roomy.tolist()]))
    left, right = (18 + 6.5 * min(24, max(map(len, stages[at].names))) for at in (0, -1))
    return figure(
        traces,
        xaxis=hidden_axis(-2 * BAR, len(stages) - 1 + 2 * BAR, fixedrange=True),
        yaxis=hidden_axis(1, 0, fixedrange=True),
        annotations=notes,
        barmode="overlay",
        margin={"l": max(left, 34), "r": max(right, 40), "t": 20, "b": 0},
    )


def _bands(at: int, start: np.ndarray, end: np.ndarray, width: np.ndarray) -> np.ndarray:
    """[bands, corners, 2]: closed outlines from column `at` − 1 to `at`, each ending in a gap."""
    along = np.linspace(0, 1, 13)
    x = at - 1 + BAR + (1 - 2 * BAR) * along
    upper = start[:, None] + (end - start)[:, None] * (1 - np.cos(np.pi * along)) / 2
    y = np.hstack([upper, upper[:, ::-1] + width[:, None], np.full((len(width), 1), np.nan)])
    return np.stack(np.broadcast_arrays(np.concatenate([x, x[::-1], [np.nan]]), y), axis=-1).astype(np.float32)


def _filled(bands: np.ndarray, colour: str, opacity: float) -> Trace:
    x, y = bands.reshape(-1, 2).T
    style = {"fill": "toself", "fillcolor": colour, "opacity": opacity, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "none", "x": x, "y": y, **style}


def _names(at: int, y: np.ndarray, names: list[str]) -> Trace:
    style: dict[str, Any] = {"textposition": f"middle {'right' if at else 'left'}", "cliponaxis": False}
    font = {"color": INK, "size": 13 if at else 12}
    x = np.full(len(y), at + (1.4 if at else -1.4) * BAR)
    trace = {"type": "scatter", "mode": "text", "x": x, "y": y, "text": names, "textfont": font, "hoverinfo": "skip"}
    return trace | style
