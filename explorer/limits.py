"""Size limits. Whoever starts the program can change each through GNN_EXPLORER_MAX_<NAME>."""

import os

DEFAULTS = {
    "file_mb": 200,
    "nodes": 2_000_000,
    "edges": 20_000_000,
    "diffpool_nodes": 5_000,
    "run_mb": 8_000,  # estimated working memory of one run
    "shelf_mb": 2_000,  # finished gallery runs kept on disk
    "snapshot_mb": 48,  # weights kept per run
}


def limit(name: str) -> int:
    return int(os.environ.get(f"GNN_EXPLORER_MAX_{name.upper()}", DEFAULTS[name]))
