"""Over-smoothing's cards: one case layer by layer, and three side by side."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis import portraits, smoothing
from explorer.analysis.smoothing import Measures
from explorer.app.board import Board, Card, Column, Row, html, joined, message
from explorer.app.cards import cases
from explorer.app.cards.cases import Case
from explorer.app.cards.stepping import counted, scale, stepper
from explorer.app.moment import Moment
from explorer.figures import smoothing as draw
from explorer.figures.profiles import Series, decades, profile
from explorer.figures.theme import ACCENT, CLASSES, INK, MUTED, WARM, Figure

CASES = {"propagation": "Propagation alone", "untrained": "Untrained", "trained": "Trained"}
LOOKS = {"propagation": (MUTED, "dot"), "untrained": (WARM, "dash"), "trained": (ACCENT, "solid")}
PICTURES = {"heat": "Cosines", "graph": "Graph", "map": "Map"}
PROPAGATED = 64  # steps, however deep the model is
COLLAPSED = 0.95  # a mean cosine
DEEP = 16
FLOOR = 1e-12  # an energy below this is rounding error
TILES = 6


def _case(moment: Moment, name: str, last: int, pictured: Sequence[int]) -> Case:
    if name == "propagation":
        return cases.propagation(moment, last, pictured)
    return cases.weighted(moment, name == "trained", pictured)


def _values(case: Case, measure: str) -> dict[int, float]:
    return {layer: getattr(each, measure) for layer, each in case.measures.items()}


def _curve(measure: str, lines: Sequence[Series], last: int, now: int | None = None, named: bool = True) -> Figure:
    values = [value for line in lines for value in line.values.values() if np.isfinite(value)]
    if measure == "cosine":
        span = (-1.0 if min(values, default=0) < -0.25 else -0.25 if min(values, default=0) < -0.05 else 0.0), 1.0
    elif measure == "energy":
        span = decades([1, *values], FLOOR)
    else:
        span = 1.0, max([10, *values])
    send = None if now is None else "layer"
    return profile(lines, last, span, "layer", now=now, log=measure != "cosine", named=named, send=send)


def _deepen(moment: Moment) -> list[str]:
    """A shallow model has little to show."""
    if moment.experiment.depth >= DEEP // 2:
        return []
    return [moment.button("smooth.deepen", f"Try {DEEP} layers", lambda: moment.visit.change(depth=DEEP), "Go deep")]


def _finding(case: Case, layer: int) -> str:
    """What the measures at one layer amount to."""
    now: Measures = case.measures[layer]
    if np.isnan(now.cosine):
        return "fewer than two embeddings are left that are not zero."
    zeros = f" {counted(int(now.zero_rows), 'embedding')} of zero left out." * bool(now.zero_rows)
    if now.cosine >= COLLAPSED:
        verb = "are alike from the start" if not layer else "have <b>collapsed</b>"
        return html(f"the nodes {verb}: their mean cosine is <b>{{:.3f}}</b>.{{}}", now.cosine, zeros)
    if np.isfinite(now.within - now.between):
        gap = now.within - now.between
        verdict = "the classes stand apart" if gap >= 0.2 else "the classes are hard to tell apart"
        text = "{}: the mean cosine is <b>{:z.2f}</b> within a class and <b>{:z.2f}</b> between classes.{}"
        return html(text, verdict, now.within, now.between, zeros)
    return html("the nodes have not collapsed: their mean cosine is <b>{:z.2f}</b>.{}", now.cosine, zeros)


def layer_by_layer(moment: Moment) -> Board:
    scene, depth = moment.scene, moment.experiment.depth
    which = moment.choice("smooth.case", "", CASES, "No weights at all, those of epoch 0, or this epoch's", "trained")
    last = PROPAGATED if which.value == "propagation" else depth
    layer = stepper(moment, "layer", "Layer", "Whose output to show; 0 is the input.", depth, last, "Run through")
    zoom = moment.toggle("smooth.zoom", "Magnify", "Enlarge the map until it fills the circle, to see what is left")
    at, case = layer.value, _case(moment, which.value, last, [layer.value])

    epoch = moment.epoch if which.value == "trained" else 0
    weights = "propagation alone" if which.value == "propagation" else f"epoch {epoch}" if epoch else "untrained"
    headline = html("Measuring {}…", f"layer {at}" if at else "the input")
    if at in case.measures:
        where = html("At <b>layer {}</b> ({})", at, weights) if at else html("At the <b>input</b>")
        headline = html("{}, {}", where, _finding(case, at))

    # While a worker makes this layer's picture, the last one stays, so that nothing flashes.
    kept = moment.visit.state.get("smooth.picture", (None, None))
    picture = case.pictures[at] or (kept[1] if kept[0] is scene else None)
    moment.visit.state["smooth.picture"] = scene, picture
    if picture is None:
        pictures = [Card("working", body=message("Propagating the features…"))]
    else:
        times = draw.magnification(picture) if zoom.value else 1
        shown = len(picture.similarity)
        order = ", by class" if smoothing.classes_of(moment.graph).max() >= 0 else ""
        rows = f"{f'{shown} sampled' if shown == portraits.MAPPED < moment.graph.num_nodes else 'all'} nodes{order}"
        key = scale("−1", [f"{colour} {at:.0%}" for at, colour in draw.COSINES], "1")
        colouring = " · ".join(filter(None, ["Like colours are like embeddings", scene.note]))
        size = f"Magnified {times:,.1f} times" if zoom.value else "Collapse shrinks the cloud to a point"
        pictures = [
            Card(
                "tinted",
                "Graph, coloured by embedding",
                draw.tinted_graph(scene, picture, moment.node),
                "",
                colouring,
                1.3,
            ),
            Card("cosines", "Node × node cosine", draw.heat_map(scene, picture, moment.node), "", joined([key, rows])),
            Card("directions", "Embedding map", draw.direction_map(scene, picture, moment.node, times), zoom, size),
        ]

    lines = [
        Series("within", _values(case, "within"), CLASSES[2], symbol="triangle-up"),
        Series("between", _values(case, "between"), WARM, symbol="triangle-down"),
        Series("all pairs", _values(case, "cosine"), INK),
    ]
    energy, rank = ([Series(measure, _values(case, measure), ACCENT)] for measure in ("energy", "rank"))
    curves = [
        Card("cosine", "Mean cosine", _curve("cosine", lines, last, at), "1: all point the same way", grow=1.3),
        Card("energy", "Dirichlet energy", _curve("energy", energy, last, at, False), "0: neighbours agree"),
        Card("rank", "Effective rank", _curve("rank", rank, last, at, False), "1: one direction is left"),
    ]
    if which.value == "propagation" and portraits.is_mixed(moment.graph):
        curves[0].footer = "The features are too many, and were first mixed at random into fewer."
    return Board(headline, [Row(pictures, 0.62), Row(curves, 0.38)], [which, layer, *_deepen(moment)])


def _tiles(depth: int) -> list[int]:
    if depth < TILES:
        return list(range(depth + 1))
    layers = np.maximum(np.geomspace(1, depth, TILES - 1).round(), np.arange(1, TILES))
    return [0, *layers.astype(int).tolist()]


def three_cases(moment: Moment) -> Board:
    depth = moment.experiment.depth
    kind = moment.choice("smooth.show", "Show", PICTURES, "Node × node cosines, colours on the graph, or the map")
    known = {name: _case(moment, name, depth, _tiles(depth)) for name in CASES}
    notes = {
        "propagation": "averaging over neighbours, with no weights and no activation",
        "untrained": "the model at epoch 0",
        "trained": f"the model at epoch {moment.epoch}" if moment.epoch else "still at epoch 0: press Play",
    }
    strips = [
        Card(name, CASES[name], draw.filmstrip(moment.scene, case.pictures, kind.value, moment.node), notes[name])
        for name, case in known.items()
    ]
    curves = []
    for measure, title in (("cosine", "Mean cosine"), ("energy", "Dirichlet energy"), ("rank", "Effective rank")):
        lines = [Series(name, _values(case, measure), *LOOKS[name]) for name, case in known.items()]
        curves.append(Card(measure, title, _curve(measure, lines, depth)))
    headline = html("Measuring {}…", counted(depth, "layer"))
    if all(depth in case.measures for case in known.values()):
        ends = [case.measures[depth].cosine for case in known.values()]
        said = [html("<b>{}</b>", f"{end:z.2f}" if np.isfinite(end) else "undefined") for end in ends]
        now = html(" and {} at epoch {}.", said[2], moment.epoch) if moment.epoch else ". Press Play to train."
        text = "At layer {} the mean cosine is {} by propagation alone{} {} with untrained weights{}"
        headline = html(text, depth, said[0], "," if moment.epoch else " and", said[1], now)
    return Board(headline, [Row([Column(strips, grow=2.1), Column(curves)])], [kind, *_deepen(moment)])


def thumbnail(moment: Moment) -> Card:
    depth, view, nodes = moment.experiment.depth, moment.view, portraits.by_class(moment.graph, 40)
    layers = np.unique(np.linspace(int(depth > 2), depth, 3).round().astype(int))
    maps = {f"layer {k}" if k else "input": portraits.similarity(view.embedding(k), nodes) for k in layers}
    cosine = smoothing.mean_cosine(smoothing.real_rows(view.embedding(depth), moment.graph)[0])
    footer = f"Mean similarity {cosine:z.2f} at layer {depth}" if np.isfinite(cosine) else f"Layer {depth} gives zeros"
    link = moment.link("over-smoothing")
    return Card(
        "smoothing", "Over-smoothing", draw.similarity_maps(maps), link, footer, send=("page", "over-smoothing")
    )
