"""Accuracy on Cora by depth, plain and with remedies: python -m benchmarks.depth [SEEDS]"""

import sys

import numpy as np

from explorer import load_graph, train

MODELS = {
    "Plain GCN, 2 layers": ("gcn-paper", 2),
    "Plain GCN, 32 layers": ("gcn-paper", 32),
    "deep-gcn": ("deep-gcn", 32),
}


def main(seeds: int = 3) -> None:
    cora = load_graph("cora")
    print("| Model | Settings | Train | Validation | Test | Test by seed | Best epochs |")
    print("|---|---|---|---|---|---|---|")
    for title, (preset, depth) in MODELS.items():
        runs = [train(cora, preset=preset, depth=depth, seed=seed).scores() for seed in range(seeds)]
        means = (f"{np.mean([run[split] for run in runs]):.3f}" for split in ("train", "val", "test"))
        each = ", ".join(f"{run['test']:.3f}" for run in runs), ", ".join(str(run["best_epoch"]) for run in runs)
        print("|", " | ".join([title, f"`--preset {preset} depth={depth}`", *means, *each]), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
