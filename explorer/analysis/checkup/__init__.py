"""The check-up: sentences on what may be wrong with a model or its data, each computed from the model."""

import numpy as np
import pandas as pd

from explorer.analysis.checkup import of_data, of_layers
from explorer.analysis.view import ModelView, view_of
from explorer.inspection import files
from explorer.inspection.sources import Finding, ForeignRun, source_of
from explorer.memo import memo
from explorer.training.run import Run

DATA_CHECKS = (of_data.overlapping_masks, of_data.label_in_features, of_data.one_way_edges)
LAYER_CHECKS = (
    of_layers.unused_layers,
    of_layers.dead_units,
    of_layers.collapsed,
    of_layers.whole_graph,
    of_layers.even_attention,
    of_layers.copied_heads,
)


@memo(1)
def findings(view: ModelView) -> tuple[Finding, ...]:
    """Those about the data come first. Layers that give NaN are not checked for anything else."""
    in_layers = list(of_layers.not_finite(view)) or [found for check in LAYER_CHECKS for found in check(view)]
    return (*_in_data(view.run), *in_layers)


def why_not_drawn(view: ModelView) -> str:
    """Why no lens can show this epoch, or nothing. Only an own model is kept on when its numbers overflow."""
    if not isinstance(view.run, ForeignRun) or all(np.isfinite(values).all() for values in view.trace.values()):
        return ""
    return f"At epoch {view.epoch} the model gives NaN or infinity. Choose an earlier epoch, or see the Check-up."


@memo(1)
def _in_data(run: Run) -> list[Finding]:
    return [found for check in DATA_CHECKS for found in check(source_of(run))]


def table(view: ModelView) -> pd.DataFrame:
    """`layer` is missing where a finding is about the data."""
    return pd.DataFrame(findings(view), columns=Finding._fields).astype({"layer": "Int64"})


def run_file(run: Run, shown: str = "") -> bytes:
    """Any run as run.zip. A recording takes its check-up along, since part of that needs the model."""
    found = findings(view_of(run, run.best)) if isinstance(run, ForeignRun) else ()
    return files.to_bytes(run, shown, found)
