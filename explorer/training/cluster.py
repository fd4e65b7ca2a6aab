"""Workers on a Dask cluster, for a class that is too large for one machine."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from contextlib import suppress
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from explorer.errors import Refusal

POLL_SECONDS = 1.0
PATIENCE_SECONDS = 15.0  # without any worker: long enough for Dask to restart one
INSTALL = 'Install the same GNN Explorer on the scheduler and on every worker, with: pip install ".[dask]"'

_thread = threading.local()


class DaskWorker(Executor):
    """Sends calls to one Dask worker, which keeps their runs in memory. If that one is lost, Dask uses another.

    `places` numbers the workers of each machine, so that each can take a GPU of its own.
    """

    def __init__(self, client: Any, address: str, places: dict[str, int]) -> None:
        self._client = client
        self._address = address
        self._places = places
        self._scheduler = client.scheduler.address

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        answer: Future[Any] = Future()
        call = _Call(fn, args, kwargs, self._places)
        threading.Thread(target=self._answer, args=(call, answer), daemon=True, name="dask-call").start()
        return answer

    def _answer(self, call: "_Call", answer: Future[Any]) -> None:
        with suppress(InvalidStateError):  # it was cancelled meanwhile
            try:
                answer.set_result(self._result(call, answer))
            except ImportError as error:
                answer.set_exception(Refusal(f"A Dask worker lacks a package ({error}). {INSTALL}"))
            except Exception as error:
                answer.set_exception(self._explained(error))

    def _result(self, call: "_Call", answer: Future[Any]) -> Any:
        """The call's result, or a Refusal once the cluster has had no worker for a while. Dask would wait for ever."""
        task = self._client.submit(_call, call, workers=[self._address], allow_other_workers=True, pure=False)
        last_seen = time.monotonic()
        while not (task.done() or answer.cancelled()):
            with suppress(TimeoutError):
                task.exception(POLL_SECONDS)  # waits, and does not raise what the task raised
            if task.done() or self._client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > PATIENCE_SECONDS:
                raise Refusal(_no_workers(self._scheduler))
        return task.result() if task.done() else None

    def _explained(self, error: Exception) -> Exception:
        if self._client.status != "running" or isinstance(error, CancelledError):
            return Refusal(f"The Dask scheduler at {self._scheduler} no longer answers. Start it and the app again.")
        if "deserialization of the task graph" in str(error):
            return Refusal(f"The Dask scheduler cannot read what it is sent. {INSTALL}")
        return error

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()


class _Call:
    """A function with its arguments. It is a plain class, because Dask takes dataclasses and tuples apart."""

    def __init__(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], places: dict[str, int]
    ) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs
        self.places = places


def _call(call: _Call) -> Any:
    if call.places and not hasattr(_thread, "place"):  # torch's current GPU belongs to a thread
        from distributed import get_worker

        _thread.place = call.places.get(get_worker().address, 0)
        _take_gpu(_thread.place)
    return call.function(*call.args, **call.kwargs)


def _take_gpu(place: int) -> None:
    import torch

    if torch.cuda.is_available():
        with suppress(RuntimeError):  # `devices` tries the GPU next, and says what is wrong
            torch.cuda.set_device(place % torch.cuda.device_count())


def places_of(addresses: list[str]) -> dict[str, int]:
    """Each worker's number among those on its machine, from 0."""
    hosts = [urlsplit(address).hostname for address in addresses]
    return {address: hosts[:at].count(hosts[at]) for at, address in enumerate(addresses)}


def _get_ready(device: str) -> tuple[str, ...]:
    """On a worker: import what training needs, and try the device."""
    from explorer.training import devices

    import_module("explorer.training.trainer")
    devices.choose(device)
    return devices.notes(device)


def _no_workers(scheduler: str) -> str:
    return f"The cluster has no workers. Start one with: dask worker {scheduler} --nthreads 1"


def dask_workers(scheduler: str, device: str = "auto", say: Callable[[str], None] = print) -> list[Executor]:
    """The workers that the cluster has now, once each has shown that it can train on `device`."""
    try:
        from distributed import Client
    except ImportError:
        raise Refusal('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {scheduler}. Start one with: dask scheduler") from error
    try:
        if not (addresses := sorted(client.nthreads())):
            raise Refusal(_no_workers(scheduler))
        places = {} if device == "cpu" else places_of(addresses)
        workers: list[Executor] = [DaskWorker(client, address, places) for address in addresses]
        trials = [worker.submit(_get_ready, device) for worker in workers]
        for address, trial in zip(addresses, trials, strict=True):
            if fault := trial.exception():
                raise Refusal(f"The worker at {address} cannot train. {fault}") from fault
            for note in trial.result():
                say(f"{address}: {note}")
    except BaseException:
        client.close()
        raise
    return workers
