"""The sentences and legends of the Attention page."""

import numpy as np
from markupsafe import Markup

from explorer.analysis.attention.ablation import UNCHANGED, Ablation, Scores
from explorer.analysis.attention.preferences import Preference
from explorer.analysis.attention.verdicts import Summary
from explorer.analysis.attention.weights import Head, share_to
from explorer.app.lenses.attention.focus import Focus
from explorer.app.ui.board import html
from explorer.figures.attention.graphs import FULL
from explorer.figures.theme import ACCENT, GRID, WARM
from explorer.graphs.graph import Graph
from explorer.training.run import Metrics

SEARCHED_LAYERS = 8  # a deeper model's headline is about the chosen layer alone
UNWEIGHTED = {"max": "a maximum", "lstm": "an LSTM"}


def scale() -> Markup:
    """The gradient is written inline, where a saved figure's legend can read it."""
    text = '<span class="attention-scale" title="{}">1/{}<i style="background:{}"><span>even</span></i>{}×</span>'
    gradient = f"linear-gradient(90deg,{WARM},{GRID},{ACCENT})"
    return html(text, "A weight over the even one, which is 1 / (the number of senders)", FULL, gradient, FULL)


def planted_name(graph: Graph) -> str:
    return "informants" if "informant" in graph.feature_names else "planted senders"


def sampled(focus: Focus) -> str:
    """Which graphs of a collection the measures are of. Empty for a single graph."""
    total = focus.view.task.graph.num_graphs
    count = focus.summary().graph.num_graphs
    if total == 1:
        return ""
    return f"in all {total} graphs" if count == total else f"in {count} of the {total:,} graphs"


def head_number(summary: Summary, column: int, brief: bool = False) -> str:
    """One head in a number, with or without its name."""
    if (found := share_to(summary.attention, summary.graph, "planted")) is None:
        entropy = f"{summary.attention.entropy[column]:.2f}"
        return entropy if brief else f"entropy {entropy}"
    share = f"{found[column]:.0%}"
    return share if brief else f"{share} to {planted_name(summary.graph)}"


def head_words(summary: Summary, column: int) -> str:
    """One head in a few words."""
    if summary.attention.scores is None:
        return "fixed weights"
    if preference := summary.preferences[column]:
        return str(preference)
    return "nearly even" if summary.even[column] else "uneven, by no simple rule"


def same_features(graph: Graph) -> bool:
    """Whether nothing tells one node or edge from another."""
    if graph.edge_features is not None or not isinstance(graph.x, np.ndarray):
        return False
    return graph.num_nodes > 1 and bool((graph.x == graph.x[0]).all())


def all_even(focus: Focus) -> bool:
    """Whether the chosen layer is nearly even, and the others too."""
    return all(focus.summary(layer).even[head - 1] for layer, head in _searched(focus))


def headline(focus: Focus, scores: Scores | None = None) -> Markup:
    if focus.changes:
        return changed(focus, focus.ablation(focus.changes), described(focus))
    if not focus.attends:
        return _fixed(focus)
    if same_features(focus.graph) and focus.attention.moved.max() < 1e-4:
        return html("Every {} has <b>the same features</b>, so no head can tell senders apart.", focus.graph.noun)
    if not scores or focus.score(scores[UNCHANGED]) == "–":
        return about_head(focus)
    moves = _moves(focus, scores[UNCHANGED], scores["even", None])
    return html("{} With every head{} made even, {}.", about_head(focus), focus.all_layers, moves)


def about_head(focus: Focus, elsewhere: bool = True) -> Markup:
    """What the chosen head prefers. If it prefers nothing, it may point to a head `elsewhere` that does."""
    summary = focus.summary()
    column = focus.column
    title = html("<b>{}</b>", focus.title(focus.head))
    found = share_to(summary.attention, summary.graph, "planted")
    if found is not None and not (summary.preferences[column] and 0.5 < found[column] / found[-1] < 2):
        text = "{} gives <b>{:.0%}</b> of its weight to {}; even attention would give {:.0%}."
        if found[column] < found[-1] / 2:
            text = "{} gives only <b>{:.0%}</b> to {}: it avoids them, as even would be {:.0%}."
        return html(text, title, found[column], planted_name(focus.graph), found[-1])
    if preference := summary.preferences[column]:
        return html("{} {}.", title, _preferring(preference))
    if not summary.even[column]:
        return html("{} moves <b>{:.0%}</b> of its weight away from even.", title, summary.attention.moved[column])
    if not elsewhere:
        return html("{} has no clear preference.", title)
    in_layer = [head for head in focus.on if head[0] == focus.layer]
    if other := _clearest(focus, in_layer) or _clearest(focus, _searched(focus)):
        text = "{} has no clear preference, but {} {} <b>{}</b>."
        return html(text, title, focus.title(other[0]).lower(), other[1].verb, other[1].name)
    entropy = summary.attention.entropy
    if summary.even.all():
        text = "Attention in layer {} is <b>nearly even</b>: its mean entropy is {:.2f}, of at most 1."
        return html(text, focus.layer, entropy.mean())
    text = "{} is <b>nearly even</b>; head {} is its layer's choosiest, with entropy {:.2f}."
    return html(text, title, entropy.argmin() + 1, entropy.min())


