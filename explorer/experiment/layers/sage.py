"""GraphSAGE."""

from collections.abc import Mapping
from typing import Any

from explorer.experiment.layers.spec import MATRIX_FIRST, SAME_MATRIX, LayerSpec, ModelSettings, Step

MESSAGES = {
    "max": ("{}", "Each neighbour sends its vector as it is."),
    "pool": ("<u>ReLU</u>(P {} + c)", "Each neighbour's vector goes through a small network of its own."),
    "lstm": ("P {}", SAME_MATRIX),
}


class SAGE(LayerSpec):
    name = "sage"
    title = "SAGE"
    network = "explorer.nn.layers.sage:SAGE"
    settings = ("l2",)
    aggregates = ("mean", "sum", "max", "pool", "lstm")
    adds_unscaled = True

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        return {"hidden": 32}

    def own_message(self, e: ModelSettings) -> bool:
        return True

    def has_inner_width(self, e: ModelSettings) -> bool:
        return e.aggregate in ("pool", "lstm")

    def inner_weights(self, e: ModelSettings) -> int:
        return {"pool": 1, "lstm": 9}.get(e.aggregate, 0) * e.hidden**2

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        return 20 * messages * e.hidden if e.aggregate == "lstm" else 0

    def message(self, e: ModelSettings) -> Step:
        commuting = ("A {}", f"A is the neighbours' half of GraphSAGE's matrix. {MATRIX_FIRST}")
        return Step("Messages", *MESSAGES.get(e.aggregate, commuting))

    def mapped(self, e: ModelSettings) -> Step | None:
        return Step("Times A", "A", "The aggregate goes through A, the neighbours' half of GraphSAGE's matrix.")

    def finish(self, e: ModelSettings, gives_scores: bool) -> Step | None:
        if e.l2 and not gives_scores:
            return Step("Length 1", "ℓ<sub>2</sub>", "The vector is divided by its length.")
        return None

    def examples(self) -> dict[str, tuple[str, dict[str, Any]]]:
        return {self.name: ("GraphSAGE", {})}

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        if weighted:
            return "GraphConv" if e.aggregate == "sum" else None
        return "SAGEConv" if e.aggregate in ("sum", "mean", "max") else None

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        if stock == "SAGEConv":
            return f'SAGEConv({sizes}, aggr="{e.aggregate}")'
        return super().constructor(e, stock, sizes, last)
