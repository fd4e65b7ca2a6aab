"""The public functions."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from explorer.api.runs import PublicRun, RecordedRun
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs import loading
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph
from explorer.inspection import files
from explorer.inspection.sources import ForeignRun
from explorer.training.run import Run


class TrainedRun(PublicRun):
    """A run that a notebook shows as the app's Playground, with a slider over its epochs."""

    device_notes: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """Settings that had no effect, and why a GPU was not used."""
        return (*super().notes, *self.device_notes)


def load_graph(
    source: Any,
    *,
    nodes: str | os.PathLike[str] | None = None,
    label: str | None = None,
    read_as: str | None = None,
    ends: Sequence[str] | None = None,
    weight: str | None = None,
    features: Sequence[str] | None = None,
    edge_features: Sequence[str] | None = None,
    no_label: Sequence[str] | None = None,
    exact_names: bool = False,
) -> Graph:
    """A gallery graph by name, a file by path, or a networkx or PyG graph. Its `notes` say what was assumed.

    Each choice that is left out is guessed:
    `nodes` is the path of a node table, and `label` the node column or attribute to predict.
    `read_as` is the table's shape, such as "edges" or "matrix".
    `ends` are the source and the target column, and `weight` is the weight column, or "" for none.
    `features` are the node columns to use as features, and `no_label` the values that mean "no label".
    `edge_features` are the edge columns to use as features.
    With `exact_names`, names that differ only in case, spaces or dots stay apart.
    """
    return loading.load(
        source,
        nodes=nodes,
        label=label,
        read_as=read_as,
        ends=ends,
        weight=weight,
        features=features,
        edge_features=edge_features,
        no_label=no_label,
        exact_names=exact_names,
    )


def train(
    graph: Any,
    experiment: Experiment | None = None,
    *,
    preset: str | None = None,
    device: str = "auto",
    progress: Callable[[Run], None] | None = None,
    **settings: Any,
) -> TrainedRun:
    """Train in this process. `graph` is anything that `load_graph` takes, and `settings` are Experiment's.

    If the loss turns NaN or memory runs out, the run keeps its epochs so far and says why in `failure`.
    The graph's notes and the run's are logged as warnings, each once.
    """
    asked = experiment.model_dump(exclude_unset=True) if experiment else {}
    run = untrained(load_graph(graph), asked | settings, preset, device)
    for note in (*run.graph.notes, *run.notes):
        _log_once(run.graph.name, note)
    trained(run, device, progress)
    if run.experiment.repeats > 1:
        from explorer.analysis.scores.summary import train_repeats

        train_repeats(run, progress)
    return run


@lru_cache(1000)
def _log_once(graph_name: str, note: str) -> None:
    """A loop over seeds need not repeat itself."""
    logging.getLogger("explorer").warning("%s: %s", graph_name, note)


def untrained(graph: Graph, settings: dict[str, Any], preset: str | None, device: str) -> TrainedRun:
    """The first half of `train`: everything that can be refused or noted before the first epoch."""
    run = TrainedRun(graph, experiment_for(graph, settings, preset, served=False))

    from explorer.training import devices

    devices.choose(device)
    run.device_notes = devices.notes(device)
    return run


def trained(run: TrainedRun, device: str, progress: Callable[[Run], None] | None = None) -> TrainedRun:
    """The second half of `train`."""
    from explorer.training.trainer import train_here

    train_here(run, device, progress)
    if not run.metrics:
        raise Refusal(run.failure)
    return run


def open_run(path: str | os.PathLike[str]) -> PublicRun:
    """The run saved in a run.zip: a built-in model's, or a recording of your own. Nothing is trained."""
    run = files.from_file(Path(path))
    kind = RecordedRun if isinstance(run, ForeignRun) else TrainedRun
    return kind(**{item.name: getattr(run, item.name) for item in fields(run)})
