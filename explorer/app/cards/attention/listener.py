"""The selected node: its senders by the heads, and its weights over the epochs."""

from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.ablation import pass_seconds
from explorer.analysis.attention import planted
from explorer.analysis.listening import Glimpse, glimpse, glimpses, sampled_epochs
from explorer.app.board import Card, html, joined, message, swatch
from explorer.app.cards.attention import words
from explorer.app.cards.attention.focus import BLINK, Focus, name_of
from explorer.app.cards.attention.graphs import MOST_SENDERS
from explorer.figures.attention import node_colours, tone
from explorer.figures.curves import Line, curves
from explorer.figures.theme import ACCENT, FAINT, MUTED, WARM

NAMED_LINES, MOST_LINES = 4, 16
TURN = 0.6  # seconds of a worker's time that are taken at once


def shaded(shade: float, text: str, title: str = "") -> Markup:
    """A table cell on the colour scale, from −1 to 1."""
    kind, depth = ("more", 100 * shade) if shade >= 0 else ("less", -42 * shade)
    cell = '<td class="{}{}" style="--depth:{:.0f}%" title="{}">{}</td>'
    return html(cell, kind, " deep" * bool(depth > 62), depth, title, text)


def grid(titles: Iterable[Markup], rows: Iterable[Markup], tallest: int) -> Markup:
    """A table of `shaded` cells that fills its card, with rows of up to this many pixels."""
    rows = list(rows)
    template = (
        '<table class="attention-grid" style="--most:{}px"><thead><tr><th></th>{}</tr></thead><tbody>{}</tbody></table>'
    )
    return html(template, 20 + tallest * len(rows), joined(titles), joined(rows))


def sender_name(focus: Focus, node: int) -> str:
    graph = focus.graph
    if node == focus.node:
        return "itself"
    name = graph.captions[node][:14]
    return f"{name} {graph.ids[node]}" if focus.moment.source.num_graphs > 1 and name != graph.ids[node] else name


def senders(focus: Focus, grow: float) -> Card:
    attention, graph = focus.attention, focus.graph
    title, note = f"Whom {focus.moment.node_name} hears", None
    values, shades = attention.weights, np.nan_to_num(tone(attention.relative))
    if attention.scores is not None:
        options = {"weights": "Weights", "scores": "Scores"}
        note = focus.moment.choice("attention-stage", "", options, "After the softmax, or before it")
        values = attention.scores if note.value == "scores" else values
    messages = attention.heard_by(focus.node, MOST_SENDERS)
    if not len(messages):
        return Card("senders", title, message("No message reaches it."), grow=grow)
    marked, colour, heads = planted(attention, graph), node_colours(graph), focus.in_layer
    digits = 1 if values is attention.scores and len(heads) > 4 else 2

    def cell(at: int, head: tuple[int, int]) -> Markup:
        value = values[at, head[1] - 1]
        if head in focus.changes.off:
            return shaded(0, "–" * (len(heads) <= 8), "Switched off")
        text = f"{value:.{digits}f}".replace("-", "−") if len(heads) <= 8 else ""
        text = text.removeprefix("0") if len(heads) > 6 and values is attention.weights else text
        return shaded(shades[at, head[1] - 1], text, f"{value:.4g}; {attention.relative[at, head[1] - 1]:.2f}× even")

    rows = (
        html(
            '<tr data-node="{}"><th>{}{} {}</th>{}</tr>',
            *(sender, "★ " * bool(marked[at]), sender_name(focus, sender), swatch(colour[sender])),
            joined(cell(at, head) for head in heads),
        )
        for at, sender in zip(messages, attention.source[messages], strict=True)
    )
    titles = (
        html(
            '<th class="{}" data-send="{}" data-value="{}">{}</th>',
            *("chosen" * (head == focus.head), focus.pick, name_of(head)),
            f"{'head ' * (len(heads) <= 4)}{head[1]}" if focus.attends else "weight",
        )
        for head in heads
    )
    return Card("senders", title, grid(titles, rows, 30), note or "", grow=grow)


@dataclass
class _History:
    about: tuple[Any, ...]
    seen: dict[int, Glimpse] = field(default_factory=dict)
    future: Future[dict[int, Glimpse]] | None = None
    failed: bool = False


