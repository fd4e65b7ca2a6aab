"""The Objective tab: what training minimises, and where on the graph that sits."""

import numpy as np
import pandas as pd

from explorer.analysis.predictions import number_text, predictions
from explorer.analysis.tasks import results
from explorer.app.lenses.playground.cards import answers_card, legend, scale, things, when
from explorer.app.lenses.playground.curves import curve_cards, loss_card
from explorer.app.lenses.tasks.items import item_key, item_table, role_choice, unscored
from explorer.app.lenses.tasks.splits import PHASES, setting
from explorer.app.ui.board import Board, Card, Column, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.experiment import Experiment, shown
from explorer.experiment.task_specs import LINK, NODE
from explorer.figures.predictions import label_colours
from explorer.figures.tasks.results import loss_bars, loss_figure
from explorer.graphs.graph import Role

MOST_BARS = 400
U, V = "h<sub>u</sub>", "h<sub>v</sub>"
PAIR_HEADS = {
    "dot": f"{U}<sup>⊤</sup>{V}",
    "concat": f"W [{U} ‖ {V}] + b",
    "bilinear": f"{U}<sup>⊤</sup>W<sub>k</sub> {V} + b<sub>k</sub>",
}
CLUSTER_LOSS = "L<sub>link</sub>(A, SS<sup>⊤</sup>) + λ <span>mean</span><sub>v</sub> H(s<sub>v</sub>)"


def equations(experiment: Experiment) -> tuple[str, str, str]:
    """The head and the loss as markup, and the loss's name."""
    if experiment.task_spec.finds_clusters:
        return f"s<sub>v</sub> = <span>softmax</span>(W {V})", f"L = {CLUSTER_LOSS}", "link and entropy losses"
    i = {"node": "v", "edge": "uv", "graph": "G"}[experiment.level]
    z = f"{'ŷ' if experiment.target == 'number' else 'z'}<sub>{i}</sub>"
    y = f"y<sub>{i}</sub>"
    pooled = (
        "<span>DiffPool</span>(G)"
        if experiment.pool == "diffpool"
        else f"<span>{experiment.pool}</span><sub>v∈G</sub> {V}"
    )
    inside = V if experiment.level == "node" else pooled
    head = (inside, f"W {inside} + b", f"<span>MLP</span>({inside})")[min(experiment.after, 2)]
    head = f"{z} = {PAIR_HEADS[experiment.edge_head] if experiment.level == 'edge' else head}"
    mean = f"<span>mean</span><sub>{i}</sub>"
    if experiment.task_spec.draws_non_edges:
        loss = f"−{mean} [ y <span>log</span> σ(z) + (1 − y) <span>log</span> σ(−z) ]"
        return head, f"L = {loss}", "binary cross-entropy, against non-edges"
    if experiment.target == "number":
        return head, f"L = {mean} ({z} − {y})²", "squared error"
    if experiment.class_weights == "balanced":
        return head, f"L = −{mean} w[{y}] <span>log softmax</span>({z})[{y}]", "cross-entropy; w evens out the classes"
    return head, f"L = −{mean} <span>log softmax</span>({z})[{y}]", "cross-entropy"


def equation_card(context: PageContext) -> Card:
    experiment = context.experiment
    head, loss, name = equations(experiment)
    lines = {"Loss": loss} if context.own_run else {"Head": head, "Loss": loss}
    rows = (html('<dt>{}</dt><dd class="maths">{}</dd>', title, html(maths)) for title, maths in lines.items())
    footer = ""
    if context.own_run:
        footer = "This is the usual loss for your labels. Your own loop may minimise another."
    elif experiment.level == "graph" and experiment.has_clusters:
        footer = "Training adds DiffPool's link and entropy losses."
    elif experiment.class_weights == "balanced" and shown("class_weights").when(experiment):
        footer = "The curves and shares here are of the loss without w."
    return Card("equation", "The objective", html('<dl class="equations">{}</dl>', joined(rows)), name, footer, grow=0)


def without_labels(context: PageContext) -> Board:
    if context.own_run:
        sentence = "Your data has no labels that fit the model's output, so there is no split and no loss to trace."
        return Board(
            sentence, [Row([answers_card(context), Column(curve_cards(context), 1.2, merged=True)])], picker=RINGS
        )
    task = NODE if context.run.graph.node_labels else LINK
    side = Column([equation_card(context), *curve_cards(context)], 1.2, merged=True)
    return Board(
        "Clustering needs no labels, so nothing is held out and there is no split.",
        [Row([answers_card(context), side])],
        [context.switch(task.title, task=task.name)],
        picker=RINGS,
    )


def board(context: PageContext) -> Board:
    if context.view.task.labels is None:
        return without_labels(context)
    if (choice := role_choice(context, "loss of", Role.TRAIN)) is None:
        return unscored(context)
    view = context.view
    experiment = context.experiment
    links = experiment.task_spec.draws_non_edges
    role = choice.value
    answers = predictions(view)
    part = PHASES[role].lower()
    assert answers.truth is not None
    items = results.worst(answers, answers.roles == role)
    total = max(float(answers.losses[items].sum()), 1e-300)
    share = answers.losses / total
    if experiment.level == "graph":
        top = items[:MOST_BARS]
        bars = loss_bars(
            top, share[top], label_colours(answers.truth[top], scale(context)), context.member, item_key(context)
        )
        graph = answers_card(context)
        graph.footer = ""
        key = legend(answers.truth, scale(context))
        shares = Card("bars", "Each graph's share of the loss", bars, "in its true colour; click one", key)
        shares.data = lambda: pd.DataFrame({"graph": items, "share of the loss": share[items]})
        main: Card | Column = Column([shares, graph], 1.45)
    else:
        here = results.placed(view, context.scene)
        here = here[answers.roles[here.items] == role]
        figure = loss_figure(
            context.scene, here, share[here.items], 1 / len(items), context.node, here.items < context.source.num_edges
        )
        note = f"{'larger' if experiment.level == 'node' else 'wider'}: a greater share; grey: not in this loss"
        footer = "Dotted: non-edges." if links else ""
        if links and not context.own_run:
            footer += " Training samples new ones each epoch; these stay fixed."
        main = Card("where", "Where the loss sits", figure, note, f"{footer} {context.scene.note}".strip(), grow=1.45)
    half = min(int(np.searchsorted(np.cumsum(share[items]), 0.5)) + 1, len(items))
    headline = html(
        "{}, the {} loss is <b>{}</b>, and half of it sits on <b>{:,} of {:,}</b> {}.",
        *(
            when(context),
            part,
            number_text(total / len(items)),
            half,
            len(items),
            "pairs" if links else things(view),
        ),
    )
    largest = Card("largest", "Largest shares", item_table(context, items, total), "click to find one", grow=1.25)
    side = Column([equation_card(context), loss_card(context, 1), largest], merged=True)
    head = None if context.own_run else {"edge": "edge_head", "graph": "pool"}.get(experiment.level)
    return Board(
        headline, [Row([main, side])], [choice, *([setting(context, head, "Head")] if head else [])], picker=RINGS
    )
