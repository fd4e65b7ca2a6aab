"""What would change it? A few edges whose removal flips the prediction, before and after."""

import numpy as np
from markupsafe import Markup

from explorer.analysis.explain.answer import Answer
from explorer.analysis.explain.flip import MOST_REMOVED, Flip
from explorer.analysis.explain.neighbourhood import neighbourhood
from explorer.analysis.explain.report import far_for, flip
from explorer.analysis.predictions import number_text
from explorer.app.lenses.explain.subject import Subject, counted, pair_name, stroke_key
from explorer.app.ui.board import Board, Card, Column, Row, html
from explorer.app.ui.context import PageContext
from explorer.figures.explain.graphs import cut_graph
from explorer.figures.theme import ACCENT, FAINT, WARM, palette


def board(context: PageContext) -> Board:
    subject = Subject(context)
    work = context.compute(flip, subject.item, seconds=subject.seconds(40))
    if work.value is None:
        return subject.waiting(work, "working", "Searching for edges that flip it")
    answer, edges, found = work.value
    graph = subject.region.graph
    around = neighbourhood(subject.region, edges, [found.removed])
    names = ", ".join(pair_name(graph, graph.edges[:, edge]) for edge in edges[found.removed])

    def side(key: str, title: str, shown: Answer, note: Markup | str, footer: Markup | str) -> Column:
        colours = np.broadcast_to(
            np.asarray(subject.node_colours(around), dtype=object), len(around.scene.nodes)
        ).copy()
        if len(around.roots) == 1:
            colours[around.roots] = FAINT if shown.is_number else palette(len(shown.scores))[shown.chosen]
        figure = cut_graph(around, found.removed, colours, after=key == "after")
        picture = Card(key, f"{title}: {subject.outcome(shown)}", figure, note, footer, grow=2.3)
        return Column([picture, subject.answer_card(f"answer-{key}", "", shown)], merged=True)

    cut = stroke_key(ACCENT, "to be removed") if names else ""
    sides = [side("before", "Before", answer, html("{}{}", cut, work.note), around.scene.note or "Every edge")]
    if names:
        title = "After" if found.found else "The nearest miss"
        sides.append(side("after", title, found.after, stroke_key(WARM, "removed"), f"Without {names}"))
    return Board(
        _headline(subject, answer, found), [Row(sides)], [*subject.toolbar, subject.legend(around)], subject.picker
    )


def _headline(subject: Subject, answer: Answer, found: Flip) -> Markup:
    if found.found:
        template = "Removing <b>{}</b> turns {} from <b>{}</b> into <b>{}</b>."
        edges = counted(len(found.removed), "edge")
        return html(template, edges, subject.name, subject.outcome(answer), subject.outcome(found.after))
    goal = f"moves it by {number_text(far_for(subject.view))}, the labels' spread" if answer.is_number else "flips it"
    template = "<b>None found.</b> {}, and the search found no set of up to {} edges whose removal {}."
    return html(template, subject.says(answer), MOST_REMOVED, goal)
