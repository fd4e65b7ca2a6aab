"""A run as run.zip: versioned JSON and safetensors, graph included. docs/sharing.md describes the format.

A file may come from anyone. Nothing in it is unpickled, and it is held against the model that it describes.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt

from explorer.errors import Refusal
from explorer.experiment.layers import LAYER_SPECS
from explorer.graphs.experiments.defaults import experiment_for
from explorer.graphs.graph import Graph
from explorer.graphs.packing import MALFORMED, MALFORMED_TENSORS, SETTINGS, flaw_of, pack, require, unpack
from explorer.limits import limit
from explorer.training.run import Checkpoint, Run

if TYPE_CHECKING:
    from explorer.training.trainer import Trainer

FORMAT, VERSION = "gnn-explorer run", 2
DEFLATED = ("run.json", "graph.json", "graph.safetensors")  # trained weights hardly compress
PARTS = (*DEFLATED, "weights.safetensors", "checkpoint.safetensors", "recording.safetensors")
NOT_A_RUN = "This is not a saved run, or it is incomplete. Open a run.zip made by Export or by `train --out`."
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)  # RuntimeError: it is encrypted


class _Resume(BaseModel):
    epoch: NonNegativeInt
    record: tuple[NonNegativeInt, float, float, float, NonNegativeInt]


class _Header(BaseModel):
    """run.json, but for its format and version."""

    settings: SETTINGS
    scrubbable: bool
    schedule: tuple[NonNegativeInt, ...]
    best: NonNegativeInt
    metric: str | None
    seconds: Annotated[FiniteFloat, Field(ge=0)]
    device: Annotated[str, Field(max_length=16)]
    finished: bool
    failure: Annotated[str, Field(max_length=1000)] | None
    checkpoint: _Resume | None
    shown: Annotated[str, Field(max_length=20_000)] = ""
    metrics: Annotated[list[dict[str, FiniteFloat]], Field(min_length=1)]
    repeat_scores: tuple[dict[str, FiniteFloat], ...] = ()
    edgeless_scores: tuple[FiniteFloat, ...] = ()


_OWN = (
    *("scrubbable", "schedule", "best", "metric", "seconds", "device", "finished", "failure", "metrics"),
    *("repeat_scores", "edgeless_scores"),
)


def to_bytes(run: Run, shown: str = "") -> bytes:
    """`shown` is the app's note of the epoch and node that were on screen."""
    resume = run.checkpoint
    header = {
        "settings": run.experiment.model_dump(),
        "shown": shown,
        "checkpoint": resume and {"epoch": resume.epoch, "record": [_number(value) for value in resume.record]},
        **{name: getattr(run, name) for name in _OWN},
    }
    weights = safetensors.numpy.save({str(epoch): snapshot for epoch, snapshot in run.snapshots.items()})
    checkpoint = resume.state if resume else b""
    return zipped(header, run.graph, {"weights.safetensors": weights, "checkpoint.safetensors": checkpoint})


def zipped(header: dict[str, Any], graph: Graph, others: dict[str, bytes]) -> bytes:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, indent=1, default=sorted).encode()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in (*zip(DEFLATED, (text, *pack(graph)), strict=True), *others.items()):
            if content:
                method = zipfile.ZIP_DEFLATED if name in DEFLATED else zipfile.ZIP_STORED
                archive.writestr(name, content, method, compresslevel=3)
    return file.getvalue()


def _number(value: float) -> float | str:
    """JSON has no infinity."""
    return value if np.isfinite(value) else str(value)


def from_bytes(data: bytes) -> Run:
    return read(data)[0]


def from_file(path: Path) -> Run:
    with path.expanduser().open("rb") as file:
        return from_bytes(file.read(limit("file_mb") * 2**20 + 1))


