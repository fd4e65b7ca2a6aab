"""Time and peak memory as the graph grows. Each row is measured in a process of its own."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from explorer import train
from explorer.graphs.graph import Graph, Labels, numbered

CLASSES, FEATURES = 8, 32
SETTINGS = {"features": "raw", "epochs": 3}


def planted_graph(edges: int) -> Graph:
    """Ten edges a node, most of them inside a class. Features are a weak hint at the class."""
    random, count = np.random.default_rng(0), edges // 10
    source, step = random.integers(count, size=edges), random.integers(1, count // CLASSES, size=edges)
    target = (source + CLASSES * step + (random.random(edges) < 0.2) * step) % count
    label = np.arange(count) % CLASSES
    x = random.standard_normal((count, FEATURES), dtype=np.float32) + np.eye(CLASSES, FEATURES, dtype=np.float32)[label]
    labels = Labels(label, tuple(map(str, range(CLASSES))))
    return Graph("Planted", numbered(count), np.stack([source, target]), x, node_labels=labels)


def peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def measure(edges: int, how: str) -> str:
    import torch

    from benchmarks.baselines import pyg_epoch
    from explorer.graphs.experiments.defaults import experiment_for

    train("karate", epochs=1, device="cpu")
    libraries, graph = peak_mb(), planted_graph(edges)
    if how == "stock PyG":
        epoch = pyg_epoch(graph, experiment_for(graph, SETTINGS, "gcn-paper"), torch.device("cpu"), tuned=False)
        start = time.perf_counter()
        epoch()
        seconds = time.perf_counter() - start
    else:
        subgraph = 20_000 if how == "subgraphs of 20,000" else 0
        run = train(graph, preset="gcn-paper", device="cpu", features="raw", epochs=3, subgraph=subgraph)
        seconds = run.seconds / run.epoch
    return f"| {edges:,} | {how} | {1e3 * seconds:,.0f} | {peak_mb() - libraries:,} |"


def main() -> None:
    print("| Edges | Training | An epoch, ms | Peak memory above the libraries', MB |\n|---|---|---|---|")
    rows = [*((10**power, "full batch") for power in range(4, 8)), (10**7, "subgraphs of 20,000"), (10**6, "stock PyG")]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in rows:
            print(pool.submit(measure, *row).result(), flush=True)


if __name__ == "__main__":
    main()
