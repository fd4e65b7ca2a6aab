"""Which device trains, and a run's own random state on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from explorer.errors import Refusal
from explorer.nn.sparse import Pattern, SparseMatrix

_random_state = threading.RLock()


@cache
def choose(name: str = "auto") -> torch.device:
    """`auto` is CUDA when present, else MPS where it has the sparse operations, else the CPU."""
    usable = {"cuda": torch.cuda.is_available, "mps": _mps_works, "cpu": lambda: True}
    if name == "auto":
        return torch.device(next(kind for kind, works in usable.items() if works()))
    if name not in usable:
        raise Refusal(f"There is no device {name!r}. Choose from: auto, {', '.join(usable)}.")
    if not usable[name]():
        raise Refusal(f"This machine has no {name.upper()} device that can train these models. Use --device cpu.")
    return torch.device(name)


def _mps_works() -> bool:
    if not torch.backends.mps.is_available():
        return False
    try:
        index = torch.arange(2, device="mps")
        values = torch.ones(2, device="mps", requires_grad=True)
        (SparseMatrix(Pattern(index, index, (2, 2)), values) @ values.expand(2, 2)).sum().backward()
    except (NotImplementedError, RuntimeError):
        return False
    return True


def out_of_memory(error: BaseException) -> bool:
    """The CPU's and MPS's allocators raise a plain RuntimeError."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        words in str(error) for words in ("can't allocate memory", "not enough memory", "out of memory")
    )


class RandomState:
    """Dropout takes no private generator, so a run swaps its state into torch's while it works."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.modules = {"cpu": torch} | ({} if device.type == "cpu" else {device.type: getattr(torch, device.type)})
        self.states = {kind: torch.Generator(kind).manual_seed(seed).get_state() for kind in self.modules}

    @contextmanager
    def active(self) -> Iterator[None]:
        with _random_state:
            others = self._swap(self.states)
            try:
                yield
            finally:
                self.states = self._swap(others)

    def _swap(self, states: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        before = {kind: module.get_rng_state() for kind, module in self.modules.items()}
        for kind, module in self.modules.items():
            module.set_rng_state(states[kind])
        return before
