"""GNN Explorer's public API: Experiment, load_graph, train, open_run and explore. Everything else may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from explorer.api import load_graph, open_run, train
    from explorer.api.own import explore
    from explorer.experiment import Experiment

__all__ = ["Experiment", "explore", "load_graph", "open_run", "train"]
_HOMES = {"Experiment": "explorer.experiment", "explore": "explorer.api.own"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command's --help needs none of the libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "explorer.api")), name)
