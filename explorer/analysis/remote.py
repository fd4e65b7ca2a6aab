"""Analyses that are too slow for the page's own thread run on a worker."""

from collections.abc import Callable
from typing import Any, TypeVar

from explorer.analysis.view import ModelView
from explorer.training.run import Run

T = TypeVar("T")


def on_view(function: Callable[..., T], run: Run, member: int, args: tuple[Any, ...]) -> T:
    """`function(view, *args)` for a run that holds one snapshot, as `Run.at` makes it."""
    (epoch,) = run.snapshots
    return function(ModelView(run, epoch, member), *args)
