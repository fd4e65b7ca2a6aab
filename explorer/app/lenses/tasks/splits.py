"""The Split tab: three phases side by side, and what becomes of each label and edge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.analysis.predictions import METRICS, score_text
from explorer.analysis.scene import scene_of
from explorer.analysis.tasks import phases
from explorer.app.lenses.playground.cards import legend, scale, things
from explorer.app.lenses.playground.curves import TEAL
from explorer.app.lenses.score_card import score_strip
from explorer.app.lenses.stepping import counted
from explorer.app.lenses.tasks.events import SetSetting, ShowNode
from explorer.app.ui.board import Board, Card, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.app.ui.picker import RINGS
from explorer.experiment import Experiment, bounds, shown
from explorer.figures.tasks.splits import NON_EDGES_UP_TO, phase_figure
from explorer.figures.theme import ACCENT, ACCENT_PALE, CLASSES, FAINT, MUTED, WARM, palette
from explorer.graphs.graph import Role
from explorer.graphs.splits.roles import given_splits

PHASES = {Role.TRAIN: "Training", Role.VAL: "Validation", Role.TEST: "Test"}
FATES = {"cut": WARM, "message only": FAINT, "supervision only": ACCENT_PALE, "validation": TEAL, "test": ACCENT}
SEALED = {  # by whether the task is about links, and the split
    (False, "transductive"): "Held-out labels never touch the weights. Held-out {things} still pass messages, "
    "so the model has met them before it is tested.",
    (False, "inductive"): "Training sees neither the labels, the features nor the edges of held-out nodes. "
    "The model is tested on strangers.",
    (True, "transductive"): "A held-out edge is removed in both directions before any feature is derived. "
    "Training draws new non-edges each epoch, knowing only its own edges.",
    (True, "inductive"): "Training never sees a held-out node. Inside each held-out graph, some edges carry messages "
    "and the others are asked about.",
}


def setting(context: PageContext, key: str, label: str, percent: bool = False) -> Control[Any]:
    """A control on the stage for one of the experiment's settings."""
    value = getattr(context.experiment, key)
    about = Experiment.model_fields[key].description or ""
    name = context.on(f"set {key}", SetSetting(key, percent))
    if isinstance(value, str):
        return context.choice(name, label, shown(key).labels, about, value)
    if percent:
        return context.number(name, f"{label} %", about, round(100 * value), 0, 90, 5)
    return context.number(name, label, about, value, *bounds(key))


def controls(context: PageContext) -> list[Any]:
    experiment = context.experiment
    found: list[Any] = [setting(context, "split", "")] if shown("split").when(experiment) else []
    if given := given_splits(context.run.graph, experiment.model_copy(update={"own_split": True})):
        key = context.on("set own_split", SetSetting("own_split"))
        found.append(context.toggle(key, "The graph's own split", "Untick to choose shares.", experiment.own_split))
        if experiment.own_split:
            return [*found, setting(context, "given_split", f"Split (of {len(given)})")] if len(given) > 1 else found
    found.append(setting(context, "val_share", "Validation", True))
    found.append(setting(context, "fold", "Fold") if experiment.folds else setting(context, "test_share", "Test", True))
    if shown("supervision_share").when(experiment):
        found.append(setting(context, "supervision_share", "Supervision", True))
    return [*found, setting(context, "split_seed", "Seed")]


def headline(context: PageContext) -> str:
    task = context.view.task
    graph = context.source
    sides = phases.sides_of(task)
    train, val, test = (
        phases.shares(task)[:, -1] if task.experiment.task_spec.draws_non_edges else phases.shares(task).sum(axis=1)
    )
    cut = phases.edge_fates(task).get("cut", 0)
    noun = things(context.view)
    if context.visit.applied_to is not None:
        return html("Nothing of {} was trained on: <b>{:,} {}</b> are scored as a test.", graph.name, test, noun)
    if sides is not None and graph.num_graphs > 1:
        sizes = np.bincount(sides[graph.starts[:-1]], minlength=4)[1:]
        text = "Whole graphs are dealt out: <b>{:,}</b> to train on, <b>{:,}</b> to validate and <b>{:,}</b> to test."
        return html(text, *sizes)
    if sides is not None:
        text = (
            "The split <b>cuts {:,} of {:,} edges</b>, so that no message passes between training, validation and test."
        )
        return html(text, cut, graph.num_edges)
    if task.experiment.task_spec.draws_non_edges:
        text = (
            "Of {:,} edges, <b>{:,}</b> are held out to validate and <b>{:,}</b> to test. "
            "The model must find them from the <b>{:,}</b> that carry messages."
        )
        return html(text, graph.num_edges, val, test, task.split.messages.sum())
    text = (
        "The model always sees the whole graph. "
        "It learns from <b>{}</b>; <b>{:,}</b> are held out to validate and <b>{:,}</b> to test."
    )
    return html(text, counted(train, "label"), val, test)


