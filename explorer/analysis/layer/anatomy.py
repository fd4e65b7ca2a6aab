"""A model's parts in order, with their shapes and weights."""

import numpy as np

from explorer.analysis.view import ModelView
from explorer.inspection.inside import Part, Replayable
from explorer.memo import memo

OTHER = "other"  # the key of an own model's parameters outside its layers


@memo(2)
def parts_of(view: ModelView) -> list[Part]:
    """An own model's parts are its layers. A module that runs twice has its weights in both."""
    if isinstance(view.model, Replayable):
        return view.model.parts(view.inputs)
    nodes = view.graph.num_nodes
    parameters = {name.replace("___", " ").replace("__", " "): value for name, value in view.model.parameters().items()}
    others = dict(parameters)
    parts = [Part("input", "Features", (), (nodes, view.graph.num_features))]
    for layer in view.info.layers:
        prefix = "" if layer.name == view.info.name else f"{layer.name}."  # the model may be one bare layer
        own = {name.removeprefix(prefix): value for name, value in parameters.items() if name.startswith(prefix)}
        others = {name: value for name, value in others.items() if not name.startswith(prefix)}
        kind = f"{layer.kind} × {layer.heads}" if layer.heads > 1 else layer.kind
        parts.append(_part(str(layer.number), layer.name, (kind,), (nodes, layer.width), own))
    if others:
        modules = list(dict.fromkeys(name.partition(".")[0] for name in others))
        shown = modules if len(modules) <= 4 else [*modules[:3], f"{len(modules) - 3} more"]
        parts.append(_part(OTHER, "Outside the layers", tuple(shown), (), others))
    return parts


def _part(key: str, title: str, inside: tuple[str, ...], shape: tuple[int, ...], named: dict[str, np.ndarray]) -> Part:
    weights = {name: _as_matrix(value) for name, value in named.items() if value.size}
    return Part(key, title, inside, shape, sum(value.size for value in named.values()), weights)


def _as_matrix(value: np.ndarray) -> np.ndarray:
    """With one dimension or two."""
    return value.reshape(-1, value.shape[-1]) if value.ndim > 1 else value.ravel()


def parameter_count(view: ModelView) -> int:
    return sum(value.size for value in view.model.parameters().values())
