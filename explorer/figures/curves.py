"""Lines with their names at their ends, in place of a legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.figures.theme import INK, Figure, Trace, axis, figure, plain

MOST_POINTS = 400


@dataclass(frozen=True)
class Line:
    name: str
    y: np.ndarray  # at 0, 1, 2 …
    colour: str
    dash: str = "solid"


def curves(
    lines: Sequence[Line],
    end: int,
    *,
    now: int | None = None,
    y_range: tuple[float, float] | None = None,
    percent: bool = False,
    x_title: str | None = None,
    markers: bool = False,
) -> Figure:
    """Lines over 0 … end. Past `now`, which a rule marks, they are pale."""
    lines = [line for line in lines if np.isfinite(line.y).any()]
    low, high = y_range or _span(lines)
    traces: list[Trace] = []
    for line in lines:
        last = len(line.y) - 1
        split = last if now is None else min(now, last)
        for first, stop, opacity in ((split, last, 0.28), (0, split, 1)):
            known = first + np.flatnonzero(np.isfinite(line.y[first : stop + 1]))  # a number may be logged now and then
            x = known[np.unique(np.linspace(0, len(known) - 1, min(len(known), MOST_POINTS)).round().astype(int))]
            is_dot = opacity == 1 and np.isfinite(line.y).sum() == 1
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines+markers" if markers or is_dot else "lines",
                    "x": x,
                    "y": line.y[x],
                    "name": plain(line.name),
                    "opacity": opacity,
                    "cliponaxis": False,
                    "line": {"color": line.colour, "width": 2, "dash": line.dash},
                    "hovertemplate": "%{y} at %{x}<extra>%{fullData.name}</extra>",
                }
            )
    rule = {"type": "line", "x0": now, "x1": now, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": INK, "width": 1}}
    ticks: dict[str, Any] = {"dtick": 1} if end <= 8 else {"nticks": 6}
    room = 0.04 * (high - low)
    return figure(
        traces,
        xaxis=axis(
            range=[-0.015 * end, 1.015 * end], title={"text": x_title, "standoff": 2}, automargin=False, **ticks
        ),
        yaxis=axis(
            range=[low - room, high + room],
            showgrid=True,
            nticks=4,
            hoverformat=".1%" if percent else ".3~r",
            ticklabeloverflow="allow",
            tickformat=".0%" if percent else "~r",
            automargin=False,
            **(
                {"tickvals": [0, 0.5, 1], "ticktext": ["0%", "50%", "100%"] if percent else ["0", "0.5", "1"]}
                if (low, high) == (0, 1)
                else {}
            ),
        ),
        margin={
            "l": 38,
            "r": 14 + 6 * max([8, *(len(line.name) for line in lines)]),
            "t": 4,
            "b": 38 if x_title else 20,
        },
        shapes=[] if now is None else [rule],
        annotations=_names(lines, low, high),
        hoverdistance=-1,  # the nearest point, however far: a thin line is hard to hit
        meta={"spread": True},
    )


def _span(lines: Sequence[Line]) -> tuple[float, float]:
    """From zero or below, to a round number, so that the axis seldom moves as the lines grow."""
    values = np.concatenate([[0.0], *(line.y[np.isfinite(line.y)] for line in lines)])

    def rounded(size: float) -> float:
        unit = 10 ** np.floor(np.log10(size)) if size > 0 else 0
        return float(unit * next((step for step in (1, 1.5, 2, 3, 4, 6, 8) if step * unit >= size), 10))

    low, high = -rounded(-values.min()), rounded(values.max())
    return low, high if high > low else 1.0


def _names(lines: Sequence[Line], low: float, high: float) -> list[dict[str, Any]]:
    """The stage, which knows the panel's height, moves apart those that would overlap."""
    return [
        {
            "text": plain(line.name),
            "x": 1,
            "y": float(np.clip((line.y[np.isfinite(line.y)][-1] - low) / (high - low), 0, 1)),
            "xref": "paper",
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "middle",
            "xshift": 3,
            "showarrow": False,
            "font": {"color": line.colour},
        }
        for line in lines
    ]
