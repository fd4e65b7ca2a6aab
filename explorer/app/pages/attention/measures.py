"""Each head in numbers, and which heads are near copies."""

import numpy as np

from explorer.analysis.attention.weights import Head, share_to
from explorer.app.pages.attention import sentences
from explorer.app.pages.attention.ablation import bar, head_table
from explorer.app.pages.attention.focus import Focus
from explorer.app.pages.attention.receiver import grid, over_epochs, shaded
from explorer.app.pages.stepping import in_graph
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message

NEAR_COPY = 0.95  # in overlap


def measures(focus: Focus) -> Board:
    on = [head for head in focus.in_layer if head not in focus.changes.off]
    table = _table(focus)
    overlap = _overlap(focus, on)
    epochs = over_epochs(focus, 0.8 if len(on) <= 8 else 0.5, of_heads=True)
    if len(focus.shown) <= 4:
        table.grow = 0
        row = Row([Column([table, epochs], 1.25), overlap])
    else:
        row = Row([table, Column([overlap, epochs])])
    return Board(_copies(focus, on) if focus.attends else sentences.headline(focus), [row])


def _table(focus: Focus) -> Card:
    titles = {"self": "To itself", "class": "To its own class", "planted": f"To {sentences.planted_name(focus.graph)}"}
    titles = {whom: title for whom, title in titles.items() if share_to(focus.attention, focus.graph, whom) is not None}

    def row(head: Head) -> tuple[Head, list[str]]:
        attention = focus.layers[head[0]]
        column = head[1] - 1
        if head in focus.changes.off:
            return head, ["off", *[""] * len(titles)]
        shares = (share_to(attention, focus.graph, whom) for whom in titles)
        cells = [bar(each[column], f"{each[column]:.0%}", each[-1]) for each in shares if each is not None]
        return head, [bar(attention.entropy[column], f"{attention.entropy[column]:.2f}", 1), *cells]

    body = head_table(focus, ["Entropy", *titles.values()], map(row, focus.shown))
    notes = ["Entropy is 1 for a listener that weighs all its senders alike, and 0 for one that hears only one."]
    if "class" in titles:
        notes.append("To its own class is a share of the weight on labelled neighbours, without the node itself.")
    notes.append(f"Each figure is a mean over the listeners{in_graph(focus.context)} that have two senders or more.")
    body += joined(html('<p class="attention-aside">{}</p>', note) for note in notes)
    return Card("measures", "Where each head's weight goes", body, "the tick: even attention", grow=1.25)


def _overlap(focus: Focus, on: list[Head]) -> Card:
    title = f"How alike the heads of layer {focus.layer} are"
    columns = [head - 1 for _, head in on]
    if len(on) < 2:
        return Card("overlap", title, message("There are no two heads to compare."))
    with_even = 1 - focus.attention.moved[columns]
    overlap = np.column_stack([focus.attention.overlap[np.ix_(columns, columns)], with_even])
    names = [*(f"head {head}" if len(on) <= 6 else str(head) for _, head in on), "even"]
    unit = "%" if len(on) <= 8 else ""

    def cell(row: int, column: int) -> str:
        value = float(np.nan_to_num(overlap[row, column]))
        if row == column:
            return html("<td></td>")
        text = html("<b>{:.0f}{}</b>" if value >= NEAR_COPY else "{:.0f}{}", 100 * value, unit)
        return shaded(value**3, text, f"{names[row]} and {names[column]}")

    rows = (
        html("<tr><th>{}</th>{}</tr>", names[row], joined(cell(row, column) for column in range(len(names))))
        for row in range(len(on))
    )
    body = grid((html("<th>{}</th>", name) for name in names), rows, 95)
    footer = f"The percentage of a listener's weight that both place alike. From {NEAR_COPY:.0%} they are near copies."
    return Card("overlap", title, body, footer=footer)


def _copies(focus: Focus, on: list[Head]) -> str:
    attention, layer = focus.attention, focus.layer
    pairs = {(a, b): attention.overlap[a - 1, b - 1] for _, a in on for _, b in on if a < b}
    if not pairs:
        return sentences.headline(focus)
    (one, other), best = max(pairs.items(), key=lambda pair: pair[1])
    copies = sum(overlap >= NEAR_COPY for overlap in pairs.values())
    if min(attention.entropy[head - 1] for _, head in on) >= sentences.NEARLY_EVEN:
        text = (
            "The heads of layer {} are all <b>nearly even</b>, so any two place at least {:.0%} of their weight alike."
        )
        return html(text, layer, np.floor(100 * min(pairs.values())) / 100)
    if not copies:
        text = "Layer {} has <b>no near copies</b>: its closest heads, {} and {}, place {:.0%} of their weight alike."
        return html(text, layer, one, other, best)
    text = "<b>Heads {} and {}</b> of layer {} are <b>near copies</b>: they place {:.0%} of their weight alike."
    said = html(text, one, other, layer, best)
    if copies > 1:
        said += f" In all, {copies} of the {len(pairs)} pairs are."
    return said
