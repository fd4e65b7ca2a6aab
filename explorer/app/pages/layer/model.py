"""The Model tab: every part in a diagram, and the chosen part's weights as they train."""

from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.anatomy import Part, parts_of
from explorer.app.pages.layer.strips import scale, sentences, strip
from explorer.app.ui.board import Board, Card, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.experiment.model import SKIPS
from explorer.figures.weights import MOST_CELLS, matrix

MOST_LAYERS = 5
MOST_MATRICES = 4


def board(context: PageContext, number: int) -> Board:
    parts, controls = parts_of(context.view), context.visit.controls
    by_key = {part.key: part for part in parts if part.weights}

    def select(key: str) -> None:
        controls["part"] = f"{key} {key if key.isdigit() else number}"
        controls["inside.layer"] = key if key.isdigit() else str(number)

    context.on("select-part", select)
    key, _, beside = controls.get("part", "").partition(" ")
    part = by_key.get(key if beside == str(number) else "", by_key[str(number)])  # choosing a layer lets go of a part
    first = next(each for each in parts_of(context.view_at(0)) if each.key == part.key)
    changes = {name: value - first.weights[name] for name, value in part.weights.items()}
    since = context.toggle("since", "Show the change since epoch 0", "Subtract the weights that training started from")
    weights = changes if since.value else part.weights

    matrices = [name for name, value in weights.items() if value.ndim > 1]
    toolbar: list[Any] = [since]
    if len(matrices) > MOST_MATRICES:
        pages = {k: f"from {matrices[k]}" for k in range(0, len(matrices), MOST_MATRICES)}
        toolbar.append(page := context.choice("matrices", "Matrices", pages, "Which of this part's matrices to show"))
        matrices = matrices[page.value : page.value + MOST_MATRICES]
    cards = [_matrix_card(place, part, name, weights[name]) for place, name in enumerate(matrices)]
    if vectors := [(name, value) for name, value in weights.items() if value.ndim == 1][:6]:
        strips = joined(html("<div><b>{}</b>{}</div>", name, strip(v, 16, upright=True)) for name, v in vectors)
        cards.append(Card("vectors", body=html('<div class="biases">{}</div>', strips), grow=0))

    skip = context.experiment.skip
    note = sentences(f"Skips: {SKIPS[skip].lower()}" * (skip != "none"), "Click a part to see its weights") + scale()
    diagram = Card("diagram", "The whole model", _diagram(parts, part, number, skip), note)
    return Board(_headline(context, parts, part, changes), [Row([diagram], 0.45), Row(cards, 0.55)], toolbar)


def _headline(context: PageContext, parts: list[Part], part: Part, changes: dict[str, np.ndarray]) -> str:
    total = sum(each.parameters for each in parts)
    text = html("The model has <b>{:,} parameters</b>, {:,} of them in <b>{}</b>.", total, part.parameters, part.title)
    if context.epoch == 0:
        return text + " They are still as first drawn: press Play to watch them train."
    moved = np.concatenate([np.abs(change).ravel() for change in changes.values()]).mean()
    return text + html(" Since epoch 0 those have moved by <b>{:.2g}</b> on average.", moved)


def _matrix_card(place: int, part: Part, name: str, weights: np.ndarray) -> Card:
    rows, columns = weights.shape
    note = f"{rows:,} × {columns:,}" + f", the first {MOST_CELLS} shown" * (max(rows, columns) > MOST_CELLS)
    return Card(f"matrix-{place}", name, matrix(weights), note, grow=0.6 if rows * 4 <= columns <= 32 else 1)


def _diagram(parts: list[Part], chosen: Part, number: int, skip: str) -> Markup:
    depth = sum(part.key.isdigit() for part in parts)
    drawn = set(range(1, depth + 1)) if depth <= MOST_LAYERS else {1, 2 if number in (1, depth) else number, depth}
    boxes: list[Markup] = []
    keys: list[str] = []
    hidden: list[Part] = []
    for part in parts:
        if part.key.isdigit() and int(part.key) not in drawn:
            hidden.append(part)
            continue
        if hidden:
            text = f"{len(hidden)} more layer{'s' * (len(hidden) > 1)}"
            boxes.append(_box(Part("", "⋯", (text,), hidden[-1].shape, sum(p.parameters for p in hidden)), False))
            keys.append("0")
            hidden = []
        boxes.append(_box(part, part is chosen))
        keys.append(part.key)
    template = '<div class="diagram" style="--parts:{}">{}<div class="parts">{}</div></div>'
    return html(template, len(boxes), _skips(keys, skip, parts), joined(boxes))


def _box(part: Part, chosen: bool) -> Markup:
    inside = joined(html("<li>{}</li>", step) for step in part.inside)
    count = html("<small>{:,} parameters</small>", part.parameters) if part.parameters else ""
    click = (
        html(' data-send="select-part" data-value="{}" role="button" tabindex="0"', part.key) if part.weights else ""
    )
    kinds = "passes " * part.key.isdigit() + "chosen " * chosen + "fixed" * (not part.weights)
    return html(
        '<div class="slot"><div class="part {}"{}><b>{}</b><ul>{}</ul>{}</div>'
        '<span class="shape">{:,} × {:,}</span></div>',
        *(kinds, click, part.title, inside, count, *part.shape),
    )


def _skips(keys: list[str], skip: str, parts: list[Part]) -> Markup:
    """An arc for each short cut, over slots that are each 1 wide."""
    layers = [place for place, key in enumerate(keys) if key.isdigit()]
    if not any(part.key in ("after", "jump", "pool") for part in parts):
        layers = layers[:-1]  # the last layer gives the scores, and has no skip
    arcs: list[tuple[float, float]] = []
    if skip in ("residual", "gated"):
        arcs = [(place + 0.04, place + 0.96) for place in layers]
    elif skip == "initial":
        arcs = [(keys.index("before") + 0.5, place + 0.5) for place in layers]
    elif skip == "jumping":
        arcs = [(place + 0.5, keys.index("jump") + 0.5) for place in layers[:-1]]
    if not arcs:
        return Markup("")
    longest = max(end - start for start, end in arcs)
    curve = '<path d="M{0} 1C{0} {2:.2f} {1} {2:.2f} {1} 1"/>'
    paths = joined(html(curve, start, end, 0.5 - 0.75 * (end - start) / longest) for start, end in arcs)
    tips = joined(html('<i style="left:{:.2%}"></i>', end / len(keys)) for end in sorted({end for _, end in arcs}))
    template = '<div class="skips"><svg viewBox="0 0 {} 1" preserveAspectRatio="none">{}</svg>{}</div>'
    return html(template, len(keys), paths, tips)
