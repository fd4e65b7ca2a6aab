"""The seam's third source: what a model gave at some epochs, with no code and no weights."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from explorer.errors import Refusal
from explorer.inspection.seam import (
    WHOLE,
    Edits,
    Inputs,
    InspectedModel,
    LocalModel,
    Matrix,
    ModelInfo,
    Offer,
    Trace,
    names,
    pool_names,
    scored,
)
from explorer.training.run import Metrics
from explorer.training.tasks import Task

NO_MODEL = "A saved run of your own model holds its results and not its code, so it cannot be run again."
NEEDS_THE_MODEL = (Offer.VECTORS, Offer.GRADIENTS, Offer.EDITS, Offer.CUTS, Offer.PAIRS, Offer.RETRAINING)
OF_MESSAGES = ("edges", "weights", "scores")


def record(model: InspectedModel, info: ModelInfo) -> Trace:
    """All that a recording keeps of one epoch."""
    of_layers = names(range(1, info.depth + 1), "output", "activation", *OF_MESSAGES)
    return model.trace(WHOLE, [*of_layers, *pool_names(), "nodes"]) | {"predictions": model.predict()}


def as_recorded(info: ModelInfo) -> ModelInfo:
    layers = tuple(replace(layer, offers=layer.offers - {Offer.VECTORS}) for layer in info.layers)
    return replace(info, layers=layers, lacks={**info.lacks, **dict.fromkeys(NEEDS_THE_MODEL, NO_MODEL)})


@dataclass(frozen=True, eq=False)
class RecordedSource:
    info: ModelInfo
    task: Task
    traces: Mapping[int, Trace]

    def at(self, epoch: int) -> "RecordedModel":
        return RecordedModel(self.task, self.traces[epoch])


@dataclass(frozen=True, eq=False)
class RecordedModel:
    task: Task
    whole: Trace

    def trace(self, inputs: Inputs, keep: Collection[str], edits: "Edits | None" = None) -> Trace:
        if edits or inputs.changed:
            raise Refusal(NO_MODEL)
        return {name: self._of_members(name, inputs.members) for name in keep if name in self.whole}

    def predict(self, inputs: Inputs = WHOLE, edits: "Edits | None" = None) -> np.ndarray:
        return self.trace(inputs, ["predictions"], edits)["predictions"]

    def evaluate(self, edits: "Edits | None" = None) -> Metrics:
        return scored(self.task, self.predict(WHOLE, edits))

    def score_pairs(self, pairs: np.ndarray, kinds: np.ndarray | None = None, inputs: Inputs = WHOLE) -> np.ndarray:
        raise Refusal(NO_MODEL)

    def gradients(self, inputs: Inputs, node: int, directions: np.ndarray) -> Iterator[Matrix]:
        raise Refusal(NO_MODEL)

    def around(self, item: int) -> LocalModel:
        raise Refusal(NO_MODEL)

    def parameters(self) -> Mapping[str, np.ndarray]:
        return {}

    def _of_members(self, name: str, members: tuple[int, ...] | None) -> np.ndarray:
        values, graph_of = self.whole[name], self.task.graph.graph_of
        if members is None or graph_of is None:
            return values
        inside = np.isin(graph_of, members)
        layer, _, value = name.rpartition(".")
        if value in OF_MESSAGES:
            messages = inside[self.whole[f"{layer}.edges"][1]]
            return (np.cumsum(inside) - 1)[values[:, messages]] if value == "edges" else values[messages]
        return values[inside] if len(values) == len(inside) and values.ndim == 2 else values[list(members)]
