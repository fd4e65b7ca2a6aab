"""Weights over the epochs: those of the selected node, or one measure of every head."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.attention.history import (
    Reading,
    Readings,
    Subject,
    keep,
    read,
    read_epochs,
    readings,
    sampled_epochs,
)
from explorer.analysis.attention.weights import share_to
from explorer.app.lenses.attention import sentences
from explorer.app.lenses.attention.focus import Focus
from explorer.app.lenses.attention.receiver import sender_name
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import Card
from explorer.figures.attention.graphs import node_colours
from explorer.figures.profiles import SampledLine, sampled_curves
from explorer.figures.theme import ACCENT, FAINT, INK, MUTED, WARM
from explorer.training.run import Run

NAMED_LINES = 4
MOST_LINES = 16
MOST_SENT = 400_000  # weights of one head, in all its sampled epochs; the server draws more than these
TURN = 0.6  # seconds of a worker's time that are taken at once


@dataclass
class _Request(State):
    """The epochs that are being read. It is kept so that each frame asks the same question."""

    owner = Owner.MODEL
    shareable = True  # it changes no board that is finished
    about: tuple[Run, Subject] | None = None
    args: tuple[Run, Subject, list[int]] | None = None


def _history(focus: Focus, subject: Subject) -> dict[int, Readings]:
    """The sampled epochs that are known so far. The others are asked for, a few at a time."""
    context = focus.context
    run = focus.view.run
    sampled = sampled_epochs(run)
    seen = readings(run, subject)
    for epoch in seen.keys() - {*sampled}:
        seen.pop(epoch, None)
    if context.epoch in sampled:
        keep(run, subject, {context.epoch: read(focus.view, subject)})
    each = context.seconds(1) * subject.layers[-1] / focus.info.depth
    if focus.view.task.graph.num_graphs > 1:
        each *= 4  # the sample of graphs is read too
    while missing := [epoch for epoch in sampled if epoch not in seen]:
        request = context.cache(_Request)
        if request.args is None or request.about != (run, subject):
            turn = missing[: max(1, int(TURN / each))]
            request.about = run, subject
            request.args = run if context.own_run else _with_only(run, turn), subject, turn
        found = context.compute_once(read_epochs, *request.args, seconds=each * len(request.args[2])).value
        if found is None:
            break
        seen |= found
        keep(run, subject, found)
        request.args = None
        if not found:  # an own run has let go of these epochs meanwhile
            break
    return dict(seen)


def _with_only(run: Run, epochs: list[int]) -> Run:
    """A light copy, to send to a worker."""
    return replace(run, snapshots={epoch: run.snapshots[epoch] for epoch in epochs}, checkpoint=None)


def over_epochs(focus: Focus, grow: float, of_heads: bool = False) -> Card:
    """Curves through the sampled epochs: the selected node's weights, or one measure of each head."""
    context = focus.context
    summary = focus.summary()
    has_planted = share_to(summary.attention, summary.graph, "planted") is not None
    options = {"node": focus.graph.noun.capitalize(), "heads": "Heads"}
    help = "This head's weights at the selected node, or one measure of every head"
    shown = context.choice("attention-curves", "", options, help, "heads" if has_planted else "node")
    of_node = shown.value == "node" and not of_heads
    subject = Subject.around(
        focus.view, focus.layer, focus.changes, focus.node if of_node else None, context.scene.nodes
    )
    now = read(focus.view, subject)
    seen = _history(focus, subject) if focus.attends else dict.fromkeys([0, max(context.run.epoch, 0)], now)
    seen[context.epoch] = now
    epochs = np.array(sorted(seen))
    history = [seen[epoch][focus.layer] for epoch in epochs]
    end = max(context.run.end, 1)

    if not of_node:
        title = f"Weight on {sentences.planted_name(focus.graph).split()[0]}" if has_planted else "Entropy by epoch"
        if of_heads and focus.depth > 1:
            title += f" in layer {focus.layer}"
        measure = "share_to_planted" if has_planted else "entropy"
        lines = _head_lines(focus, history)
        figure = sampled_curves(lines, epochs, end, context.epoch, y_range=(0.0, 1.0), percent=has_planted)
    else:
        heard = now[focus.layer].heard_by(focus.node)
        title = "Each weight by epoch" if len(heard) <= MOST_LINES else f"Top {MOST_LINES} weights by epoch"
        measure = "weight"
        lines = _sender_lines(focus, history, heard)
        figure = sampled_curves(lines, epochs, end, context.epoch)
        _let_the_browser_draw(focus, history, epochs, end)
    note = "" if of_heads else shown
    return Card("epochs", title, figure, note, grow=grow, data=lambda: _curves_table(focus, lines, epochs, measure))


