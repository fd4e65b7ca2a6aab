"""A run that somebody's own loop trains: their numbers for each epoch, and their weights within a byte budget."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from torch import nn

from explorer.errors import Refusal
from explorer.inspection.own.calling import Forward
from explorer.inspection.own.replica import Weights, random_state_restored, weights_of
from explorer.inspection.own.source import OwnSource, device_of
from explorer.inspection.sources import ForeignRun
from explorer.limits import limit

MOST_SNAPSHOTS = 500


@dataclass(eq=False, repr=False, kw_only=True)
class OwnRun(ForeignRun):
    source: OwnSource
    model: nn.Module
    live: bool = True

    @classmethod
    def of(cls, model: nn.Module, data: Any, forward: Forward | None = None) -> Self:
        """With the model's weights now as epoch 0."""
        with random_state_restored(device_of(model) if isinstance(model, nn.Module) else None):
            source = OwnSource(model, data, forward)
        problem = source.problem
        run = cls(problem.graph, problem.experiment, metric=source.task.metric, source=source, model=model)
        run.device = device_of(model).type
        run._keep(_copied(weights_of(source.runner.replica)), {})
        return run

    @property
    def stops(self) -> list[int]:
        return self.source.offer_epochs()

    def log(self, /, **numbers: Any) -> None:
        """Add one epoch: these numbers, and the model's weights as they are now."""
        numbers.pop("epoch", None)  # other loggers want it, but here each call is one epoch
        self._keep(_copied(weights_of(self.model)), {name: _number(name, value) for name, value in numbers.items()})

    def _keep(self, weights: Weights, numbers: dict[str, float]) -> None:
        epoch = len(self.metrics)
        size = max(sum(tensor.nbytes for tensor in weights.values()), 1)
        room = max(2, min(limit("snapshot_mb") * 2**20 // size, MOST_SNAPSHOTS))
        snapshots: dict[int, Any] = {**self.snapshots, epoch: weights}
        while len(snapshots) > room:
            del snapshots[_least_missed(list(snapshots))]
        # Pages read all this from other threads. The numbers come first, so that no kept epoch is without them.
        self.metrics.append(numbers)
        self.source.snapshots = self.snapshots = snapshots
        self.schedule = tuple(snapshots)
        self.best = epoch


def _least_missed(epochs: list[int]) -> int:
    """The kept epoch whose loss leaves the smallest gap. Early gaps weigh more, as a model changes fastest then."""
    gaps = (math.sqrt(after) - math.sqrt(before) for before, after in zip(epochs, epochs[2:], strict=False))
    return min(zip(gaps, epochs[1:], strict=False))[1]


def _copied(weights: Mapping[str, Any]) -> Weights:
    return {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}


def _number(name: str, value: Any) -> float:
    try:
        return float(value.detach() if hasattr(value, "detach") else value)
    except (TypeError, ValueError, RuntimeError):
        raise Refusal(f"log takes one number for each name, and {name} is a {type(value).__name__}.") from None
