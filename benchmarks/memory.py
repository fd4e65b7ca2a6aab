"""The memory estimate beside the measured peak, for a run in the app and in Python. Each has a process of its own."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from benchmarks.scale import peak_mb, planted_graph
from explorer import load_graph, train
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph

EPOCHS = 10
CASES: list[tuple[str | int, dict[str, Any]]] = [  # a gallery graph, or a number of edges
    ("karate", {"depth": 32, "hidden": 512}),
    ("karate", {"depth": 8, "hidden": 256, "epochs": 60}),
    ("karate", {"layer": "dot-attention", "depth": 3, "heads": 8, "hidden": 128}),
    (200_000, {"hidden": 64, "depth": 4}),
    (200_000, {"layer": "gat"}),
    (100_000, {"layer": "gatv2"}),
    (200_000, {"layer": "sage", "depth": 4, "norm": "layer", "skip": "gated", "dropout": 0.5}),
    (200_000, {"task": "link"}),
    ("trust", {"layer": "gps", "depth": 3, "attention_dropout": 0.2}),
    ("bbbp", {"layer": "gine", "task": "graph", "hidden": 64, "depth": 4, "epochs": 2}),
]


def _graph(name: str | int) -> Graph:
    return load_graph(name) if isinstance(name, str) else planted_graph(name)


def in_python(name: str | int, settings: dict[str, Any]) -> int:
    train("karate", epochs=1, device="cpu")
    graph, before = _graph(name), peak_mb()
    train(graph, device="cpu", **settings)
    return peak_mb() - before


def in_the_app(name: str | int, settings: dict[str, Any]) -> int:
    """The worker's peak plus the server's, with a checkpoint and a view after every slice."""
    from explorer.analysis.view import view_of
    from explorer.training import registry
    from explorer.training.pool import Worker

    registry.CHECKPOINT_SECONDS = 0
    worker = Worker()
    runs = registry.Registry([worker], "cpu")

    def play(graph: Graph, settings: dict[str, Any]) -> int:
        experiment = experiment_for(graph, settings)
        while not (run := runs.want(graph, experiment, experiment.epochs)).stopped:
            if runs.wait(run, run.epoch + 1, 1.0):
                shown = runs.copy(run)
                assert view_of(run, shown.epoch if shown.epoch in run.snapshots else 0).trace
        assert run.finished, run.failure
        return peak_mb() + worker.submit(peak_mb).result()

    try:
        graph = _graph(name)
        before = play(load_graph("karate"), {"epochs": 1})
        return play(graph, settings) - before
    finally:
        runs.close()


def main() -> None:
    from explorer.graphs.experiments.budget import megabytes

    print("| Graph | Settings | Where | Estimate, MB | Peak, MB | Estimate / peak |\n|---|---|---|---|---|---|")
    too_low = 0
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, own in CASES:
            graph, settings = _graph(name), {"epochs": EPOCHS} | own
            text = " ".join(f"{key}={value}" for key, value in own.items())
            for where, measure in (("app", in_the_app), ("Python", in_python)):
                estimate = megabytes(graph, experiment_for(graph, settings), served=measure is in_the_app)
                peak = pool.submit(measure, name, settings).result()
                too_low += estimate < peak
                print(f"| {name} | {text} | {where} | {estimate:,} | {peak:,} | {estimate / peak:.2f} |", flush=True)
    if too_low:
        sys.exit(f"The estimate is below the measured peak in {too_low} rows.")


if __name__ == "__main__":
    main()
