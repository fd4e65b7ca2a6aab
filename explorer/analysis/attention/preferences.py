"""What each head prefers: itself, a class, a degree, a feature of the sender, a kind of edge, or a distance.

Entropy is a mean over all senders, so it hides a strong preference for a few. Here each trait is tested alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from explorer.analysis.attention.distances import hops
from explorer.analysis.attention.weights import Attention, edge_of
from explorer.graphs.graph import Graph, Labels
from explorer.memo import memo

CLEAR_ODDS = 2  # a clear preference doubles or halves the odds that weight goes to the trait,
CLEAR_SHIFT = 0.05  # shifts this much of a listener's weight,
CLEAR_LISTENERS = 0.1  # and is a choice that this share of the listeners have
FEWEST = 3  # listeners, and different senders: fewer make an anecdote
MOST_MESSAGES = 200_000  # past this, a sample of the listeners is read


@dataclass(frozen=True, eq=False)
class Trait:
    """Something that some messages have."""

    kind: str  # self, class, degree, feature, edge or distance
    name: str  # to follow "prefers"
    messages: np.ndarray  # [M] bool
    opposite: str = ""  # the name of the other messages, if they have one


@dataclass(frozen=True)
class Preference:
    kind: str
    name: str
    share: float  # of the weight, at the listeners that hear senders both with and without the trait
    even: float  # what even attention would give
    shifted: float  # the share of all listeners' weight that this moves

    @property
    def times(self) -> float:
        return self.share / self.even

    @property
    def verb(self) -> str:
        return "prefers" if self.share > self.even else "avoids"

    def __str__(self) -> str:
        return f"{self.verb} {self.name}"


def preferences(attention: Attention, graph: Graph) -> list[Preference | None]:
    """For each head, the clear preference that moves the most weight, if it has any."""
    attention = _sampled(attention)
    if not (attention.senders > 1).any():
        return [None] * attention.heads
    own = attention.source == attention.target
    everyone = _Contest(attention, np.ones(len(own), dtype=bool))
    others = _Contest(attention, ~own)  # so that a head's liking for itself is not taken for one for its own class
    found = list(everyone.clear(Trait("self", "itself", own)))
    for trait in _traits(attention, graph, others):
        found += others.clear(trait)

    def strength(preference: Preference) -> float:
        """Of two ways to say the same thing, the one with "prefers" wins."""
        return round(preference.shifted, 5) * (1 if preference.share > preference.even else 0.9)

    return [
        max((preference for head, preference in found if head == column), key=strength, default=None)
        for column in range(attention.heads)
    ]


class _Contest:
    """How each listener shares out the weight that it gives to the messages `among`."""

    def __init__(self, attention: Attention, among: np.ndarray) -> None:
        self.attention = attention
        self.among = among
        self.sizes = attention.totals(among)  # [groups]
        self.listeners = int((self.sizes > 1).sum())
        shares = np.nan_to_num(attention.shares) * among[:, None]
        self.totals = attention.totals(shares).astype(np.float64)  # [groups, H]
        even = (self.totals / np.maximum(self.sizes, 1)[:, None])[attention.group] * among[:, None]
        self.excess = shares - even  # [M, H]

    def above_average(self, values: np.ndarray) -> np.ndarray:
        """[M]: the messages whose value is above their listener's mean."""
        mean = self.attention.totals(values * self.among) / np.maximum(self.sizes, 1)
        return values > mean[self.attention.group] * (1 + 1e-6)

    def clear(self, trait: Trait) -> Iterator[tuple[int, Preference]]:
        """Each head, from 0, that clearly prefers or avoids the trait."""
        marked = trait.messages & self.among
        shift = marked @ self.excess  # [H]
        if abs(shift).max() < CLEAR_SHIFT * CLEAR_LISTENERS * self.listeners:
            return
        counts = self.attention.totals(marked)
        has_choice = (counts > 0) & (counts < self.sizes)
        choosers = has_choice.sum()
        senders = np.count_nonzero(np.bincount(self.attention.source[marked]))
        if choosers < max(FEWEST, CLEAR_LISTENERS * self.listeners) or senders < FEWEST:
            return
        totals = self.totals[has_choice]
        for head in map(int, np.flatnonzero(abs(shift) >= CLEAR_SHIFT * choosers)):
            total = totals[:, head].sum()
            even = float((counts[has_choice] / self.sizes[has_choice]) @ totals[:, head] / total)
            share = float(np.clip(even + shift[head] / total, 0, 1))
            odds = share * (1 - even), even * (1 - share)
            if max(odds) < CLEAR_ODDS * min(odds):
                continue
            shifted = float(abs(shift[head]) / self.listeners)
            if share < even and trait.opposite:
                yield head, Preference(trait.kind, trait.opposite, 1 - share, 1 - even, shifted)
            else:
                yield head, Preference(trait.kind, trait.name, share, even, shifted)


def _sampled(attention: Attention) -> Attention:
    if len(attention.target) <= MOST_MESSAGES:
        return attention
    draws = np.random.default_rng(0).random(attention.target.max() + 1)
    return attention.only((draws < MOST_MESSAGES / len(attention.target))[attention.target])


