import networkx as nx
import numpy as np
import pytest

from explorer.graphs.catalog.gallery import gallery_graph
from explorer.graphs.graph import Graph, Labels
from explorer.graphs.summary import describe


def test_karate_is_described_as_networkx_has_it():
    club, about = nx.karate_club_graph(), describe(gallery_graph("karate"))
    assert about.degrees.tolist() == [degree for _, degree in club.degree]
    assert (about.components.tolist(), about.balance.tolist(), about.warnings) == ([34], [17, 17], ())
    assert about.homophily == pytest.approx(67 / 78)
    adjusted = (about.homophily - about.chance) / (1 - about.chance)
    assert adjusted == pytest.approx(nx.attribute_assortativity_coefficient(club, "club"))


def test_each_trouble_is_named():
    ids, labels = np.array(list("abcde"), dtype=object), Labels(np.array([0, 1, 0, 0, -1]), ("many", "lone"))
    about = describe(Graph("g", ids, np.array([[0, 1, 3], [1, 2, 3]]), np.ones((5, 1)), True, node_labels=labels))
    assert about.components.tolist() == [3, 1, 1] and about.homophily == 0
    expected = [
        "alone: “d”, “e”",
        "points at “a”,",
        "tested: “lone”",
        "“many” already scores 75%",
        "MLP",
        "same features",
    ]
    assert [part in warning for part, warning in zip(expected, about.warnings, strict=True)] == [True] * 6
