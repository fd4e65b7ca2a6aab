"""A private copy of somebody's model, so that nothing is ever run on, hooked into or changed in theirs."""

import copy
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch_geometric.nn import MessagePassing

from explorer.errors import Refusal

Weights = dict[str, Tensor]


def replica_of(model: nn.Module) -> nn.Module:
    """A copy in eval mode, on the same device, that caches nothing about the graph."""
    try:
        with _DetachedCopies():
            replica = copy.deepcopy(_uncompiled(model))
    except Exception as error:
        raise Refusal(
            f"The explorer works on a copy of your model, and copy.deepcopy(model) fails: {error}. "
            "Keep open files, locks and the like outside the module."
        ) from error
    for module in replica.modules():
        if isinstance(module, MessagePassing) and getattr(module, "cached", False):
            vars(module).update({name: None for name in vars(module) if name.startswith("_cached")}, cached=False)
    return replica.eval()


class _DetachedCopies(TorchFunctionMode):
    """Lets a model be copied although it holds on to a result of its last pass, which deepcopy refuses."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def weights_of(model: nn.Module) -> Weights:
    """Its parameters and buffers, not copied. Those of a lazy layer that has not run yet are left out."""
    model = _uncompiled(model)
    tensors = chain(model.named_parameters(), model.named_buffers())
    return {name: tensor.detach() for name, tensor in tensors if not nn.parameter.is_lazy(tensor)}


def _uncompiled(model: nn.Module) -> nn.Module:
    """The module inside torch.compile's wrapper, whose compiled passes would hide the layers."""
    return getattr(model, "_orig_mod", model)


def load(replica: nn.Module, weights: Weights) -> None:
    for name, tensor in weights_of(replica).items():
        if name in weights:
            tensor.copy_(weights[name])


@contextmanager
def random_state_restored(device: torch.device | None) -> Iterator[None]:
    """For the caller's own thread: afterwards torch, numpy and Python draw what they would have drawn."""
    python, numpy = random.getstate(), np.random.get_state()
    devices = [device] if device and device.type not in ("cpu", "meta") else []
    try:
        with torch.random.fork_rng(devices, device_type=devices[0].type if devices else "cuda"):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def shared_streams() -> tuple[Any, ...]:
    """The states of Python's and numpy's generators, which unlike torch's cannot be replaced for one thread."""
    _, keys, position, *_ = np.random.get_state()
    return random.getstate(), np.asarray(keys).tobytes(), position


class PrivateRandomness(TorchDispatchMode):
    """Gives every random operation a generator of ours, with a fixed seed.

    Pages run a model in another thread than its training does. If it draws numbers even in eval mode, it would
    take them from the training's stream, and no two of its passes could be compared.
    """

    def __init__(self) -> None:
        super().__init__()
        self.generators: dict[torch.device, torch.Generator] = {}
        self.used = False

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.Tag.nondeterministic_seeded not in func.tags:
            return func(*args, **kwargs)
        tensors = (arg.device for arg in args if isinstance(arg, Tensor))
        device = kwargs.get("device") or next(tensors, torch.device("cpu"))
        if func is torch.ops.aten.native_dropout.default and args[2]:  # a GPU's dropout, which takes no generator
            kept = torch.empty_like(args[0]).bernoulli_(1 - args[1], generator=self._generator(device))
            return args[0] * kept / (1 - args[1]), kept.bool()
        overloads = (getattr(func.overloadpacket, name) for name in func.overloadpacket.overloads())
        if any(argument.name == "generator" for overload in overloads for argument in overload._schema.arguments):
            return func.overloadpacket(*args, **kwargs | {"generator": self._generator(device)})
        return func(*args, **kwargs)

    def _generator(self, device: torch.device) -> torch.Generator:
        self.used = True
        if device not in self.generators:
            self.generators[device] = torch.Generator(device).manual_seed(0)
        return self.generators[device]
