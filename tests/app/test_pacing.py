import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from explorer.app.server import pacing
from explorer.app.server.pacing import SHARE, SLOWEST, Pacer, Turns


def test_frames_slow_down_with_the_others_who_watch_and_recover_when_they_stop():
    pacer = Pacer()
    assert pacer.pause("me", 0.5, 0.1) == pacer.pause("me", 0.5, 0.1) == 0.1
    for other in range(10):
        pacer.pause(other, 0.02, 0.1)
    assert pacer.pause("me", 0.5, 0.1) == pytest.approx(0.2 / SHARE)
    pacer.pause(0, 60, 0.1)
    assert pacer.pause("me", 0.5, 0.1) == SLOWEST
    assert [pacer.pause(other, 0.02, None) for other in range(10)] == [None] * 10
    assert pacer.pause("me", 0.5, 0.1) == 0.1


def drawn_in_order(monkeypatch, while_drawing):
    """Three wait in line while one draws. The last of them clicks once it is there."""
    turns, order, clicked = Turns(), [], set()
    monkeypatch.setattr(pacing, "OVERDUE", 600)

    def draw(name):
        with turns.turn(lambda: name in clicked):
            order.append(name)

    with ThreadPoolExecutor(3) as threads, turns.turn(lambda: False):
        for place, name in enumerate("abc", 1):
            threads.submit(draw, name)
            while len(turns._line) + len(order) < place:
                time.sleep(0.001)
        clicked.add("c")
        while_drawing(turns, order)
    return order


def until_all_have_drawn(turns, order):
    while len(order) < 3:
        time.sleep(0.001)


def test_a_click_goes_before_those_who_only_watch(monkeypatch):
    monkeypatch.setattr(pacing, "PATIENCE", 600)
    assert drawn_in_order(monkeypatch, lambda *_: None) == ["c", "a", "b"]


def test_one_who_waits_for_training_lets_the_others_draw(monkeypatch):
    def wait(turns, order):
        with turns.aside():
            until_all_have_drawn(turns, order)

    monkeypatch.setattr(pacing, "PATIENCE", 600)
    assert drawn_in_order(monkeypatch, wait) == ["c", "a", "b"]


def test_a_slow_frame_holds_nobody_up(monkeypatch):
    assert sorted(drawn_in_order(monkeypatch, until_all_have_drawn)) == ["a", "b", "c"]
