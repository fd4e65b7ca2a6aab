"""Named values of a forward pass: recorded for the views, or replaced to ask "what if"."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from torch import Tensor

Edits = Mapping[str, Callable[[Tensor], Tensor]]


@dataclass(frozen=True)
class Probe:
    """A model passes each value through `probe(name, value)` and carries on with what comes back.

    Layer l (from 1) names, under `layers.l.`: `edges` [2, M], R-GCN's `relation` [M], `messages` [M, H, F],
    `scores` and `weights` [M, H]; `gathered`, where heads are still to be joined or a matrix applied;
    `aggregate`, `self` and `bias`, which make `summed`; `combined`, after GIN's MLP or the ℓ2 norm; then
    `norm`, `activation`, `gate` and `output`, after the skip. The names before `combined` exist only on
    the readable route. A layer that reads edge features names them `edge_features` [M, D]. One that attends to whole
    graphs gives those names to that attention, and names its local layer's values under `layers.l.local.`.

    The model adds `embedding` and `output`, and DiffPool `pool.k.assignment` and `.adjacency`.
    """

    readable: bool = True
    edits: Edits = field(default_factory=dict)
    keep: Callable[[str], bool] = lambda name: not name.endswith("messages")
    trace: dict[str, Tensor] = field(default_factory=dict)
    prefix: str = ""

    def __call__(self, name: str, value: Tensor) -> Tensor:
        name = self.prefix + name
        if name in self.edits:
            value = self.edits[name](value)
        if self.keep(name):
            self.trace[name] = value.detach()
        return value

    def watches(self, name: str) -> bool:
        return self.prefix + name in self.edits or self.keep(self.prefix + name)

    def within(self, part: str) -> "Probe":
        return self if self is SILENT else replace(self, prefix=f"{self.prefix}{part}.")


SILENT = Probe(readable=False, keep=lambda name: False)
