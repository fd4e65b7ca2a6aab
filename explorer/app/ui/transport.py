"""The bar above every page: play, step, reset, the epoch, the selection, Share and Export."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.app.session.visit import Visit
from explorer.app.ui.board import html, joined
from explorer.app.ui.controls import Controls, labelled
from explorer.app.ui.node_search import node_search
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.ui.context import PageContext

MOST_LETTERS = 24  # of a label in the bar


def transport(visit: Visit, run: Run, context: "PageContext | None", others: int = 0) -> Markup:
    controls, head = Controls(visit), visit.playhead
    epoch, seeking = run.snap(head.epoch), head.seeking(run)
    moving = head.playing or seeking

    def seek(text: str) -> None:
        wanted = int(text)
        head.seek(min(run.stops, key=lambda stop: abs(stop - wanted)) if run.schedule else wanted)

    def dialog(name: str) -> None:
        if head.playing:
            head.toggle(run, False)
        visit.dialog, visit.changed = name, True

    def leave() -> None:
        visit.presenting, visit.changed = False, True

    buttons = [
        controls.button("share", "Share", lambda: dialog("share"), "A link to this picture, and presenter mode"),
        controls.button("export", "Export", lambda: dialog("export"), "Save or open a run; tables; an animation; code"),
    ]
    if visit.presenting:
        buttons = [controls.button("leave", "Exit", leave, "Leave presenter mode (Esc)")]
    controls.on("play", lambda text: head.toggle(run, text == "true"))
    controls.on("nudge", lambda text: head.step(run, int(text)))
    status = f"training, at {max(run.epoch, 0)}" if seeking and run.epoch >= 0 else f"of {run.end}"
    return html(
        '<div class="transport" data-key="transport">'
        '<button class="button primary play" data-send="play" data-value="{next}" title="Train and watch">'
        "{play}</button>"
        '{step}{reset}<span class="epoch{seeking}">Epoch <b>{epoch}</b> <small>{status}</small></span>'
        '<input type="range" aria-label="Epoch" title="Scrub through training" data-send="{seek}" min="0" max="{end}"'
        ' value="{epoch}" style="--at:{at:.1%};--trained:{trained:.1%}">'
        '{pickers}<span class="device">{device}</span>{buttons}</div>',
        next=str(not moving).lower(),
        play="Pause" if moving else "Play",
        step=controls.button("step", "Step", lambda: head.step(run), "Go to the next epoch that is kept"),
        reset=controls.button("reset", "Reset", lambda: head.seek(0), "Go back to the untrained model"),
        epoch=head.epoch if seeking else epoch,
        status=status,
        seeking=" seeking" if seeking and run.epoch >= 0 else "",
        seek=controls.on("epoch", seek),
        end=run.end,
        at=epoch / max(run.end, 1),
        trained=max(run.epoch, 0) / max(run.end, 1),
        pickers=_pickers(context) if context else "",
        device=_device(visit, run, others),
        buttons=joined(buttons),
    )


def _device(visit: Visit, run: Run, others: int) -> str:
    if others > 0:
        return f"in turn with {others} other{'s' if others > 1 else ''}"
    where = "saved run" if run is visit.opened else run.device.upper()
    return " · ".join(filter(None, [where, f"seed {run.experiment.seed}"]))


def _pickers(context: "PageContext") -> Markup:
    visit, graph, count = context.visit, context.graph, context.source.num_graphs

    def select(node: int | str) -> None:
        visit.node = max(0, int(node))

    def show(text: str) -> None:
        visit.show_member(min(max(int(text), 0), count - 1))

    context.on("node", select)
    field = node_search(context, "node", "Selected node", graph, context.node, select)
    help = "The selected node. Type a name or an id, or click one in a picture."
    parts = [labelled(graph.noun.capitalize(), help, field), _about_node(context)]
    if count > 1:
        template = '<input type="number" aria-label="Shown graph" data-send="{}" min="0" max="{}" value="{}">'
        field = html(template, context.on("member", show), count - 1, context.member)
        parts.insert(0, labelled("Graph", f"Which of the {count:,} graphs is shown.", field))
    return joined(parts)


def _about_node(context: "PageContext") -> Markup:
    """The selected node's label and prediction."""
    from explorer.analysis.predictions import node_facts  # it imports torch, which the first paint does not wait for

    facts = node_facts(context.view, context.node)
    if not facts.lines:
        return Markup()
    lines = joined(html('<span>{0}</span><b title="{1}">{1}</b>', *line) for line in facts.lines.items())
    return html('<span class="about" style="--letters:{}">{}</span>', min(facts.longest, MOST_LETTERS), lines)


def notices(visit: Visit, run: Run) -> Markup:
    controls = Controls(visit)
    parts = []
    if visit.notice:
        parts.append((visit.notice, controls.button("dismiss", "Dismiss", lambda: setattr(visit, "notice", ""))))
    if run.failure:
        parts.append((run.failure, controls.button("retry", "Try again", lambda: _retry(visit, run))))
    if visit.applied_to is not None:
        text = f"These are the weights trained on {run.graph.name}, applied to {visit.applied_to.name}."
        parts.append((text, controls.button("unapply", "Go back", lambda: visit.apply_to(None))))
    return joined(html('<div class="notice" role="alert"><span>{}</span>{}</div>', *part) for part in parts)


def _retry(visit: Visit, run: Run) -> None:
    run.failure, visit.playhead.playing = None, True
