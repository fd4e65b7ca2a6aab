"""Does attention matter? GAT, the same GAT with every head made even, and GCN, over several seeds.

python -m benchmarks.attention [GRAPH ...]
"""

import sys

import numpy as np

from explorer import train
from explorer.analysis.attention.ablation import heads_of
from explorer.analysis.attention.weights import Changes, by_layer
from explorer.analysis.view import view_of

SEEDS = 5
COLUMNS = ("GAT", "GAT, made even", "GCN", "Lowest entropy of a head")


def measure(graph: str, seed: int) -> list[float]:
    gat, gcn = (train(graph, layer=layer, seed=seed) for layer in ("gat", "gcn"))
    view = view_of(gat, gat.best)
    evened = view.evaluate(Changes(even=frozenset(heads_of(view))).edits())
    entropy = min(attention.entropy.min() for attention in by_layer(view).values())
    return [view.metrics["test"], evened["test"], gcn.summary()["test"], entropy]


def main() -> None:
    print("| Graph |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for graph in sys.argv[1:] or ["informants", "karate", "cora"]:
        results = np.array([measure(graph, seed) for seed in range(SEEDS)])
        cells = (f"{each.mean():.3f} ({each.min():.3f}–{each.max():.3f})" for each in results.T)
        print(f"| `{graph}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
