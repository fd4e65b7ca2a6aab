"""The Pairs tab: the score of any two nodes, and the links most likely to be missing."""

import numpy as np
from scipy.special import expit, softmax

from explorer.analysis.predictions import number_text, predictions
from explorer.analysis.tasks import pair_scores
from explorer.analysis.tasks.pair_scores import Suggestions
from explorer.app.pages.playground.cards import answers_card, label_text, legend, scale, when
from explorer.app.pages.tasks.results import clickable, item_table, pair_name, partner
from explorer.app.pages.tasks.splits import PHASES, stroke
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import labelled
from explorer.app.ui.node_search import node_search
from explorer.figures.network import network, node_size, ring
from explorer.figures.predictions import label_colours, strokes, sureness, tip
from explorer.figures.theme import ACCENT, FAINT, INK, WARM
from explorer.graphs.graph import Labels, Role

SUGGESTED = 15
AT_ONCE = 2 * 10**6  # scores; a larger search goes to a worker


def suggestions(context: PageContext, scope: str) -> Suggestions | None:
    if scope == "node":
        return pair_scores.missing_links(context.view, SUGGESTED, context.node)
    if pair_scores.search_size(context.view) <= AT_ONCE:
        return pair_scores.missing_links(context.view, SUGGESTED)
    return context.background(pair_scores.missing_links, SUGGESTED)


def partner_picker(context: PageContext, other: int) -> str:
    graph, controls = context.original, context.visit.controls
    names = graph.ids if context.source.num_graphs > 1 else graph.captions
    field = node_search(
        context, "partner", "Second node", graph, other, lambda node: controls.update(partner=str(node))
    )
    return labelled(f"Pair {names[context.node]} with", "The first of the pair is the selected node.", field)


def status(context: PageContext, u: int, v: int) -> str:
    """What is true of the pair."""
    task = context.view.task
    if not len(edges := pair_scores.edges_between(context.view, u, v)):
        return "That is one node paired with itself, and it has no loop." if u == v else "No edge joins them."
    role, carries = Role(task.roles[edges[0]]), task.split.messages[edges[0]]
    kind = (
        f"a {PHASES[role].lower()} edge"
        if role
        else "an edge that is not scored"
        if carries
        else "an edge that was cut"
    )
    labels = task.original.relations if task.metric == "auc" else task.labels
    known = f" ({', '.join(label_text(labels, edge) for edge in edges[:4])})" if labels else ""
    subject = "Its loop is" if u == v else "They share"
    return f"{subject} {kind}{known}, which {'carries' if carries else 'carries no'} messages."


def score_card(context: PageContext, names: tuple[str, ...], values: np.ndarray, other: int) -> Card:
    u, first = context.node, int(context.source.starts[context.member])
    if names:
        template = (
            '<span>{}</span><span class="stack track"><i style="width:{:.1%};background:{}"></i></span><b>{:.1%}</b>'
        )
        rows = (html(template, names[k], values[k], ACCENT, values[k]) for k in np.argsort(-values, kind="stable")[:5])
        body = html('<div class="bars">{}</div>', joined(rows))
    else:
        body = html("<p>Predicted: <b>{}</b></p>", number_text(values[0]))
    return Card("pair", pair_name(context, u, other, first=first), body, grow=0)


def list_card(context: PageContext, found: Suggestions | None, other: int) -> Card:
    if found is None or not len(found.logits):
        return Card(
            "missing",
            "Most likely missing links",
            message("Scoring every pair…" if found is None else "There are none."),
        )

    def choose(text: str) -> None:
        u, v = map(int, text.split())
        context.visit.node, context.visit.controls["partner"] = max(u, 0), str(v)

    first = int(context.source.starts[context.member])
    rows = (
        (f"{u} {v}", (u, v) == (context.node, other), [pair_name(context, u, v, kind, first), f"{z:.2f}", f"{p:.1%}"])
        for u, v, kind, z, p in zip(*found.pairs.tolist(), found.kinds, found.logits, found.probabilities, strict=True)
    )
    partial = 1 < found.searched < context.original.num_nodes
    note = f"from a sample of {found.searched:,} nodes" if partial else "not edges of the graph"
    return Card(
        "missing",
        "Most likely missing links",
        clickable(["Pair", "score", "link"], rows, context.on("show pair", choose)),
        note,
    )


