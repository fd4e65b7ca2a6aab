"""A visit as the query of a URL. It can name a graph or hold a drawing (link_graphs.py), but never names a file."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from explorer.app.lenses.catalog import with_current_keys
from explorer.app.session import link_pins
from explorer.app.session.causes import left_out, misfit
from explorer.app.session.link_graphs import OWN, naming, use_drawn, use_named
from explorer.app.session.visit import FIRST_GRAPH, Visit
from explorer.experiment import Experiment
from explorer.graphs.experiments.as_written import as_first_released, from_written, to_written
from explorer.graphs.experiments.reconcile import reconcile
from explorer.training.run import Run

CONTROL = "show."
PINS_PAGE = "compare"  # its address holds the pins, since they are what it shows
RECORDING = "recording"  # stands for an opened recording, which does not travel either
MOST_NAMED = 3  # unknown parts of a link that a notice lists
NO_RECORDING = "This link is of a recorded run, which links do not carry. Open its run.zip again under Export."
NOT_IN_LINK = (
    "This link is of an uploaded graph, which links do not carry. "
    "Upload it again on the Graph page, or ask for the saved run (run.zip) and open it under Export."
)


def query(visit: Visit, with_pins: bool | None = None) -> str:
    """Unless `with_pins` says otherwise, only the address of the Compare page holds the pins."""
    if visit.own_run is not None:
        epoch = None if visit.is_live and visit.playhead.following else visit.playhead.epoch
        graph = None if visit.hosted else RECORDING
        return _encoded({"graph": graph, **_place(visit), "epoch": epoch, "present": 1 if visit.presenting else None})
    settings = to_written(visit.graph, visit.differing(), visit.preset)
    parts = {
        **_graph(visit),
        "preset": visit.preset,
        **{key: ",".join(value) if isinstance(value, tuple) else value for key, value in settings.items()},
        **_place(visit),
        "epoch": visit.playhead.epoch or None,
        "present": 1 if visit.presenting else None,
    }
    if with_pins or (with_pins is None and visit.page == PINS_PAGE):
        parts |= link_pins.carried(visit, parts.get("drawn"), len(_encoded(parts)))
    return _encoded(parts)


def travels(visit: Visit) -> bool:
    """Whether the link shows the same to whoever opens it."""
    if visit.own_run is not None:
        return visit.hosted
    return _graph(visit).get("graph") != OWN


def place(visit: Visit) -> str:
    """The part of the query that says where in the run the visitor is, which a saved run keeps too."""
    return _encoded(_place(visit))


def restore(visit: Visit, parameters: Mapping[str, str]) -> None:
    """Take what is valid, and say what was not."""
    visit.presenting = parameters.get("present") == "1"
    if visit.hosted:
        if faults := _go_to(visit, parameters):
            visit.tell(f"Part of this link was left out. {' '.join(faults)}")
        return
    about_pins = link_pins.receive(visit, parameters)
    if parameters.get("graph") in (OWN, RECORDING):
        visit.notice = " ".join([NOT_IN_LINK if parameters["graph"] == OWN else NO_RECORDING, *about_pins])
        return
    faults = []
    if "drawn" in parameters and "graph" in parameters:
        faults.append("It has both a drawing and a graph, and only the graph is shown.")
    elif "drawn" in parameters and not use_drawn(visit, parameters["drawn"]):
        faults.append(visit.notice)
    if "graph" in parameters and not use_named(visit, parameters["graph"]):
        faults.append(visit.notice)
    about_drawings = "" if faults else visit.notice
    settings = {key: value for key, value in parameters.items() if key in Experiment.model_fields}
    faults += _use_settings(visit, settings, parameters.get("preset"))
    known = {"graph", "drawn", "preset", "epoch", "member", "node", "present", *settings, *link_pins.KEYS}
    others = [key for key in parameters if key not in known and not key.startswith((CONTROL, "utm_", "embed"))]
    faults += [f"There is no setting {key[:40]!r}." for key in others[:MOST_NAMED]]
    if len(others) > MOST_NAMED:
        faults.append(f"Nor are {len(others) - MOST_NAMED} more of its names known.")
    if parameters.get("present", "0") not in ("0", "1"):
        faults.append(f"present cannot be {parameters['present'][:40]!r}. It takes 0 or 1.")
    faults += _go_to(visit, parameters) + about_pins
    visit.notice = about_drawings
    if faults:
        visit.tell(f"Part of this link was left out. {' '.join(faults)}")


def open_saved(visit: Visit, run: Run, shown: str) -> None:
    """Show a saved run where it was when it was saved, or else at its best epoch."""
    visit.use_run(run)
    _go_to(visit, dict(parse_qsl(shown)) or {"epoch": str(run.best)})
    visit.playhead.seek(run.snap(visit.playhead.epoch))


def _use_settings(visit: Visit, wanted: Mapping[str, str], preset: str | None) -> list[str]:
    """Use as many as fit together, the task and the layer first. The result says why the others do not."""
    wanted = {key: wanted[key] for key in ("task", "layer", *wanted) if key in wanted}
    graph = as_first_released(visit.graph)
    settings, kept_preset = reconcile(graph, {}, wanted, preset)
    visit.use_preset(kept_preset, **from_written(visit.graph, settings, kept_preset))
    faults = []
    if preset and not kept_preset:
        faults.append(f"preset={preset[:40]}: {misfit(graph, {}, preset)}")
    for key, cause in left_out(graph, wanted, settings, kept_preset).items():
        faults.append(cause if cause.startswith(key) else f"{key}={wanted[key][:40]}: {cause}")
    return faults


def _encoded(parts: Mapping[str, Any]) -> str:
    return urlencode({key: value for key, value in parts.items() if value is not None}, safe=",:")


def _place(visit: Visit) -> dict[str, Any]:
    return {
        "epoch": visit.playhead.epoch,
        "member": visit.member or None,
        "node": None if visit.applied_to else visit.node,
        **{CONTROL + key: value for key, value in with_current_keys(visit.controls).items()},
    }


def _go_to(visit: Visit, parameters: Mapping[str, str]) -> list[str]:
    faults = []

    def number(key: str, last: int, limit: str) -> int | None:
        if (text := parameters.get(key)) is None:
            return None
        if not (text.isdecimal() and len(text) < 10):
            faults.append(f"{key} cannot be {text[:40]!r}. It takes a whole number from 0 to {last}.")
            return None
        if int(text) > last:
            faults.append(f"{key} cannot be {text}: {limit}.")
            return last if key == "epoch" else None
        return int(text)

    name = visit.graph.name
    graphs = visit.graph.num_graphs
    if own := visit.own_run:
        latest = visit.playhead.latest = own.epoch
        epoch = number("epoch", latest, f"the latest epoch is {latest}")
        visit.playhead.epoch = latest if epoch is None else epoch
    else:
        epochs = visit.experiment.epochs
        visit.playhead.epoch = number("epoch", epochs, f"training ends at epoch {epochs}") or 0
    members = f"the graphs of {name} are numbered 0 to {graphs - 1}" if graphs > 1 else f"{name} is a single graph"
    visit.show_member(number("member", graphs - 1, members) or 0)
    last = visit.node_count - 1
    visit.node = number("node", last, f"the nodes of this graph are numbered 0 to {last}")
    visit.set_controls({key.removeprefix(CONTROL): text for key, text in parameters.items() if key.startswith(CONTROL)})
    return faults


def _graph(visit: Visit) -> dict[str, str]:
    named = naming(visit, visit.graph)
    return {} if named == {"graph": FIRST_GRAPH} else named
