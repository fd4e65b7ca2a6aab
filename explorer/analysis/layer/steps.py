"""What one layer does to one node, read from the model's own forward pass."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.view import ModelView
from explorer.inspection.inside import Replay, Replayable, Steps
from explorer.inspection.seam import names
from explorer.memo import memo

OF_THE_NODE = ("aggregate", "output", "activation")
REDUCERS = (None, "sum", "mean", "max", "min")
KEPT_UP_TO = 2_000_000  # numbers in a layer's messages, for one replay to serve every node
MADE_UP_TO = 20_000_000  # and for it to be made at all


def has_steps(view: ModelView) -> bool:
    """Whether the layer's equation is known. Of any other layer, `heard_by` tells what can be seen."""
    return isinstance(view.model, Replayable)


def message_numbers(view: ModelView, number: int) -> int:
    """About how many numbers there are in all the messages of this layer."""
    graph = view.graph
    experiment = view.settings
    spec = experiment.layer_spec
    count = graph.num_nodes**2 if spec.sees_all else 2 * graph.num_edges + graph.num_nodes
    width = max(experiment.width, experiment.hidden * view.info.layer(number).heads, view.info.layer(number).width)
    if number == 1 and spec.mapped(experiment) and not experiment.layers_before:  # the features are sent as they are
        width = max(width, graph.num_features)
    return count * width


def replay_of(view: ModelView, number: int) -> Replay:
    """The layer's steps for every node. Ask only up to MADE_UP_TO `message_numbers`."""
    assert isinstance(view.model, Replayable)
    if message_numbers(view, number) <= KEPT_UP_TO:
        return _kept_replay(view, number)
    return view.model.replay_all(view.inputs, number)


@memo(2)
def _kept_replay(view: ModelView, number: int) -> Replay:
    assert isinstance(view.model, Replayable)
    return view.model.replay_all(view.inputs, number)


@memo(16)
def steps_of(view: ModelView, number: int, node: int) -> Steps:
    assert isinstance(view.model, Replayable)
    if message_numbers(view, number) <= KEPT_UP_TO:
        return _kept_replay(view, number).at(node)
    return view.model.replay(view.inputs, number, node)


@dataclass(frozen=True, eq=False)
class Heard:
    """The m messages that reach a node in a layer of somebody's own model."""

    sources: np.ndarray  # [m]
    weights: np.ndarray  # [m, H]
    scores: np.ndarray | None  # [m, H]
    sent: np.ndarray | None  # [m, H, F], as the layer's `message` returned them
    vectors: dict[str, np.ndarray]  # the node's own, of those in OF_THE_NODE

    def part(self, messages: np.ndarray | slice, vectors: dict[str, np.ndarray]) -> "Heard":
        scores, sent = (None if each is None else each[messages] for each in (self.scores, self.sent))
        return Heard(self.sources[messages], self.weights[messages], scores, sent, vectors)

    def shares(self, head: int = 0) -> np.ndarray:
        """[m], summing to 1: each message's part by its length, or where that is not seen by its weight."""
        vectors = self.weights[:, [head]] if self.sent is None else self.sent_by(head)
        size = np.linalg.norm(vectors.astype(np.float64), axis=1)
        return size / (size.sum() or 1)

    def sent_by(self, head: int) -> np.ndarray:
        """[m, F]. Messages that do not divide into heads are shown whole."""
        assert self.sent is not None
        return self.sent[:, min(head, self.sent.shape[1] - 1)]

    def entries_of(self, head: int) -> range:
        """Where this head's part of the aggregate is, if several heads stand end to end in it."""
        if self.sent is None or self.sent.shape[1] == 1:
            return range(0)
        _, heads, width = self.sent.shape
        end_to_end = heads * width == self.vectors["aggregate"].shape[-1]
        return range(head * width, (head + 1) * width) if end_to_end else range(0)

    @property
    def reduce(self) -> str | None:
        """Which of sum, mean, max and min gives the aggregate from the messages, if just one does."""
        aggregate = self.vectors.get("aggregate")
        if self.sent is None or aggregate is None:
            return None
        return REDUCERS[reducers(self.sent, np.array([0, len(self.sent)]), aggregate[None])[0]]


def reducers(sent: np.ndarray, starts: np.ndarray, aggregates: np.ndarray) -> np.ndarray:
    """[N] places in REDUCERS: `Heard.reduce` for each node, whose messages begin at its place in `starts`."""
    found = np.zeros(len(aggregates), dtype=int)
    counts = np.diff(starts)
    if not len(sent) or sent[0].size != aggregates[0].size:
        return found
    hearing = counts > 0
    sent = sent.reshape(len(sent), -1)
    total, most, least = (how.reduceat(sent, starts[:-1][hearing]) for how in (np.add, np.maximum, np.minimum))
    results = np.stack([total, total / counts[hearing, None], most, least])
    fits = np.isclose(results, aggregates[hearing].reshape(total.shape), rtol=1e-3, atol=1e-5).all(axis=2)
    found[hearing] = np.where(fits.sum(axis=0) == 1, 1 + fits.argmax(axis=0), 0)
    return found


@memo(2)
def all_heard(view: ModelView, number: int) -> tuple[np.ndarray, Heard]:
    """[N + 1] places at which each node's messages start, and all messages, with [N, …] vectors."""
    found = view.record(names([number], "edges", "weights", "scores", "sent", *OF_THE_NODE))
    trace = {name.rpartition(".")[2]: value for name, value in found.items()}
    source, target = trace.get("edges", np.zeros((2, 0), dtype=np.int64))
    starts = np.append(0, np.bincount(target, minlength=view.graph.num_nodes).cumsum())
    vectors = {name: trace[name].reshape(len(trace[name]), -1) for name in OF_THE_NODE if name in trace}
    heard = Heard(source, trace.get("weights", np.zeros((0, 1))), trace.get("scores"), trace.get("sent"), vectors)
    return starts, heard.part(np.argsort(target, kind="stable"), vectors)


def heard_by(view: ModelView, number: int, node: int) -> Heard:
    starts, heard = all_heard(view, number)
    return heard.part(slice(*starts[node : node + 2]), {name: rows[node] for name, rows in heard.vectors.items()})
