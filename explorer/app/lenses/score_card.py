"""Is the score real? One judgement, as a card or as a strip of one line, for any page that shows a score."""

import numpy as np
from markupsafe import Markup

from explorer.analysis.scores.judgement import PARTS, Doubt, Judgement, judge, scored_role, why_no_edgeless
from explorer.app.lenses.edgeless import edgeless as edgeless
from explorer.app.lenses.edgeless import edgeless_score
from explorer.app.lenses.playground.cards import things
from explorer.app.lenses.playground.sentences import no_score
from explorer.app.lenses.repeats import Repeats, repeats
from explorer.app.lenses.stepping import capital
from explorer.app.ui.board import Card, html, joined, message
from explorer.app.ui.context import PageContext
from explorer.figures.theme import ACCENT, MUTED, WARM

TITLE = "Is the score real?"
ABOUT_INTERVAL = "Where the score would lie, 19 times in 20, if there were endless items like these to score"


def judgement(context: PageContext) -> Judgement | None:
    """Of the epoch that is shown. None if the model has no score."""
    return judge(context.view, edgeless_score(context)) if scored_role(context.view.task) else None


def judged(context: PageContext, score: str) -> Markup:
    """A score within a sentence, with its first doubt beside it, and its interval and baselines on hover."""
    if (found := judgement(context)) is None:
        return html("<b>{}</b>", score)
    baselines = [f"{each.label} {found.text(each.score)}" for each in found.baselines]
    about = "; ".join([" ".join(_own_words(context, found)), *baselines])
    doubts = _doubts(context, found)
    return html('<b title="{}">{}</b>{}', about, score, f" ({doubts[0].label})" if doubts else "")


def score_strip(context: PageContext) -> list[Card]:
    """One line, for a `Column` or for `Row(strip, 0)`. The list is empty if there is no score."""
    if (found := judgement(context)) is None:
        return []
    parts = [html('<span title="{}">{} <b>{}</b> {}</span>', ABOUT_INTERVAL, *_own_words(context, found))]
    if repeated := repeats(context):
        parts.append(html("<span>{}</span>", _repeats_text(context, found, repeated)))
    parts += [html("<span>{} <b>{}</b></span>", each.label, found.text(each.score)) for each in found.baselines]
    if doubts := _doubts(context, found):
        more = f" +{len(doubts) - 1}" if len(doubts) > 1 else ""
        sentences = " ".join(doubt.sentence for doubt in doubts)
        parts.append(html('<span class="doubt" title="{}">{}{}</span>', sentences, capital(doubts[0].label), more))
    return [Card("score-strip", body=html('<div class="score-strip">{}</div>', joined(parts)), grow=0)]


def score_card(context: PageContext) -> Card:
    """The score with its interval, its baselines and its repeats on one scale, and a sentence for each doubt."""
    if (found := judgement(context)) is None:
        return Card("judgement", TITLE, message(no_score(context)))
    repeated = repeats(context)
    rows = [("this model", [found.score], ACCENT)]
    rows += [(each.label, [each.score], colour) for each, colour in zip(found.baselines, (MUTED, WARM), strict=False)]
    if repeated and repeated.complete and not repeated.failed:
        rows.append((f"{repeated.count} {repeated.over}", repeated.scores, ACCENT))
        if repeated.edgeless:
            rows.append(("those, without edges", repeated.edgeless, WARM))
    top = 1.0 if found.metric.of_classes else 1.05 * max(found.interval[1], *(max(row[1]) for row in rows), 1e-9)
    bars = (
        html(
            "<span>{}</span>{}<b>{}</b>",
            label,
            _track(scores, colour, top, found.interval if place == 0 else None),
            found.text(float(np.mean(scores))),
        )
        for place, (label, scores, colour) in enumerate(rows)
    )
    name, _, detail = _own_words(context, found)
    lines = [html('<p class="doubt">{}</p>', doubt.sentence) for doubt in _doubts(context, found)]
    remarks = [_all_clear(context, found), why_no_edgeless(context.view)]
    if repeated:
        remarks.append(html("Repeats: {}.", _repeats_text(context, found, repeated)))
    lines += [html("<p>{}</p>", remark) for remark in remarks if remark]
    body = html('<div class="bars">{}</div>{}', joined(bars), joined(lines))
    return Card("judgement", TITLE, body, html('<span title="{}">{} {}</span>', ABOUT_INTERVAL, name, detail))


def _own_words(context: PageContext, found: Judgement) -> tuple[str, str, str]:
    """Such as "Test accuracy", "77%" and "on 1,000 papers, 95% interval 74% to 80%"."""
    items = "pairs" if context.experiment.task_spec.draws_non_edges else things(context.view, found.size)
    low, high = map(found.text, found.interval)
    detail = f"on {found.size:,} {items}, 95% interval {low.rstrip('%')}–{high}"
    return f"{capital(PARTS[found.role])} {found.metric.phrase}", found.text(found.score), detail


def _is_untrained(context: PageContext) -> bool:
    """Somebody's own model may have been trained before its epoch 0."""
    return context.epoch == 0 and not context.own_run


def _doubts(context: PageContext, found: Judgement) -> list[Doubt]:
    """Of an untrained model, only what is wrong with its data."""
    if _is_untrained(context):
        return found.doubts[:1] if found.restatement else []
    return found.doubts


def _all_clear(context: PageContext, found: Judgement) -> str:
    if _is_untrained(context):
        return "The model is not trained yet."
    if found.doubts:
        return ""
    return f"Even at the worse end of its interval, it beats {' and '.join(each.phrase for each in found.baselines)}."


def _repeats_text(context: PageContext, found: Judgement, repeated: Repeats) -> Markup:
    name = f"{repeated.count} {repeated.over}"
    if repeated.failed:
        return html("{} of {} failed", repeated.failed, name)
    if repeated.complete:
        spread = float(np.std(repeated.scores, ddof=1))
        mean = float(np.mean(repeated.scores))
        if found.metric.of_classes:  # one digit more, or a spread would often read as nothing
            numbers = f"{100 * mean:.1f} ± {spread:.1%}" if found.metric.percent else f"{mean:.3f} ± {spread:.3f}"
        else:
            numbers = f"{found.text(mean)} ± {found.text(spread)}"
        return html("mean of {} <b>{}</b>", name, numbers)
    if not context.trains:
        return html("this is the first of {}", name)
    if not repeated.scores:
        return html("{}, once this run has finished", name)
    template = '{} of {} <progress value="{:.2f}" aria-label="Repeats"></progress>'
    return html(template, len(repeated.scores), name, len(repeated.scores) / repeated.count)


def _track(scores: list[float], colour: str, top: float, interval: tuple[float, float] | None) -> Markup:
    """A dot for each score, on a scale from 0 to `top`."""
    dots = (html('<i style="left:{:.1%};background:{}"></i>', score / top, colour) for score in scores)
    band = Markup()
    if interval:
        band = html('<u style="left:{:.1%};width:{:.1%}"></u>', interval[0] / top, (interval[1] - interval[0]) / top)
    return html('<span class="stack dots">{}{}</span>', band, joined(dots))
