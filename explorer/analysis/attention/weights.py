"""One layer's weights on its messages, read through the seam, and the measures that sum them up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy
from torch import Tensor

from explorer.analysis.view import ModelView
from explorer.graphs.graph import Graph
from explorer.inspection.seam import WHOLE, Edits, Inputs, Offer, names
from explorer.inspection.sources import ForeignRun
from explorer.memo import Shelf, memo

Head = tuple[int, int]  # a layer and one of its heads, both from 1
MANY = 2_000  # listeners
LARGE = 200_000  # edges


@dataclass(frozen=True, eq=False)
class Attention:
    """One layer's weights on its M messages. A layer without attention has one fixed head, and no scores.

    The messages that compete for weight form a group: those to one listener, or to one listener along one relation.
    """

    source: np.ndarray  # [M]
    target: np.ndarray  # [M]
    weights: np.ndarray  # [M, H]
    scores: np.ndarray | None  # [M, H], before the softmax
    relation: np.ndarray | None = None  # [M], only where the weights sum to 1 within each relation
    is_global: bool = False  # every node of a graph hears every other

    @property
    def heads(self) -> int:
        return self.weights.shape[1]

    @cached_property
    def group(self) -> np.ndarray:
        """[M]: each message's group."""
        if self.relation is None:
            return self.target
        return np.unique([self.target, self.relation], axis=1, return_inverse=True)[1].ravel()

    @cached_property
    def senders(self) -> np.ndarray:
        """[M]: the size of each message's group."""
        return np.bincount(self.group)[self.group]

    @cached_property
    def has_loops(self) -> bool:
        return bool((self.source == self.target).any())

    @cached_property
    def signed(self) -> bool:
        return bool((self.weights < 0).any())

    @cached_property
    def sums_to_one(self) -> bool:
        """Whether each group's weights do, in every head that is not switched off."""
        totals = self.totals(self.weights)
        return not self.signed and bool(((abs(totals - 1) < 1e-3) | (totals == 0)).all())

    @cached_property
    def shares(self) -> np.ndarray:
        """[M, H]: each weight's size over its group's total."""
        if self.sums_to_one:
            return self.weights
        sizes = abs(self.weights)
        return sizes / np.maximum(self.totals(sizes)[self.group], 1e-30)

    @cached_property
    def relative(self) -> np.ndarray:
        """[M, H]: each share over the even one."""
        return self.shares * self.senders[:, None].astype(np.float32)

    @cached_property
    def entropy(self) -> np.ndarray:
        """[H]: the mean of −Σ α ln α / ln(senders) over groups of two or more. Even attention has 1."""
        if not (self.senders > 1).any():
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

    def totals(self, values: np.ndarray) -> np.ndarray:
        """[M, …] values, summed for each group."""
        return self._members @ values

    def share(self, chosen: np.ndarray, among: np.ndarray) -> np.ndarray | None:
        """[H + 1]: the share of a listener's weight on the messages `among` that goes to the `chosen` ones.

        There is one value for each head, and a last one for even attention. Each is the mean over the listeners
        that have two such messages or more. None if there are no such listeners.
        """
        has_choice = self.totals(among) > 1
        if not has_choice.any():
            return None
        weights = np.column_stack([self.shares, np.ones(len(among))]) * among[:, None]
        shares = self.totals(weights * chosen[:, None]) / np.maximum(self.totals(weights), 1e-30)
        return shares[has_choice].mean(axis=0)

    def to(self, listeners: np.ndarray | int) -> np.ndarray:
        """The messages to one listener or several, ascending. For a few, it takes no longer on a large graph."""
        if np.size(listeners) > MANY:
            return np.flatnonzero(np.isin(self.target, listeners))
        order, starts = self._by_listener
        known = (node for node in np.atleast_1d(listeners).tolist() if node + 1 < len(starts))
        return np.sort(np.concatenate([order[:0], *(order[starts[node] : starts[node + 1]] for node in known)]))

    def heard_by(self, node: int, most: int) -> np.ndarray:
        """The messages to a node, ordered by sender, with its own last. Keeps the `most` that any head weighs most."""
        messages = self.to(node)
        strength = np.where(self.source[messages] == node, np.inf, abs(self.weights[messages]).max(axis=1))
        messages = np.sort(messages[np.argsort(-strength, kind="stable")[:most]])
        return messages[np.lexsort((self.source[messages], self.source[messages] == node))]

    def only(self, messages: np.ndarray) -> "Attention":
        """These messages, given as a mask or by number. Keep or drop all of a listener's together."""
        arrays = {name: getattr(self, name) for name in ("source", "target", "weights", "scores", "relation")}
        return replace(self, **{name: array[messages] for name, array in arrays.items() if array is not None})

    @cached_property
    def _by_listener(self) -> tuple[np.ndarray, np.ndarray]:
        """The messages in the order of their listeners, and where each listener's begin."""
        return np.argsort(self.target, kind="stable"), np.append(0, np.bincount(self.target).cumsum())

    @cached_property
    def _members(self) -> sparse.csc_array:
        """[groups, M]: row g marks the messages of group g."""
        count = len(self.group)
        shape = self.group.max(initial=0) + 1, count
        return sparse.csc_array((np.ones(count, dtype=np.float32), self.group, np.arange(count + 1)), shape=shape)

    def _mean(self, terms: np.ndarray) -> np.ndarray:
        """[M, H] terms, summed for each group of two or more, and averaged over those."""
        return (self.senders > 1) @ terms.astype(np.float64) / max((np.bincount(self.group) > 1).sum(), 1)


