"""Run a replica once, and give the seam's named values of that pass."""

import copy
import threading
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from explorer.inspection.own import attention
from explorer.inspection.own.calling import Forward, main_tensor
from explorer.inspection.own.data import Part
from explorer.inspection.own.layers import GlobalLayer, Layer, MessageLayer
from explorer.inspection.own.places import node_rows, with_rows
from explorer.inspection.own.recorder import Call, Pooling, Recorder, Recording, Site, Wishes
from explorer.inspection.own.replica import PrivateRandomness
from explorer.inspection.seam import Edits


@dataclass(eq=False)
class Runner:
    """A replica, how to call it, and what is known of it so far. Hold the lock while using it."""

    replica: nn.Module
    forward: Forward
    recorder: Recorder
    draws_random: bool = True  # even in eval mode; until the first pass shows otherwise
    layers: list[Layer] = field(default_factory=list)
    per_node: bool = False  # its output has a row for each node
    node_type: str | None = None  # that those rows are of, in a typed graph
    lock: threading.RLock = field(default_factory=threading.RLock)

    def record(self, part: Part, wishes: Wishes) -> Recording:
        data = copy.copy(part.data)  # some models write their results into it
        with PrivateRandomness() if self.draws_random else nullcontext():
            return self.recorder.record(lambda: self.forward(self.replica, data), wishes)

    def run(
        self, part: Part, keep: Collection[str] = (), edits: "Edits | None" = None
    ) -> tuple[dict[str, Tensor], Any]:
        """The values named in `keep`, and what the model returned."""
        asked = {number: _asked(keep, number) for number in range(1, len(self.layers) + 1)}
        if "nodes" in keep and not self.per_node:
            asked[len(self.layers)].add("output")
        calls, operations = set(), set()
        for number, layer in enumerate(self.layers, start=1):
            if asked[number]:
                calls.add(layer.site)
                operations |= {layer.site} if layer.site.operation else layer.operations
            if "activation" in asked[number] and layer.activation:
                operations.add(layer.activation)
        pools = any(name.startswith("pool.") for name in keep)
        recording = self.record(
            part,
            Wishes(
                calls.__contains__,
                (lambda site, result: site in operations) if operations or pools else None,
                any(name.endswith((".sent", ".aggregate")) for name in keep),
                *self._edits(part, edits or {}),
            ),
        )
        values = _pooled(recording.poolings, part) if pools else {}
        for number, layer in enumerate(self.layers, start=1):
            found = _read(layer, asked[number], recording, part)
            if edits and isinstance(layer, GlobalLayer) and "weights" in found:  # they were computed afresh
                receivers = found["edges"][1]
                found["weights"], found["scores"] = attention.edited(
                    found["weights"], found["scores"], receivers, edits, number
                )
            values |= {f"layers.{number}.{name}": value for name, value in found.items()}
        if "nodes" in keep:
            rows = node_rows(main_tensor(recording.output), part, self.node_type) if self.per_node else None
            values["nodes"] = values[f"layers.{len(self.layers)}.output"] if rows is None else rows
        return {name: value for name, value in values.items() if name in keep}, recording.output

    def _edits(self, part: Part, edits: Edits) -> tuple[dict[Site, Any], dict[Site, Any]]:
        """The seam's edits, as edits of calls and of operations."""
        of_calls: dict[Site, Any] = {}
        of_operations: dict[Site, Any] = {}
        plain: Recording | None = None
        for number, layer in enumerate(self.layers, start=1):
            reweighed = bool(_asked(edits, number) & {"weights", "scores"})
            output_edit = edits.get(f"layers.{number}.output")
            if reweighed and isinstance(layer, MessageLayer) and layer.attention:
                plain = plain or self.record(part, Wishes({each.site for each in self.layers}.__contains__))
                of_operations |= layer.attention_edits(plain, part, edits, number)
            if layer.site.operation and output_edit:
                of_operations[layer.site] = partial(_edit_product, output_edit, part)
            elif output_edit or (reweighed and isinstance(layer, GlobalLayer)):
                of_calls[layer.site] = partial(_edit_call, layer, number, edits, part)
        return of_calls, of_operations


def _asked(names: Collection[str], number: int) -> set[str]:
    prefix = f"layers.{number}."
    return {name.removeprefix(prefix) for name in names if name.startswith(prefix)}


def _edit_product(edit: Any, part: Part, result: Tensor) -> Tensor:
    return with_rows(result, edit(node_rows(result, part)), part)


def _edit_call(layer: Layer, number: int, edits: Edits, part: Part, call: Call, output: Any) -> Any:
    if isinstance(layer, GlobalLayer) and _asked(edits, number) & {"weights", "scores"}:
        output = layer.with_attention(call, output, edits, number, part)
    if edit := edits.get(f"layers.{number}.output"):
        output = layer.with_output(call, output, edit, part)
    return output


def _read(layer: Layer, asked: set[str], recording: Recording, part: Part) -> dict[str, Tensor]:
    found: dict[str, Any] = {}
    if asked - {"output", "activation"}:
        found |= layer.messages(recording, part)
    if "output" in asked:
        found["output"] = layer.output(recording, part)
    if "activation" in asked and layer.activation:
        found["activation"] = node_rows(recording.operations[layer.activation].result, part)
    return {name: value for name, value in found.items() if value is not None}


def _pooled(poolings: list[Pooling], part: Part) -> dict[str, Tensor]:
    values = {}
    for level, (s, adjacency, mask) in enumerate(poolings, start=1):
        s = s if mask is None else s * mask.view(len(s), -1, 1)  # [B, rows, K]
        if (assignment := node_rows(s, part) if level == 1 else s) is None:
            break
        values[f"pool.{level}.assignment"] = assignment
        values[f"pool.{level}.adjacency"] = s.mT @ adjacency @ s
    return values


def as_logits(scores: Tensor, ending: str, classes: int) -> Tensor:
    """[items, C], from an output that `ending` may have made into probabilities. One column may stand for two."""
    scores = scores.reshape(len(scores), -1).float().cpu()
    if not classes:
        return scores
    if scores.shape[1] == 1:
        return torch.nn.functional.pad(scores.logit(1e-7) if ending == "sigmoid" else scores, (1, 0))
    return scores.clamp(min=1e-30).log() if ending in ("softmax", "sigmoid") else scores


def ending_of(output: Tensor) -> str:
    """The word softmax or sigmoid, if that is the last thing done to it; else empty."""
    step: Any = output.grad_fn
    while step is not None and step.name().startswith(("View", "Reshape", "Squeeze", "Unsqueeze", "Index", "Clone")):
        step = step.next_functions[0][0]
    return next((name for name in ("softmax", "sigmoid") if step and step.name().lower().startswith(name)), "")
