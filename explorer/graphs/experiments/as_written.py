"""Settings as they are written down: in links, pins and a lecturer's lessons.

What is written leaves out the defaults, so those defaults must never change. When a graph is given better ones,
its first ones are listed here, and settings are translated on their way in and out.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from explorer.experiment import Experiment, validated
from explorer.experiment.presets import PRESETS
from explorer.graphs.experiments.defaults import defaults_for
from explorer.graphs.graph import Graph
from explorer.memo import memo

FIRST_DEFAULTS = {"texas": {"dropout": 0.5, "hidden": 32}}


@memo(1)
def _with_defaults_of(graph: Graph, recipe: str) -> Graph:
    return replace(graph, defaults=FIRST_DEFAULTS[recipe])


def as_first_released(graph: Graph) -> Graph:
    """The graph with the defaults that written settings assume."""
    return _with_defaults_of(graph, graph.recipe) if graph.recipe in FIRST_DEFAULTS else graph


def to_written(graph: Graph, settings: Mapping[str, Any], preset: str | None) -> dict[str, Any]:
    return _translated(settings, preset, graph, as_first_released(graph))


def from_written(graph: Graph, settings: Mapping[str, Any], preset: str | None) -> dict[str, Any]:
    return _translated(settings, preset, as_first_released(graph), graph)


def _settled(graph: Graph, settings: Mapping[str, Any], preset: str | None) -> Experiment:
    asked = {**PRESETS.get(preset or "", {}), **settings}
    return validated(defaults_for(graph, asked) | asked)


def _translated(settings: Mapping[str, Any], preset: str | None, source: Graph, target: Graph) -> dict[str, Any]:
    """The fewest settings that give on `target` the experiment that these give on `source`."""
    if source is target:
        return dict(settings)
    meant = _settled(source, settings, preset)
    found = meant.model_dump()
    for key in sorted(found, key=lambda key: key == "layer"):  # the layer last, as other defaults follow from it
        fewer = {other: value for other, value in found.items() if other != key}
        if _settled(target, fewer, preset) == meant:
            found = fewer
    return found
