"""A graph transformer: a local layer beside attention over all the nodes of a graph."""

from collections.abc import Mapping
from typing import Any

from explorer.experiment.layers.gine import GINE
from explorer.experiment.layers.spec import H_U, H_V, LayerSpec, ModelSettings, Step


class GPS(LayerSpec):
    name = "gps"
    title = "GPS (graph transformer)"
    short_title = "GPS"
    network = "explorer.nn.layers.gps:GPS"
    settings = ("heads", "attention_dropout", "edge_features")
    aggregate_rule = "sums with weights that it learns"
    attends = True
    sees_all = True
    local = GINE.name
    keeps_width = True
    adds_unscaled = True
    score = f"(Q {H_V})·(K {H_U}) / √d"
    score_with_edges = score  # only the local layer reads them

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Weight decay takes Q and K to zero before they have learnt anything, and the attention then stays even."""
        return {"hidden": 8, "weight_decay": 0.0, "norm": "batch" if chosen.get("task") == "graph" else "layer"}

    def reads_weights(self, e: ModelSettings) -> bool:
        return True

    def own_message(self, e: ModelSettings) -> bool:
        return True

    def has_inner_width(self, e: ModelSettings) -> bool:
        return True

    def shrink(self, e: ModelSettings) -> float:
        return 1

    def matrices(self, e: ModelSettings, relations: int) -> int:
        return 4

    def inner_weights(self, e: ModelSettings) -> int:
        return 6 * e.width**2

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        """Its MLPs hold more for each node than other layers do."""
        return 12 * nodes * e.width

    def numbers_for_edge_features(self, e: ModelSettings) -> int:
        return 3 * e.width

    def message(self, e: ModelSettings) -> Step:
        return Step("Messages", "V {}", "Every node of the graph sends its value, whether or not an edge joins them.")

    def weight(self, e: ModelSettings) -> Step:
        text = "Every node of the graph gets a score, and softmax makes them weights that sum to 1."
        return Step("Weights", "α<sub>vu</sub>", text)

    def own(self, e: ModelSettings, concatenates: bool) -> Step:
        text = "What the local layer heard along the edges, plus the node's own vector once for each of the two parts."
        return Step("Local part", f"ℓ<sub>v</sub> + 2{H_V}", text)

    def mapped(self, e: ModelSettings) -> Step | None:
        return Step("Global part", "O", "The results of the heads are set end to end, and go through the matrix O.")

    def finish(self, e: ModelSettings, gives_scores: bool) -> Step | None:
        text = "The total goes through an MLP, and the result is added to it."
        if gives_scores:
            return Step("MLP", "S(1+<u>MLP</u>)", f"{text} The matrix S then gives the scores.")
        return Step("MLP", "(1+<u>MLP</u>)", text)

    def examples(self) -> dict[str, tuple[str, dict[str, Any]]]:
        return {}

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        return f"Conv({sizes}, last=True)" if last else f"Conv({sizes.replace(', HIDDEN', ', WIDTH')})"
