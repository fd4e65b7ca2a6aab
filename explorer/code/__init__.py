"""A run as a script and a notebook in plain PyG, which need nothing from this project."""

import io
import zipfile

import numpy as np
import safetensors.torch

from explorer.analysis.view import view_of
from explorer.code.arrays import arrays_of
from explorer.code.source import source_of
from explorer.code.weights import weights_of
from explorer.training.run import Run


def script(run: Run, epoch: int) -> str:
    """The text of `train.py`."""
    return source_of(view_of(run, epoch)).script()


def bundle(run: Run, epoch: int) -> bytes:
    """A zip of the script, the notebook, the graph as the model sees it, and the weights at this epoch."""
    view = view_of(run, epoch)
    source, graph, packed = source_of(view), io.BytesIO(), io.BytesIO()
    np.savez_compressed(graph, **arrays_of(view))
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("train.py", source.script())
        archive.writestr("train.ipynb", source.notebook())
        archive.writestr("graph.npz", graph.getvalue())
        archive.writestr("weights.safetensors", safetensors.torch.save(weights_of(view)))
    return packed.getvalue()
