"""Every layer on Cora, with only `layer` and `aggregate` given: accuracy at the best validation epoch."""

import argparse
import statistics
from typing import Any

from explorer import load_graph, train
from explorer.experiment.layers import LAYER_SPECS

CHOICES: list[dict[str, Any]] = [
    {"layer": layer, "aggregate": aggregate} for layer, spec in LAYER_SPECS.items() for aggregate in spec.aggregates
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds, graph = parser.parse_known_args()[0].seeds, load_graph("cora")
    print(f"| Layer | Validation | Test, mean of {seeds} seeds | Lowest test |\n|---|---|---|---|")
    for choice in CHOICES:
        if LAYER_SPECS[choice["layer"]].sees_all:  # Cora is too large for it
            continue
        runs = [train(graph, seed=seed, **choice) for seed in range(seeds)]
        val, test = ([run.metrics[run.best][split] for run in runs] for split in ("val", "test"))
        name = f"`{choice['layer']}`"
        if len(LAYER_SPECS[choice["layer"]].aggregates) > 1:
            name += f", {choice['aggregate']}"
        print(f"| {name} | {statistics.mean(val):.3f} | {statistics.mean(test):.3f} | {min(test):.3f} |", flush=True)


if __name__ == "__main__":
    main()
