"""Message, then aggregate: the layer that the others are special cases of."""

from collections.abc import Mapping
from typing import Any

from explorer.experiment.layers.spec import LayerSpec, ModelSettings


class Custom(LayerSpec):
    name = "custom"
    title = "Custom"
    network = "explorer.nn.layers.custom:Custom"
    settings = ("self_message",)
    aggregates = ("mean", "sum", "max")
    aggregate_rule = "takes sum, mean or max"
    adds_unscaled = True

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        return {"hidden": 32}

    def own_message(self, e: ModelSettings) -> bool:
        return e.self_message != "none"

    def examples(self) -> dict[str, tuple[str, dict[str, Any]]]:
        return {name: (f"{name.capitalize()} of messages", {"aggregate": name}) for name in ("sum", "mean", "max")}

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        return f"Conv({sizes}, concat=False)" if last and e.concatenates else f"Conv({sizes})"