def _searched(focus: Focus) -> list[Head]:
    """The heads that a sentence about the whole model looks at, those of the chosen layer first."""
    here = [head for head in focus.on if head[0] == focus.layer]
    if focus.depth > SEARCHED_LAYERS:
        return here
    return here + [head for head in focus.on if head[0] != focus.layer]


def _clearest(focus: Focus, heads: list[Head]) -> tuple[Head, Preference] | None:
    found = ((head, focus.summary(head[0]).preferences[head[1] - 1]) for head in heads)
    clear = [(head, preference) for head, preference in found if preference]
    return max(clear, key=lambda each: each[1].shifted, default=None)


def _preferring(preference: Preference) -> Markup:
    times = f"{preference.times:.1f}" if preference.times >= 0.1 else "under 0.1"
    return html("{} <b>{}</b>, with {} times the even share", preference.verb, preference.name, times)


def _fixed(focus: Focus) -> Markup:
    settings = None if focus.context.own_run else focus.view.settings
    if settings and settings.reduce in UNWEIGHTED:
        how = f"every message goes in unweighted, to {UNWEIGHTED[settings.reduce]}"
    elif focus.attention.moved[0] < 1e-4:
        how = f"each {focus.graph.noun} weighs all its senders equally"
    elif settings and settings.layer_spec.reads_degrees:
        how = "the graph fixes its weights, and senders with few neighbours count for more"
    else:
        how = "the graph fixes its weights"
    name = settings.layer_spec.title if settings else f"Layer {focus.layer} ({focus.info.layer(focus.layer).kind})"
    return html("<b>{} has no attention</b>: {}. Training does not change that.", name, how)


def _moves(focus: Focus, unchanged: Metrics, metrics: Metrics) -> Markup:
    before = focus.score(unchanged)
    after = focus.score(metrics)
    if before == after:
        return html("{} stays at <b>{}</b>", focus.measure, after)
    return html("{} goes from {} to <b>{}</b>", focus.measure, before, after)


def described(focus: Focus) -> str:
    """The visitor's changes: "head 2 off and 3 heads made even"."""
    changes = focus.changes
    parts = []
    for heads, way in ((changes.off, "off"), (changes.even - changes.off, "made even")):
        if len(heads) == 1:
            parts.append(f"{focus.title(*heads).lower()} {way}")
        elif len(heads) == len(focus.learnt):
            parts.append(f"every head{focus.all_layers} {way}")
        elif heads:
            parts.append(f"{len(heads)} heads {way}")
    return " and ".join(parts)


def changed(focus: Focus, result: Ablation | None, what: str) -> Markup:
    if result is None:
        return html("Running the model with <b>{}</b>…", what)
    count = html("<b>{:,}</b> of {:,} predictions change", len(result.changed), result.counted)
    if focus.score(result.metrics) == "–":
        return html("With <b>{}</b>, {}.", what, count)
    moves = _moves(focus, result.unchanged, result.metrics)
    return html("With <b>{}</b>, {}, and {}. Nothing is retrained.", what, moves, count)


def across_layers(focus: Focus) -> Markup:
    on = focus.on
    if not on:
        return headline(focus)
    entropy = {head: focus.summary(head[0]).attention.entropy[head[1] - 1] for head in on}
    choosiest = min(on, key=entropy.__getitem__)
    uneven = sum(not focus.summary(layer).even[head - 1] for layer, head in on)
    if not uneven:
        text = "Every head is <b>nearly even</b>: none has a clear preference, or an entropy below {:.2f}."
        return html(text, np.floor(100 * entropy[choosiest] + 1e-4) / 100)
    if clearest := _clearest(focus, on):
        said = html("<b>{}</b> has the clearest preference: it {}.", focus.title(clearest[0]), _preferring(clearest[1]))
    else:
        text = "<b>{}</b> is the choosiest, with entropy <b>{:.2f}</b> where even attention has 1."
        said = html(text, focus.title(choosiest), entropy[choosiest])
    if uneven < len(on):
        said += f" Of the {len(on):,} heads that are on, {uneven:,} {'differs' if uneven == 1 else 'differ'} from even."
    return said
