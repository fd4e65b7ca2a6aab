"""All that a lens may ask of a model. A lens asks what a model offers, never what it is called."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np
from scipy import sparse

from explorer.graphs.graph import Graph
from explorer.training.run import Metrics

if TYPE_CHECKING:
    from torch import Tensor

    from explorer.training.tasks import Task

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Trace: TypeAlias = dict[str, np.ndarray]
Edits: TypeAlias = "Mapping[str, Callable[[Tensor], Tensor]]"  # by name: a function from a value to its replacement


class Offer(StrEnum):
    """Something that not every model can show or do."""

    MESSAGES = "messages"  # who sends to whom, and with what weight
    VECTORS = "vectors"  # the numbers in each message
    ATTENTION = "attention"  # weights that it learns
    CLUSTERS = "clusters"  # soft assignments of nodes to clusters
    GRADIENTS = "gradients"  # of its output, by the features
    EDITS = "edits"  # it can run again with a value or a feature replaced
    CUTS = "cuts"  # it can run again without some edges
    PAIRS = "pairs"  # it can score any pair of nodes
    RETRAINING = "retraining"  # it is made from settings, so it can be trained again with others


@dataclass(frozen=True)
class LayerInfo:
    number: int  # from 1, in the order in which the layers run
    name: str  # its place in the model, such as "convs.0"
    kind: str  # what people call it, such as "GATConv"; for display only
    width: int  # of its output
    heads: int = 1
    hops: int = 0  # how far upstream its output sees, counting the layers before it
    sees_all: bool = False  # every node of the graph reaches its output, with or without a path
    offers: frozenset[Offer] = frozenset()  # of MESSAGES, VECTORS and ATTENTION

    @property
    def attends(self) -> bool:
        return Offer.ATTENTION in self.offers


@dataclass(frozen=True)
class ModelInfo:
    """What is the same at every epoch."""

    name: str
    layers: tuple[LayerInfo, ...]
    hops: int  # how far upstream the output sees
    sees_all: bool = False
    lacks: Mapping[Offer, str] = field(default_factory=dict)  # what it does not offer, with a sentence on why
    notes: tuple[str, ...] = ()  # each assumption made about the model and its data
    shared_nodes: int = 0  # that the data puts in more than one of training, validation and test

    @property
    def depth(self) -> int:
        return len(self.layers)

    def layer(self, number: int) -> LayerInfo:
        return self.layers[number - 1]

    def offers(self, *needs: Offer) -> bool:
        return not self.why_not(*needs)

    def why_not(self, *needs: Offer) -> str:
        """Why the first of these that is missing is so. Empty if the model offers them all."""
        return next((self.lacks[need] for need in needs if need in self.lacks), "")


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a pass reads. Nodes and edges are numbered as in the chosen graphs, put side by side."""

    members: tuple[int, ...] | None = None  # which graphs of a collection, in ascending order; None is all
    cut: Collection[int] = ()  # edges to leave out, both ways if they are undirected
    x: Matrix | None = None  # [N, F], in place of the features

    @property
    def changed(self) -> bool:
        return len(self.cut) > 0 or self.x is not None


WHOLE = Inputs()


def graph_of(graph: Graph, members: Sequence[int] | None) -> Graph:
    """These graphs of a collection, side by side."""
    if members is None or graph.graph_of is None:
        return graph
    return graph.subgraph(np.flatnonzero(np.isin(graph.graph_of, members)))


class Slopes(NamedTuple):
    """One number read from the scores of each of B masked passes, and its derivatives by the masks."""

    value: np.ndarray  # [B]
    edges: np.ndarray | None  # [B, E]; None if the model has no gradient by its edges
    features: np.ndarray | None  # [B, F]; None if it has none by its features, or they had no mask


