"""The bar above every page: play, step, reset, the epoch, the selection, Share and Export."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from explorer.app.session import transport_events as events
from explorer.app.session.events import SelectNode, ShowMember
from explorer.app.session.visit import Visit
from explorer.app.ui.board import html, joined
from explorer.app.ui.controls import Controls, labelled
from explorer.app.ui.node_search import node_search
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext

MOST_LETTERS = 24  # of a label in the bar


def transport(controls: Controls, run: Run, context: "PageContext | None") -> Markup:
    visit = controls.visit
    head = visit.playhead
    epoch = context.epoch if context else run.snap(head.epoch)
    seeking = head.seeking(run)
    moving = head.playing or seeking
    training = seeking and run.epoch >= 0
    controls.on("nudge", events.Step(run))
    return html(
        '<div class="transport" data-key="transport">'
        '<button class="button primary play" data-send="{toggle}" data-value="{next}" title="{about}">{play}</button>'
        '{step}{reset}<span class="epoch{seeking}">Epoch <b>{epoch}</b> <small>{status}</small></span>'
        '<input type="range" aria-label="Epoch" title="Scrub through training" data-send="{seek}" min="0" max="{end}"'
        ' value="{epoch}" style="--at:{at:.1%};--trained:{trained:.1%}">'
        '{pickers}<span class="device">{device}</span>{buttons}{working}</div>',
        toggle=controls.on("play", events.PlayOrPause(run)),
        next=str(not moving).lower(),
        about="Replay the training" if visit.own_run else "Train and watch",
        play="Pause" if moving else "Play",
        step=controls.button("step", "Step", events.Step(run), "Go to the next epoch that is kept"),
        reset=controls.button("reset", "Reset", events.Seek(run), "Go back to the first epoch"),
        epoch=head.epoch if seeking else epoch,
        status=f"training, at {run.epoch}" if training else f"of {run.end}",
        seeking=" seeking" if training else "",
        seek=controls.on("epoch", events.Seek(run)),
        end=run.end,
        at=epoch / max(run.end, 1),
        trained=max(run.epoch, 0) / max(run.end, 1),
        pickers=_pickers(context) if context else "",
        device=_device(visit, run, context.registry.others(run) if context else 0),
        buttons=_buttons(controls, run),
        working=_working(context) if context else "",
    )


def _buttons(controls: Controls, run: Run) -> Markup:
    if controls.visit.presenting:
        return controls.button("leave", "Exit", events.StopPresenting(), "Leave presenter mode (Esc)")
    share = controls.button("share", "Share", events.OpenDialog(run, "share"), "A link to this picture; presenter mode")
    about = "Save or open a run; tables; an animation; code"
    return share + controls.button("export", "Export", events.OpenDialog(run, "export"), about)


def _device(visit: Visit, run: Run, others: int) -> str:
    if visit.own_run is not None:
        if not visit.is_live:
            return "recording"
        return "live" if visit.playhead.following else "live · looking back"
    if others > 0:
        return f"in turn with {others} other{'s' if others > 1 else ''}"
    where = "saved run" if run is visit.opened else run.device.upper()
    return " · ".join(filter(None, [where, f"seed {run.experiment.seed}"]))


def _working(context: "PageContext") -> Markup:
    """The progress of the slowest work that the page waits for, and the oldest epoch that it shows meanwhile."""
    if not context.pending:
        return Markup()
    epochs = [answer.earlier_epoch for answer in context.pending if answer.earlier_epoch is not None]
    text = f"Some results are still those of epoch {min(epochs)}" if epochs else "Working"
    progress = min(answer.progress for answer in context.pending)
    return html('<span class="working" role="status">{}<progress value="{:.2f}"></progress></span>', text, progress)


def _pickers(context: "PageContext") -> Markup:
    graph = context.graph
    count = context.source.num_graphs
    context.on("node", SelectNode())
    field = node_search(context, "node", "Selected node", graph, context.node, SelectNode())
    help = "The selected node. Type a name or an id, or click one in a picture."
    parts = [labelled(graph.noun.capitalize(), help, field), _about_node(context)]
    if count > 1:
        template = '<input type="number" aria-label="Shown graph" data-send="{}" min="0" max="{}" value="{}">'
        field = html(template, context.on("member", ShowMember()), count - 1, context.member)
        parts.insert(0, labelled("Graph", f"Which of the {count:,} graphs is shown.", field))
    return joined(parts)


def _about_node(context: "PageContext") -> Markup:
    """The selected node's label and prediction."""
    from explorer.analysis.node_facts import facts_of  # it imports torch, which the first paint does not wait for

    if context.hurried:
        return Markup()
    facts = facts_of(context.view, np.array([context.node]))
    if not facts.lines:
        return Markup()
    lines = joined(html('<span>{0}</span><b title="{1}">{1}</b>', *line) for line in facts.of(0).items())
    return html('<span class="about" style="--letters:{}">{}</span>', min(facts.longest, MOST_LETTERS), lines)


def notices(controls: Controls, run: Run, device_notes: Sequence[str] = ()) -> Markup:
    visit = controls.visit
    parts = []
    if visit.notice:
        parts.append((visit.notice, controls.button("dismiss", "Dismiss", events.Dismiss())))
    if device_notes and not (visit.presenting or visit.own_run or visit.state(events.DeviceNote).dismissed):
        parts.append((" ".join(device_notes), controls.button("dismiss device", "Dismiss", events.DismissDeviceNote())))
    if run.failure:
        parts.append((run.failure, controls.button("retry", "Try again", events.Retry(run))))
    if visit.applied_to is not None:
        text = f"These are the weights trained on {run.graph.name}, applied to {visit.applied_to.name}."
        parts.append((text, controls.button("unapply", "Go back", events.BackToTrainedGraph())))
    return joined(html('<div class="notice" role="alert"><span>{}</span>{}</div>', *part) for part in parts)
