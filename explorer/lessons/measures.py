"""The numbers that a lesson can quote, each from a real model, and by the same analysis as the pages use."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.analysis import relations
from explorer.analysis.attention import weights as attention
from explorer.analysis.attention.distances import distances
from explorer.analysis.attention.verdicts import summaries
from explorer.analysis.layer import what_if
from explorer.analysis.pooling import clusters
from explorer.analysis.predictions import number_text, score_text
from explorer.analysis.receptive_field import influence, reach
from explorer.analysis.scene import default_node, member_of
from explorer.analysis.scores.judgement import majority
from explorer.analysis.smoothing import measures
from explorer.analysis.tasks import phases
from explorer.analysis.tasks.transfer import applied_view
from explorer.analysis.view import ModelView, view_of
from explorer.errors import Refusal
from explorer.graphs.catalog.gallery import redraw
from explorer.graphs.graph import Role
from explorer.inspection.seam import Offer
from explorer.lessons.explanations import EXPLANATION_FUNCTIONS
from explorer.lessons.model import MEASURES, NUMBER, SCORE, SHARE, Claim, Step, filled
from explorer.memo import memo
from explorer.training.run import Run

NONE = math.nan  # the run has no such number


def _new_graph(view: ModelView, node: int) -> float:
    graph = redraw(view.run.graph, 1)
    return applied_view(view.run, graph, view.epoch).metrics.get("test", NONE) if graph else NONE


def _made_even(view: ModelView, node: int) -> float:
    changes = attention.Changes(even=frozenset(attention.heads_of(view)))
    return view.model.evaluate(changes.edits()).get("test", NONE)


def _to_planted(view: ModelView) -> np.ndarray:
    """Each first-layer head's share of weight on planted senders."""
    first = attention.by_layer(view).get(1)
    shares = attention.share_to(first, view.graph, "planted") if first else None
    return np.array([NONE]) if shares is None else shares[:-1]


def _planted_head(view: ModelView, node: int) -> float:
    shares = _to_planted(view)
    return NONE if np.isnan(shares).any() else float(shares.argmax() + 1)


def _looks(view: ModelView) -> np.ndarray:
    """How many hops away each head of the first layer looks, and lastly even attention."""
    if not view.info.layer(1).sees_all:
        return np.array([NONE, NONE])
    first = summaries(view, attention.UNEDITED, (1,))[1]
    return distances(first.attention, first.graph).mean


def _messages(view: ModelView, node: int) -> float:
    first = attention.by_layer(view).get(1)
    return len(first.source) if first else 0


def _multiple(view: ModelView, node: int) -> float:
    if not view.settings.layer_spec.reads_relations or view.settings.bases != 1:
        return NONE
    found = relations.matrices(view, 1)
    weights = found.each if found else np.empty(0)
    return relations.multiple(weights)[2] if len(weights) == 2 else NONE


def _last_layer(view: ModelView) -> measures.Measures:
    return measures.by_layer(view)[view.info.depth]


def _by_hop(view: ModelView, node: int) -> np.ndarray:
    share = influence.shares(influence.influence(view, node))
    return influence.by_hop(share, reach.hops(view.graph, node), view.info.hops)


def _spread(view: ModelView, node: int) -> float:
    has_one = view.task.metric == "rmse" and "test" in view.metrics
    return majority(view.task, Role.TEST).score if has_one else NONE


def _quality(view: ModelView) -> clusters.Survey | clusters.Quality | None:
    if not view.info.offers(Offer.CLUSTERS):
        return None
    if view.run.graph.num_graphs > 1:
        return clusters.survey(view)
    return clusters.quality(view.graph, clusters.by_level(view)[0].strongest)


def _nmi(view: ModelView, node: int) -> float:
    return found.nmi if (found := _quality(view)) and found.nmi is not None else NONE


def _effect(view: ModelView, node: int, change: str) -> float:
    trials = what_if.trials(view, 1, node, node, (node, 0, 2.0), 0)
    return what_if.movement(trials.now.vector, (getattr(trials, change) or trials.now).vector)


def _parameters(view: ModelView, node: int) -> float:
    return sum(weight.size for weight in view.model.parameters().values())


def _distinct(view: ModelView, node: int) -> float:
    h = view.embedding(view.info.depth)
    kinds = 0
    while len(h):
        h = h[np.linalg.norm(h - h[0], axis=1) > what_if.ROUNDING * np.linalg.norm(h[0])]
        kinds += 1
    return kinds


