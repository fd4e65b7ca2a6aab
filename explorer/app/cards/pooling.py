"""Pooling's cards."""

from explorer.analysis.clusters import Clusters, by_level, modularity
from explorer.app.board import Card, html, message
from explorer.app.moment import Moment
from explorer.figures.pooling import clustered, pooled


def clusters_of(moment: Moment) -> Clusters | None:
    """The run's own first level, or else that of a companion run. None while that starts, or if it cannot."""
    if moment.experiment.has_clusters:
        return by_level(moment.view)[0]
    if moment.run.graph.num_graphs > 1:
        return None
    view = moment.in_step(moment.companion(alike=False, task="cluster", seed=moment.experiment.seed))
    return by_level(view)[0] if view and view.graph.num_nodes == moment.graph.num_nodes else None


def absent(moment: Moment) -> str:
    if moment.run.graph.num_graphs > 1:
        text = f"This model takes the {moment.experiment.pool} of all nodes, and has no clusters."
        return message(text, moment.switch("Use DiffPool", task="graph", pool="diffpool"))
    return message("Starting DiffPool…" if moment.waiting else "DiffPool cannot cluster this graph.")


def headline(moment: Moment, clusters: Clusters) -> str:
    who = "DiffPool" if moment.experiment.has_clusters else "In a companion run without labels, DiffPool"
    text = "{} uses <b>{} of {}</b> clusters, with modularity <b>{:z.2f}</b>."
    return html(text, who, len(clusters.in_use), clusters.shares.shape[1], modularity(moment.graph, clusters.strongest))


def cluster_cards(moment: Moment, clusters: Clusters) -> list[Card]:
    return [
        Card("clustered", "Clusters", clustered(moment.scene, clusters, moment.node), "paler: less sure", grow=1.4),
        Card("pooled", "Pooled graph", pooled(moment.scene, clusters), "each cluster at its members' centre"),
    ]


def thumbnail(moment: Moment) -> Card:
    clusters, link = clusters_of(moment), moment.link("pooling")
    if clusters is None:
        return Card("pooling", "Pooling", absent(moment), link)
    count = len(clusters.in_use)
    who = "DiffPool" if moment.experiment.has_clusters else "A companion run"
    footer = f"{who} finds {count} cluster{'s' * (count > 1)}"
    return Card("pooling", "Pooling", pooled(moment.scene, clusters), link, footer, send=("page", "pooling"))
