"""The sentences, legends and equations of the Attention page."""

import numpy as np
from markupsafe import Markup

from explorer.analysis.attention.ablation import UNCHANGED, Outcome, Scores
from explorer.analysis.attention.rollout import has_own_message
from explorer.analysis.attention.weights import Attention, share_to
from explorer.app.pages.attention.focus import Focus
from explorer.app.pages.stepping import in_graph
from explorer.app.ui.board import Card, html, joined
from explorer.experiment.model import LAYERS
from explorer.figures.attention.graphs import FULL
from explorer.graphs.graph import Graph
from explorer.training.run import Metrics

NEARLY_EVEN = 0.95  # in entropy
NO_MESSAGES = "An MLP passes no messages, so no node listens to another."
ALPHA = '<b class="alpha">α<sub>vu</sub></b>'
SCORES = {
    "gat": "<span>LeakyReLU</span>(a<sup>T</sup>[W h<sub>v</sub> ‖ W h<sub>u</sub>])",
    "gatv2": "a<sup>T</sup> <span>LeakyReLU</span>(U h<sub>v</sub> + W h<sub>u</sub>)",
    "dot-attention": "(Q h<sub>v</sub>) · (K h<sub>u</sub>) / √d",
}
DIVISORS = {
    "gcn": (" / √(d<sub>v</sub> d<sub>u</sub>)", "d is the degree, a loop included."),
    "rgcn": (" / d<sub>v,r</sub>", "d is the degree within the edge's relation."),
    "mean": (" / d<sub>v</sub>", "d is the degree."),
}
OWN_MESSAGE = "A node's own vector comes in by a term of its own, and has no weight here."
STEP_THROUGH = "Step through it with this node's numbers →"
STATIC = (
    "Within one head, GAT ranks senders in the same order for every listener: the listener changes only how "
    "sharply it prefers them. GATv2 and dot-product attention can rank them differently."
)


def scale() -> Markup:
    text = '<span class="attention-scale" title="{}">1/{}<i><span>even</span></i>{}×</span>'
    return html(text, "A weight over the even one, which is 1 / (the number of senders)", FULL, FULL)


def planted_name(graph: Graph) -> str:
    return "informants" if "informant" in graph.feature_names else "planted senders"


def summary(attention: Attention, graph: Graph, column: int, brief: bool = False) -> str:
    """One head in a few words, or in their number alone."""
    if (found := share_to(attention, graph, "planted")) is None:
        entropy = f"{attention.entropy[column]:.2f}"
        return entropy if brief else f"entropy {entropy}"
    share = f"{found[column]:.0%}"
    return share if brief else f"{share} to {planted_name(graph)}"


def alike(graph: Graph) -> bool:
    """Whether every node has the same features."""
    return isinstance(graph.x, np.ndarray) and graph.num_nodes > 1 and bool((graph.x == graph.x[0]).all())


def headline(focus: Focus, scores: Scores | None = None) -> Markup:
    if not focus.attends:
        return _fixed(focus)
    if focus.changes:
        return changed(focus, focus.outcome(focus.changes), described(focus))
    if alike(focus.graph) and focus.attention.moved.max() < 1e-4:
        return html("Every {} has <b>the same features</b>, so no head can tell senders apart.", focus.graph.noun)
    if not scores or focus.score(scores[UNCHANGED]) == "–":
        return _listening(focus)
    moves = _moves(focus, scores[UNCHANGED], scores["even", None])
    return html("{} With every head{} made even, {}.", _listening(focus), focus.all_layers, moves)


def _listening(focus: Focus) -> Markup:
    attention, column = focus.attention, focus.column
    title = html("<b>{}</b>{}", focus.title(focus.head), in_graph(focus.context))
    if (found := share_to(attention, focus.graph, "planted")) is not None:
        text = "{} gives <b>{:.0%}</b> of its weight to {}; even attention would give {:.0%}."
        if found[column] < found[-1] / 2:
            text = "{} gives only <b>{:.0%}</b> to {}: it avoids them, as even would be {:.0%}."
        return html(text, title, found[column], planted_name(focus.graph), found[-1])
    if attention.entropy.min() >= NEARLY_EVEN:
        text = "Attention in layer {}{} is <b>nearly even</b>: its mean entropy is {:.2f}, of at most 1."
        return html(text, focus.layer, in_graph(focus.context), attention.entropy.mean())
    if attention.entropy[column] >= NEARLY_EVEN:
        text = "{} is <b>nearly even</b>; head {} is its layer's choosiest, with entropy {:.2f}."
        return html(text, title, attention.entropy.argmin() + 1, attention.entropy.min())
    return html("{} moves <b>{:.0%}</b> of its weight away from even.", title, attention.moved[column])


def _at_least(value: float) -> float:
    return np.floor(100 * value + 1e-4) / 100


