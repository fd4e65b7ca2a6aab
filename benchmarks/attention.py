"""Does attention matter? GAT, the same GAT with every head made even, and GCN, over several seeds.

python -m benchmarks.attention [GRAPH ...]

With --heads first: on which graph do a GAT's heads differ most? That decides the showcases.
"""

import sys
from collections.abc import Callable, Sequence

import numpy as np

from explorer import train
from explorer.analysis.attention.showcase import PLANTED, REAL
from explorer.analysis.attention.verdicts import summaries
from explorer.analysis.attention.weights import UNEDITED, Changes, by_layer, heads_of
from explorer.analysis.view import view_of

SEEDS = 5
COLUMNS = ("GAT", "GAT, made even", "GCN", "Lowest entropy of a head")


HEADS = ("Heads with a preference", "Different preferences", "Mean overlap", "Test score", "Made even", "Seconds")
CANDIDATES = ["witnesses", "informants", "karate", "cora", "texas", "mutag"]


def measure(graph: str, seed: int) -> list[float]:
    gat, gcn = (train(graph, layer=layer, seed=seed) for layer in ("gat", "gcn"))
    view = view_of(gat, gat.best)
    evened = view.model.evaluate(Changes(even=frozenset(heads_of(view))).edits())
    entropy = min(attention.entropy.min() for attention in by_layer(view).values())
    return [view.metrics["test"], evened["test"], gcn.scores()["test"], entropy]


def measure_heads(graph: str, seed: int) -> list[float]:
    """The first layer, which the page opens on, at the last epoch, where Play stops."""
    run = train(graph, seed=seed, **(REAL if graph == REAL.graph else PLANTED).settings)
    view = view_of(run, run.epoch)
    summary = summaries(view, UNEDITED, (1,))[1]
    found = [str(each) for each in summary.preferences if each]
    print(f"{graph}, seed {seed}: {', '.join(found)}", file=sys.stderr)
    overlap = summary.attention.overlap[np.triu_indices(summary.attention.heads, 1)].mean()
    evened = view.model.evaluate(Changes(even=frozenset(heads_of(view))).edits())
    return [len(found), len(set(found)), overlap, view.metrics["test"], evened["test"], run.seconds]


def report(columns: Sequence[str], function: Callable[[str, int], list[float]], graphs: list[str]) -> None:
    print("| Graph |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for graph in graphs:
        results = np.array([function(graph, seed) for seed in range(SEEDS)])
        cells = (f"{each.mean():.3f} ({each.min():.3f}–{each.max():.3f})" for each in results.T)
        print(f"| `{graph}` |", " | ".join(cells), "|", flush=True)


def main() -> None:
    if sys.argv[1:2] == ["--heads"]:
        report(HEADS, measure_heads, sys.argv[2:] or CANDIDATES)
    else:
        report(COLUMNS, measure, sys.argv[1:] or ["informants", "karate", "cora"])


if __name__ == "__main__":
    main()
