"""Does it matter? Heads switched off or made even, ranked, and the predictions that change."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from explorer.analysis.attention.ablation import UNCHANGED, Ablation, Scores, one_by_one, ranked, yardstick
from explorer.analysis.attention.weights import Changes, Head
from explorer.analysis.predictions import number_text, predictions
from explorer.app.lenses.attention import sentences
from explorer.app.lenses.attention.events import name_of
from explorer.app.lenses.attention.focus import Focus
from explorer.app.lenses.score_card import score_strip
from explorer.app.ui.board import Board, Card, Column, Row, html, joined, message, swatch, table
from explorer.experiment.metrics import METRIC_SPECS
from explorer.figures.attention.graphs import node_colours
from explorer.figures.network import lines, network, node_size
from explorer.figures.theme import INK, WARM, Figure, colours
from explorer.inspection.seam import Offer
from explorer.training.tasks.edge import EdgeTask

RANKED_UP_TO = 32  # heads; a larger model is ranked one layer at a time
LISTED = 40
# Not a <button>: a saved or presented card hides those, and a row would lose its name.
NAME_LINK = '<span class="attention-name" role="button" tabindex="0" data-send="{}" data-value="{}">{}</span>'


def head_table(focus: Focus, titles: Sequence[Any], rows: Iterable[tuple[Head | None, Sequence[Any]]]) -> Markup:
    """A row for each head, which a click on its name enlarges. None stands for all of them."""

    def row(head: Head | None, cells: Sequence[Any]) -> Markup:
        name: Any = "All layers" if focus.all_layers else "All"
        kind = "total"
        if head:
            name = html(NAME_LINK, focus.pick, name_of(head), focus.short_title(head))
            kind = "chosen" if head == focus.head else ""
        return html('<tr class="{}">{}</tr>', kind, joined(html("<td>{}</td>", cell) for cell in (name, *cells)))

    return html(
        '<table class="attention-heads"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>',
        joined(html("<th>{}</th>", title) for title in ("Head", *titles)),
        joined(row(*each) for each in rows),
    )


def bar(share: float, text: Any, mark: float | None = None) -> Markup:
    """A number beside a bar from 0 to 1, with a tick at `mark`."""
    tick = "" if mark is None else html('<u style="left:{:.1%}"></u>', mark)
    return html(
        '<span class="attention-bar"><span><i style="width:{:.1%}"></i>{}</span><b>{}</b></span>', share, tick, text
    )


def switches(focus: Focus) -> tuple[Card, Scores]:
    """The heads on show, and the scores with each made even, once they are known."""
    if not focus.editable:
        return Card("switches", "Does it matter?", message(focus.info.why_not(Offer.EDITS))), {}
    heads = tuple(head for head in focus.shown if head in focus.learnt)
    scores, aside, earlier = focus.one_by_one(heads, "even")
    footer = aside
    if earlier is not None:
        scores = scores | one_by_one(focus.view, (), ("even",))
        footer = f"Single heads were scored at epoch {earlier}."
    elif focus.context.playing and not aside:  # so that the table does not jump when that line comes and goes
        footer = html("&nbsp;")

    def row(head: Head | None) -> tuple[Head | None, list[Any]]:
        entropy = ""
        if head and head not in focus.changes.off:
            entropy = f"{focus.summary(head[0]).attention.entropy[head[1] - 1]:.2f}"
        score = "" if aside else focus.score(scores.get(("even", head)))
        return head, [entropy, score, focus.switch("even", head), focus.switch("off", head)]

    titles = [
        html('<span title="Even attention has 1; listening to one sender alone has 0">Entropy</span>'),
        html('<span title="The {} with only this head made even">If made even</span>', focus.measure),
    ]
    body = head_table(focus, [*titles, "Even", "On"], map(row, [*heads, None]))
    now = focus.score(focus.view.metrics)
    if focus.changes:
        result = focus.ablation(focus.changes)
        now = f"{focus.score(result.unchanged)} → {focus.score(result.metrics)}" if result else f"{now} → …"
    data = _scores_data(focus, scores)
    return Card("switches", "Does it matter?", body, f"{focus.measure} {now}", footer, data=data), scores


def _scores_data(focus: Focus, scores: Scores) -> Callable[[], pd.DataFrame] | None:
    """A card's data: a row for each change that was scored."""

    def data() -> pd.DataFrame:
        rows = []
        for (way, head), metrics in scores.items():
            layer, number = head or ("all", "all")
            rows.append({"layer": layer, "head": number, "change": way, "metric": focus.context.run.metric, **metrics})
        return pd.DataFrame(rows)

    return data if scores else None


def what_if(focus: Focus) -> Board:
    """Until the visitor changes a head, this shows every head made even."""
    changes = focus.changes or Changes(even=frozenset(focus.learnt))
    what = sentences.described(focus) or f"every head{focus.all_layers} made even"
    result = focus.ablation(changes)
    level = focus.context.experiment.level
    key = {"node": "large and outlined: changed", "edge": "orange: pairs that changed", "graph": ""}[level]
    title = f"Predictions with {what}" if level != "graph" else "The graph that is shown"
    picture = Card("changed", title, _changed_graph(focus, result), key, focus.context.scene.note)
    listed = Card("changes", "What changes", note="of any split")
    if result:
        listed.body = _changed_items(focus, result)
        listed.data = lambda: _changed_data(focus, result)
    side = Column([_ranking(focus), listed], merged=True)
    return Board(
        sentences.changed(focus, result, what), [Row([picture, side], 0.95), Row(score_strip(focus.context), 0)]
    )


