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
from explorer.app.lenses.smoothing import cases
from explorer.app.lenses.smoothing.cases import Case
from explorer.app.lenses.stepping import counted, in_graph, layer_key, scale, stepper
from explorer.app.session.events import Change
from explorer.app.session.owners import Owner, State
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
from explorer.figures import smoothing as draw
from explorer.figures.profiles import Series, decades, profile
from explorer.figures.theme import ACCENT, CLASSES, INK, MUTED, WARM, Figure
from explorer.graphs.graph import Graph

CASES = {"propagation": "Propagation alone", "untrained": "Untrained", "trained": "Trained"}
LOOKS = {"propagation": (MUTED, "dot"), "untrained": (WARM, "dash"), "trained": (ACCENT, "solid")}
PICTURES = {"heat": "Cosines", "graph": "Graph", "map": "Map"}
PROPAGATED = 64  # steps, however deep the model is
APART = 2.0  # from this `Measures.separation`, the classes stand apart
OVERLAPPING = 1.25  # below this, they mostly overlap
LAYER = "smooth.layer"  # the slider's key
DEEP = 16
FLOOR = 1e-12  # an energy below this is rounding error
TILES = 6
IN_THUMBNAIL = 40  # nodes


@dataclass
class _LastPicture(State):
    """It stays on show while a worker makes the next one, so that nothing flashes."""

    owner = Owner.MODEL
    shareable = True
    scene: Scene | None = None
    picture: EmbeddingMap | None = None


def _case_titles(context: PageContext) -> dict[str, str]:
    """Somebody's own model may have been trained before its first epoch here, and may have no other."""
    if not context.own_run:
        return CASES
    first, *later = context.run.stops
    if not later:
        return {"propagation": CASES["propagation"], "trained": "This model"}
    return CASES | {"untrained": f"Epoch {first}", "trained": "This epoch"}


def _layer_named(context: PageContext, layer: int, which: str, epoch: int) -> str:
    """The start of a headline, which says whose embeddings these are."""
    if not layer:
        return html("At the <b>input</b>")
    if which == "propagation":
        detail = "propagation alone"
    elif context.own_run:
        detail = f"{context.view.info.layer(layer).name}, epoch {epoch}"
    else:
        detail = f"epoch {epoch}" if epoch else "untrained"
    return html("At <b>layer {}</b> ({})", layer, detail)


def _values(case: Case, measure: str) -> dict[int, float]:
    return {layer: getattr(each, measure) for layer, each in case.measures.items()}


def _curve(measure: str, lines: Sequence[Series], last: int, now: int | None = None, named: bool = True) -> Figure:
    values = [value for line in lines for value in line.values.values() if np.isfinite(value)]
    if measure == "cosine":
        lowest = min(values, default=0)
        span = (-1.0 if lowest < -0.25 else -0.25 if lowest < -0.05 else 0.0), 1.0
    elif measure == "energy":
        span = decades([1, *values], FLOOR)
    else:
        span = 1.0, max([10, *values])
    send = None if now is None else LAYER
    return profile(lines, last, span, "layer", now=now, log=measure != "cosine", named=named, send=send)


