"""The public functions."""

import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.files import write_whole
from explorer.graphs import loading
from explorer.graphs.fitting import experiment_for
from explorer.graphs.graph import Graph
from explorer.training import saved
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.notebook import Shown


class TrainedRun(Run):
    """A run that a notebook shows as the app's Playground, with a slider over its epochs."""

    def show(self, page: str = "playground", *, epoch: int | None = None, node: str | None = None) -> "Shown":
        """A page of the app, for a notebook to display or to `save`: at one epoch, or else with a slider."""
        from explorer.app.notebook import shown

        return shown(self, page, epoch, node)

    def figures(self, page: str = "playground", *, epoch: int | None = None, node: str | None = None) -> dict[str, Any]:
        """That page's Plotly figures by name, at the best epoch unless another is given."""
        from explorer.app.notebook import figures

        return figures(self, page, self.best if epoch is None else epoch, node)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run.zip, which the app and `open_run` open."""
        write_whole(path, saved.to_bytes(self))

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()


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
) -> TrainedRun:
    """Train in this process. `graph` is anything that `load_graph` takes, and `settings` are Experiment's.

    If the loss turns NaN or memory runs out, the run keeps its epochs so far and says why in `failure`.
    """
    graph = load_graph(graph)
    asked = experiment.model_dump(exclude_unset=True) if experiment else {}
    run = TrainedRun(graph, experiment_for(graph, asked | settings, preset))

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


def open_run(path: str | os.PathLike[str]) -> TrainedRun:
    """The run saved in a run.zip, with its graph, settings, curves and weights. Nothing is trained."""
    run = saved.from_file(Path(path))
    return TrainedRun(**{item.name: getattr(run, item.name) for item in fields(run)})
