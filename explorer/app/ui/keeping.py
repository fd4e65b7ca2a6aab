"""The server's half of keeping pins in the browser (assets/stage/pins.js), and of forgetting everything."""

import json
from dataclasses import dataclass

from markupsafe import Markup

from explorer.app.session import pins
from explorer.app.session.course import leave
from explorer.app.session.events import Event
from explorer.app.session.own_graphs import OwnGraphs
from explorer.app.session.owners import Owner
from explorer.app.session.visit import FIRST_GRAPH, Visit
from explorer.app.ui.board import html
from explorer.app.ui.controls import Controls


@dataclass(frozen=True)
class StoredPins(Event):
    """The value is the lines that the browser keeps, one to a line."""

    def apply(self, visit: Visit, value: str) -> None:
        pins.take_stored(visit, value.split("\n") if value else [])


@dataclass(frozen=True)
class Forget(Event):
    """Leave nothing for the next person at this computer."""

    def apply(self, visit: Visit, value: str) -> None:
        leave(visit)
        visit.settings = {}
        visit.preset = None
        visit.use_graph(FIRST_GRAPH)
        visit.own_graphs = OwnGraphs()
        visit.forget(*Owner)


def pins_marker(controls: Controls) -> Markup:
    """A hidden element that tells the browser the visit's pins, and which of them it is known to keep."""
    if controls.visit.own_run is not None:
        return Markup()
    controls.on("pins", StoredPins())
    controls.on("forget", Forget())
    state = controls.state(pins.Pins)
    told = json.dumps({"lines": state.lines, "stored": state.stored})
    return html('<i hidden data-key="pins" data-pins="{}"></i>', told)
