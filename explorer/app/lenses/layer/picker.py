"""What the browser needs to draw the Steps tab for any node (assets/stage/pick-layer.js).

The markup is the page's own, with gaps for the numbers. Only the head and the part that are shown are sent.
"""

from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.steps import MADE_UP_TO, message_numbers, replay_of
from explorer.analysis.scene import Scene
from explorer.analysis.view import ModelView
from explorer.app.lenses.layer import equation, flow
from explorer.app.lenses.layer.common import colours_of, name_of
from explorer.app.lenses.layer.equation import Focus
from explorer.app.lenses.shipping import MOST_EDGES, drawable, gap, rows, template
from explorer.graphs.graph import Graph
from explorer.inspection.inside import Replay
from explorer.memo import memo


@memo(1)
def senders(graph: Graph) -> dict[str, Any]:
    """How each node is named and coloured."""
    nodes = np.arange(graph.num_nodes)
    return {
        "template": flow.SENDER,
        "labels": np.array([flow.sender_name(graph, node) for node in nodes.tolist()], dtype=object),
        "mentions": np.array([name_of(graph, node) for node in nodes.tolist()], dtype=object),
        "colours": colours_of(graph, nodes),
        "isLong": np.array([len(name) > flow.LONG_NAME for name in graph.captions]),
    }


def arrays(view: ModelView, scene: Scene, focus: Focus, entry_is_chosen: bool, **more: Any) -> dict[str, Any] | None:
    steps = focus.steps
    graph = view.graph
    if graph.num_edges > MOST_EDGES or message_numbers(view, steps.number) > MADE_UP_TO:
        return None
    replay = replay_of(view, steps.number)
    if steps.is_local and replay.local:
        replay = replay.local
    chain = {name: replay.vectors(name, focus.head) for name in focus.chain}
    output = chain["output"]
    assert isinstance(output, np.ndarray)
    first_entry = Focus(steps, focus.head)
    return more | {
        "graph": drawable(scene, graph, True),
        "senders": senders(graph),
        "reduce": steps.reduce,
        "entry": focus.entry if entry_is_chosen else focus.largest_entries(output),
        "inputs": rows(replay.inputs),
        "heard": _heard(replay, focus.head, graph),
        "chain": {
            name: {"rows": rows(vectors), "entries": first_entry.entries(name), "send": flow.sends(focus, name)}
            for name, vectors in chain.items()
        },
        "markup": _markup(focus, graph),
    }


def heaviest(weights: np.ndarray, starts: np.ndarray) -> np.ndarray | None:
    """[N]: the weight that fills each node's bars, of any head. None where that is 1 for all."""
    if not weights.max(initial=0) > 1:
        return None
    most = np.ones(len(starts) - 1, dtype=np.float32)
    np.maximum.at(most, np.repeat(np.arange(len(most)), np.diff(starts)), weights.max(axis=1))
    return most


def distinct_messages(sent: np.ndarray, kinds: np.ndarray) -> dict[str, Any]:
    """[M, F] messages. Where those of a kind are equal, such as all that one node sends, each is sent once."""
    _, first, row = np.unique(kinds, return_index=True, return_inverse=True)
    if np.array_equal(sent[first][row], sent, equal_nan=True):
        return {"messages": rows(sent[first]), "row": row}
    return {"messages": rows(sent), "row": np.arange(len(sent))}


def _heard(replay: Replay, head: int, graph: Graph) -> dict[str, Any]:
    heard: dict[str, Any] = {
        "starts": replay.starts,
        "sources": replay.sources,
        "weights": replay.weights[:, head],
        "heaviest": heaviest(replay.weights, replay.starts),
        "scores": None if replay.scores is None else replay.scores[:, head],
        "relation": replay.relation,
    }
    if replay.messages is None:
        heard |= {"messages": rows(replay.inputs), "row": replay.sources}
    else:
        kinds = replay.sources if replay.relation is None else replay.sources + graph.num_nodes * replay.relation
        heard |= distinct_messages(replay.messages[:, head], kinds)
    if (features := replay.edge_features) is not None:
        words = np.full(len(features), "", dtype=object)
        marks = flow.marks_categories(features)
        distinct, row = np.unique(features[marks], axis=0, return_inverse=True)
        words[marks] = np.array([str(flow.edge_cell(graph, each)) for each in distinct], dtype=object)[row.ravel()]
        heard |= {"edgeFeatures": rows(features), "edgeWords": words}
    return heard


def _markup(focus: Focus, graph: Graph) -> dict[str, Any]:
    passes_messages = "messages" in focus.terms
    numbers = equation.filled(focus, gap("heard") if "aggregate" in focus.chain else Markup(), gap)
    markup: dict[str, Any] = {
        "lit": {name: template(focus.lit(name, gap("inner"))) for name in focus.terms},
        "numbers": template(numbers),
        "chain": template(flow.chain_of(focus, gap)),
    }
    if not passes_messages:
        return markup | {"alone": template(flow.alone(gap("own"), gap("chain")))}
    layout = flow.layout(gap("kinds"), flow.headings_of(focus), gap("rows"), gap("lines"), gap("curves"), gap("chain"))
    most_columns = len(focus.chain) + flow.MOST_RELATIONS
    markup |= {
        "layout": template(layout),
        "kinds": [[flow.kinds_of(focus, graph, n, named) for named in (False, True)] for n in range(most_columns + 1)],
        "cells": template(flow.cells_of(focus, **{name: gap(name) for name in flow.OF_A_ROW})),
        "rest": flow.REST[focus.steps.reduce],
        "nobody": flow.NOBODY,
        "reducer": focus.terms["aggregate"].written(),
        "state": focus.state("aggregate"),
    }
    if focus.steps.relation is not None and graph.relations:
        markup["relations"] = {
            "names": graph.relations.classes,
            "tags": [flow.relation_tag(graph, relation) for relation in range(len(graph.relations.classes))],
            "more": template(flow.more_relations(gap("count"))),
            "column": template(flow.relation_column(focus, gap("tag"), gap("count"), gap("body"))),
        }
    return markup
