"""Pooling's closer looks: where each node goes, and the graphs of a collection side by side."""

from typing import Any

import numpy as np
from scipy.sparse import csgraph

from explorer.analysis.pooling.clusters import Clusters, by_level, known_groups, of_members
from explorer.analysis.predictions import ROLE_NAMES, number_text, predictions
from explorer.analysis.scene import member_of, scene_of
from explorer.analysis.view import ModelView
from explorer.app.lenses.pooling import clusters as pooling
from explorer.app.lenses.stepping import capital
from explorer.app.session.events import InTurn, SetControls, ShowMember
from explorer.app.ui.board import Board, Card, Row, html
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS, Picker
from explorer.figures.assignments import NAMED_UP_TO, Stage, assignment_map, row_labels, sankey
from explorer.figures.network import network
from explorer.figures.pooling import clustered
from explorer.figures.theme import ACCENT, ACCENT_PALE, CLUSTERS, MUTED, palette
from explorer.graphs.graph import Graph, Role
from explorer.memo import memo

OWN_BAR_UP_TO = 120  # nodes
ROWS = 2
COLUMNS = 4


@memo(1)
def _order(graph: Graph) -> np.ndarray:
    """Nodes by their known group, and otherwise beside their neighbours. It does not change with the epoch."""
    near = csgraph.reverse_cuthill_mckee(graph.adjacency)[::-1]
    groups = known_groups(graph)
    return near[np.argsort(groups.values[near], kind="stable")] if groups else near


def flow_board(context: PageContext) -> Board:
    if (view := pooling.clustering_view(context)) is None:
        return pooling.unclustered_board(context)
    levels = by_level(view)
    index, picker = pooling.chosen_level(context, view)
    order = _order(view.graph)
    groups = known_groups(view.graph)
    row = int(np.argmax(order == context.node))
    names = list(view.graph.captions[order])
    if index:
        heat = assignment_map(levels[index].assignment, [f"cluster {k + 1}" for k in range(levels[index - 1].count)])
    else:
        heat = assignment_map(levels[0].assignment[order], names, row)
    footer = "Each row sums to 1" + (f"; rows are in order of {groups.name}." if groups and not index else ".")

    single = len(order) <= OWN_BAR_UP_TO
    first, s = (names, levels[0].assignment[order]) if single else _bundled(view.graph, levels[0])
    stages = [Stage("Nodes", first, [MUTED] * len(first), s.sum(axis=1)[None]), *_stages(view, levels, s)]
    flow = sankey(stages, order if single else None, context.node)
    title = "From nodes to the prediction" if view.experiment.level == "graph" else "From nodes to clusters"

    shares = levels[index].shares
    unsure = int((levels[index].confidence < 0.8).sum())
    text = "{} goes <b>{:.0%}</b> to cluster {}. <b>{:,} of {:,}</b> nodes give less than 80% to any one cluster."
    name = capital(context.node_name)
    cards = [
        Card("assignment", "Assignment S", heat, picker, footer),
        Card("sankey", title, flow, "bands are as wide as the share of nodes", pooling.verdict(view), grow=2),
    ]
    share = shares.max(axis=1)
    cluster = shares.argmax(axis=1) + 1

    def arrays() -> dict[str, Any]:
        names_one_row = not index and len(order) > NAMED_UP_TO
        return {
            "says": text,
            "share": share,
            "cluster": cluster,
            "unsure": unsure,
            "rows": np.argsort(order),
            "labels": np.array(row_labels(view.graph.captions), dtype=object) if names_one_row else None,
            "bars": {"selected": ACCENT, "other": MUTED} if single else None,
        }

    headline = html(text, name, share[context.node], cluster[context.node], unsure, len(order))
    return Board(headline, [Row(cards)], picker=Picker("pooling:flow", arrays))


