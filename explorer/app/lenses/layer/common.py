"""What the tabs about the current run share: the choice of layer, and the small picture of the graph."""

import numpy as np

from explorer.analysis.layer.steps import has_steps
from explorer.analysis.receptive_field.reach import in_rings
from explorer.analysis.scene import around
from explorer.app.lenses.stepping import layer_key
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.figures.network import SVG_UP_TO, network, node_size
from explorer.figures.receptive_field.reach import as_rings
from explorer.figures.theme import MUTED, Figure, colours
from explorer.graphs.graph import Graph
from explorer.graphs.names import distinct_names

RING_PIXELS = 900  # round a ring of neighbours


def layer_choice(context: PageContext) -> Control[int]:
    layers = context.view.info.layers
    if has_steps(context.view):
        titles = {layer.number: str(layer.number) for layer in layers}
    else:
        titles = {layer.number: f"{layer.number} {layer.name}" for layer in layers}
    return context.choice(layer_key(context, "inside.layer"), "Layer", titles, "Which layer to open up")


def colours_of(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    labels = graph.node_labels if graph.node_labels and graph.node_labels.classes else graph.node_types
    return colours(labels.values[nodes]) if labels else np.full(len(nodes), MUTED, dtype=object)


def neighbours(context: PageContext, sources: np.ndarray) -> Figure:
    """The graph, or on a large one the node's surroundings, with those that it does not hear faded."""
    graph = context.graph
    heard = np.union1d(sources, context.node)
    in_place = graph.num_nodes <= SVG_UP_TO or graph.atoms is not None  # a molecule keeps its shape
    most = int(np.clip(len(heard), 10, SVG_UP_TO))
    if graph.num_nodes <= SVG_UP_TO:
        scene = context.scene
    else:
        scene = around(graph, context.node, most) if in_place else in_rings(graph, context.node, 3, most)
    count = len(scene.nodes)
    short = max(map(len, scene.graph.captions)) <= 3  # longer names would cover so small a picture
    figure = network(
        scene,
        colours_of(graph, scene.nodes),
        opacity=np.where(np.isin(scene.nodes, heard), 1, 0.25),
        size=None if in_place else np.full(count, min(node_size(count), RING_PIXELS / count)),
        selected=context.node,
        captions=short and (in_place or count <= 30),
    )
    if in_place:
        low, high = figure["layout"]["yaxis"]["range"]
        figure["layout"]["yaxis"]["range"] = [low - 0.03 * (high - low), high + 0.03 * (high - low)]
        figure["layout"]["meta"] = {}
    else:
        figure = as_rings(figure, scene, context.node)
    figure["layout"]["meta"]["fit"] = (540, 340)
    return figure


def has_namesake(graph: Graph, node: int) -> bool:
    return graph.names is not None and distinct_names(graph)[node] != graph.names[node]


def name_of(graph: Graph, node: int) -> str:
    id, name = graph.ids[node], graph.captions[node]
    if name != id and has_namesake(graph, node):
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else name
