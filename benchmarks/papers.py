"""Each preset over ten seeds or ten held-out folds, beside the published figure."""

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
}


def score(preset: str, graph: str, number: int) -> float:
    """Citation graphs keep their public split; links get a new one with each seed."""
    varied = {
        "gin-paper": {"fold": number + 1},
        "diffpool-paper": {"fold": number + 1},
        "gae-paper": {"split_seed": number},
    }
    settings: dict[str, Any] = varied.get(preset, {})
    return 100 * train(graph, preset=preset, seed=number, **settings).scores()["test"]


def main() -> None:
    print("| Preset | Graph | Ours | Published |\n|---|---|---|---|")
    for (preset, graph), published in PUBLISHED.items():
        if preset in sys.argv[1:] or not sys.argv[1:]:
            scores = [score(preset, graph, number) for number in range(10)]
            ours = f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"
            print(f"| `{preset}` | {graph} | {ours} | {published} |", flush=True)


if __name__ == "__main__":
    main()
