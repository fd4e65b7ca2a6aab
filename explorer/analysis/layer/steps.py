"""What one layer does to one node, read from the model's own forward pass."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.view import ModelView
from explorer.inspection.inside import Replay, Replayable, Steps
from explorer.inspection.seam import Trace, names
from explorer.memo import memo

OF_THE_NODE = ("aggregate", "output", "activation")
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

    def shares(self, head: int = 0) -> np.ndarray:
        """[m], summing to 1: each message's part by its length, or where that is not seen by its weight."""
        size = abs(self.weights[:, head]) if self.sent is None else np.linalg.norm(self.sent_by(head), axis=1)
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
        return range(head * width, (head + 1) * width) if heads * width == len(self.vectors["aggregate"]) else range(0)

    @property
    def reduce(self) -> str | None:
        """Which of sum, mean, max and min gives the aggregate from the messages, if just one does."""
        aggregate = self.vectors.get("aggregate")
        if self.sent is None or aggregate is None or not len(self.sent) or self.sent[0].size != aggregate.size:
            return None
        results = {name: getattr(self.sent, name)(axis=0).ravel() for name in ("sum", "mean", "max", "min")}
        fitting = [name for name, result in results.items() if np.allclose(result, aggregate, rtol=1e-3, atol=1e-5)]
        return fitting[0] if len(fitting) == 1 else None


@memo(1)
def _layer_trace(view: ModelView, number: int) -> Trace:
    found = view.record(names([number], "edges", "weights", "scores", "sent", *OF_THE_NODE))
    return {name.rpartition(".")[2]: value for name, value in found.items()}


def heard_by(view: ModelView, number: int, node: int) -> Heard:
    trace = _layer_trace(view, number)
    edges = trace.get("edges", np.zeros((2, 0), dtype=np.int64))
    mine = edges[1] == node
    return Heard(
        edges[0, mine],
        trace.get("weights", np.zeros((0, 1)))[mine],
        trace["scores"][mine] if "scores" in trace else None,
        trace["sent"][mine] if "sent" in trace else None,
        {name: trace[name][node].ravel() for name in OF_THE_NODE if name in trace},
    )
