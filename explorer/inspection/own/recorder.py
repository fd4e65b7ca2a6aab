"""Watch one pass of a replica: which modules ran, what they propagated, and what single operations gave."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch_geometric.nn import MessagePassing

from explorer.inspection.own.calling import main_tensor

POOLINGS = ("dense_diff_pool", "dense_mincut_pool")


class Site(NamedTuple):
    """A place in a pass that is the same in the next pass: a module's nth call, or an operation within it."""

    path: str
    call: int
    operation: str = ""
    occurrence: int = 0


OUTSIDE = Site("(forward)", 0)


@dataclass
class Propagation:
    edges: Any  # as `propagate` was given them
    given: dict[str, Any]
    messages: Tensor | None = None
    aggregate: Tensor | None = None


@dataclass
class Call:
    site: Site
    module: nn.Module
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    start: int  # how many operations came before it
    end: int = 0
    output: Any = None
    propagations: list[Propagation] = field(default_factory=list)

    @property
    def arguments(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]


@dataclass
class Operation:
    site: Site
    index: int  # its place among all of the pass
    args: tuple[Any, ...]
    result: Tensor
    learnt: bool  # it depends on the weights or the features


class Pooling(NamedTuple):
    assignment: Tensor  # [B, N, K], after the softmax
    adjacency: Tensor  # [B, N, N], before pooling
    mask: Tensor | None


@dataclass
class Wishes:
    """What a pass should keep, and what it should replace."""

    call: Callable[[Site], bool] = lambda site: False
    operation: Callable[[Site, Tensor], bool] | None = None  # None leaves operations unwatched, which is quicker
    messages: bool = False
    call_edits: Mapping[Site, Callable[[Call, Any], Any]] = field(default_factory=dict)
    operation_edits: Mapping[Site, Callable[[Tensor], Tensor]] = field(default_factory=dict)


class Recording(TorchFunctionMode):
    def __init__(self, wishes: Wishes) -> None:
        super().__init__()
        self.wishes = wishes
        self.calls: dict[Site, Call] = {}
        self.operations: dict[Site, Operation] = {}
        self.poolings: list[Pooling] = []
        self.open: list[Call] = []
        self.output: Any = None
        self._counts: Counter[Any] = Counter()
        self._seen = 0
        self._paused = False

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if self._paused or not (isinstance(result, Tensor) and result.is_floating_point()):
            return result
        within, name = self.open[-1].site if self.open else OUTSIDE, getattr(func, "__name__", "")
        site = Site(within.path, within.call, name, self._count((within, name)))
        self._seen += 1
        if edit := self.wishes.operation_edits.get(site):
            result = result.copy_(edit(result)) if args and result is args[0] else edit(result)
        if self.wishes.operation and self.wishes.operation(site, result):
            self.operations[site] = Operation(site, self._seen, args, result.clone(), result.requires_grad)
        if name == "softmax" and (caller := sys._getframe(1)).f_code.co_name in POOLINGS:  # they are plain functions
            self.poolings.append(Pooling(result, caller.f_locals["adj"], caller.f_locals["mask"]))
        return result

    def run(self, path: str, module: nn.Module, forward: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if self._paused:
            return forward(*args, **kwargs)
        call = Call(Site(path, self._count(path)), module, args, kwargs, self._seen)
        self.open.append(call)
        output = forward(*args, **kwargs)
        self.open.pop()
        call.end = self._seen
        with self._pause():
            if edit := self.wishes.call_edits.get(call.site):
                output = edit(call, output)
            if self.wishes.call(call.site):
                call.output = _cloned(main_tensor(output))  # an activation may overwrite it
                self.calls[call.site] = call
        return output

    def note(self, what: str, value: Tensor) -> None:
        """Keep the `messages` or the `aggregate` of the propagation that is under way."""
        if self.wishes.messages and self.open and self.open[-1].propagations and self.wishes.call(self.open[-1].site):
            with self._pause():
                setattr(self.open[-1].propagations[-1], what, _cloned(main_tensor(value)))

    def _count(self, key: Any) -> int:
        self._counts[key] += 1
        return self._counts[key] - 1

    @contextmanager
    def _pause(self) -> Iterator[None]:
        """Our own operations must not shift the count of the model's."""
        self._paused = True
        try:
            yield
        finally:
            self._paused = False


class Recorder:
    """It fits a replica with hooks for good. Never give it somebody's own model."""

    def __init__(self, replica: nn.Module) -> None:
        self._now: Recording | None = None
        for path, module in replica.named_modules():
            self._wrap(path, module)
            if isinstance(module, MessagePassing):
                module.register_propagate_forward_pre_hook(self._propagating)
                module.register_message_forward_hook(partial(self._note, "messages"))
                module.register_aggregate_forward_hook(partial(self._note, "aggregate"))

    def record(self, run: Callable[[], Any], wishes: Wishes) -> Recording:
        recording = self._now = Recording(wishes)
        try:
            if wishes.operation or wishes.operation_edits:
                with recording:
                    recording.output = run()
            else:
                recording.output = run()
        finally:
            self._now = None
        return recording

    def _wrap(self, path: str, module: nn.Module) -> None:
        """A forward hook would miss a model that calls `conv.forward(x)` itself."""
        forward = module.forward

        @wraps(forward)
        def recorded(*args: Any, **kwargs: Any) -> Any:
            return self._now.run(path, module, forward, args, kwargs) if self._now else forward(*args, **kwargs)

        module.forward = recorded

    def _propagating(self, module: nn.Module, inputs: tuple[Any, Any, dict[str, Any]]) -> None:
        if self._now and self._now.open:
            self._now.open[-1].propagations.append(Propagation(inputs[0], inputs[2]))

    def _note(self, what: str, module: nn.Module, inputs: Any, output: Tensor) -> None:
        if self._now:
            self._now.note(what, output)


def _cloned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: each.clone() for key, each in value.items()}
    return None if value is None else value.clone()
