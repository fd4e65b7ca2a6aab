"""Say why a loss is not a number: the size of the graph's own values, the model, or the steps of training."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from explorer.training.tasks import Task

HUGE = 1e9  # float32 ends at 3e38, which the square of a product of two such numbers reaches


def why_not_a_number(task: Task, epoch: int) -> str:
    start = f"The loss stopped being a number at epoch {epoch}" if epoch else "The loss overflows before any training"
    size, what = max((float(np.nanmax(np.abs(values), initial=0)), what) for what, values in _values(task))
    if size >= HUGE:
        return f"{start}: the {what} reach {size:.3g}, too large to compute with. Scale them down, or take logarithms."
    if not epoch:
        return f"{start}: values grow with every layer. Lower the depth, or add a norm."
    return f"{start}. Lower the learning rate or the depth, or add a norm."


def _values(task: Task) -> Iterator[tuple[str, np.ndarray]]:
    """The graph's numbers that this model reads."""
    graph = task.graph
    experiment = task.experiment
    yield "features", graph.x.data if isinstance(graph.x, sparse.csr_array) else graph.x
    if graph.weights is not None and (experiment.uses_weights or experiment.has_clusters):
        yield "edge weights", graph.weights
    if task.labels and not task.labels.classes:
        yield "labels", task.labels.values
