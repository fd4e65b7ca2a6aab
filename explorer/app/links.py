"""A visit as the query of a URL. A URL can name a gallery graph or a generator's recipe, never a file."""

from collections.abc import Mapping
from urllib.parse import urlencode

from explorer.app.visit import FIRST_GRAPH, Visit
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.gallery import GALLERY, gallery_graph
from explorer.graphs.reconcile import fits

CONTROL = "show."
GENERATED = "Generated graph"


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
    experiment = visit.experiment
    settings = {key: getattr(experiment, key) for key in visit.settings}
    parts = {
        "graph": visit.graph.recipe if visit.source != FIRST_GRAPH else None,
        "preset": visit.preset,
        **{key: ",".join(value) if isinstance(value, tuple) else value for key, value in settings.items()},
        "epoch": visit.playhead.epoch or None,
        "member": visit.member or None,
        "node": visit.node,
        **{CONTROL + key: value for key, value in visit.controls.items()},
    }
    return urlencode({key: value for key, value in parts.items() if value is not None})


def restore(visit: Visit, parameters: Mapping[str, str]) -> None:
    """Take what is valid, and say what was not."""
    faults = []
    if "graph" in parameters and not use_named(visit, parameters["graph"]):
        faults.append(visit.notice)
    if "preset" in parameters and not visit.use_preset(parameters["preset"]):
        faults.append(visit.notice)
    settings = {key: value for key, value in parameters.items() if key in Experiment.model_fields}
    if fits(visit.graph, settings, visit.preset):
        visit.change(**settings)
    else:
        faults += [visit.notice for key, value in settings.items() if not visit.change(**{key: value})]

    numbers = {key: parameters[key] for key in ("epoch", "member", "node") if key in parameters}
    whole = {key: int(text) for key, text in numbers.items() if text.isdecimal() and len(text) < 10}
    faults += [f"{key} cannot be {text!r}." for key, text in numbers.items() if key not in whole]
    visit.playhead.epoch = min(whole.get("epoch", 0), visit.experiment.epochs)
    visit.member, visit.node = whole.get("member", 0), whole.get("node")
    visit.controls = {key.removeprefix(CONTROL): text for key, text in parameters.items() if key.startswith(CONTROL)}
    visit.notice = f"Part of this link was left out. {' '.join(faults)}" if faults else ""
