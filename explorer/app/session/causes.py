"""Why a setting was left out, in words for a notice."""

from collections.abc import Mapping
from typing import Any

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph

Settings = Mapping[str, Any]


def misfit(graph: Graph, settings: Settings, preset: str | None) -> str:
    """Why these settings cannot be used on this graph. It is empty if they can."""
    try:
        experiment_for(graph, settings, preset)
    except Refusal as refusal:
        return str(refusal)
    return ""


def left_out(graph: Graph, wanted: Settings, kept: Settings, preset: str | None) -> dict[str, str]:
    """For each wanted setting that was not kept, why it does not fit beside those that were."""
    return {key: misfit(graph, {**kept, key: value}, preset) for key, value in wanted.items() if key not in kept}


def titled(key: str, value: Any) -> str:
    """A setting as the sidebar calls it, with its value: "Depth (64)"."""
    text = ", ".join(value) if isinstance(value, tuple) else str(value)
    return f"{Experiment.model_fields[key].title or key} ({text})"
