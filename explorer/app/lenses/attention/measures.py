"""Each head in numbers and in words, and which heads are near copies."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from explorer.analysis.attention.distances import distances
from explorer.analysis.attention.verdicts import NEAR_COPY
from explorer.analysis.attention.weights import Head, share_to
from explorer.app.lenses.attention import sentences
from explorer.app.lenses.attention.ablation import bar, head_table
from explorer.app.lenses.attention.curves import over_epochs
from explorer.app.lenses.attention.focus import Focus
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message
from explorer.figures.attention.maps import overlap_map


def head_measures(focus: Focus) -> Board:
    on = [head for head in focus.in_layer if head not in focus.changes.off]
    table = _table(focus)
    overlap = _overlap(focus, on)
    epochs = over_epochs(focus, 0.8 if len(on) <= 8 else 0.5, of_heads=True)
    if len(focus.shown) <= 4:
        table.grow = 0
        row = Row([Column([table, epochs], 1.6), overlap])
    else:
        row = Row([table, Column([overlap, epochs])])
    return Board(_copies(focus, on) if focus.attends else sentences.headline(focus), [row])


def _table(focus: Focus) -> Card:
    chosen = focus.summary()
    titles = {"self": "To itself", "class": "To its own class", "planted": f"To {sentences.planted_name(focus.graph)}"}
    titles = {
        whom: title for whom, title in titles.items() if share_to(chosen.attention, chosen.graph, whom) is not None
    }

    def row(head: Head) -> tuple[Head, list[Any]]:
        if head in focus.changes.off:
            return head, ["off", *[""] * (len(titles) + 1)]
        summary = focus.summary(head[0])
        column = head[1] - 1
        entropy = summary.attention.entropy[column]
        cells: list[Any] = [_in_words(focus, head), bar(entropy, f"{entropy:.2f}", 1)]
        for whom in titles:
            found = share_to(summary.attention, summary.graph, whom)
            cells.append("" if found is None else bar(found[column], f"{found[column]:.0%}", found[-1]))
        return head, cells

    body = head_table(focus, ["In words", "Entropy", *titles.values()], map(row, focus.shown))
    notes = ["Entropy is 1 for a listener that weighs all its senders alike, and 0 for one that hears only one."]
    if "class" in titles:
        notes.append("To its own class is a share of the weight on labelled neighbours, without the node itself.")
    listeners = f"the listeners {sentences.sampled(focus)}".strip()
    notes.append(f"Each figure is a mean over {listeners} that have two senders or more.")
    body += joined(html('<p class="attention-aside">{}</p>', note) for note in notes)
    title = "Where each head's weight goes"
    return Card("measures", title, body, "the tick: even attention", grow=1.6, data=lambda: _table_data(focus))


def _in_words(focus: Focus, head: Head) -> Markup:
    summary = focus.summary(head[0])
    words = sentences.head_words(summary, head[1] - 1)
    if summary.attention.scores is None or not (preference := summary.preferences[head[1] - 1]):
        return html('<span class="attention-words faint">{}</span>', words)
    detail = f"{preference.share:.0%} of the weight, where even attention gives {preference.even:.0%}"
    return html('<span class="attention-words" title="{}">{} <b>{:.1f}×</b></span>', detail, words, preference.times)


def _table_data(focus: Focus) -> pd.DataFrame:
    """A row for each head that is on, in every layer."""
    rows = []
    for layer, head in (head for head in focus.heads if head not in focus.changes.off):
        summary = focus.summary(layer)
        attention = summary.attention
        column = head - 1
        row: dict[str, Any] = {"layer": layer, "head": head, "description": sentences.head_words(summary, column)}
        if attention.scores is not None and (preference := summary.preferences[column]):
            row |= {"preferred_share": preference.share, "preferred_share_if_even": preference.even}
        row |= {"entropy": attention.entropy[column], "weight_moved": attention.moved[column]}
        for whom, name in {"self": "to_itself", "class": "to_own_class", "planted": "to_planted"}.items():
            if (found := share_to(attention, summary.graph, whom)) is not None:
                row |= {name: found[column], f"{name}_if_even": found[-1]}
        if attention.is_global:
            mean = distances(attention, summary.graph).mean
            row |= {"mean_hops": mean[column], "mean_hops_if_even": mean[-1]}
        rows.append(row)
    return pd.DataFrame(rows)


def _overlap(focus: Focus, on: list[Head]) -> Card:
    title = f"How alike the heads of layer {focus.layer} are"
    if len(on) < 2:
        return Card("overlap", title, message("There are no two heads to compare."))
    attention = focus.summary().attention
    heads = [head for _, head in on]
    columns = np.array(heads) - 1
    overlap = np.column_stack([attention.overlap[np.ix_(columns, columns)], 1 - attention.moved[columns]])

    def data() -> pd.DataFrame:
        pairs = pd.MultiIndex.from_product([[focus.layer], heads, [*heads, "even"]], names=["layer", "head", "other"])
        return pd.DataFrame({"overlap": overlap.ravel()}, pairs).reset_index()

    footer = f"The share of the weight that both place alike. Uneven heads are near copies from {NEAR_COPY:.0%}."
    return Card("overlap", title, overlap_map(overlap, heads), footer=footer, data=data)


def _copies(focus: Focus, on: list[Head]) -> Markup:
    summary = focus.summary()
    layer = focus.layer
    pairs = {(a, b): summary.attention.overlap[a - 1, b - 1] for _, a in on for _, b in on if a < b}
    if not pairs:
        return sentences.headline(focus)
    if copies := summary.copies:
        text = "<b>Heads {} and {}</b> of layer {} are <b>near copies</b>: they place {:.0%} of their weight alike."
        said = html(text, copies[0].one, copies[0].other, layer, copies[0].overlap)
        if len(copies) > 1:
            said += f" In all, {len(copies)} of the {len(pairs)} pairs are."
        return said
    if all(summary.even[head - 1] for _, head in on):
        text = (
            "The heads of layer {} are all <b>nearly even</b>, so any two place at least {:.0%} of their weight alike."
        )
        return html(text, layer, np.floor(100 * min(pairs.values())) / 100)
    (one, other), closest = max(pairs.items(), key=lambda pair: pair[1])
    if closest >= NEAR_COPY:
        text = "Layer {} has <b>no near copies</b>: heads {} and {} are alike only in that both stay close to even."
        return html(text, layer, one, other)
    text = "Layer {} has <b>no near copies</b>: its closest heads, {} and {}, place {:.0%} of their weight alike."
    return html(text, layer, one, other, closest)
