"""Pooling's first view: the clusters, the pooled graphs, the losses, and the sentence about them."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from explorer.analysis.pooling.clusters import Clusters, Quality, by_level, known_groups, quality, survey, why_collapsed
from explorer.analysis.predictions import ROLE_NAMES, number_text
from explorer.analysis.view import ModelView
from explorer.app.lenses.stepping import counted
from explorer.app.ui.board import Board, Card, Column, Row, html, message, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.curves import Line, curves
from explorer.figures.network import network
from explorer.figures.pooling import clustered, pooled, readout
from explorer.figures.theme import ACCENT, ACCENT_PALE, CLASSES, MUTED, WARM
from explorer.inspection.seam import Offer
from explorer.inspection.sources import ForeignRun
from explorer.limits import limit


def has_clusters(context: PageContext) -> bool:
    """Whether the model that is shown has clusters of its own."""
    return context.view.info.offers(Offer.CLUSTERS)


def pooler(context: PageContext) -> str:
    """What to call whatever made the clusters."""
    return context.view.info.name if context.own_run else "DiffPool"


def clustering_view(context: PageContext) -> ModelView | None:
    """The run's own view, or else that of a companion run. None while that starts, or if it cannot."""
    if has_clusters(context):
        return context.view
    if not context.trains or context.run.graph.num_graphs > 1 or context.visit.applied_to is not None:
        return None
    experiment = context.view.settings
    grown: dict[str, Any] = {"augment": ("virtual-node",)} if "virtual-node" in experiment.augment else {}
    view = context.in_step(context.companion(alike=False, task="cluster", seed=experiment.seed, **grown))
    return view if view and view.graph.num_nodes == context.graph.num_nodes else None


def clusters_of(context: PageContext) -> Clusters | None:
    """The first level of `clustering_view`."""
    view = clustering_view(context)
    return by_level(view)[0] if view else None


def way_in(context: PageContext) -> Any:
    """The button that leads to clusters."""
    graph = context.run.graph
    if np.diff(graph.starts).max() > limit("diffpool_nodes") or (graph.num_graphs > 1 and not graph.graph_labels):
        return context.switch("Open Community shapes", "community-shapes", task="graph", pool="diffpool")
    if graph.num_graphs > 1:
        return context.switch("Use DiffPool", task="graph", pool="diffpool")
    return context.switch("Make clustering the task", task="cluster")


def why_absent(context: PageContext) -> str:
    if context.own_run:
        return context.view.info.why_not(Offer.CLUSTERS)
    if context.experiment.level == "graph":
        return f"This model takes the {context.view.settings.pool} of all nodes, and has no clusters."
    if context.source.num_graphs == 1 and context.graph.num_nodes > (most := limit("diffpool_nodes")):
        return f"DiffPool takes graphs of up to {most:,} nodes, and this one has {context.graph.num_nodes:,}."
    return "Starting DiffPool…" if context.waiting else "This model does not pool."


def absent(context: PageContext) -> str:
    text = why_absent(context)
    return message(text) if text.endswith("…") else message(text, way_in(context))


def headline(context: PageContext, clusters: Clusters) -> str:
    view = clustering_view(context) or context.view
    who = pooler(context) if has_clusters(context) else "In a companion run without labels, DiffPool"
    if why := why_collapsed(view, clusters):
        if clusters.undecided:
            return html("{} spreads every node <b>almost evenly</b> over {} clusters: {}.", who, clusters.count, why)
        return html("{} has <b>collapsed to one cluster</b>: {}.", who, why)
    found = quality(view.graph, clusters.strongest)
    text = "{} uses <b>{} of {}</b> clusters, with modularity <b>{:z.2f}</b>{}."
    groups = known_groups(view.graph)
    match = html(" and NMI <b>{:.2f}</b> against the {}", found.nmi, groups.name) if groups else ""
    return html(text, who, found.in_use, clusters.count, found.modularity, match)


def cluster_cards(context: PageContext, clusters: Clusters) -> list[Card]:
    figure = clustered(context.scene, clusters, context.node)
    return [Card("clustered", "Clusters", figure, "paler: less sure", context.scene.note, grow=1.4)]


def thumbnail(context: PageContext) -> Card:
    clusters = clusters_of(context)
    link = context.link("pooling")
    if clusters is None:
        return Card("pooling", "Pooling", absent(context), link, picker=RINGS)
    count = len(clusters.in_use)
    who = pooler(context) if has_clusters(context) else "A companion run"
    footer = f"{who} is undecided" if clusters.undecided else f"{who} finds {counted(count, 'cluster')}"
    figure = pooled(context.scene, clusters)
    return Card("pooling", "Pooling", figure, link, footer, send=("page", "pooling"), picker=RINGS)


def chosen_level(context: PageContext, view: ModelView) -> tuple[int, Any]:
    """Its index, and the control if there is a choice."""
    count = len(by_level(view))
    level = context.choice("pool.level", "Level", range(1, count + 1), "Which level's clusters to show")
    return level.value - 1, level if count > 1 else ""


def answers(view: ModelView) -> list[tuple[str, float]]:
    """What the model says of the graph shown: each class with its probability, or the number."""
    scores = view.outputs[view.member]
    labels = view.task.labels
    if labels and labels.classes:
        return list(zip(labels.classes, softmax(scores.astype(np.float64)).tolist(), strict=True))
    return [(number_text(float(scores[0])), 1.0)]


