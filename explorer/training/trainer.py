"""A model in training. However its epochs are cut into slices, the run is the same."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor

from explorer.experiment import Experiment
from explorer.experiment.metrics import METRIC_SPECS
from explorer.graphs.experiments.budget import BURST_MB
from explorer.graphs.graph import Graph
from explorer.training.devices import RandomState, choose, out_of_memory
from explorer.training.overflow import why_not_a_number
from explorer.training.run import Checkpoint, Metrics, Run, Slice, schedule
from explorer.training.tasks import task_for

OUT_OF_MEMORY = "The device ran out of memory. Lower the width, the heads or the depth, or train on the CPU."


class Record(NamedTuple):
    """The best validation so far. A lower loss breaks ties, and also renews the patience."""

    epoch: int = 0
    score: float = -math.inf
    loss: float = math.inf
    lowest_loss: float = math.inf
    improved: int = 0

    def after(self, epoch: int, metrics: Metrics, metric: str | None) -> "Record":
        if epoch == 0 or metric is None or "val" not in metrics:
            return self._replace(epoch=epoch, improved=epoch)
        score = metrics["val"] * METRIC_SPECS[metric].sign
        loss = metrics["val_loss"]
        improved = epoch if score > self.score or loss < self.lowest_loss else self.improved
        best = (epoch, score, loss) if (score, -loss) > (self.score, -self.loss) else self[:3]
        return Record(*best, min(loss, self.lowest_loss), improved)


class Trainer:
    def __init__(self, graph: Graph, experiment: Experiment, device: torch.device, scrubbable: bool = True) -> None:
        self.experiment = experiment
        self.device = device
        self.task = task_for(graph, experiment, device)
        self.random = RandomState(experiment.seed, device)
        with self.random.active(), torch.device("cpu"):
            self.model = self.task.build().to(device)
        self.weights = self.model.weights()
        self.parameters = list(self.model.parameters())
        self.modules = list(self.model.modules())
        self.nbytes = sum(w.nbytes for w in self.weights)
        later = self.model.stack.later_parameters()
        later_ids = set(map(id, later))
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self.parameters if id(p) not in later_ids]},
            {"params": later, "weight_decay": experiment.weight_decay * experiment.deep_decay},
        ]
        self.optimiser = torch.optim.Adam(groups, experiment.lr, weight_decay=experiment.weight_decay, fused=True)
        self.schedule = schedule(experiment.epochs, self.nbytes) if scrubbable else (0,)
        self.epoch = -1
        self.record = Record()
        self.pace = math.inf  # seconds an epoch, once one has been timed

    @property
    def finished(self) -> bool:
        patience = self.experiment.patience
        return self.epoch >= self.experiment.epochs or 0 < patience <= self.epoch - self.record.improved

    def advance(self, until: int, seconds: float = math.inf, checkpoint: bool = False) -> Slice:
        """Train up to epoch `until`, or for about `seconds`."""
        part = Slice(self.epoch + 1, schedule=self.schedule, metric=self.task.metric, device=self.device.type)
        kept: dict[int, Tensor] = {}  # the scheduled epochs, the best and the last
        with self.random.active():
            while self.epoch < until and not (self.finished or part.failure) and part.seconds < seconds:
                start = time.perf_counter()
                untrained = self.epoch < 0
                count = 1 if untrained else self._burst(until, seconds - part.seconds)
                self._take([self._epoch(self.epoch + 1 + k) for k in range(count)], part, kept)
                if not untrained:
                    part.seconds += (spent := time.perf_counter() - start)
                    self.pace = spent / count
        part.snapshots = {epoch: weights.cpu().numpy() for epoch, weights in kept.items()}
        part.best = self.record.epoch
        part.finished = self.finished
        if checkpoint and not (part.finished or part.failure):
            part.checkpoint = self.checkpoint()
        return part

    def _burst(self, until: int, seconds: float) -> int:
        """How many epochs to give the device before waiting for it. Never past where patience could end the run."""
        experiment = self.experiment
        patience = self.record.improved + experiment.patience if experiment.patience else until
        left = min(until, patience, experiment.epochs) - self.epoch
        return max(1, min(left, math.ceil(min(seconds, 0.5) / self.pace), BURST_MB * 2**20 // self.nbytes))

    def _epoch(self, epoch: int) -> tuple[dict[str, Tensor], Tensor]:
        """The epoch's metrics and weights, still on the device."""
        if epoch:
            self._mode(training=True)
            for loss in self.task.losses(self.model, epoch):
                for parameter in self.parameters:
                    parameter.grad = None
                loss.backward()
                self.optimiser.step()
        self._mode(training=False)
        with torch.no_grad():
            return self.task.evaluate(self.model), self._flat()

    def _mode(self, training: bool) -> None:
        """`model.train(training)`, which on a small graph would take a tenth of the epoch."""
        for module in self.modules:
            vars(module)["training"] = training

    def _take(self, epochs: list[tuple[dict[str, Tensor], Tensor]], part: Slice, kept: dict[int, Tensor]) -> None:
        """Read a burst's metrics in one transfer."""
        values = iter(torch.stack([value for metrics, _ in epochs for value in metrics.values()]).tolist())
        scheduled = set(self.schedule)
        for names, weights in epochs:
            metrics = {name: next(values) for name in names}
            if not all(map(math.isfinite, metrics.values())):
                part.failure = why_not_a_number(self.task, self.epoch + 1)
                return
            self.epoch += 1
            former = self.record.epoch
            self.record = self.record.after(self.epoch, metrics, self.task.metric)
            part.metrics.append(metrics)
            for passed in {former, self.epoch - 1} - scheduled - {self.record.epoch}:
                kept.pop(passed, None)
            kept[self.epoch] = weights

    def _flat(self) -> Tensor:
        return torch.cat([w.flatten() for w in self.weights])

    def checkpoint(self) -> Checkpoint:
        state = {"weights": self._flat()} | {f"random.{kind}": s for kind, s in self.random.states.items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            state |= {f"adam.{index}.{name}": value for name, value in moments.items()}
        return Checkpoint(self.epoch, safetensors.torch.save(state), tuple(self.record))

    def restore(self, checkpoint: Checkpoint) -> None:
        state = safetensors.torch.load(checkpoint.state)
        self.model.load(state.pop("weights"))
        optimiser = self.optimiser.state_dict()
        for name, value in state.items():
            match name.split("."):
                case ["adam", index, moment]:
                    optimiser["state"].setdefault(int(index), {})[moment] = value
                case ["random", kind] if kind in self.random.states:
                    self.random.states[kind] = value
        self.optimiser.load_state_dict(optimiser)
        self.epoch = checkpoint.epoch
        self.record = Record(*checkpoint.record)


def train_here(run: Run, device: str, progress: Callable[[Run], None] | None = None) -> None:
    """Train a run to its end in this process. If memory runs out, it keeps its epochs so far and says so."""
    try:
        trainer = Trainer(run.graph, run.experiment, choose(device), run.scrubbable)
        while not run.stopped:
            run.add(trainer.advance(run.experiment.epochs, seconds=0.5))
            if progress:
                progress(run)
    except (MemoryError, RuntimeError) as error:
        if not out_of_memory(error):
            raise
        run.failure = OUT_OF_MEMORY
