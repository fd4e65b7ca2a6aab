"""Which source a run's models come from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.inspection.seam import ModelSource
from explorer.memo import memo
from explorer.training.run import Run


class Finding(NamedTuple):
    """Something that the check-up noticed."""

    finding: str
    layer: int | None
    sentence: str


@dataclass(eq=False, repr=False, kw_only=True)
class ForeignRun(Run):
    """A run that the explorer does not train. Its `experiment` names the task, and says nothing of the model.

    Its `metrics` are the numbers that were logged, under their owner's names. Its best epoch is its latest.
    """

    source: ModelSource
    finished: bool = True  # no worker is ever to take it up
    live: bool = False  # its owner may log more epochs
    findings: tuple[Finding, ...] = ()  # a recording's, of its latest epoch: some of them need the model

    def __repr__(self) -> str:
        return f"<Run of {self.source.info.name} on {self.graph.name!r}, at epoch {self.epoch}>"

    @property
    def notes(self) -> tuple[str, ...]:
        return self.source.info.notes

    @property
    def stops(self) -> list[int]:
        return list(self.schedule)

    @property
    def logged(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.metrics for name in row))

    @property
    def nbytes(self) -> int:
        """None that the server could free."""
        return 0

    def curve(self, name: str) -> np.ndarray:
        """NaN at the epochs for which this number was not logged."""
        values = np.array([row.get(name, np.nan) for row in self.metrics], dtype=np.float32)
        return values if name in self.logged else values[:0]


@memo(1)
def source_of(run: Run) -> ModelSource:
    if isinstance(run, ForeignRun):
        return run.source
    from explorer.inspection.builtin import BuiltinSource

    return BuiltinSource(run)
