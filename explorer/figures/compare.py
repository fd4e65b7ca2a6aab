"""Curves with bands over seeds, and two runs' disagreements on the graph."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.compare.scores import AGREE, SECOND, Disagreement
from explorer.analysis.scene import Scene
from explorer.analysis.tasks.results import Placed
from explorer.experiment.metrics import MetricSpec
from explorer.figures.curves import MOST_POINTS, Line, curves
from explorer.figures.network import SVG_UP_TO, network, node_size
from explorer.figures.predictions import backdrop, strokes, tip
from explorer.figures.profiles import band
from explorer.figures.theme import ACCENT, CLASSES, FAINT, INK, WARM, Figure, palette

RUN_COLOURS = palette(12, (ACCENT, WARM, *CLASSES[2:5], CLASSES[1], CLASSES[7], CLASSES[0], CLASSES[9]))


def banded(lines: Sequence[tuple[Line, np.ndarray]], metric: MetricSpec | None) -> Figure:
    """Each line, with a band of its deviation on either side. Without a `metric` they are losses."""
    share = metric is not None and metric.of_classes
    percent = metric is not None and metric.percent
    means = np.concatenate([line.y[np.isfinite(line.y)] for line, _ in lines])
    span = (min(np.floor(10 * means.min(initial=1) - 0.3).clip(0) / 10, 0.8), 1.0) if share else None
    end = max(1, *(len(line.y) - 1 for line, _ in lines))
    figure = curves([line for line, _ in lines], end, y_range=span, percent=percent, x_title="epoch")
    figure["layout"]["yaxis"] |= {"nticks": 7, "tickvals": None}
    bands = []
    for line, deviation in lines:
        x = np.flatnonzero(np.isfinite(line.y))[:: 1 + len(line.y) // MOST_POINTS]
        low, high = (np.clip(line.y[x] + side * deviation[x], 0, 1 if share else None) for side in (-1, 1))
        outline = {"x": np.concatenate([x, x[::-1]]), "fillcolor": line.colour}
        bands.append(band(low, high, 0.15 if len(lines) <= 5 else 0.08) | outline)
    figure["data"] = [*bands, *figure["data"]]
    return figure


def disagreements(
    scene: Scene, found: Disagreement, here: Placed, names: Sequence[str], colours: Sequence[str], selected: int | None
) -> Figure:
    """Faint where the two agree, else in the colour of the one that is right. The second's nodes are square."""
    kinds = np.array([FAINT, *colours, INK], dtype=object)
    if here.at.ndim == 2:
        here = here[found.counted[here.items] & (found.verdicts[here.items] != AGREE)]
        return backdrop(scene, selected, strokes(scene, here.at, kinds[found.verdicts[here.items]], 3))
    verdicts = found.verdicts[here.items]
    first, second = found.first[here.items], found.second[here.items]
    assert first.truth is not None
    tips = {f"{names[0]} says": tip(first.predicted), f"{names[1]} says": tip(second.predicted)}
    count = len(verdicts)
    sizes = (0.85, 1.15) if count <= SVG_UP_TO else (0.65, 1.3)
    return network(
        scene,
        kinds[verdicts],
        size=node_size(count) * np.where(verdicts == AGREE, *sizes),
        square=verdicts == SECOND,
        selected=selected,
        tips=tips | {"true": tip(first.truth)},
        highlight=False,
    )
