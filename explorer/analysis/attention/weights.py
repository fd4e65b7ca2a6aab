"""Whom each head listens to: one layer's weights, and the measures that sum them up."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from scipy.special import xlogy
from torch import Tensor

from explorer.analysis.view import ModelView
from explorer.experiment.model import ATTENTION
from explorer.graphs.graph import Graph
from explorer.memo import memo
from explorer.nn.probe import Edits, Probe
from explorer.nn.wiring import Batch

Head = tuple[int, int]  # a layer and one of its heads, both from 1


@dataclass(frozen=True, eq=False)
class Attention:
    """One layer's weights on its M messages. A layer without attention has one fixed head, and no scores."""

    source: np.ndarray  # [M]
    target: np.ndarray  # [M]
    weights: np.ndarray  # [M, H]
    scores: np.ndarray | None  # [M, H], before the softmax

    @property
    def heads(self) -> int:
        return self.weights.shape[1]

    @cached_property
    def senders(self) -> np.ndarray:
        """[M]: how many messages each message's listener gets."""
        return np.bincount(self.target)[self.target]

    @cached_property
    def shares(self) -> np.ndarray:
        """[M, H]: each weight over its listener's total, which for attention is 1 already."""
        if self.scores is not None:
            return self.weights
        totals = np.bincount(self.target, self.weights[:, 0])[self.target, None]
        return self.weights / np.maximum(totals, 1e-30)

    @cached_property
    def relative(self) -> np.ndarray:
        """[M, H]: each share over the even one."""
        return self.shares * self.senders[:, None].astype(np.float32)

    @cached_property
    def entropy(self) -> np.ndarray:
        """[H]: the mean of −Σ α ln α / ln(senders) over listeners that have a choice. Even attention has 1."""
        if not self._choice.any():
            return np.ones(self.heads)
        return self._mean(-xlogy(self.shares, self.shares) / np.log(np.maximum(self.senders, 2))[:, None])

    @cached_property
    def moved(self) -> np.ndarray:
        """[H]: the share of its weight that a listener would have to move to listen evenly."""
        return self._mean(abs(self.shares - 1 / self.senders[:, None])) / 2

    @cached_property
    def overlap(self) -> np.ndarray:
        """[H, H]: Σ min(α, β), the share of a listener's weight that two heads place alike."""
        return np.stack([1 - self._mean(abs(self.shares - head[:, None])) / 2 for head in self.shares.T])

    def share(self, chosen: np.ndarray, among: np.ndarray) -> np.ndarray | None:
        """[H + 1]: the share of a listener's weight on the messages `among` that goes to the `chosen` ones.

        There is one value for each head, and a last one for even attention. Each is the mean over the listeners
        that have two such messages or more. None if there are no such listeners.
        """
        among = np.flatnonzero(among)
        among = among[np.bincount(self.target[among])[self.target[among]] > 1]
        if not len(among):
            return None
        listener = np.unique(self.target[among], return_inverse=True)[1]
        add = sparse.csr_array((np.ones(len(among)), (listener, np.arange(len(among)))))
        weights = np.column_stack([self.shares[among], np.ones(len(among))])
        return (add @ (weights * chosen[among, None]) / np.maximum(add @ weights, 1e-30)).mean(axis=0)

    def heard_by(self, node: int, most: int) -> np.ndarray:
        """The messages to a node, ordered by sender, with its own last. Keeps the `most` that any head weighs most."""
        messages = np.flatnonzero(self.target == node)
        strength = np.where(self.source[messages] == node, np.inf, self.weights[messages].max(axis=1))
        messages = np.sort(messages[np.argsort(-strength, kind="stable")[:most]])
        return messages[np.lexsort((self.source[messages], self.source[messages] == node))]

    @cached_property
    def _choice(self) -> np.ndarray:
        return self.senders > 1

    def _mean(self, terms: np.ndarray) -> np.ndarray:
        """[M, H] terms, summed for each listener that has a choice, and averaged over those."""
        return self._choice @ terms.astype(np.float64) / max((np.bincount(self.target) > 1).sum(), 1)


