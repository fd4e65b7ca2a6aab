"""Recognising a run's tables in a folder that has no manifest, as the first release left them.

The run.zip beside them is the evidence: its tables are computed again, and a file must hold the same cells.
"""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.analysis.receptive_field import reach
from explorer.analysis.tables import table_files
from explorer.analysis.view import view_of
from explorer.errors import Refusal
from explorer.graphs.writers import csv_bytes
from explorer.lazy import cached_property
from explorer.training import saved
from explorer.training.run import Run

# How each table begins. Later releases only add columns at the end.
HEADERS = {
    "nodes.csv": b"node,label,role,prediction,confidence",
    "edges.csv": b"source,target,role,label,score",
    "graphs.csv": b"graph,label,role,prediction,confidence",
    "attention.csv": b"layer,head,source,target,weight",
    "receptive_field.csv": b"node,layer,size",
    "smoothing.csv": b"layer,cosine,within,between,energy,rank,zero_rows",
    "clusters.csv": b"graph,level,node,cluster,weight",
    "curves.csv": b"epoch,",
}


class EarlierOutput:
    def __init__(self, run_file: Path) -> None:
        self.run_file = run_file

    @cached_property
    def _tables(self) -> dict[str, list[bytes]]:
        """What each file may hold."""
        try:
            run = saved.from_file(self.run_file)
        except (OSError, Refusal):
            return {}
        tables = {name: [content] for name, content in table_files(run, run.best)}
        if not run.experiment.layer_spec.passes_messages:
            tables["receptive_field.csv"].append(_hops_counted(run))
        return tables

    def wrote(self, path: Path) -> bool:
        """Whether the file is one of the saved run's tables, unedited."""
        if (path.name in HEADERS and not _begins_as_ours(path)) or path.name not in self._tables:
            return False
        if path.name == "curves.csv":  # copied from the run, and not computed
            return path.read_bytes() in self._tables[path.name]
        same = _same_table if path.name in HEADERS else _same_arrays
        try:
            return any(same(path.read_bytes(), expected) for expected in self._tables[path.name])
        except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
            return False

    def is_left_over(self, path: Path) -> bool:
        """Whether it looks like a table of a run before the saved one. Nothing can tell if such a one was edited."""
        return path.name in HEADERS and _begins_as_ours(path) and bool(self._tables) and path.name not in self._tables


def _hops_counted(run: Run) -> bytes:
    """The first release counted the nodes within reach for an MLP too, although it hears none of them."""
    view = view_of(run, run.best)
    nodes = view.task.own[reach.sample(len(view.task.own), reach.SAMPLE)]
    sizes = reach.sizes(view.task.graph, nodes, run.experiment.depth)
    return csv_bytes(reach.tables(view)["receptive_field.csv"].assign(size=sizes.ravel()))


def _begins_as_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline(2**20)
    return header.startswith(HEADERS[path.name]) and header.endswith(b"\r\n")


def _same_table(found: bytes, expected: bytes) -> bool:
    ours, theirs = (pd.read_csv(io.BytesIO(each), dtype=str, keep_default_na=False) for each in (expected, found))
    if list(theirs) != list(ours)[: theirs.shape[1]] or not theirs.index.equals(ours.index):
        return False
    for name, column in theirs.items():
        differs = column != ours[name]
        if differs.any() and not _close(*(cells[differs].astype(float) for cells in (column, ours[name]))):
            return False
    return True


def _same_arrays(found: bytes, expected: bytes) -> bool:
    with np.load(io.BytesIO(found)) as theirs, np.load(io.BytesIO(expected)) as ours:
        return theirs.files == ours.files and all(_close(theirs[name], ours[name]) for name in ours.files)


def _close(found: np.ndarray, expected: np.ndarray) -> bool:
    """Another machine, or another number of threads, adds in another order."""
    return found.shape == expected.shape and np.allclose(found, expected, rtol=1e-4, atol=1e-5)
