"""Any run as run.zip, and back: a built-in run with its weights, or a recording of somebody's own model.

A recording may come from anyone. It holds JSON and safetensors only, and all of it is checked.
"""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, NonNegativeInt

from explorer.errors import Refusal
from explorer.experiment import validated
from explorer.graphs.graph import Graph
from explorer.graphs.packing import require, unpack
from explorer.graphs.splits.negatives import Pairs
from explorer.graphs.splits.roles import Split
from explorer.inspection.seam import ModelInfo, Offer, Trace, names
from explorer.inspection.sources import Finding, ForeignRun
from explorer.limits import limit
from explorer.training import saved
from explorer.training.run import Run

RECORDING = "recording.safetensors"
MOST_EPOCHS = 60
Arrays = dict[str, np.ndarray]


class _Header(BaseModel):
    """run.json of a recording, but for its format and version."""

    task: dict[Literal["task", "target"], str]
    model: ModelInfo
    device: Annotated[str, Field(max_length=16)]
    shown: Annotated[str, Field(max_length=20_000)]
    logged: Annotated[list[dict[str, float | None]], Field(min_length=1)]
    findings: tuple[Finding, ...]
    epochs: dict[NonNegativeInt, dict[str, str]]  # for each value's name, its array's. Equal arrays are stored once


def to_bytes(run: Run, shown: str = "", findings: tuple[Finding, ...] = ()) -> bytes:
    """`shown` is the app's note of what was on screen, and `findings` are the check-up's of the latest epoch."""
    if not isinstance(run, ForeignRun):
        return saved.to_bytes(run, shown)
    from explorer.inspection.recorded import as_recorded

    arrays = _split_arrays(run.source.task.split)
    header = {
        "task": run.experiment.model_dump(include={"task", "target"}),
        "model": asdict(as_recorded(run.source.info)),
        "device": run.device,
        "shown": shown,
        "findings": findings,
        "epochs": (epochs := _record(run, arrays)),
        "logged": [
            {k: v if np.isfinite(v) else None for k, v in row.items()} for row in run.metrics[: max(epochs) + 1]
        ],
    }
    return saved.zipped(header, run.graph, {RECORDING: safetensors.numpy.save(arrays)})


