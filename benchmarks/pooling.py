"""DiffPool and R-GCN on held-out data, over three seeds.

    python -m benchmarks.pooling [--only WORD ...] [FOLDER]

FOLDER holds classic/football.gml and kg/umls/train.txt; rows that need a missing file are left out.
"""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np

import explorer
from explorer.analysis.pooling.clusters import by_level, louvain, quality, survey
from explorer.analysis.view import view_of
from explorer.training.run import Run

SEEDS = range(3)
ROWS: list[tuple[str, dict[str, Any]]] = [
    ("proteins", {"pool": "diffpool"}),
    ("community-shapes", {"pool": "diffpool"}),
    ("classic/football.gml", {"task": "cluster", "clusters": 12}),
    ("karate", {"task": "cluster", "clusters": 2}),
    ("les-miserables", {"task": "cluster", "clusters": 6}),
    ("friends-and-foes", {"layer": "rgcn"}),
    ("friends-and-foes", {"layer": "gcn"}),
    ("imdb", {"layer": "rgcn"}),
    ("kg/umls/train.txt", {"layer": "rgcn", "task": "link"}),
]


def measure(run: Run) -> dict[str, float | None]:
    view = view_of(run, run.best)
    if run.experiment.task_spec.finds_clusters:
        found, theirs = (quality(view.graph, each) for each in (by_level(view)[0].strongest, louvain(view.graph)))
        return {
            "in use": found.in_use,
            "NMI": found.nmi,
            "modularity": found.modularity,
            "Louvain's": theirs.modularity,
        }
    scores = {"validation": run.scores()["val"], f"test {run.metric}": run.scores()["test"]}
    if run.experiment.has_clusters:
        seen = survey(view)
        scores |= {"share with several clusters": seen.several, "NMI": seen.nmi, "modularity": seen.modularity}
    return scores


def main(folder: str | None = None, only: list[str] | None = None) -> None:
    root = Path(folder or os.environ.get("GNN_EXPLORER_TEST_DATA", "."))
    print("| Graph | Settings | Mean (lowest to highest) |\n|---|---|---|")
    for name, settings in ROWS:
        if (only and not any(word in name for word in only)) or ("/" in name and not (root / name).exists()):
            continue
        graph = explorer.load_graph(root / name if "/" in name else name)
        each = [measure(explorer.train(graph, seed=seed, **settings)) for seed in SEEDS]
        columns = {key: np.array([row[key] for row in each]) for key, value in each[0].items() if value is not None}
        cells = "; ".join(f"{key} {v.mean():.3f} ({v.min():.3f} to {v.max():.3f})" for key, v in columns.items())
        print(f"| `{name}` | `{' '.join(f'{k}={v}' for k, v in settings.items())}` | {cells} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--only", nargs="+", help="rows whose graph has one of these words in its name")
    main(**vars(parser.parse_args()))
