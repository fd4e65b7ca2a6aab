"""What every run offers in Python, whether it was trained here, opened from a file or logged by its owner."""

import operator
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explorer.app.server.guest import import_streamlit
from explorer.errors import Refusal
from explorer.files import write_whole
from explorer.graphs.graph import Graph
from explorer.inspection.seam import Matrix
from explorer.inspection.sources import ForeignRun
from explorer.training.run import Run

if TYPE_CHECKING:
    from explorer.app.export.notebook import Shown

WHOLE_NUMBER = r"0|-?[1-9][0-9]{0,17}"  # written as Python writes it, so that "007" stays text


class PublicRun(Run):
    """Without an `epoch`, each method gives the best one, or for your own model the latest."""

    def summary(self, without_edges: bool = True) -> dict[str, Any]:
        """The scores, their interval, their baselines and any warnings, as `gnn-explorer train --json` gives them.

        The first call trains a built-in model without edges, unless `without_edges` is False.
        """
        from explorer.analysis.scores.summary import summary_of

        return summary_of(self, train=without_edges)

    def table(self, name: str, epoch: int | None = None) -> pd.DataFrame:
        """A table that `--out` writes, by its file's name without the ending, or "checkup"."""
        from explorer.analysis import checkup, tables
        from explorer.analysis.view import view_of

        if name == "checkup":
            return checkup.table(view_of(self, self._kept(epoch)))
        if name not in tables.MAKERS:
            raise Refusal(f"There is no table {name!r}. This run has {', '.join(tables.names_of(self))} and checkup.")
        return _with_integers(tables.table(self, name, self._kept(epoch)), self.graph)

    def embeddings(self, epoch: int | None = None) -> list[Matrix]:
        """The input and then each layer's output, with a row for each node."""
        from explorer.analysis import tables

        return [h.copy() for h in tables.embeddings(self, self._kept(epoch))]

    def explain(self, node: Any, method: str = "occlusion", epoch: int | None = None) -> pd.DataFrame:
        """The edges behind one prediction. A greater `weight` is more support for the predicted class.

        `node` is a node's id, a pair of ids in a link or edge task, or a graph's number in a graph task.
        `method` is "occlusion", "integrated-gradients", "gnnexplainer" or "attention".
        """
        from explorer.analysis.explain.table import explanation_table
        from explorer.analysis.view import view_of

        return _with_integers(explanation_table(view_of(self, self._kept(epoch)), node, method), self.graph)

    def show(
        self,
        page: str = "playground",
        *,
        tab: str | None = None,
        epoch: int | None = None,
        node: str | int | None = None,
    ) -> "Shown":
        """A page of the app, for a notebook to display or to `save`: at one epoch, or else with a slider."""
        import_streamlit()
        from explorer.app.export.notebook import shown

        return shown(self, page, epoch, _id(node), tab)

    def figures(
        self,
        page: str = "playground",
        *,
        tab: str | None = None,
        epoch: int | None = None,
        node: str | int | None = None,
    ) -> dict[str, Any]:
        """That page's Plotly figures by name."""
        import_streamlit()
        from explorer.app.export.notebook import figures

        return figures(self, page, self.best if epoch is None else epoch, _id(node), tab)

    def save_figure(
        self,
        path: str | os.PathLike[str],
        page: str = "playground",
        card: str | None = None,
        *,
        tab: str | None = None,
        epoch: int | None = None,
        node: str | int | None = None,
    ) -> None:
        """Write a page's figure or table as .svg, .pdf, .png or .csv. `card` is its name in `figures`, or its title."""
        import_streamlit()
        from explorer.app.export.cards import save_card
        from explorer.app.export.notebook import film_of

        film = film_of(self, page, tab, _id(node))
        board = film.board(self.best if epoch is None else epoch)
        save_card(board, film.viewer.context.graph, card, path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run.zip, which the app and `open_run` open."""
        from explorer.analysis.checkup import run_file

        write_whole(path, run_file(self))

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def _kept(self, epoch: int | None) -> int:
        if epoch is None:
            return self.best
        try:
            epoch = operator.index(epoch)
        except TypeError:
            raise Refusal(f"An epoch is a whole number, and {epoch!r} is not.") from None
        if not 0 <= epoch <= self.epoch:
            raise Refusal(f"There is no epoch {epoch}. This run has epochs 0 to {self.epoch}.")
        if epoch not in self.snapshots:
            nearest = min(self.snapshots, key=lambda kept: abs(kept - epoch))
            raise Refusal(f"Epoch {epoch} was not kept, to save memory. The nearest that was kept is {nearest}.")
        return epoch


@dataclass(eq=False, repr=False, kw_only=True)
class RecordedRun(ForeignRun, PublicRun):
    """A saved run of your own model."""


def _id(node: str | int | None) -> str | None:
    return None if node is None else str(node)


def _with_integers(frame: pd.DataFrame, graph: Graph) -> pd.DataFrame:
    """Ids and classes are kept as text. Where they are all whole numbers, people expect to index with them."""
    frame = frame.copy()
    if _are_whole_numbers(graph.ids):
        for name in frame.columns.intersection(["node", "source", "target"]):
            if _are_whole_numbers(frame[name].unique()):  # a virtual node has a name
                frame[name] = frame[name].astype(np.int64)
    classes = frame.columns.intersection(["label", "prediction"])
    if _are_whole_numbers([text for name in classes for text in frame[name].unique() if text != ""]):
        for name in classes:
            known = frame[name] != ""
            frame[name] = frame[name].where(known).astype("int64" if known.all() else "Int64")
    return frame


def _are_whole_numbers(values: Any) -> bool:
    return bool(len(values) and pd.Series(values, dtype=object).astype(str).str.fullmatch(WHOLE_NUMBER).all())
