import pytest

from explorer.errors import Refusal
from explorer.graphs.columns import Columns
from explorer.graphs.readers import Choices

START = Columns.of(Choices("from", "to", weight="w", node_id="id", label="kind", features=("age", "east", "north")))


def test_a_column_takes_its_part_from_the_one_that_had_it():
    changed = START.assign("nodes", "age", "number")
    assert (changed.choices.label, changed.choices.numeric_label) == ("age", True)
    assert changed.choices.features == ("east", "north")
    assert [changed.part("nodes", name) for name in ("age", "kind", "east")] == ["number", "", "feature"]
    assert START.assign("edges", "w", "relation").choices == Choices(
        **vars(START.choices) | {"weight": None, "relation": "w"}
    )


def test_the_ends_swap_and_are_never_left_out():
    swapped = START.assign("edges", "to", "source").choices
    assert (swapped.source, swapped.target) == ("to", "from")
    with pytest.raises(Refusal, match="another column as the source first"):
        START.assign("edges", "from", "weight")


def test_positions_count_once_both_are_picked():
    half = START.assign("nodes", "east", "x")
    assert half.choices.positions is None and half.part("nodes", "east") == "x"
    assert half.assign("nodes", "north", "y").choices.positions == ("east", "north")


def test_trying_another_label_and_going_back_keeps_the_features():
    assert START.assign("nodes", "age", "number").assign("nodes", "kind", "label") == START
    unused = START.assign("nodes", "age", "").assign("nodes", "age", "label").assign("nodes", "kind", "label")
    assert unused.choices.features == ("east", "north")
