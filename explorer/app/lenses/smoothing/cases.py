"""Embeddings by layer in three cases: propagation alone, the first weights and this epoch's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.analysis.scene import Scene
from explorer.analysis.smoothing import embedding_maps
from explorer.analysis.smoothing.embedding_maps import EmbeddingMap
from explorer.analysis.smoothing.measures import Measures, by_layer
from explorer.app.lenses.stepping import landmarks
from explorer.app.ui.context import PageContext
from explorer.memo import memo

AT_ONCE_UP_TO = 20_000  # feature values; more are propagated on a worker, a layer at a time


@dataclass(frozen=True)
class Case:
    """The measures and pictures by layer, as far as they have been worked out."""

    measures: dict[int, Measures]
    pictures: dict[int, EmbeddingMap | None]
    epoch: int = 0  # of the weights that were measured


@memo(1)
def _steps(scene: Scene) -> dict[int, tuple[Measures, EmbeddingMap]]:
    """Propagation's results so far. They depend on no weights, so all epochs and visitors share them."""
    return {}


def propagation(context: PageContext, last: int, pictured: Sequence[int]) -> Case:
    graph = context.graph
    scene = context.scene
    known = _steps(scene)
    wanted = list(dict.fromkeys([*pictured, *landmarks(last)]))
    missing = [step for step in wanted if step not in known]
    quick = graph.num_nodes * graph.num_features <= AT_ONCE_UP_TO
    for step in missing if quick or context.patient else missing[:1]:
        answer = context.compute_once(embedding_maps.propagated, graph, scene, step, seconds=0 if quick else math.inf)
        if answer.value:
            known[step] = answer.value
    context.waiting |= any(step not in known for step in wanted)
    pictures = {step: known[step][1] if step in known else None for step in pictured}
    return Case({step: known[step][0] for step in wanted if step in known}, pictures)


def with_weights(context: PageContext, now: bool, pictured: Sequence[int], start: Case) -> Case:
    """The model's embeddings at the playhead's epoch if `now`, or else at its first. `start` holds the input's."""
    view = context.view if now else context.view_at(context.run.stops[0])
    epoch = view.epoch
    if now:
        answer = context.compute(by_layer, seconds=context.seconds(2))
        measures = answer.value or {}
        if answer.earlier_epoch is not None:
            epoch = answer.earlier_epoch
    else:
        measures = by_layer(view)
    if 0 in start.measures:
        measures = {0: start.measures[0], **measures}
    return Case(measures, {k: embedding_maps.of_layer(view, context.scene, k) for k in pictured}, epoch)
