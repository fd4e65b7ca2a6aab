"""Over-smoothing's cards: one case layer by layer, and three side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from explorer.analysis.scene import Scene
from explorer.analysis.smoothing import embedding_maps, measures
from explorer.analysis.smoothing.embedding_maps import EmbeddingMap
from explorer.analysis.smoothing.measures import COLLAPSED, Measures
from explorer.app.pages.smoothing import cases
from explorer.app.pages.smoothing.cases import Case
from explorer.app.pages.stepping import counted, in_graph, layer_key, scale, stepper
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.figures import smoothing as draw
from explorer.figures.profiles import Series, decades, profile
from explorer.figures.theme import ACCENT, CLASSES, INK, MUTED, WARM, Figure
from explorer.graphs.graph import Graph

CASES = {"propagation": "Propagation alone", "untrained": "Untrained", "trained": "Trained"}
LOOKS = {"propagation": (MUTED, "dot"), "untrained": (WARM, "dash"), "trained": (ACCENT, "solid")}
PICTURES = {"heat": "Cosines", "graph": "Graph", "map": "Map"}
PROPAGATED = 64  # steps, however deep the model is
APART, OVERLAPPING = 2.0, 1.25  # bounds on `Measures.separation`
LAYER = "smooth.layer"  # the slider's key
DEEP = 16
FLOOR = 1e-12  # an energy below this is rounding error
TILES = 6
IN_THUMBNAIL = 40  # nodes


@dataclass
class _LastPicture(State):
    """It stays on show while a worker makes the next one, so that nothing flashes."""

    owner = Owner.MODEL
    scene: Scene | None = None
    picture: EmbeddingMap | None = None


def _case(context: PageContext, name: str, last: int, pictured: Sequence[int]) -> Case:
    if name == "propagation":
        return cases.propagation(context, last, pictured)
    return cases.weighted(context, name == "trained", pictured)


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
    send = None if now is None else LAYER
    return profile(lines, last, span, "layer", now=now, log=measure != "cosine", named=named, send=send)


def _deepen(context: PageContext) -> list[str]:
    """A button that makes a shallow model deep, since few layers smooth little."""
    if context.experiment.depth >= DEEP // 2:
        return []
    return [context.button("smooth.deepen", f"Try {DEEP} layers", lambda: context.visit.change(depth=DEEP), "Go deep")]


def _class_counts(graph: Graph) -> tuple[int, int]:
    """How many nodes have a class, and how many there are. Virtual nodes count in neither."""
    classes = measures.classes_of(graph)
    if graph.virtual_nodes is not None:
        classes = classes[~graph.virtual_nodes]
    return int((classes >= 0).sum()), len(classes)


def _finding(now: Measures, layer: int, graph: Graph) -> str:
    """What the measures at one layer amount to. It speaks of embeddings, and makes no claim about the score."""
    if np.isnan(now.cosine):
        return "fewer than two embeddings are left that are not zero."
    labelled, count = _class_counts(graph)
    if now.cosine >= COLLAPSED:
        verb = html("have <b>collapsed</b> to one direction") if layer else "point one way from the start"
        said = html("the nodes {}: their mean cosine is <b>{:.3f}</b>.", verb, now.cosine)
        if now.separation >= APART:
            text = " The classes still differ: {:.3f} within a class and {:z.3f} between."
            said += html(text, now.within, now.between)
    elif np.isfinite(now.separation):
        if now.separation >= APART:
            verdict = "the classes stand apart"
        elif now.separation >= OVERLAPPING:
            verdict = "the classes differ, but overlap"
        else:
            verdict = "the classes mostly overlap"
        among = f"among the {labelled:,} labelled nodes, " if labelled < count else ""
        text = "{}: {}the mean cosine is <b>{:z.2f}</b> within a class and <b>{:z.2f}</b> between classes."
        said = html(text, verdict, among, now.within, now.between)
    else:
        said = html("the nodes have not collapsed: their mean cosine is <b>{:z.2f}</b>.", now.cosine)
    if now.zero_rows:
        said += f" This leaves out {counted(int(now.zero_rows), 'embedding')} of zero."
    return said


def layer_by_layer(context: PageContext) -> Board:
    depth = context.experiment.depth
    which = context.choice("smooth.case", "", CASES, "No weights at all, those of epoch 0, or this epoch's", "trained")
    last = PROPAGATED if which.value == "propagation" else depth
    help = "Whose output to show; 0 is the input."
    layer = stepper(context, layer_key(context, LAYER), "Layer", help, depth, last, "Run through")
    at = layer.value
    case = _case(context, which.value, last, [at])

    headline = html("Measuring {}…", f"layer {at}" if at else "the input")
    if at in case.measures:
        weights = f"epoch {case.epoch}" if case.epoch else "untrained"
        if which.value == "propagation":
            weights = "propagation alone"
        where = html("At <b>layer {}</b> ({})", at, weights) if at else html("At the <b>input</b>")
        headline = html("{}{}, {}", where, in_graph(context), _finding(case.measures[at], at, context.graph))

    kept = context.visit.kept(_LastPicture)
    picture = case.pictures[at] or (kept.picture if kept.scene is context.scene else None)
    kept.scene, kept.picture = context.scene, picture
    pictures = _pictures(context, picture) if picture else [Card("working", body=message("Propagating the features…"))]

    energy, rank = ([Series(measure, _values(case, measure), ACCENT)] for measure in ("energy", "rank"))
    curves = [
        _cosine_card(case, context.graph, last, at),
        Card("energy", "Dirichlet energy", _curve("energy", energy, last, at, False), "0: neighbours agree"),
        Card("rank", "Effective rank", _curve("rank", rank, last, at, False), "1: one direction is left"),
    ]
    if which.value == "propagation" and embedding_maps.is_mixed(context.graph):
        curves[0].footer += " The features are too many, and were first mixed at random into fewer."
    return Board(headline, [Row(pictures, 0.62), Row(curves, 0.38)], [which, layer, *_deepen(context)])


def _cosine_card(case: Case, graph: Graph, last: int, at: int) -> Card:
    """Where some nodes have no class, the lines are over different nodes, and the card says over which."""
    labelled, count = _class_counts(graph)
    partly = 0 < labelled < count
    lines = [
        Series("within", _values(case, "within"), CLASSES[2], symbol="triangle-up"),
        Series("between", _values(case, "between"), WARM, symbol="triangle-down"),
        Series(f"all {count:,} nodes" if partly else "all pairs", _values(case, "cosine"), INK),
    ]
    footer = f"Within and between count only the {labelled:,} labelled nodes." if partly else ""
    return Card("cosine", "Mean cosine", _curve("cosine", lines, last, at), "1: all point the same way", footer, 1.3)


def _pictures(context: PageContext, picture: EmbeddingMap) -> list[Card]:
    scene, node = context.scene, context.node
    zoom = context.toggle("smooth.zoom", "Magnify", "Enlarge the map until it fills the circle, to see what is left")
    times = draw.magnification(picture) if zoom.value else 1
    colouring = " · ".join(filter(None, ["Like colours are like embeddings", scene.note]))
    size = f"Magnified {times:,.1f} times" if zoom.value else "Collapse shrinks the cloud to a point"
    return [
        Card("tinted", "Graph, coloured by embedding", draw.tinted_graph(scene, picture, node), "", colouring, 1.3),
        _heat_card(context, picture),
        Card("directions", "Embedding map", draw.direction_map(scene, picture, node, times), zoom, size),
    ]


def _heat_card(context: PageContext, picture: EmbeddingMap) -> Card:
    title = "Node × node cosine"
    graph = context.scene.graph
    nodes = embedding_maps.by_class(graph)
    classes = measures.classes_of(graph)[nodes]
    labelled, count = _class_counts(context.graph)
    if len(nodes) == count:
        rows = f"all {count:,} nodes"
    elif labelled < count and (classes >= 0).all():
        rows = f"{len(nodes)} of the {labelled:,} labelled nodes"
    else:
        rows = f"{len(nodes)} of the {count:,} nodes"
    blank = np.isnan(picture.similarity)
    if blank.all():
        text = f"This map is of {rows}. Here their embeddings are all zero, and zero has no direction, so no cosine."
        return Card("cosines", title, message(text))
    if classes.max() >= 0:
        rows += ", by class"
    if blank.any():
        rows += "; blank: an embedding of zero"
    key = scale("−1", [f"{colour} {at:.0%}" for at, colour in draw.COSINES], "1")
    figure = draw.heat_map(context.scene, picture, context.node)
    data = partial(embedding_maps.cosine_table, graph, picture.similarity)
    return Card("cosines", title, figure, "", joined([key, rows]), data=data)


def _maps_table(graph: Graph, maps: Mapping[int, np.ndarray], most: int = embedding_maps.MAPPED) -> pd.DataFrame:
    """The cells of several layers' heat maps, one map after another."""
    tables = {draw.layer_name(layer): embedding_maps.cosine_table(graph, z, most) for layer, z in maps.items()}
    return pd.concat(tables, names=["panel"]).reset_index(level="panel")


