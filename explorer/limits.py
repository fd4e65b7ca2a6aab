"""Size limits. Whoever starts the program can change each through GNN_EXPLORER_MAX_<NAME>."""

import os

DEFAULTS = {
    "file_mb": 200,
    "read_seconds": 120,  # to read one upload
    "read_mb": 4_000,  # memory of the process that reads it
    "nodes": 2_000_000,
    "edges": 20_000_000,
    "diffpool_nodes": 5_000,
    "global_nodes": 1_000,  # in a graph whose every node attends to every other
    "run_mb": 8_000,  # estimated working memory of one run
    "shelf_mb": 2_000,  # finished gallery runs kept on disk
    "snapshot_mb": 48,  # weights kept per run
    "cache_mb": 512,  # drawn boards, and models at an epoch with their analyses, in each page server
    "worker_mb": 2_048,  # graphs that a worker keeps, with what is prepared from them
    "visitors": 250,  # inside at once; others wait in line
}


def limit(name: str) -> int:
    return int(os.environ.get(f"GNN_EXPLORER_MAX_{name.upper()}", DEFAULTS[name]))
