"""Attention rolled out across the layers to the selected node."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.attention.rollout import (
    Route,
    guessed_route,
    local_parts,
    mean_weights,
    parts_of,
    rollout,
    route_of,
)
from explorer.analysis.attention.weights import Attention
from explorer.app.lenses.attention.ablation import bar
from explorer.app.lenses.attention.focus import Focus
from explorer.app.lenses.attention.graphs import scene_near
from explorer.app.lenses.attention.receiver import sender_name
from explorer.app.lenses.attention.redrawn import MOST_WEIGHTS, graph_arrays, is_plain
from explorer.app.lenses.stepping import counted, percent
from explorer.app.ui.board import Board, Card, Row, html, joined, swatch
from explorer.app.ui.picker import Picker
from explorer.figures.attention.graphs import node_colours
from explorer.figures.attention.maps import rollout_backdrop, rollout_graph, rollout_paths, steps_axis

ROWS = 16
NEAR = 90  # nodes in a close-up
SAYS = "Through {}, <b>{}</b> draws most on <b>{}</b>: {} of its input, where even weights would give {}."


def _route(focus: Focus) -> Route:
    if focus.context.own_run:
        return guessed_route(focus.info, focus.every_layer)
    return route_of(focus.view.settings)


def rolled_out(focus: Focus) -> Board:
    context = focus.context
    graph = focus.graph
    node = focus.node
    route = _route(focus)
    local = local_parts(focus.view, focus.changes)
    rolled = rollout(focus.every_layer, route, graph.num_nodes, node, local=local)
    share = np.nan_to_num(rolled.held[0])
    usual = np.nan_to_num(rollout(focus.every_layer, route, graph.num_nodes, node, even=True, local=local).held[0])
    order = np.argsort(-share, kind="stable")[: max(np.count_nonzero(share), 1)]
    fullest = np.argsort(-rolled.held.max(axis=0), kind="stable")[: min(ROWS, len(order) + 1)]
    rows = np.union1d(fullest[rolled.held[:, fullest].any(axis=0)], [node])

    scene = scene_near(context, NEAR)
    colour = node_colours(graph)
    footer = "Area: a node's share of the input. Rollout follows the weights alone, not the size of the messages."
    if local:
        footer += " A node's own term, its local layer and its global attention count equally."
    footer = " ".join([footer, *route.assumptions])

    def data() -> pd.DataFrame:
        columns = {"node": graph.ids, "share": share, "share_if_even": usual, "name": graph.captions}
        return pd.DataFrame(columns).iloc[order]

    picture = Card(
        "rollout",
        f"What reaches {context.node_name}",
        rollout_graph(scene, graph, rolled, node),
        scene.note,
        footer,
        1.6,
        data=data,
    )
    reached = int(rolled.held.any(axis=0).sum())
    note = "heads averaged" if len(rows) == reached else f"heads averaged; {len(rows)} of {reached:,} nodes"
    paths = Card("paths", "Layer by layer", rollout_paths(graph, route, rolled, rows), note, grow=1.3)
    top = max(0.25, np.ceil(4 * max(share.max(), usual.max()) - 1e-9) / 4)
    listed = (
        html(
            '<tr data-node="{}"><td>{}</td><td>{}</td></tr>',
            *(
                at,
                swatch(colour[at], sender_name(focus, at)),
                bar(share[at] / top, percent(share[at]), usual[at] / top),
            ),
        )
        for at in order[:ROWS]
    )
    rest = f"{counted(len(order) - ROWS, 'other')}: {percent(share[order[ROWS:]].sum())}" if len(order) > ROWS else ""
    body = html('<table class="attention-heads"><tbody>{}</tbody></table>', joined(listed))
    shares = Card("shares", "Shares", body, "the tick: even weights", rest, 0.95, data=data)

    through = f"{focus.depth} layers" if focus.depth > 1 else "one layer"
    first = order[0]
    headline = html(
        SAYS,
        through,
        context.node_name,
        sender_name(focus, first)
        if first == node or not graph.captions[first].isdigit()
        else f"{graph.noun} {graph.captions[first]}",
        percent(share[first]),
        percent(usual[first]),
    )
    return Board(headline, [Row([picture, paths, shares])], picker=_picker(focus, route, local, through))


def _picker(focus: Focus, route: Route, local: Mapping[int, Attention], through: str) -> Picker:
    graph = focus.graph
    whole = focus.redrawn.whole
    steps = [parts_of(step, focus.every_layer, local) for step in route.steps]

    def messages(part: Attention, is_alone: bool) -> dict[str, np.ndarray]:
        weights = {"weights": mean_weights(part, is_alone, False), "even": mean_weights(part, is_alone, True)}
        return {"source": part.source, "target": part.target, **weights}

    def arrays() -> dict[str, Any] | None:
        count = 2 * sum(len(part.source) for parts in steps for part in parts)
        if count > MOST_WEIGHTS or not (whole or is_plain(graph)):
            return None
        return {
            "graph": graph_arrays(graph, whole),
            "steps": [[messages(part, len(parts) == 1) for part in parts] for parts in steps],
            "route": vars(route),
            "backdrop": whole and vars(rollout_backdrop(whole, graph)),
            "xaxis": steps_axis(route),
            "says": SAYS,
            "through": through,
            "most": NEAR,
            "rows": ROWS,
        }

    return Picker("attention:rollout", arrays, ("rollout", "paths"))
