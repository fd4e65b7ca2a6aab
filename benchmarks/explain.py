"""Explanations: occlusion against a loop with stock PyG, and how well each method finds the planted houses.

python -m benchmarks.explain [speed] [houses]
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.nn import GCN

from explorer import train
from explorer.analysis.explain.explanation import Explanation
from explorer.analysis.explain.methods import METHODS, OCCLUSION
from explorer.analysis.explain.planted import mean_recovery, motif_nodes, recovery
from explorer.analysis.explain.table import explanation_table
from explorer.analysis.view import ModelView
from explorer.graphs.catalog.houses import houses as build_houses
from explorer.graphs.graph import Role

NODES = 15
SEEDS = 3
FRESH = 100  # graphs and splits are drawn from here on: the gallery's own served to choose its defaults


def timed(work: Callable[..., np.ndarray], *args: object) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    result = work(*args)
    return time.perf_counter() - start, result


def speed(nodes: int = NODES) -> None:
    """Both have the same weights and remove the same edges, and must agree."""
    run = train("cora", preset="gcn-paper")
    view = ModelView(run, run.best, 0)
    graph, weights = view.graph, view.model.parameters()
    stock = GCN(graph.num_features, run.experiment.hidden, 2, view.task.width).eval()
    for index, conv in enumerate(stock.convs):
        conv.lin.weight.data = torch.tensor(weights[f"stack.blocks.{index}.layer.w.weight"].T.copy())
        conv.bias.data = torch.tensor(weights[f"stack.blocks.{index}.layer.bias"])
    x = torch.tensor(sparse.csr_array(graph.x).toarray())
    edge_index, edge_of = map(torch.tensor, graph.arcs)

    @torch.no_grad()
    def loop(node: int, edges: np.ndarray) -> np.ndarray:
        def chances(kept: Tensor) -> Tensor:
            return stock(x, kept)[node].softmax(0)

        whole = chances(edge_index)
        return np.array([(whole - chances(edge_index[:, edge_of != edge]))[whole.argmax()] for edge in edges.tolist()])

    def ours(node: int) -> np.ndarray:
        return explanation_table(view, graph.ids[node], OCCLUSION.name).weight.to_numpy()

    chosen = np.random.default_rng(0).choice(np.flatnonzero(view.task.roles == Role.TEST), nodes, replace=False)
    loop(0, np.arange(3))
    ours(0)
    rows = []
    for node in chosen.tolist():
        edges = Explanation(view, node).edges
        (slow, theirs), (fast, mine) = timed(loop, node, edges), timed(ours, node)
        rows.append((len(edges), 1000 * slow, 1000 * fast, slow / fast, np.abs(np.sort(theirs) - np.sort(mine)).max()))
    print(f"Occlusion for {nodes} test nodes of Cora, with a two-layer GCN. The target is a median of 20 times.\n")
    print("| | Edges | Stock PyG, ms | Ours, ms | Times faster | Largest difference |\n" + "|---" * 6 + "|")
    for name, pick in (("Median", np.median), ("Least", np.min), ("Most", np.max)):
        print("| {} | {:.0f} | {:.0f} | {:.1f} | {:.0f} | {:.0e} |".format(name, *pick(rows, axis=0)))


def houses(seeds: int = SEEDS) -> None:
    print("\nAUC of the planted edges on `houses`, over every test node of a house: trained (random weights).\n")
    methods = [method for method in METHODS.values() if method.weigh]
    titles = ["Seed", "Accuracy", "Nodes", *(method.title for method in methods), "Nearest edges first"]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for seed in range(seeds):
        run = train(build_houses(seed=FRESH + seed), seed=seed, split_seed=FRESH + seed)
        view = ModelView(run, run.best, 0)
        each = [recovery(Explanation(view, node), methods) for node in motif_nodes(view.task).tolist()]
        found = [one for one in each if one]
        mean = mean_recovery(found)
        cells = " | ".join(f"{auc:.3f} ({mean.random_weights[name]:.3f})" for name, auc in mean.trained.items())
        print(f"| {seed} | {view.metrics['test']:.3f} | {len(found)} | {cells} | {mean.nearest:.3f} |", flush=True)


def main() -> None:
    for name in sys.argv[1:] or ["speed", "houses"]:
        {"speed": speed, "houses": houses}[name]()


if __name__ == "__main__":
    main()
