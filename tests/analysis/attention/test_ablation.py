import numpy as np
import pytest

from explorer import train
from explorer.analysis.attention.ablation import ablate, one_by_one, ranked
from explorer.analysis.attention.weights import Changes, by_layer, heads_of, share_to
from explorer.analysis.view import view_of


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_informants_need_attention(seed):
    gat, gcn = (train("informants", layer=layer, seed=seed) for layer in ("gat", "gcn"))
    view, fixed = view_of(gat, gat.best), gcn.scores()["test"]
    evened = ablate(view, Changes(even=frozenset(heads_of(view))))
    assert gat.scores()["test"] >= 0.95 and fixed <= 0.65
    assert evened.metrics["test"] == pytest.approx(fixed, abs=0.15)
    assert evened.counted == 300 and len(evened.changed) > 100
    *found, even = share_to(by_layer(view)[1], view.graph, "planted")
    assert max(found) > 0.5 and even == pytest.approx(1 / 7)


def test_a_change_touches_its_own_head_and_leaves_the_model_as_it_was():
    view = view_of(train("karate", layer="gat", epochs=20, after=0), 20)
    assert heads_of(view) == ((1, 1), (1, 2), (1, 3), (1, 4), (2, 1))
    changes = Changes(off=frozenset([(1, 2)]), even=frozenset([(1, 3)]))
    before, after = by_layer(view), by_layer(view, changes)
    np.testing.assert_array_equal(after[1].weights[:, [0, 3]], before[1].weights[:, [0, 3]])
    np.testing.assert_allclose(after[1].relative[:, 2], 1, rtol=1e-6)
    assert not np.allclose(after[2].weights, before[2].weights)
    heard = view.record(["layers.1.aggregate"], changes.edits())["layers.1.aggregate"].reshape(34, 4, -1)
    assert heard.any(axis=(0, 2)).tolist() == [True, False, True, True]

    unchanged = ablate(view, Changes())
    assert not len(unchanged.changed) and unchanged.metrics["test"] == pytest.approx(view.metrics["test"])
    assert len(set(ablate(view, Changes(off=frozenset([(2, 1)]))).after)) == 1
    scores = one_by_one(view, ((1, 2),), ("off",))
    assert scores["off", (1, 2)] == ablate(view, Changes(off=changes.off)).metrics != scores["off", None]


def test_heads_are_ranked_by_the_score_and_then_by_the_loss():
    pairs = {(1, 1): (0.9, 0.2), (1, 2): (0.5, 0.1), (1, 3): (0.9, 0.4)}
    scores = {head: {"test": score, "test_loss": loss} for head, (score, loss) in pairs.items()}
    assert ranked(scores, "accuracy") == [(1, 2), (1, 3), (1, 1)]
    assert ranked(scores, "rmse") == [(1, 3), (1, 1), (1, 2)]


@pytest.mark.parametrize("task", ["link", "cluster"])
def test_other_tasks_answer_too(task):
    view = view_of(train("karate", layer="gat", task=task, epochs=15), 15)
    assert not len(ablate(view, Changes()).changed)
    assert len(ablate(view, Changes(off=frozenset(heads_of(view)))).changed)


@pytest.mark.slow
def test_attention_on_cora_is_nearly_even(real):
    real("pyg/Cora")
    run = train("cora", layer="gat", epochs=40)
    view = view_of(run, run.best)
    assert by_layer(view)[1].entropy.mean() >= 0.95
    evened = ablate(view, Changes(even=frozenset(heads_of(view))))
    assert evened.metrics["test"] == pytest.approx(view.metrics["test"], abs=0.02)
