"""The Upload tab: the files as they were read, what was assumed, and a way to correct each column."""

import pandas as pd
import streamlit as st
from markupsafe import Markup

from explorer.app.lenses.graph import upload_events as events
from explorer.app.lenses.graph.showing import assumed, bullets, counted, graph_card, held_out, introduced
from explorer.app.lenses.graph.upload_events import Question, Upload, Uploading
from explorer.app.session.events import Event
from explorer.app.session.visit import Visit
from explorer.app.ui.board import Board, Card, Column, Row, html, joined
from explorer.app.ui.context import PageContext
from explorer.app.ui.controls import dropdown, labelled
from explorer.app.ui.picker import RINGS
from explorer.graphs import uploads
from explorer.graphs.columns import PARTS
from explorer.graphs.readers.targets import placeholders
from explorer.graphs.table_shapes import SHAPES

ROWS = 3
MOST_COLUMNS = 40
FORMATS = {
    "Tables": "Edges, with or without a node table, as CSV, TSV or xlsx, with Gephi's or other usual column names.",
    "Plain text": "Edge lists from SNAP or KONECT, matrices, adjacency lists, surveys, and head–relation–tail triples.",
    "Graph files": "GraphML, GEXF, GML, Pajek, DOT, GDF, SIF, Matrix Market, node-link or Cytoscape JSON, and .npz.",
    "Molecules": "A table with a column of SMILES, and a column to predict.",
    "Archives": "Any of these gzipped, or a zipped TU collection of many graphs.",
}


def _dropped(visit: Visit, key: str, earlier: Upload | None) -> None:
    """The drop zone is emptied after each use, so that the next file is not read together with this one."""
    files = [(file.name, file.getvalue()) for file in st.session_state[key]]
    visit.kept(Uploading).turn += 1
    if files and earlier:
        events.read(visit, [*earlier.files, *files], earlier.source, earlier.read_as)
    elif files:
        events.read(visit, files, None, None)


def widgets(visit: Visit) -> None:
    uploads.warm()
    state = visit.state(Uploading)
    upload = state.last
    zones: dict[str, tuple[str, Upload | None]] = {"new": ("Another graph" if upload else "Your graph", None)}
    if isinstance(upload, Upload) and len(upload.files) == 1 and not upload.tables.holds_molecules:
        zones["nodes"] = ("Add a node table, with labels and features", upload)
    with st.container(key="upload-more" if upload else "upload-first", horizontal=True):
        for name, (label, earlier) in zones.items():
            key = f"upload-{name}-{state.turn}"
            st.file_uploader(label, accept_multiple_files=True, key=key, on_change=_dropped, args=(visit, key, earlier))
    if not upload:
        kinds = joined(html("<div><b>{}</b><p>{}</p></div>", *item) for item in FORMATS.items())
        st.html(html('<div class="formats">{}</div>', kinds))


def _switch(context: PageContext, key: str, event: Event, on: bool, label: str, help: str) -> Markup:
    send = context.on(f"upload-{key}", event)
    template = '<label class="control" title="{}"><input type="checkbox" data-send="{}"{}>{}</label>'
    return html(template, help, send, " checked" if on else "", label)


def _no_label(context: PageContext, upload: Upload) -> Markup:
    choices = upload.columns.choices
    if choices.label is None:
        return Markup()
    values = choices.no_label
    if values is None:
        values = placeholders(upload.tables, upload.tables.nodes[choices.label], choices.numeric_label)
    send = context.on("upload-no-label", events.SetNoLabel())
    template = (
        '<input type="text" class="no-label" data-send="{}" aria-label="No label" placeholder="empty" value="{}">'
    )
    field = html(template, send, ", ".join(filter(None, values)))
    return labelled("No label", "The values that mean that a row has no label, separated by commas", field)


def _read_as(context: PageContext, shape: str | None) -> Markup:
    send = context.on("upload-shape", events.ReadAs())
    options = SHAPES if shape else {"": "choose…"} | SHAPES
    return labelled("Read as", "How the table holds the graph", dropdown(send, options, shape or "", "Read as"))


def _first_rows(rows: tuple[tuple[str, ...], ...], read_as: Markup) -> Card:
    body = joined(html("<tr>{}</tr>", joined(html("<td>{}</td>", cell[:40]) for cell in row)) for row in rows)
    grid = html('<table class="preview written"><tbody>{}</tbody></table>', body)
    return Card("upload-file", "First rows", grid, read_as, grow=0)


