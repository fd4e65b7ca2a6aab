"""Over-smoothing's cards."""

import numpy as np

from explorer.analysis import smoothing
from explorer.app.board import Card, html
from explorer.app.moment import Moment
from explorer.figures.curves import Line, curves
from explorer.figures.smoothing import similarity_maps
from explorer.figures.theme import ACCENT, Figure


def _maps(moment: Moment, first: int, count: int, nodes: int) -> Figure:
    layers = np.unique(np.linspace(first, moment.experiment.depth, count).round().astype(int))
    shown = smoothing.by_class(moment.graph, nodes)
    return similarity_maps(
        {f"layer {k}" if k else "input": smoothing.similarity(moment.view.embedding(k), shown) for k in layers}
    )


def headline(moment: Moment) -> str:
    cosine = smoothing.cosine_by_layer(moment.view)
    text = "Mean similarity between nodes goes from <b>{:.2f}</b> at the input to <b>{:.2f}</b> at layer {}."
    return html(text, cosine[0], cosine[-1], len(cosine) - 1)


def maps_card(moment: Moment) -> Card:
    return Card("maps", "Node × node cosine", _maps(moment, 0, 4, 100), "nodes ordered by class; blue is alike")


def curve_card(moment: Moment) -> Card:
    line = Line("all pairs", smoothing.cosine_by_layer(moment.view), ACCENT)
    figure = curves([line], moment.experiment.depth, y_range=(-0.1, 1), x_title="layer", markers=True)
    return Card("cosine", "Mean cosine", figure)


def thumbnail(moment: Moment) -> Card:
    depth = moment.experiment.depth
    footer = f"Mean similarity {smoothing.mean_cosine(moment.view.embedding(depth)):z.2f} at layer {depth}"
    link, figure = moment.link("over-smoothing"), _maps(moment, int(depth > 2), 3, 40)
    return Card("smoothing", "Over-smoothing", figure, link, footer, send=("page", "over-smoothing"))
