"""The numbers that a lesson can quote, each from a real model, and by the same analysis as the pages use."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.analysis import ablation, attention, clusters, influence, reach, smoothing, what_if
from explorer.analysis.scene import busiest
from explorer.analysis.transfer import applied_view
from explorer.analysis.view import View, view_of
from explorer.errors import Refusal
from explorer.graphs.gallery import redraw
from explorer.graphs.graph import Role
from explorer.lessons.model import MEASURES, PLACEHOLDER, SCORE, Claim, Step
from explorer.memo import memo
from explorer.training.run import Run

NONE = math.nan  # the run has no such number


def _new_graph(view: View, node: int) -> float:
    graph = redraw(view.run.graph, 1)
    return applied_view(view.run, graph, view.epoch).metrics.get("test", NONE) if graph else NONE


def _made_even(view: View, node: int) -> float:
    return view.evaluate(attention.Changes(even=frozenset(ablation.heads_of(view))).edits()).get("test", NONE)


def _planted(view: View, node: int) -> float:
    first = attention.by_layer(view).get(1)
    shares = attention.share_to(first, view.graph, "planted") if first else None
    return NONE if shares is None else shares[:-1].max()


def _by_hop(view: View, node: int) -> np.ndarray:
    share = influence.shares(influence.influence(view, node))
    return influence.by_hop(share, reach.hops(view.graph, node), reach.depth_of(view.experiment))


def _spread(view: View, node: int) -> float:
    labels = view.task.labels
    return labels.values[view.task.roles == Role.TEST].std() if labels and not labels.classes else NONE


def _quality(view: View) -> clusters.Survey | clusters.Quality | None:
    if not view.experiment.has_clusters:
        return None
    if view.run.graph.num_graphs > 1:
        return clusters.survey(view)
    return clusters.quality(view.graph, clusters.by_level(view)[0].strongest)


def _nmi(view: View, node: int) -> float:
    return found.nmi if (found := _quality(view)) and found.nmi is not None else NONE


def _effect(view: View, node: int, change: str) -> float:
    trials = what_if.trials(view, 1, node, node, (node, 0, 2.0), 0)
    return what_if.movement(trials.now.vector, (getattr(trials, change) or trials.now).vector)


def _parameters(view: View, node: int) -> float:
    with view.model() as model:
        return sum(weight.numel() for weight in model.parameters())


def _distinct(view: View, node: int) -> float:
    h = view.embedding(view.experiment.depth)
    kinds = 0
    while len(h):
        h, kinds = h[np.linalg.norm(h - h[0], axis=1) > what_if.ROUNDING * np.linalg.norm(h[0])], kinds + 1
    return kinds


FUNCTIONS: dict[str, Callable[[View, int], float]] = {
    "train": lambda view, node: view.metrics.get("train", NONE),
    "val": lambda view, node: view.metrics.get("val", NONE),
    "test": lambda view, node: view.metrics.get("test", NONE),
    "untrained": lambda view, node: view.run.metrics[0].get("test", NONE),
    "new_graph": _new_graph,
    "made_even": _made_even,
    "planted": _planted,
    "overlap": lambda view, node: reach.usual_overlap(view.graph)[reach.depth_of(view.experiment)],
    "outside": lambda view, node: _by_hop(view, node)[-1],
    "last_hop": lambda view, node: _by_hop(view, node)[-2],
    "loss": lambda view, node: view.metrics.get("train_loss", NONE),
    "first_loss": lambda view, node: view.run.metrics[0].get("train_loss", NONE),
    "spread": _spread,
    "cosine": lambda view, node: smoothing.measure(view.embedding(view.experiment.depth), view.graph).cosine,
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
    "field": lambda view, node: (reach.hops(view.graph, node) <= reach.depth_of(view.experiment)).sum(),
    "farthest": lambda view, node: reach.farthest(reach.hops(view.graph, node)),
    "distinct": _distinct,
}


@memo(32)
def _measured(run: Run, epoch: int, node: int | None, measure: str) -> float:
    view = view_of(run, epoch, 0)
    try:
        return float(FUNCTIONS[measure](view, busiest(view.graph) if node is None else node))
    except Refusal:
        return NONE


@dataclass(frozen=True)
class Findings:
    """What a step's runs gave, at the epochs that validation chose."""

    step: Step
    runs: Mapping[str, Run]

    def value(self, name: str) -> float:
        which, _, measure = name.rpartition(".")
        run = self.runs[which]
        if run.epoch < 0:
            return NONE
        return _measured(run, run.best if self.step.setup.train else 0, self.step.setup.node, measure)

    def text(self, name: str) -> str:
        which, _, measure = name.rpartition(".")
        style, value = MEASURES[measure], self.value(name)
        if style == SCORE:
            style = ".0%" if self.runs[which].metric == "accuracy" else ".2f"
        if style == ".0%" and 0 < value < 0.01:
            return f"{100 * value:.1g}%" if value > 1e-5 else "under 0.001%"
        return "none" if math.isnan(value) else format(value, style)

    def holds(self, claim: Claim) -> bool:
        return claim.holds(self.value)

    @property
    def explanation(self) -> str:
        return PLACEHOLDER.sub(lambda found: f"**{self.text(found[1])}**", self.step.explanation)
