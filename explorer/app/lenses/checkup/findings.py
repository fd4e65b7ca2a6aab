"""Each finding with a link to the lens that shows it, beside the model's answers and what was assumed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from explorer.analysis.checkup import findings
from explorer.analysis.view import ModelView
from explorer.app.lenses.catalog import page_named
from explorer.app.lenses.playground.cards import answers_card
from explorer.app.session.events import Open
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.inspection.seam import Offer
from explorer.inspection.sources import Finding


@dataclass(frozen=True)
class Check:
    title: str  # over a finding
    passed: str  # where there is none
    page: str  # that shows it, if any
    tab: str = ""
    layer_control: str = ""  # of that page
    applies: Callable[[ModelView], bool] = lambda view: True


def _attends(view: ModelView) -> bool:
    return view.info.offers(Offer.ATTENTION)


def _has_heads(view: ModelView) -> bool:
    return any(layer.attends and layer.heads > 1 for layer in view.info.layers)


def _has_labels(view: ModelView) -> bool:
    return view.experiment.task in ("node", "graph")


def _has_masks(view: ModelView) -> bool:
    return view.experiment.task == "node"


def _uses_edges(view: ModelView) -> bool:
    return view.info.hops > 0


def _tried_layers(view: ModelView) -> bool:
    return view.info.offers(Offer.EDITS) or view.epoch == view.run.epoch


CHECKS = {
    "overlapping-masks": Check("Overlapping masks", "No node is in two masks", "tasks", applies=_has_masks),
    "label-in-features": Check("The label is a feature", "No feature restates the label", "tasks", applies=_has_labels),
    "one-way-edges": Check("One-way edges", "Edges run both ways", "receptive-field", applies=_uses_edges),
    "not-finite": Check("NaN or infinity", "All numbers are finite", page=""),
    "unused-layer": Check("An unused layer", "The answer depends on each layer", "layer", "", "layer", _tried_layers),
    "dead-units": Check("Dead units", "Most units are alive", "layer", "", "layer"),
    "collapsed": Check("Collapsed embeddings", "Embeddings differ between nodes", "over-smoothing", "", "smooth.layer"),
    "whole-graph": Check(
        "The whole graph in view", "Nodes hear a part of the graph", "receptive-field", "", "reach.hops", _uses_edges
    ),
    "even-attention": Check("Even attention", "Attention is not even", "attention", "", "attention-layer", _attends),
    "copied-heads": Check(
        "Copied heads", "No head copies another", "attention", "measures", "attention-layer", _has_heads
    ),
}


def draw(context: PageContext) -> Board:
    view = context.view
    answer = context.compute(findings, seconds=context.seconds(view.info.depth + 6, whole=True))
    if answer.value is None:
        headline = html("Checking <b>{}</b>…", view.info.name)
        body = message("The findings appear here in a moment.")
    else:
        epoch = context.epoch if answer.earlier_epoch is None else answer.earlier_epoch
        headline = _headline(view.info.name, epoch, len(answer.value))
        body = joined([*(_finding(context, found) for found in answer.value), _passed(view, answer.value)])
    beside = [answers_card(context)]
    if notes := [*context.run.notes, *context.run.graph.notes]:
        listed = html('<ul class="assumed">{}</ul>', joined(html("<li>{}</li>", note) for note in notes))
        beside.append(Card("assumed", "What was assumed", listed, grow=0))
    return Board(
        headline, [Row([Card("checkup", "Findings", body, answer.note), Column(beside, grow=1.25)])], picker=RINGS
    )


def _headline(name: str, epoch: int, count: int) -> Markup:
    found = {0: "nothing", 1: "1 thing"}.get(count, f"{count} things")
    sentence = html("At epoch {}, the check-up of {} finds <b>{}</b> to look at.", epoch, name, found)
    return sentence if epoch or not count else sentence + " If it is untrained, some findings will pass."


def _finding(context: PageContext, found: Finding) -> Markup:
    check = CHECKS[found.finding]
    link = _link(context, check, found) if check.page else ""
    return html('<div class="finding"><h4>{}</h4>{}<p>{}</p></div>', check.title, link, found.sentence)


def _link(context: PageContext, check: Check, found: Finding) -> Markup:
    page = page_named(check.page)
    controls = {check.layer_control: str(found.layer)} if check.layer_control else {}
    key = context.on(f"finding-{found.finding}-{found.layer}", Open(page.url, check.tab or page.tabs[0].key, controls))
    return html('<button class="link" data-send="{}">{} →</button>', key, page.title)


def _passed(view: ModelView, found: Sequence[Finding]) -> Markup:
    failed = {each.finding for each in found}
    if "not-finite" in failed:  # the layers were not checked for anything else
        return Markup()
    passed = (check.passed for name, check in CHECKS.items() if name not in failed and check.applies(view))
    return html('<ul class="passed">{}</ul>', joined(html("<li>{}</li>", text) for text in passed))
