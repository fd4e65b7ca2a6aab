"""Embeddings by layer in three cases: propagation alone, untrained weights and trained weights."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from typing import Any

from explorer.analysis.smoothing import embedding_maps
from explorer.analysis.smoothing import measures as smoothing
from explorer.analysis.smoothing.embedding_maps import EmbeddingMap
from explorer.analysis.smoothing.measures import Measures
from explorer.app.pages.stepping import computed, landmarks
from explorer.app.ui.context import PageContext
from explorer.errors import Refusal
from explorer.memo import memo

AT_ONCE_UP_TO = 20_000  # feature values; more are propagated on a worker, a layer at a time


@dataclass(frozen=True)
class Case:
    """The measures and pictures by layer, as far as they have been worked out."""

    measures: dict[int, Measures]
    pictures: dict[int, EmbeddingMap | None]
    epoch: int = 0  # of the weights that were measured


@memo(1)
def _steps(scene: object) -> dict[Hashable, Any]:
    """Propagation's results, or their futures. They depend on no weights, so all epochs and visitors share them."""
    return {}


def _once(
    context: PageContext, kept: dict[Hashable, Any], key: Hashable, function: Callable[..., Any], *args: Any
) -> Any:
    """`function(*args)` from a worker, or None until it is ready. Only one such job runs at a time."""
    if key not in kept and not any(isinstance(each, Future) and not each.done() for each in list(kept.values())):
        kept[key] = context.registry.submit(function, *args)
    if isinstance(result := kept.get(key), Future) and result.done():
        try:
            result = kept[key] = result.result()
        except (BrokenExecutor, MemoryError):
            kept.pop(key, None)
            raise Refusal("A worker ended while it was working on this view, perhaps for lack of memory.") from None
    if result is None or isinstance(result, Future):
        context.waiting = True
        return None
    return result


def propagation(context: PageContext, last: int, pictured: Sequence[int]) -> Case:
    graph, scene = context.graph, context.scene
    kept = _steps(scene)
    known = {}
    for step in dict.fromkeys([*pictured, *landmarks(last)]):
        if step not in kept and graph.num_nodes * graph.num_features <= AT_ONCE_UP_TO:
            kept[step] = embedding_maps.propagated(graph, scene, step)
        if result := _once(context, kept, step, embedding_maps.propagated, graph, scene, step):
            known[step] = result
    pictures = {step: known[step][1] if step in known else None for step in pictured}
    return Case({step: measures for step, (measures, _) in known.items()}, pictures)


def weighted(context: PageContext, trained: bool, pictured: Sequence[int]) -> Case:
    """The model's embeddings at the playhead's epoch if `trained`, or else at epoch 0."""
    start = propagation(context, 0, [0])
    view = context.view if trained else context.view_at(0)
    found = computed(context, 2, smoothing.by_layer_with_epoch) if trained else smoothing.by_layer_with_epoch(view)
    measures, epoch = found or ({}, view.epoch)
    pictures = {k: embedding_maps.of_layer(view, context.scene, k) if k else start.pictures[0] for k in pictured}
    return Case(start.measures | measures, pictures, epoch)
