"""The selected node's senders, by the heads."""

from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.attention.weights import Head, planted
from explorer.app.lenses.attention.events import name_of
from explorer.app.lenses.attention.focus import Focus
from explorer.app.lenses.attention.graphs import MOST_SENDERS, weights
from explorer.app.lenses.attention.redrawn import by_head
from explorer.app.lenses.stepping import counted
from explorer.app.ui.board import Card, html, joined, message, swatch
from explorer.figures.attention.graphs import node_colours, tone, weight_digits
from explorer.graphs.names import distinct_names

# It fills its card, with rows of up to 30 pixels.
GRID = (
    '<table class="attention-grid" style="--most:{}px"><thead><tr><th>{}</th>{}</tr></thead><tbody>{}</tbody></table>'
)


def shaded(shade: float, text: str, title: str = "") -> Markup:
    """A table cell on the colour scale, from −1 to 1."""
    kind = "more" if shade >= 0 else "less"
    depth = 100 * shade if shade >= 0 else -42 * shade
    cell = '<td class="{}{}" style="--depth:{:.0f}%" title="{}">{}</td>'
    return html(cell, kind, " deep" if depth > 62 else "", depth, title, text)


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
    stage: Any = ""
    values = attention.weights
    if attention.scores is not None:
        options = {"weights": "Weights", "scores": "Scores"}
        stage = focus.context.choice("attention-stage", "", options, "After the softmax, or before it")
        if stage.value == "scores":
            values = attention.scores
    corner = f"layer {focus.layer}" if focus.info.depth > 1 else ""
    titles = joined(_head_title(focus, head) for head in heads)

    def spec() -> dict[str, Any]:
        scores = None if values is attention.weights else by_head(values)
        off = [head in focus.changes.off for head in heads]
        table = {"template": GRID, "corner": corner, "titles": titles}
        return {"layer": focus.layer, "most": MOST_SENDERS, "scores": scores, "off": off, **table}

    focus.redrawn.add("senders", "senders", spec, {focus.layer: attention})
    listed = attention.heard_by(focus.node, MOST_SENDERS)
    if not len(listed):
        return Card("senders", title, message("No message reaches it."), stage, grow=grow)
    heard = attention.to(focus.node)
    digits = weight_digits(len(heard))
    if values is not attention.weights:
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
    body = html(GRID, 20 + 30 * len(rows), corner, titles, joined(rows))
    data = weights(focus.context, {focus.layer: attention.only(heard)}, heads)
    return Card("senders", title, body, stage, grow=grow, data=data)


def _head_title(focus: Focus, head: Head) -> Markup:
    title = f"head {head[1]}" if len(focus.in_layer) <= 4 else str(head[1])
    if not focus.attends:
        title = "weight"
    kind = "chosen" if head == focus.head else ""
    return html('<th class="{}" data-send="{}" data-value="{}">{}</th>', kind, focus.pick, name_of(head), title)
