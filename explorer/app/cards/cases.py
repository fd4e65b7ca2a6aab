"""Embeddings by layer in three cases: propagation alone, untrained weights and trained weights."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from typing import Any

from explorer.analysis import portraits, smoothing
from explorer.analysis.portraits import Portrait
from explorer.analysis.smoothing import Measures
from explorer.app.cards.stepping import computed, landmarks
from explorer.app.moment import Moment
from explorer.errors import Refusal
from explorer.memo import memo

AT_ONCE_UP_TO = 20_000  # feature values; more are propagated on a worker, a layer at a time


@dataclass(frozen=True)
class Case:
    """The measures and pictures by layer, as far as they have been worked out."""

    measures: dict[int, Measures]
    pictures: dict[int, Portrait | None]
    epoch: int = 0  # of the weights that were measured


@memo(1)
def _steps(scene: object) -> dict[Hashable, Any]:
    """Propagation's results, or their futures. They depend on no weights, so all epochs and visitors share them."""
    return {}


def _once(moment: Moment, kept: dict[Hashable, Any], key: Hashable, function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)` from a worker, or None until it is ready. Only one such job runs at a time."""
    if key not in kept and not any(isinstance(each, Future) and not each.done() for each in list(kept.values())):
        kept[key] = moment.registry.submit(function, *args)
    if isinstance(result := kept.get(key), Future) and result.done():
        try:
            result = kept[key] = result.result()
        except (BrokenExecutor, MemoryError):
            kept.pop(key, None)
            raise Refusal("A worker ended while it was working on this view, perhaps for lack of memory.") from None
    if result is None or isinstance(result, Future):
        moment.waiting = True
        return None
    return result


def propagation(moment: Moment, last: int, pictured: Sequence[int]) -> Case:
    graph, scene = moment.graph, moment.scene
    kept = _steps(scene)
    known = {}
    for step in dict.fromkeys([*pictured, *landmarks(last)]):
        if step not in kept and graph.num_nodes * graph.num_features <= AT_ONCE_UP_TO:
            kept[step] = portraits.propagated(graph, scene, step)
        if result := _once(moment, kept, step, portraits.propagated, graph, scene, step):
            known[step] = result
    pictures = {step: known[step][1] if step in known else None for step in pictured}
    return Case({step: measures for step, (measures, _) in known.items()}, pictures)


def weighted(moment: Moment, trained: bool, pictured: Sequence[int]) -> Case:
    """The model's embeddings at the playhead's epoch if `trained`, or else at epoch 0."""
    start = propagation(moment, 0, [0])
    view = moment.view if trained else moment.view_at(0)
    found = computed(moment, 2, smoothing.by_layer_with_epoch) if trained else smoothing.by_layer_with_epoch(view)
    measures, epoch = found or ({}, view.epoch)
    pictures = {k: portraits.of_layer(view, moment.scene, k) if k else start.pictures[0] for k in pictured}
    return Case(start.measures | measures, pictures, epoch)