def _traits(attention: Attention, graph: Graph, contest: _Contest) -> Iterator[Trait]:
    """Where two traits mark the same messages, the earlier one names the preference."""
    source, target = attention.source, attention.target
    if attention.is_global:
        apart = np.minimum(hops(attention, graph), graph.num_nodes)
        yield Trait("distance", "its neighbours", apart == 1)
        yield Trait("distance", "senders two hops away", apart == 2)
        yield Trait("distance", "far senders", contest.above_average(apart), "near senders")
    else:
        yield from _edge_traits(attention, graph, contest)
    for column, marks, has_zero in _telling(_marks(graph), source, contest):
        name = f"“{graph.feature_names[column]}”" if graph.feature_names else f"feature {column + 1}"
        if has_zero:
            yield Trait("feature", f"senders with {name}", marks)
        else:
            yield Trait("feature", f"senders high in {name}", marks, f"senders low in {name}")
    if (labels := graph.node_labels) and labels.classes:
        yield Trait("class", "its own class", labels.known[source] & (labels.values[source] == labels.values[target]))
        yield from _class_traits("class", "senders of class “{}”", labels, source, contest)
    if graph.node_types:
        yield from _class_traits("class", "senders of type “{}”", graph.node_types, source, contest)
    degree = np.bincount(graph.edges.ravel(), minlength=graph.num_nodes)
    yield Trait("degree", "senders of high degree", contest.above_average(degree[source]), "senders of low degree")


def _edge_traits(attention: Attention, graph: Graph, contest: _Contest) -> Iterator[Trait]:
    if graph.edge_features is None and graph.relations is None and graph.weights is None:
        return
    edge = edge_of(attention, graph)
    if graph.edge_features is not None:
        for column, marks, has_zero in _telling(_marked(graph.edge_features), edge, contest):
            name = graph.edge_feature_names[column]
            if name.startswith("bond = "):
                yield Trait("edge", f"{name.removeprefix('bond = ')} bonds", marks)
            elif has_zero:
                yield Trait("edge", f"edges with “{name}”", marks)
            else:
                yield Trait("edge", f"edges high in “{name}”", marks, f"edges low in “{name}”")
    if graph.relations is not None:
        yield from _class_traits("edge", "“{}” edges", graph.relations, edge, contest)
    if graph.weights is not None:
        yield Trait("edge", "heavy edges", contest.above_average(np.append(graph.weights, 0)[edge]), "light edges")


@dataclass(frozen=True)
class _Marks:
    """Columns of numbers as yes or no."""

    cells: sparse.csc_array  # [rows, columns]
    has_zero: np.ndarray  # [columns]: yes is "not zero"; otherwise it is "above the median"


@memo(1)
def _marks(graph: Graph) -> _Marks:
    return _marked(graph.x)


def _marked(values: np.ndarray | sparse.csr_array) -> _Marks:
    if not isinstance(values, np.ndarray):
        return _Marks(sparse.csc_array(values != 0), np.ones(values.shape[1], dtype=bool))
    if not len(values):
        return _Marks(sparse.csc_array(values.shape, dtype=bool), np.ones(values.shape[1], dtype=bool))
    median = np.median(values, axis=0)
    highest = values.max(axis=0)
    has_zero = (values.min(axis=0) == 0) & ((median == 0) | ((values == 0) | (values == highest)).all(axis=0))
    above = np.where(median < highest, values > median, values == highest)
    return _Marks(sparse.csc_array(np.where(has_zero, values != 0, above)), has_zero)


def _telling(marks: _Marks, row: np.ndarray, contest: _Contest) -> Iterator[tuple[int, np.ndarray, bool]]:
    """The columns that gain or lose the most weight in some head, each with its [M] marks and its `has_zero`.

    `row` [M] is each message's row of the marks, or −1. One product ranks thousands of columns.
    """
    rows, columns = marks.cells.shape
    if not columns:
        return
    by_row = np.stack([np.bincount(row + 1, excess, rows + 1)[1:] for excess in contest.excess.T], axis=1)
    shifts = marks.cells.T @ by_row  # [columns, H]
    for column in np.union1d(shifts.argmax(axis=0), shifts.argmin(axis=0)):
        marked = np.zeros(rows + 1, dtype=bool)
        marked[marks.cells.indices[slice(*marks.cells.indptr[column : column + 2])]] = True
        yield int(column), marked[row], bool(marks.has_zero[column])


def _class_traits(kind: str, phrase: str, labels: Labels, row: np.ndarray, contest: _Contest) -> Iterator[Trait]:
    known = np.flatnonzero(labels.known)
    shape = len(labels.values), len(labels.classes)
    cells = sparse.csc_array((np.ones(len(known), dtype=bool), (known, labels.values[known])), shape=shape)
    for column, marks, _ in _telling(_Marks(cells, np.ones(shape[1], dtype=bool)), row, contest):
        yield Trait(kind, phrase.format(labels.classes[column]), marks)
