"""`explore`: every lens on your own model."""

from dataclasses import dataclass
from typing import Any

from torch import nn

from explorer.api.runs import PublicRun
from explorer.app.server import guest, own_display
from explorer.inspection.own.calling import Forward
from explorer.inspection.own.run import OwnRun


@dataclass(eq=False, repr=False, kw_only=True)
class ExploredRun(OwnRun, PublicRun):
    """Your model as your own loop trains it. Call `log` once for each epoch."""

    url: str | None = None  # of the app; None with serve=False

    def _repr_html_(self) -> str:
        return own_display.notebook_html(self.url) if self.url else super()._repr_html_()


def explore(model: nn.Module, data: Any, forward: Forward | None = None, serve: bool = True) -> ExploredRun:
    """Open the app on your model, with its weights now as epoch 0. The model itself is never run or changed.

    `data` is a PyG Data or HeteroData, a data set, or a dict of those under "train", "val" and "test".
    The model is called by the names of its arguments; `forward(model, data)` says how, where that is not enough.
    With `serve=False` no server starts, and the run still gives tables, figures and files.
    """
    run = ExploredRun.of(model, data, forward)
    if serve:
        guest.import_streamlit()
        from explorer.app.server import own

        run.url = own.serve(run)
        own_display.announce(run.url)
    return run