def _record(run: ForeignRun, arrays: Arrays) -> dict[int, dict[str, str]]:
    """Add the values of the latest epoch, and of as many others, evenly spread, as the budget has room for."""
    from explorer.inspection.recorded import record

    models = {epoch: run.source.at(epoch) for epoch in run.stops}  # now, as training may drop some meanwhile

    def add(epoch: int) -> dict[str, str]:
        keys = {}
        for name, array in record(models[epoch], run.source.info).items():
            array = np.ascontiguousarray(array)
            keys[name] = hashlib.sha256(f"{array.shape}".encode() + array.tobytes()).hexdigest()[:24]
            arrays[keys[name]] = array
        return keys

    kept = sorted(models)
    epochs = {kept[-1]: add(kept[-1])}
    size = sum(array.nbytes for array in arrays.values())
    if size > limit("file_mb") * 2**20:
        raise Refusal(
            f"One epoch of this run is {size >> 20:,} MB, and a file's limit is {limit('file_mb'):,} MB. "
            "Raise GNN_EXPLORER_MAX_FILE_MB, here and wherever it is to be opened."
        )
    room = min(limit("snapshot_mb") * 2**20 // size, MOST_EPOCHS)
    for at in np.unique(np.linspace(0, len(kept) - 1, room).round().astype(int))[:-1]:
        epochs[kept[at]] = add(kept[at])
    return dict(sorted(epochs.items()))


def _split_arrays(split: Split) -> Arrays:
    arrays = {"roles": split.roles, "messages": split.messages}
    if split.negatives:
        arrays |= {f"negatives.{name}": part for name, part in vars(split.negatives).items() if part is not None}
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def from_file(path: Path) -> Run:
    with path.expanduser().open("rb") as file:
        return read(file.read(limit("file_mb") * 2**20 + 1))[0]


def read(data: bytes) -> tuple[Run, str]:
    """The run and what was `shown`, or a Refusal."""
    with saved.damage_refused():
        parts = saved.unzipped(data)
        if RECORDING not in parts:
            return saved.from_parts(parts)
        return _recording(_Header.model_validate(saved.header_of(parts)), parts)


def _recording(header: _Header, parts: dict[str, bytes]) -> tuple[Run, str]:
    import torch

    from explorer.inspection.recorded import RecordedSource, as_recorded
    from explorer.training.tasks import TASKS

    graph = unpack(parts["graph.json"], parts["graph.safetensors"])
    arrays = safetensors.numpy.load(parts[RECORDING])
    experiment = validated({"task": header.task["task"], "target": header.task["target"], "inverse": False})
    task = TASKS[experiment.task](graph, experiment, torch.device("cpu"), _split(arrays, graph))
    traces = {epoch: {name: arrays[key] for name, key in keys.items()} for epoch, keys in header.epochs.items()}
    require(traces and max(traces) == len(header.logged) - 1, "it does not hold its latest epoch")
    numbers = [layer.number for layer in header.model.layers]
    require(numbers and numbers == list(range(1, len(numbers) + 1)), "its layers are not numbered in order")
    source = RecordedSource(as_recorded(header.model), task, traces)
    for epoch, trace in traces.items():
        _check(trace, source.info, graph)
        source.at(epoch).evaluate()
    run = ForeignRun(graph, experiment, source=source, findings=header.findings, metric=task.metric)
    run.metrics = [{name: np.nan if value is None else value for name, value in row.items()} for row in header.logged]
    run.snapshots = {epoch: trace["predictions"] for epoch, trace in sorted(traces.items())}
    run.schedule, run.best, run.device = tuple(run.snapshots), run.epoch, header.device
    return run, header.shown


def _split(arrays: Arrays, graph: Graph) -> Split:
    roles, messages, negatives = arrays["roles"], arrays["messages"], None
    require(roles.ndim == 1 and np.isin(roles, range(4)).all(), "its split is not valid")
    require(messages.dtype == bool and messages.shape == (graph.num_edges,), "its split is not valid")
    if "negatives.ends" in arrays:
        negatives = Pairs(arrays["negatives.ends"], arrays.get("negatives.kinds"), arrays["negatives.roles"])
        _check_ends(negatives.ends, graph)
    return Split(roles, messages, None, negatives)


def _check(trace: Trace, info: ModelInfo, graph: Graph) -> None:
    flaw = "its recorded values do not fit its model"
    require(trace["nodes"].ndim == trace["predictions"].ndim == 2 and len(trace["nodes"]) == graph.num_nodes, flaw)
    for layer in info.layers:
        output, activation, edges, weights, scores = (
            trace.get(name) for name in names([layer.number], "output", "activation", "edges", "weights", "scores")
        )
        require(output is not None and output.shape == (graph.num_nodes, layer.width), flaw)
        require(activation is None or activation.shape == (graph.num_nodes, layer.width), flaw)
        require((edges is not None) == (Offer.MESSAGES in layer.offers), flaw)
        require((scores is not None) == layer.attends and 0 <= layer.hops <= 64, flaw)
        if edges is not None:
            _check_ends(edges, graph)
            require(weights is not None and weights.shape == (edges.shape[1], layer.heads), flaw)
            require(scores is None or scores.shape == (edges.shape[1], layer.heads), flaw)
    require(0 <= info.hops <= 64, flaw)
    if info.offers(Offer.CLUSTERS):
        nodes, clusters = trace["pool.1.assignment"].shape
        require(
            (nodes, *trace["pool.1.adjacency"].shape) == (graph.num_nodes, graph.num_graphs, clusters, clusters), flaw
        )


def _check_ends(ends: np.ndarray, graph: Graph) -> None:
    fit = ends.dtype == np.int64 and ends.ndim == 2 and len(ends) == 2
    require(fit and ((ends >= 0) & (ends < graph.num_nodes)).all(), "it names nodes that its graph does not have")