def _fixed(focus: Focus) -> Markup:
    experiment = focus.context.experiment
    if experiment.reduce in ("max", "lstm"):
        how = "every message goes in unweighted, to " + ("a maximum" if experiment.reduce == "max" else "an LSTM")
    elif focus.attention.moved[0] < 1e-4:
        how = f"each {focus.graph.noun} weighs all its senders equally"
    elif experiment.layer == "gcn":
        how = "the graph fixes its weights, and senders with few neighbours count for more"
    else:
        how = "the graph fixes its weights"
    return html("<b>{} has no attention</b>: {}. Training does not change that.", LAYERS[experiment.layer], how)


def _moves(focus: Focus, unchanged: Metrics, metrics: Metrics) -> Markup:
    before, after = focus.score(unchanged), focus.score(metrics)
    if before == after:
        return html("{} stays at <b>{}</b>", focus.measure, after)
    return html("{} goes from {} to <b>{}</b>", focus.measure, before, after)


def described(focus: Focus) -> str:
    """The visitor's changes: "head 2 off and 3 heads made even"."""
    off, even = focus.changes.off, focus.changes.even - focus.changes.off
    parts = []
    for heads, way in ((off, "off"), (even, "made even")):
        if len(heads) == 1:
            parts.append(f"{focus.title(*heads).lower()} {way}")
        elif len(heads) == len(focus.heads):
            parts.append(f"every head{focus.all_layers} {way}")
        elif heads:
            parts.append(f"{len(heads)} heads {way}")
    return " and ".join(parts)


def changed(focus: Focus, result: Outcome | None, what: str) -> Markup:
    if result is None:
        return html("Running the model with <b>{}</b>…", what)
    count = html("<b>{:,}</b> of {:,} predictions change", len(result.changed), result.counted)
    if focus.score(result.metrics) == "–":
        return html("With <b>{}</b>, {}.", what, count)
    return html(
        "With <b>{}</b>, {}, and {}. Nothing is retrained.",
        what,
        _moves(focus, result.unchanged, result.metrics),
        count,
    )


def equations(focus: Focus, brief: bool = False) -> Card:
    experiment = focus.context.experiment
    notes = []
    if focus.attends:
        formulas = [
            f"e<sub>vu</sub> = {SCORES[experiment.layer]}",
            f"{ALPHA} = <span>softmax</span><sub>u</sub>(e<sub>vu</sub>)",
        ]
        formulas.append(f"h′<sub>v</sub> = σ(Σ<sub>u</sub> {ALPHA} W h<sub>u</sub>)")
        if focus.graph.weights is not None:
            notes.append("Attention does not read this graph's edge weights.")
    else:
        weighted = experiment.uses_weights and focus.graph.weights is not None
        divisor, meaning = DIVISORS.get(experiment.layer) or DIVISORS.get(experiment.reduce) or ("", "")
        formulas = [f"{ALPHA} = {'w<sub>vu</sub>' if weighted else 1}{divisor}"]
        if meaning:
            notes.append(meaning)
        notes.append("Colours compare each weight with the mean of its listener's.")
    if has_own_message(experiment):
        notes.append(OWN_MESSAGE)
    body = html(
        '<div class="maths attention-maths">{}</div>',
        joined(html("<div>{}</div>", Markup(f)) for f in formulas[: 2 if brief else 3]),
    )
    body += joined(html('<p class="attention-aside">{}</p>', note) for note in notes)

    def step_through() -> None:
        focus.context.visit.controls |= {"layer": str(focus.layer), "flow-head": str(focus.head[1])}
        focus.context.visit.controls.pop("inside", None)
        focus.context.visit.open("layer")

    button = '<button class="button attention-wide" data-send="{}">{}</button>'
    body += html(button, focus.context.on("attention-step", lambda _: step_through()), STEP_THROUGH)
    return Card("equations", "How the weight is made", body, grow=0)


def across_layers(focus: Focus) -> Markup:
    on = [head for head in focus.heads if head not in focus.changes.off]
    if not (focus.attends and on):
        return headline(focus)
    entropy = {head: focus.every_layer[head[0]].entropy[head[1] - 1] for head in on}
    choosiest = min(on, key=entropy.__getitem__)
    even = sum(each >= NEARLY_EVEN for each in entropy.values())
    where = in_graph(focus.context)
    if even == len(on):
        text = "Every head is <b>nearly even</b>{}: none has an entropy below {:.2f}."
        return html(text, where, _at_least(entropy[choosiest]))
    text = "<b>{}</b> is the choosiest{}, with entropy <b>{:.2f}</b> where even attention has 1."
    said = html(text, focus.title(choosiest), where, entropy[choosiest])
    if even:
        said += f" Of the {len(on):,} heads that are on, {even:,} {'is' if even == 1 else 'are'} nearly even."
    return said
