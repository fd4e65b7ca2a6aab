"""The weights over the epochs. Each epoch costs a forward pass, so what was read is kept with the run."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis.attention.verdicts import summaries
from explorer.analysis.attention.weights import Attention, Changes, block_of, by_layer, share_to
from explorer.analysis.view import ModelView
from explorer.memo import Shelf, memo
from explorer.training.run import Run

SAMPLES = 24
MOST_NUMBERS = 400_000  # kept of one epoch


@dataclass(frozen=True)
class Subject:
    """What the curves are about: layers that one pass records. Only very large ones are read for some listeners."""

    member: int
    layers: tuple[int, ...]
    changes: Changes
    listeners: tuple[int, ...] | None = None  # None for all

    @classmethod
    def around(cls, view: ModelView, layer: int, changes: Changes, node: int | None, drawn: np.ndarray) -> "Subject":
        """The listeners are the node and others of the `drawn` nodes. With no `node`, the heads' measures will do."""
        block = block_of(view, layer)
        numbers = sum(attention.weights.size for attention in by_layer(view, changes, block).values())
        if numbers <= MOST_NUMBERS:
            return cls(view.member, block, changes)
        if node is None:
            return cls(view.member, block, changes, ())
        size = max(1, view.graph.num_nodes * MOST_NUMBERS // numbers)
        first = int(np.searchsorted(drawn, node)) // size * size
        return cls(view.member, block, changes, tuple(np.union1d(drawn[first : first + size], [node]).tolist()))

    def kept(self, attention: Attention) -> np.ndarray | slice:
        """The messages whose weights a reading holds."""
        return slice(None) if self.listeners is None else attention.to(np.array(self.listeners, dtype=int))


@dataclass(frozen=True)
class Reading:
    """One layer at one epoch."""

    target: np.ndarray  # [K]: the listener of each message that was kept
    weights: np.ndarray  # [K, H]
    measure: np.ndarray  # [H + 1]: the share to planted senders, or else the entropy; lastly that of even attention

    def heard_by(self, node: int) -> np.ndarray:
        return self.weights[self.target == node]


Readings = dict[int, Reading]  # by layer
_READINGS: Shelf[dict[int, Readings]] = Shelf(spare=2, grows=True)


@memo(4)
def read(view: ModelView, subject: Subject) -> Readings:
    found = {}
    for layer, attention in by_layer(view, subject.changes, subject.layers).items():
        summary = summaries(view, subject.changes, (layer,))[layer]
        measure = share_to(summary.attention, summary.graph, "planted")
        if measure is None:
            measure = np.append(summary.attention.entropy, 1)
        kept = subject.kept(attention)
        found[layer] = Reading(attention.target[kept].astype(np.int32), attention.weights[kept], measure)
    return found


def read_epochs(run: Run, subject: Subject, epochs: list[int]) -> dict[int, Readings]:
    return {epoch: read(ModelView(run, epoch, subject.member), subject) for epoch in epochs if epoch in run.snapshots}


def readings(run: Run, subject: Subject) -> dict[int, Readings]:
    """The epochs that have been read so far, by anyone. `keep` adds to it."""
    return _READINGS.once(run, subject, dict)


def keep(run: Run, subject: Subject, found: dict[int, Readings]) -> None:
    """A reading of some listeners has the heads' measures too, which then need no pass of their own."""
    readings(run, subject).update(found)
    if subject.listeners:
        readings(run, replace(subject, listeners=())).update(found)


def sampled_epochs(run: Run) -> list[int]:
    """About SAMPLES of the kept epochs, closer together early on, as far as training has come.

    A run whose end is not planned is sampled up to the next power of two, so that the choice seldom changes.
    """
    stops = np.array(run.schedule or [0])
    is_planned = stops[-1] == run.experiment.epochs
    end = stops[-1] if is_planned else 2 ** int(stops[-1]).bit_length()
    wanted = (end * np.linspace(0, 1, SAMPLES + 1) ** 1.5).round()
    chosen = set(stops[np.searchsorted(stops, wanted[wanted <= stops[-1]])].tolist())
    if run.stopped:
        chosen.add(run.epoch)
    return sorted(chosen & run.snapshots.keys())
