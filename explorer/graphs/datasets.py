"""Published data sets, downloaded on first use through PyG's classes."""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from scipy import sparse

from explorer.errors import Refusal
from explorer.graphs.graph import Graph, Labels, Role, numbered

Progress = Callable[[str], None]

CORA_TOPICS = (
    "Theory",
    "Reinforcement learning",
    "Genetic algorithms",
    "Neural networks",
    "Probabilistic methods",
    "Case based",
    "Rule learning",
)
ATOMS = ("C", "N", "O", "F", "I", "Cl", "Br")


class Unreachable(Refusal):
    """A data set is not on disk, and its download failed."""


def data_dir() -> Path:
    return Path(os.environ.get("GNN_EXPLORER_DATA") or user_cache_path("gnn-explorer")).expanduser()


def fetch(kind: str, folder: str, progress: Progress) -> Any:
    """PyG's data set of class `kind`, kept in `folder`.

    One process at a time works on a data set, and a download gets its place only once it is whole.
    """
    import torch_geometric.datasets

    def load(root: Path) -> Any:
        return getattr(torch_geometric.datasets, kind)(str(root), folder)

    root = data_dir()
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f".{folder}.lock"):
            if not (root / folder).is_dir():
                progress(f"Downloading {folder} to {root / folder}")
                _download(load, root, folder)
            progress(f"Reading {folder}")
            return load(root)
    except Refusal:
        raise
    except Exception as error:  # whatever a damaged file makes PyG's parsers raise
        raise Refusal(
            f"{folder} cannot be read from {root / folder} ({error}). "
            "Delete that folder to download it again, or choose another with --data-dir."
        ) from error


def _download(load: Callable[[Path], Any], root: Path, folder: str) -> None:
    from aiohttp import ClientError

    with tempfile.TemporaryDirectory(dir=root, prefix=".download-") as scratch:
        try:
            load(Path(scratch))
        except (OSError, ClientError, HTTPException) as error:
            raise Unreachable(
                f"{folder} could not be downloaded: there seems to be no network. "
                f"Connect and try again, or put its raw files in {root / folder / 'raw'}."
            ) from error
        shutil.move(Path(scratch) / folder, root / folder)


def planetoid(name: str, progress: Progress, classes: tuple[str, ...] = ()) -> Graph:
    data = fetch("Planetoid", name, progress)[0]
    masks = [mask.numpy() for mask in (data.train_mask, data.val_mask, data.test_mask)]
    y = data.y.numpy()
    return Graph(
        name,
        numbered(data.num_nodes),
        _once(data.edge_index.numpy()),
        sparse.csr_array(data.x.numpy()),
        node_labels=Labels(y, classes or tuple(f"Topic {c}" for c in range(y.max() + 1)), "topic"),
        node_roles=np.select(masks, [Role.TRAIN, Role.VAL, Role.TEST], Role.UNUSED).astype(np.int8),
        defaults={"dropout": 0.5},
        noun="paper",
    )


def tu_collection(name: str, progress: Progress, classes: tuple[str, ...]) -> Graph:
    from torch_geometric.data import Batch

    data = Batch.from_data_list(list(fetch("TUDataset", name, progress)))
    return Graph(
        name,
        numbered(data.num_nodes),
        _once(data.edge_index.numpy()),
        data.x.numpy(),
        graph_of=data.batch.numpy(),
        graph_labels=Labels(data.y.numpy(), classes),
    )


def mutag(progress: Progress) -> Graph:
    graph = tu_collection("MUTAG", progress, ("not mutagenic", "mutagenic"))
    atoms = np.array(ATOMS, dtype=object)[graph.x.argmax(axis=1)]
    return replace(graph, names=atoms, feature_names=ATOMS, noun="atom", defaults={"depth": 3, "pool": "sum"})


def _once(arcs: np.ndarray) -> np.ndarray:
    """Each undirected edge once, from a list that holds both directions."""
    return np.unique(np.sort(arcs, axis=0), axis=1)
