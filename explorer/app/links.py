"""A visit as the query of a URL. It can name a gallery graph or a recipe, or hold a drawing, but never names a file."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from explorer.app.visit import FIRST_GRAPH, Visit
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.gallery import GALLERY, gallery_graph
from explorer.graphs.graph import Graph
from explorer.graphs.packing import MALFORMED, MALFORMED_TENSORS, pack, require, unpack
from explorer.graphs.reconcile import fits
from explorer.memo import memo
from explorer.training.run import Run

CONTROL = "show."
GENERATED = "Generated graph"
OWN = "own"  # stands for a graph that does not travel
LONGEST_DRAWING = 6_000  # characters; proxies commonly refuse a URL past 8,000
LARGEST_DRAWING = 2**18  # bytes, once inflated
WIDEST_DRAWING = 5_000  # features
NOT_IN_LINK = (
    "This link is of an uploaded graph, which links do not carry. "
    "Ask for the saved run (run.zip), and open it under Export."
)


def use_named(visit: Visit, name: str) -> bool:
    """Switch to a gallery graph, or to the one that a recipe generates."""
    if name in GALLERY:
        return visit.use_graph(name)
    try:
        return visit.use_graph(GENERATED, gallery_graph(name))
    except Refusal as refusal:
        visit.notice = str(refusal)
        return False


def query(visit: Visit) -> str:
    settings = visit.differing()
    parts = {
        **_graph(visit),
        "preset": visit.preset,
        **{key: ",".join(value) if isinstance(value, tuple) else value for key, value in settings.items()},
        **_place(visit),
        "epoch": visit.playhead.epoch or None,
        "present": 1 if visit.presenting else None,
    }
    return _encoded(parts)


def travels(visit: Visit) -> bool:
    """Whether the link holds the graph."""
    return _graph(visit).get("graph") != OWN


def place(visit: Visit) -> str:
    """The part of the query that says where in the run the visitor is, which a saved run keeps too."""
    return _encoded(_place(visit))


def restore(visit: Visit, parameters: Mapping[str, str]) -> None:
    """Take what is valid, and say what was not."""
    visit.presenting = parameters.get("present") == "1"
    if parameters.get("graph") == OWN:
        visit.notice = NOT_IN_LINK
        return
    faults = []
    if "drawn" in parameters and not _use_drawn(visit, parameters["drawn"]):
        faults.append(visit.notice)
    if "graph" in parameters and not use_named(visit, parameters["graph"]):
        faults.append(visit.notice)
    if "preset" in parameters and not visit.use_preset(parameters["preset"]):
        faults.append(visit.notice)
    settings = {key: value for key, value in parameters.items() if key in Experiment.model_fields}
    if fits(visit.graph, settings, visit.preset):
        visit.change(**settings)
    else:
        faults += [visit.notice for key, value in settings.items() if not visit.change(**{key: value})]
        faults += [f"{key} does not fit the rest." for key in settings if _dropped(visit, key, settings[key])]
    known = {"graph", "drawn", "preset", "epoch", "member", "node", "present", *settings}
    others = [key for key in parameters if key not in known and not key.startswith((CONTROL, "utm_", "embed"))]
    faults += [f"There is no setting {key[:40]!r}." for key in others[:3]]
    faults += _go_to(visit, parameters)
    visit.notice = f"Part of this link was left out. {' '.join(faults)}" if faults else ""


def open_saved(visit: Visit, run: Run, shown: str) -> None:
    """Show a saved run where it was when it was saved, or else at its best epoch."""
    visit.use_run(run)
    _go_to(visit, dict(parse_qsl(shown)) or {"epoch": str(run.best)})
    visit.playhead.seek(run.snap(visit.playhead.epoch))


def _dropped(visit: Visit, key: str, value: str) -> bool:
    return key not in visit.settings and fits(visit.graph, {key: value}, visit.preset)


def _encoded(parts: Mapping[str, Any]) -> str:
    return urlencode({key: value for key, value in parts.items() if value is not None}, safe=",:")


def _place(visit: Visit) -> dict[str, Any]:
    return {
        "epoch": visit.playhead.epoch,
        "member": visit.member or None,
        "node": visit.node,
        **{CONTROL + key: value for key, value in visit.controls.items()},
    }


def _go_to(visit: Visit, parameters: Mapping[str, str]) -> list[str]:
    graph = visit.graph
    most = {"epoch": visit.experiment.epochs, "member": graph.num_graphs - 1, "node": graph.num_nodes}
    numbers = {key: parameters[key] for key in most if key in parameters}
    whole = {key: int(text) for key, text in numbers.items() if text.isdecimal() and len(text) < 10}
    whole_and_there = {key: number for key, number in whole.items() if number <= most[key]}
    visit.playhead.epoch = min(whole.get("epoch", 0), most["epoch"])
    visit.member, visit.node = whole_and_there.get("member", 0), whole_and_there.get("node")
    visit.controls |= {key.removeprefix(CONTROL): text for key, text in parameters.items() if key.startswith(CONTROL)}
    return [f"{key} cannot be {text[:40]!r}." for key, text in numbers.items() if key not in whole_and_there]


def _graph(visit: Visit) -> dict[str, str | None]:
    if recipe := visit.graph.recipe:
        return {"graph": recipe if recipe != FIRST_GRAPH else None}
    text = visit.source in visit.drawn and _drawing(visit.graph)
    return {"drawn": text} if text else {"graph": OWN}


@memo(1)
def _drawing(graph: Graph) -> str | None:
    content = b"\n".join(pack(graph))  # the JSON is one line
    if len(content) > LARGEST_DRAWING or graph.num_features > WIDEST_DRAWING:
        return None
    text = base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")
    return text if len(text) <= LONGEST_DRAWING else None


def _use_drawn(visit: Visit, text: str) -> bool:
    try:
        require(len(text) <= LONGEST_DRAWING, "too long")
        inflater = zlib.decompressobj()
        content = inflater.decompress(base64.urlsafe_b64decode(text + "=="), LARGEST_DRAWING)
        require(inflater.eof, "cut short or too large")
        graph = replace(unpack(*content.split(b"\n", 1)), recipe=None)
        require(graph.num_features <= WIDEST_DRAWING, "too wide")
    except (*MALFORMED, MALFORMED_TENSORS, Refusal, zlib.error):
        visit.notice = "Its drawing cannot be read. Perhaps the link was cut short when it was pasted."
        return False
    source = visit.free_name(graph.name)
    if used := visit.use_graph(source, graph):
        visit.drawn.add(source)
    return used