def phase_card(context: PageContext, role: Role) -> Card:
    view = context.view
    task = view.task
    graph = context.source
    key = f"phase-{role.name.lower()}"
    counts = phases.shares(task)[role - 1]
    sides = phases.sides_of(task)
    links = task.experiment.task_spec.draws_non_edges
    if not counts.any():
        absent = "There is no validation set, so the last epoch counts." if role == Role.VAL else "Nothing is scored."
        return Card(key, PHASES[role], message("" if context.visit.applied_to else absent), grow=0.5)

    first = int(graph.starts[context.member])
    nodes, edges = phases.in_view(task, role)
    sees = f"{nodes:,} nodes, {edges:,} edges"
    if graph.num_graphs > 1 and sides is not None and (scene := phases.samples(task, role)):
        phase = phases.phase(task, role, scene, 0)
        figure = phase_figure(phase, scale(context), links, context.node, context.on("show node", ShowNode()), first)
        sees = f"{(sides[graph.starts[:-1]] == role).sum():,} graphs; {scene.graph.num_graphs} are drawn"
    else:
        scene = scene_of(context.original, context.node)
        figure = phase_figure(phases.phase(task, role, scene, first), scale(context), links, context.node)
    asked = (
        f"{counts[1]:,} edges, {counts[0]:,} non-edges" if links else f"{counts.sum():,} {things(view, counts.sum())}"
    )
    score = html(
        "<span>{} <b>{}</b> at epoch {}</span>",
        METRICS[task.metric or ""],
        score_text(task.metric, view.metrics[role.name.lower()]),
        context.epoch,
    )
    footer = html('<dl class="facts"><dt>Sees</dt><dd>{}</dd><dt>Scored on</dt><dd>{}</dd></dl>', sees, asked)
    return Card(key, PHASES[role], figure, score, footer)


def stroke(colour: str, text: str, style: str = "solid", width: int = 2) -> str:
    return html('<span class="key"><u style="border-top:{}px {} {}"></u>{}</span>', width, style, colour, text)


def key_card(context: PageContext) -> Card:
    task = context.view.task
    assert task.labels is not None
    links = task.experiment.task_spec.draws_non_edges
    inductive = task.split.sides is not None
    parts: list[str] = [swatch(FAINT, "seen")]
    if inductive and task.original.num_graphs == 1:
        parts.append(html("<span>○ not seen</span>"))
    parts.append(stroke(MUTED, "carries messages", width=1))
    if not task.split.messages.all():
        parts.append(stroke(WARM, "cut" if inductive else "held out", "dotted"))
    if links:
        parts.append(stroke(ACCENT, "scored edge", width=3))
        if 0 < phases.shares(task)[-1, 0] <= NON_EDGES_UP_TO:
            parts.append(stroke(ACCENT, "scored non-edge", "dotted"))
    else:
        parts += [html("<span>Scored:</span>"), legend(task.labels, scale(context))]
    return Card("split-key", body=html('<div class="note">{}</div>', joined(parts)))


def sealed_card(context: PageContext) -> Card:
    if context.own_run:
        text = "This split is the one that your data gives. The explorer cannot see what your loop trains on."
        if shared := context.view.info.shared_nodes:
            text += f" More than one mask holds {counted(shared, 'node')}; each counts with its earliest part."
        return Card("sealed", "What could leak", html("<p>{}</p>", text))
    text = SEALED[context.experiment.task_spec.draws_non_edges, context.experiment.split]
    return Card("sealed", "What cannot leak", html("<p>{}</p>", text.format(things=things(context.view))))


def bar(parts: Mapping[str, int], colours: list[str], whole: int) -> str:
    """A stacked bar, as long as its share of `whole`."""
    template = '<i style="flex:{0};background:{1}" title="{2}: {0}"></i>'
    pieces = (html(template, n, colour, name) for (name, n), colour in zip(parts.items(), colours, strict=True) if n)
    return html(
        '<span class="stack" style="width:{:.1%}">{}</span>', sum(parts.values()) / max(whole, 1), joined(pieces)
    )


def shares_card(context: PageContext) -> Card:
    task = context.view.task
    assert task.labels is not None
    counts = phases.shares(task)
    names = task.labels.classes or (task.labels.name,)
    links = task.experiment.task_spec.draws_non_edges
    colours = [ACCENT_PALE, ACCENT] if links else palette(len(names)) if task.labels.classes else [CLASSES[4]]
    rows = (
        html(
            "<span>{}</span>{}<b>{:,}</b>",
            title,
            bar(dict(zip(names, row, strict=True)), colours, counts.sum(axis=1).max()),
            row.sum(),
        )
        for title, row in zip(PHASES.values(), counts, strict=True)
    )
    key = joined(map(swatch, colours, ("non-edges", "edges"))) if links else ""
    return Card("shares", "What is scored", html('<div class="bars">{}</div>', joined(rows)), key)


def fates_card(context: PageContext) -> Card:
    fates = phases.edge_fates(context.view.task)
    total = context.source.num_edges
    colours = [next((colour for word, colour in FATES.items() if word in name), MUTED) for name in fates]
    rows = (
        html("<span>{}</span><b>{:,}</b>", swatch(c, name), n)
        for (name, n), c in zip(fates.items(), colours, strict=True)
    )
    body = html('{}<div class="tally">{}</div>', bar(fates, colours, total), joined(rows))
    return Card("fates", f"The {total:,} edges", body)


def board(context: PageContext) -> Board:
    panels = [phase_card(context, role) for role in PHASES]
    below = [shares_card(context), fates_card(context), sealed_card(context)]
    rows = [Row(panels, 0.66), Row([key_card(context)], 0), Row(score_strip(context), 0), Row(below, 0.25)]
    is_fixed = context.own_run or context.visit.applied_to is not None
    return Board(headline(context), rows, [] if is_fixed else controls(context), picker=RINGS)
