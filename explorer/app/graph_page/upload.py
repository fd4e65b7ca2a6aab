"""The Upload tab: the files as they were read, what was assumed, and a way to correct each column."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import pandas as pd
import streamlit as st
from markupsafe import Markup

from explorer.app.board import Board, Card, Column, Row, html, joined
from explorer.app.controls import dropdown, labelled
from explorer.app.graph_page.showing import assumed, bullets, counted, graph_card, held_out, introduced
from explorer.app.moment import Moment
from explorer.app.visit import Visit
from explorer.errors import Refusal
from explorer.graphs import readers
from explorer.graphs.columns import PARTS, Columns

ROWS, MOST_COLUMNS = 3, 40
FORMATS = {
    "Tables": "Edges, with or without a node table, as CSV, TSV or xlsx, with Gephi's or other usual column names.",
    "Plain text": "Edge lists from SNAP or KONECT, adjacency matrices, and head–relation–tail triples.",
    "Graph files": "GraphML, GEXF, GML, Pajek, DOT, Matrix Market, node-link or Cytoscape JSON, and .npz.",
    "Archives": "Any of these gzipped, or a zipped TU collection of many graphs.",
}


@dataclass(frozen=True)
class Upload:
    files: list[tuple[str, bytes]]
    tables: readers.Tables
    columns: Columns
    source: str  # its name among the visitor's graphs
    fault: str = ""  # why these choices make no graph


def _use(visit: Visit, upload: Upload) -> None:
    """Choices that make no graph stay on screen to be corrected, and the experiment stays as it was."""
    try:
        graph = readers.build(upload.tables, upload.columns.choices)
        if not visit.use_graph(upload.source, graph):
            raise Refusal(visit.notice)
        fault = ""
    except Refusal as refusal:
        fault = str(refusal)
    visit.state["upload"], visit.notice, visit.changed = replace(upload, fault=fault), "", True


def _read(visit: Visit, key: str, earlier: Upload | None) -> None:
    """The drop zone is emptied after each use, so that the next file is not read together with this one."""
    files = [(file.name, file.getvalue()) for file in st.session_state[key]]
    visit.state["uploaded"] = visit.state.get("uploaded", 0) + 1
    if not files:
        return
    files = [*(earlier.files if earlier else []), *files]
    try:
        tables = readers.read(files)
        columns = Columns.of(readers.guess(tables))
    except Refusal as refusal:
        visit.notice = f"{refusal}\n{visit.graph.name} is still the graph in use."
        return
    names = (f"{tables.name} (upload{f' {number}' * (number > 1)})" for number in count(1))
    source = earlier.source if earlier else next(name for name in names if name not in visit.uploads)
    _use(visit, Upload(files if tables.nodes.empty else [], tables, columns, source))


def widgets(visit: Visit) -> None:
    upload, turn = visit.state.get("upload"), visit.state.get("uploaded", 0)
    zones = {"new": ("Another graph" if upload else "Your graph", None)}
    if upload and len(upload.files) == 1:
        zones["nodes"] = ("Add a node table, with labels and features", upload)
    with st.container(key="upload-more" if upload else "upload-first", horizontal=True):
        for name, (label, earlier) in zones.items():
            key = f"upload-{name}-{turn}"
            st.file_uploader(label, accept_multiple_files=True, key=key, on_change=_read, args=(visit, key, earlier))
    if not upload:
        kinds = joined(html("<div><b>{}</b><p>{}</p></div>", *item) for item in FORMATS.items())
        st.html(html('<div class="formats">{}</div>', kinds))


def _assign(visit: Visit, table: str, column: str, part: str) -> None:
    upload = visit.state["upload"]
    try:
        _use(visit, replace(upload, columns=upload.columns.assign(table, column, part)))
    except Refusal as refusal:
        visit.notice = str(refusal)


def _choose(visit: Visit, field: str, text: str) -> None:
    upload = visit.state["upload"]
    choices = replace(upload.columns.choices, **{field: text == "true"})
    _use(visit, replace(upload, columns=replace(upload.columns, choices=choices)))


def _switch(moment: Moment, upload: Upload, field: str, label: str, help: str) -> Markup:
    send = moment.on(f"upload-{field}", partial(_choose, moment.visit, field))
    template = '<label class="control" title="{}"><input type="checkbox" data-send="{}"{}>{}</label>'
    return html(template, help, send, " checked" * getattr(upload.columns.choices, field), label)


def _preview(moment: Moment, upload: Upload, table: str, switch: Markup) -> Card:
    frame: pd.DataFrame = getattr(upload.tables, table)
    parts = {column: upload.columns.part(table, column) for column in frame}
    notable = sorted(parts, key=lambda column: parts[column] in ("", "feature"))
    shown = notable[:MOST_COLUMNS] if len(parts) > MOST_COLUMNS else list(parts)
    head = []
    for at, column in enumerate(shown):
        send = moment.on(f"upload-{table}-{at}", partial(_assign, moment.visit, table, column))
        menu = dropdown(send, PARTS[table], parts[column], f"Use of {column} in {table}")
        head.append(html('<th class="{}">{}<span>{}</span></th>', "used" * bool(parts[column]), menu, column[:40]))
    rows = frame.iloc[:ROWS][shown].itertuples(index=False)
    body = joined(html("<tr>{}</tr>", joined(html("<td>{}</td>", cell[:40]) for cell in row)) for row in rows)
    grid = html('<table class="preview"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', joined(head), body)
    if len(parts) > len(shown):
        send = moment.on(
            f"upload-{table}-more",
            lambda name: _assign(moment.visit, table, name, "label" if table == "nodes" else "weight"),
        )
        others = {"": f"{len(parts) - len(shown):,} more columns"} | {
            name: name[:40] for name in notable[MOST_COLUMNS:]
        }
        title = "Label" if table == "nodes" else "Weight"
        switch += labelled(title, "Pick one of the columns that are not shown", dropdown(send, others, "", title))
    return Card(f"upload-{table}", f"{table.capitalize()}: {counted(len(frame), 'row')}", grid, switch, grow=0)


def board(moment: Moment) -> Board:
    visit = moment.visit
    upload: Upload | None = visit.state.get("upload")
    if upload is None:
        return Board("Drop your network in as it is. With no features or no labels, it still trains at once.", [])
    directed = _switch(moment, upload, "directed", "Directed", "Messages run only from source to target.")
    cards = [_preview(moment, upload, "edges", directed)]
    if not upload.tables.nodes.empty:
        scale = _switch(moment, upload, "scale", "Scale features", "Standardise the features that have large values.")
        cards.append(_preview(moment, upload, "nodes", scale))
    if upload.fault:
        headline = html(
            "These columns make no graph yet, so <b>{}</b> stays in use. Correct them below.", visit.graph.name
        )
        findings = bullets([upload.fault], "warnings") + bullets(upload.tables.notes)
    elif visit.source != upload.source:
        back = moment.button("upload-use", "Use it", partial(_use, visit, upload), primary=True)
        headline = html("<b>{}</b> is in use, not {}. {}", visit.graph.name, upload.tables.name, back)
        findings = bullets(upload.tables.notes)
    else:
        headline, findings = introduced(visit.graph) + held_out(moment), assumed(visit.graph)
    cards.append(Card("assumed", "What was assumed", findings))
    return Board(headline, [Row([graph_card(moment), Column(cards, grow=1.3)], 0.885)])
