import pytest

from explorer.app.server.pacing import SHARE, SLOWEST, Pacer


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
