"""One head as a matrix; and for global attention, how many hops away it looks."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.attention.distances import Distances, distances
from explorer.analysis.attention.scenes import node_classes, scattered, spread_out
from explorer.analysis.attention.weights import weights_table
from explorer.analysis.pooling.clusters import louvain
from explorer.app.lenses.attention import graphs, sentences
from explorer.app.lenses.attention.focus import Focus
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, swatch
from explorer.app.ui.picker import slot
from explorer.figures.attention.maps import hop_bars, matrix
from explorer.figures.theme import CLASSES, CLUSTERS, colours, palette

MOST_ROWS = 120  # of global attention, in which every cell is filled
MOST_IN_KEY = 8
RANKS_ALIKE = (
    "Within one head, {} ranks senders in the same order for every listener: the listener changes only how "
    "sharply it prefers them. Other kinds of attention can rank them anew for each."
)


def whole_matrix(focus: Focus) -> Board:
    side = [graphs.enlarged(focus)]
    headline = sentences.headline(focus)
    if focus.attention.is_global and focus.head not in focus.changes.off:
        summary = focus.summary()
        found = distances(summary.attention, summary.graph)
        side.insert(0, _how_far(focus, found))
        if not focus.changes:
            text = "{} It looks <b>{:.1f} hops</b> away; even would be {:.1f}."
            headline = html(
                text, sentences.about_head(focus, elsewhere=False), found.mean[focus.column], found.mean[-1]
            )
    elif not focus.context.own_run and (spec := focus.view.settings.layer_spec).ranks_alike:
        text = html("<p>{}</p>", RANKS_ALIKE.format(spec.short_title))
        side.append(Card("static", "Why whole columns stand out", text, grow=0))
    return Board(headline, [Row([_matrix(focus), Column(side)])])


def _matrix(focus: Focus) -> Card:
    context = focus.context
    is_global = focus.attention.is_global
    scene = spread_out(focus.graph, focus.node, MOST_ROWS) if is_global else graphs.scene_near(context)
    values, names = node_classes(focus.graph)
    options = {"class": "Class", "cluster": "Cluster"} if names else {"cluster": "Cluster"}
    order = context.choice("attention-group", "Order by", options, "Clusters are Louvain's communities of the edges")
    first = CLASSES
    # A random sample has too few edges of its own to be clustered; a graph with local attention may be too large.
    clusters_a_part = order.value == "cluster" and not is_global and not focus.redrawn.whole
    if order.value == "cluster":
        values = louvain(focus.graph if is_global else scene.graph)
        names = tuple(f"cluster {number + 1}" for number in range(values.max() + 1))
        first = CLUSTERS
    if clusters_a_part:
        groups = values
        focus.redrawn.leave_to_python("matrix")
    else:
        groups = values[scene.nodes]
        spec: dict[str, Any] = {
            "layer": focus.layer,
            "head": focus.column,
            "most": graphs.NEAR,
            "mostInKey": MOST_IN_KEY,
        }
        spec |= {"groups": values, "names": names, "palette": palette(len(names), first)}
        spec |= {"sample": scattered(focus.graph, MOST_ROWS) if is_global else None}
        focus.redrawn.add("matrix", "asMatrix", lambda: spec, {focus.layer: focus.attention})
    figure = matrix(scene, groups, colours(groups, first), focus.attention, focus.column, focus.node)
    present = np.unique(groups[groups >= 0])[:MOST_IN_KEY]
    key = joined(swatch(palette(len(names), first)[group], names[group]) for group in present)
    return Card(
        "matrix",
        f"Who listens to whom in {focus.title(focus.head).lower()}",
        figure,
        joined([html("<span>{}</span>", slot("part", scene.note)), order if len(options) > 1 else ""]),
        joined([sentences.scale(), slot("key", key)]),
        grow=1.3,
        data=lambda: weights_table(focus.graph, focus.layers, [focus.head]),
    )


def _how_far(focus: Focus, found: Distances) -> Card:
    def data() -> pd.DataFrame:
        columns = [f"head_{head}" for _, head in focus.in_layer]
        table = pd.DataFrame(found.shares, columns=[*columns, "even"])
        table.insert(0, "hops", list(found.names))
        return table

    figure = hop_bars(found, focus.column, focus.title(focus.head))
    return Card("distances", "How far it looks", figure, sentences.sampled(focus), data=data)
