"""What one training step sees when neighbours or subgraphs are sampled, beside what there is."""

from typing import Any

import numpy as np

from explorer.analysis.receptive_field import reach, sampled, unrolled
from explorer.app.lenses.receptive_field.picker import picker
from explorer.app.lenses.receptive_field.reach import all_names, name_of
from explorer.app.lenses.shipping import links
from explorer.app.lenses.stepping import capital, counted
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.picker import RINGS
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
            picker=RINGS,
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
    stand_in = int(np.argmax(step.inside.astype(int) + step.roots)) if step.inside.any() else None
    if not step.inside[node] and stand_in is not None:  # show one that is, rather than nothing
        node = stand_in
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

    def arrays() -> dict[str, Any]:
        return {
            "says": _sentences(context, step),
            "inside": step.inside,
            "standIn": stand_in,
            "steps": [links(heard) for heard in step.hops],
            "depth": depth,
            "batches": bool(experiment.subgraph),
            "mentions": all_names(context),
        }

    return Board(
        _headline(context, step, node, full[-1], few[-1]),
        [Row([_graph(context, step, heard), Column(trees, grow=1.7)])],
        offers,
        picker(context, "sampling", arrays),
    )


def _sampling_layer() -> str:
    """The first layer that takes a mean, of which a sample is a fair estimate."""
    return next(name for name, spec in LAYER_SPECS.items() if spec.aggregates[0] == "mean")


def _sentences(context: PageContext, step: sampled.Step) -> dict[str, str]:
    """The parts of the headline, which the browser fills too."""
    experiment = context.experiment
    says = {
        "start": "",
        "outside": "{Name} is not among them. ",
        "tree": "The tree of {shown} has <b>{few} of its {full}</b> inputs, drawn anew each epoch.",
    }
    if experiment.subgraph:
        says["start"] = f"This step trains on <b>{step.inside.sum():,} of {counted(len(step.inside), 'node')}</b>. "
    if experiment.fanout or experiment.subgraph:
        return says
    whole = "Nothing is sampled: every step reads all <b>{full}</b> inputs of {name}'s tree."
    if experiment.drop_edge:
        whole = "No neighbours are sampled, but DropEdge thins the <b>{full}</b> inputs of {name}'s tree."
    return {"start": whole, "outside": "", "tree": ""}


def _headline(context: PageContext, step: sampled.Step, node: int, full: float, few: float) -> str:
    says = _sentences(context, step)
    sentence = says["start"]
    if node != context.node:
        sentence += says["outside"]
    if step.inside[node]:
        sentence += says["tree"]
    name = context.node_name
    shown = name_of(context, node)
    return html(sentence, name=name, Name=capital(name), shown=shown, full=count_text(full), few=count_text(few))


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
