"""The matrices of a layer that has one for each relation."""

from typing import NamedTuple

import numpy as np

from explorer.inspection.builtin import BuiltinModel
from explorer.inspection.seam import InspectedModel, LayerInfo


class RelationMatrices(NamedTuple):
    each: np.ndarray  # [R, in, out]: W_r
    own: np.ndarray  # [in, out]: W_0
    bases: int  # how many shared matrices they are mixed from; 0 if each is its own


def relation_matrices(model: InspectedModel, layer: LayerInfo, relations: int) -> RelationMatrices | None:
    """None if the layer has no such matrices. In somebody's own model they are known by the names that PyG uses."""
    if isinstance(model, BuiltinModel):
        if not model.source.run.experiment.layer_spec.reads_relations:
            return None
        with model.network() as network:
            module = network.stack.blocks[layer.number - 1].layer
            weights = {name: value.numpy().copy() for name, value in module.pyg_weights(None, False).items()}
    else:
        weights = {name.removeprefix(f"{layer.name}."): value for name, value in model.parameters().items()}
    if "root" not in weights or "weight" not in weights or weights["weight"].ndim != 3:
        return None
    mix = weights.get("comp")
    each = weights["weight"] if mix is None else np.einsum("rb,bio->rio", mix, weights["weight"])
    if each.shape != (relations, *weights["root"].shape):
        return None
    return RelationMatrices(each, weights["root"], 0 if mix is None else mix.shape[1])
