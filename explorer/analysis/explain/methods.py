"""Four ways to weigh the edges behind one prediction. A greater weight is more support for what was predicted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.answer import NO_SLOPES, Answer
from explorer.analysis.explain.gnnexplainer import gnnexplainer
from explorer.analysis.view import ModelView
from explorer.errors import Refusal
from explorer.inspection.local.region import Region
from explorer.inspection.seam import LocalModel, Offer, names

STEPS = 32  # along the path of integrated gradients


def occlusion(local: LocalModel) -> np.ndarray:
    """[E]: the fall in the predicted class's probability, or in the number, when each edge alone is removed."""
    answer = Answer(local.scores)
    support = answer.support(local.without([[], *([edge] for edge in range(len(local.edges)))]))
    return support[0] - support[1:]


def integrated_gradients(local: LocalModel) -> np.ndarray:
    """[E]: each edge's share of the change in log-odds as all messages grow from nothing (Sundararajan et al. 2017)."""
    slopes = local.slopes(Answer(local.scores).log_odds, _path(len(local.edges)), None).edges
    if slopes is None:
        raise Refusal(NO_SLOPES)
    return slopes.mean(axis=0, dtype=np.float64)


def feature_gradients(local: LocalModel, features: int) -> np.ndarray | None:
    """[F]: the same, as every node's features grow from zero. None if the model has no gradient by them."""
    slopes = local.slopes(Answer(local.scores).log_odds, np.ones((STEPS, len(local.edges))), _path(features)).features
    return None if slopes is None else slopes.mean(axis=0, dtype=np.float64)


def _path(width: int) -> np.ndarray:
    """[STEPS, width] masks, at the midpoints of equal steps from 0 to 1."""
    return np.repeat((np.arange(STEPS)[:, None] + 0.5) / STEPS, width, axis=1)


def attention(view: ModelView, region: Region) -> np.ndarray:
    """For every edge of the region's graph: the attention that crosses it, rolled back from the prediction.

    Heads are averaged, and a node shares out what it holds by its weights (Abnar and Zuidema 2020). In a layer
    that gives a node no loop, the node keeps all that it holds as well, since it has a term of its own.
    """
    graph, layers = region.graph, [layer.number for layer in view.info.layers if layer.offers]
    trace = view.model.trace(region.inputs, names(layers, "edges", "weights"))
    held = np.bincount(region.roots, minlength=graph.num_nodes) / len(region.roots)
    crossing = np.zeros(graph.num_edges + 1)
    for layer in reversed(layers):
        ends, weights = trace[f"layers.{layer}.edges"], np.abs(trace[f"layers.{layer}.weights"]).mean(axis=1)
        source, target = ends
        flow = held[target] * weights / np.bincount(target, weights, graph.num_nodes)[target].clip(min=1e-30)
        np.add.at(crossing, region.edges_of(ends), flow)
        held[target[source == target]] = 0
        held += np.bincount(source, flow, graph.num_nodes)
    return crossing[:-1]


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    needs: tuple[Offer, ...]
    weigh: Callable[[LocalModel], np.ndarray] | None  # None for attention, which needs no further pass
    signed: bool = True  # it also finds edges that speak against


RERUNS = (Offer.CUTS, Offer.EDITS)
OCCLUSION = Method("occlusion", "Removing each edge", RERUNS, occlusion)
INTEGRATED_GRADIENTS = Method("integrated-gradients", "Integrated gradients", RERUNS, integrated_gradients)
GNNEXPLAINER = Method("gnnexplainer", "GNNExplainer", RERUNS, gnnexplainer, signed=False)
ATTENTION = Method("attention", "Attention", (Offer.ATTENTION,), None, signed=False)
METHODS = {method.name: method for method in (OCCLUSION, INTEGRATED_GRADIENTS, GNNEXPLAINER, ATTENTION)}
