"""The sidebar: one control for each setting of Experiment that matters now, or the layers of an own model."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.app.session.visit import Visit
from explorer.app.ui.model_layers import model_layers
from explorer.experiment import Experiment, bounds, options, shown
from explorer.experiment.presets import PRESETS
from explorer.graphs.catalog.gallery import GALLERY
from explorer.graphs.experiments.reconcile import fits
from explorer.graphs.experiments.unused import unused_notes

FOLDED = {"model": "More about the model", "task": "More about the task", "training": "Training"}
LADDERS = {
    "depth": [*range(1, 9), 10, 12, 16, 24, 32, 48, 64],
    "hidden": [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    "clusters": [*range(2, 17), 20, 24, 32, 48, 64],
}


def _bound(key: str, value: Any, change: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that make a widget show the visit's value, and hand the visitor's choice to `change`.

    A value that changed elsewhere gets a new widget. The browser may yet send the old one's value, which is no choice.
    """
    turns = st.session_state.setdefault("setting-turns", Counter())
    if st.session_state.get(f"setting-{key}-{turns[key]}", value) != value:
        turns[key] += 1
    turn = turns[key]
    name = f"setting-{key}-{turn}"
    st.session_state[name] = value
    return {"key": name, "on_change": lambda: turn == turns[key] and change(st.session_state[name])}


def sidebar(visit: Visit) -> None:
    if visit.own_run is None:
        _settings(visit)
    else:
        st.html(model_layers(visit.own_run))
        if not visit.hosted and st.button("Close this run", width="stretch", help="Go back to the built-in models."):
            visit.close_own_run()
            st.rerun()


def _settings(visit: Visit) -> None:
    titles = {name: entry.title for name, entry in GALLERY.items()} | {name: name for name in visit.uploads}
    about = "The graph to learn on. Published data sets are downloaded on first use."
    st.selectbox(
        "Graph", titles, format_func=titles.__getitem__, help=about, **_bound("graph", visit.source, visit.use_graph)
    )
    experiment = visit.experiment
    controls(visit, experiment, "main")
    for note in unused_notes(visit.graph, experiment):
        st.caption(f":material/info: {note}")
    for group, title in FOLDED.items():
        fold = st.expander(title, key=f"fold-{group}", on_change="rerun")
        if fold.open:
            with fold:
                if group == "training":
                    _presets(visit)
                controls(visit, experiment, group)


def _presets(visit: Visit) -> None:
    offered = ["", *(name for name in PRESETS if name == visit.preset or fits(visit.graph, {}, name))]
    st.selectbox(
        "Preset",
        offered,
        format_func=lambda name: name or "The graph's defaults",
        help="Start again from a paper's settings.",
        **_bound("preset", visit.preset or "", lambda name: visit.use_preset(name or None)),
    )
    if visit.settings and st.button("Undo my changes", width="stretch"):
        visit.use_preset(visit.preset)
        st.rerun()


def controls(visit: Visit, experiment: Experiment, group: str) -> None:
    for key in Experiment.model_fields:
        if shown(key).group == group and shown(key).when(experiment):
            _control(visit, key, getattr(experiment, key))


def _control(visit: Visit, key: str, value: Any) -> None:
    field, labels = Experiment.model_fields[key], shown(key).labels
    title = field.title or key
    common = {"help": field.description, **_bound(key, value, lambda new: visit.change(**{key: new}))}
    if choices := options(key):
        # Changing a main setting lets go of the others that stop fitting; the rest must fit as things are.
        beside = ({}, None) if key in ("layer", "task") else (visit.settings, visit.preset)
        offered = [c for c in choices if c == value or fits(visit.graph, beside[0] | {key: c}, beside[1])]
        st.selectbox(title, offered, format_func=lambda choice: labels.get(choice, choice), **common)
    elif isinstance(value, bool):
        st.toggle(title, **common)
    elif isinstance(value, str):
        st.text_input(title, **common)
    elif key in LADDERS:
        st.select_slider(title, sorted({*LADDERS[key], value}), **common)
    elif isinstance(value, int):
        low, high = map(int, bounds(key))
        (st.slider if high <= 32 else st.number_input)(title, low, high, **common)
    elif key in ("lr", "weight_decay", "deep_decay"):
        step = {"lr": 0.001, "weight_decay": 0.0001}.get(key, 1.0)
        st.number_input(title, float(bounds(key)[0]), float(bounds(key)[1]), step=step, format="%g", **common)
    else:
        st.slider(title, float(bounds(key)[0]), float(bounds(key)[1]), step=0.05, format="%g", **common)
