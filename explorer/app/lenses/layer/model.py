"""The Model tab: every part in a diagram, and the chosen part's weights as they train."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.layer.anatomy import OTHER, parameter_count, parts_of
from explorer.analysis.layer.steps import has_steps
from explorer.app.lenses.layer.common import layer_choice
from explorer.app.lenses.layer.strips import classes, scale, sentences, strip
from explorer.app.lenses.stepping import counted
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.experiment.model import SKIPS
from explorer.figures.weights import MOST_CELLS, matrix
from explorer.inspection.inside import Part
from explorer.inspection.seam import Offer

MOST_LAYERS = 5
MOST_MATRICES = 4
MOST_VECTORS = 6


@dataclass(frozen=True)
class SelectPart(Event):
    """The value is the part's key. It is kept with the layer that was chosen, so that choosing another lets it go."""

    layer: int

    def apply(self, visit: Visit, value: str) -> None:
        layer = value if value.isdigit() else str(self.layer)
        visit.set_controls({"part": f"{value} {layer}", "inside.layer": layer})


def board(context: PageContext) -> Board:
    layer = layer_choice(context)
    parts = parts_of(context.view)
    context.on("select-part", SelectPart(layer.value))
    key, _, beside = context.controls.get("part", "").partition(" ")
    by_key = {part.key: part for part in parts}
    part = by_key[str(layer.value)]
    if beside == str(layer.value) and key in by_key and by_key[key].weights:
        part = by_key[key]
    skip = context.view.settings.skip if has_steps(context.view) else "none"
    notes = [] if skip == "none" else [f"Skips: {SKIPS[skip].lower()}"]
    if any(each.weights for each in parts):
        notes.append("Click a part to see its weights")
    diagram = Card("diagram", "The whole model", _diagram(parts, part, layer.value, skip), sentences(*notes) + scale())
    toolbar: list[Any] = [layer]
    if not part.weights:
        why = context.view.info.why_not(Offer.EDITS) or f"{part.title} has no parameters of its own."
        headline = html(
            "The model has <b>{}</b>, shown in the order in which they ran.", counted(context.view.info.depth, "layer")
        )
        return Board(headline, [Row([diagram], 0.45), Row([Card("vectors", body=message(why))], 0.3)], toolbar, RINGS)

    first = next(each for each in parts_of(context.view_at(0)) if each.key == part.key)
    changes = {name: value - first.weights[name] for name, value in part.weights.items()}
    since = context.toggle("since", "Show the change since epoch 0", "Subtract the weights that training started from")
    toolbar.append(since)
    weights = changes if since.value else part.weights
    matrices = [name for name, value in weights.items() if value.ndim > 1]
    if len(matrices) > MOST_MATRICES:
        pages = {k: f"from {matrices[k]}" for k in range(0, len(matrices), MOST_MATRICES)}
        toolbar.append(page := context.choice("matrices", "Matrices", pages, "Which of this part's matrices to show"))
        matrices = matrices[page.value : page.value + MOST_MATRICES]
    cards = [_matrix_card(place, name, weights[name]) for place, name in enumerate(matrices)]
    if vectors := [(name, value) for name, value in weights.items() if value.ndim == 1][:MOST_VECTORS]:
        strips = joined(html("<div><b>{}</b>{}</div>", name, strip(v, 16, upright=True)) for name, v in vectors)
        cards.append(Card("vectors", body=html('<div class="biases">{}</div>', strips), grow=0))
    return Board(_headline(context, part, changes), [Row([diagram], 0.45), Row(cards, 0.55)], toolbar, RINGS)


def _headline(context: PageContext, part: Part, changes: dict[str, np.ndarray]) -> str:
    total = parameter_count(context.view)
    where = html("<b>outside its layers</b>") if part.key == OTHER else html("in <b>{}</b>", part.title)
    text = html("The model has <b>{:,} parameters</b>, {:,} of them {}.", total, part.parameters, where)
    if context.epoch == 0:
        return text if context.own_run else text + " They are still as first drawn: press Play to watch them train."
    moved = np.concatenate([np.abs(change).ravel() for change in changes.values()]).mean()
    return text + html(" Since epoch 0 those have moved by <b>{:.2g}</b> on average.", moved)


def _matrix_card(place: int, name: str, weights: np.ndarray) -> Card:
    rows, columns = weights.shape
    note = f"{rows:,} × {columns:,}"
    if max(rows, columns) > MOST_CELLS:
        note += f", the first {MOST_CELLS} shown"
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
            text = counted(len(hidden), "more layer")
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
    kinds = classes(passes=part.key.isdigit(), chosen=chosen, fixed=not part.weights)
    shape = " × ".join(f"{size:,}" for size in part.shape)
    return html(
        '<div class="{}"><div class="part {}"{}><b>{}</b><ul>{}</ul>{}</div><span class="shape">{}</span></div>',
        *(classes(slot=True, aside=part.key == OTHER), kinds, click, part.title, inside, count, shape),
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