class LocalModel(Protocol):
    """One prediction, as a function of the edges and features that it depends on."""

    @property
    def edges(self) -> np.ndarray:
        """[E] edges that can change it, nearest first. They are numbered as in the graph that holds the item."""

    @property
    def complete(self) -> bool:
        """False if there are too many such edges, so that `edges` holds only the nearest."""

    @property
    def scores(self) -> np.ndarray:
        """[C], as `predict` gives them."""

    def without(self, cuts: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
        """[B, C]: for each cut, the scores of a fresh pass without those edges. A cut holds positions in `edges`."""

    def slopes(self, read: "Callable[[Tensor], Tensor]", edges: np.ndarray, features: np.ndarray | None) -> Slopes:
        """B passes, with the messages along each edge and each feature column multiplied by these masks.

        The masks are [B, E] and [B, F]. `read` turns [B, C] scores into [B] numbers.
        """

    def with_random_weights(self) -> "LocalModel":
        """The same edges and layers, with weights that have learnt nothing. They are the same on every call."""


class InspectedModel(Protocol):
    """A model with the weights of one epoch, in eval mode.

    The values of a pass have names. Layer l has these, under `layers.l.`:

        edges [2, M], weights [M, H]    with MESSAGES
        messages or sent [M, H, F]      with VECTORS: before or after their weights are applied
        scores [M, H]                   with ATTENTION: the weights before the softmax
        output [N, F]                   always
        activation [N, F]               where a non-linearity follows the layer

    The model has `nodes` [N, d], the last thing that it holds for each node: scores, or else an embedding.
    With CLUSTERS, level k has `pool.k.assignment`, [N, K] or later [B, K, K′], and `pool.k.adjacency` [B, K, K].
    A source may name more. A name that a model does not have is left out of the trace.
    """

    def trace(self, inputs: Inputs, keep: Collection[str], edits: "Edits | None" = None) -> Trace:
        """The values named in `keep`, from one pass."""

    def predict(self, inputs: Inputs = WHOLE, edits: "Edits | None" = None) -> np.ndarray:
        """[items, C] for the task's nodes, pairs or graphs: a logit for each class, or one number."""

    def evaluate(self, edits: "Edits | None" = None) -> Metrics:
        """`train`, `val` and `test` scores and their losses, for the splits that exist."""

    def score_pairs(self, pairs: np.ndarray, kinds: np.ndarray | None = None, inputs: Inputs = WHOLE) -> np.ndarray:
        """[P, C] for [2, P] pairs of nodes, as `predict` scores the task's own. It needs PAIRS."""

    def gradients(self, inputs: Inputs, node: int, directions: np.ndarray) -> Iterator[Matrix]:
        """For each [d] direction v, ∂(v · nodes[node]) / ∂x as [N, F]. It needs GRADIENTS.

        A sparse result holds the slopes of the non-zero features only.
        """

    def around(self, item: int) -> LocalModel:
        """The prediction for one of the task's nodes, pairs or graphs, to be run again with changes. It needs EDITS."""

    def parameters(self) -> Mapping[str, np.ndarray]:
        """The learnt numbers, by their names in the model."""


class ModelSource(Protocol):
    """Where a run's models come from. The run itself says which epochs are kept, and holds the curves."""

    @property
    def info(self) -> ModelInfo: ...

    @property
    def task(self) -> "Task": ...

    def at(self, epoch: int) -> InspectedModel: ...


def names(layers: Iterable[int], *values: str) -> list[str]:
    """The names of these values in each of these layers."""
    return [f"layers.{layer}.{value}" for layer in layers for value in values]


def pool_names(levels: Sequence[int] = range(1, 9)) -> list[str]:
    return [f"pool.{level}.{value}" for level in levels for value in ("assignment", "adjacency")]


def scored(task: "Task", predictions: np.ndarray) -> Metrics:
    """The task's metrics for these predictions; none if it has no labels."""
    import torch

    if task.labels is None:
        return {}
    return {name: float(value) for name, value in task.scorer(torch.from_numpy(predictions)).items()}