@memo(1)
def edge_of(attention: Attention, graph: Graph) -> np.ndarray:
    """[M]: the graph's edge that each message runs along, or −1. Parallel edges are matched in their order."""
    (source, target), edge = graph.arcs
    if not len(edge):
        return np.full(len(attention.source), -1)
    known = target * graph.num_nodes + source
    asked = attention.target * graph.num_nodes + attention.source
    at = np.searchsorted(known, asked)
    if (known[1:] == known[:-1]).any():
        repeat = pd.Series(asked).groupby(asked).cumcount().to_numpy()
        at = np.minimum(at + repeat, np.searchsorted(known, asked, side="right") - 1)
    at = np.clip(at, 0, len(known) - 1)
    return np.where(known[at] == asked, edge[at], -1)


@memo(1)
def planted(attention: Attention, graph: Graph) -> np.ndarray:
    """[M]: which messages run along the edges that attention should find."""
    if graph.planted_edges is None:
        return np.zeros(len(attention.source), dtype=bool)
    return np.append(graph.planted_edges, False)[edge_of(attention, graph)]


@memo(3)
def share_to(attention: Attention, graph: Graph, whom: str) -> np.ndarray | None:
    """[H + 1], as `Attention.share`: to "self", to the same "class", or to the "planted" sender."""
    source, target = attention.source, attention.target
    if whom == "self":
        return attention.share(source == target, np.isin(target, target[source == target]))
    if whom == "planted":
        marked = planted(attention, graph)
        return attention.share(marked, np.isin(target, target[marked])) if marked.any() else None
    labels = graph.node_labels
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


UNEDITED = Changes()
_FIXED: Shelf[dict[int, Attention]] = Shelf(spare=1, grows=True)


def _zeroed(heads: list[int], values: Tensor) -> Tensor:
    values = values.clone()
    values[:, heads] = 0
    return values


def layers_with(view: ModelView, offer: Offer) -> tuple[int, ...]:
    return tuple(layer.number for layer in view.info.layers if offer in layer.offers)


def heads_of(view: ModelView, offer: Offer = Offer.ATTENTION) -> tuple[Head, ...]:
    """Every head that attends. With MESSAGES, also the one fixed head of each layer that does not."""
    return tuple(
        (layer, head + 1) for layer in layers_with(view, offer) for head in range(view.info.layer(layer).heads)
    )


def record(
    view: ModelView, inputs: Inputs, graph: Graph, changes: Changes, layers: tuple[int, ...]
) -> dict[int, Attention]:
    """The weights of these layers, from one pass over `inputs`. `graph` is the graph that those describe.

    A built-in model without attention has the same weights at every epoch, so one pass serves its whole run.
    """
    if changes or view.info.offers(Offer.ATTENTION) or isinstance(view.run, ForeignRun):
        return _pass(view, inputs, graph, changes, layers)
    return _FIXED.once(view.run, (inputs.members, layers), lambda: _pass(view, inputs, graph, changes, layers))


def _pass(
    view: ModelView, inputs: Inputs, graph: Graph, changes: Changes, layers: tuple[int, ...]
) -> dict[int, Attention]:
    if not layers:
        return {}
    trace = view.model.trace(inputs, names(layers, "edges", "weights", "scores"), changes.edits())
    pairs = (np.diff(graph.starts) ** 2).sum()
    found = {}
    for layer in layers:
        edges, weights, scores = map(trace.get, names([layer], "edges", "weights", "scores"))
        if edges is None or weights is None:  # in this graph the layer sends nothing
            edges = np.zeros((2, 0), dtype=np.int64)
            weights = np.zeros((0, view.info.layer(layer).heads), dtype=np.float32)
        is_global = view.info.layer(layer).sees_all and scores is not None and len(weights) == pairs
        found[layer] = _by_relation(Attention(edges[0], edges[1], weights, scores, is_global=is_global), graph)
    return found


def _by_relation(attention: Attention, graph: Graph) -> Attention:
    """The same weights grouped by relation, if that is how they sum to 1."""
    if attention.scores is None or graph.relations is None or attention.sums_to_one:
        return attention
    grouped = replace(attention, relation=np.append(graph.relations.values, -1)[edge_of(attention, graph)])
    return grouped if grouped.sums_to_one else attention


def by_layer(
    view: ModelView, changes: Changes = UNEDITED, layers: tuple[int, ...] | None = None
) -> dict[int, Attention]:
    """The weights of these layers, or of all that pass messages, on the graph that is shown."""
    layers = layers or layers_with(view, Offer.MESSAGES)
    return {layer: _recorded(view, changes, block_of(view, layer))[layer] for layer in layers}


@memo(64)
def block_of(view: ModelView, layer: int) -> tuple[int, ...]:
    """The layers that one pass records together with this one, whoever asks, so that none is recorded twice.

    They are the first four, or two of a large graph. Each later block is as long as all before it.
    """
    layers = layers_with(view, Offer.MESSAGES)
    if layer not in layers:
        return (layer,)
    first = 2 if view.graph.num_edges > LARGE else 4
    end = max(first, 2 ** layers.index(layer).bit_length())
    return layers[:end] if end == first else layers[end // 2 : end]


@memo(8)
def _recorded(view: ModelView, changes: Changes, block: tuple[int, ...]) -> dict[int, Attention]:
    return record(view, view.inputs, view.graph, changes, block)


def tables(view: ModelView) -> dict[str, pd.DataFrame]:
    """`attention.csv`: the layers that attend, on every graph of a collection."""
    if not view.info.offers(Offer.ATTENTION):
        return {}
    graph = view.task.graph
    layers = record(view, WHOLE, graph, UNEDITED, layers_with(view, Offer.ATTENTION))
    return {"attention.csv": weights_table(graph, layers, heads_of(view))}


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

    return pd.concat([rows(*head) for head in heads], ignore_index=True)
