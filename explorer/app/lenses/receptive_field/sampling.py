"""What one training step sees when neighbours or subgraphs are sampled, beside what there is."""

import numpy as np

from explorer.analysis.receptive_field import reach, sampled, unrolled
from explorer.app.lenses.receptive_field.reach import name_of
from explorer.app.lenses.stepping import capital, counted
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.experiment.layers import LAYER_SPECS
from explorer.figures.network import network
from explorer.figures.receptive_field.reach import hop_colours
from explorer.figures.receptive_field.unrolled import computation_tree, count_text
from explorer.figures.theme import ACCENT, ACCENT_PALE, FAINT


def what_a_step_sees(context: PageContext) -> Board:
    graph = context.graph
    node = context.node
    experiment = context.view.settings
    depth = context.view.info.hops
    if "fanout" not in experiment.task_spec.settings or not depth or context.view.info.sees_all:
        switch = context.switch("Sample on the karate club", "karate", task="node", layer=_sampling_layer(), fanout="2")
        return Board(
            "Sampling is for layers that hear only neighbours, and learn about nodes.",
            [Row([Card("none", body=message("", switch))], 0.4)],
        )

    size = max(8, min(context.source.num_nodes // 4, 10_000))
    offers = [
        context.switch("Hear every neighbour", fanout="")
        if experiment.fanout
        else context.switch("Sample 2 neighbours", fanout="2"),
        context.switch("Train on the whole graph", subgraph=0)
        if experiment.subgraph
        else context.switch(f"Train on {size:,} nodes at a time", subgraph=size),
    ]
    step = sampled.first_step(context.view)
    if not step.inside[node] and step.inside.any():  # show one that is, rather than nothing
        node = int(np.argmax(step.inside.astype(int) + step.roots))
    distances = reach.hops(graph, node)
    colour = hop_colours(distances)
    about = graph, node, depth, unrolled.hears_itself(context.view)
    full = unrolled.widths(*about)
    few = unrolled.walks(step.hops, node, graph.num_nodes)
    heard = sampled.field(step, node) & step.inside[node]
    trees = [
        Card(
            "full-tree", "Whole tree", computation_tree(unrolled.unroll(*about), graph, colour, full), "as in scoring"
        ),
        Card(
            "sampled-tree",
            "Sampled tree",
            computation_tree(unrolled.tree(step.hops, node, few), graph, colour, few)
            if step.inside[node]
            else message("No node of this graph is in the step's subgraph."),
            f"as in epoch {max(context.epoch, 1)}'s first step",
        ),
    ]
    return Board(
        _headline(context, step, node, full[-1], few[-1]),
        [Row([_graph(context, step, heard), Column(trees, grow=1.7)])],
        offers,
    )


def _sampling_layer() -> str:
    """The first layer that takes a mean, of which a sample is a fair estimate."""
    return next(name for name, spec in LAYER_SPECS.items() if spec.aggregates[0] == "mean")


def _headline(context: PageContext, step: sampled.Step, node: int, full: float, few: float) -> str:
    experiment = context.experiment
    if not (experiment.fanout or experiment.subgraph):
        tree = count_text(full), context.node_name
        if experiment.drop_edge:
            return html("No neighbours are sampled, but DropEdge thins the <b>{}</b> inputs of {}'s tree.", *tree)
        return html("Nothing is sampled: every step reads all <b>{}</b> inputs of {}'s tree.", *tree)
    text = html("")
    if experiment.subgraph:
        text = html("This step trains on <b>{:,} of {}</b>. ", step.inside.sum(), counted(len(step.inside), "node"))
    if node != context.node:
        text += f"{capital(context.node_name)} is not among them. "
    if step.inside[node]:
        words = "The tree of {} has <b>{} of its {}</b> inputs, drawn anew each epoch."
        text += html(words, name_of(context, node), count_text(few), count_text(full))
    return text


def _graph(context: PageContext, step: sampled.Step, heard: np.ndarray) -> Card:
    scene = context.scene
    batches = bool(context.experiment.subgraph)
    near = step.inside if batches else reach.hops(context.graph, context.node) <= context.view.info.hops
    colour = np.where(heard, ACCENT, np.where(near, ACCENT_PALE, FAINT)).astype(object)[scene.nodes]
    opacity = np.where(near | heard, 1, 0.35)[scene.nodes]
    figure = network(
        scene, colour, opacity=opacity, square=step.roots[scene.nodes], selected=context.node, highlight=False
    )
    keys = [
        swatch(ACCENT, "heard in this step"),
        swatch(ACCENT_PALE, "in the subgraph" if batches else "in reach, not drawn"),
    ]
    if batches:
        keys.append(html("<span>■ training node that it grew from</span>"))
    return Card("sampled", "On the graph", figure, footer=joined([*keys, scene.note]))
