import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from explorer import load_graph, train
from explorer.analysis.export import write_tables
from explorer.analysis.scene import scene_of
from explorer.analysis.smoothing import embedding_maps, sweep
from explorer.analysis.smoothing import measures as smoothing
from explorer.analysis.view import ModelView
from explorer.figures.smoothing import tints
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, numbered
from explorer.inspection.first_gradient import first_gradient
from explorer.training.registry import Registry

KARATE = load_graph("karate")


def small(edges, values):
    return Graph("Small", numbered(len(values)), np.array(edges).T, np.array(values, np.float32)[:, None])


@pytest.mark.parametrize("name", ["karate", "les-miserables"])
def test_the_table_equals_the_definitions(name, tmp_path):
    graph = load_graph(name)
    write_tables(train(graph, depth=4, hidden=5, epochs=5), tmp_path)
    table, layers = pd.read_csv(tmp_path / "smoothing.csv"), np.load(tmp_path / "embeddings.npz")
    weights = np.ones(graph.num_edges) if graph.weights is None else graph.weights
    network = nx.Graph([(u, v, {"weight": float(w)}) for (u, v), w in zip(graph.edges.T, weights, strict=True)])
    same = graph.node_labels.values == graph.node_labels.values[:, None]
    assert table.layer.tolist() == [0, 1, 2, 3, 4]
    for row in table.itertuples():
        h = layers[f"layer{row.layer}"].astype(np.float64)
        alive, cosine = h.any(axis=1), cosine_similarity(h)
        pairs = alive & alive[:, None] & ~np.eye(len(h), dtype=bool)
        g = h / np.sqrt([[1 + network.degree(v, "weight")] for v in range(len(h))])
        energy = sum(w * ((g[u] - g[v]) ** 2).sum() for u, v, w in network.edges(data="weight")) / (h**2).sum()
        p = (s := np.linalg.svd(h, compute_uv=False))[s > 0] / s.sum()
        means = [cosine[which].mean() for which in (pairs, pairs & same, pairs & ~same)]
        assert row[2:] == pytest.approx([*means, energy, np.exp(-p @ np.log(p)), (~alive).sum()], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("scale", [0.1, 1e-30, 1e30])
def test_no_measure_depends_on_scale_or_storage(scale):
    h = np.random.default_rng(0).standard_normal((34, 6)).astype(np.float32)
    expected = pytest.approx(smoothing.measure(h, KARATE), rel=1e-5)
    assert smoothing.measure(h * np.float32(scale), KARATE) == expected
    assert smoothing.measure(sparse.csr_array(h * np.float32(scale)), KARATE) == expected


def test_tiny_copies_are_alike_and_zero_rows_are_counted_apart():
    path = small([(0, 1), (1, 2)], [1, 0, 0])
    measures = smoothing.measure(np.array([[1e-10, 1e-10], [1e-10, 1e-10], [0, 0]], np.float32), path)
    assert (measures.cosine, measures.rank, measures.zero_rows) == pytest.approx((1, 1, 1))
    assert np.isnan(smoothing.measure(np.zeros((3, 2), np.float32), path)[:5]).all()


def test_propagation_tends_to_the_root_of_the_degree_in_each_component():
    path = small([(0, 1), (1, 2)], [1, 0, 0])
    limit = embedding_maps.propagate(path, 64)
    assert limit.ravel() == pytest.approx([0.286, 0.350, 0.286], abs=5e-4)
    assert smoothing.energy(limit, path) < 1e-12 < 0.005 < smoothing.energy(np.ones((3, 1)), path)
    assert embedding_maps.propagate(small([(0, 1), (2, 3)], [1, 3, 5, 7]), 9).ravel() == pytest.approx([2, 2, 6, 6])
    arrow = replace(small([(0, 1)], [1, 0]), directed=True)
    assert embedding_maps.propagate(arrow, 1).ravel() == pytest.approx([1, 0.5**0.5])


def test_collapse_shrinks_the_map_and_merges_the_colours():
    spreads, colours = [], []
    for steps in (0, 8, 200):
        measures, picture = embedding_maps.propagated(KARATE, scene_of(KARATE), steps)
        spreads.append((picture.xy**2).sum(axis=1).mean())
        assert spreads[-1] == pytest.approx((1 - measures.cosine) * 33 / 34, abs=1e-5)
        colours.append(np.ptp([list(bytes.fromhex(colour[1:])) for colour in tints(picture)], axis=0).max())
    assert spreads == sorted(spreads, reverse=True) and colours[1] > 100 and colours[2] <= 1


@pytest.mark.parametrize("seed", range(3))
def test_depth_smooths_and_starves_the_first_layer_and_remedies_slow_it(seed):
    def untrained(**settings):
        view = ModelView(train(KARATE, epochs=1, seed=seed, **{"depth": 32} | settings), 0, 0)
        return smoothing.by_layer(view)[view.experiment.depth], first_gradient(view.model)

    (shallow, strong), (deep, weak) = untrained(depth=2), untrained()
    assert shallow.cosine < 0.8 and deep.cosine > 0.99 and deep.rank < 1.5 and weak < 1e-3 * strong
    for remedy in ({"skip": "residual"}, {"skip": "initial"}, {"norm": "pair"}):
        measures, _ = untrained(**remedy)
        assert measures.cosine < deep.cosine and measures.rank > deep.rank, remedy


@pytest.mark.parametrize("seed", range(3))
def test_jumping_knowledge_and_in_training_dropedge_slow_it_too(seed):
    def spread(**settings):
        view = ModelView(train(KARATE, epochs=1, seed=seed, depth=12, dropout=0, after=1, **settings), 0, 0)
        torch.manual_seed(seed)
        with view.model.network() as model:
            model.train()
            return 1 - smoothing.mean_cosine(view.record(["embedding"])["embedding"])

    assert min(spread(skip="jumping"), spread(drop_edge=0.7)) > 2 * spread()


@pytest.mark.slow
def test_a_deep_plain_gcn_fails_where_the_preset_does_not():
    def score(**settings):
        return train("communities", epochs=30, **settings).scores()["test"]

    assert score(depth=32) + 0.15 < min(score(depth=2), score(preset="deep-gcn"))


def test_a_sweep_gives_what_each_run_gives_alone():
    base = sweep.base_of(experiment_for(KARATE, {"epochs": 4, "after": 0, "skip": "gated"}))
    trials, swept = sweep.plan(2, [0], list(sweep.VARIANTS)), sweep.Sweep(KARATE, base)
    registry, deadline = Registry([ThreadPoolExecutor(1)], "cpu"), time.monotonic() + 120
    try:
        while len(swept.results) < len(trials) and time.monotonic() < deadline:
            assert len(swept.advance(registry, trials)) <= sweep.AT_ONCE
            time.sleep(0.05)
    finally:
        registry.close()
    assert len(swept.results) == 12 and not any(result.fault for result in swept.results.values())
    alone = {"plain": {}, "jumping": {"skip": "jumping", "after": 1}, "drop-edge": {"drop_edge": 0.5}}
    for variant, settings in alone.items():
        run = train(KARATE, **{"epochs": 4, "after": 0} | settings)
        assert swept.results[2, 0, variant] == sweep.result_of(run)
        assert swept.means(trials, variant, "test")[2] == run.scores()["test"]
        assert swept.means(trials, variant, "train")[2] == run.curve("train").max()
