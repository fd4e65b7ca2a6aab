"""Bars, curves and scatters for explanations and mistakes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.analysis.explain.methods import METHODS
from explorer.analysis.explain.mistakes import Breakdown
from explorer.analysis.explain.planted import Recovery
from explorer.analysis.explain.removal import Removal
from explorer.analysis.predictions import number_text
from explorer.figures.theme import ACCENT, CLASSES, FAINT, GRID, INK, MUTED, WARM, Figure, Trace, axis, figure, plain

METHOD_COLOURS = dict(zip(METHODS, (ACCENT, CLASSES[2], CLASSES[3], CLASSES[1]), strict=True))
METHOD_SYMBOLS = dict(zip(METHODS, ("circle", "square", "diamond", "triangle-up"), strict=True))
LONGEST_NAME = 24  # letters
FEWEST_ROWS = 5  # so that one bar does not fill its card


def named_bars(names: Sequence[str], values: np.ndarray, texts: Sequence[str], colour: Any, most: float = 0) -> Figure:
    """A horizontal bar for each name, from the top down, with its text in a column at the right."""
    rows = np.arange(len(names))
    low, high = min(values.min(initial=0), 0), max(values.max(initial=0), most)
    room = 0.02 * (high - low) or 1
    hover = [f"{plain(name)}: {text}" for name, text in zip(names, texts, strict=True)]
    bar = {"type": "bar", "orientation": "h", "x": values, "y": rows, "width": 0.62, "marker": {"color": colour}}
    column = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False, "font": {"color": INK}}
    return figure(
        [bar | {"hovertext": hover, "hoverinfo": "text"}],
        xaxis=axis(range=[low - room, high + room], showticklabels=False, zeroline=True, zerolinecolor=FAINT),
        yaxis=_names_axis(names),
        annotations=[column | {"y": row, "text": text} for row, text in enumerate(texts)],
        margin={"l": 4, "r": 14 + 7 * max(map(len, texts), default=0), "t": 2, "b": 2},
    )


def for_and_against(names: Sequence[str], values: np.ndarray, texts: Sequence[str]) -> Figure:
    return named_bars(names, values, texts, np.where(values >= 0, ACCENT, WARM).astype(object))


def tick_names(names: Sequence[str]) -> list[str]:
    return [plain(name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…") for name in names]


def _names_axis(names: Sequence[str]) -> dict[str, Any]:
    spare = max(FEWEST_ROWS - len(names), 0) / 2
    return axis(
        range=[len(names) - 0.5 + spare, -0.5 - spare],
        tickvals=list(range(len(names))),
        ticktext=tick_names(names),
        tickfont={"color": INK},
        ticklabelstandoff=6,
    )


def removal_curves(removal: Removal, y_title: str) -> Figure:
    """Each method's curve, over a band that holds the middle 80% of the random orders."""
    steps = np.arange(removal.random.shape[1])
    low, high = np.quantile(removal.random, [0.1, 0.9], axis=0)
    band = {"x": np.r_[steps, steps[::-1]], "y": np.r_[low, high[::-1]], "fill": "toself", "fillcolor": GRID}
    traces = [
        band | {"type": "scatter", "mode": "none", "hoverinfo": "skip"},
        _curve("At random", removal.random.mean(axis=0), {"color": MUTED, "dash": "dash"}) | {"mode": "lines"},
    ]
    for name, curve in removal.curves.items():
        marker = {"symbol": METHOD_SYMBOLS[name], "size": 8}
        traces.append(_curve(METHODS[name].title, curve, {"color": METHOD_COLOURS[name]}) | {"marker": marker})
    scale = {} if removal.is_number else {"range": [-0.04, 1.04], "tickformat": ".0%", "dtick": 0.25}
    return figure(
        traces,
        xaxis=axis(title=_title("edges removed, highest ranked first"), dtick=1),
        yaxis=axis(title=_title(y_title), ticklabelstandoff=4, showgrid=True, **scale),
    )


def _title(text: str) -> dict[str, Any]:
    return {"text": text, "standoff": 6, "font": {"size": 13}}


def _curve(name: str, y: np.ndarray, line: dict[str, Any]) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": np.arange(len(y)),
        "y": y,
        "name": name,
        "line": {"width": 2.2, **line},
        "hovertemplate": "%{y} after %{x}<extra>%{fullData.name}</extra>",
    }


def recovery_bars(recovery: Recovery) -> Figure:
    """Each method's AUC with the trained weights, over its AUC with random ones; and nearest edges first."""
    names = [*(METHODS[name].title for name in recovery.trained), "Nearest edges first"]
    paired = np.array([name in recovery.random_weights for name in [*recovery.trained, ""]])
    rows = np.arange(len(names))

    def bars(name: str, y: np.ndarray, values: list[float], colour: Any) -> Trace:
        shape = {"type": "bar", "orientation": "h", "width": 0.38, "cliponaxis": False, "constraintext": "none"}
        text = {"text": [f"{value:.2f}" for value in values], "textposition": "outside", "textfont": {"size": 12}}
        return shape | text | {"name": name, "x": values, "y": y, "marker": {"color": colour}, "hoverinfo": "x+name"}

    colours = [*(METHOD_COLOURS[name] for name in recovery.trained), MUTED]
    return figure(
        [
            bars("trained", rows - 0.2 * paired, [*recovery.trained.values(), recovery.nearest], colours),
            bars("random weights", rows[paired] + 0.2, list(recovery.random_weights.values()), FAINT),
        ],
        xaxis=axis(range=[0, 1.12], tickvals=[0, 0.5, 1], ticktext=["0", "0.5, chance", "1"], showgrid=True),
        yaxis=_names_axis(names),
        barmode="overlay",
    )


def breakdown_bars(breakdown: Breakdown, is_number: bool) -> Figure:
    """A bar for each group, with its size under its name."""
    scores = breakdown.scores
    texts = [number_text(score) if is_number else f"{score:.0%}" for score in scores]
    ticks = [f"{name}<br><sup>{count:,}</sup>" for name, count in zip(breakdown.names, breakdown.counts, strict=True)]
    places = np.arange(len(ticks))
    spare = max(3 - len(ticks), 0) / 2
    bar = {"type": "bar", "x": places, "y": scores, "width": 0.66, "marker": {"color": ACCENT}, "hoverinfo": "skip"}
    labels = {"text": texts, "textposition": "outside", "textfont": {"color": INK, "size": 12}, "constraintext": "none"}
    return figure(
        [bar | labels],
        xaxis=axis(
            range=[-0.5 - spare, len(ticks) - 0.5 + spare],
            tickvals=places,
            ticktext=ticks,
            tickangle=0,
            tickfont={"size": 12},
        ),
        yaxis=axis(range=[0, 1.18 * ((scores.max() or 1) if is_number else 1)], visible=False),
    )


def residuals(true: np.ndarray, predicted: np.ndarray, names: Sequence[str]) -> Figure:
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": true,
        "y": predicted - true,
        "marker": {"color": ACCENT, "size": 7, "opacity": 0.55},
        "text": [plain(name) for name in names],
        "hovertemplate": "%{text}: true %{x:.3g}, off by %{y:.3g}<extra></extra>",
    }
    return figure(
        [dots],
        xaxis=axis(title=_title("true")),
        yaxis=axis(title=_title("predicted − true"), showgrid=True, zeroline=True, zerolinecolor=INK),
    )