@memo(1)
def planted(attention: Attention, graph: Graph) -> np.ndarray:
    """[M]: which messages run along the edges that attention should find."""
    if graph.planted_edges is None:
        return np.zeros(len(attention.source), dtype=bool)
    (source, target), edge = graph.arcs
    keys = (target * graph.num_nodes + source)[graph.planted_edges[edge]]
    return np.isin(attention.target * graph.num_nodes + attention.source, keys)


@memo(3)
def share_to(attention: Attention, graph: Graph, whom: str) -> np.ndarray | None:
    """[H + 1], as `Attention.share`: to "self", to the same "class", or to the "planted" sender."""
    source, target, labels = attention.source, attention.target, graph.node_labels
    if whom == "self":
        return attention.share(source == target, np.isin(target, target[source == target]))
    if whom == "planted":
        marked = planted(attention, graph)
        return attention.share(marked, np.isin(target, target[marked]))
    if labels is None or not labels.classes:
        return None
    others = labels.known[source] & labels.known[target] & (source != target)
    return attention.share(labels.values[source] == labels.values[target], others)


@dataclass(frozen=True)
class Changes:
    """Heads that are switched off, and heads that are made even. No weight of the model changes."""

    off: frozenset[Head] = frozenset()
    even: frozenset[Head] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.off or self.even)

    def edits(self) -> Edits:
        """A head that is off has weights of zero. An even one has scores of zero, which the softmax makes equal."""
        return {
            f"layers.{layer}.{name}": partial(_zeroed, [head - 1 for at, head in heads if at == layer])
            for name, heads in (("weights", self.off), ("scores", self.even))
            for layer in {layer for layer, _ in heads}
        }


def _zeroed(heads: list[int], values: Tensor) -> Tensor:
    return values.index_fill(1, torch.tensor(heads, device=values.device), 0)


class _FarEnough(Exception):
    """Ends a pass once the layers that were asked for are recorded."""


def _stop(value: Tensor) -> Tensor:
    raise _FarEnough


def record(view: ModelView, batch: Batch, changes: Changes, layers: range) -> dict[int, Attention]:
    """The attention of these layers. The forward pass stops after the last of them."""
    names = {f"layers.{layer}.{name}" for layer in layers for name in ("edges", "weights", "scores")}
    probe = Probe(edits={**changes.edits(), f"layers.{layers[-1]}.combined": _stop}, keep=names.__contains__)
    with view.network() as model, torch.no_grad(), suppress(_FarEnough):
        model(batch, probe)
    trace = {name: value.numpy() for name, value in probe.trace.items()}
    return {
        layer: Attention(source, target, trace[f"layers.{layer}.weights"], trace.get(f"layers.{layer}.scores"))
        for layer in layers
        if f"layers.{layer}.weights" in trace
        for source, target in [trace[f"layers.{layer}.edges"]]
    }


@memo(2)
def by_layer(view: ModelView, changes: Changes | None = None, layers: range | None = None) -> dict[int, Attention]:
    """The attention of these layers, or of all, on the graph that is shown. Empty for an MLP."""
    return record(view, view.batch, changes or Changes(), layers or range(1, view.experiment.depth + 1))


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`attention.csv`, for a model that attends."""
    if view.experiment.layer not in ATTENTION:
        return {}
    layers = record(view, view.whole(), Changes(), range(1, view.experiment.depth + 1))
    heads = [(layer, head + 1) for layer, attention in layers.items() for head in range(attention.heads)]
    return {"attention.csv": weights_table(view.task.graph, layers, heads)}


def weights_table(graph: Graph, layers: Mapping[int, Attention], heads: Iterable[Head]) -> pd.DataFrame:
    """The weight that each of these heads gives to every message."""

    def rows(layer: int, head: int) -> pd.DataFrame:
        attention = layers[layer]
        columns = {
            "layer": layer,
            "head": head,
            "source": graph.ids[attention.source],
            "target": graph.ids[attention.target],
            "weight": attention.weights[:, head - 1],
            "source_name": graph.captions[attention.source],
            "target_name": graph.captions[attention.target],
        }
        return pd.DataFrame(columns)

    return pd.concat([rows(*head) for head in heads])
