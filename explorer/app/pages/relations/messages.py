"""An R-GCN at work: one node's messages, each relation's matrix, and whether the types matter."""

from typing import Any

import numpy as np

from explorer.analysis.predictions import METRICS, score_text
from explorer.analysis.relations import Heard, commonest, heard, likeness, matrices, multiple, relations_of, removals
from explorer.app.pages import contest
from explorer.app.pages.playground.cards import when
from explorer.app.pages.relations.schema import graph_card, is_typed, relation_colours, way_in
from explorer.app.pages.stepping import counted, layer_key
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.figures import relations as figures
from explorer.figures.theme import ACCENT, FAINT, INK, MUTED, plain

MOST_TERMS, MOST_SENDERS, PER_PAGE, MOST_CELLS, MOST_BARS = 10, 26, 11, 64, 16
EQUATION = (
    '<span class="maths">h′<sub>v</sub> = σ(Σ<sub>r</sub> Σ<sub>u ∈ N<sub>r</sub>(v)</sub> '
    "W<sub>r</sub> h<sub>u</sub> / c<sub>v,r</sub> + W<sub>0</sub> h<sub>v</sub>)</span>"
)


def _not_rgcn(context: PageContext) -> Board:
    text = "Only R-GCN gives each relation its own matrix. This model treats all edges alike."
    return Board(text, [Row([graph_card(context)])], way_in(context))


def _layer(context: PageContext) -> Any:
    layers = range(1, context.experiment.depth + 1)
    return context.choice(layer_key(context, "rel.layer"), "Layer", layers, "Which layer to show")


def messages_board(context: PageContext) -> Board:
    layer = _layer(context)
    names, colour = relations_of(context.graph).classes, relation_colours(context)
    if context.experiment.layer != "rgcn":
        board = _not_rgcn(context)
        board.rows = [Row([_senders_card(context), graph_card(context)])]
        return board
    terms = heard(context.view, layer.value, context.node)
    first = np.argsort(-terms.neighbours, kind="stable")
    shown, rest = first[:MOST_TERMS], first[MOST_TERMS:]
    weighted = context.graph.weights is not None
    rows = [
        (terms.terms[at], f"{plain(names[r][:26])}  {'' if weighted else f'× 1/{terms.neighbours[at]}'}", colour[r])
        for at, r in zip(shown, terms.relations[shown], strict=True)
    ]
    if len(rest):
        rows.append((terms.terms[rest].sum(axis=0), f"{len(rest)} more relations", FAINT))
    rows += [(terms.own, "self, W₀ h", ACCENT), (terms.bias, "bias", MUTED), (terms.total, "<b>sum</b>", INK)]
    values, labels, tints = zip(*rows, strict=True)
    note = "c is the total weight of the relation's edges" if weighted else "purple is positive, orange negative"
    card = Card("terms", "What it adds up", figures.terms_figure(np.array(values), labels, tints), note, html(EQUATION))
    card.grow = 1.25
    return Board(_heard(context, terms, layer.value), [Row([_senders_card(context), card])], [layer, *way_in(context)])


def _heard(context: PageContext, terms: Heard, layer: int) -> str:
    name, own = f"{when(context)}, in layer {layer}, {context.node_name}", np.linalg.norm(terms.own)
    if not len(terms.relations):
        return html("{} hears nobody, so only its self term is left.", name)
    lengths, count = np.linalg.norm(terms.terms, axis=1), len(terms.relations)
    loudest = relations_of(context.graph).classes[terms.relations[lengths.argmax()]]
    text = "{} hears <b>{}</b>. The longest message, <b>{:.2f}</b>, is “{}”; its own is <b>{:.2f}</b>."
    return html(text, name, counted(count, "relation"), lengths.max(), loudest, own)


def _senders_card(context: PageContext) -> Card:
    graph, (arcs, edge) = context.graph, context.graph.arcs
    mine = slice(*np.searchsorted(arcs[1], [context.node, context.node + 1]))
    source, relation = arcs[0, mine], relations_of(graph).values[edge[mine]]
    present, counts = np.unique(relation, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MOST_TERMS]
    each = max(most for most in range(1, MOST_SENDERS + 1) if np.minimum(counts[order], most).sum() <= MOST_SENDERS)
    groups = [source[relation == present[at]][:each] for at in order]
    names = [f"{relations_of(graph).classes[present[at]][:22]} ({counts[at]})" for at in order]
    figure = figures.senders(graph, context.node, groups, names, list(relation_colours(context)[present[order]]))
    drawn = sum(map(len, groups))
    note = f"{drawn} of {len(source):,} messages" if drawn < len(source) else "click one to follow it"
    return Card("senders", "Whom it hears, by relation", figure, note)


