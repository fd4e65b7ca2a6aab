"""A comparison's three cards: the curves, the disagreements and the table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.compare.entries import Contest, Entry, differences, title_of, value_text
from explorer.analysis.compare.scores import FIRST, NEITHER, SECOND, Disagreement, disagreement, judgement_of, size_of
from explorer.analysis.scene import member_of, scene_of
from explorer.analysis.tasks.results import Placed, placed
from explorer.analysis.view import view_of
from explorer.app.lenses.catalog import pages
from explorer.app.lenses.compare.standing import SPLITS, Rival, Standing, amount, spread
from explorer.app.lenses.playground.cards import keys, things
from explorer.app.lenses.stepping import counted
from explorer.app.session import pins
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Card, Row, html, joined, message, swatch, table
from explorer.figures.compare import banded, disagreements
from explorer.figures.curves import Line
from explorer.figures.data import table_of
from explorer.figures.network import network
from explorer.figures.theme import FAINT, INK, MUTED

MEASURES = {"test": "Test", "val": "Validation", "train": "Training", "train_loss": "Loss", "link_loss": "Link loss"}
LONGEST_NAME = 24
LISTED = 10


@dataclass(frozen=True)
class Load(Event):
    """Make an entry the sidebar's experiment."""

    entry: Entry

    def apply(self, visit: Visit, value: str) -> None:
        pins.load(visit, self.entry)


@dataclass(frozen=True)
class ShowSideBySide(Event):
    page: str
    left: Entry
    right: Entry

    def apply(self, visit: Visit, value: str) -> None:
        pins.set_beside(visit, self.left, self.right)
        visit.playhead.playing = True
        visit.open(self.page)


def rows(standing: Standing, action: Callable[[int, Rival], str]) -> list[Row]:
    """Two figures above the table. The table gets up to half of the screen, and goes on below it."""
    lower = min(0.17 + 0.052 * len(standing.rivals), 0.45)
    return [Row([_curves(standing), _disagreements(standing)], 1 - lower), Row([_table(standing, action)], 0)]


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[:10]}…{name[11 - LONGEST_NAME :]}"


def _curves(standing: Standing) -> Card:
    runs = [rival.tally.runs[0] for rival in standing.field if rival.tally.runs]
    known = {key: title for key, title in MEASURES.items() if any(key in run.metrics[0] for run in runs)}
    if not known:
        return Card("curves", "Curves", message("Each run appears here as soon as it finishes."))
    measure = standing.context.choice("compare.curve", "", known, "Which curve to show")
    drawn = [(_short(rival.name), rival.tally, rival.colour, "solid") for rival in standing.field]
    drawn.append(("no graph", standing.first.baseline, MUTED, "dot"))
    lines = [
        (Line(name, mean, colour, dash), deviation)
        for name, tally, colour, dash in drawn
        for mean, deviation in [tally.curve(measure.value)]
    ]
    metric = standing.metric if measure.value in SPLITS else None
    figure = banded(lines, metric)
    footer = "Lines are means over the seeds; bands are ± one standard deviation."
    baselines = {rival.entry.baseline.key for rival in standing.field if rival.entry.baseline}
    if len(baselines) > 1 and standing.first.baseline.runs:
        footer += f" “No graph” is that of {_short(standing.first.name)}."
    if any(len(run.metrics) <= run.experiment.epochs for rival in standing.field for run in rival.tally.runs):
        footer += " A run that stopped early counts with its last value."
    return Card("curves", metric.title if metric else "Loss", figure, measure, footer)


