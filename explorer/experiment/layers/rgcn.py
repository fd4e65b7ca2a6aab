"""The relational graph convolution."""

from collections.abc import Mapping
from typing import Any

from explorer.experiment.layers.spec import LayerSpec, ModelSettings, Step


class RGCN(LayerSpec):
    name = "rgcn"
    title = "R-GCN"
    network = "explorer.nn.layers.rgcn:RGCN"
    settings = ("bases",)
    aggregates = ("mean",)
    aggregate_rule = "takes the mean within each relation"
    reads_relations = True
    over = "<sub>r</sub> Σ<sub>u</sub>"
    own_symbol = "W<sub>0</sub>"
    weight_names = {"B": "W₀"}

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        return {"hidden": 32}

    def own_message(self, e: ModelSettings) -> bool:
        return True

    def matrices(self, e: ModelSettings, relations: int) -> int:
        return 1 + (e.bases or relations)

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        return 2 * min(messages, nodes * relations) * (e.hidden + e.bases)

    def message(self, e: ModelSettings) -> Step:
        text = "Each relation has its own matrix, so the type of the edge decides the message."
        return Step("Messages", "W<sub>r</sub> {}", text)

    def weight(self, e: ModelSettings) -> Step:
        text = "c counts the neighbours under that relation: each relation gives a mean."
        return Step("Weights", "1/c<sub>v,r</sub>", text)

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        return None if weighted else "RGCNConv"

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        if not stock:
            return f"Conv({sizes})"
        return f"RGCNConv({sizes}, RELATIONS, num_bases=BASES)" if e.bases else f"RGCNConv({sizes}, RELATIONS)"
