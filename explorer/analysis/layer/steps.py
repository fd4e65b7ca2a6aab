"""What one layer does to one node, read from the model's own forward pass."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from explorer.analysis.view import ModelView
from explorer.experiment import Experiment
from explorer.memo import memo
from explorer.nn.probe import Edits, Probe
from explorer.nn.sparse import Rows, SparseMatrix
from explorer.nn.wiring import Batch

Matrix: TypeAlias = np.ndarray | sparse.csr_array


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
    relation: np.ndarray | None  # [m], for R-GCN
    recorded: Mapping[str, np.ndarray]  # the node's row of each value that `Probe` names, and the skip's `carried`

    @property
    def heads(self) -> int:
        return len(self.messages)

    @property
    def reduce(self) -> str:
        """How the weighted messages are combined: by sum, max or lstm. A mean is a sum with weights 1/m."""
        return "sum" if self.experiment.reduce == "mean" else self.experiment.reduce

    @property
    def concatenates(self) -> bool:
        """Whether the self message stands beside the aggregate."""
        return self.experiment.concatenates and not self.gives_scores

    def chain(self, head: int = 0) -> dict[str, np.ndarray]:
        """The vectors from the aggregate on, in order. `mapped` joins the heads or applies GraphSAGE's A."""
        found, chain = self.recorded, {}
        if "aggregate" in found:
            chain["aggregate"] = found.get("gathered", found["aggregate"]).reshape(self.heads, -1)[head]
            if self.heads > 1 or ("gathered" in found and self.scores is None):
                chain["mapped"] = found["aggregate"]
        finishes = self.experiment.layer_spec.finish(self.experiment, self.gives_scores) is not None
        later = ["self", "bias", *["summed"] * (finishes or not self.gives_scores), *["combined"] * finishes]
        later += ["norm", "activation", "gate", "carried", "output"]
        return chain | {name: found[name] for name in later if name in found}

    def shares(self, head: int = 0) -> np.ndarray:
        """[m], summing to 1: each message's part by its weighted length, or for max by the entries that it wins."""
        sent = sparse.csr_array(self.messages[head]).astype(np.float64)
        if self.reduce == "max":
            entries = sent.tocoo()
            wins = entries.data == self.chain(head)["aggregate"][entries.col]
            size = np.bincount(entries.row[wins], minlength=len(self.sources)).astype(float)
        else:
            size = np.sqrt(sent.multiply(sent).sum(axis=1)) * self.weights[:, head]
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
        sent = self.messages[head][index]
        return flat(sent.max(axis=0)) if self.reduce == "max" else sent.T @ self.weights[index, head]

    def by_relation(self) -> dict[int, np.ndarray]:
        """Each relation's part of the aggregate."""
        present = [] if self.relation is None else np.unique(self.relation).tolist()
        return {r: self.together(np.flatnonzero(self.relation == r)) for r in present}


def flat(row: Any) -> np.ndarray:
    return (row.toarray() if sparse.issparse(row) else row).ravel()


def layer_pass(model: Any, batch: Batch, number: int) -> dict[str, Tensor]:
    """The fused pass, with what goes into and comes out of this layer."""
    wanted = ("before", f"layers.{number}.", f"layers.{number - 1}.output", "output")
    probe = Probe(readable=False, keep=lambda name: name.startswith(wanted))
    with torch.no_grad():
        model(batch, probe)
    return probe.trace


def record(
    model: Any, batch: Batch, number: int, node: int, trace: Mapping[str, Tensor], edits: Edits | None = None
) -> Steps:
    """Run the layer's readable route on the edges that matter to this node, beside the whole pass in `trace`."""
    block, wiring, prefix = model.stack.blocks[number - 1], batch.wiring, f"layers.{number}."
    experiment, first = block.experiment, trace.get("before", batch.x)
    h = trace.get(f"layers.{number - 1}.output", first)
    kept = wiring.target == node
    if experiment.layer_spec.reads_degrees:
        kept |= torch.isin(wiring.target, wiring.source[kept])
    probe = Probe(edits=edits or {}, keep=lambda name: True)
    with torch.no_grad():
        probe("combined", block.layer(h, wiring.select(kept), probe))
    inner = {name: value.numpy() for name, value in probe.trace.items()}

    edges = inner.get("edges", np.zeros((2, 0), dtype=np.int64))
    mine = np.flatnonzero(edges[1] == node)
    vectors, own = _rows(h, edges[0, mine]), flat(_rows(h, np.array([node])))
    values: dict[str, np.ndarray] = {
        name: inner[name][node] for name in ("gathered", "aggregate", "self", "summed", "combined") if name in inner
    }
    values["bias"] = inner["bias"]
    for name in ("norm", "activation", "gate", "output"):
        if prefix + name in trace:
            values[name] = trace[prefix + name][node].numpy()
    if experiment.skip in ("residual", "gated", "initial") and not block.gives_scores:
        values["carried"] = flat(_rows(first, np.array([node]))) if experiment.skip == "initial" else own
    if "gathered.cells" in inner:
        (row, column), values["gathered"] = inner["gathered.cells"], np.zeros_like(own)
        values["gathered"][column[row == node]] = inner["gathered.values"][row == node]

    messages = list(inner["messages"][mine].swapaxes(0, 1)) if "messages" in inner else [vectors]
    weights = inner.get("weights", np.zeros((0, 1)))[mine]
    scores, relation = (inner[name][mine] if name in inner else None for name in ("scores", "relation"))
    values = {name: value.copy() for name, value in values.items()}  # a row would keep its whole matrix alive
    return Steps(
        experiment,
        number,
        node,
        block.gives_scores,
        own,
        edges[0, mine],
        vectors,
        messages,
        weights,
        scores,
        relation,
        values,
    )


def _rows(h: Rows, nodes: np.ndarray) -> Matrix:
    if not isinstance(h, SparseMatrix):
        return h.numpy()[nodes]
    entry, owner = h.pattern.entries_of(torch.as_tensor(nodes, device=h.values.device))
    cells = owner.numpy(), h.pattern.col[entry].numpy()
    return sparse.csr_array((h.values[entry].numpy(), cells), shape=(len(nodes), h.shape[1]))


@memo(1)
def trace_of(view: ModelView, number: int) -> dict[str, Tensor]:
    with view.network() as model:
        return layer_pass(model, view.batch, number)


@memo(4)
def steps_of(view: ModelView, number: int, node: int) -> Steps:
    with view.network() as model:
        return record(model, view.batch, number, node, trace_of(view, number))