def _disagreements(standing: Standing) -> Card:
    context = standing.context
    first = standing.first
    second = standing.second
    graph = first.entry.graph
    title = "Where they disagree"
    shown = graph.digest == context.source.digest
    member = context.member if shown else 0
    original = member_of(graph, member)
    node = context.node if shown and context.node < original.num_nodes else None
    scene = scene_of(original, node)
    ready = second is not None and first.tally.runs and second.tally.runs
    if second is None or not ready or not (found := disagreement(first.tally.runs[0], second.tally.runs[0])):
        why = "It takes two trained runs of one task and metric on one graph."
        if ready:
            why = "These two score different pairs." if standing.metric else "Clusters have no names to disagree on."
        figure = network(scene, FAINT, selected=node, highlight=False)
        return Card(
            "disagree",
            title,
            figure,
            standing.pickers,
            why,
            data=partial(table_of, figure, original.ids, original.captions),
        )

    run = first.tally.runs[0]
    level = first.entry.experiment.level
    view = view_of(run, run.best, member)
    at = np.arange(len(scene.nodes))
    here = Placed(graph.starts[member] + scene.nodes, at) if level == "node" else placed(view, scene)
    figure = disagreements(scene, found, here, (first.name, second.name), (first.colour, second.colour), node)
    noun = "pairs" if first.entry.experiment.task_spec.draws_non_edges else things(view)
    if level == "edge":
        noun = f"{SPLITS[first.split]} {noun}"
    said = html("On <b>{:,} of {:,}</b> {} at the first seed", found.count(), int(found.counted.sum()), noun)
    if len(first.tally.runs) > 1 and (itself := disagreement(*first.tally.runs[:2])):
        said += html("; two seeds of {} differ on {:,}", _short(first.name), itself.count())
    footer = [html('<span class="whole-line">{}.</span>', said), *_legend(found, first, second), keys(scene.note)]
    data = partial(table_of, figure, original.ids, original.captions)  # the pinned graph may not be the visitor's
    if level == "graph" and shown:
        link = '<button class="link" data-send="member" data-value="{0}">graph {0}</button>'
        footer += [html(link, item) for item in np.flatnonzero(found.verdicts)[:LISTED]]
    return Card("disagree", title, figure, standing.pickers, joined(footer), data=data)


def _legend(found: Disagreement, first: Rival, second: Rival) -> list[str]:
    right = "is right" if found.first.predicted.classes else "is nearer"
    square = html('<span class="square">{}</span>', swatch(second.colour, f"{_short(second.name)} {right}"))
    kinds = {
        FIRST: swatch(first.colour, f"{_short(first.name)} {right}"),
        SECOND: square,
        NEITHER: swatch(INK, "neither, or unlabelled"),
    }
    return [html("<span>{}: {:,}</span>", key, found.count(kind)) for kind, key in kinds.items() if found.count(kind)]


def _table(standing: Standing, action: Callable[[int, Rival], str]) -> Card:
    context = standing.context
    rivals = standing.rivals
    scores = np.concatenate([rival.tally.scores(rival.split) for rival in standing.field])
    validated = any(len(rival.tally.scores("val")) for rival in rivals)

    def row(at: int, rival: Rival, own: dict[str, Any]) -> list[Any]:
        tally = rival.tally
        runs = rival.tally.runs
        key = context.on(f"compare.load {at}", Load(rival.entry))
        template = '<button class="link run" data-send="{}" title="Put its settings in the sidebar">{}</button>'
        settings = joined(html("<span>{} <b>{}</b></span> ", title_of(k), value_text(k, v)) for k, v in own.items())
        remarks = [tally.metric.title] if tally.metric and tally.metric != standing.metric else []
        if rival.split != "test":
            remarks.append(SPLITS[rival.split])
        if 0 < len(runs) < standing.seeds:
            remarks.append(counted(len(runs), "seed"))
        return [
            html(template, key, swatch(rival.colour, rival.name)),
            html('<div class="differs">{}</div>', settings),
            html("{} <small>{}</small>", spread(tally, rival.split), ", ".join(remarks)),
            _dots(rival, scores) if rival in standing.field else "",
            _verdict(standing, rival),
            *([spread(tally, "val")] if validated else []),
            spread(rival.baseline, rival.split),
            f"{size_of(runs[0]).parameters:,}" if runs else "–",
            f"{np.median([run.seconds for run in runs]):,.2f} s" if runs else "–",
            action(at, rival),
        ]

    score = f"Test {standing.metric.phrase}" if standing.metric else "Test score"
    head = ["Run", "Settings that differ", score, "Seeds", "Test gap to the best"]
    if validated:
        head.append("Validation")
    owns = differences([rival.entry for rival in rivals])
    body = table([*head, "No graph", "Parameters", "Time", ""], map(row, range(len(rivals)), rivals, owns))
    footer = "Mean ± standard deviation over the seeds, at the best validation epoch, or the last where there is none."
    footer += _test_set(standing.first)
    if not standing.same_items:
        footer += " These runs have different test sets, so a gap also holds the luck of the split."
    if standing.faults:
        footer = f"{counted(len(standing.faults), 'run')} ended early: {standing.faults[0]}"
    return Card("scores", "Scores", html('<div class="scores">{}</div>', body), _side_by_side(standing), footer)