def _bundled(graph: Graph, clusters: Clusters) -> tuple[list[str], np.ndarray]:
    """Nodes too many for a bar each, summed by their known group, or else by their strongest cluster."""
    groups = known_groups(graph)
    if groups and len(groups.classes) <= OWN_BAR_UP_TO:
        bundle = groups.values
        names = [*groups.classes, "unlabelled"]
    else:
        bundle = clusters.strongest
        names = [f"mostly in {k + 1}" for k in range(clusters.count)]
    present = np.unique(bundle)
    return [names[at] for at in present], np.array([clusters.assignment[bundle == at].sum(axis=0) for at in present])


def _stages(view: ModelView, levels: list[Clusters], flow: np.ndarray) -> list[Stage]:
    stages = []
    for at, level in enumerate(levels):
        flow = flow.sum(axis=0)[:, None] * level.assignment if at else flow
        title = f"Level {at + 1}" if len(levels) > 1 else "Clusters"
        stages.append(
            Stage(title, [f"cluster {k + 1}" for k in range(level.count)], palette(level.count, CLUSTERS), flow)
        )
    if view.experiment.level != "graph":
        return stages
    names, shares = zip(*pooling.answers(view), strict=True)
    said = [f"{name[:18]} {share:.0%}" if len(names) > 1 else name for name, share in zip(names, shares, strict=True)]
    return [
        *stages,
        Stage("One vector", [""], [ACCENT], flow.sum(axis=0)[:, None], by_source=True),
        Stage("Prediction", said, palette(len(said)), flow.sum() * np.array([shares])),
    ]


def collection_board(context: PageContext) -> Board:
    """A page of the collection's graphs. A click on one shows it everywhere."""
    view = context.view
    size = ROWS * COLUMNS
    said = predictions(view) if view.experiment.level == "graph" else None
    subsets = {"all": np.ones(context.source.num_graphs, dtype=bool)}
    if said:
        subsets["held out"] = np.isin(said.roles, (Role.VAL, Role.TEST))
    if said and said.predicted.classes:
        subsets["mistakes"] = said.wrong
    subset = context.choice("pool.subset", "", subsets.keys(), "Which graphs to leaf through")
    members = np.flatnonzero(subsets[subset.value])
    pages = max(1, -(-len(members) // size))
    page = context.number("pool.page", f"Page (of {pages})", "Which graphs to show", 1, 1, pages)
    shown = members[size * (page.value - 1) :][:size]
    found = list(of_members(view, shown)) if pooling.has_clusters(context) and len(shown) else []
    pick = context.on("pool.pick", InTurn((ShowMember(), SetControls({"pooling.tab": "clusters"}))))
    cards = [Card(f"member-{at}") for at in range(size)]
    for at, member in enumerate(shown.tolist()):
        graph = member_of(view.task.graph, member)
        card = cards[at]
        scene = scene_of(graph, None, member_of(context.source, member))
        card.body = clustered(scene, found[at][0], None, small=True) if found else network(scene, ACCENT_PALE)
        card.title = f"Graph {member}" if graph.graph_names is None else graph.graph_names[0]
        card.selected = member == context.member
        card.send = pick, member
        if said and said.truth:
            value = said.predicted[[member]]
            answer = value.text()[0] if value.classes else number_text(value.values[0])
            card.note = ROLE_NAMES[said.roles[member]]
            truth = said.truth[[member]].text()[0] or "unlabelled"
            style = ("wrong", "✗") if said.wrong[member] else ("right", "✓" if value.classes else "")
            card.footer = html('<span>{} <span class="pool-{}">{} says {}</span></span>', truth, *style, answer)
    text = html("<b>{:,}</b> graphs{}.", len(members), "" if subset.value == "all" else f" ({subset.value})")
    if said and said.predicted.classes and len(members):
        text = html("{} The model gets <b>{:,}</b> of them wrong.", text, said.wrong[members].sum())
    rows = [Row(cards[start : start + COLUMNS], 1 / ROWS) for start in range(0, size, COLUMNS)]
    return Board(html("{} Click one to look into it.", text), rows, [subset, page], picker=RINGS)
