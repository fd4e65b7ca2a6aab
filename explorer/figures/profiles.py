"""Values by layer, hop or depth: lines named at their ends, with bands and dots, on plain or logarithmic axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.figures.curves import Line, curves
from explorer.figures.theme import FAINT, INK, Figure, Trace, axis, figure, plain


@dataclass(frozen=True)
class Series:
    name: str
    values: Mapping[int, float]
    colour: str
    dash: str = "solid"
    symbol: str = "circle"
    sends: str = ""  # a click on the point at x sends this text and then x

    @property
    def xy(self) -> tuple[np.ndarray, np.ndarray]:
        known = sorted((x, y) for x, y in self.values.items() if np.isfinite(y))
        return np.array([x for x, _ in known], dtype=int), np.array([y for _, y in known], dtype=float)


@dataclass(frozen=True)
class SampledLine:
    """A curve that was measured at some epochs only."""

    name: str
    values: np.ndarray
    colour: str
    dash: str = "solid"
    named: bool = True  # whether the name is written at its end
    node: int | None = None  # the node that it is about, if any


def sampled_curves(lines: Sequence[SampledLine], epochs: np.ndarray, end: int, now: int, **options: Any) -> Figure:
    """`curves` with points at these epochs only, so that no tooltip gives a value that was not measured."""
    lines = [line for line in lines if np.isfinite(line.values).any()]
    every = np.arange(epochs[-1] + 1)
    joined = [Line(line.name, np.interp(every, epochs, line.values), line.colour, line.dash) for line in lines]
    drawn = curves(joined, end, now=now, **options)
    halves = [(line, part) for line in lines for part in (epochs >= now, epochs <= now)]  # pale, then solid
    for trace, (line, part) in zip(drawn["data"], halves, strict=True):
        trace |= {"x": epochs[part], "y": line.values[part]}
    names = drawn["layout"]["annotations"]
    drawn["layout"]["annotations"] = [name for name, line in zip(names, lines, strict=True) if line.named]
    return drawn


def band(low: np.ndarray, high: np.ndarray, opacity: float) -> Trace:
    """The area between two curves over 0, 1, 2 …"""
    x = np.arange(len(low))
    outline = {"x": np.concatenate([x, x[::-1]]), "y": np.concatenate([low, high[::-1]]), "line": {"width": 0}}
    look = {"fill": "toself", "fillcolor": FAINT, "opacity": opacity, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", **outline, **look}


def dots(x: np.ndarray, y: np.ndarray, colour: str) -> Trace:
    marker = {"color": colour, "size": 5, "opacity": 0.4}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hoverinfo": "skip"}


def unstretched(drawing: Figure) -> Figure:
    """The drawing with one scale on both axes, so that a circle stays round in a card of any shape."""
    layout = drawing["layout"]
    return drawing | {"layout": layout | {"meta": layout["meta"] | {"stretch": 1}}}


def decades(values: Sequence[float], floor: float) -> tuple[float, float]:
    """Whole powers of ten around these values, and at least three of them."""
    logs = np.log10(np.maximum([value for value in values if np.isfinite(value)] or [1.0], floor))
    high = np.ceil(logs.max())
    return 10 ** min(np.floor(logs.min()), high - 3), 10**high


def profile(
    series: Sequence[Series],
    end: int,
    y_range: tuple[float, float],
    x_title: str,
    *,
    now: int | None = None,
    log: bool = False,
    doubling: bool = False,
    percent: bool = False,
    named: bool = True,
    send: str | None = None,
    under: Sequence[Trace] = (),
) -> Figure:
    """Over 0 … end, or with `doubling` over 1, 2, 4 … end. A rule marks `now`. Values off the scale sit at its edge."""
    scale = np.log10 if log else np.asarray
    low, high = scale(y_range)
    traces = list(under)
    names = []
    for line in series:
        x, y = line.xy
        if not len(x):
            continue
        shown = np.clip(y, *y_range)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "x": x,
                "y": shown,
                "name": plain(line.name),
                "text": [
                    f"{value:.1%}" if percent else f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in y
                ],
                "customdata": [f"{line.sends}{at}" for at in x],
                "cliponaxis": False,
                "line": {"color": line.colour, "width": 2.2, "dash": line.dash},
                "marker": {"size": 8 if doubling else 6 if len(x) <= 17 else 1, "symbol": line.symbol},
                "hovertemplate": f"%{{text}} at {x_title} %{{x}}<extra>%{{fullData.name}}</extra>",
                "meta": {"send": send, "unclipped": y},
            }
        )
        place = {"x": 1, "y": float((scale(shown[-1]) - low) / (high - low)), "xref": "paper", "yref": "paper"}
        look = {"xanchor": "left", "yanchor": "middle", "xshift": 3, "showarrow": False, "font": {"color": line.colour}}
        if named:
            names.append({"text": plain(line.name), **place, **look})
    across: dict[str, Any] = {"range": [-0.03 * end, 1.03 * end], "dtick": 2 ** max(0, int(np.log2(end / 4.5)))}
    if doubling:
        across = {"type": "log", "range": [-0.08, np.log10(end) + 0.08], "tickvals": 2 ** np.arange(end.bit_length())}
    upward: dict[str, Any] = {"nticks": 6, "tickformat": ".0%" if percent else ",~r"}
    if log:
        upward = {"type": "log", "dtick": max(1, int(np.ceil((high - low) / 4))), "minorloglabels": "none"}
        upward |= {"exponentformat": "power", "minexponent": 3, "ticklabeloverflow": "allow"}
    rule = {"type": "line", "x0": now, "x1": now, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": INK, "width": 1}}
    longest_name = max((len(line.name) for line in series), default=0) if named else 0
    room = 0.05 * (high - low)
    return figure(
        traces,
        xaxis=axis(title={"text": x_title, "standoff": 2}, automargin=False, **across),
        yaxis=axis(range=[low - room, high + room], showgrid=True, automargin=False, **upward),
        margin={"l": 44, "r": 10 + 6.4 * longest_name, "t": 4, "b": 36},
        shapes=[] if now is None else [rule],
        annotations=names,
        meta={"spread": True},
    )


def bars(
    groups: Sequence[tuple[str, np.ndarray, str]], x_title: str, *, stacked: bool = False, last: str | None = None
) -> Figure:
    """Named, coloured bars at 0, 1, 2 …: counts on top of one another, or shares side by side. `last` names the end."""
    count = len(groups[0][1])
    traces = [
        {
            "type": "bar",
            "x": np.arange(count),
            "y": y,
            "name": plain(name),
            "marker": {"color": colour, "line": {"width": 0}},
            "hovertemplate": f"%{{y:{',' if stacked else '.3~p'}}}<extra>%{{fullData.name}}</extra>",
        }
        for name, y, colour in groups
    ]
    ticks = [*range(0, count - 1 if last else count, 2 ** max(0, int(np.log2(count / 6))))]
    text = [*map(str, ticks)]
    if last:
        ticks.append(count - 1)
        text.append(last)
    title = {"text": x_title, "standoff": 2}
    return figure(
        traces,
        barmode="stack" if stacked else "group",
        xaxis=axis(title=title, tickvals=ticks, ticktext=text, automargin=False),
        yaxis=axis(showgrid=True, nticks=5, tickformat="," if stacked else ".0%", automargin=False),
        margin={"l": 44, "r": 10, "t": 8, "b": 36},
    )
