"""The Upload tab: the files as they were read, what was assumed, and a way to correct each column."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from explorer.app.pages.graph.showing import assumed, bullets, counted, graph_card, held_out, introduced
from explorer.app.session.owners import Owner, State
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import dropdown, labelled
from explorer.errors import Refusal
from explorer.graphs import readers, uploads
from explorer.graphs.columns import PARTS, Columns
from explorer.graphs.readers.targets import placeholders
from explorer.graphs.table_shapes import SHAPES

ROWS, MOST_COLUMNS = 3, 40
FORMATS = {
    "Tables": "Edges, with or without a node table, as CSV, TSV or xlsx, with Gephi's or other usual column names.",
    "Plain text": "Edge lists from SNAP or KONECT, matrices, adjacency lists, surveys, and head–relation–tail triples.",
    "Graph files": "GraphML, GEXF, GML, Pajek, DOT, GDF, SIF, Matrix Market, node-link or Cytoscape JSON, and .npz.",
    "Archives": "Any of these gzipped, or a zipped TU collection of many graphs.",
}


@dataclass(frozen=True)
class Upload:
    files: list[tuple[str, bytes]]  # kept while they may be read again: as another shape, or with a node table
    tables: readers.Tables
    columns: Columns
    source: str  # its name among the visitor's graphs
    read_as: str | None = None  # the shape that the visitor chose
    fault: str = ""  # why these choices make no graph


@dataclass(frozen=True)
class Question:
    """A table whose shape the visitor has to choose."""

    files: list[tuple[str, bytes]]
    first_rows: tuple[tuple[str, ...], ...]
    source: str | None
    read_as: str | None
    fault: str


@dataclass
class Uploading(State):
    owner = Owner.VISITOR
    last: Upload | Question | None = None
    turn: int = 0  # how many times the drop zone has been used


def _use(visit: Visit, upload: Upload) -> None:
    """Choices that make no graph stay on screen to be corrected, and the experiment stays as it was."""
    fault, visit.notice = "", ""
    try:
        if not visit.use_graph(upload.source, uploads.build(upload.tables, upload.columns.choices)):
            raise Refusal(visit.notice)
    except Refusal as refusal:
        fault, visit.notice = str(refusal), ""
    visit.kept(Uploading).last = replace(upload, fault=fault)
    visit.changed = True


def _read(visit: Visit, files: list[tuple[str, bytes]], source: str | None, read_as: str | None) -> None:
    try:
        tables, choices = uploads.read(files, read_as)
    except readers.UnclearShape as refusal:
        visit.kept(Uploading).last = Question(files, refusal.first_rows, source, read_as, str(refusal))
        visit.notice, visit.changed = "", True
        return
    except Refusal as refusal:
        visit.notice = f"{refusal}\n{visit.graph.name} is still the graph in use."
        return
    names = (f"{tables.name} (upload{f' {number}' if number > 1 else ''})" for number in count(1))
    source = source or next(name for name in names if name not in visit.uploads)
    kept = files if tables.shape or tables.nodes.empty else []
    _use(visit, Upload(kept, tables, Columns.of(choices), source, read_as))


def _dropped(visit: Visit, key: str, earlier: Upload | None) -> None:
    """The drop zone is emptied after each use, so that the next file is not read together with this one."""
    files = [(file.name, file.getvalue()) for file in st.session_state[key]]
    visit.kept(Uploading).turn += 1
    if files and earlier:
        _read(visit, [*earlier.files, *files], earlier.source, earlier.read_as)
    elif files:
        _read(visit, files, None, None)


def widgets(visit: Visit) -> None:
    uploads.warm()
    state = visit.kept(Uploading)
    upload = state.last
    zones: dict[str, tuple[str, Upload | None]] = {"new": ("Another graph" if upload else "Your graph", None)}
    if isinstance(upload, Upload) and len(upload.files) == 1:
        zones["nodes"] = ("Add a node table, with labels and features", upload)
    with st.container(key="upload-more" if upload else "upload-first", horizontal=True):
        for name, (label, earlier) in zones.items():
            key = f"upload-{name}-{state.turn}"
            st.file_uploader(label, accept_multiple_files=True, key=key, on_change=_dropped, args=(visit, key, earlier))
    if not upload:
        kinds = joined(html("<div><b>{}</b><p>{}</p></div>", *item) for item in FORMATS.items())
        st.html(html('<div class="formats">{}</div>', kinds))


def _current(visit: Visit) -> Upload:
    """Several changes may arrive between two frames, so each starts from the last, not from what was drawn."""
    upload = visit.kept(Uploading).last
    if not isinstance(upload, Upload):
        raise Refusal("Choose how to read the file first.")
    return upload


def _assign(visit: Visit, table: str, column: str, part: str) -> None:
    try:
        upload = _current(visit)
        _use(visit, replace(upload, columns=upload.columns.assign(table, column, part)))
    except Refusal as refusal:
        visit.notice = str(refusal)


def _choose(visit: Visit, field: str, value: object) -> None:
    if not isinstance(upload := visit.kept(Uploading).last, Upload):
        return
    changes: dict[str, Any] = {field: value}
    if field == "exact_names":
        _use(visit, replace(upload, tables=replace(upload.tables, **changes)))
    else:
        _use(
            visit, replace(upload, columns=replace(upload.columns, choices=replace(upload.columns.choices, **changes)))
        )


def _switch(context: PageContext, field: str, on: bool, label: str, help: str) -> Markup:
    send = context.on(f"upload-{field}", lambda text: _choose(context.visit, field, text == "true"))
    template = '<label class="control" title="{}"><input type="checkbox" data-send="{}"{}>{}</label>'
    return html(template, help, send, " checked" if on else "", label)


def _no_label(context: PageContext, upload: Upload) -> Markup:
    choices = upload.columns.choices
    if choices.label is None:
        return Markup()
    values = choices.no_label
    if values is None:
        values = placeholders(upload.tables, upload.tables.nodes[choices.label], choices.numeric_label)
    send = context.on(
        "upload-no-label", lambda text: _choose(context.visit, "no_label", tuple(map(str.strip, text.split(","))))
    )
    template = (
        '<input type="text" class="no-label" data-send="{}" aria-label="No label" placeholder="empty" value="{}">'
    )
    field = html(template, send, ", ".join(filter(None, values)))
    return labelled("No label", "The values that mean that a node has no label, separated by commas", field)


def _read_as(context: PageContext, upload: Upload | Question, shape: str | None) -> Markup:
    send = context.on("upload-shape", lambda text: _read(context.visit, upload.files, upload.source, text or None))
    options = SHAPES if shape else {"": "choose…"} | SHAPES
    return labelled("Read as", "How the table holds the graph", dropdown(send, options, shape or "", "Read as"))


def _first_rows(rows: tuple[tuple[str, ...], ...], read_as: Markup) -> Card:
    body = joined(html("<tr>{}</tr>", joined(html("<td>{}</td>", cell[:40]) for cell in row)) for row in rows)
    grid = html('<table class="preview written"><tbody>{}</tbody></table>', body)
    return Card("upload-file", "First rows", grid, read_as, grow=0)


def _preview(context: PageContext, upload: Upload, table: str, switch: Markup) -> Card:
    frame: pd.DataFrame = getattr(upload.tables, table)
    parts = {column: upload.columns.part(table, column) for column in frame}
    notable = sorted(parts, key=lambda column: parts[column] in ("", "feature"))
    shown = notable[:MOST_COLUMNS] if len(parts) > MOST_COLUMNS else list(parts)
    head = []
    for at, column in enumerate(shown):
        send = context.on(f"upload-{table}-{at}", partial(_assign, context.visit, table, column))
        menu = dropdown(send, PARTS[table], parts[column], f"Use of {column} in {table}")
        head.append(html('<th class="{}">{}<span>{}</span></th>', "used" * bool(parts[column]), menu, column[:40]))
    rows = frame.iloc[:ROWS][shown].itertuples(index=False)
    body = joined(html("<tr>{}</tr>", joined(html("<td>{}</td>", cell[:40]) for cell in row)) for row in rows)
    grid = html('<table class="preview"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', joined(head), body)
    if len(parts) > len(shown):
        send = context.on(
            f"upload-{table}-more",
            lambda name: _assign(context.visit, table, name, "label" if table == "nodes" else "weight"),
        )
        others = {"": f"{len(parts) - len(shown):,} more columns"} | {
            name: name[:40] for name in notable[MOST_COLUMNS:]
        }
        title = "Label" if table == "nodes" else "Weight"
        switch += labelled(title, "Pick one of the columns that are not shown", dropdown(send, others, "", title))
    return Card(f"upload-{table}", f"{table.capitalize()}: {counted(len(frame), 'row')}", grid, switch, grow=0)


def _table_cards(context: PageContext, upload: Upload) -> list[Card]:
    tables, choices = upload.tables, upload.columns.choices
    cards = []
    controls = _switch(context, "directed", choices.directed, "Directed", "Messages run only from source to target.")
    if tables.shape == "edges" or tables.two_kinds:  # the edges are the file's own rows
        controls = _read_as(context, upload, tables.shape) + controls
    elif tables.shape:
        cards.append(_first_rows(tables.first_rows[: ROWS + 1], _read_as(context, upload, tables.shape)))
    cards.append(_preview(context, upload, "edges", controls))
    if tables.nodes.shape[1] > 1:
        scale = _switch(context, "scale", choices.scale, "Scale features", "Standardise features with large values.")
        cards.append(_preview(context, upload, "nodes", _no_label(context, upload) + scale))
    return cards


def _asking(context: PageContext, question: Question) -> Board:
    headline = html(
        "How should this table be read? Until you choose, <b>{}</b> stays in use.", context.visit.graph.name
    )
    cards = [
        _first_rows(question.first_rows, _read_as(context, question, question.read_as)),
        Card("assumed", "Why it was not read", bullets([question.fault], "warnings")),
    ]
    return Board(headline, [Row([graph_card(context), Column(cards, grow=1.3)], 0.885)])


def board(context: PageContext) -> Board:
    visit = context.visit
    upload = visit.kept(Uploading).last
    if upload is None:
        return Board("Drop your network in as it is. With no features or no labels, it still trains at once.", [])
    if isinstance(upload, Question):
        return _asking(context, upload)
    cards = _table_cards(context, upload)
    if upload.fault:
        headline = html(
            "These columns make no graph yet, so <b>{}</b> stays in use. Correct them below.", visit.graph.name
        )
        findings = bullets([upload.fault], "warnings") + bullets(upload.tables.notes)
    elif visit.source != upload.source:
        back = context.button("upload-use", "Use it", partial(_use, visit, upload), primary=True)
        headline = html("<b>{}</b> is in use, not {}. {}", visit.graph.name, upload.tables.name, back)
        findings = bullets(upload.tables.notes)
    else:
        headline, findings = introduced(visit.graph) + held_out(context), assumed(visit.graph)
    help = "Keep names apart that differ only in case, spaces or dots."
    exact = _switch(context, "exact_names", upload.tables.exact_names, "Exact names", help)
    cards.append(Card("assumed", "What was assumed", findings, exact))
    return Board(headline, [Row([graph_card(context), Column(cards, grow=1.3)], 0.885)])
