"""Change some settings, and keep as many of the others as still fit."""

from collections.abc import Mapping
from typing import Any

from explorer.errors import Refusal
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph


def fits(graph: Graph, settings: Mapping[str, Any], preset: str | None = None) -> bool:
    try:
        experiment_for(graph, settings, preset)
    except Refusal:
        return False
    return True


def reconcile(
    graph: Graph, changes: Mapping[str, Any], former: Mapping[str, Any], preset: str | None = None
) -> tuple[dict[str, Any], str | None]:
    """The settings and preset to carry on with. A Refusal if the changes do not fit even on their own."""
    if fits(graph, settings := {**former, **changes}, preset):
        return settings, preset
    if not fits(graph, settings := dict(changes), preset):
        preset = None
        experiment_for(graph, settings)
    for key in [*former, *former]:  # twice, as one setting may fit only beside another
        if key not in settings and fits(graph, settings | {key: former[key]}, preset):
            settings[key] = former[key]
    return settings, preset
