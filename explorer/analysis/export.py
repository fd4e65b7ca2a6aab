"""A run and its tables, written to a folder."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from explorer.analysis import attention, clusters, predictions, reach, smoothing
from explorer.analysis.view import view_of
from explorer.graphs.writers import csv_bytes
from explorer.training.run import Run
from explorer.training.saved import to_bytes

DENSE_INPUT_CELLS = 2**28  # past this, a sparse input such as one-hot is left out of embeddings.npz


def write_tables(run: Run, folder: Path) -> None:
    """Everything that applies to the run, at its best epoch, with nodes under the user's own ids, and run.zip."""
    (folder / "run.zip").write_bytes(to_bytes(run))
    view = view_of(run, run.best)
    for topic in (predictions, attention, reach, smoothing, clusters):
        for name, frame in topic.tables(view).items():
            (folder / name).write_bytes(csv_bytes(frame))
    layers: dict[str, Any] = {
        f"layer{layer}": h.toarray() if isinstance(h, sparse.csr_array) else h
        for layer, h in enumerate(view.all_embeddings())
        if isinstance(h, np.ndarray) or h.shape[0] * h.shape[1] <= DENSE_INPUT_CELLS
    }
    np.savez_compressed(folder / "embeddings.npz", **layers)