def edges_card(context: PageContext) -> Card:
    node = context.source.starts[context.member] + context.node
    edges = np.flatnonzero((context.source.edges == node).any(axis=0))
    body = item_table(context, edges) if len(edges) else message("There are none.")
    return Card("missing", f"Edges of {context.node_name}", body, "click to choose one")


def board(context: PageContext) -> Board:
    view, scene, u, links = context.view, context.scene, context.node, context.experiment.task == "link"
    if context.experiment.level != "edge":
        body = message(
            "Only a model of edges or links scores pairs of nodes.", context.switch("Predict links", task="link")
        )
        return Board("This model scores no pairs.", [Row([Card("no-pairs", body=body)], 0.5)])
    if u >= context.original.num_nodes:
        return Board(
            "The virtual node is in no pair. Select one of the graph's own nodes.", [Row([answers_card(context)])]
        )
    scores, toolbar, found = pair_scores.scores_from(view, u).astype(np.float64), [], None
    own = scene.nodes < len(scores)
    drawn = np.minimum(scene.nodes, len(scores) - 1)
    if links:
        scope = context.choice(
            "missing", "Missing links of", {"graph": "the graph", "node": "this node"}, "Where to look"
        )
        toolbar, found = [scope], suggestions(context, scope.value)
        relations, values = view.task.original.relations, expit(scores)
        names = relations.classes if relations and view.task.width > 1 else ("link",)
        best = values.max(axis=1)
        colour, opacity, tips = (
            np.full(len(drawn), ACCENT, dtype=object),
            0.1 + 0.9 * best[drawn] ** 3,
            {"link, %": 100 * best[drawn]},
        )
        key, note = stroke(WARM, "likely missing link", "dotted"), f"darker: more likely linked to {context.node_name}"
    else:
        like = predictions(view).predicted
        names, values = like.classes, softmax(scores, axis=1) if like.classes else scores
        said = Labels(values.argmax(axis=1) if names else values[:, 0], names, like.name)[drawn]
        best, colour, tips = values.max(axis=1), label_colours(said, scale(context)), {"predicted": tip(said)}
        opacity = sureness(values[drawn]) if names else np.ones(len(drawn))
        key, note = legend(said, scale(context)), f"colour: what an edge from {context.node_name} would be"
    if (other := partner(context)) is None:
        if asked := context.visit.controls.pop("partner", ""):
            context.visit.tell(f"There is no node number {asked[:20]!r} to pair with, so another is shown.")
        nearest = (
            pair_scores.missing_links(view, 1, u).pairs[1]
            if links
            else np.flatnonzero(context.original.adjacency[[u]].toarray())
        )
        other = int(nearest[0]) if len(nearest) else (u + 1) % len(scores)

    traces, rings = [], []
    if found is not None:
        ends = scene.local(found.pairs)
        traces += strokes(scene, ends[:, (ends >= 0).all(axis=0)], WARM, 2.2, "dot")
    if (ends := scene.local(np.array([[u], [other]]))).min() >= 0:
        traces, rings = traces + strokes(scene, ends, INK, 3), [ring(scene.xy[ends[1]], node_size(len(drawn)), INK)]
    colour = np.where(own, np.where(scene.nodes == u, INK, colour), FAINT).astype(object)
    opacity = np.where(scene.nodes == u, 1, opacity)
    figure = network(
        scene, colour, opacity=opacity, selected=context.node, tips=tips, highlight=False, under=traces, over=rings
    )
    main = Card(
        "pairs", "Scores from one node", figure, note, key + stroke(INK, "chosen pair", width=3) + scene.note, grow=1.9
    )

    name, top = (
        pair_name(context, u, other, first=int(context.source.starts[context.member])),
        int(values[other].argmax()),
    )
    answer = f"{values[other, top]:.0%}" if names else number_text(values[other, 0])
    kind = f", for “{names[top]}”" if len(names) > 1 else ""
    headline = html(
        "{}, the model scores <b>{}</b> at <b>{}</b>{}. {}",
        when(context),
        name,
        answer,
        kind,
        status(context, u, other),
    )
    side = Column(
        [
            score_card(context, names, values[other], other),
            list_card(context, found, other) if links else edges_card(context),
        ]
    )
    return Board(headline, [Row([main, side])], [partner_picker(context, other), *toolbar])
