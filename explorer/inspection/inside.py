"""The part of the seam that only a model made from settings has: its layers can be replayed one step at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from explorer.experiment import Experiment
from explorer.inspection.seam import Inputs, Matrix


@runtime_checkable
class Replayable(Protocol):
    def replay(self, inputs: Inputs, number: int, node: int, order: np.ndarray | None = None) -> "Steps":
        """What this layer does to this node. With an `order`, its messages arrive in that order."""

    def replay_all(self, inputs: Inputs, number: int) -> "Replay":
        """What this layer does to every node. It makes every message, so it is for graphs of a modest size."""

    def score_embeddings(self, nodes: np.ndarray, pairs: np.ndarray, kinds: np.ndarray | None) -> np.ndarray:
        """As `score_pairs`, from these [N, d] final embeddings."""

    def parts(self, inputs: Inputs) -> list["Part"]:
        """Every part of the model, in the order in which they run."""


@dataclass(frozen=True)
class Part:
    key: str  # a message-passing layer's is its number
    title: str
    inside: tuple[str, ...]  # what it does, in order
    shape: tuple[int, ...] = ()  # of what comes out, where that is known
    parameters: int = 0
    weights: dict[str, np.ndarray] = field(default_factory=dict)  # a matrix is [out, in], as in W h


@dataclass(frozen=True, eq=False)
class Steps:
    """The m messages that reach `node` in layer `number`, and each vector that the node then holds."""

    experiment: Experiment
    number: int
    node: int
    gives_scores: bool
    own: np.ndarray  # [F]: the node's vector going in
    sources: np.ndarray  # [m]; for an LSTM, in the order of reading
    vectors: Matrix  # [m, F]: theirs
    messages: list[Matrix]  # [m, F′] for each head
    weights: np.ndarray  # [m, H]
    scores: np.ndarray | None  # [m, H], where the layer attends
    relation: np.ndarray | None  # [m], where it reads relations
    edge_features: np.ndarray | None  # [m, D], where it reads them
    recorded: Mapping[str, np.ndarray]  # the node's row of each value that `Probe` names, and the skip's `carried`
    local: "Steps | None" = None  # of the layer that runs beside attention over all nodes
    is_local: bool = False

    @property
    def heads(self) -> int:
        return len(self.messages)

    @property
    def heads_end_to_end(self) -> bool:
        """Whether each head has its own stretch of the vectors that follow."""
        return self.heads > 1 and self.experiment.joining == "concat"

    @property
    def reduce(self) -> str:
        """How the weighted messages are combined: by sum, max or lstm. A mean is a sum with weights 1/m."""
        return "sum" if self.experiment.reduce == "mean" else self.experiment.reduce

    @property
    def concatenates(self) -> bool:
        """Whether the self message stands beside the aggregate."""
        return self.experiment.concatenates and not self.gives_scores

    @property
    def has_matrix_after(self) -> bool:
        """Whether the aggregate goes through a matrix."""
        return "gathered" in self.recorded and self.experiment.layer_spec.mapped(self.experiment) is not None

    def chain(self, head: int = 0) -> dict[str, np.ndarray]:
        """The vectors from the aggregate on, in order. `mapped` joins the heads or applies a matrix."""
        found = self.recorded
        chain = {}
        if "aggregate" in found:
            chain["aggregate"] = found.get("gathered", found["aggregate"]).reshape(self.heads, -1)[head]
            if self.heads > 1 or self.has_matrix_after:
                chain["mapped"] = found["aggregate"]
        later = ["self", "bias"]
        if self.experiment.layer_spec.finish(self.experiment, self.gives_scores):
            later += ["summed", "combined"]
        elif not self.gives_scores:
            later.append("summed")
        later += ["norm", "activation", "gate", "carried", "output"]
        return chain | {name: found[name] for name in later if name in found}

    def shares(self, head: int = 0) -> np.ndarray:
        """[m], summing to 1: each message's part by its weighted length, or for max by the entries that it wins."""
        sent = self.messages[head].astype(np.float64)
        if self.reduce == "max":
            entries = sparse.coo_array(sent)
            wins = entries.data == self.chain(head)["aggregate"][entries.col]
            size = np.bincount(entries.row[wins], minlength=len(self.sources)).astype(float)
        else:
            size = np.sqrt((sent * sent).sum(axis=1)) * self.weights[:, head]
        return size / (size.sum() or 1)

    def largest(self, most: int, head: int = 0, relation: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The messages to show, in a steady order, and the rest. An LSTM shows those that it reads last."""
        count = len(self.sources)
        size = np.arange(count) if self.reduce == "lstm" else self.shares(head)
        if relation is not None and self.relation is not None:
            size = size + 2 * (self.relation == relation)
        ranked = np.argsort(-size, kind="stable")
        shown, rest = map(np.sort, np.split(ranked, [most if count <= most else most - 1]))
        return shown if self.relation is None else shown[np.argsort(self.relation[shown], kind="stable")], rest

    def together(self, index: np.ndarray, head: int = 0) -> np.ndarray:
        """What these messages give between them: their weighted sum, or their max."""
        sent = self.messages[head][index].astype(np.float64)
        return flat(sent.max(axis=0)) if self.reduce == "max" else sent.T @ self.weights[index, head]

    def by_relation(self) -> dict[int, np.ndarray]:
        """Each relation's part of the aggregate."""
        present = [] if self.relation is None else np.unique(self.relation).tolist()
        return {r: self.together(np.flatnonzero(self.relation == r)) for r in present}


@dataclass(frozen=True, eq=False)
class Replay:
    """`Steps` for all N nodes at once. The M messages are sorted by the node that hears them."""

    experiment: Experiment
    number: int
    gives_scores: bool
    inputs: Matrix  # [N, F]
    starts: np.ndarray  # [N + 1]: node v hears the messages from starts[v] up to starts[v + 1]
    sources: np.ndarray  # [M]
    messages: np.ndarray | None  # [M, H, F′]; None where each is its source's input
    weights: np.ndarray
    scores: np.ndarray | None
    relation: np.ndarray | None
    edge_features: np.ndarray | None
    recorded: Mapping[str, Matrix]  # each [N, …]
    bias: np.ndarray
    local: "Replay | None" = None
    is_local: bool = False

    def vectors(self, name: str, head: int) -> Matrix:
        """[N, F]: this vector of `Steps.chain` for every node. The bias has one row."""
        if name == "bias":
            return self.bias[None]
        if name != "aggregate":
            return self.recorded["aggregate" if name == "mapped" else name]
        gathered = self.recorded.get("gathered", self.recorded["aggregate"])
        if not isinstance(gathered, np.ndarray):
            return gathered
        return gathered.reshape(len(gathered), self.weights.shape[1], -1)[:, head]

    def at(self, node: int) -> Steps:
        """Rows are copied, as a view would keep its whole matrix alive."""
        mine = np.arange(*self.starts[node : node + 2])
        vectors = self.inputs[self.sources[mine]]
        return Steps(
            self.experiment,
            self.number,
            node,
            self.gives_scores,
            own=flat(self.inputs[[node]]),
            sources=self.sources[mine],
            vectors=vectors,
            messages=[vectors] if self.messages is None else list(self.messages[mine].swapaxes(0, 1)),
            weights=self.weights[mine],
            scores=None if self.scores is None else self.scores[mine],
            relation=None if self.relation is None else self.relation[mine],
            edge_features=None if self.edge_features is None else self.edge_features[mine],
            recorded={name: flat(rows[[node]]) for name, rows in self.recorded.items()} | {"bias": self.bias},
            local=self.local.at(node) if self.local else None,
            is_local=self.is_local,
        )


def flat(row: Any) -> np.ndarray:
    return (row.toarray() if sparse.issparse(row) else row).ravel()
