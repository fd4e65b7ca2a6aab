"""Is it true? Each method's edges are removed, beside edges at random; and planted edges are looked for."""

from markupsafe import Markup

from explorer.analysis.explain.answer import Answer
from explorer.analysis.explain.methods import ATTENTION, METHODS
from explorer.analysis.explain.removal import Removal
from explorer.analysis.explain.report import Check, check, surveyed
from explorer.analysis.predictions import number_text
from explorer.app.lenses.explain.subject import Subject, counted, items_noun, stroke_key
from explorer.app.ui.board import Board, Card, Row, html, joined, message, swatch, table
from explorer.app.ui.context import PageContext
from explorer.app.ui.tabs import switch_to_offer
from explorer.app.ui.work import Computed
from explorer.figures.explain.charts import METHOD_COLOURS, recovery_bars, removal_curves
from explorer.figures.theme import FAINT, MUTED
from explorer.inspection.seam import Offer

PASSES = 150  # for one prediction


def board(context: PageContext) -> Board:
    subject = Subject(context)
    work = context.compute(check, (subject.item,), seconds=subject.seconds(PASSES))
    if (here := work.value) is None:
        return subject.waiting(work, "working", "Removing each method's edges")
    answer = Answer(context.view.outputs[subject.item])
    if here.removal is None:
        why = message("Fewer than two edges can change this prediction, so there is no ranking to check.")
        return Board(
            subject.says(answer) + ".", [Row([Card("removal", body=why)], 0.4)], subject.toolbar, subject.picker
        )
    items = surveyed(context.view)
    many: Computed[Check] = Computed(None)
    if not context.playing:
        many = context.compute(check, items, seconds=subject.seconds(PASSES) * len(items))
    y_title = "predicted number" if answer.is_number else "probability of the predicted class"
    curves = [
        Card("removal", f"For {subject.name}", removal_curves(here.removal, y_title), work.note),
        _survey(subject, many, len(items), y_title),
    ]
    below = [_verdicts(subject, here.removal, many.value)]
    if planted := _planted(subject, here, many.value):
        below.append(planted)
    toolbar = list(subject.toolbar)
    if not context.view.info.offers(Offer.ATTENTION):
        toolbar.append(switch_to_offer(context, Offer.ATTENTION))
    return Board(_headline(here.removal), [Row(curves, 0.58), Row(below, 0.42)], toolbar, subject.picker)


def _headline(removal: Removal) -> Markup:
    if (best := removal.best) is None:
        if not removal.is_number and removal.random_fall > removal.random[0, 0] / 2:
            return html("<b>No method beats chance here</b>: removing almost any of its edges undoes this prediction.")
        also = ", attention included" if ATTENTION.name in removal.curves else ""
        return html("<b>No method holds up here</b>{}: their edges do little more than edges removed at random.", also)
    curve, at_random = removal.curves[best], removal.random.mean(axis=0)
    gap = at_random - curve
    step = int((gap >= 0.9 * gap.max()).argmax())
    sentence = html(
        "<b>{}</b> holds up best: without its top {} the prediction goes from {} to <b>{}</b> ({} at random).",
        METHODS[best].title,
        counted(step, "edge"),
        *(_value(removal, value) for value in (curve[0], curve[step], at_random[step])),
    )
    if ATTENTION.name not in removal.curves or best == ATTENTION.name:
        return sentence
    return html("{} Attention <b>{}</b>.", sentence, "holds too" if removal.holds(ATTENTION.name) else "does not")


def _survey(subject: Subject, many: Computed[Check], count: int, y_title: str) -> Card:
    noun = items_noun(subject.view)
    if many.value is None:
        why = "Pause to check more predictions." if subject.context.playing else "Checking each of them…"
        return Card("survey", f"Mean of {count} {noun}", message(why, many.note))
    if many.value.removal is None:
        return Card("survey", f"Mean of {count} {noun}", message(f"These {noun} have too few edges to rank."))
    return Card("survey", f"Mean of {many.value.count} {noun}", removal_curves(many.value.removal, y_title), many.note)


def _verdicts(subject: Subject, here: Removal, many: Check | None) -> Card:
    """It is the curves' legend too."""
    columns = {"Here": here}
    if many and many.removal:
        columns[f"{many.count} {items_noun(subject.view)}"] = many.removal

    def cell(removal: Removal, name: str) -> Markup:
        if name not in removal.curves:
            return Markup()
        verdict = Markup("<b>✓ holds</b>") if removal.holds(name) else "no better"
        return html('{}<span class="explain-verdict">{}</span>', _value(removal, removal.fall(name)), verdict)

    rows = [
        [stroke_key(METHOD_COLOURS[name], METHODS[name].title), *(cell(each, name) for each in columns.values())]
        for name in here.curves
    ]
    blank = '{}<span class="explain-verdict"></span>'
    falls = (html(blank, _value(each, each.random_fall)) for each in columns.values())
    rows.append([stroke_key(MUTED, "At random (dashed)"), *falls])
    footer = "A method holds if it clearly beats random orders. The band spans 80% of those."
    return Card("verdicts", "Mean fall along each curve", table(["", *columns], rows), footer=footer)


def _planted(subject: Subject, here: Check, many: Check | None) -> Card | None:
    if many and many.recovery:
        recovery, about = many.recovery, f"AUC, mean of {many.count} {items_noun(subject.view)}"
    elif here.recovery:
        recovery, about = here.recovery, f"AUC for {subject.name}"
    else:
        return None
    footer = joined([swatch(FAINT, "the same method on random weights: a high score alone proves little")])
    return Card("planted", "Does it find the planted edges?", recovery_bars(recovery), about, footer)


def _value(removal: Removal, value: float) -> str:
    return (number_text(value) if removal.is_number else f"{value:z.0%}").replace("-", "−")
