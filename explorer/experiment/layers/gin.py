"""The graph isomorphism network."""

from collections.abc import Mapping
from typing import Any

from explorer.experiment.layers.spec import MATRIX_FIRST, LayerSpec, ModelSettings, Step


class GIN(LayerSpec):
    name = "gin"
    title = "GIN"
    network = "explorer.nn.layers.gin:GIN"
    aggregate_rule = "always sums, so that it can count neighbours"
    adds_unscaled = True
    own_symbol = "(1 + ε) W<sub>1</sub>"
    bias_symbol = "b<sub>1</sub>"
    weight_names = {"W": "W₁", "b": "b₁"}

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """On whole graphs, BatchNorm as in its paper: it learns far sooner."""
        return {"hidden": 32, "norm": "batch" if chosen.get("task") == "graph" else "layer"}

    def own_message(self, e: ModelSettings) -> bool:
        return True

    def has_inner_width(self, e: ModelSettings) -> bool:
        return True

    def shrink(self, e: ModelSettings) -> float:
        return 1

    def matrices(self, e: ModelSettings, relations: int) -> int:
        return 1

    def inner_weights(self, e: ModelSettings) -> int:
        return e.hidden**2

    def message(self, e: ModelSettings) -> Step:
        return Step("Messages", "W<sub>1</sub> {}", f"W₁ is the first matrix of GIN's MLP. {MATRIX_FIRST}")

    def finish(self, e: ModelSettings, gives_scores: bool) -> Step | None:
        return Step("Rest of MLP", "<u>MLP</u>", "ReLU, then the second matrix and bias of GIN's MLP.")

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        return None if weighted else "GINConv"

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        return f"gin({sizes})" if stock else f"Conv({sizes})"
