"""A run's model at one epoch, looking at one graph: what every analysis takes."""

from collections.abc import Collection

import numpy as np

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.inspection.builtin import AppliedRun
from explorer.inspection.seam import WHOLE, Edits, Inputs, Matrix, Offer, Trace, names, pool_names
from explorer.inspection.sources import ForeignRun, source_of
from explorer.memo import Shelf, memo, size_of
from explorer.training.run import Metrics, Run


class ModelView:
    """Views are shared between visitors: read them, and never change what they return.

    `graph`, `inputs` and `trace` are of one graph, the `member` of a collection, as the model sees it.
    `outputs` and `metrics` are of all the task's items.
    """

    def __init__(self, run: Run, epoch: int, member: int) -> None:
        source = source_of(run)
        self.run = run
        self.epoch = epoch
        self.member = member
        self.experiment = run.experiment  # for the task's settings; the model's are in `settings`
        self.info = source.info
        self.task = source.task
        self.model = source.at(epoch)
        self.graph = _member(self.task.graph, member)
        self.inputs = WHOLE if self.graph is self.task.graph else Inputs((member,))

    @property
    def settings(self) -> Experiment:
        """What a built-in model was made from. Any other has no settings, and the Refusal says so."""
        if why := self.info.why_not(Offer.RETRAINING):
            raise Refusal(why)
        return self.run.experiment

    @property
    @memo(1)
    def metrics(self) -> Metrics:
        """Training took these, unless it was somebody's own, or was on another graph."""
        if isinstance(self.run, AppliedRun | ForeignRun):
            return self.model.evaluate()
        return self.run.metrics[self.epoch]

    def record(self, keep: Collection[str], edits: "Edits | None" = None) -> Trace:
        """These values of one pass over the graph that is shown. `InspectedModel` lists their names."""
        return self.model.trace(self.inputs, keep, edits)

    @property
    @memo(1)
    def trace(self) -> Trace:
        """Each layer's output, the model's `nodes`, and the levels of its pooling."""
        pools = pool_names() if self.info.offers(Offer.CLUSTERS) else []
        return self.record([*self._outputs, *pools, "nodes"])

    @property
    @memo(1)
    def outputs(self) -> np.ndarray:
        """[items, scores]: for nodes, for `task.pairs`, or for graphs."""
        if self.experiment.task == "node" and self.inputs is WHOLE and not isinstance(self.run, ForeignRun):
            return self.node_outputs  # the same pass
        return self.model.predict()

    @property
    def node_outputs(self) -> np.ndarray:
        """[N, d], whatever the task: each node's scores, or its final embedding where nodes get no scores."""
        return self.trace["nodes"]

    def embedding(self, layer: int) -> Matrix:
        """[N, F] after this layer. Layer 0 is the input, which may be sparse."""
        return self.trace[f"layers.{layer}.output"] if layer else self.graph.x

    def all_embeddings(self) -> list[Matrix]:
        """Layers 0 to L, for every node of the collection that is not virtual."""
        trace = self.model.trace(WHOLE, self._outputs)
        return [h[self.task.own] for h in (self.task.graph.x, *(trace[name] for name in self._outputs))]

    @property
    def _outputs(self) -> list[str]:
        return names(range(1, self.info.depth + 1), "output")


@memo()
def _member(graph: Graph, index: int) -> Graph:
    return graph.member(index)


def _size(view: ModelView) -> int:
    """With every analysis that is memoised on it, and without what the run's other epochs share."""
    return size_of(view, apart=(Run, Graph, type(source_of(view.run)), type(view.task), type(view.info)))


_views: Shelf[ModelView] = Shelf(_size, spare=2, grows=True)


def view_of(run: Run, epoch: int, member: int = 0) -> ModelView:
    if isinstance(run, ForeignRun):
        return _own_view(run, epoch, member)
    return _views.once(run, (epoch, member), lambda: ModelView(run, epoch, member))


@memo(6)
def _own_view(run: ForeignRun, epoch: int, member: int) -> ModelView:
    """Few are kept: the memory is that of somebody's own program, and a view holds weights that the run has dropped."""
    return ModelView(run, epoch, member)
