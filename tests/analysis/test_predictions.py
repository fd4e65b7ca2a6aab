import csv
import io
from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.analysis.node_facts import facts_of
from explorer.analysis.pooling import clusters
from explorer.analysis.predictions import predictions, tables
from explorer.analysis.view import view_of
from explorer.graphs.graph import Labels
from explorer.graphs.writers import csv_bytes
from tests.training.every_task import CAMPS, EVERY_TASK, RINGS


def view_after_an_epoch(graph, member=0, **settings):
    return view_of(explorer.train(graph, device="cpu", epochs=1, **settings), 1, member)


def read(table):
    return list(csv.DictReader(io.StringIO(csv_bytes(table).decode())))


def said(view, node):
    return facts_of(view, np.array([node])).of(0)


@pytest.mark.parametrize(("graph", "settings"), EVERY_TASK)
def test_tables_end_with_the_names_of_their_nodes_safe_for_a_spreadsheet(graph, settings):
    view = view_after_an_epoch(replace(graph, names="=Zoë, " + graph.ids), **settings)
    found = tables(view) | clusters.tables(view)
    assert list(found["nodes.csv"])[:6] == ["node", "label", "role", "prediction", "confidence", "name"]
    for row in [row for file in found.keys() & {"nodes.csv", "clusters.csv"} for row in read(found[file])]:
        assert row["name"] == f"'=Zoë, {row['node']}"
    if view.experiment.level == "edge":
        assert list(found["edges.csv"])[-2:] == ["source_name", "target_name"]
        for row in read(found["edges.csv"]):
            assert (row["source_name"], row["target_name"]) == (f"'=Zoë, {row['source']}", f"'=Zoë, {row['target']}")


def test_a_node_without_a_name_is_called_by_its_id():
    nodes = tables(view_after_an_epoch(replace(CAMPS, names=None)))["nodes.csv"]
    assert nodes["name"].equals(nodes["node"])


@pytest.mark.parametrize(("graph", "member"), [(CAMPS, 0), (RINGS, 3)])
def test_what_is_said_of_a_node_is_its_row_of_the_table(graph, member):
    view = view_after_an_epoch(graph, member, augment="virtual-node", target="class")
    rows = tables(view)["nodes.csv"].iloc[slice(*graph.starts[member : member + 2])]
    for node, row in enumerate(rows.itertuples()):
        facts = facts_of(view, np.array([node]))
        assert facts.of(0) == {"label": row.label, "predicted": f"{row.prediction}, {row.confidence:.0%}"}
        assert facts.longest >= max(map(len, facts.of(0).values()))
    assert said(view, len(rows)) == {"label": "none"}


def test_a_number_is_told_without_a_confidence_and_a_link_task_predicts_no_node():
    ages = np.arange(CAMPS.num_nodes, dtype=np.float32)
    ages[1] = np.nan
    view = view_after_an_epoch(replace(CAMPS, node_labels=Labels(ages)))
    assert said(view, 7) == {"label": "7", "predicted": f"{predictions(view).predicted.values[7]:.3g}"}
    assert said(view, 1)["label"] == "none"
    assert said(view_after_an_epoch(CAMPS, task="link"), 7) == {"label": CAMPS.node_labels.text()[7]}


@pytest.mark.parametrize(("graph", "settings"), EVERY_TASK)
def test_each_class_has_a_column_of_probabilities_after_the_name(graph, settings):
    view = view_after_an_epoch(graph, **settings)
    nodes = tables(view)["nodes.csv"]
    classes = () if view.experiment.level == "edge" else predictions(view).predicted.classes
    assert list(nodes)[6:] == [f"p_{name}" for name in classes]
    if classes:
        chances = nodes.iloc[:, 6:]
        assert chances.sum(axis=1).round(9).eq(1).all() and chances.max(axis=1).equals(nodes.confidence)
        assert chances.idxmax(axis=1).tolist() == ("p_" + nodes.prediction).tolist()
