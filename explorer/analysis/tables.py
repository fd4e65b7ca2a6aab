"""A run's tables, one by one or as the contents of files. They are the same for built-in, own and recorded runs."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.analysis import predictions
from explorer.analysis.attention import weights
from explorer.analysis.pooling import clusters
from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing import measures
from explorer.analysis.view import ModelView, view_of
from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.writers import csv_bytes
from explorer.inspection.seam import Matrix, Offer
from explorer.inspection.sources import source_of
from explorer.training.run import Run

DENSE_INPUT_CELLS = 2**28  # past this, a sparse input such as one-hot is not made dense


def _curves(view: ModelView) -> dict[str, pd.DataFrame]:
    return {"curves.csv": pd.DataFrame(view.run.metrics).rename_axis("epoch").reset_index()}


# For each table, the function that makes it. One function may make several.
MAKERS: dict[str, Callable[[ModelView], dict[str, pd.DataFrame]]] = {
    "nodes": predictions.tables,
    "edges": predictions.tables,
    "graphs": predictions.tables,
    "attention": weights.tables,
    "receptive_field": reach.tables,
    "smoothing": measures.tables,
    "clusters": clusters.tables,
    "curves": _curves,
}
NEEDS = {"attention": Offer.ATTENTION, "clusters": Offer.CLUSTERS}


def _names(level: str, attends: bool, has_clusters: bool) -> list[str]:
    applies = {"edges": level == "edge", "graphs": level == "graph", "attention": attends, "clusters": has_clusters}
    return [name for name in MAKERS if applies.get(name, True)]


def names_of(run: Run) -> list[str]:
    """The tables that this run has."""
    info = source_of(run).info
    return _names(run.experiment.level, info.offers(Offer.ATTENTION), info.offers(Offer.CLUSTERS))


def table_names(experiment: Experiment) -> list[str]:
    """The file names that `table_files` will give for a built-in run, known before training."""
    names = _names(experiment.level, experiment.layer_spec.attends, experiment.has_clusters)
    return [*(f"{name}.csv" for name in names), "embeddings.npz"]


def table(run: Run, name: str, epoch: int) -> pd.DataFrame:
    """One table, by its file's name without the ending."""
    view = view_of(run, epoch)
    if name not in (names := names_of(run)):
        why = view.info.why_not(NEEDS[name]) if name in NEEDS else ""
        raise Refusal(f"This run has no table {name!r}. It has {', '.join(names)}. {why}".strip())
    return MAKERS[name](view)[f"{name}.csv"].reset_index(drop=True)


def embeddings(run: Run, epoch: int) -> list[Matrix]:
    """The input and each layer's output, with a row for each node. Only a very large sparse input stays sparse."""
    return [
        h.toarray() if isinstance(h, sparse.csr_array) and h.shape[0] * h.shape[1] <= DENSE_INPUT_CELLS else h
        for h in view_of(run, epoch).all_embeddings()
    ]


def table_files(run: Run, epoch: int) -> Iterator[tuple[str, bytes]]:
    """Everything that applies to the run, by file name, with nodes under the user's own ids."""
    view = view_of(run, epoch)
    for make in dict.fromkeys(MAKERS[name] for name in names_of(run)):
        for name, frame in make(view).items():
            yield name, csv_bytes(frame)
    layers: dict[str, Any] = {
        f"layer{layer}": h for layer, h in enumerate(embeddings(run, epoch)) if isinstance(h, np.ndarray)
    }
    np.savez_compressed(file := io.BytesIO(), **layers)
    yield "embeddings.npz", file.getvalue()
