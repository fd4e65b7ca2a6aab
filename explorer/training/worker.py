"""What runs inside a worker process: it keeps recent trainers resident and advances one at a time."""

import gc
import os
import sys
import threading
import traceback
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from explorer.errors import Refusal
from explorer.experiment import Experiment
from explorer.graphs.graph import Graph
from explorer.training.heap import give_back
from explorer.training.run import Checkpoint, Slice

if TYPE_CHECKING:
    from explorer.training.trainer import Trainer

RESIDENT = 160  # a class of 40, each with a run and its companions
_trainers: "OrderedDict[str, Trainer]" = OrderedDict()


@dataclass(frozen=True)
class Job:
    """What a worker needs to take up a run that it does not hold."""

    graph: Graph
    experiment: Experiment
    scrubbable: bool
    device: str
    checkpoint: Checkpoint | None


@dataclass(frozen=True)
class Request:
    name: str
    have: int  # the last epoch that the server has
    until: int
    seconds: float
    checkpoint: bool


def warm(server: int, threads: int, gpu: int | None) -> None:
    """Import the libraries before the first run needs them, and give way to the server that draws."""
    threading.Thread(target=_end_with, args=(server,), daemon=True).start()
    import psutil
    import torch

    import explorer.training.trainer  # noqa: F401

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # decayed weights become denormal, which slows a CPU many times over
    gc.freeze()
    if gpu is not None:
        torch.cuda.set_device(gpu)
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def _end_with(server: int) -> None:
    import psutil

    psutil.Process(server).wait()
    os._exit(0)


def advance(request: Request, job: Job | None) -> Slice | None:
    """The run's next slice, or None if this worker does not hold it and was sent no job."""
    from explorer.training.devices import choose, out_of_memory
    from explorer.training.trainer import OUT_OF_MEMORY, Trainer

    trainer = _trainers.pop(request.name, None)
    try:
        if job is not None:
            trainer = Trainer(job.graph, job.experiment, choose(job.device), job.scrubbable)
            if job.checkpoint:
                trainer.restore(job.checkpoint)
        if trainer is None or trainer.epoch > request.have:  # the second: a slice was lost on its way back
            return None
        part = trainer.advance(request.until, request.seconds, request.checkpoint)
    except Refusal as refusal:
        return Slice(0, failure=str(refusal))
    except Exception as error:
        if out_of_memory(error):
            _trainers.clear()
            return Slice(0, failure=OUT_OF_MEMORY)
        traceback.print_exc()
        return Slice(0, failure=f"Training stopped on an unexpected {type(error).__name__}. The server's log has more.")
    if not (part.finished or part.failure):
        _trainers[request.name] = trainer
        while len(_trainers) > RESIDENT:
            _trainers.popitem(last=False)
    return part


def take_up(request: Request, job: Job) -> Slice:
    """The next slice of a run that this worker does not hold."""
    part = advance(request, job)
    assert part is not None
    return part


def forget(keys: list[str]) -> None:
    for key in keys:
        _trainers.pop(key, None)
    if not _trainers:
        give_back()
