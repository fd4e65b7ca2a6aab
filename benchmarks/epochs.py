"""An epoch on Cora beside PyG's: contenders take turns in one process, and medians are compared."""

import argparse
import statistics
import time
from collections.abc import Callable

import torch

from benchmarks.baselines import pyg_epoch
from explorer import load_graph, train
from explorer.graphs.fitting import experiment_for
from explorer.training.devices import choose

ROUNDS = 7
WORK = {"GCN": ("gcn-paper", "gcn"), "GraphSAGE": ("gcn-paper", "sage"), "GAT 8 × 8": ("gat-paper", "gat")}


def seconds_each(epoch: Callable[[], float], count: int = 6) -> float:
    start = time.perf_counter()
    for _ in range(count):
        epoch()
    return (time.perf_counter() - start) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device, graph = choose(parser.parse_args().device), load_graph("cora")
    print(f"Cora on {device.type}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print("| Layer | Ours, ms | Against stock PyG | Against tuned PyG |\n|---|---|---|---|")
    for title, (preset, layer) in WORK.items():
        experiment = experiment_for(graph, {"layer": layer, "epochs": 60}, preset)
        stock, tuned = (pyg_epoch(graph, experiment, device, tuned) for tuned in (False, True))
        rounds = []
        for _ in range(ROUNDS):
            run = train(graph, experiment, device=device.type)  # the real thing, snapshots included
            rounds.append((run.seconds / run.epoch, seconds_each(stock), seconds_each(tuned)))
        ours, *theirs = map(statistics.median, zip(*rounds[1:], strict=True))  # the first round warms up
        print(f"| {title} | {1e3 * ours:.1f} |", *(f"{other / ours:.1f}× |" for other in theirs), flush=True)


if __name__ == "__main__":
    main()
