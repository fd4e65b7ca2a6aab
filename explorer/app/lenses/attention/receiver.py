"""The selected node: its senders by the heads, and its weights over the epochs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from explorer.analysis.attention.history import Reading, Readings, Subject, read, read_epochs, readings, sampled_epochs
from explorer.analysis.attention.weights import Head, planted, share_to
from explorer.app.lenses.attention import sentences
from explorer.app.lenses.attention.events import name_of
from explorer.app.lenses.attention.focus import Focus
from explorer.app.lenses.attention.graphs import MOST_SENDERS, weights
from explorer.app.lenses.stepping import counted
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import Card, html, joined, message, swatch
from explorer.figures.attention.graphs import node_colours, tone, weight_digits
from explorer.figures.profiles import SampledLine, sampled_curves
from explorer.figures.theme import ACCENT, FAINT, MUTED, WARM
from explorer.graphs.names import distinct_names
from explorer.training.run import Run

NAMED_LINES = 4
MOST_LINES = 16
TURN = 0.6  # seconds of a worker's time that are taken at once


def shaded(shade: float, text: str, title: str = "") -> Markup:
    """A table cell on the colour scale, from −1 to 1."""
    kind = "more" if shade >= 0 else "less"
    depth = 100 * shade if shade >= 0 else -42 * shade
    cell = '<td class="{}{}" style="--depth:{:.0f}%" title="{}">{}</td>'
    return html(cell, kind, " deep" if depth > 62 else "", depth, title, text)


def grid(titles: Iterable[Markup], rows: Iterable[Markup], tallest: int, corner: str = "") -> Markup:
    """A table of `shaded` cells that fills its card, with rows of up to `tallest` pixels."""
    rows = list(rows)
    template = '<table class="attention-grid" style="--most:{}px"><thead><tr><th>{}</th>{}</tr></thead>'
    template += "<tbody>{}</tbody></table>"
    return html(template, 20 + tallest * len(rows), corner, joined(titles), joined(rows))


def sender_name(focus: Focus, node: int) -> str:
    graph = focus.graph
    if node == focus.node:
        return "itself"
    name = graph.captions[node][:14]
    has_namesake = distinct_names(graph)[node] != graph.captions[node]
    return f"{name} {graph.ids[node]}" if has_namesake else name


def senders(focus: Focus, grow: float) -> Card:
    """The selected node's senders by the heads of the chosen layer. Senders that do not fit share a last row."""
    attention = focus.attention
    heads = focus.in_layer
    title = f"Whom {focus.context.node_name} hears"
    listed = attention.heard_by(focus.node, MOST_SENDERS)
    if not len(listed):
        return Card("senders", title, message("No message reaches it."), grow=grow)
    heard = attention.to(focus.node)
    values = attention.weights
    digits = weight_digits(len(heard))
    stage: Any = ""
    if attention.scores is not None:
        options = {"weights": "Weights", "scores": "Scores"}
        stage = focus.context.choice("attention-stage", "", options, "After the softmax, or before it")
        if stage.value == "scores":
            values = attention.scores
            digits = 1 if len(heads) > 4 else 2

    def number(value: float) -> str:
        text = f"{value:z.{digits}f}".replace("-", "−")
        return text.removeprefix("0") if len(heads) > 6 and values is attention.weights else text

    def cells(numbers: np.ndarray, relative: np.ndarray) -> Markup:
        return joined(
            shaded(0, "–", "Switched off")
            if head in focus.changes.off
            else shaded(np.nan_to_num(tone(times)), number(value), f"{value:.4g}; {times:.2f}× even")
            for head, value, times in zip(heads, numbers, relative, strict=True)
        )

    marked = planted(attention, focus.graph)
    colour = node_colours(focus.graph)
    rows = []
    for at, sender in zip(listed, attention.source[listed], strict=True):
        name = html("{}{} {}", "★ " if marked[at] else "", sender_name(focus, sender), swatch(colour[sender]))
        rows.append(
            html('<tr data-node="{}"><th>{}</th>{}</tr>', sender, name, cells(values[at], attention.relative[at]))
        )
    if len(rest := np.setdiff1d(heard, listed)):
        if values is attention.weights:
            together = cells(values[rest].sum(axis=0, dtype=float), attention.relative[rest].mean(axis=0, dtype=float))
        else:
            together = html('<td colspan="{}">not listed</td>', len(heads))
        rows.append(html('<tr class="rest"><th>{}</th>{}</tr>', counted(len(rest), "other"), together))
    corner = f"layer {focus.layer}" if focus.info.depth > 1 else ""
    body = grid((_head_title(focus, head) for head in heads), rows, 30, corner)
    data = weights(focus.context, {focus.layer: attention.only(heard)}, heads)
    return Card("senders", title, body, stage, grow=grow, data=data)


def _head_title(focus: Focus, head: Head) -> Markup:
    title = f"head {head[1]}" if len(focus.in_layer) <= 4 else str(head[1])
    if not focus.attends:
        title = "weight"
    kind = "chosen" if head == focus.head else ""
    return html('<th class="{}" data-send="{}" data-value="{}">{}</th>', kind, focus.pick, name_of(head), title)


@dataclass
class _Request(State):
    """The epochs that are being read. It is kept so that each frame asks the same question."""

    owner = Owner.MODEL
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
        seen[context.epoch] = read(focus.view, subject)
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
    subject = Subject.around(focus.view, focus.layer, focus.changes, focus.node if of_node else None)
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
    note = "" if of_heads else shown
    return Card("epochs", title, figure, note, grow=grow, data=lambda: _curves_table(focus, lines, epochs, measure))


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
    total = abs(now).sum(axis=0).max()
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