def _deepen(context: PageContext) -> list[str]:
    """A button that makes a shallow model deep, since few layers smooth little."""
    if context.own_run or context.view.info.depth >= DEEP // 2:
        return []
    return [context.button("smooth.deepen", f"Try {DEEP} layers", Change({"depth": DEEP}), "Go deep")]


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
    depth = context.view.info.depth
    help = "No weights at all, the first ones, or this epoch's"
    which = context.choice("smooth.case", "", _case_titles(context), help, "trained")
    last = PROPAGATED if which.value == "propagation" else depth
    help = "Whose output to show; 0 is the input."
    layer = stepper(context, layer_key(context, LAYER), "Layer", help, depth, last, "Run through")
    at = layer.value
    if which.value == "propagation":
        case = cases.propagation(context, last, [at])
    else:
        case = cases.with_weights(context, which.value == "trained", [at], cases.propagation(context, 0, [0]))

    headline = html("Measuring {}…", f"layer {at}" if at else "the input")
    if at in case.measures:
        where = _layer_named(context, at, which.value, case.epoch)
        headline = html("{}{}, {}", where, in_graph(context), _finding(case.measures[at], at, context.graph))

    kept = context.cache(_LastPicture)
    picture = case.pictures[at] or (kept.picture if kept.scene is context.scene else None)
    kept.scene = context.scene
    kept.picture = picture
    pictures = _pictures(context, picture) if picture else [Card("working", body=message("Propagating the features…"))]

    energy, rank = ([Series(measure, _values(case, measure), ACCENT)] for measure in ("energy", "rank"))
    curves = [
        _cosine_card(case, context.graph, last, at),
        Card("energy", "Dirichlet energy", _curve("energy", energy, last, at, False), "0: neighbours agree"),
        Card("rank", "Effective rank", _curve("rank", rank, last, at, False), "1: one direction is left"),
    ]
    if which.value == "propagation" and embedding_maps.is_mixed(context.graph):
        curves[0].footer += " The features are too many, and were first mixed at random into fewer."
    return Board(headline, [Row(pictures, 0.62), Row(curves, 0.38)], [which, layer, *_deepen(context)], picker=RINGS)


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
    scene = context.scene
    node = context.node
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
    depth = context.view.info.depth
    kind = context.choice("smooth.show", "Show", PICTURES, "Node × node cosines, colours on the graph, or the map")
    titles = _case_titles(context)
    alone = cases.propagation(context, depth, _tiles(depth))
    known = {
        name: alone if name == "propagation" else cases.with_weights(context, name == "trained", _tiles(depth), alone)
        for name in titles
    }
    notes = {
        "propagation": "averaging over neighbours, with no weights and no activation",
        "untrained": f"the model at epoch {context.run.stops[0]}",
        "trained": f"the model at epoch {context.epoch}",
    }
    if not (context.epoch or context.own_run):
        notes["trained"] = "still at epoch 0: press Play"
    strips = []
    for name, case in known.items():
        strip = Card(
            name, titles[name], draw.filmstrip(context.scene, case.pictures, kind.value, context.node), notes[name]
        )
        maps = {layer: picture.similarity for layer, picture in case.pictures.items() if picture}
        if kind.value == "heat" and maps:
            strip.data = partial(_maps_table, context.scene.graph, maps)
        strips.append(strip)
    labels = {name: name if name == "propagation" else title.lower() for name, title in titles.items()}
    curves = []
    for measure, title in (("cosine", "Mean cosine"), ("energy", "Dirichlet energy"), ("rank", "Effective rank")):
        lines = [Series(labels[name], _values(case, measure), *LOOKS[name]) for name, case in known.items()]
        curves.append(Card(measure, title, _curve(measure, lines, depth)))
    headline = _cases_headline(context, known)
    return Board(headline, [Row([Column(strips, grow=2.1), Column(curves)])], [kind, *_deepen(context)], picker=RINGS)


def _cases_headline(context: PageContext, known: Mapping[str, Case]) -> str:
    depth = context.view.info.depth
    if not all(depth in case.measures for case in known.values()):
        return html("Measuring {}…", counted(depth, "layer"))
    ends = [case.measures[depth].cosine for case in known.values()]
    said = [html("<b>{}</b>", f"{end:z.2f}" if np.isfinite(end) else "undefined") for end in ends]
    start = html("At layer {}{} the mean cosine is {} by propagation alone", depth, in_graph(context), said[0])
    first = context.run.stops[0]
    epoch = known["trained"].epoch
    if epoch == first and context.own_run:
        return html("{} and {} in this model.", start, said[-1])
    if epoch == first:
        return html("{} and {} with untrained weights. Press Play to train.", start, said[1])
    before = f"at epoch {first}" if context.own_run else "with untrained weights"
    return html("{}, {} {} and {} at epoch {}.", start, said[1], before, said[2], epoch)


def thumbnail(context: PageContext) -> Card:
    view = context.view
    depth = view.info.depth
    nodes = embedding_maps.by_class(context.graph, IN_THUMBNAIL)
    layers = np.unique(np.linspace(int(depth > 2), depth, 3).round().astype(int))
    maps = {int(layer): embedding_maps.similarity(view.embedding(layer), nodes) for layer in layers}
    cosine = measures.last_cosine(view)
    footer = f"Mean cosine {cosine:z.2f} at layer {depth}" if np.isfinite(cosine) else f"Layer {depth} gives zeros"
    return Card(
        "smoothing",
        "Over-smoothing",
        draw.similarity_maps(maps),
        context.link("over-smoothing"),
        footer,
        send=("page", "over-smoothing"),
        data=partial(_maps_table, context.graph, maps, IN_THUMBNAIL),
        picker=RINGS,
    )
