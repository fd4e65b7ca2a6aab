"""Which nodes do reach the selected one."""

import numpy as np

from explorer.analysis.receptive_field import influence, reach
from explorer.analysis.scene import Scene
from explorer.app.lenses.receptive_field.reach import field_drawing, has_pair_norm, mixing_note, name_of
from explorer.app.lenses.stepping import capital, counted, percent, scale
from explorer.app.session.events import Change
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.experiment.layers import LAYER_SPECS
from explorer.figures.profiles import bars
from explorer.figures.receptive_field import reach as draw
from explorer.figures.theme import FAINT, Figure
from explorer.inspection.seam import Offer

INFLUENCE = draw.HEAT[3]


def does_reach(context: PageContext) -> Board:
    graph = context.graph
    node = context.node
    info = context.view.info
    radius = reach.radius(info)
    distances = reach.distances_to(context.view, node)
    passes = min(context.view.node_outputs.shape[1], influence.MOST_PASSES)
    found = context.compute(influence.measure, node, seconds=context.seconds(passes)).value
    toolbar = [_demonstration(context)] if info.offers(Offer.RETRAINING) and graph.recipe != "barbell" else []
    if found is None:
        figure, layout, note = field_drawing(context, radius, lambda scene: draw.rings(scene, distances, radius, node))
        side = Card("working", body=message(f"Following the gradient back through {counted(info.depth, 'layer')}…"))
        cards = [Card("influence", "Who does reach it", figure, layout, note, 1.5), side]
        return Board(html("Working out who does reach <b>{}</b>…", context.node_name), [Row(cards)], toolbar)

    share = influence.shares(found.norms)
    last = int(min(radius, reach.farthest(distances)))
    tight = influence.bottleneck(graph, node, last, share) if share.any() and not info.sees_all else None

    def drawing(scene: Scene) -> Figure:
        return draw.influence_map(scene, distances, radius, share, node, tight.gate if tight else None)

    figure, layout, note = field_drawing(context, radius, drawing)
    legend = [scale(f"{100 * 10**-draw.DECADES:g}%", draw.HEAT, "100% of the influence")]
    if (share[distances <= radius] == 0).any():
        legend.append(html("<span>○ in reach, with none</span>"))
    if tight:
        legend.append(html("<span>□ bottleneck</span>"))
    if found.only_non_zero:
        legend.append(html("<span>by non-zero features only</span>"))
    if passes < context.view.node_outputs.shape[1]:
        legend.append(html("<span>estimated from {} mixtures of the outputs</span>", passes))
    field = Card("influence", "Who does reach it", figure, layout, joined([*legend, note]), 1.5)

    heard = influence.by_hop(share, distances, last)
    nodes = influence.by_hop(influence.shares(distances <= radius), distances, last)
    beyond = "no route" if nodes[-1] else "outside" if heard[-1] or has_pair_norm(context) else None
    end = None if beyond else -1
    groups = [("can: share of the field", nodes[:end], FAINT), ("does: of the influence", heard[:end], INFLUENCE)]
    key = joined(swatch(colour, name) for name, _, colour in groups)
    summed = Card("by-hop", "By hop", bars(groups, "hops away", last=beyond), key)
    dots = draw.influence_by_node(reach.in_rings(graph, node, last), distances, last, share)
    output = "embedding" if context.experiment.level == "graph" else "output"
    each = Card("by-node", "Node by node", dots, f"size of ∂ {output} ÷ ∂ input, as a share")
    return Board(_headline(context, share, heard, tight), [Row([field, Column([summed, each])])], toolbar)


def _demonstration(context: PageContext) -> str:
    change = Change({"depth": 6, "layer": next(iter(LAYER_SPECS)), "augment": ()}, "barbell", play=True)
    return context.button("reach.barbell", "See a bottleneck", change, "Train 6 layers on two cliques joined by a path")


def _headline(context: PageContext, share: np.ndarray, heard: np.ndarray, tight: influence.Bottleneck | None) -> str:
    distances = reach.distances_to(context.view, context.node)
    size = int((distances <= reach.radius(context.view.info)).sum())
    name = capital(context.node_name)
    if not share.any():
        return html("<b>{}</b> can hear {}, but no input moves its output at all.", name, counted(size, "node"))
    if size == 1:
        return html("<b>{}</b> can hear only itself.{}", name, mixing_note(context))
    few = influence.carriers(share)
    verb = "brings" if few == 1 else "bring"
    text = html("<b>{}</b> can hear {:,} nodes; <b>{:,}</b> {} 90% of the influence. ", name, size, few, verb)
    if context.view.info.sees_all and heard[-1]:
        return text + html("<b>{}</b> comes from nodes with no route to it.", capital(percent(heard[-1])))
    if has_pair_norm(context) and heard[-1]:
        return text + html("PairNorm lets in <b>{}</b> from outside the field.", percent(heard[-1]))
    if tight:
        said = len(tight.behind), name_of(context, tight.gate), percent(share[tight.behind].sum())
        return text + html("The {:,} behind <b>{}</b> bring <b>{}</b>.", *said)
    last = len(heard) - 2
    rim = int((distances == last).sum())
    return text + html("From the {:,} at {} comes <b>{}</b>.", rim, counted(last, "hop"), percent(heard[last]))