def weights_board(context: PageContext) -> Board:
    if context.experiment.layer != "rgcn":
        return _not_rgcn(context)
    layer, relations = _layer(context), relations_of(context.view.task.graph)
    weights, own = matrices(context.view, layer.value)
    pages = -(-len(weights) // PER_PAGE)
    page = context.number("rel.page", f"Page (of {pages})", "The commonest relations come first", 1, 1, pages)
    shown = commonest(relations)[PER_PAGE * (page.value - 1) :][:PER_PAGE]
    names = [*(relations.classes[at] for at in shown), "self, W₀"]
    every = np.concatenate([weights[shown], own[None]])
    most, cosine = figures.round_up(np.quantile(abs(every[:, :MOST_CELLS]), 0.98)), likeness(every)
    shape = " × ".join(f"{min(n, MOST_CELLS)} of {n:,}" if n > MOST_CELLS else str(n) for n in own.shape)
    grid = figures.matrices_figure(every[:, :MOST_CELLS, :MOST_CELLS], names, most)
    note = f"{shape}, inputs down; orange −{most:g} to purple +{most:g}"
    bases = context.experiment.bases
    footer = {0: "", 1: "Each is one shared basis, times a number of its own."}.get(
        bases, f"Each is a mix of {bases} shared bases."
    )
    cards = [
        Card("matrices", "Each relation's matrix", grid, note, footer, grow=1.6),
        Card("likeness", "How alike they are", figures.likeness_figure(cosine, names), "cosine; −1 is opposite"),
    ]
    headline = "There is one relation, so there is one matrix for all neighbours and one for the node itself."
    if bases == 1 and len(weights) == 2:
        smaller, larger, times = multiple(weights)
        text = "{}, in layer {}, the matrix of “{}” is <b>{:z.2f}</b> times that of “{}”."
        headline = html(text, when(context), layer.value, relations.classes[smaller], times, relations.classes[larger])
    elif len(shown) > 1:
        pairs = np.triu_indices(len(shown), 1)
        a, b = (end[abs(cosine[pairs]).argmax()] for end in pairs)
        kind = "pull opposite ways" if cosine[a, b] < -0.3 else "are alike" if cosine[a, b] > 0.3 else "are unrelated"
        rank = " That is the strongest tie here." if len(shown) > 2 else ""
        text = "{}, in layer {}, the matrices of “{}” and “{}” <b>{}</b>, with cosine <b>{:z.2f}</b>.{}"
        headline = html(text, when(context), layer.value, names[a], names[b], kind, cosine[a, b], rank)
    elif len(weights) > 1:
        headline = html("“{}” is the rarest of {} relations.", names[0], len(weights))
    return Board(headline, [Row(cards)], [layer, *[page] * (pages > 1), *way_in(context)])


def matter_board(context: PageContext) -> Board:
    """What is lost without each relation, and without the types altogether."""
    if context.run.metric is None or not is_typed(context.graph):
        why = "Clustering has no score to lose." if is_typed(context.graph) else "The model sees one kind of edge."
        switch = [context.switch("Predict links with R-GCN", task="link", layer="rgcn")]
        return Board(why, [Row([graph_card(context)])], switch if is_typed(context.graph) else way_in(context))
    key, metric, (removed, loss) = "rel.compare", context.run.metric, _removals_card(context)
    changes: dict[str, dict[str, object]] = {
        "R-GCN": {"layer": "rgcn"},
        "types ignored": {"layer": "sage", "aggregate": "mean", "l2": False},
        "GCN": {"layer": "gcn"},
    }
    runs = contest.rivals(context, key, changes)
    if runs is None:
        ask = contest.start_button(context, key, "This trains the same model with the types ignored, and a GCN.")
        return Board(loss or "Do the types matter?", [Row([removed, Card("untyped-start", "Types ignored", ask)])])
    notes = "With the types ignored, all edges share one matrix, which is GraphSAGE with the mean."
    if context.experiment.task == "link":
        notes += " The head that scores a link is still told its type."
    scores = Card("untyped-table", body=contest.scores_table(runs), footer=notes, grow=0)
    curves = contest.curves_card("untyped", runs, contest.progress(context, key, runs))
    headline = loss or "Training with and without the types…"
    if len(final := contest.held_out(runs)) > 1:
        parts = (html("{} <b>{}</b>", name, score_text(metric, score)) for name, score in final.items())
        chosen = "best epoch on validation" if "val" in context.run.metrics[0] else "last epoch"
        headline = html(
            "Test {}, each at its {}: {}.", METRICS[metric].replace("Acc", "acc"), chosen, joined(parts, ", ")
        )
    return Board(headline, [Row([removed, Column([curves, scores], 1.2)])])


def _removals_card(context: PageContext) -> tuple[Card, str]:
    """The card, and a sentence about it."""
    card, metric = Card("removals", "Without each relation"), context.run.metric
    if context.experiment.layer != "rgcn":
        card.body = message("This model treats all edges alike.", *way_in(context))
        return card, ""
    if (found := context.background(removals)) is None:
        card.body = message("Removing each relation in turn…" if context.waiting else "There is no score to lose.")
        return card, ""
    names, sign = relations_of(context.source).classes, -1 if metric == "rmse" else 1
    worst = sorted(found.without, key=lambda at: sign * found.without[at])[:MOST_BARS]
    shown = [at for at in found.without if at in worst] if len(found.without) <= MOST_BARS else worst
    changes = np.array([found.without[at] - found.whole for at in shown])
    texts = [f"{100 * each:+z.1f} points" if metric == "accuracy" else f"{each:+z.3f}" for each in changes]
    card.body = figures.changes_figure(
        changes, texts, [names[at] for at in shown], list(relation_colours(context)[shown])
    )
    title, whole = METRICS[metric or ""].replace("Acc", "acc"), score_text(metric, found.whole)
    card.note = f"change from {found.split} {title} {whole}"
    part = f" These {len(shown)} of {len(names):,} cost most." if len(shown) < len(names) else ""
    card.footer = f"The weights of epoch {found.epoch}, with that relation's messages silenced both ways.{part}"
    text = "At epoch {}, without “{}”, {} {} goes from <b>{}</b> to <b>{}</b>."
    left = score_text(metric, found.without[worst[0]])
    return card, html(text, found.epoch, names[worst[0]], found.split, title, whole, left)
