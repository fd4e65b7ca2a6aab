"""A control never swaps a value without saying so."""

import pytest

from explorer.app.session.visit import Visit
from explorer.app.ui.controls import Controls


class Drawn(Controls):
    """As if each control were a frame of its own."""

    def follow_up(self, event):
        event.apply(self.visit, "")


def sent(text):
    return Drawn(Visit(controls={"key": text}))


@pytest.mark.parametrize(("text", "value"), [("99", 16), ("0", 1), ("2.5", 2), ("nan", 3), ("<b>", 3)])
def test_a_number_that_cannot_be_is_named_once(text, value):
    controls = sent(text)
    for _ in range(2):
        assert controls.number("key", "Entry", "", 3, 1, 16).value == value
    assert controls.visit.notice == f"Entry cannot be {text!r}. It takes a whole number from 1 to 16."


def test_the_notice_goes_when_the_value_is_put_right():
    controls = sent("99")
    controls.visit.notice = "Something else."
    controls.number("key", "Entry", "", 3, 1, 16)
    controls.visit.controls["key"] = "9"
    assert controls.number("key", "Entry", "", 3, 1, 16).value == 9
    assert controls.visit.notice == "Something else."


def test_a_large_number_is_shown_whole():
    assert 'value="1234567"' in sent("1234567").number("key", "Seed", "", 0, 0, 2**31 - 1).markup


def test_a_choice_or_a_switch_that_is_not_offered_is_named():
    controls = sent("7")
    assert controls.choice("key", "Layer", (1, 2), "").value == 1
    assert controls.visit.notice == "Layer cannot be '7'. It takes 1, 2."
    controls = sent("maybe")
    assert controls.toggle("key", "", "", default=True).value
    assert controls.visit.notice == "show.key cannot be 'maybe'. It takes true or false."


def test_a_choice_that_was_offered_when_it_was_made_is_no_fault():
    controls = sent("7")
    assert controls.choice("key", "Neighbour", (5, 7), "").value == 7
    assert controls.choice("key", "Neighbour", (1, 2), "").value == 1
    assert not controls.visit.notice
