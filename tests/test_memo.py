import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from explorer.memo import Shelf, memo, shelved_bytes


@memo(2)
def lock_for(owner, key):
    return threading.Lock()


def test_results_are_kept_by_owner_and_the_oldest_goes_first():
    one, other = SimpleNamespace(), SimpleNamespace()
    first = lock_for(one, 1)
    assert lock_for(one, 1) is first and lock_for(other, 1) is not first
    lock_for(one, 2), lock_for(one, 3)
    assert lock_for(one, 1) is not first


def test_caches_do_not_travel_to_a_worker():
    owner = SimpleNamespace(name="scene")
    kept = lock_for(owner, 1)
    sent = pickle.loads(pickle.dumps(owner))
    assert sent.name == "scene" and lock_for(sent, 1) is not kept


def test_threads_that_ask_at_once_share_one_call_and_try_again_if_it_fails():
    calls, begun, go_on = [], threading.Event(), threading.Event()

    @memo()
    def slow(owner):
        calls.append(1)
        begun.set()
        go_on.wait()
        if len(calls) == 1:
            raise ValueError
        return object()

    owner = SimpleNamespace()
    with ThreadPoolExecutor(8) as threads:
        first = threads.submit(slow, owner)
        begun.wait()
        others = [threads.submit(slow, owner) for _ in range(7)]
        go_on.set()
    assert isinstance(first.exception(), ValueError)
    assert len({other.result() for other in others}) == 1 and len(calls) == 2


@pytest.fixture
def one_megabyte(monkeypatch):
    monkeypatch.setenv("GNN_EXPLORER_MAX_CACHE_MB", "1")


def kilobytes(count):
    return np.zeros(count * 1024, np.uint8)


def test_shelves_share_one_budget_and_the_least_recently_used_goes(one_megabyte):
    shelves, owner = (Shelf(), Shelf()), SimpleNamespace()
    for key in range(20):
        shelves[key % 2].put(owner, key, kilobytes(200))
        assert shelves[0].get(owner, 0) is not None and shelved_bytes() <= 2**20
    assert [key for key in range(20) if shelves[key % 2].get(owner, key) is not None] == [0, 16, 17, 18, 19]


def test_a_huge_value_pushes_nothing_out_and_stays_only_while_it_is_the_latest(one_megabyte):
    shelf, small, huge = Shelf(spare=1), SimpleNamespace(), SimpleNamespace()
    for key in range(2):
        shelf.put(small, key, kilobytes(10))
        shelf.put(huge, key, kilobytes(3000))
    assert [shelf.get(owner, key) is not None for owner in (small, huge) for key in range(2)] == [
        True,
        True,
        False,
        True,
    ]


def test_what_is_memoised_on_a_value_counts_as_its_size(one_megabyte):
    @memo()
    def analysis(view):
        return {"trace": kilobytes(200)}

    shelf, owner = Shelf(grows=True), SimpleNamespace()
    for key in range(10):
        analysis(shelf.once(owner, key, SimpleNamespace))
    assert 0.9 * 2**20 < shelved_bytes() <= 2**20 and shelf.get(owner, 0) is None


def test_a_shelved_value_goes_with_its_owner():
    owner = SimpleNamespace()
    value = weakref.ref(Shelf().put(owner, 0, kilobytes(1)))
    del owner
    gc.collect()
    assert value() is None
