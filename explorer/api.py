"""The public functions."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs import loading
from explorer.graphs.fitting import experiment_for
from explorer.graphs.graph import Graph
from explorer.training.run import Run


def load_graph(source: Any, *, nodes: str | os.PathLike[str] | None = None, label: str | None = None) -> Graph:
    """A gallery graph by name, a file by path, or a networkx or PyG graph."""
    return loading.load(source, nodes=nodes, label=label)


def train(
    graph: Any,
    experiment: Experiment | None = None,
    *,
    preset: str | None = None,
    device: str = "auto",
    progress: Callable[[Run], None] | None = None,
    **settings: Any,
) -> Run:
    """Train in this process. `graph` is anything that `load_graph` takes, and `settings` are Experiment's.

    If the loss turns NaN or memory runs out, the run keeps its epochs so far and says why in `failure`.
    """
    graph = load_graph(graph)
    asked = experiment.model_dump(exclude_unset=True) if experiment else {}
    run = Run(graph, experiment_for(graph, asked | settings, preset))

    from explorer.training.devices import choose, out_of_memory
    from explorer.training.trainer import OUT_OF_MEMORY, Trainer

    try:
        trainer = Trainer(graph, run.experiment, choose(device))
        while not run.stopped:
            run.add(trainer.advance(run.experiment.epochs, seconds=0.5))
            if progress:
                progress(run)
    except (MemoryError, RuntimeError) as error:
        if not out_of_memory(error):
            raise
        run.failure = OUT_OF_MEMORY
    if not run.metrics:
        raise Refusal(run.failure)
    return run


def open_run(path: str | os.PathLike[str]) -> Run:
    """The run saved in a run.zip, with its graph, settings, curves and weights. Nothing is trained."""
    from explorer.training.saved import from_file

    return from_file(Path(path))
