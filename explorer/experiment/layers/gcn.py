"""Graph convolutions, whose weights on neighbours are fixed by the graph."""

from explorer.experiment.layers.spec import LayerSpec, ModelSettings, Step


class GCN(LayerSpec):
    name = "gcn"
    title = "GCN"
    network = "explorer.nn.layers.gcn:GCN"
    settings = ("identity",)
    aggregate_rule = "sums with weights fixed by the degrees"
    reads_degrees = True

    def loops(self, e: ModelSettings) -> bool:
        return True

    def weight(self, e: ModelSettings) -> Step:
        text = "The degrees fix the weights, counting a loop at each node: a busy neighbour counts less."
        return Step("Weights", "1/√(d<sub>u</sub>d<sub>v</sub>)", text)

    def stock(self, e: ModelSettings, weighted: bool) -> str | None:
        return None if e.identity else "GCNConv"

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        return f"GCNConv({sizes})" if stock or last else "Conv(HIDDEN, number=i + 1)"


class MeanGCN(LayerSpec):
    name = "gcn-mean"
    title = "GCN (mean)"
    network = "explorer.nn.layers.gcn:MeanGCN"
    settings = ("identity", "self_loops")
    aggregates = ("mean",)
    aggregate_rule = "always takes the mean"

    def loops(self, e: ModelSettings) -> bool:
        return e.self_loops

    def constructor(self, e: ModelSettings, stock: str | None, sizes: str, last: bool) -> str:
        if e.identity and not last:
            return f"Conv({sizes}, beta=math.log(1 + IDENTITY / (i + 1)))"
        return f"Conv({sizes})"
