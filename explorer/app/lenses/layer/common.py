"""What the tabs about the current run share: the choice of layer, and the small picture of the graph."""

import numpy as np

from explorer.analysis.layer.steps import has_steps
from explorer.analysis.scene import Scene, around
from explorer.app.lenses.stepping import layer_key
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.figures.network import SVG_UP_TO, network
from explorer.figures.theme import MUTED, Figure, colours
from explorer.graphs.graph import Graph
from explorer.graphs.names import distinct_names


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
    scene: Scene = context.scene if context.graph.num_nodes <= SVG_UP_TO else _near(context, sources)
    heard = np.isin(scene.nodes, sources) | (scene.nodes == context.node)
    colour = colours_of(context.graph, scene.nodes)
    short = max(map(len, scene.graph.captions)) <= 3  # longer names would cover so small a picture
    figure = network(scene, colour, opacity=np.where(heard, 1, 0.25), selected=context.node, captions=short)
    low, high = figure["layout"]["yaxis"]["range"]
    figure["layout"]["yaxis"]["range"] = [low - 0.03 * (high - low), high + 0.03 * (high - low)]
    figure["layout"]["meta"] = {"fit": (540, 340)}
    return figure


def _near(context: PageContext, sources: np.ndarray) -> Scene:
    return around(context.graph, context.node, int(np.clip(len(sources) + 4, 10, SVG_UP_TO)))


def has_namesake(graph: Graph, node: int) -> bool:
    return graph.names is not None and distinct_names(graph)[node] != graph.names[node]


def name_of(graph: Graph, node: int) -> str:
    id, name = graph.ids[node], graph.captions[node]
    if name != id and has_namesake(graph, node):
        return f"{graph.noun} {id} ({name})"
    return f"{graph.noun} {name}" if name.isdigit() else name
