"""The attention layers, which differ only in how they score a neighbour."""

from collections.abc import Mapping
from typing import Any

from explorer.experiment.fields import is_on
from explorer.experiment.layers.spec import E_VU, H_U, H_V, LayerSpec, ModelSettings, Step


class Attention(LayerSpec):
    settings = ("heads", "join", "attention_dropout", "self_loops", "self_message", "edge_features")
    aggregate_rule = "sums with weights that it learns"
    attends = True
    template = "attention"
    twin: str  # the PyG class with the same score
    twin_adds_loops = True  # otherwise it has a root weight in their place
    projections: int  # matrices that make the messages and the scores

    def defaults(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """`self_loops=false` alone means what `add_self_loops=False` does in PyG."""
        own = {} if is_on(chosen.get("self_loops", True)) else {"self_message": "none"}
        return {"activation": "elu", "hidden": 8, **own}

    def loops(self, e: ModelSettings) -> bool:
        return e.self_loops

    def own_message(self, e: ModelSettings) -> bool:
        """Where there is a loop, that is how the node's own vector is added."""
        return e.self_message == "concat" or (e.self_message == "sum" and not e.self_loops)

    def matrices(self, e: ModelSettings, relations: int) -> int:
        return self.projections + self.own_message(e)

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        return 6 * messages * e.heads

    def numbers_for_edge_features(self, e: ModelSettings) -> int:
        return 4 * e.heads * e.hidden

    def weight(self, e: ModelSettings) -> Step:
        text = "Each neighbour gets a score, and softmax makes them weights that sum to 1."
        return Step("Weights", "α<sub>vu</sub>", text)

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        arguments = [sizes, "heads=1" if last else "heads=HEADS"]
        if stock and e.join == "mean" and not last:
            arguments.append("concat=False")
        if stock and e.attention_dropout:
            arguments.append("dropout=ATTENTION_DROPOUT")
        if stock and not e.self_loops:
            arguments.append("add_self_loops=False")
        if last and e.concatenates:
            arguments.append("beside=False")
        return f"{stock or 'Conv'}({', '.join(arguments)})"


class GAT(Attention):
    name = "gat"
    title = "GAT"
    network = "explorer.nn.layers.gat:GAT"
    score = f"<u>LeakyReLU</u>(a<sup><u>T</u></sup>[W {H_V} <u>‖</u> W {H_U}])"
    score_with_edges = f"<u>LeakyReLU</u>(a<sup><u>T</u></sup>[W {H_V} <u>‖</u> W {H_U} <u>‖</u> E {E_VU}])"
    edge_text = "They change the score, and so the weight. The message does not carry them."
    ranks_alike = True
    twin = "GATConv"
    projections = 1

    def numbers_for_edge_features(self, e: ModelSettings) -> int:
        return 3 * e.heads

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        return None if e.join == "sum" or self.own_message(e) else self.twin


class GATv2(Attention):
    name = "gatv2"
    title = "GATv2"
    network = "explorer.nn.layers.gatv2:GATv2"
    score = f"a<sup><u>T</u></sup> <u>LeakyReLU</u>(U {H_V} + W {H_U})"
    score_with_edges = f"a<sup><u>T</u></sup> <u>LeakyReLU</u>(U {H_V} + W {H_U} + E {E_VU})"
    edge_text = GAT.edge_text
    twin = "GATv2Conv"
    projections = 2

    def numbers_on_edges(self, e: ModelSettings, nodes: int, messages: int, relations: int) -> int:
        return super().numbers_on_edges(e, nodes, messages, relations) + 2 * messages * e.heads * e.hidden


class DotAttention(Attention):
    name = "dot-attention"
    title = "Dot-product attention"
    short_title = "Dot-product"
    network = "explorer.nn.layers.dot_attention:DotAttention"
    score = f"(Q {H_V})·(K {H_U}) / √d"
    score_with_edges = f"(Q {H_V})·(K {H_U} + E {E_VU}) / √d"
    edge_text = "E e is added to the sender's key, which changes the score, and to its message."
    twin = "TransformerConv"
    twin_adds_loops = False
    projections = 3

    def message_with_edges(self, e: ModelSettings) -> Step:
        return Step(
            "Messages", f"(W {{}} + E {E_VU})", "The neighbour's vector and the edge's features each have a matrix."
        )
