"""A run's tables, as the contents of files."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.analysis import predictions
from explorer.analysis.attention import weights
from explorer.analysis.pooling import clusters
from explorer.analysis.receptive_field import reach
from explorer.analysis.smoothing import measures
from explorer.analysis.view import view_of
from explorer.experiment import Experiment
from explorer.experiment.model import ATTENTION
from explorer.graphs.writers import csv_bytes
from explorer.training.run import Run

DENSE_INPUT_CELLS = 2**28  # past this, a sparse input such as one-hot is left out of embeddings.npz


def table_names(experiment: Experiment) -> list[str]:
    """The names that `table_files` will give, known before training."""
    applies = {
        "nodes.csv": True,
        "edges.csv": experiment.level == "edge",
        "graphs.csv": experiment.level == "graph",
        "attention.csv": experiment.layer in ATTENTION,
        "receptive_field.csv": True,
        "smoothing.csv": True,
        "clusters.csv": experiment.has_clusters,
        "curves.csv": True,
        "embeddings.npz": True,
    }
    return [name for name in applies if applies[name]]


def table_files(run: Run, epoch: int) -> Iterator[tuple[str, bytes]]:
    """Everything that applies to the run, by file name, with nodes under the user's own ids."""
    view = view_of(run, epoch)
    for topic in (predictions, weights, reach, measures, clusters):
        for name, frame in topic.tables(view).items():
            yield name, csv_bytes(frame)
    yield "curves.csv", csv_bytes(pd.DataFrame(run.metrics).rename_axis("epoch").reset_index())
    layers: dict[str, Any] = {
        f"layer{layer}": h.toarray() if isinstance(h, sparse.csr_array) else h
        for layer, h in enumerate(view.all_embeddings())
        if isinstance(h, np.ndarray) or h.shape[0] * h.shape[1] <= DENSE_INPUT_CELLS
    }
    np.savez_compressed(file := io.BytesIO(), **layers)
    yield "embeddings.npz", file.getvalue()
