"""The graph as files. Each is written only when its button is pressed."""

import re

import streamlit as st

from explorer.app.session.visit import Visit
from explorer.graphs import writers
from explorer.graphs.graph import Graph
from explorer.graphs.transforms.prepare import prepare


def widgets(visit: Visit) -> None:
    buttons(visit.graph)


def augmented(visit: Visit) -> None:
    buttons(prepare(visit.graph, visit.experiment), "Download the augmented graph")


def buttons(graph: Graph, title: str = "Download this graph") -> None:
    stem = re.sub(r"\W+", "-", graph.name.lower()).strip("-") or "graph"
    files = {
        "GraphML": (f"{stem}.graphml", lambda: writers.graphml(graph), "One file, for Gephi, Cytoscape or networkx"),
        "Edges CSV": (f"{stem}-edges.csv", lambda: writers.csv_tables(graph)["edges.csv"], "A row for each edge"),
        "Nodes CSV": (f"{stem}-nodes.csv", lambda: writers.csv_tables(graph)["nodes.csv"], "Labels and features"),
    }
    if graph.smiles is not None:
        files["SMILES CSV"] = (f"{stem}.csv", lambda: writers.smiles_table(graph), "A row for each molecule")
    with st.container(key="downloads", horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        st.caption(title, width="content")
        for label, (name, write, help) in files.items():
            st.download_button(label, write, name, help=help, on_click="ignore", icon=":material/download:")
