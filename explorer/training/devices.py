"""Which device trains, and a run's own random state on it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from explorer.errors import Refusal
from explorer.nn.sparse import Pattern, SparseMatrix, row_softmax

GET_TORCH = "https://pytorch.org/get-started/locally"
ON_THE_CPU = "Training is on the CPU."
MPS_IS_SLOW = "Apple's GPU lacks torch's sparse kernels; --device mps tries it by a slower route."

_random_state = threading.RLock()


def choose(name: str = "auto") -> torch.device:
    """`auto` is CUDA if a training step works there, and else the CPU."""
    if name not in ("auto", "cpu", "cuda", "mps"):
        raise Refusal(f"There is no device {name!r}. Choose from: auto, cpu, cuda, mps.")
    if name == "auto":
        return torch.device("cpu" if fault("cuda") else "cuda")
    if name != "cpu" and fault(name):
        raise Refusal(f"{fault(name)} To train without it, use --device cpu.")
    return torch.device(name)


def notes(name: str = "auto") -> tuple[str, ...]:
    """Why `auto` passes over this machine's GPU, if it has one."""
    if name != "auto" or not fault("cuda"):
        return ()
    if torch.cuda.is_available() or _has_nvidia_card():
        return (f"{ON_THE_CPU} {fault('cuda')}",)
    if torch.backends.mps.is_available():
        return (f"{ON_THE_CPU} {MPS_IS_SLOW}",)
    return ()


@cache
def fault(name: str) -> str | None:
    """Why a device such as `mps`, `cuda` or `cuda:1` cannot train, or None if it can."""
    kind = name.partition(":")[0]
    if kind == "mps" and not torch.backends.mps.is_available():
        return "This machine has no MPS device."
    if kind == "cuda" and not torch.cuda.is_available():
        return _why_no_cuda()
    try:
        _try_one_step(torch.device(name))
    except Exception as error:  # torch raises several kinds while it starts a GPU
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        sentence = f"A trial step on the {kind.upper()} device failed ({cause})."
        if "no kernel image" in cause or "ARCH_MISMATCH" in cause:
            return f"{sentence} This torch has no kernels for the card: choose another CUDA version at {GET_TORCH}."
        return sentence
    return None


def _why_no_cuda() -> str:
    if not _has_nvidia_card():
        return "This machine has no CUDA device."
    if torch.version.cuda is None:
        return (
            f"This machine has an NVIDIA card, but torch {torch.__version__} is a CPU-only build. "
            f"To use the card, run `pip uninstall torch`, and install a CUDA build from {GET_TORCH}."
        )
    return (
        f"This torch is built for CUDA {torch.version.cuda}, and finds no card that it can use. "
        f"Update the NVIDIA driver, or choose an older CUDA version at {GET_TORCH}."
    )


def _has_nvidia_card() -> bool:
    """Whether the driver's nvidia-smi is installed. A card that the user has hidden does not count."""
    return shutil.which("nvidia-smi") is not None and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1")


def _try_one_step(device: torch.device) -> None:
    """Train a tiny attention layer, which uses torch's own kernels, the dense and sparse libraries, and Adam."""
    with torch.inference_mode(False), torch.enable_grad():
        index = torch.arange(2, device=device)
        pattern = Pattern(index, index, (2, 2))
        w = torch.ones(2, 2, device=device, requires_grad=True)
        loss = (SparseMatrix(pattern, row_softmax(pattern, w.sum(1))) @ (w @ w)).sum()
        loss.backward()
        torch.optim.Adam([w], fused=True).step()
        w.sum().item()  # a GPU reports its errors only when it is waited for


def out_of_memory(error: BaseException) -> bool:
    """Whether the error means that memory ran out. On the CPU and on MPS, torch raises a plain RuntimeError."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        words in str(error) for words in ("can't allocate memory", "not enough memory", "out of memory")
    )


class RandomState:
    """A run's own random numbers. Dropout takes no generator, so they replace torch's while the run is `active`."""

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
