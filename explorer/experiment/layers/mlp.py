"""The baseline that ignores the graph."""

from typing import Any

from explorer.experiment.layers.spec import LayerSpec, ModelSettings


class NoGraph(LayerSpec):
    name = "mlp"
    title = "MLP (no graph)"
    short_title = "MLP"
    network = "explorer.nn.layers.mlp:NoGraph"
    aggregate_rule = "passes no messages"
    passes_messages = False
    own_symbol = "W"

    def own_message(self, e: ModelSettings) -> bool:
        return True

    def matrices(self, e: ModelSettings, relations: int) -> int:
        return 1

    def examples(self) -> dict[str, tuple[str, dict[str, Any]]]:
        return {}

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        return "nn.Linear"
