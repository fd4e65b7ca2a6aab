import numpy as np
import pytest

from explorer.graphs.graph import Graph, numbered
from explorer.graphs.names import distinct_names, search

NAMES = ["gene 10", "Zoë", "Anna", "gene 2", "Łukasz Weiß", "Anna", "Joanna", "émile", "a.*(", "Ἀθηνᾶ", "3", "Йосип"]


def graph_of(names, ids=None):
    ids = numbered(len(names)) if ids is None else np.array(ids, dtype=object)
    x = np.ones((len(ids), 1), dtype=np.float32)
    return Graph("people", ids, np.array([[0], [1]]), x, names=names and np.array(names, dtype=object))


def found(graph, text):
    return distinct_names(graph)[search(graph, text)].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ZOE", ["Zoë"]),
        ("Zoe\u0308", ["Zoë"]),
        ("weiss lukasz", ["Łukasz Weiß"]),
        (" Émi ", ["émile"]),
        ("αθηνα", ["Ἀθηνᾶ"]),
        ("ЙОС", ["Йосип"]),
        ("anna", ["Anna (2)", "Anna (5)", "Joanna"]),
        ("anna 5", ["Anna (5)"]),
        ("gene", ["gene 2", "gene 10"]),
        ("7", ["émile"]),
        ("3", ["3", "gene 2"]),
        (".*(", ["a.*("]),
        ("nobody", []),
    ],
)
def test_a_node_is_found_by_part_of_its_name_or_id_whatever_the_case_and_accents(text, expected):
    assert found(graph_of(NAMES), text) == expected


def test_what_the_field_shows_finds_that_very_node():
    graph = graph_of([*NAMES, "anna", "Zoe"])
    assert [search(graph, name)[0] for name in distinct_names(graph)] == list(range(graph.num_nodes))


def test_with_no_text_all_nodes_are_listed_in_natural_order():
    graph = graph_of(None, ["b10", "100", "B9", "20", "ä1", "b09x", "3"])
    assert found(graph, "") == ["3", "20", "100", "ä1", "B9", "b09x", "b10"]


def test_an_exact_id_comes_before_the_many_that_contain_it():
    graph = graph_of(None, numbered(30_000)[::-1])
    assert found(graph, "135")[:3] == ["135", "1350", "1351"]