def _test_set(rival: Rival) -> str:
    """A sentence with the test set's size, the first seed's interval, and the score of one answer for all."""
    if not rival.tally.runs or (found := judgement_of(rival.tally.runs[0])) is None:
        return ""
    low, high = map(found.text, found.interval)
    guess = found.text(found.majority.score)
    return (
        f" On a {SPLITS[found.role.name.lower()]} set of {found.size:,}, the first seed of {_short(rival.name)} "
        f"has the 95% interval {low} to {high}, and {found.majority.phrase} scores {guess}."
    )


def _dots(rival: Rival, every: np.ndarray) -> Markup:
    """Each seed's score, on a scale that all the rows share."""
    if not len(scores := rival.tally.scores(rival.split)):
        return Markup()
    places = (scores - every.min()) / np.ptp(every) if np.ptp(every) else np.full(len(scores), 0.5)
    dots = (html('<i style="left:{:.1%};background:{}"></i>', place, rival.colour) for place in places)
    listed = ", ".join(amount(rival.tally.metric, score) for score in scores)
    return html('<span class="seed-dots" title="{}">{}</span>', listed, joined(dots))


def _verdict(standing: Standing, rival: Rival) -> Markup:
    leader = standing.leader
    tag = '{} <span class="gap-tag {}" title="{}">{}</span>'
    if rival not in standing.field:
        pairs = zip(Contest._fields, rival.entry.contest, standing.first.entry.contest, strict=True)
        other = next(name for name, theirs, ours in pairs if theirs != ours)
        return html(tag, "", "", "Only runs of one task and metric on one graph are ranked", f"another {other}")
    if rival is leader:
        label = "best on validation" if standing.ranked_by == "val" else "best"
        return html(tag, "", "best", f"By the mean {SPLITS[standing.ranked_by]} score", label)
    if leader is None or (gap := standing.gap(rival, leader)) is None:
        return Markup("–")
    size = ("−" if gap.size < -1e-9 else "+" if gap.size > 1e-9 else "") + amount(standing.metric, abs(gap.size))
    if np.isnan(gap.noise):
        return html(tag, size, "", "One seed cannot tell a gap from noise", "one seed")
    about = f"The noise is ±{amount(standing.metric, gap.noise)}"
    return html(tag, size, "real" if gap.real else "", about, "beyond noise" if gap.real else "within noise")


def _side_by_side(standing: Standing) -> str:
    context = standing.context
    first = standing.first
    second = standing.second
    if second is None:
        return ""
    help = "Show the two on one slider"
    buttons = (
        context.button(f"beside {url}", page.title, ShowSideBySide(url, first.entry, second.entry), help)
        for url, page in pages().items()
        if page.side_by_side
    )
    return html(
        '<span class="control">{} beside {} in {}</span>', _short(first.name), _short(second.name), joined(buttons)
    )
