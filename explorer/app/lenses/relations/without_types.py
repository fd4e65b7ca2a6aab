"""What is lost without each relation, and without the types altogether."""

import numpy as np

from explorer.analysis.predictions import score_text
from explorer.analysis.relations import (
    MOST_REMOVED,
    relations_of,
    removals,
)
from explorer.app.lenses import contest
from explorer.app.lenses.relations.schema import (
    UNTYPED,
    graph_card,
    is_typed,
    relation_colours,
    typed_layer,
    way_in,
)
from explorer.app.lenses.score_card import score_strip
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.experiment.layers import LAYER_SPECS
from explorer.experiment.layers.gcn import GCN
from explorer.experiment.metrics import METRIC_SPECS
from explorer.experiment.task_specs import LINK
from explorer.figures import relations as figures
from explorer.inspection.seam import Offer

KEY = "rel.compare"
MOST_BARS = 16


def board(context: PageContext) -> Board:
    if not is_typed(context.graph):
        return Board("The model sees one kind of edge.", [Row([graph_card(context)])], way_in(context), picker=RINGS)
    if context.run.metric is None:
        switch = context.switch(f"Predict links with {typed_layer().title}", task=LINK.name, layer=typed_layer().name)
        return Board("Without labels there is no score to lose.", [Row([graph_card(context)])], [switch], picker=RINGS)
    removed, loss = _removals_card(context)
    if why := context.view.info.why_not(Offer.RETRAINING):
        other: Card | Column = Card("untyped-start", "Types ignored", message(why), grow=0.6)
        headline = ""
    else:
        other, headline = _contest(context)
    rows = [Row([removed, other], 0.95), Row(score_strip(context), 0)]
    return Board(headline or loss or "Do the types matter?", rows, picker=RINGS)


def _contest(context: PageContext) -> tuple[Card | Column, str]:
    """The same model trained with and without the types, and a sentence once they have all finished."""
    plain_layer = LAYER_SPECS[GCN.name]
    changes: dict[str, dict[str, object]] = {
        typed_layer().title: {"layer": typed_layer().name},
        "types ignored": {"layer": UNTYPED.name, "aggregate": "mean", "l2": False},
        plain_layer.short_title: {"layer": plain_layer.name},
    }
    runs = contest.rivals(context, KEY, changes)
    if runs is None:
        text = f"This trains the same model with the types ignored, and a {plain_layer.short_title}."
        return Card("untyped-start", "Types ignored", contest.start_button(context, KEY, text)), ""
    if not runs:
        return Card("untyped-start", "Types ignored", message("No other model can be trained here.")), ""
    notes = f"With the types ignored, all edges share one matrix, which is {UNTYPED.title} with the mean."
    if context.experiment.task_spec.draws_non_edges:
        notes += " The head that scores a link is still told its type."
    scores = Card("untyped-table", body=contest.scores_table(runs), footer=notes, grow=0)
    column = Column([contest.curves_card("untyped", runs, contest.progress(context, KEY, runs)), scores], 1.2)
    if len(final := contest.held_out(runs)) < 2:
        return column, ""
    metric = METRIC_SPECS[context.run.metric or ""]
    parts = (html("{} <b>{}</b>", name, score_text(metric.name, score)) for name, score in final.items())
    chosen = "best epoch on validation" if "val" in context.run.metrics[0] else "last epoch"
    return column, html("Test {}, each at its {}: {}.", metric.phrase, chosen, joined(parts, ", "))


def _removals_card(context: PageContext) -> tuple[Card, str]:
    """The card, and a sentence about it."""
    card = Card("removals", "Without each relation")
    names = relations_of(context.source).classes
    if why := context.view.info.why_not(Offer.CUTS):
        card.body = message(why)
        return card, ""
    if not context.own_run and not context.view.settings.layer_spec.reads_relations:
        card.body = message("This model treats all edges alike.", *way_in(context))
        return card, ""
    answer = context.compute(removals, seconds=context.seconds(4 * min(len(names), MOST_REMOVED), whole=True))
    if (found := answer.value) is None:
        card.body = message("Removing each relation in turn…" if answer.pending else "There is no score to lose.")
        return card, ""
    metric = METRIC_SPECS[context.run.metric or ""]
    worst = sorted(found.without, key=lambda at: metric.sign * found.without[at])[:MOST_BARS]
    shown = list(found.without) if len(found.without) <= MOST_BARS else worst
    changes = np.array([found.without[at] - found.whole for at in shown])
    texts = [f"{100 * each:+z.1f} points" if metric.percent else f"{each:+z.3f}" for each in changes]
    colours = list(relation_colours(context)[shown])
    card.body = figures.changes_figure(changes, texts, [names[at] for at in shown], colours)
    whole = score_text(metric.name, found.whole)
    card.note = f"change from {found.split} {metric.phrase} {whole}"
    card.footer = f"The weights of epoch {found.epoch}, with that relation's edges cut."
    if len(shown) < len(names):
        card.footer += f" These {len(shown)} of {len(names):,} cost most."
    text = "At epoch {}, without “{}”, {} {} goes from <b>{}</b> to <b>{}</b>."
    left = score_text(metric.name, found.without[worst[0]])
    return card, html(text, found.epoch, names[worst[0]], found.split, metric.phrase, whole, left)
