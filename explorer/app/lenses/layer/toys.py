"""The two tabs that need no training: aggregators side by side, and a layer to check on paper."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.toys import TINY, TINY_LAYERS, aggregates, differ, neighbourhood, tiny
from explorer.analysis.scene import scene_of
from explorer.app.lenses.layer.flow import flow
from explorer.app.lenses.layer.steps import equation_card, focus_on
from explorer.app.lenses.layer.strips import number
from explorer.app.session.events import SetControls
from explorer.app.ui.board import Board, Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import RINGS
from explorer.errors import Refusal
from explorer.figures.network import lines, network
from explorer.figures.theme import CLASSES, CLUSTERS, Trace, palette

EXAMPLES = {
    "Twice as many": ("1, 2", "1, 1, 2, 2"),
    "Other proportions": ("1, 2, 2", "1, 1, 2"),
    "Same total": ("1, 3", "2, 2"),
    "None can": ("1, 4, 5", "2, 3, 5"),
}
KEEPS = {
    "sum": "Sum counts every neighbour, though totals can collide. GIN's MLPs learn values whose totals do not.",
    "mean": "Mean keeps the proportions, and forgets how many neighbours there are.",
    "max": "Max keeps which values stand out, and forgets how often they come.",
}


def aggregators(context: PageContext) -> Board:
    examples = [
        context.button(f"example {name}", name, SetControls({"left": left, "right": right}), f"{left} against {right}")
        for name, (left, right) in EXAMPLES.items()
    ]
    cards = []
    heard = []
    for key, usual, colour in zip(("left", "right"), EXAMPLES["Twice as many"], CLASSES, strict=False):
        field = context.text(key, f"The {key} node hears", "Numbers between commas, one for each neighbour", usual)
        try:
            heard.append(neighbourhood(field.value))
            body = _star(heard[-1], colour)
        except Refusal as refusal:
            body = message(str(refusal))
        cards.append(Card(key, body=html('<div class="star">{}{}</div>', field, body)))
    if len(heard) < 2:
        return Board(
            "Type a number for each neighbour to compare the aggregators.", [Row(cards, 0.58)], examples, RINGS
        )
    left, right = map(aggregates, heard)
    able = [name for name in left if differ(left[name], right[name])]
    verdicts = [Card(name, name.capitalize(), _verdict(name, heard, left[name], right[name])) for name in left]
    if sorted(heard[0]) == sorted(heard[1]):
        headline = html(
            "These are <b>the same neighbourhood</b>, in whatever order, so nothing should tell them apart."
        )
    else:
        who = {0: "None of the three", 1: f"Only {''.join(able)}", 2: " and ".join(able).capitalize(), 3: "All three"}
        headline = html("<b>{}</b> can tell {} from {}.", who[len(able)], *map(_set, heard))
    return Board(headline, [Row(cards, 0.58), Row(verdicts, 0.42)], examples, RINGS)


def _exact(value: float) -> str:
    return f"{value:.6g}".replace("-", "−")


def _set(numbers: Sequence[float]) -> str:
    return "{" + ", ".join(map(_exact, numbers)) + "}"


def _star(numbers: Sequence[float], colour: str) -> Markup:
    """Equal numbers stand out by being equally deep in colour."""
    shapes = []
    values = sorted(set(numbers))
    for place, value in enumerate(numbers):
        angle = math.pi * (1 + 2 * place / len(numbers))
        x, y = 165 * math.cos(angle), 100 * math.sin(angle)
        tip = 1 - 34 / math.hypot(x, y)
        shapes.append(
            html(
                '<path d="M{x:.0f} {y:.0f}L{:.0f} {:.0f}" marker-end="url(#tip)"/>'
                '<circle cx="{x:.0f}" cy="{y:.0f}" r="23" '
                'style="--v:{:.2f}"/><text x="{x:.0f}" y="{y:.0f}">{}</text>',
                *(
                    x * (1 - tip),
                    y * (1 - tip),
                    (1 + values.index(value)) / len(values),
                    f"{value:.3g}".replace("-", "−"),
                ),
                x=x,
                y=y,
            )
        )
    return html(
        '<svg viewBox="-200 -128 400 256" role="img" aria-label="A node that hears {}" style="color:{}">'
        '<marker id="tip" viewBox="0 0 8 8" refX="5" refY="4" markerWidth="5" markerHeight="5" orient="auto">'
        '<polygon points="0 0 8 4 0 8"/></marker>{}<circle class="centre" r="26"/><text class="centre">v</text></svg>',
        *(_set(numbers), colour, joined(shapes)),
    )


def _verdict(name: str, heard: list[list[float]], left: float, right: float) -> Markup:
    apart = differ(left, right)
    sides = [
        html('<span style="color:{}"><b>{}</b><small>{} {}</small></span>', colour, _exact(value), name, _set(numbers))
        for colour, value, numbers in zip(CLASSES, (left, right), heard, strict=False)
    ]
    return html(
        '<div class="verdict"><div>{}<b>{}</b>{}</div><strong class="{}">{}</strong><p>{}</p></div>',
        *(sides[0], "≠" if apart else "=", sides[1], "apart" if apart else ""),
        *("✓ Tells them apart" if apart else "✗ Cannot tell them apart", KEEPS[name]),
    )


def _typed_edges() -> list[Trace]:
    assert TINY.relations is not None
    kinds = TINY.relations.values
    return [lines(scene_of(TINY).xy, TINY.edges[:, kinds == r], CLUSTERS[r], 4) for r in range(kinds.max() + 1)]


def on_paper(context: PageContext) -> Board:
    fields = {}
    titles = {key: title for key, (title, _) in TINY_LAYERS.items()}
    kind = context.choice("tiny-layer", "Layer", titles, "Which layer to work through", default="sum")
    node = context.choice("tiny-node", "Node", dict(enumerate(TINY.ids)), "Whose new vector to work out")

    def value(name: str, row: int, column: int, usual: int) -> int:
        label = f"{f'Node {TINY.ids[row]}, feature' if name == 'x' else f'{name}, row {row + 1}, column'} {column + 1}"
        key = f"tiny.{name}.{row}.{column}"
        field: Control[int] = context.number(key, "", label, usual, -99, 99)
        fields[name, row, column] = field
        return field.value

    worked = tiny(kind.value, node.value, value)

    def grid(name: str, rows: Sequence[int]) -> Markup:
        columns = worked.values[name].shape[1]
        cells = joined(fields[name, row, column] for row in rows for column in range(columns))
        return html('<span class="entries" style="--columns:{}">{}</span>', columns, cells)

    template = '<div data-node="{0}" data-send="tiny-node" data-value="{0}"><b>{1}</b></div>{2}'
    features = joined(html(template, v, name, grid("x", [v])) for v, name in enumerate(TINY.ids))
    weights = joined(
        html('<div><span class="maths">{}</span>{}</div>', name, grid(name, range(len(values))))
        for name, values in worked.values.items()
        if name != "x"
    )
    steps = worked.steps
    colour = np.array(palette(TINY.num_nodes), dtype=object)
    under = _typed_edges() if steps.experiment.layer_spec.reads_relations else []
    figure = network(scene_of(TINY), colour, selected=node.value, under=under)
    figure["layout"]["meta"] = {"fit": (330, 190)}
    for axis, span in (("xaxis", [-1.4, 2.4]), ("yaxis", [-1.2, 1.2])):
        figure["layout"][axis]["range"] = span
    for trace in figure["data"]:
        trace.get("meta", {}).pop("follow", None)  # its node is not the one that is selected elsewhere
        if trace.get("meta", {}).get("nodes"):
            trace["meta"]["send"] = "tiny-node"
    focus = focus_on(context, steps, prefix="tiny-")
    restore = SetControls({key: None for key in context.controls if key.startswith("tiny.")})
    reset = context.button("tiny-reset", "Restore", restore, "Put the first features and weights back")
    top = [
        Card("tiny-graph", body=figure, grow=0.9),
        Card("tiny-features", "Features", html('<div class="features">{}</div>', features), grow=0),
        Card(
            "tiny-weights",
            "Weights",
            html('<div class="matrices">{}</div>', weights),
            reset,
            "W h is each row of W times h.",
            1.6,
        ),
    ]
    body = flow(focus, TINY, colour[steps.sources])
    vectors = ("(" + ", ".join(map(number, vector)) + ")" for vector in (steps.own, steps.recorded["output"]))
    text = "Node <b>{}</b> goes in as <b>{}</b> and comes out as <b>{}</b>. Change any number, and check it on paper."
    rows = [Row(top, 0.33), Row([equation_card(context, focus)], 0.28), Row([Card("tiny-flow", body=body)], 0.38)]
    return Board(html(text, TINY.ids[node.value], *vectors), rows, [kind, node], RINGS)
