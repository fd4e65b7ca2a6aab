"""Loading an edge list, against pandas.read_csv plus factorize on the same file.

Run as `python -m benchmarks.loading`. Each file has random edges among a tenth as many nodes.
Times are CPU seconds, the best of five. Memory is the growth of a fresh process's peak resident size.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.graphs import readers
from explorer.graphs.loading import load
from explorer.graphs.readers.building import as_given

SIZES = (100_000, 1_000_000)
REPEATS = 5


def write(path: Path, edges: int, named: bool) -> None:
    ends = pd.DataFrame(np.random.default_rng(0).integers(edges // 10, size=(edges, 2)), columns=["source", "target"])
    ("user" + ends.astype(str) if named else ends).to_csv(path, index=False)


def with_pandas(path: Path) -> None:
    frame = pd.read_csv(path)
    pd.factorize(pd.concat([frame["source"], frame["target"]]))


def without_defaults(path: Path) -> None:
    """Up to a Graph with merged edges, before structural features and communities are computed."""
    tables = readers.read([(path.name, path.read_bytes())])
    as_given(tables, readers.guess(tables))


def seconds(work: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    work(path)
    return time.process_time() - start


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, ru_maxrss starts from the parent's
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)


def megabytes(path: Path) -> float:
    before = peak_megabytes()
    load(path)
    return peak_megabytes() - before


def main() -> None:
    print("| Ids | Edges | pandas | Reading | With default features and labels | Memory |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.csv"
        for named in (False, True):
            for edges in SIZES:
                write(path, edges, named)
                rounds = [[seconds(w, path) for w in (with_pandas, without_defaults, load)] for _ in range(REPEATS)]
                base, reading, whole = np.min(rounds, axis=0)
                with multiprocessing.get_context("spawn").Pool(1) as fresh:
                    memory = fresh.apply(megabytes, (path,))
                times = " | ".join(f"{taken:.2f} s ({taken / base:.1f}×)" for taken in (reading, whole))
                print(f"| {'names' if named else 'numbers'} | {edges:,} | {base:.2f} s | {times} | {memory:.0f} MB |")


if __name__ == "__main__":
    main()
