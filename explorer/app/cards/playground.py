"""The Playground's own cards: the answers on the graph, the curves, and the embedding map."""

import numpy as np

from explorer.analysis.predictions import predictions
from explorer.analysis.projection import anchors, project
from explorer.app.board import Card, html, joined, swatch
from explorer.app.moment import Moment
from explorer.figures.curves import Line, curves
from explorer.figures.network import network
from explorer.figures.predictions import embedding_map, predicted_nodes, sureness
from explorer.figures.theme import ACCENT, CLASSES, MUTED, WARM, colours, palette
from explorer.graphs.graph import Labels, Role
from explorer.training.run import Run

TEAL = CLASSES[2]
LEGEND_UP_TO = 10


def baseline(moment: Moment) -> Run | None:
    """The same experiment without edges."""
    if moment.experiment.layer == "mlp" or moment.run.metric is None:
        return None
    return moment.companion(layer="mlp")


def headline(moment: Moment, no_graph: Run | None) -> str:
    answers, metrics = predictions(moment.view), moment.view.metrics
    things = "graph" if moment.experiment.task == "graph" else moment.graph.noun
    trained, tested = answers.count(Role.TRAIN), answers.count(Role.TEST)
    if not tested:
        return html(
            "The model gets <b>{:.0%}</b> of its {:,} training {}s right; none is held out.",
            metrics["train"],
            trained,
            things,
        )
    right = html("<b>{:,} of {:,}</b> held-out", round(metrics["test"] * tested), tested)
    if moment.epoch == 0:
        return html("Untrained, the model places {} {}s correctly. Press <b>Play</b> to train it.", right, things)
    text = html("From <b>{:,} labelled {}s</b>, the model places {} ones correctly.", trained, things, right)
    if no_graph is not None and no_graph.epoch > 0:
        score = no_graph.metrics[min(moment.epoch, no_graph.epoch)]["test"]
        text += f" Without the edges it places {round(score * tested):,}."
    return text


def legend(labels: Labels) -> str:
    shown = labels.classes[:LEGEND_UP_TO]
    more = [f"and {len(labels.classes) - len(shown)} more"] if len(labels.classes) > len(shown) else []
    return joined([*map(swatch, palette(len(shown)), shown), *more])


def answers_card(moment: Moment) -> Card:
    answers, scene = predictions(moment.view), moment.scene
    if moment.experiment.task == "graph":
        assert answers.truth is not None
        one = [moment.member]
        verdict = html(
            "<span>Predicted <b>{}</b>, {:.0%} sure; it is {}</span>",
            *(
                answers.predicted[one].text()[0],
                answers.confidence[moment.member],
                answers.truth[one].text()[0] or "unlabelled",
            ),
        )
        opacity = np.repeat(sureness(answers.probabilities[one]), len(scene.nodes))
        colour = colours(answers.predicted.values[one])[0]
        figure = network(scene, colour, opacity=opacity, selected=moment.node)
        return Card("answers", f"Graph {moment.member}", figure, verdict, legend(answers.predicted), grow=1.6)
    keys = ["colour: predicted class", "paler: less sure", "■ training node", "× wrong, in its true colour"]
    note = joined(html("<span>{}</span>", key) for key in keys)
    figure = predicted_nodes(scene, answers, moment.node)
    return Card("answers", "Predictions", figure, note, legend(answers.predicted) + scene.note, grow=1.6)


def curve_cards(moment: Moment, no_graph: Run | None) -> list[Card]:
    run = moment.run
    if run.metric is None:
        return [
            Card(name, title, curves([Line(name, run.curve(f"{name}_loss"), ACCENT)], run.end, now=moment.epoch))
            for name, title in (("link", "Link loss"), ("entropy", "Entropy of the assignments"))
        ]
    splits = {"train": ("train", MUTED), "val": ("validation", TEAL), "test": ("held out", ACCENT)}
    scores = [Line(name, run.curve(split), colour) for split, (name, colour) in splits.items()]
    losses = [Line(name, run.curve(f"{split}_loss"), colour) for split, (name, colour) in splits.items()]
    note = ""
    if no_graph is not None:
        scores.append(Line("no graph", no_graph.curve("test")[: run.epoch + 1], WARM, "dot"))
        note = "no graph: a companion MLP run"
    return [
        Card("score", "Accuracy", curves(scores, run.end, now=moment.epoch, y_range=(0, 1), percent=True), note),
        Card("loss", "Loss", curves(losses, run.end, now=moment.epoch), grow=0.85),
    ]


def embeddings_card(moment: Moment) -> Card:
    scene, depth = moment.scene, moment.experiment.depth
    labels = scene.graph.node_labels
    xy = project(moment.view.embedding(depth)[scene.nodes], anchors(scene.xy, labels))
    by_node = moment.experiment.task == "node"
    square = moment.view.task.roles[scene.nodes] == Role.TRAIN if by_node else np.zeros(len(xy), dtype=bool)
    note = f"layer {depth}, PCA" + ", true classes" * bool(labels)
    return Card("embeddings", "Embeddings", embedding_map(xy, scene, labels, square, moment.node), note, grow=1.2)
