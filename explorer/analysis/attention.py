"""Whom each head listens to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import xlogy

from explorer.analysis.view import Trace, View
from explorer.memo import memo


@dataclass(frozen=True, eq=False)
class Attention:
    """One layer's weights on its M messages, sorted by target. Layers without attention have one fixed head."""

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
    def relative(self) -> np.ndarray:
        """[M, H]: each weight over the even one."""
        return self.weights * self.senders[:, None]

    @cached_property
    def entropy(self) -> np.ndarray:
        """[H]: the mean over listeners that have a choice, where even attention is 1."""
        choice = self.senders > 1
        if not choice.any():
            return np.ones(self.heads)
        totals = np.stack([np.bincount(self.target, head)[self.target] for head in self.weights.T], axis=1)
        share = self.weights[choice] / np.maximum(totals[choice], 1e-30)
        terms = -xlogy(share, share) / np.log(self.senders[choice])[:, None]
        return terms.sum(axis=0) / len(np.unique(self.target[choice]))


def _is_attention(name: str) -> bool:
    return name.endswith((".edges", ".weights", ".scores"))


def _layers(trace: Trace, depth: int) -> dict[int, Attention]:
    return {
        layer: Attention(source, target, trace[f"layers.{layer}.weights"], trace.get(f"layers.{layer}.scores"))
        for layer in range(1, depth + 1)
        if f"layers.{layer}.weights" in trace
        for source, target in [trace[f"layers.{layer}.edges"]]
    }


@memo(1)
def by_layer(view: View) -> dict[int, Attention]:
    """Empty for a model that passes no messages."""
    return _layers(view.forward(keep=_is_attention), view.experiment.depth)


def tables(view: View) -> dict[str, pd.DataFrame]:
    ids = view.task.graph.ids
    trace = view.forward(batch=view.whole(), keep=_is_attention)
    frames = [
        pd.DataFrame(
            {"layer": layer, "head": head, "source": ids[a.source], "target": ids[a.target], "weight": weights}
        )
        for layer, a in _layers(trace, view.experiment.depth).items()
        for head, weights in enumerate(a.weights.T, start=1)
    ]
    return {"attention.csv": pd.concat(frames)} if frames else {}
