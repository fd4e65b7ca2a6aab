"""A run: every epoch's metrics, and weights on a fixed schedule. It grows one slice at a time."""

import bisect
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.experiment import Experiment
from explorer.graphs.experiments.unused import unused_notes
from explorer.graphs.graph import Graph
from explorer.limits import limit

Metrics = dict[str, float]
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Checkpoint:
    """Enough for any worker to carry on from the end of `epoch`."""

    epoch: int
    state: bytes  # safetensors: weights, optimiser and random state
    record: tuple[Any, ...]  # the trainer's best epoch so far, and its patience


@dataclass
class Slice:
    """What a short stretch of training gives back."""

    first: int  # the epoch of metrics[0]; epoch 0 is the untrained model
    metrics: list[Metrics] = field(default_factory=list)
    snapshots: dict[int, np.ndarray] = field(default_factory=dict)
    schedule: tuple[int, ...] = ()
    best: int = 0
    metric: str | None = None
    seconds: float = 0.0
    device: str = ""
    finished: bool = False
    failure: str | None = None
    checkpoint: Checkpoint | None = None


def held_out(scores: Metrics) -> float:
    """The test score, or where there is no test set, that of the last part there is."""
    return next((scores[split] for split in reversed(SPLITS) if split in scores), np.nan)


def schedule(epochs: int, snapshot_bytes: int) -> tuple[int, ...]:
    """The epochs whose weights are kept: all that fit the budget, else dense early and sparse late."""
    count = max(2, min(limit("snapshot_mb") * 2**20 // max(snapshot_bytes, 1) - 2, 501))
    if count > epochs:
        return tuple(range(epochs + 1))
    steps = np.arange(count)
    return tuple((steps + (epochs - count + 1) * (steps / (count - 1)) ** 2).round().astype(int).tolist())


@dataclass(eq=False, repr=False)
class Run:
    """One thread adds slices while others read, so containers are replaced, never changed in place."""

    graph: Graph
    experiment: Experiment
    scrubbable: bool = True  # otherwise only the first, best and last weights are kept
    metrics: list[Metrics] = field(default_factory=list)
    snapshots: dict[int, np.ndarray] = field(default_factory=dict)
    schedule: tuple[int, ...] = ()
    best: int = 0  # the epoch with the best validation score, or the last where there is no validation set
    metric: str | None = None
    seconds: float = 0.0
    device: str = ""
    finished: bool = False
    failure: str | None = None
    checkpoint: Checkpoint | None = None
    repeat_scores: tuple[Metrics, ...] = ()  # of the repeats after this run, each at its own best epoch
    edgeless_scores: tuple[float, ...] = ()  # the `held_out_score` of the model without edges, in every repeat

    def __repr__(self) -> str:
        return f"<Run {self.experiment.layer} on {self.graph.name!r}: {self.scores()}>"

    @property
    def notes(self) -> tuple[str, ...]:
        """One sentence for each setting that was changed from its default and has no effect."""
        return unused_notes(self.graph, self.experiment)

    @property
    def epoch(self) -> int:
        """The last epoch trained; −1 until the untrained model has been scored."""
        return len(self.metrics) - 1

    @property
    def stopped(self) -> bool:
        return self.finished or self.failure is not None

    @property
    def end(self) -> int:
        """The last epoch there will be."""
        return self.epoch if self.finished else self.experiment.epochs

    @property
    def stops(self) -> list[int]:
        """The epochs at which a playhead can stand, now or once training gets there."""
        planned = [epoch for epoch in self.schedule if epoch <= self.end]
        return sorted({0, *planned, *((self.best, self.epoch) if self.stopped and self.metrics else ())})

    @property
    def nbytes(self) -> int:
        return sum(s.nbytes for s in self.snapshots.values()) + (len(self.checkpoint.state) if self.checkpoint else 0)

    def snap(self, epoch: int) -> int:
        """The latest stop that is trained and not after `epoch`."""
        stops = self.stops
        return stops[max(0, bisect.bisect_right(stops, min(epoch, self.epoch)) - 1)]

    def curve(self, name: str) -> np.ndarray:
        """One metric at every epoch so far; empty if the task does not have it."""
        return np.array([row[name] for row in self.metrics if name in row], dtype=np.float32)

    def add(self, part: Slice) -> None:
        """Take in a slice. After a restart from a checkpoint, epochs already here are passed over."""
        if new := part.metrics[len(self.metrics) - part.first :]:
            last = part.first + len(part.metrics) - 1
            snapshots = part.snapshots | self.snapshots
            best = part.best if part.best in snapshots else self.best  # a replay on another device may differ
            kept = {*part.schedule, best, last}
            self.snapshots = {epoch: weights for epoch, weights in snapshots.items() if epoch in kept}
            self.schedule = part.schedule
            self.best = best
            self.metric = part.metric
            self.device = part.device
            self.metrics = self.metrics + new
            self.seconds += part.seconds * len(new) / len(part.metrics)
        self.checkpoint = None if part.finished else part.checkpoint or self.checkpoint
        self.finished = part.finished
        self.failure = part.failure

    def at(self, epoch: int) -> "Run":
        """A light copy with only that epoch's weights, to send to a worker."""
        return replace(self, snapshots={epoch: self.snapshots[epoch]}, checkpoint=None)

    @property
    def held_out_score(self) -> float:
        """At the best epoch."""
        return held_out(self.metrics[self.best])

    def summary(self) -> dict[str, Any]:
        """The public runs add baselines to this."""
        return self.scores()

    def scores(self) -> dict[str, Any]:
        """This one run's scores at the best epoch, which the test set never chooses."""
        scores = self.metrics[self.best] if self.metrics else {}
        return {
            "metric": self.metric,
            **{split: round(scores[split], 6) if split in scores else None for split in SPLITS},
            "epochs": max(self.epoch, 0),
            "best_epoch": self.best,
            "seconds": round(self.seconds, 4),
            "device": self.device,
        }