def _preview(context: PageContext, upload: Upload, table: str, switch: Markup) -> Card:
    frame: pd.DataFrame = upload.tables.edges if table == "edges" else upload.tables.nodes
    parts = {column: upload.columns.part(table, column) for column in frame}
    notable = sorted(parts, key=lambda column: parts[column] in ("", "feature"))
    shown = notable[:MOST_COLUMNS] if len(parts) > MOST_COLUMNS else list(parts)
    head = []
    for at, column in enumerate(shown):
        send = context.on(f"upload-{table}-{at}", events.ChoosePart(table, column))
        menu = dropdown(send, PARTS[table], parts[column], f"Use of {column} in {table}")
        head.append(html('<th class="{}">{}<span>{}</span></th>', "used" if parts[column] else "", menu, column[:40]))
    rows = frame.iloc[:ROWS][shown].itertuples(index=False)
    body = joined(html("<tr>{}</tr>", joined(html("<td>{}</td>", cell[:40]) for cell in row)) for row in rows)
    grid = html('<table class="preview"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', joined(head), body)
    if len(parts) > len(shown):
        part = "weight" if table == "edges" else "label"
        send = context.on(f"upload-{table}-more", events.ChooseColumn(table, part))
        others = {"": f"{len(parts) - len(shown):,} more columns"} | {
            name: name[:40] for name in notable[MOST_COLUMNS:]
        }
        title = part.capitalize()
        switch += labelled(title, "Pick one of the columns that are not shown", dropdown(send, others, "", title))
    return Card(f"upload-{table}", f"{table.capitalize()}: {counted(len(frame), 'row')}", grid, switch, grow=0)


def _table_cards(context: PageContext, upload: Upload) -> list[Card]:
    tables = upload.tables
    choices = upload.columns.choices
    if tables.holds_molecules:
        return [_preview(context, upload, "molecules", _read_as(context, tables.shape) + _no_label(context, upload))]
    cards = []
    help = "Messages run only from source to target."
    controls = _switch(context, "directed", events.Switch("directed"), choices.directed, "Directed", help)
    if tables.shape == "edges" or tables.two_kinds:  # the edges are the file's own rows
        controls = _read_as(context, tables.shape) + controls
    elif tables.shape:
        cards.append(_first_rows(tables.first_rows[: ROWS + 1], _read_as(context, tables.shape)))
    cards.append(_preview(context, upload, "edges", controls))
    if tables.nodes.shape[1] > 1:
        help = "Standardise features with large values."
        scale = _switch(context, "scale", events.Switch("scale"), choices.scale, "Scale features", help)
        cards.append(_preview(context, upload, "nodes", _no_label(context, upload) + scale))
    return cards


def _asking(context: PageContext, question: Question) -> Board:
    headline = html(
        "How should this table be read? Until you choose, <b>{}</b> stays in use.", context.visit.graph.name
    )
    cards = [
        _first_rows(question.first_rows, _read_as(context, question.read_as)),
        Card("assumed", "Why it was not read", bullets([question.fault], "warnings")),
    ]
    return Board(headline, [Row([graph_card(context), Column(cards, grow=1.3)], 0.885)], picker=RINGS)


def board(context: PageContext) -> Board:
    visit = context.visit
    upload = context.state(Uploading).last
    if upload is None:
        return Board(
            "Drop your network in as it is. With no features or no labels, it still trains at once.", [], picker=RINGS
        )
    if isinstance(upload, Question):
        return _asking(context, upload)
    cards = _table_cards(context, upload)
    if upload.fault:
        headline = html(
            "These columns make no graph yet, so <b>{}</b> stays in use. Correct them below.", visit.graph.name
        )
        findings = bullets([upload.fault], "warnings") + bullets(upload.tables.notes)
    elif visit.source != upload.source:
        back = context.button("upload-use", "Use it", events.UseAgain(), primary=True)
        headline = html("<b>{}</b> is in use, not {}. {}", visit.graph.name, upload.tables.name, back)
        findings = bullets(upload.tables.notes)
    else:
        headline = introduced(visit.graph) + held_out(context)
        findings = assumed(visit.graph)
    help = "Keep names apart that differ only in case, spaces or dots."
    exact = _switch(context, "exact_names", events.SwitchExactNames(), upload.tables.exact_names, "Exact names", help)
    cards.append(Card("assumed", "What was assumed", findings, exact))
    return Board(headline, [Row([graph_card(context), Column(cards, grow=1.3)], 0.885)], picker=RINGS)
