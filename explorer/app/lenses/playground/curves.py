"""Curves over the epochs: the scores and losses of a built-in run, or whatever an own run has logged."""

from itertools import cycle

import numpy as np

from explorer.app.lenses.edgeless import edgeless_run
from explorer.app.ui.board import Card, html
from explorer.app.ui.context import PageContext
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.curves import Line, curves
from explorer.figures.theme import ACCENT, CLASSES, MUTED, WARM
from explorer.inspection.sources import ForeignRun

TEAL = CLASSES[2]
SPLITS = {"train": ("train", MUTED), "val": ("validation", TEAL), "test": ("held out", ACCENT)}
LOGGED_COLOURS = (ACCENT, TEAL, WARM, MUTED, CLASSES[4], CLASSES[5])
LONGEST_NAME = 18
HOW_TO_LOG = (
    '<div class="message"><p>{}</p><code>run.log(loss=loss, val=accuracy)</code>'
    "<p>Each call adds an epoch, and a point to a curve for every name that you give.</p></div>"
)


def curve_cards(context: PageContext) -> list[Card]:
    run = context.run
    if isinstance(run, ForeignRun):
        return _logged_cards(context, run)
    if run.metric is None:
        return [
            Card(name, title, curves([Line(name, run.curve(f"{name}_loss"), ACCENT)], run.end, now=context.epoch))
            for name, title in (("link", "Link loss"), ("entropy", "Entropy of the assignments"))
        ]
    metric = METRIC_SPECS[run.metric]
    lines = [Line(name, run.curve(split), colour) for split, (name, colour) in SPLITS.items()]
    note = f"in training, on {run.graph.name}" if context.visit.applied_to else ""
    if (no_graph := edgeless_run(context)) is not None:
        lines.append(Line("no graph", no_graph.curve("test")[: run.epoch + 1], WARM, "dot"))
        note = f"no graph: the {no_graph.experiment.layer_spec.short_title}'s held-out score"
    y_range = (0, 1) if metric.of_classes else None
    figure = curves(lines, run.end, now=context.epoch, y_range=y_range, percent=metric.percent)
    return [Card("score", metric.title, figure, note), loss_card(context)]


def loss_card(context: PageContext, grow: float = 0.85) -> Card:
    run = context.run
    if isinstance(run, ForeignRun):
        card = _logged_cards(context, run)[-1]
        card.grow = grow
        return card
    lines = [Line(name, run.curve(f"{split}_loss"), colour) for split, (name, colour) in SPLITS.items()]
    return Card("loss", "Loss", curves(lines, run.end, now=context.epoch), grow=grow)


def _logged_cards(context: PageContext, run: ForeignRun) -> list[Card]:
    """Numbers share a chart if they are likely to share a scale. The losses come last."""
    groups: dict[str, dict[str, np.ndarray]] = {"score": {}, "logged": {}, "loss": {}}
    for name in run.logged:
        values = run.curve(name)
        if "loss" in name.lower():
            groups["loss"][name] = values
        else:
            is_share = not ((values < 0) | (values > 1)).any()
            groups["score" if is_share else "logged"][name] = values
    cards = [_logged_card(context, key, group) for key, group in groups.items() if group]
    opening = "No number is logged yet. In your training loop, call"
    return cards or [Card("how-to-log", "Your curves", html(HOW_TO_LOG, opening), grow=1.2)]


def _logged_card(context: PageContext, key: str, group: dict[str, np.ndarray]) -> Card:
    names = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in group]
    lines = list(map(Line, names, group.values(), cycle(LOGGED_COLOURS)))
    title = ", ".join(names[:3]) + (" …" if len(names) > 3 else "")
    return Card(key, title, curves(lines, max(context.run.end, 1), now=context.epoch), "as you logged it")