def verdict(view: ModelView) -> Any:
    """The shown graph's label, beside the model's answer."""
    if view.experiment.level != "graph" or (labels := view.task.labels) is None:
        return ""
    said, share = max(answers(view), key=lambda answer: answer[1])
    truth = labels[[view.member]].text()[0] or "unlabelled"
    text = "<span>Graph {} ({}): <b>{}</b>. The model says <b>{}</b>{}.</span>"
    sure = f", {share:.0%}" if labels.classes else ""
    return html(text, view.member, ROLE_NAMES[view.task.roles[view.member]], truth, said, sure)


def clusters_board(context: PageContext) -> Board:
    if (view := clustering_view(context)) is None:
        return unclustered_board(context)
    levels = by_level(view)
    index, picker = chosen_level(context, view)
    main = cluster_cards(context, levels[index])[0]
    main = replace(main, note=html("{}{}", main.note, picker), footer=verdict(view) or main.footer, grow=1)
    note = "near its members' centre; lines are A′ = SᵀAS"
    graphs = [
        Card(f"pooled-{at + 1}", f"Level {at + 1}", pooled(context.scene, level, True), f"{level.count} clusters")
        if len(levels) > 1
        else Card("pooled-1", "Pooled graph", pooled(context.scene, level, True), note)
        for at, level in enumerate(levels)
    ]
    numbers = Row([_losses(view), _figures(context, view, levels)], grow=0.62)
    tools = [] if has_clusters(context) else [way_in(context)]
    return Board(
        headline(context, levels[index]), [Row([main, Column([Row(graphs), numbers], 1.15)])], tools, picker=RINGS
    )


def _losses(view: ModelView) -> Card:
    run = view.run
    if isinstance(run, ForeignRun):
        return _logged_losses(run, view.epoch)
    named = (("task", "train_loss", ACCENT), ("link", "link_loss", WARM), ("entropy", "entropy_loss", MUTED))
    lines = [Line(name, run.curve(key), colour) for name, key, colour in named]
    if (
        run.metric and not METRIC_SPECS[run.metric].of_classes
    ):  # its units are the target's, and would flatten the others
        lines[0] = Line("task, scaled", lines[0].y / max(lines[0].y[0], 1e-12), ACCENT)
    note = f"entropy counts from epoch {run.experiment.epochs // 2 + 1}" if run.experiment.entropy_loss else ""
    return Card("pool-losses", "Losses", curves(lines, run.end, now=view.epoch), note, grow=1.15)


def _logged_losses(run: ForeignRun, epoch: int) -> Card:
    """The logged numbers that are called losses, or else any that were logged."""
    names = [name for name in run.logged if "loss" in name.lower()] or run.logged
    colours = (ACCENT, WARM, MUTED, CLASSES[2])
    lines = [Line(name, run.curve(name), colour) for name, colour in zip(names, colours, strict=False)]
    if not any(np.isfinite(line.y).any() for line in lines):
        return Card("pool-losses", "Losses", message("Call run.log(loss=…) in your loop to see them here."), grow=1.15)
    return Card("pool-losses", "Losses", curves(lines, run.end, now=epoch), "as logged", grow=1.15)


def _figures(context: PageContext, view: ModelView, levels: list[Clusters]) -> Card:
    def cells(name: str, used: str, found: Any) -> list[str]:
        return [name, used, f"{found.modularity:z.2f}", "–" if found.nmi is None else f"{found.nmi:.2f}"]

    each: list[Quality] = [quality(view.graph, level.strongest) for level in levels]
    rows = [
        cells(f"Level {at + 1}" if len(levels) > 1 else "This graph", f"{level.in_use} of {levels[at].count}", level)
        for at, level in enumerate(each)
    ]
    footer = f"A node's strongest cluster holds {levels[0].confidence.mean():.0%} of it, on average."
    if context.source.num_graphs > 1 and (found := context.compute(survey).value):
        rows.append(cells("Held out" if found.held_out else "All graphs", f"{found.in_use:.1f}", found))
        graphs = "held-out graphs" if found.held_out else "graphs"
        footer = f"{found.several:.0%} of {found.graphs:,} {graphs} use several."
    return Card("pool-quality", "How good", table(["", "in use", "modularity", "NMI"], rows), footer=footer)


def plain_card(context: PageContext) -> Card:
    figure = network(context.scene, ACCENT_PALE, selected=context.node)
    return Card("unclustered", context.graph.name, figure, footer=verdict(context.view) or context.scene.note)


def unclustered_board(context: PageContext) -> Board:
    """The graph, and under global pooling what becomes of its embeddings."""
    cards = [plain_card(context)]
    text = why_absent(context)
    if context.experiment.level == "graph" and not context.own_run:
        trace = context.view.record(["nodes", "pooled"])
        reduce = context.view.settings.pool
        rows = context.scene.nodes[:500]
        figure = readout(trace["nodes"][rows], trace["pooled"][0], context.graph.captions[rows], reduce)
        note = f"a row for each {context.graph.noun}" if len(rows) == context.graph.num_nodes else f"{len(rows)} rows"
        cards.append(Card("readout", "From embeddings to one vector", figure, note))
        text = html("This model takes the <b>{}</b> of all nodes at once, so it has no clusters.", reduce)
    return Board(text, [Row(cards)], [] if text.endswith("…") else [way_in(context)], picker=RINGS)
