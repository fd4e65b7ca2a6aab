"""The Split tab: three phases side by side, and what becomes of each label and edge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.analysis.predictions import METRICS, score_text
from explorer.analysis.scene import scene_of
from explorer.analysis.tasks import phases
from explorer.app.pages.playground.cards import TEAL, legend, scale, things
from explorer.app.pages.stepping import counted
from explorer.app.ui.board import Board, Card, Row, html, joined, message, swatch
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import Control
from explorer.experiment import Experiment, shown
from explorer.figures.tasks.splits import NON_EDGES_UP_TO, phase_figure
from explorer.figures.theme import ACCENT, ACCENT_PALE, CLASSES, FAINT, MUTED, WARM, palette
from explorer.graphs.graph import Role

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
    value, about = getattr(context.experiment, key), Experiment.model_fields[key].description or ""
    name = context.on(f"set {key}", lambda text: context.visit.change(**{key: float(text) / 100 if percent else text}))
    if isinstance(value, str):
        return context.choice(name, label, shown(key).labels, about, value)
    if percent:
        return context.number(name, f"{label} %", about, round(100 * value), 0, 90, 5)
    return context.number(name, label, about, value, 0, 2**31 - 1)


def controls(context: PageContext) -> list[Any]:
    experiment = context.experiment
    found: list[Any] = [] if experiment.task == "graph" else [setting(context, "split", "")]
    if experiment.task == "node" and context.run.graph.node_roles is not None and not experiment.folds:
        key = context.on("set own_split", lambda text: context.visit.change(own_split=text))
        found.append(context.toggle(key, "The graph's own split", "Untick to choose shares.", experiment.own_split))
        if experiment.own_split:
            return found
    found.append(setting(context, "val_share", "Validation", True))
    found.append(setting(context, "fold", "Fold") if experiment.folds else setting(context, "test_share", "Test", True))
    if experiment.task == "link":
        found.append(setting(context, "supervision_share", "Supervision", True))
    return [*found, setting(context, "split_seed", "Seed")]


def headline(context: PageContext) -> str:
    task, graph = context.view.task, context.source
    train, val, test = phases.shares(task)[:, -1] if task.metric == "auc" else phases.shares(task).sum(axis=1)
    cut, noun = phases.edge_fates(task).get("cut", 0), things(context.view)
    if context.visit.applied_to is not None:
        return html("Nothing of {} was trained on: <b>{:,} {}</b> are scored as a test.", graph.name, test, noun)
    if task.split.sides is not None and graph.num_graphs > 1:
        sizes = np.bincount(task.split.sides[graph.starts[:-1]], minlength=4)[1:]
        text = "Whole graphs are dealt out: <b>{:,}</b> to train on, <b>{:,}</b> to validate and <b>{:,}</b> to test."
        return html(text, *sizes)
    if task.split.sides is not None:
        text = (
            "The split <b>cuts {:,} of {:,} edges</b>, so that no message passes between training, validation and test."
        )
        return html(text, cut, graph.num_edges)
    if task.metric == "auc":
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
    view, task, graph = context.view, context.view.task, context.source
    key, counts, links = f"phase-{role.name.lower()}", phases.shares(task)[role - 1], task.metric == "auc"
    if not counts.any():
        absent = "There is no validation set, so the last epoch counts." if role == Role.VAL else "Nothing is scored."
        return Card(key, PHASES[role], message("" if context.visit.applied_to else absent), grow=0.5)

    def show(text: str) -> None:
        member = int(np.searchsorted(graph.starts, int(text), side="right")) - 1
        if 0 <= member < graph.num_graphs:
            context.visit.show_member(member)
            context.visit.node = int(text) - int(graph.starts[member])

    first, (nodes, edges) = int(graph.starts[context.member]), phases.in_view(task, role)
    sees = f"{nodes:,} nodes, {edges:,} edges"
    if graph.num_graphs > 1 and task.split.sides is not None and (scene := phases.samples(task, role)):
        phase = phases.phase(task, role, scene, 0)
        figure = phase_figure(phase, scale(context), links, first + context.node, context.on("show node", show))
        sees = f"{(task.split.sides[graph.starts[:-1]] == role).sum():,} graphs; {scene.graph.num_graphs} are drawn"
    else:
        scene = scene_of(context.original, min(context.node, context.original.num_nodes - 1))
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
    links, inductive = task.metric == "auc", task.split.sides is not None
    parts: list[str] = [
        swatch(FAINT, "seen"),
        *[html("<span>○ not seen</span>")] * (inductive and task.original.num_graphs == 1),
    ]
    parts.append(stroke(MUTED, "carries messages", width=1))
    if not task.split.messages.all():
        parts.append(stroke(WARM, "cut" if inductive else "held out", "dotted"))
    if links:
        parts.append(stroke(ACCENT, "scored edge", width=3))
        parts += [stroke(ACCENT, "scored non-edge", "dotted")] * int(0 < phases.shares(task)[-1, 0] <= NON_EDGES_UP_TO)
    else:
        parts += [html("<span>Scored:</span>"), legend(task.labels, scale(context))]
    return Card("split-key", body=html('<div class="note">{}</div>', joined(parts)))


def sealed_card(context: PageContext) -> Card:
    text = SEALED[context.experiment.task == "link", context.experiment.split]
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
    counts, names = phases.shares(task), task.labels.classes or (task.labels.name,)
    colours = (
        [ACCENT_PALE, ACCENT] if task.metric == "auc" else palette(len(names)) if task.labels.classes else [CLASSES[4]]
    )
    rows = (
        html(
            "<span>{}</span>{}<b>{:,}</b>",
            title,
            bar(dict(zip(names, row, strict=True)), colours, counts.sum(axis=1).max()),
            row.sum(),
        )
        for title, row in zip(PHASES.values(), counts, strict=True)
    )
    key = joined(map(swatch, colours, ("non-edges", "edges"))) if task.metric == "auc" else ""
    return Card("shares", "What is scored", html('<div class="bars">{}</div>', joined(rows)), key)


def fates_card(context: PageContext) -> Card:
    fates, total = phases.edge_fates(context.view.task), context.source.num_edges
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
    rows = [Row(panels, 0.7), Row([key_card(context)], 0), Row(below, 0.26)]
    return Board(headline(context), rows, [] if context.visit.applied_to else controls(context))
