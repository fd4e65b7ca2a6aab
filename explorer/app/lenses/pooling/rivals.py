"""DiffPool beside other ways: Louvain's communities, global pooling, and the toy example."""

import math
from dataclasses import replace

import numpy as np

from explorer.analysis.pooling.clusters import by_level, known_groups, louvain, nmi, quality, renumbered
from explorer.analysis.pooling.toy import REDUCE, Toy, toy_from
from explorer.analysis.predictions import score_text
from explorer.analysis.view import view_of
from explorer.app.lenses import contest
from explorer.app.lenses.pooling import clusters as pooling
from explorer.app.lenses.score_card import score_strip
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.errors import Refusal
from explorer.experiment.task import POOLS
from explorer.figures.network import network
from explorer.figures.pooling import number, toy_tree
from explorer.figures.theme import CLUSTERS, colours
from explorer.graphs.graph import Role

AT_ONCE_UP_TO = 2_000  # edges; beyond, Louvain runs on a worker
TOYS = {"A": "-1, -2 | 0, 1, 2", "B": "-10, -20 | 0, 10, 20"}


def louvain_board(context: PageContext) -> Board:
    if (view := pooling.clustering_view(context)) is None:
        return pooling.unclustered_board(context)
    graph = view.graph
    clusters = by_level(view)[0]
    name = pooling.pooler(context)
    groups = known_groups(graph)

    def facts(cluster: np.ndarray) -> str:
        found = quality(graph, cluster)
        match = f", NMI {found.nmi:.2f} against the {groups.name}" if groups else ""
        return f"{found.in_use} in use, modularity {found.modularity:z.2f}{match}"

    ours = replace(pooling.cluster_cards(context, clusters)[0], title=name, footer=facts(clusters.strongest), grow=1)
    tools = [] if pooling.has_clusters(context) else [pooling.way_in(context)]
    seconds = 0 if graph.num_edges <= AT_ONCE_UP_TO else math.inf
    if (communities := context.compute_once(louvain, graph, seconds=seconds).value) is None:
        waiting = Card("louvain", "Louvain", message("Running Louvain's method…"))
        return Board(pooling.headline(context, clusters), [Row([ours, waiting])], tools, picker=RINGS)
    if (count := min(int(communities.max()) + 1, 64)) != clusters.count and count > 1:
        tools = [context.switch(f"Ask DiffPool for {count} clusters", task="cluster", clusters=count)]

    latest = view if context.visit.applied_to else view_of(view.run, view.run.snap(view.run.epoch))
    last = by_level(latest)[0]  # so that Louvain's colours hold still under the slider
    shown = renumbered(communities, last.strongest, last.count)[context.scene.nodes]
    tips = {"community": communities[context.scene.nodes] + 1}
    figure = network(context.scene, colours(shown, CLUSTERS), selected=context.node, tips=tips)
    theirs = Card("louvain", "Louvain", figure, "in the colour of the cluster each matches best", facts(communities))
    text = "{} reaches modularity <b>{:z.2f}</b> and Louvain <b>{:z.2f}</b>. They agree with NMI <b>{:.2f}</b>."
    scores = (quality(graph, each).modularity for each in (clusters.strongest, communities))
    return Board(
        html(text, name, *scores, nmi(communities, clusters.strongest)), [Row([ours, theirs])], tools, picker=RINGS
    )


def readouts_board(context: PageContext) -> Board:
    """Mean, max and sum against DiffPool, on the same split."""
    if context.experiment.level != "graph":
        board = pooling.unclustered_board(context)
        board.headline = "Global pooling and DiffPool can be compared where the task is to label whole graphs."
        return board
    key = "pool.compare"
    runs = contest.rivals(context, key, {POOLS[pool]: {"pool": pool} for pool in ("diffpool", "mean", "max", "sum")})
    if runs is None:
        text = f"This trains four models on all {context.run.graph.num_graphs:,} graphs, which takes a while."
        clusters = pooling.clusters_of(context)
        first = pooling.cluster_cards(context, clusters)[0] if clusters else pooling.plain_card(context)
        ask = Card("readouts-start", "Global pooling against DiffPool", contest.start_button(context, key, text))
        return Board(
            "Does learning the clusters beat taking the mean, the max or the sum?", [Row([first, ask])], picker=RINGS
        )

    scores = contest.held_out(runs)
    metric = context.run.metric
    tested = int((context.view.task.roles == Role.TEST).sum())
    headline = "Training four models that differ only in how they pool…"
    if "DiffPool" in scores and len(scores) > 1:
        ours = scores.pop("DiffPool")
        others = joined((html("{} <b>{}</b>", n.lower(), score_text(metric, s)) for n, s in scores.items()), ", ")
        headline = html("On {:,} test graphs DiffPool scores <b>{}</b>; {}.", tested, score_text(metric, ours), others)
    elif all(run.stopped for run in runs.values()):
        headline = "There are no test scores to compare."
    note = "All four share the layers, the split and the seed. Validation chooses each one's epoch."
    body = html("{}<p>{}</p>", contest.scores_table(runs), note)
    curves = contest.curves_card("readouts", runs, contest.progress(context, key, runs))
    table = Card("readouts-table", "On the same split", body)
    return Board(headline, [Row([curves, table]), Row(score_strip(context), 0)], picker=RINGS)


def toy_board(context: PageContext) -> Board:
    reduce = context.choice("toy.reduce", "Pool by", REDUCE.keys(), "How several numbers become one")
    help = "One number for each node, with | between the groups"
    toys: list[Toy] = []
    columns = []
    for name, default in TOYS.items():
        field = context.text(f"toy.{name}", "", f"Graph {name}: {help.lower()}", default)
        cards = [Card(f"toy-{name}", f"Graph {name}: global", note=field), Card(f"toy-{name}-groups", "Hierarchical")]
        try:
            toys.append(toy_from(field.value, reduce.value))
            cards[0].body = toy_tree(toys[-1], hierarchical=False)
            cards[1].body = toy_tree(toys[-1], hierarchical=True)
        except Refusal as refusal:
            cards[0].body = message(str(refusal))
        columns.append(Column(cards))
    if len(toys) < len(TOYS):
        return Board(f"{help}.", [Row(columns)], [reduce], picker=RINGS)

    def outcome(first: float, second: float) -> str:
        if first == second:
            return html("gives both graphs <b>{}</b>", number(first))
        return html("tells them apart: <b>{}</b> and <b>{}</b>", number(first), number(second))

    whole = outcome(*(toy.whole for toy in toys))
    grouped = outcome(*(toy.hierarchical for toy in toys))
    text = html("The global {} {}. Pooling the groups first {}.", reduce.value, whole, grouped)
    return Board(text, [Row(columns)], [reduce], picker=RINGS)
