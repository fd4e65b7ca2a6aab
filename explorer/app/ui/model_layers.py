"""What the sidebar shows of somebody's own model: its layers, in the order in which they ran."""

from markupsafe import Markup

from explorer.app.ui.board import html, joined
from explorer.inspection.seam import LayerInfo
from explorer.inspection.sources import ForeignRun


def model_layers(run: ForeignRun) -> Markup:
    graph, info = run.graph, run.source.info
    size = _counted(graph.num_graphs, "graph") if graph.num_graphs > 1 else _counted(graph.num_nodes, "node")
    about = "Hops are measured, and count the layers before."
    return html(
        '<div class="own-model"><b>{}</b><small>{}: {}, {}</small><ol aria-label="Layers" title="{}">{}</ol></div>',
        info.name,
        graph.name,
        size,
        _counted(graph.num_features, "feature"),
        about,
        joined(map(_layer, info.layers)),
    )


def _layer(layer: LayerInfo) -> Markup:
    facts = [f"{layer.width:,} wide"]
    if layer.attends:
        facts.append(_counted(layer.heads, "head"))
    facts.append("sees every node" if layer.sees_all else _counted(layer.hops, "hop"))
    return html("<li><b>{}</b> {}<small>{}</small></li>", layer.kind, layer.name, " · ".join(facts))


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
