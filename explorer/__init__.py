"""GNN Explorer's public API: Experiment, load_graph, train and open_run. Everything else may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.api import load_graph, open_run, train
    from explorer.experiment import Experiment

__all__ = ["Experiment", "load_graph", "open_run", "train"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command's --help needs none of the libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module("explorer.experiment" if name == "Experiment" else "explorer.api"), name)
