"""An epoch beside PyG's: contenders take turns in one process, with the same threads, and medians are compared."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from benchmarks.baselines import RELATIONS, diffpool_epoch, pyg_epoch
from benchmarks.scale import planted_graph
from explorer import load_graph, train
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph, Labels
from explorer.training.devices import choose

ROUNDS = 9  # after one that warms up
TURN_SECONDS = 0.4


def work() -> Iterator[tuple[str, Graph, str | None, dict[str, Any]]]:
    cora = load_graph("cora")
    yield "Cora, GCN", cora, "gcn-paper", {"epochs": 80}
    yield "Cora, GraphSAGE", cora, "gcn-paper", {"layer": "sage", "epochs": 80}
    yield "Cora, GAT 8 × 8", cora, "gat-paper", {"epochs": 30}
    yield "Cora, GATv2 8 × 8", cora, "gat-paper", {"layer": "gatv2", "epochs": 12}
    yield "Cora, GIN", cora, "gcn-paper", {"layer": "gin", "norm": "none", "epochs": 50}
    kinds = Labels(np.arange(cora.num_edges) % RELATIONS, tuple(map(str, range(RELATIONS))))
    yield "Cora with 4 relations, R-GCN", replace(cora, relations=kinds), "gcn-paper", {"layer": "rgcn", "epochs": 30}
    yield "PROTEINS, DiffPool", load_graph("proteins"), None, {"pool": "diffpool", "epochs": 2}
    yield "100,000 nodes, 1 million edges, GCN", planted_graph(10**6), "gcn-paper", {"features": "raw", "epochs": 12}


def seconds_each(epoch: Callable[[], float]) -> float:
    start, count = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < TURN_SECONDS:
        epoch()
        count += 1
    return spent / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--only", default="", help="rows whose title has this text")
    args = parser.parse_args()
    device = choose(args.device)
    print(f"On {device.type}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print("| Work | Ours, ms | Against stock PyG | Against tuned PyG |\n|---|---|---|---|")
    for title, graph, preset, settings in work():
        if args.only not in title:
            continue
        experiment = experiment_for(graph, settings, preset)
        if experiment.has_clusters:
            rivals = [diffpool_epoch(graph, experiment, device)]
        else:
            rivals = [pyg_epoch(graph, experiment, device, tuned) for tuned in (False, True)]
        rounds = []
        for _ in range(1 + ROUNDS):
            run = train(graph, experiment, device=device.type)  # the real thing, snapshots included
            rounds.append((run.seconds / run.epoch, *map(seconds_each, rivals)))
        ours, *theirs = map(statistics.median, zip(*rounds[1:], strict=True))
        ratios = [*(f"{other / ours:.1f}×" for other in theirs), "–"][:2]
        print(f"| {title} | {1e3 * ours:.1f} | {' | '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main()