def is_saved_run(path: Path) -> bool:
    """Whether this is a run.zip, of any size or version, with nothing added to it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist()) <= set(PARTS) and json.loads(archive.read("run.json"))["format"] == FORMAT
    except (*MALFORMED, *_BAD_ZIP):
        return False


def read(data: bytes) -> tuple[Run, str]:
    """The run and what was `shown`, or a Refusal."""
    with damage_refused():
        return from_parts(unzipped(data))


@contextmanager
def damage_refused() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except (*MALFORMED, *_BAD_ZIP, MALFORMED_TENSORS, AssertionError) as error:
        raise Refusal(f"This saved run is damaged: {flaw_of(error)}. Save or download it again.") from error


def from_parts(parts: dict[str, bytes]) -> tuple[Run, str]:
    content = header_of(parts)
    header = _Header.model_validate(content)
    if content["version"] == 1:
        header.settings = _from_version_1(header.settings)
    graph = unpack(parts["graph.json"], parts["graph.safetensors"])
    try:
        experiment = experiment_for(graph, header.settings)
    except Refusal as refusal:
        raise Refusal(f"This saved run's settings cannot be used. {refusal}") from None
    run = Run(graph, experiment, **{name: getattr(header, name) for name in _OWN})
    run.snapshots = {int(e): w for e, w in safetensors.numpy.load(parts["weights.safetensors"]).items()}
    if header.checkpoint and not run.finished:
        run.checkpoint = Checkpoint(header.checkpoint.epoch, parts["checkpoint.safetensors"], header.checkpoint.record)
    _check_history(run)
    return _fitted(run), header.shown


def _from_version_1(settings: dict[str, Any]) -> dict[str, Any]:
    """Its attention layers read neither of these settings, whatever they were."""
    spec = LAYER_SPECS.get(str(settings.get("layer")))
    return settings | {"self_loops": True, "self_message": "sum"} if spec and spec.attends else settings


def unzipped(data: bytes) -> dict[str, bytes]:
    """The parts may lie in a folder, as they do when a browser has unpacked the file and it is zipped again."""
    too_large = Refusal(
        f"This file holds more than {limit('file_mb'):,} MB, the limit set by GNN_EXPLORER_MAX_FILE_MB."
    )
    if len(data) > limit("file_mb") * 2**20:
        raise too_large
    if not zipfile.is_zipfile(io.BytesIO(data)):
        raise Refusal(NOT_A_RUN)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        found = {name: info for info in archive.infolist() if (name := info.filename.rpartition("/")[2]) in PARTS}
        if "run.json" not in found:
            raise Refusal(NOT_A_RUN)
        if sum(info.file_size for info in found.values()) > limit("file_mb") * 2**20:
            raise too_large
        methods = {info.compress_type for info in found.values()}
        require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "it was compressed again in an unusual way")
        # Only a read of a stated length stops inflating when a part has lied about its size.
        return {name: archive.open(info).read(info.file_size) for name, info in found.items()}


def header_of(parts: dict[str, bytes]) -> dict[str, Any]:
    content = json.loads(parts["run.json"])
    if content.get("format") != FORMAT:
        raise Refusal(NOT_A_RUN)
    require(type(content["version"]) is int and content["version"] >= 1, "its version is not valid")
    if content["version"] > VERSION:
        raise Refusal(
            f"This run was saved by a newer GNN Explorer, in version {content['version']} of the format, "
            f"and this one reads up to version {VERSION}. Update GNN Explorer to open it."
        )
    return content


def _check_history(run: Run) -> None:
    require(run.best <= run.epoch <= run.experiment.epochs, "its epochs do not fit its settings")
    require(all(row.keys() == run.metrics[0].keys() for row in run.metrics), "its curves have gaps")
    repeats = run.experiment.repeats
    require(len(run.repeat_scores) < repeats and len(run.edgeless_scores) <= repeats, "it has too many repeats")
    needed = {0, run.best, run.epoch, *(epoch for epoch in run.schedule if epoch <= run.epoch)}
    require(needed == set(run.snapshots), "it does not hold the weights of the epochs that it lists")
    require(all(np.isfinite(weights).all() for weights in run.snapshots.values()), "some weights are not numbers")


def _fitted(run: Run) -> Run:
    """Build the model and score it once, untrained, to see that the file describes it."""
    import torch

    from explorer.training.trainer import Trainer

    trainer = Trainer(run.graph, run.experiment, torch.device("cpu"), run.scrubbable)
    shape = (sum(tensor.numel() for tensor in trainer.weights),)
    fit = all(weights.shape == shape and weights.dtype == np.float32 for weights in run.snapshots.values())
    require(fit, "its weights do not fit the model that its settings describe")
    scores = {name for row in trainer.advance(0).metrics for name in row}
    scores = {name for name in scores if name in ("train", "val", "test") or name.endswith("_loss")}
    require(run.metric == trainer.task.metric and scores <= set(run.metrics[0]), "its curves are of another task")
    if run.checkpoint:
        _check_checkpoint(run, run.checkpoint, trainer)
    if run.epoch == run.experiment.epochs or run.schedule != trainer.schedule:  # it could not carry on here
        return replace(run, finished=True, checkpoint=None)
    return run


def _check_checkpoint(run: Run, checkpoint: Checkpoint, trainer: "Trainer") -> None:
    """Adam's fused step trusts the shapes that it is given."""
    import torch

    state = safetensors.numpy.load(checkpoint.state)
    torch.Generator().set_state(torch.tensor(state["random.cpu"], device="cpu"))
    parameters = [parameter for group in trainer.optimiser.param_groups for parameter in group["params"]]
    shapes: dict[str, Any] = {"weights": run.snapshots[0].shape}
    for index, parameter in enumerate(parameters):
        if f"adam.{index}.step" in state:
            moments = {"step": (), "exp_avg": tuple(parameter.shape), "exp_avg_sq": tuple(parameter.shape)}
            shapes |= {f"adam.{index}.{name}": shape for name, shape in moments.items()}
    found = {name: part.dtype == np.float32 and part.shape for name, part in state.items() if "random." not in name}
    require(found == shapes, "its checkpoint does not fit the model")
    require(checkpoint.record[0] <= checkpoint.epoch <= run.epoch, "its checkpoint is of another epoch")
