"""Scores of many pairs at once, for any model that offers PAIRS. A built-in head makes them as one product."""

import numpy as np

from explorer.inspection.builtin import CPU, BuiltinModel
from explorer.inspection.seam import Inputs, InspectedModel
from explorer.training.batches import tensor


def is_quick(model: InspectedModel) -> bool:
    """Whether `link_table` costs one product. Otherwise every pair is gathered and scored on its own."""
    return isinstance(model, BuiltinModel)


def scores_from(model: InspectedModel, inputs: Inputs, h: np.ndarray, node: int) -> np.ndarray:
    """[N, outputs] for the pair of this node with each node of `h`, which holds the model's `nodes`."""
    pairs = np.stack([np.full(len(h), node), np.arange(len(h))])
    if not isinstance(model, BuiltinModel):
        return model.score_pairs(pairs, None, inputs)
    with model.network() as network:
        return network.score(tensor(h, CPU), tensor(pairs, CPU)).numpy()


def link_table(model: InspectedModel, inputs: Inputs, h: np.ndarray, rows: np.ndarray, kinds: int) -> np.ndarray:
    """[rows, kinds, N]: the logit of a link of each kind, from each of these nodes to every node."""
    if isinstance(model, BuiltinModel):
        with model.network() as network:
            return network.pair.table(tensor(h, CPU), tensor(rows, CPU)).numpy()
    pairs = np.stack([np.repeat(rows, len(h)), np.tile(np.arange(len(h)), len(rows))])
    logits = model.score_pairs(pairs, None, inputs)[:, -1]
    return np.repeat(logits.reshape(len(rows), 1, len(h)), kinds, axis=1)