FUNCTIONS: dict[str, Callable[[ModelView, int], float]] = {
    "train": lambda view, node: view.metrics.get("train", NONE),
    "val": lambda view, node: view.metrics.get("val", NONE),
    "test": lambda view, node: view.metrics.get("test", NONE),
    "untrained": lambda view, node: view.run.metrics[0].get("test", NONE),
    "new_graph": _new_graph,
    "made_even": _made_even,
    "planted": lambda view, node: _to_planted(view).max(),
    "planted_head": _planted_head,
    "looks": lambda view, node: _looks(view)[:-1].mean(),
    "even_looks": lambda view, node: _looks(view)[-1],
    "messages": _messages,
    "multiple": _multiple,
    "overlap": lambda view, node: reach.usual_overlap(view.graph, (reach.radius(view.info),))[0],
    "outside": lambda view, node: _by_hop(view, node)[-1],
    "last_hop": lambda view, node: _by_hop(view, node)[-2],
    "loss": lambda view, node: view.metrics.get("train_loss", NONE),
    "first_loss": lambda view, node: view.run.metrics[0].get("train_loss", NONE),
    "spread": _spread,
    "cosine": lambda view, node: _last_layer(view).cosine,
    "within": lambda view, node: _last_layer(view).within,
    "between": lambda view, node: _last_layer(view).between,
    "entropy": lambda view, node: min((each.entropy.min() for each in attention.by_layer(view).values()), default=NONE),
    "nmi": _nmi,
    "modularity": lambda view, node: found.modularity if (found := _quality(view)) else NONE,
    "own_effect": lambda view, node: _effect(view, node, "changed"),
    "order_effect": lambda view, node: _effect(view, node, "shuffled"),
    "epoch": lambda view, node: view.epoch,
    "parameters": _parameters,
    "nodes": lambda view, node: view.graph.num_nodes,
    "edges": lambda view, node: view.run.graph.num_edges,
    "kept_edges": lambda view, node: view.task.graph.num_edges,
    "cut_edges": lambda view, node: phases.edge_fates(view.task).get("cut", 0),
    "degree": lambda view, node: (reach.hops(view.graph, node) == 1).sum(),
    "field": lambda view, node: (reach.hops(view.graph, node) <= reach.radius(view.info)).sum(),
    "farthest": lambda view, node: reach.farthest(reach.hops(view.graph, node)),
    "distinct": _distinct,
    **EXPLANATION_FUNCTIONS,
}


@memo(32)
def _measured(run: Run, epoch: int, node: int, measure: str) -> float:
    try:
        return float(FUNCTIONS[measure](view_of(run, epoch, 0), node))
    except Refusal:
        return NONE


@dataclass(frozen=True)
class Findings:
    """What a step's runs gave: each at the epoch that validation chose for it, and all at the same node."""

    step: Step
    runs: Mapping[str, Run]

    @property
    def node(self) -> int:
        """The step's own, or the one that the pages select at first."""
        chosen = self.step.setup.node
        return default_node(member_of(self.runs[""].graph, 0)) if chosen is None else chosen

    def epoch(self, which: str = "") -> int:
        return self.runs[which].best if self.step.setup.train else 0

    def value(self, name: str) -> float:
        which, _, measure = name.rpartition(".")
        run = self.runs[which]
        return NONE if run.epoch < 0 else _measured(run, self.epoch(which), self.node, measure)

    def text(self, name: str) -> str:
        which, _, measure = name.rpartition(".")
        style = MEASURES[measure].style
        value = self.value(name)
        if math.isnan(value):
            return "none"
        if style == SCORE:
            return score_text(self.runs[which].metric, value)
        if style == NUMBER:
            return number_text(value)
        if style == SHARE and 0 < value < 0.01:
            return f"{100 * value:.1g}%" if value > 1e-5 else "under 0.001%"
        return format(value, style)

    def holds(self, claim: Claim) -> bool:
        return claim.holds(self.value)

    def changes(self, which: str) -> str:
        """What sets a companion apart, as in "layer=mlp"."""
        values = self.step.setup.runs[which].items()
        texts = {key: ",".join(value) if isinstance(value, list) else str(value).lower() for key, value in values}
        return " ".join(f"{key}={text or 'none'}" for key, text in texts.items())

    def evidence(self, claim: Claim) -> str:
        """The claim's numbers, each with what it counts: "test score 97%, against 52% with layer=mlp"."""
        parts = []
        captions = set()
        for name in claim.names:
            which, _, measure = name.rpartition(".")
            caption = MEASURES[measure].caption
            part = self.text(name) if caption in captions else f"{caption} {self.text(name)}"
            parts.append(f"{part} with {self.changes(which)}" if which else part)
            captions.add(caption)
        return ", against ".join(parts)

    @property
    def explanation(self) -> str:
        return filled(self.step.explanation, self.text)
