"""The Describe tab: size, degrees, components, class balance, homophily, and what will hurt."""

import numpy as np

from explorer.app.lenses.graph.showing import assumed, bullets, counted, graph_card, introduced
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.figures.graph.describe import histogram
from explorer.figures.theme import palette
from explorer.graphs.graph import Graph
from explorer.graphs.summary import Description, describe

MOST_BARS = 50


def figures_card(graph: Graph) -> Card:
    about = describe(graph)
    largest = f"largest: {about.components[0]:,}" if len(about.components) > 1 else "connected"
    kinds = [counted(len(graph.relations.classes), "relation")] if graph.relations else []
    kinds.append("directed" if graph.directed else "undirected")
    if graph.weights is not None:
        kinds.append("weighted")
    if graph.num_edge_features:
        kinds.append(counted(graph.num_edge_features, "feature"))
    facts = [
        (
            f"{graph.num_nodes:,}",
            "nodes",
            f"in {graph.num_graphs:,} graphs" if graph.num_graphs > 1 else counted(graph.num_features, "feature"),
        ),
        (f"{graph.num_edges:,}", "edges", ", ".join(kinds)),
        (f"{len(about.components):,}", "components" if len(about.components) > 1 else "component", largest),
    ]
    if about.homophily is not None:
        facts.append((f"{about.homophily:.2f}", "homophily", f"{about.chance:.2f} by chance"))
    template = "<div><b>{}</b><span>{}</span><small>{}</small></div>"
    body = html('<div class="figures">{}</div>', joined(html(template, *fact) for fact in facts))
    return Card("figures", body=body, grow=0)


def _balance(about: Description) -> Card:
    labels = about.labels
    if labels is None or not labels.known.any():
        return Card("balance", "Class balance", message("There are no labels."), grow=0)
    unknown = np.count_nonzero(~labels.known)
    note = f"{unknown:,} unlabelled" if unknown else ""
    if not labels.classes:
        low, middle, high = np.quantile(labels.values[labels.known], [0, 0.5, 1])
        text = f"“{labels.name}” is a number from {low:.4g} to {high:.4g}, with median {middle:.4g}."
        return Card("balance", "Labels", message(text), note, grow=0)
    bar = '<span title="{0}">{0}</span><i style="width:{1:.1%};background:{2}"></i><span>{3:,}</span>'
    rows = zip(
        labels.classes[:MOST_BARS], about.balance / about.balance.max(), palette(MOST_BARS), about.balance, strict=False
    )
    more = len(labels.classes) - MOST_BARS
    body = html('<div class="balance">{}</div>', joined(html(bar, *row) for row in rows))
    return Card("balance", "Class balance", body, note, f"and {more:,} more classes" if more > 0 else "", grow=0)


def board(context: PageContext) -> Board:
    graph = context.source
    about = describe(graph)
    word = "In-degree" if graph.directed else "Degree"
    spread = f"mean {about.degrees.mean():.1f}, most {about.degrees.max():,}"
    degrees = Card("degrees", word, histogram(about.degrees, word.lower(), "nodes"), spread)
    fine = bullets(["No isolated node, no class of one, and no class that swamps the rest."], "sound")
    findings = (bullets(about.warnings, "warnings") if about.warnings else fine) + assumed(graph)
    side = [
        figures_card(graph),
        degrees,
        _balance(about),
        Card("findings", "Before you train", findings, grow=0),
    ]
    headline = introduced(graph)
    if about.homophily is not None:
        headline = html(
            "In {}, <b>{:.0%} of edges</b> join two {}s of one class; chance would give {:.0%}.",
            *(graph.name, about.homophily, graph.noun, about.chance),
        )
    return Board(headline, [Row([graph_card(context, 1.25), Column(side)], 0.93)], picker=RINGS)