def _history(focus: Focus) -> dict[int, Glimpse]:
    """The sampled epochs that are known so far. Those that would take more than a blink come from a worker."""
    moment, run = focus.moment, focus.view.run
    question = moment.member, focus.layer, focus.node, focus.changes
    history = moment.visit.state.get("attention-history")
    if history is None or history.about != (run, *question):
        history = moment.visit.state["attention-history"] = _History((run, *question))
    if history.future is not None and history.future.done():
        future, history.future = history.future, None
        try:
            history.seen |= future.result()
        except (BrokenExecutor, MemoryError):
            moment.visit.notice = "A worker ended while it was reading earlier epochs, perhaps for lack of memory."
            history.failed = True
    missing = [epoch for epoch in sampled_epochs(run) if epoch not in history.seen]
    if missing and history.future is None and not history.failed:
        each = pass_seconds(focus.view, focus.graph, focus.layer)
        if each * len(missing) <= BLINK:
            history.seen |= glimpses(run, *question, missing)
        else:
            missing = missing[: max(1, int(TURN / each))]
            part = replace(run, snapshots={epoch: run.snapshots[epoch] for epoch in missing}, checkpoint=None)
            history.future = moment.registry.submit(glimpses, part, *question, missing)
    moment.waiting |= history.future is not None
    return history.seen


def over_epochs(focus: Focus, grow: float, of_heads: bool = False) -> Card:
    moment, attention, has_planted = focus.moment, focus.attention, focus.graph.planted_edges is not None
    options = {"node": focus.graph.noun.capitalize(), "heads": "Heads"}
    help = "This head's weights at the selected node, or one measure of every head"
    subject = moment.choice("attention-curves", "", options, help, "heads" if has_planted else "node")
    now = glimpse(attention, focus.graph, focus.node)
    seen = (_history(focus) if focus.attends else {0: now, max(moment.run.epoch, 0): now}) | {moment.epoch: now}
    epochs = sorted(seen)

    def line(name: str, values: Any, colour: str, dash: str = "solid") -> Line:
        return Line(name, np.interp(np.arange(epochs[-1] + 1), epochs, values), colour, dash)

    if of_heads or subject.value == "heads":
        title = f"Weight on {words.planted_name(focus.graph).split()[0]}" if has_planted else "Entropy by epoch"
        measure = np.stack([seen[epoch].measure for epoch in epochs], axis=1)
        on = [head for head in focus.in_layer if head not in focus.changes.off]
        named = on if len(on) <= NAMED_LINES else [focus.head]
        drawn = [
            line(
                (f"head {head[1]}" if focus.attends else "fixed") * (head in named),
                measure[head[1] - 1],
                ACCENT if head == focus.head else MUTED if head in named else FAINT,
            )
            for head in sorted(on, key=lambda head: head == focus.head)
        ]
        even, span = measure[-1], (0.0, 1.0)
    else:
        title, span = "Each weight by epoch", None
        weights = np.stack([seen[epoch].weights[:, focus.column] for epoch in epochs], axis=1)
        source, colour = attention.source[attention.target == focus.node], node_colours(focus.graph)
        order = np.argsort(-now.weights[:, focus.column], kind="stable")[:MOST_LINES]
        drawn = [
            line(sender_name(focus, source[k]), weights[k], colour[source[k]])
            if rank < NAMED_LINES
            else line("", weights[k], FAINT)
            for rank, k in enumerate(order)
        ][::-1]
        even = np.full(len(epochs), 1 / len(source) if focus.attends else now.weights.sum() / max(len(source), 1))
    drawn.append(line("even", even, WARM, "dot"))
    figure = curves(
        drawn, max(moment.run.end, 1), now=moment.epoch, y_range=span, percent=has_planted and span is not None
    )
    figure["layout"]["annotations"] = [name for name in figure["layout"]["annotations"] if name["text"]]
    if has_planted and span:
        figure["layout"]["yaxis"]["ticktext"] = ["0%", "50%", "100%"]
    return Card("epochs", title, figure, "" if of_heads else subject, grow=grow)
