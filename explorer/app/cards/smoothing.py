"""Over-smoothing's cards: one case layer by layer, and three side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from explorer.analysis import portraits, smoothing
from explorer.analysis.portraits import Portrait
from explorer.analysis.scene import Scene
from explorer.analysis.smoothing import COLLAPSED, Measures
from explorer.app.board import Board, Card, Column, Row, html, joined, message
from explorer.app.cards import cases
from explorer.app.cards.cases import Case
from explorer.app.cards.stepping import counted, in_graph, layer_key, scale, stepper
from explorer.app.moment import Moment
from explorer.app.owners import Owner, State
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
    picture: Portrait | None = None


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
    send = None if now is None else LAYER
    return profile(lines, last, span, "layer", now=now, log=measure != "cosine", named=named, send=send)


def _deepen(moment: Moment) -> list[str]:
    """A button that makes a shallow model deep, since few layers smooth little."""
    if moment.experiment.depth >= DEEP // 2:
        return []
    return [moment.button("smooth.deepen", f"Try {DEEP} layers", lambda: moment.visit.change(depth=DEEP), "Go deep")]


def _class_counts(graph: Graph) -> tuple[int, int]:
    """How many nodes have a class, and how many there are. Virtual nodes count in neither."""
    classes = smoothing.classes_of(graph)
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


def layer_by_layer(moment: Moment) -> Board:
    depth = moment.experiment.depth
    which = moment.choice("smooth.case", "", CASES, "No weights at all, those of epoch 0, or this epoch's", "trained")
    last = PROPAGATED if which.value == "propagation" else depth
    help = "Whose output to show; 0 is the input."
    layer = stepper(moment, layer_key(moment, LAYER), "Layer", help, depth, last, "Run through")
    at = layer.value
    case = _case(moment, which.value, last, [at])

    headline = html("Measuring {}…", f"layer {at}" if at else "the input")
    if at in case.measures:
        weights = f"epoch {case.epoch}" if case.epoch else "untrained"
        if which.value == "propagation":
            weights = "propagation alone"
        where = html("At <b>layer {}</b> ({})", at, weights) if at else html("At the <b>input</b>")
        headline = html("{}{}, {}", where, in_graph(moment), _finding(case.measures[at], at, moment.graph))

    kept = moment.visit.kept(_LastPicture)
    picture = case.pictures[at] or (kept.picture if kept.scene is moment.scene else None)
    kept.scene, kept.picture = moment.scene, picture
    pictures = _pictures(moment, picture) if picture else [Card("working", body=message("Propagating the features…"))]

    energy, rank = ([Series(measure, _values(case, measure), ACCENT)] for measure in ("energy", "rank"))
    curves = [
        _cosine_card(case, moment.graph, last, at),
        Card("energy", "Dirichlet energy", _curve("energy", energy, last, at, False), "0: neighbours agree"),
        Card("rank", "Effective rank", _curve("rank", rank, last, at, False), "1: one direction is left"),
    ]
    if which.value == "propagation" and portraits.is_mixed(moment.graph):
        curves[0].footer += " The features are too many, and were first mixed at random into fewer."
    return Board(headline, [Row(pictures, 0.62), Row(curves, 0.38)], [which, layer, *_deepen(moment)])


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


def _pictures(moment: Moment, picture: Portrait) -> list[Card]:
    scene, node = moment.scene, moment.node
    zoom = moment.toggle("smooth.zoom", "Magnify", "Enlarge the map until it fills the circle, to see what is left")
    times = draw.magnification(picture) if zoom.value else 1
    colouring = " · ".join(filter(None, ["Like colours are like embeddings", scene.note]))
    size = f"Magnified {times:,.1f} times" if zoom.value else "Collapse shrinks the cloud to a point"
    return [
        Card("tinted", "Graph, coloured by embedding", draw.tinted_graph(scene, picture, node), "", colouring, 1.3),
        _heat_card(moment, picture),
        Card("directions", "Embedding map", draw.direction_map(scene, picture, node, times), zoom, size),
    ]


def _heat_card(moment: Moment, picture: Portrait) -> Card:
    title = "Node × node cosine"
    graph = moment.scene.graph
    nodes = portraits.by_class(graph)
    classes = smoothing.classes_of(graph)[nodes]
    labelled, count = _class_counts(moment.graph)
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
    figure = draw.heat_map(moment.scene, picture, moment.node)
    data = partial(portraits.cosine_table, graph, picture.similarity)
    return Card("cosines", title, figure, "", joined([key, rows]), data=data)


def _maps_table(graph: Graph, maps: Mapping[int, np.ndarray], most: int = portraits.MAPPED) -> pd.DataFrame:
    """The cells of several layers' heat maps, one map after another."""
    tables = {draw.layer_name(layer): portraits.cosine_table(graph, z, most) for layer, z in maps.items()}
    return pd.concat(tables, names=["panel"]).reset_index(level="panel")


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
    strips = []
    for name, case in known.items():
        strip = Card(
            name, CASES[name], draw.filmstrip(moment.scene, case.pictures, kind.value, moment.node), notes[name]
        )
        maps = {layer: picture.similarity for layer, picture in case.pictures.items() if picture}
        if kind.value == "heat" and maps:
            strip.data = partial(_maps_table, moment.scene.graph, maps)
        strips.append(strip)
    curves = []
    for measure, title in (("cosine", "Mean cosine"), ("energy", "Dirichlet energy"), ("rank", "Effective rank")):
        lines = [Series(name, _values(case, measure), *LOOKS[name]) for name, case in known.items()]
        curves.append(Card(measure, title, _curve(measure, lines, depth)))
    headline = html("Measuring {}…", counted(depth, "layer"))
    if all(depth in case.measures for case in known.values()):
        ends = [case.measures[depth].cosine for case in known.values()]
        said = [html("<b>{}</b>", f"{end:z.2f}" if np.isfinite(end) else "undefined") for end in ends]
        start = f"At layer {depth}{in_graph(moment)} the mean cosine is"
        if epoch := known["trained"].epoch:
            text = "{} {} by propagation alone, {} with untrained weights and {} at epoch {}."
            headline = html(text, start, *said, epoch)
        else:
            text = "{} {} by propagation alone and {} with untrained weights. Press Play to train."
            headline = html(text, start, *said[:2])
    return Board(headline, [Row([Column(strips, grow=2.1), Column(curves)])], [kind, *_deepen(moment)])


def thumbnail(moment: Moment) -> Card:
    depth, view = moment.experiment.depth, moment.view
    nodes = portraits.by_class(moment.graph, IN_THUMBNAIL)
    layers = np.unique(np.linspace(int(depth > 2), depth, 3).round().astype(int))
    maps = {int(layer): portraits.similarity(view.embedding(layer), nodes) for layer in layers}
    cosine = smoothing.mean_cosine(smoothing.real_rows(view.embedding(depth), moment.graph)[0])
    footer = f"Mean cosine {cosine:z.2f} at layer {depth}" if np.isfinite(cosine) else f"Layer {depth} gives zeros"
    return Card(
        "smoothing",
        "Over-smoothing",
        draw.similarity_maps(maps),
        moment.link("over-smoothing"),
        footer,
        send=("page", "over-smoothing"),
        data=partial(_maps_table, moment.graph, maps, IN_THUMBNAIL),
    )
