"""Each preset over ten seeds or ten held-out folds, or else three seeds, beside the published figure."""

import statistics
import sys
from typing import Any

from explorer import train

PUBLISHED = {
    ("gcn-paper", "cora"): 81.5,
    ("gcn-paper", "citeseer"): 70.3,
    ("gae-paper", "cora"): 91.0,
    ("gin-paper", "mutag"): 89.4,
    ("diffpool-paper", "proteins"): 76.25,
    ("deep-gcn", "cora"): 85.5,
    ("gat-paper", "cora"): 83.0,
    ("gat-paper", "citeseer"): 72.5,
    ("gine-esol", "esol"): 0.58,
    ("gine-bbbp", "bbbp"): 69.0,
    ("gat-minesweeper", "minesweeper"): 93.9,
}
THREE_SEEDS = ("gine-esol", "gine-bbbp", "gat-minesweeper")


def score(preset: str, graph: str, number: int) -> float:
    """Citation graphs keep their public split; links and ESOL get a new one with each seed."""
    varied = {
        "gin-paper": {"fold": number + 1},
        "diffpool-paper": {"fold": number + 1},
        "gae-paper": {"split_seed": number},
        "gine-esol": {"split_seed": number},
    }
    settings: dict[str, Any] = varied.get(preset, {})
    run = train(graph, preset=preset, seed=number, **settings)
    return run.scores()["test"] * (1 if run.metric == "rmse" else 100)


def main() -> None:
    print("| Preset | Graph | Ours | Published |\n|---|---|---|---|")
    for (preset, graph), published in PUBLISHED.items():
        if preset in sys.argv[1:] or not sys.argv[1:]:
            scores = [score(preset, graph, number) for number in range(3 if preset in THREE_SEEDS else 10)]
            digits = 1 if published > 10 else 2
            ours = f"{statistics.mean(scores):.{digits}f} ± {statistics.stdev(scores):.{digits}f}"
            print(f"| `{preset}` | {graph} | {ours} | {published} |", flush=True)


if __name__ == "__main__":
    main()
