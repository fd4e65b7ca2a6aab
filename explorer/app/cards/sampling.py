"""What one training step sees when neighbours or subgraphs are sampled, beside what there is."""

import numpy as np

from explorer.analysis import reach, sampled, unrolled
from explorer.app.board import Board, Card, Column, Row, html, joined, message, swatch
from explorer.app.cards.reach import name_of
from explorer.app.cards.stepping import capital, counted
from explorer.app.moment import Moment
from explorer.figures.network import network
from explorer.figures.reach import hop_colours
from explorer.figures.theme import ACCENT, ACCENT_PALE, FAINT
from explorer.figures.unrolled import computation_tree, count_text


def what_a_step_sees(moment: Moment) -> Board:
    experiment, graph, node = moment.experiment, moment.graph, moment.node
    depth = reach.depth_of(experiment)
    if experiment.task != "node" or not depth:
        switch = moment.switch("Sample on the karate club", "karate", task="node", layer="sage", fanout="2")
        return Board(
            "Sampling is for graph layers that learn about nodes.", [Row([Card("none", body=message("", switch))], 0.4)]
        )

    size = max(8, min(moment.source.num_nodes // 4, 10_000))
    offers = [
        moment.switch("Hear every neighbour", fanout="")
        if experiment.fanout
        else moment.switch("Sample 2 neighbours", fanout="2"),
        moment.switch("Train on the whole graph", subgraph=0)
        if experiment.subgraph
        else moment.switch(f"Train on {size:,} nodes at a time", subgraph=size),
    ]
    step = sampled.first_step(moment.view)
    if not step.inside[node] and step.inside.any():  # show one that is, rather than nothing
        node = int(np.argmax(step.inside.astype(int) + step.roots))
    distances = reach.hops(graph, node)
    colour = hop_colours(distances)
    about = graph, node, depth, unrolled.hears_itself(experiment)
    full, few = unrolled.widths(*about), unrolled.walks(step.hops, node, graph.num_nodes)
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
            f"as in epoch {max(moment.epoch, 1)}'s first step",
        ),
    ]
    return Board(
        _headline(moment, step, node, full[-1], few[-1]),
        [Row([_graph(moment, step, heard), Column(trees, grow=1.7)])],
        offers,
    )


def _headline(moment: Moment, step: sampled.Step, node: int, full: float, few: float) -> str:
    experiment = moment.experiment
    if not (experiment.fanout or experiment.subgraph):
        tree = count_text(full), moment.node_name
        if experiment.drop_edge:
            return html("No neighbours are sampled, but DropEdge thins the <b>{}</b> inputs of {}'s tree.", *tree)
        return html("Nothing is sampled: every step reads all <b>{}</b> inputs of {}'s tree.", *tree)
    text = html("")
    if experiment.subgraph:
        text = html("This step trains on <b>{:,} of {}</b>. ", step.inside.sum(), counted(len(step.inside), "node"))
    if node != moment.node:
        text += f"{capital(moment.node_name)} is not among them. "
    if step.inside[node]:
        words = "The tree of {} has <b>{} of its {}</b> inputs, drawn anew each epoch."
        text += html(words, name_of(moment, node), count_text(few), count_text(full))
    return text


def _graph(moment: Moment, step: sampled.Step, heard: np.ndarray) -> Card:
    scene = moment.scene
    batches = bool(moment.experiment.subgraph)
    near = step.inside if batches else reach.hops(moment.graph, moment.node) <= moment.experiment.depth
    colour = np.where(heard, ACCENT, np.where(near, ACCENT_PALE, FAINT)).astype(object)[scene.nodes]
    opacity = np.where(near | heard, 1, 0.35)[scene.nodes]
    figure = network(
        scene, colour, opacity=opacity, square=step.roots[scene.nodes], selected=moment.node, highlight=False
    )
    keys = [
        swatch(ACCENT, "heard in this step"),
        swatch(ACCENT_PALE, "in the subgraph" if batches else "in reach, not drawn"),
    ]
    if batches:
        keys.append(html("<span>■ training node that it grew from</span>"))
    return Card("sampled", "On the graph", figure, footer=joined([*keys, scene.note]))
