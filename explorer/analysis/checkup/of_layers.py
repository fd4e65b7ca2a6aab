"""Checks of a model's layers at one epoch. Where a lens shows the same thing, that lens's function decides."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.attention.verdicts import is_even, near_copies
from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing.measures import collapsed_layers
from explorer.analysis.view import ModelView
from explorer.inspection.seam import WHOLE, Inputs, LayerInfo, Offer, Trace, names
from explorer.inspection.sources import Finding, ForeignRun
from explorer.memo import memo

MOST_GRAPHS = 128  # of a collection, to look at
DEAD_SHARE = 0.5  # a healthy ReLU layer has some dead units too
FLAT = 1e-6  # a unit that varies less than this, beside what it is given, says nothing


def not_finite(view: ModelView) -> Iterator[Finding]:
    for layer in view.info.layers:
        if count := int((~np.isfinite(_output(view, layer))).any(axis=1).sum()):
            sentence = (
                f"{_named(layer)} is the first to give NaN or infinity, at {count:,} of {len(_output(view, layer)):,} "
                "nodes. Look for missing features, or lower the learning rate."
            )
            yield Finding("not-finite", layer.number, sentence)
            return


def unused_layers(view: ModelView) -> Iterator[Finding]:
    """Each layer's output is drowned in noise in turn, to see whether any prediction moves."""
    if not view.info.offers(Offer.EDITS):
        if isinstance(view.run, ForeignRun) and view.epoch == view.run.epoch:
            yield from (saved for saved in view.run.findings if saved.finding == "unused-layer")
        return
    inputs = _sample(view) if view.experiment.level == "graph" else WHOLE
    plain = view.model.predict(inputs)
    jitter = 10 * abs(view.model.predict(inputs) - plain).max()  # a GPU sums in no fixed order

    def is_used(layer: LayerInfo) -> bool:
        moved = view.model.predict(inputs, {f"layers.{layer.number}.output": _drowned})
        return not (abs(moved - plain) <= jitter).all()

    used = [layer for layer in view.info.layers if is_used(layer)]
    for layer in view.info.layers:
        if layer not in used and not (used and _writes_other_types(view, layer, used[-1])):
            sentence = f"{_named(layer)} runs, but replacing its output with noise changes no prediction."
            yield Finding("unused-layer", layer.number, sentence)


def dead_units(view: ModelView) -> Iterator[Finding]:
    """A unit is dead if it is zero at every node, or if its activation gives one value for differing inputs."""
    for layer in view.info.layers:
        before = _output(view, layer)
        after = _trace(view).get(f"layers.{layer.number}.activation", before)
        if view.graph.node_types and (written := before.any(axis=1)).any():
            before, after = before[written], after[written]
        dead = ~after.any(axis=0) | (np.ptp(after, axis=0) < FLAT * np.ptp(before, axis=0))
        if dead.mean() >= DEAD_SHARE:
            sentence = (
                f"{_named(layer)} has {dead.sum():,} dead units of {len(dead):,}: they give the same value at every "
                "node, and so pass nothing on."
            )
            yield Finding("dead-units", layer.number, sentence)


def collapsed(view: ModelView) -> Iterator[Finding]:
    """One finding, at the first layer whose embeddings have collapsed."""
    cosines = collapsed_layers(view)
    if not cosines:
        return
    first = min(cosines)
    sentence = (
        f"{_named(view.info.layer(first))} gives nearly the same embedding to every node: "
        f"their mean cosine is {cosines[first]:.2f}."
    )
    if later := len(cosines) - 1:
        sentence += " So does one later layer." if later == 1 else f" So do {later} later layers."
    yield Finding("collapsed", first, sentence)


def whole_graph(view: ModelView) -> Iterator[Finding]:
    if (number := reach.whole_graph_layer(view)) is None:
        return
    layer = view.info.layer(number)
    if layer.sees_all:
        sentence = f"{_named(layer)} lets every node hear its whole graph, with or without a path."
    else:
        hops = "1 hop" if layer.hops == 1 else f"{layer.hops} hops"
        sentence = (
            f"{_named(layer)} reaches {hops}, by which a typical node hears its whole graph. "
            "More hops bring it no new nodes."
        )
    yield Finding("whole-graph", number, sentence)


def even_attention(view: ModelView) -> Iterator[Finding]:
    for layer in view.info.layers:
        if layer.attends and is_even(view, layer.number):
            sentence = f"{_named(layer)} attends evenly: its weights are hardly different from a plain mean's."
            yield Finding("even-attention", layer.number, sentence)


def copied_heads(view: ModelView) -> Iterator[Finding]:
    for layer in view.info.layers:
        if layer.attends and (copies := near_copies(view, layer.number)):
            closest = copies[0]
            sentence = (
                f"{_named(layer)} has heads that copy one another: heads {closest.one} and {closest.other} "
                f"place {closest.overlap:.0%} of their weight alike."
            )
            if len(copies) > 1:
                sentence += f" There are {len(copies)} such pairs."
            yield Finding("copied-heads", layer.number, sentence)


def _named(layer: LayerInfo) -> str:
    number = f"Layer {layer.number}"
    return number if layer.name == number else f"{number} ({layer.name})"


def _sample(view: ModelView) -> Inputs:
    count = view.task.graph.num_graphs
    return WHOLE if count <= MOST_GRAPHS else Inputs(tuple(reach.sample(count, MOST_GRAPHS).tolist()))


@memo(1)
def _trace(view: ModelView) -> Trace:
    return view.model.trace(_sample(view), names(range(1, view.info.depth + 1), "output", "activation"))


def _output(view: ModelView, layer: LayerInfo) -> np.ndarray:
    return _trace(view)[f"layers.{layer.number}.output"]


def _drowned(output: Tensor) -> Tensor:
    noise = torch.randn(output.shape, generator=torch.Generator().manual_seed(0), device="cpu")
    return output + 1e3 * (1 + output.abs().max()) * noise.to(output)


def _writes_other_types(view: ModelView, layer: LayerInfo, last_used: LayerInfo) -> bool:
    """A typed model computes every node type in every round, although its answer needs only some of them."""
    if view.graph.node_types is None:
        return False
    return not (_output(view, layer).any(axis=1) & _output(view, last_used).any(axis=1)).any()
