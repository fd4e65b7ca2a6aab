"""The receptive field's cards."""

import numpy as np

from explorer.analysis import reach
from explorer.app.board import Card, html
from explorer.app.moment import Moment
from explorer.figures.curves import Line, curves
from explorer.figures.reach import rings
from explorer.figures.theme import ACCENT


def _depth(moment: Moment) -> int:
    return 0 if moment.experiment.layer == "mlp" else moment.experiment.depth


def _growth(moment: Moment) -> np.ndarray:
    return reach.growth(reach.hops(moment.graph, moment.node), _depth(moment))


def headline(moment: Moment) -> str:
    text = "After {} layers, <b>{}</b> can hear <b>{:,} of {:,}</b> nodes."
    return html(text, moment.experiment.depth, moment.node_name, _growth(moment)[-1], moment.graph.num_nodes)


def rings_card(moment: Moment) -> Card:
    figure = rings(moment.scene, reach.hops(moment.graph, moment.node), _depth(moment), moment.node)
    return Card("rings", "Receptive field", figure, "paler: more hops away", moment.scene.note, grow=1.6)


def growth_card(moment: Moment) -> Card:
    line = Line("this node", _growth(moment), ACCENT)
    return Card("growth", "Nodes within reach", curves([line], moment.experiment.depth, x_title="layers", markers=True))


def thumbnail(moment: Moment) -> Card:
    name = moment.node_name
    footer = f"{name[0].upper()}{name[1:]} can hear {_growth(moment)[-1]:,} of {moment.graph.num_nodes:,} nodes"
    link = moment.link("receptive-field")
    return Card("reach", "Receptive field", rings_card(moment).body, link, footer, send=("page", "receptive-field"))