def _tiles(depth: int) -> list[int]:
    if depth < TILES:
        return list(range(depth + 1))
    layers = np.maximum(np.geomspace(1, depth, TILES - 1).round(), np.arange(1, TILES))
    return [0, *layers.astype(int).tolist()]


def three_cases(context: PageContext) -> Board:
    depth = context.experiment.depth
    kind = context.choice("smooth.show", "Show", PICTURES, "Node × node cosines, colours on the graph, or the map")
    known = {name: _case(context, name, depth, _tiles(depth)) for name in CASES}
    notes = {
        "propagation": "averaging over neighbours, with no weights and no activation",
        "untrained": "the model at epoch 0",
        "trained": f"the model at epoch {context.epoch}" if context.epoch else "still at epoch 0: press Play",
    }
    strips = []
    for name, case in known.items():
        strip = Card(
            name, CASES[name], draw.filmstrip(context.scene, case.pictures, kind.value, context.node), notes[name]
        )
        maps = {layer: picture.similarity for layer, picture in case.pictures.items() if picture}
        if kind.value == "heat" and maps:
            strip.data = partial(_maps_table, context.scene.graph, maps)
        strips.append(strip)
    curves = []
    for measure, title in (("cosine", "Mean cosine"), ("energy", "Dirichlet energy"), ("rank", "Effective rank")):
        lines = [Series(name, _values(case, measure), *LOOKS[name]) for name, case in known.items()]
        curves.append(Card(measure, title, _curve(measure, lines, depth)))
    headline = html("Measuring {}…", counted(depth, "layer"))
    if all(depth in case.measures for case in known.values()):
        ends = [case.measures[depth].cosine for case in known.values()]
        said = [html("<b>{}</b>", f"{end:z.2f}" if np.isfinite(end) else "undefined") for end in ends]
        start = f"At layer {depth}{in_graph(context)} the mean cosine is"
        if epoch := known["trained"].epoch:
            text = "{} {} by propagation alone, {} with untrained weights and {} at epoch {}."
            headline = html(text, start, *said, epoch)
        else:
            text = "{} {} by propagation alone and {} with untrained weights. Press Play to train."
            headline = html(text, start, *said[:2])
    return Board(headline, [Row([Column(strips, grow=2.1), Column(curves)])], [kind, *_deepen(context)])


def thumbnail(context: PageContext) -> Card:
    depth, view = context.experiment.depth, context.view
    nodes = embedding_maps.by_class(context.graph, IN_THUMBNAIL)
    layers = np.unique(np.linspace(int(depth > 2), depth, 3).round().astype(int))
    maps = {int(layer): embedding_maps.similarity(view.embedding(layer), nodes) for layer in layers}
    cosine = measures.mean_cosine(measures.real_rows(view.embedding(depth), context.graph)[0])
    footer = f"Mean cosine {cosine:z.2f} at layer {depth}" if np.isfinite(cosine) else f"Layer {depth} gives zeros"
    return Card(
        "smoothing",
        "Over-smoothing",
        draw.similarity_maps(maps),
        context.link("over-smoothing"),
        footer,
        send=("page", "over-smoothing"),
        data=partial(_maps_table, context.graph, maps, IN_THUMBNAIL),
    )
