"""Held-out scores of each task, over three seeds. Run as `python -m benchmarks.tasks [UMLS's train.txt]`."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

import explorer
from explorer.graphs.catalog.generators import ErdosRenyi
from explorer.graphs.graph import Graph


def random_graph() -> Graph:
    graph = ErdosRenyi(nodes=500, degree=8).build()
    x = np.random.default_rng(0).normal(size=(graph.num_nodes, 16)).astype(np.float32)
    return replace(graph, name="random graph", x=x, feature_names=())


def scores(graph: Any, seeds: int = 3, **settings: Any) -> list[float]:
    """Each seed has its own first weights and its own split."""
    runs = (explorer.train(graph, seed=seed, split_seed=seed, **settings) for seed in range(seeds))
    return [run.scores()["test"] for run in runs]


def score(graph: Any, seeds: int = 3, **settings: Any) -> float:
    return float(np.mean(scores(graph, seeds, **settings)))


def main() -> None:
    cases: list[tuple[Any, dict[str, Any]]] = [
        ("cora", {"task": "link"}),
        ("cora", {"preset": "gae-paper"}),
        (random_graph(), {"task": "link"}),
        (random_graph(), {"task": "link", "augment": "degree,cycles"}),
        *((path, {"task": "link", "layer": "rgcn"}) for path in sys.argv[1:]),
        ("mutag", {"layer": "gin"}),
        ("friends-and-foes", {"task": "edge"}),
        ("friends-and-foes", {"task": "edge", "edge_head": "concat"}),
        *(("triangles", {"task": task, **more}) for task in ("node", "graph") for more in ({}, {"augment": "cycles"})),
    ]
    print("| Graph | Settings | Test score | Range |\n|---|---|---|---|")
    for source, settings in cases:
        graph = explorer.load_graph(source)
        found, words = scores(graph, **settings), " ".join(f"{key}={value}" for key, value in settings.items())
        print(f"| {graph.name} | `{words}` | {np.mean(found):.3f} | {min(found):.3f}–{max(found):.3f} |", flush=True)


if __name__ == "__main__":
    main()
