import pickle
import threading
from types import SimpleNamespace

from explorer.memo import memo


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
