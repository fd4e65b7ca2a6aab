"""The card that says how the chosen layer makes its weights."""

from markupsafe import Markup

from explorer.analysis.attention.rollout import has_own_message
from explorer.app.lenses.attention.focus import Focus
from explorer.app.session.events import Open
from explorer.app.ui.board import Card, html, joined
from explorer.inspection.seam import Offer

ALPHA = '<b class="alpha">α<sub>vu</sub></b>'
SOFTMAX = f"{ALPHA} = <u>softmax</u><sub>u</sub>(e<sub>vu</sub>)"
SUM = f"h′<sub>v</sub> = σ(Σ<sub>u</sub> {ALPHA} W h<sub>u</sub>)"
OWN_MESSAGE = "A node's own vector comes in by a term of its own, and has no weight here."
LONGEST = 36  # letters of a formula at the usual size
EVERY_NODE = "u is every node of the graph, with or without an edge."
FIXED_COLOURS = "Colours compare each weight with the mean of its listener's."


def equations(focus: Focus, brief: bool = False) -> Card:
    formulas, notes = _of_own_layer(focus) if focus.context.own_run else _of_built_in_layer(focus, brief)
    body = Markup()
    if formulas:
        lines = joined(html("<div>{}</div>", Markup(formula)) for formula in formulas)
        size = "long" if len(Markup(formulas[0]).striptags()) > LONGEST else ""
        body += html('<div class="maths attention-maths {}">{}</div>', size, lines)
    body += joined(html('<p class="attention-aside">{}</p>', note) for note in notes)
    if Offer.VECTORS in focus.info.layer(focus.layer).offers:
        event = Open("layer", "steps", {"layer": str(focus.layer), "flow-head": str(focus.head[1])})
        button = (
            '<button class="button attention-wide" data-send="{}">Step through it with this node\'s numbers →</button>'
        )
        body += html(button, focus.context.on("attention-step", event))
    return Card("equations", "How the weight is made", body, grow=0)


def _of_built_in_layer(focus: Focus, brief: bool) -> tuple[list[str], list[str]]:
    settings = focus.view.settings
    spec = settings.layer_spec
    notes = []
    if focus.attends:
        reads_edges = settings.uses_edge_features and focus.graph.edge_features is not None
        formulas = [f"e<sub>vu</sub> = {spec.score_with_edges if reads_edges else spec.score}", SOFTMAX]
        if spec.sees_all:
            return formulas, [f"{EVERY_NODE} A local layer runs beside this attention."]
        if not brief:
            formulas.append(SUM)
        if focus.graph.edge_features is not None and not reads_edges:
            notes.append("This attention does not read the edges' features.")
        elif focus.graph.weights is not None:
            notes.append("Attention does not read this graph's edge weights.")
    elif settings.uses_weights:
        weight = spec.weight(settings)
        formulas = [f"{ALPHA} = {weight.symbol}"]
        notes += [weight.text, FIXED_COLOURS]
    else:
        formulas = [f"{ALPHA} = 1"]
    if has_own_message(settings):
        notes.append(OWN_MESSAGE)
    return formulas, notes


def _of_own_layer(focus: Focus) -> tuple[list[str], list[str]]:
    """Its code is not read, so only what its weights show is said."""
    layer = focus.info.layer(focus.layer)
    attention = focus.attention
    notes = [f"Layer {layer.number} is {layer.name}, of class {layer.kind}."]
    if not focus.attends:
        return [], [*notes, "Its weights are not learnt.", FIXED_COLOURS]
    if attention.signed:
        return [], [*notes, "Its weights can be negative. Colours and measures go by their sizes."]
    if not attention.sums_to_one:
        return [], [*notes, "Its weights do not sum to 1.", FIXED_COLOURS]
    if attention.relation is not None:
        notes.append("Its weights sum to 1 within each relation, and are compared within it.")
    if attention.is_global:
        notes.append(EVERY_NODE)
    return [SOFTMAX], notes