def _let_the_browser_draw(focus: Focus, history: list[Reading], epochs: np.ndarray, end: int) -> None:
    """It needs every listener's weights at every epoch, on messages that stay the same."""
    attention = focus.attention
    too_many = len(history) * len(attention.target) > MOST_SENT
    if too_many or not all(np.array_equal(each.target, attention.target) for each in history):
        focus.redrawn.leave_to_python("epochs")
        return

    def spec() -> dict[str, Any]:
        blank = SampledLine("", np.zeros(len(epochs)), INK)
        return {
            "layer": focus.layer,
            "head": focus.column,
            "history": [each.weights[:, focus.column] for each in history],
            "now": int(np.searchsorted(epochs, focus.context.epoch)),
            "blank": sampled_curves([blank], epochs, end, focus.context.epoch, y_range=(0.0, 2.0)),
            "most": MOST_LINES,
            "named": NAMED_LINES,
        }

    focus.redrawn.add("epochs", "curves", spec, {focus.layer: attention})


def _head_lines(focus: Focus, history: list[Reading]) -> list[SampledLine]:
    measure = np.stack([each.measure for each in history], axis=1)
    on = [head for head in focus.in_layer if head not in focus.changes.off]
    lines = []
    for head in sorted(on, key=lambda head: head == focus.head):  # the chosen one is drawn on top
        named = len(on) <= NAMED_LINES or head == focus.head
        colour = ACCENT if head == focus.head else MUTED if named else FAINT
        name = f"head {head[1]}" if focus.attends else "fixed"
        lines.append(SampledLine(name, measure[head[1] - 1], colour, named=named))
    return [*lines, SampledLine("even", measure[-1], WARM, "dot")]


def _sender_lines(focus: Focus, history: list[Reading], now: np.ndarray) -> list[SampledLine]:
    """`now` [K, H] holds the node's weights at the epoch shown."""
    heard = [each.heard_by(focus.node)[:, focus.column] for each in history]
    values = np.stack([each if len(each) == len(now) else np.full(len(now), np.nan) for each in heard], axis=1)
    source = focus.attention.source[focus.attention.to(focus.node)]
    colour = node_colours(focus.graph)
    lines = []
    for rank, at in enumerate(np.argsort(-abs(now[:, focus.column]), kind="stable")[:MOST_LINES]):
        sender = source[at]
        named = rank < NAMED_LINES
        name = sender_name(focus, sender)
        lines.append(SampledLine(name, values[at], colour[sender] if named else FAINT, named=named, node=sender))
    total = abs(now).sum(axis=0, dtype=float).max()
    even = np.full(len(history), total / max(len(source), 1))
    return [*lines[::-1], SampledLine("even", even, WARM, "dot")]


def _curves_table(focus: Focus, lines: list[SampledLine], epochs: np.ndarray, measure: str) -> pd.DataFrame:
    """A row for each line at each epoch that was measured."""
    graph = focus.graph
    parts = []
    for line in lines:
        part = pd.DataFrame({"series": line.name, "epoch": epochs, measure: line.values})
        if line.node is not None:
            part["source"] = graph.ids[line.node]
            part["source_name"] = graph.captions[line.node]
        parts.append(part)
    return pd.concat(parts)