def _ranking(focus: Focus) -> Card:
    heads = focus.learnt
    if len(heads) > RANKED_UP_TO:
        heads = tuple(head for head in heads if head[0] == focus.layer)
    options = {"even": "If made even", "off": "If off"}
    by = focus.context.choice("attention-order", "Rank", options, "The change that the heads are ranked by")
    scores, aside, earlier = focus.one_by_one(heads, "even", "off")
    metric = focus.context.run.metric
    unchanged = scores.get(UNCHANGED, focus.view.metrics)  # of the scores' own epoch, while a worker is behind
    names = yardstick(unchanged)
    order = ranked({head: scores[by.value, head] for head in heads}, metric) if scores else list(heads)

    def cell(way: str, head: Head | None) -> Any:
        if not (scores and names):
            return "" if aside else focus.score(scores.get((way, head)))
        value = scores[way, head][names[0]]
        now = unchanged[names[0]]
        is_share = metric is not None and METRIC_SPECS[metric].of_classes
        top = 1 if is_share else max(now, *(each[names[0]] for each in scores.values()), 1e-9)
        return bar(value / top, focus.score(scores[way, head]), now / top)

    rows = [
        (h, [cell("even", h), cell("off", h), focus.switch("even", h), focus.switch("off", h)]) for h in [*order, None]
    ]
    body = head_table(focus, [*options.values(), "Even", "On"], rows)
    when = "" if earlier is None else f" at epoch {earlier},"
    footer = f"The {focus.measure}{when} with that head alone changed. Unchanged (the tick): {focus.score(unchanged)}"
    title = (
        "The heads that matter most" if heads == focus.learnt else f"The heads of layer {focus.layer} that matter most"
    )
    return Card(
        "ranking", title, body, by, aside or footer, 0 if len(heads) <= 10 else 2, data=_scores_data(focus, scores)
    )


def _changed_graph(focus: Focus, result: Ablation | None) -> Figure:
    view = focus.view
    scene = focus.context.scene
    level = focus.context.experiment.level
    colour = node_colours(focus.graph)[scene.nodes]
    start = view.task.graph.starts[focus.context.member]
    if result is None or level == "graph":
        return network(scene, colour, selected=focus.node)
    if level == "edge":
        ends = scene.local(view.task.own[_pairs(focus)[:, result.changed]] - start)
        changed = lines(scene.xy, ends[:, (ends >= 0).all(axis=0)], WARM, 2)
        return network(scene, colour, selected=focus.node, highlight=False, under=[changed])
    items = scene.nodes + start
    differs = np.isin(items, result.changed)
    usual = node_size(len(items))
    if predictions(view).predicted.classes:
        labels = view.task.labels
        asked = labels.known[items] if labels and labels.known.any() else True
        colour = colours(np.where(asked, result.after[items], -1))
    tips = {
        name: np.array(_answers(focus, each[items]), dtype=object)
        for name, each in (("Was", result.before), ("Now", result.after))
    }
    size = np.where(differs, max(usual, 9), 0.8 * usual)
    figure = network(
        scene, colour, size=size, opacity=np.where(differs, 1, 0.45), selected=focus.node, tips=tips, highlight=False
    )
    nodes = next(trace for trace in figure["data"] if trace.get("meta", {}).get("nodes"))
    nodes["marker"]["line"] = {"color": INK, "width": np.where(differs, min(usual / 8 + 0.5, 2.5), 0)}
    return figure


def _pairs(focus: Focus) -> np.ndarray:
    assert isinstance(focus.view.task, EdgeTask)
    return focus.view.task.pairs


def _answers(focus: Focus, values: np.ndarray) -> list[str]:
    classes = predictions(focus.view).predicted.classes
    return [classes[value] if classes else number_text(value) for value in values]


def _changed_data(focus: Focus, result: Ablation) -> pd.DataFrame:
    """Every item that changed, where the card lists the first few."""
    task = focus.view.task
    items = result.changed
    level = focus.context.experiment.level
    if level == "edge":
        columns = dict(zip(("source", "target"), task.original.ids[_pairs(focus)[:, items]], strict=True))
    else:
        columns = {level: items if level == "graph" else task.graph.ids[items]}
    table = pd.DataFrame(columns)
    table["was"] = _answers(focus, result.before[items])
    table["now"] = _answers(focus, result.after[items])
    if task.labels:
        table["label"] = task.labels[items].text()
    return table


def _changed_items(focus: Focus, result: Ablation) -> Markup:
    items = result.changed[:LISTED]
    task = focus.view.task
    level = focus.context.experiment.level
    if not len(items):
        return message("No prediction changes.")
    if level == "graph":
        names: list[Any] = [html(NAME_LINK, "member", item, f"graph {item}") for item in items]
    elif level == "edge":
        names = [" – ".join(ends) for ends in task.original.captions[_pairs(focus)[:, items].T]]
    elif task.graph.num_graphs == 1:
        names = [html('<span data-node="{}">{}</span>', item, task.graph.captions[item]) for item in items]
    else:
        names = list(task.graph.ids[items])

    def column(values: np.ndarray) -> list[Any]:
        texts = _answers(focus, values)
        return texts if values.dtype.kind == "f" else list(map(swatch, colours(values), texts))

    columns = {"Was": column(result.before[items]), "Now": column(result.after[items])}
    if task.labels and task.labels.known.any():
        columns["Truth"] = column(task.labels.values[items])
    title = {"node": focus.graph.noun.capitalize(), "edge": "Pair", "graph": "Graph"}[level]
    body = table([title, *columns], zip(names, *columns.values(), strict=True))
    if len(result.changed) > LISTED:
        body += html('<p class="attention-aside">and {:,} more</p>', len(result.changed) - LISTED)
    return body
